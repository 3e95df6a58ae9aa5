"""What `collect` wrote in each release still opens whole. Never record these files again.

Both are of samples/workloads/Invoices: version 1 with the runtime's sampler, version 2 with the kernel's.
"""
import unittest

from tests.support.cli import ROOT, report, run

RECORDINGS = ROOT / "tests/fixtures/recordings"


class Stored(unittest.TestCase):
    def test_each_version_has_its_samples_its_tiers_and_its_profile(self):
        for version, measure in (1, "thread_time"), (2, "cpu_time"):
            with self.subTest(version):
                trace = RECORDINGS / f"version-{version}.nettrace.gz"
                cost = report("cost", trace, "--filter", "Invoices.")
                self.assertEqual((cost["summary"]["measure"], cost["warnings"]), (measure, []))
                tiers = {row["name"].split("(")[0]: row["tier"] for row in cost["rows"]}
                self.assertEqual([tiers[f"Invoices.{name}"] for name in ("Ledger.Total", "Program.Parse")], ["tier1"] * 2)
                self.assertTrue(report("pgo", trace, "--filter", "Ledger.Total")["rows"])

    def test_version_2_keeps_its_code_and_its_threads_times(self):
        trace = RECORDINGS / "version-2.nettrace.gz"
        self.assertIn("ret", run("native", trace, "--function", "Ledger.Total", "--top", 0).stdout)
        busiest = report("cost", trace, "--threads")["rows"][0]
        self.assertAlmostEqual(busiest["running_ms"] / busiest["self"], 1, delta=0.05)  # a sample is 1 ms
