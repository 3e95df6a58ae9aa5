"""What the runtime sampler's samples are taken for. The made traces follow what real ones showed."""
from tests.support import nettrace as nt
from tests.support.cli import CASES, CORPUS, SAMPLES, FileTest, needs_cases, needs_corpus, report, run, warning_ids

POLL = "System.Threading.Thread.PollGC()"
UNKNOWN = "[running method unknown]"


def shares(*arguments):
    return {row["name"].removeprefix("App.Work.").removesuffix("()"): (row["self"], row["total"])
            for row in report("cost", *arguments, "--top", 0)["rows"]}


class Made(FileTest):
    def cost(self, program, *options):
        return shares(self.write("t", program.done()), *options)

    def test_only_frames_that_the_samples_around_have_are_trusted(self):
        program = nt.Program()
        for _ in range(5):
            program.run("Main;Batch;Parse").run(f"Main;Batch;Copy;{POLL}", 3).run("Main;Batch;Sum")
        self.assertEqual(self.cost(program), {UNKNOWN: (15, 15), "Parse": (5, 5), "Sum": (5, 5), "Batch": (0, 25), "Main": (0, 25)})

    def test_with_no_known_sample_only_the_outermost_frame_is(self):
        self.assertEqual(self.cost(nt.Program().run(f"Main;Batch;Copy;{POLL}", 9)), {UNKNOWN: (9, 9), "Main": (0, 9)})

    def test_the_return_from_a_native_call_is_known_by_samples_inside_it(self):
        program = nt.Program()
        for _ in range(2):
            program.run("Main;Loop", 5).run("Main;Clock", state=nt.EXTERNAL).run("Main;Loop", 5).run("Main;Clock", 20)
        self.assertEqual(self.cost(program), {UNKNOWN: (42, 42), "Loop": (20, 20), "Main": (0, 62)})

    def test_a_long_stay_is_set_apart_whatever_its_name_and_its_site_is_shown(self):
        program = nt.Program().run("Main;Compute", 30).run("Reader;Receive", 70, state=nt.EXTERNAL, thread=2)
        program.run("Reader;Receive", thread=2)  # it woke while the sampler held the runtime
        self.assertEqual(self.cost(program), {"Compute": (30, 30), "Main": (0, 30)})
        self.assertIn("70.3% of all samples may be native work, mostly in Work.Receive", run("cost", self.folder / "t").stdout)
        self.assertEqual(shares(self.folder / "t", "--waits")["Receive"], (71, 71))
        self.assertEqual(shares(self.folder / "t", "--raw")["Receive"], (71, 71))

    def test_a_loop_is_work_where_the_runtime_types_every_sample_external(self):
        program = nt.Program()
        loop, main = program.address("Loop"), program.address("Main")
        for offset in [0, *[8] * 12, 4, *[8] * 15, 0, 4]:
            program.sample(10, loop + offset, main, state=nt.EXTERNAL)
        program.run(f"Main;Copy;{POLL}", 12, state=nt.EXTERNAL).run("Reader;Receive", 40, state=nt.EXTERNAL, thread=2)
        self.assertEqual(self.cost(program), {"Loop": (31, 31), UNKNOWN: (12, 12), "Main": (0, 43)})

    def test_unknown_samples_keep_a_gate_from_deciding(self):
        traces = [self.write(f"t{i}", nt.Program().run("Main;Parse", 10 + i).run(f"Main;Copy;{POLL}", 900).done()) for i in range(3)]
        for center in "Parse", "Copy":
            self.assertEqual(report("cost", *traces, "--center", center)["status"], "inconclusive")


class Real(FileTest):
    def test_a_gc_poll_is_not_blamed_and_the_first_line_says_why(self):
        """perf gives the two copying routines 0.1% and 0% of this program."""
        trace = SAMPLES / "json-default.nettrace.gz"
        document = report("cost", trace)
        self.assertEqual(document["rows"][0]["name"], UNKNOWN)
        self.assertFalse([row for row in document["rows"] if "Buffer." in row["name"] and row["self_share"] > 0.01])
        self.assertIn("trace.unknown-place", warning_ids(document))
        self.assertIn("record with `clrlens collect`", run("cost", trace).stdout.splitlines()[2])
        self.assertNotIn("Buffer.", run("overview", trace).stdout)

    @needs_corpus
    def test_the_same_on_other_runtimes(self):
        for name in "net8-json-default", "net10.0.0-json-default":
            rows = report("cost", CORPUS / f"nettrace/{name}.nettrace.gz")["rows"]
            self.assertEqual(rows[0]["name"], UNKNOWN)
            self.assertLess(rows[1]["self_share"], 0.1, name)

    @needs_cases
    def test_idle_threads_are_no_work(self):
        web, epoll, pool10, pool11 = (report("cost", CASES / f"idle/{name}.nettrace.gz") for name in ("web", "epoll", "pool-net10", "pool-net11"))
        self.assertEqual(web["rows"][0]["name"], "Prices.Quote(int)")
        self.assertAlmostEqual(web["rows"][0]["total_share"], 0.84, delta=0.03)
        self.assertEqual(epoll["rows"][0]["name"], "E.Hot(int)")
        self.assertGreater(epoll["rows"][0]["self_share"], 0.9)
        for pool in pool10, pool11:  # each used under 0.9 s of CPU, and a sample takes over 1 ms
            self.assertLess(pool["summary"]["total"], 900)

    @needs_cases
    def test_a_frame_that_rundown_omits_is_named_by_its_entry_point(self):
        self.assertIn("Interop.Sys.WaitForSocketEvents", report("cost", CASES / "idle/epoll.nettrace.gz", "--waits")["rows"][0]["name"])
