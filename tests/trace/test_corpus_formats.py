"""The files in $CASES that were once refused."""
import csv
import unittest

from tests.support.cli import CASES, needs_cases, report, run
from tests.support.exports import column


@needs_cases
class OnceRefused(unittest.TestCase):
    def open(self, command, name, *options):
        return report(command, CASES / "formats" / name, *options)

    def test_speedscope(self):
        total = column(self.open("cost", "shop.speedscope.json"), "total")
        main, = (weight for name, weight in total.items() if "Main" in name)
        self.assertGreater(total["Shop.Checksum()"] / main, 0.98)
        total = column(self.open("cost", "public/hotloop.speedscope.json", "--top", 0), "total_share")
        self.assertGreater(total["TraceQ.Fixtures.HotLoopBench.HotLoop.StringWork()"], 0.9)
        self.assertFalse([name for name in total if name.endswith("_TIME") or name.startswith("Thread (")])

    def test_summary_tables(self):
        for name in "artifacts", "artifacts/results/Shop.Orders-report-github.md":
            self.assertEqual([(row["mean_ns"], row["launches"], row["allocated_bytes"]) for row in self.open("bench", name)["rows"]],
                             [(6114.79, 1, 320), (402.5, 1, 0)])
        with open(CASES / "formats/public/math-report.csv", encoding="utf-8-sig") as file:
            stated = [(row["Job"], float(row["Mean"].removesuffix(" ns").replace(",", ""))) for row in csv.DictReader(file)]
        self.assertEqual([(row["job"].partition("(")[0], row["mean_ns"]) for row in self.open("bench", "public/math-report.csv")["rows"]], stated)

    def test_gcdump(self):
        document = self.open("heap", "leak.gcdump", "--top", 0)
        self.assertEqual((sum(column(document, "bytes").values()), column(document, "count")["Pains.Big"]), (5615474, 5000))

    def test_counters(self):
        self.assertEqual([(row["name"], row["min"], row["max"]) for row in self.open("counters", "counters.csv")["rows"]],
                         [("latency", 51, 51), ("orders", 900, 1000)])

    def test_rows_copied_from_perfview(self):
        self.assertEqual(list(column(self.open("cost", "perfview-clipboard.txt"), "self").values()), [1200, 600, 200])

    def test_the_rest_are_named(self):
        for name, words in ("maps", "IL2CPP.*PDB"), ("lttng-only.trace.zip", "LTTng.*clrlens collect"):
            self.assertRegex(run("info", CASES / "formats" / name).stderr, words)
