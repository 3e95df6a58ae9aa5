"""The Harness pane at 80x24."""
from tests.support.cli import SAMPLES
from tests.support.screen import ScreenTest


class HarnessPane(ScreenTest):
    def test_a_results_folder_opens_and_leads_to_its_traces(self):
        screen = self.explore(SAMPLES / "harness")
        text = screen.press("9").wait_for("Harness]", "PASS  correctness", "PASS  throughput", "PASS  coverage")
        self.assertRegex(text, r"State +Results +Time/op +Ratio +Startup +R2R +Tracing +Mode")
        screen.press("2").wait_for("Coverage]")  # a mode without a trace leaves the digit as it is
        screen.press("9").wait_for("Harness]")
        screen.press("End").wait_for("has no interpreter")
        screen.press("Up", "2").wait_for("Coverage]", "tiered.nettrace")
