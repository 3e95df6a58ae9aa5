"""The Bench pane at 80x24."""
from tests.support.cli import SAMPLES
from tests.support.screen import ScreenTest

BENCH = SAMPLES / "bench"


class BenchPane(ScreenTest):
    def test_without_a_report_it_says_what_would_fill_it(self):
        self.explore(SAMPLES / "json-default.nettrace.gz").press("5").wait_for("--exporters json")

    def test_a_finding_leads_to_its_case_and_its_launches(self):
        screen = self.explore(BENCH / "orders-after.json.gz", "--base", BENCH / "orders-before.json.gz")
        screen.press("Down", "Enter").wait_for("[5 Bench]", "Total(1000)", "FAIL")
        self.assertEqual(screen.selected(), "Shop.Orders.Find(Count: 1000)")
        screen.press("Enter").wait_for("5 against 5 launches", "iterations in order")

    def test_the_ratio_is_reconciled_with_the_medians_shown(self):
        screen = self.explore(BENCH / "orders-after.json.gz", "--base", BENCH / "orders-before.json.gz")
        screen.press("5").wait_for("not median over median", "median 268 ns", "median 57.7 ns", f"medians give {268 / 57.7:.2f}",
                                   "90%+ CI", "0→8.10 kB  ", "24 B→0 B  multimodal")

    def test_threshold_and_groups(self):
        screen = self.explore(BENCH / "orders-after.json.gz", "--base", BENCH / "orders-before.json.gz")
        screen.press("5", "!").type("900").press("Enter").wait_for("under 900% counts as no change")
        screen.press("a", "a").wait_for("+ Shop.Orders.Export")

    def test_a_job_becomes_the_base(self):
        screen = self.explore(BENCH / "orders-jobs.json.gz")
        screen.press("5").wait_for("Shape", "NoPGO")
        screen.press("b").wait_for("against  job NoPGO", "Ratio")
        self.assertIn("--base-job NoPGO", screen.copied("Y"))

    def test_history(self):
        screen = self.explore(BENCH / "history")
        screen.press("5").wait_for("8 reports, as runs of one build")
        screen.press("H").wait_for("1 of 1 benchmark changed", "in run-6.json.gz")
        screen.press("Right").wait_for("- Orders.Total", "run-1.json.gz")
