"""Benchmark results that were once misjudged."""
import unittest

from tests.support.cli import CASES, needs_cases, report, run, warning_ids


def compare(subject, base, *options):
    return "bench", CASES / "gates" / subject, "--base", CASES / "gates" / base, *options


@needs_cases
class Gates(unittest.TestCase):
    def test_ten_of_fifteen_iterations_three_times_slower(self):
        document = report(*compare("tail/new", "tail/old", "--accept", "unsure"))
        row, = document["rows"]
        self.assertEqual((document["status"], row["change"]), ("fail", "slower"))
        self.assertAlmostEqual(row["ratio"], 3, delta=0.02)

    def test_two_spellings_of_a_workload_are_named(self):
        verdict, = report(*compare("spelling/new.csv", "spelling/old.csv"))["verdicts"]
        self.assertEqual(verdict["status"], "inconclusive")
        self.assertRegex(verdict["reason"], "'Parse'.*'parse'")

    def test_a_mean_is_called_a_mean(self):
        path = CASES / "gates/mean-only.json"
        row, = report("bench", path)["rows"]
        self.assertEqual((row["mean_ns"], row["median_ns"], row["quartile_ns"]), (2000, None, None))
        self.assertRegex(run("bench", path).stdout, r"Mean .*\n2.00 us")

    def test_the_stated_noise_is_the_one_used(self):
        arguments = compare("assumed-noise/one.csv", "assumed-noise/five.csv", "--launch-noise", 40)
        self.assertIn("40% noise assumed", run(*arguments).stdout)
        row, = report(*arguments)["rows"]
        # 110 / 102 and 110 / 98, widened by exp(1.645 * sqrt(2) * 0.4).
        self.assertAlmostEqual(row["ratio_low"], 0.4253, 3)
        self.assertAlmostEqual(row["ratio_high"], 2.8463, 3)

    def test_reports_without_dates_go_by_their_numbers(self):
        for paths in ([CASES / "bdn16"], sorted((CASES / "bdn16").iterdir())):
            document = report("bench", "--history", *paths)
            row = document["rows"][0]
            self.assertEqual((row["steps"], row["step"], row["step_report"]), (1, "slower", str(CASES / "bdn16/build10.json")))
            self.assertAlmostEqual(row["step_ratio"], 2, delta=0.05)
            self.assertIn("bench.order-guessed", warning_ids(document))
