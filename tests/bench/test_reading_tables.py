"""BenchmarkDotNet's CSV and Markdown summaries."""
import gzip
import json

from tests.support import bdn
from tests.support.cli import FileTest, report, run, warning_ids
from tests.support.samples import FIXTURES

TABLES = FIXTURES / "summaries"


def table(mean, error="1.0 ns", method="Sum"):
    return f'Method,Job,Mean,Error\n{method},DefaultJob,"{mean}","{error}"\n'


class Tables(FileTest):
    def test_real_tables_agree_with_the_json_of_their_run(self):
        for path in sorted([*TABLES.glob("*.csv"), *TABLES.glob("*.markdown")]):
            with self.subTest(path.name):
                full = TABLES / f"{path.name[:5]}.json.gz"
                cases = json.loads(gzip.decompress(full.read_bytes()))["Benchmarks"]
                rows = report("bench", path)["rows"]
                self.assertEqual(len(rows), len(cases))
                for row, case in zip(rows, cases):
                    self.assertEqual(row["name"], f"{case['MethodTitle']}({case['Parameters'].replace('=', ': ').replace('&', ', ')})")
                    self.assertAlmostEqual(row["mean_ns"], case["Statistics"]["Mean"], delta=0.051)
                    self.assertEqual((row["launches"], row["allocated_bytes"]), (1, case["Memory"]["BytesAllocatedPerOperation"]))
                compared = report("bench", path, "--base", full)
                self.assertEqual([round(row["ratio"], 3) for row in compared["rows"]], [1] * len(cases))
                self.assertFalse({"runtime", "job"} & {word for row in compared["rows"] for word in row["doubts"].split()})

    def test_units_and_marks(self):
        for text, ns in (("1.234 ns", 1.234), ("1,234 ns", 1.234), ("1,234.5 μs", 1234500), ("1.234,5 us", 1234500),
                         ("1'234.50 ms", 1234.5e6), ("2.5 s", 2.5e9), ("1.5 m", 9e10), ("NA", None)):
            with self.subTest(text):
                self.assertEqual(report("bench", self.write("t", table(text, "NA")))["rows"][0]["mean_ns"], ns)
        row, = report("bench", self.write("t", "Method;Mean [us];Allocated [KB]\nSum;2,5;1,5\n"))["rows"]
        self.assertEqual((row["mean_ns"], row["allocated_bytes"]), (2500, 1536))
        self.assertRefused(run("bench", self.write("t", table("12.5"))), "line 2", "unit")
        self.assertRefused(run("bench", self.write("t", "Method;Mean [us]\nSum;2,500\n")), "ambiguous")

    def test_a_wide_error_leaves_a_change_undecided(self):
        old = self.write("baseline.csv", table("100.0 ns"))
        for error, status in ("1.0 ns", "fail"), ("150.0 ns", "inconclusive"):
            document = report("bench", self.write("Lab.Suite-report.csv", table("200.0 ns", error)), "--base", old)
            self.assertEqual((document["status"], [round(row["ratio"], 9) for row in document["rows"]]), (status, [2]))
            self.assertIn("bench.mean-only", warning_ids(document))

    def test_classes_with_one_method_name_stay_apart(self):
        self.write("Lab.A-report.csv", table("10.0 ns"))
        self.write("Lab.B-report.csv", table("20.0 ns"))
        self.assertEqual([(row["name"], row["launches"]) for row in report("bench", self.folder)["rows"]],
                         [("Lab.A.Sum", 1), ("Lab.B.Sum", 1)])

    def test_a_run_counts_once_in_its_fullest_format(self):
        def formats():
            found = [[one["format"] for one in report("bench", *paths)["inputs"]]
                     for paths in ([self.folder], sorted(self.folder.iterdir()))]
            self.assertEqual(*found)
            return found[0]
        self.write("Lab.Suite-report-github.md", (TABLES / "en-US.markdown").read_bytes())
        self.write("Lab.Suite-report-default.md", (TABLES / "en-US-plain.markdown").read_bytes())
        self.assertEqual(formats(), ["benchmarkdotnet-markdown"])
        self.write("Lab.Suite-report.csv", (TABLES / "en-US.csv").read_bytes())
        self.assertEqual(formats(), ["benchmarkdotnet-csv"])
        self.write("Lab.Suite-report-full-compressed.json", bdn.text(bdn.case("Run", [[5.0]])))
        self.assertEqual(formats(), ["benchmarkdotnet"])
        self.write("Lab.Other-report.csv", table("1.0 ns"))
        self.write("Lab.Broken-report.csv", table("fast"))
        document = report("bench", self.folder)
        self.assertEqual(len(document["inputs"]), 1)
        self.assertRegex(str(document["warnings"]), r"Lab\.Other-report\.csv: skipped.*Lab\.Broken")

    def test_no_gate_passes_beside_a_table_that_is_broken_or_empty(self):
        gate = ("bench", self.folder / "new", "--base", self.write("old/Lab.A-report.csv", table("10.0 ns", "0.1 ns")), "--threshold", "90%")
        self.write("new/Lab.A-report.csv", table("10.1 ns", "0.1 ns"))
        self.assertEqual(report(*gate)["status"], "pass")
        for content in table("fast"), "":
            self.write("new/Lab.B-report.csv", content)
            self.assertEqual(report(*gate)["status"], "inconclusive")

    def test_two_tables_and_a_log_are_not_one_report(self):
        markdown = (TABLES / "en-US.markdown").read_text()
        self.assertRefused(run("bench", self.write("t", markdown + "\nAfter:\n" + markdown)), "second table")
        self.assertRefused(run("bench", self.write("t", "// Validating benchmarks:\n" + markdown)), "log of a BenchmarkDotNet run")
        self.assertEqual(len(report("bench", self.write("t", "// * Summary *\n" + markdown + "\n// * Legends *\n  Mean : of all\n"))["rows"]), 6)
