"""Long traces and several inputs, which are read on several threads. `make races` runs these under ThreadSanitizer."""
import functools
import gzip
import json
import os
import re
import struct

from tests.support import nettrace as nt
from tests.support.cli import SAMPLES, FileTest, report, run
from tests.support.event_measures import Service

ROUNDS, FILLERS = 40, 300


@functools.cache
def long_trace(version):
    """About 5 MB. Each round has 3 samples, a throw, 2 lost events, and fillers that no decoder reads."""
    trace = Service(version=version)
    for n in range(ROUNDS):
        trace.run("Main;Parse", 2, time=n).run("Main;Write", time=n, thread=2)
        trace.throw(n, "Main;Parse", "App.Bad")
        for i in range(FILLERS):
            trace.event("Filler", 1, n + 1001, bytes([n, i % 3]) + bytes(400), thread=100 + n // 4 * 512 + i % 2, activity=n % 2)
            if i == FILLERS // 2:
                trace.lose(2, thread=100 + n // 4 * 512)
        trace.sequence_point() if n % 3 == 0 else trace.flush()
    return trace.done(), trace.block_ends


class Threads(FileTest):
    def alike(self, *arguments):
        one, *others = (report(*arguments, env={"CLRLENS_THREADS": count}) for count in "124")
        for other in others:
            self.assertEqual(other, one)
        return one

    def test_counts_and_losses(self):
        for version in (4, 6):
            data, ends = long_trace(version)
            document = self.alike("cost", self.write("t", data))
            facts = document["inputs"][0]
            self.assertEqual((facts["events"], facts["lost_events"]), (ends[-1][1], 2 * ROUNDS))
            self.assertEqual({row["name"]: row["self"] for row in document["rows"] if row["self"]},
                             {"App.Work.Parse()": 2 * ROUNDS, "App.Work.Write()": ROUNDS})

    def test_the_ranking_names_the_measures_that_it_passes_over(self):
        path = self.write("t.gz", gzip.compress(long_trace(4)[0], 1))
        self.assertRegex(run("cost", path).stdout, "Also has +throw")
        self.assertEqual(max(row["self"] for row in self.alike("cost", path, "--measure", "throw")["rows"]), ROUNDS)

    def test_a_filter_and_the_order_of_single_events(self):
        for version in (4, 6):
            rows = self.alike("events", self.write("t", long_trace(version)[0]), "--event", "*",
                              "--filter", "filler*bytes=1f 02")["rows"]
            self.assertEqual([(row["time_ms"], row["thread"]) for row in rows],
                             [(1001 + 0x1F, 100 + 0x1F // 4 * 512 + i % 2) for i in range(2, FILLERS, 3)])

    def test_a_cut_or_damage_keeps_what_came_before(self):
        data, ends = long_trace(4)
        offset, events = ends[len(ends) * 3 // 4]
        for broken in (data[:offset + 20], data[:offset] + b"\x77" + data[offset + 1:]):
            document = self.alike("info", self.write("t", broken))
            self.assertEqual((document["rows"][0]["cut_at_byte"], document["inputs"][0]["events"]), (offset, events))

    def test_an_id_that_was_passed_over_gets_another_meaning(self):
        trace = nt.Program().run("Main")
        for _ in range(30):
            trace.event("Filler", 1, 20, bytes(60_000)).event("Filler", 1, 20).flush()
        del trace.layouts["Filler", 1, ""]
        trace.declare(nt.SAMPLER, 0, "again", b"")
        for _ in range(5):
            trace.event(nt.SAMPLER, 0, 30, struct.pack("<I", nt.MANAGED), name="again")
        self.assertEqual(self.alike("info", self.write("t", trace.done()))["inputs"][0]["samples"], 6)


class SeveralInputs(FileTest):
    """They load at once, with the result of loading them in turn."""

    def alike(self, *arguments):
        one, *others = (run(*arguments, env={"CLRLENS_THREADS": count}) for count in "124")
        for other in others:
            self.assertEqual((other.returncode, other.stdout, other.stderr), (one.returncode, one.stdout, one.stderr))
        return one

    def test_inputs_and_warnings_keep_their_order(self):
        """The first takes longest, and there are more than are loaded in one round."""
        paths = [self.write("run-00", long_trace(4)[0][:-1])]
        paths += [self.write(f"run-{n:02}", nt.Program().run(f"Main;Step{n}", n).done()[:-1]) for n in range(1, 70)]
        for arguments in (paths, [self.folder]):
            document = json.loads(self.alike("info", *arguments, "--format", "json").stdout)
            self.assertEqual([facts["samples"] for facts in document["inputs"]], [3 * ROUNDS, *range(1, 70)])
            cut = [warning["text"] for warning in document["warnings"] if warning["id"] == "trace.truncated"]
            self.assertEqual([re.search(r"run-(\d+)", text)[1] for text in cut], [f"{n:02}" for n in range(70)])

    def test_the_error_is_that_of_the_first_that_fails(self):
        rows = "".join(f"Main;Step{n} 1\n" for n in range(10_000))
        paths = [self.write("a-good", "Main;Step 1\n"), self.write("b-late", rows + "Main;Step x\n"), self.write("c-early", b"Nettrace")]
        for arguments in (paths, [self.folder]):
            done = self.alike("info", *arguments)
            self.assertEqual(done.returncode, 2)
            self.assertRegex(done.stderr, "b-late: line 10,?001")
            self.assertNotIn("c-early", done.stderr)

    def test_a_pipe_is_not_opened_after_an_error(self):
        os.mkfifo(self.folder / "pipe")
        self.assertIn("broken", self.alike("info", self.write("broken", b"Nettrace"), self.folder / "pipe").stderr)

    def test_every_format_of_the_samples(self):
        paths = [SAMPLES / name for name in ("bench/traced-after", "bench/history", "cse", "harness", "hardware", "il2cpp", "pgo",
                                             "runtime", "study/timings.csv", "wasm")]
        self.assertEqual(self.alike("info", *paths, "--format", "json").returncode, 0)

    def test_comparisons(self):
        for command, subject, base in [("explain", "explain/invoices-new.nettrace.gz", "explain/invoices-old.nettrace.gz"),
                                       ("pgo", "pgo/checkout-sale.txt.gz", "pgo/checkout-week.txt.gz"),
                                       ("bench", "bench/orders-after.json.gz", "bench/orders-before.json.gz")]:
            self.assertIn(self.alike(command, SAMPLES / subject, "--base", SAMPLES / base, "--detail").returncode, (0, 1, 3))

    def test_ties_do_not_follow_the_names_of_another_input(self):
        def throwing(name, *types):
            trace = Service()
            for n, kind in enumerate(types):
                trace.throw(n, "Main;Parse", kind)
            return self.write(name, trace.done())

        subject = throwing("subject", "App.First", "App.Second")
        detail = self.alike("cost", "--base", throwing("base", "App.Second", "App.First"), subject, "--measure", "throw", "--detail").stdout
        self.assertLess(detail.index("App.First"), detail.index("App.Second"))
