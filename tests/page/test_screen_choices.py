"""What one list's choices do to the next, and to the command that the screen gives."""
import shlex

from tests.support.cli import SAMPLES, report
from tests.support.screen import ScreenTest


def report_of(screen):
    return report(*shlex.split(screen.copied("Y"))[1:])


class Choices(ScreenTest):
    def test_a_reversed_list_opens_a_diff_from_its_top(self):
        screen = self.explore(SAMPLES / "cse", "--benchmark", "Tiles").press("6", "I", "Down", "Enter")
        screen.wait_for("diff: ")
        self.assertTrue(screen.selected().startswith("1 "))

    def test_going_back_from_a_thread_lists_all_threads_and_keeps_later_choices(self):
        screen = self.explore(SAMPLES / "json-default.nettrace.gz").press("3", "p", "Enter")
        screen.wait_for("thread: 4071")
        screen.press("r", "Escape").wait_for("thread 4080", "› raw")
        self.assertNotIn("--thread ", screen.copied("Y"))

    def test_the_key_of_a_list_leaves_the_list_before(self):
        screen = self.explore(SAMPLES / "pgo/checkout-week.txt.gz").press("4", "H")
        screen.wait_for("open several profiles")
        screen.press("r").wait_for("Kind")
        self.assertIn("il_offset", report_of(screen)["rows"][0])

    def test_the_command_has_no_key_of_a_column_that_has_gone(self):
        screen = self.explore(SAMPLES / "json-default.nettrace.gz", "--sort", "ran_as").press("2", "a")
        screen.wait_for("group: assembly")
        self.assertIn("r2r_methods", report_of(screen)["rows"][0])

    def test_the_command_of_the_overview_gives_its_verdict(self):
        arguments = [SAMPLES / "json-default.nettrace.gz", "--filter", "Utf8JsonReader", "--min-coverage", "1"]
        self.assertEqual(report_of(self.explore(*arguments))["verdicts"], report("coverage", *arguments)["verdicts"])
