"""Pairs of real traces from the runtime's sampler. $CASES/README.md says what differs in each."""
from tests.support.cli import CASES, FileTest, needs_cases, report


@needs_cases
class Pairs(FileTest):
    def explain(self, new, old):
        document = report("explain", CASES / new, "--base", CASES / old)
        return document["summary"], document["rows"]

    def test_a_shared_helper(self):
        summary, (row,) = self.explain("explain/shared-helper/new", "explain/shared-helper/old")
        self.assertEqual((summary["direction"], row["name"], row["cause"]), ("slower", "Shop.Invoice()", "work"))
        self.assertAlmostEqual(summary["total_points"], 2.77 / 1.43 - 1, delta=0.25)
        self.assertAlmostEqual(row["points"], summary["total_points"], delta=0.15)

    def test_a_lock(self):
        summary, rows = self.explain("explain/lock/after.nettrace.gz", "explain/lock/before.nettrace.gz")
        self.assertEqual((summary["direction"], rows[0]["name"], rows[0]["cause"]), ("slower", "Shop.Audit.Record(int)", "lock"))
        summary, rows = self.explain("explain/lock/before.nettrace.gz", "explain/lock/after.nettrace.gz")
        self.assertEqual((summary["direction"], rows[0]["name"]), ("faster", "Shop.Audit.Record(int)"))

    def test_a_regex_for_each_request(self):
        summary, rows = self.explain("explain/regex/after.nettrace.gz", "explain/regex/before.nettrace.gz")
        self.assertEqual((summary["direction"], summary["basis"]), ("unknown", "rates"))
        self.assertEqual([(row["name"], row["cause"]) for row in rows], [("Shop.Validator.CheckEmail(string)", "jit")])

    def test_an_idle_pool(self):
        summary, rows = self.explain("idle/pool-net11.nettrace.gz", "idle/pool-net10.nettrace.gz")
        self.assertEqual((summary["direction"], rows), ("same", []))
