"""The judge on simulated launches of several shapes."""
import unittest

from tests.bench.rates import SHAPES, rates, simulated


class Simulated(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.shapes = {shape: simulated(shape, 600) for shape in SHAPES}

    def test_a_change_at_the_threshold_is_seldom_put_on_the_wrong_side(self):
        # Each bound may be wrong 5% of the time; the rest allows for the number of trials.
        for shape, launches in self.shapes.items():
            for side in (3, 10):
                with self.subTest(shape, side=side):
                    self.assertLess(rates(launches, side, 0.05, 1.0499)["slower"], 0.07)
                    self.assertLess(rates(launches, side, 0.05, 1.0501)["same"], 0.07)

    def test_one_launch_finds_a_threefold_slowdown_and_never_says_same(self):
        for shape, launches in self.shapes.items():
            with self.subTest(shape):
                self.assertGreater(rates(launches, 1, 0.05, 3)["slower"], 0.95)
                self.assertEqual(rates(launches, 1, 0.05)["same"], 0)

    def test_a_slower_typical_iteration_is_seldom_called_same(self):
        for shape, launches in self.shapes.items():
            for side in (3, 10):
                with self.subTest(shape, side=side):
                    self.assertLess(rates(launches, side, 0.05, 1.2, most=True)["same"], 0.05)

    def test_many_cases_raise_no_more_alarms_than_one(self):
        # An alarm is either bound, so 10% in all; the rest allows for the number of trials.
        for side in (1, 3, 5, 10):
            alarm = rates(self.shapes["noisy"], side, 0.02, cases=500)["alarm"]
            self.assertLess(50 * alarm, 0.15, side)

    def test_quiet_launches_are_decided_with_few(self):
        for side in (3, 5):
            self.assertGreater(rates(self.shapes["quiet"], side, 0.05)["same"], 0.95)
            self.assertGreater(rates(self.shapes["quiet"], side, 0.05, 1.2, cases=20)["slower"], 0.95)
