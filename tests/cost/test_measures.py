"""Every measure of a trace gets all that the ranked one has. Values are known by construction."""
import gzip
import json

from tests.support.cli import FileTest, report, run


def script(faults_in_fill=900, start=100):
    """`perf script` text: Spin has the time, and Fill and Grow the page faults."""
    rows = [("cpu-clock:u", 250000, "Spin")] * 9 + [("cpu-clock:u", 250000, "Fill")]
    rows += [("page-faults:u", faults_in_fill // 30, "Fill")] * 30 + [("page-faults:u", 5, "Grow")] * 20
    return "".join(f"app 7/7 {start + i / 1000:.6f}: {period} {event}:\n"
                   f"\t401000 {leaf}+0x1 (/app)\n\t402000 Main+0x2 (/app)\n\n"
                   for i, (event, period, leaf) in enumerate(rows))


class PageFaults(FileTest):
    def setUp(self):
        super().setUp()
        self.trace = self.write("a.txt", script())

    def faults(self, *options):
        return report("cost", self.trace, "--measure", "page-faults", *options)

    def test_time_is_ranked_unless_another_measure_is_named(self):
        self.assertEqual([(r["name"], r["self"]) for r in report("cost", self.trace)["rows"]][:2], [("Spin", 9), ("Fill", 1)])
        self.assertEqual(report("cost", self.trace, "--measure", "cpu")["summary"]["total"], 10)
        self.assertIn("Also has page-faults:u;", run("cost", self.trace).stdout)
        found = self.faults()
        self.assertEqual([(r["name"], r["self"], r["total"]) for r in found["rows"]], [("Fill", 900, 900), ("Grow", 100, 100), ("Main", 0, 1000)])
        self.assertEqual((found["summary"]["unit"], found["summary"]["measure"]), ("event", "page-faults:u"))

    def test_trees_and_callers(self):
        for mode in "--tree", "--flame":
            self.assertEqual([(r["depth"], r["name"], r["total"]) for r in self.faults(mode)["rows"]], [(0, "Main", 1000), (1, "Fill", 900), (1, "Grow", 100)])
        self.assertEqual([(r["name"], r["total"]) for r in self.faults("--callers", "Grow")["rows"]], [("Grow", 100), ("Main", 100)])

    def test_diff(self):
        rows = self.faults("--base", self.write("b.txt", script(300)))["rows"]
        self.assertEqual({r["name"]: (r["base_self"], r["self"]) for r in rows}["Fill"], (300, 900))

    def test_exports(self):
        export = lambda kind, *more: run("cost", self.trace, "--measure", "page-faults", "--format", kind, *more).stdout
        self.assertEqual(sorted(line.replace("app!", "") for line in export("folded").splitlines()), ["Main;Fill 900", "Main;Grow 100"])
        self.assertEqual(sum(json.loads(export("speedscope"))["profiles"][0]["weights"]), 1000)
        export("pprof", "-o", self.folder / "out.pb.gz")
        self.assertIn(b"Grow", gzip.decompress((self.folder / "out.pb.gz").read_bytes()))

    def test_center_gate(self):
        traces = [self.write(f"r{i}.txt", script(870 + 30 * i)) for i in range(3)]
        gate = lambda center: run("cost", *traces, "--measure", "page-faults", "--center", center, "--min-share", "50%").returncode
        self.assertEqual((gate("Fill"), gate("Grow")), (0, 1))

    def test_an_absent_measure_lists_those_there_are(self):
        self.assertIn('a.txt: it has no measure "cycles"; choose one of: cpu, page-faults:u',
                      run("cost", self.trace, "--measure", "cycles").stderr)
