"""Traces and exports in $CASES that were once misread or passed a gate."""
import gzip
import re
from collections import Counter

from tests.support.cli import CASES, FileTest, needs_cases, report, run, warning_ids
from tests.support.exports import column, warning


@needs_cases
class Gates(FileTest):
    def test_perf_samples_weigh_their_periods(self):
        paths = sorted((CASES / "gates/perf-periods").iterdir())
        document = report("cost", *paths, "--center", "trickle")
        self.assertEqual(document["status"], "fail")
        self.assertAlmostEqual(document["summary"]["center_share"], 0.02, delta=0.001)  # by perf report
        periods = Counter()
        for period, leaf in re.findall(r"(\d+) page-faults: *\n\s+\w+ (\w+)", gzip.decompress(paths[0].read_bytes()).decode()):
            periods[leaf] += int(period)
        self.assertEqual(column(report("cost", paths[0]), "self")["trickle"], periods["trickle"])

    def test_a_search_that_timed_nothing_has_not_finished(self):
        run("experiment", CASES / "gates/nothing-timed.json", "-o", self.folder / "e")
        document = report("cse", self.folder / "e", "--require-finished")
        self.assertEqual(document["status"], "inconclusive")
        self.assertIn("nothing was timed", document["verdicts"][0]["reason"])


@needs_cases
class Producers(FileTest):
    def test_the_marks_of_a_perf_map(self):
        path = CASES / "net11/interpreter.perf.txt"
        self.assertEqual(report("coverage", path, "--forbid-interpreted", "Idle.Burn")["status"], "fail")
        self.assertEqual({row["name"]: row["status"] for row in report("coverage", path)["rows"]},
                         {"Idle.Burn()": "interpreted", "Idle.Main(string[])": "r2r"})

    def test_a_kernel_symbol_that_spans_all_addresses_names_nothing(self):
        for name in ("control", "kallsyms"):
            self.assertEqual(column(report("cost", CASES / f"collect-linux/{name}.nettrace.gz"), "self"), {
                "[unresolved in Idle]": 400, "[unresolved in libcoreclr.so]": 300, "Idle.Burn()": 200,
                "[unresolved in vmlinux]": 100})

    def test_a_name_from_an_r2rmap_joins_its_method(self):
        row, = report("cost", CASES / "collect-linux/r2rmap.nettrace.gz")["rows"]
        self.assertEqual((row["name"], row["kind"], row["tiers"]), ("Idle.Burn()", "managed", "r2r=400 tier1=200"))

    def test_a_total_among_folded_stacks(self):
        document = report("cost", CASES / "formats/total.folded")
        self.assertEqual(column(document, "self"), {"parse": 10, "render": 20})
        self.assertIn("line 3", warning(document, "folded.total"))

    def test_folded_periods_are_no_samples(self):
        path = CASES / "formats/periods.folded"
        self.assertEqual(report("cost", path)["summary"]["unit"], "weight")
        self.assertIn("a weight of 75,000 (unknown unit)", run("cost", path).stdout)

    def test_native_aot_names_no_methods(self):
        for command in ("cost", "coverage", "overview", "info"):
            done = run(command, CASES / "nativeaot/cpu.nettrace.gz")
            self.assertRegex(done.stdout + done.stderr, "NativeAOT's events name no methods.*perf record")
            self.assertNotRegex(done.stdout + done.stderr, "record from startup|stop the recording before")

    def test_native_aot_names_no_types(self):
        document = report("heap", CASES / "nativeaot/heap.nettrace.gz")
        self.assertEqual(warning_ids(document), {"heap.unnamed-types"})
        self.assertRegex(warning(document, "heap.unnamed-types"), "^[ -~]*NativeAOT[ -~]*nm -C[ -~]*$")
        self.assertNotIn("record again", warning(document, "heap.unnamed-types"))
        self.assertRegex(document["rows"][0]["name"], r"^\[type 0x[0-9a-f]{1,7} in the image\]$")
