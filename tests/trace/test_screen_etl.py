"""The process list and the Hardware pane at 80x24."""
from tests.hardware.test_hardware import HOT, script, switched
from tests.support.cli import SAMPLES
from tests.support.screen import ScreenTest


class WholeMachine(ScreenTest):
    def test_another_process_is_chosen_from_the_list(self):
        trace = switched().sample(11, 40, 7, [HOT]).sample(12, 40, 7, [HOT]).sample(20.5, 50, 9, [0x10])
        screen = self.explore(self.write("a.etl", bytes(trace)))
        screen.press("3").wait_for("game (pid 40)", "Game.Hot()", "P lists all")
        screen.press("P").wait_for("other (50)")
        screen.press("Down", "Enter").wait_for("process: 50", "[unresolved]")
        self.assertRegex(screen.copied("Y"), r"^clrlens cost \S+ --process 50$")


class HardwarePane(ScreenTest):
    def test_an_occurrence_opens_into_its_threads(self):
        screen = self.explore(self.write("a.etl", bytes(switched())))
        screen.press("0").wait_for("[0 Hardware]", "absent: needs cache_misses", "Frame")
        screen.press("Down", "Right", "Down").wait_for("Frame #1, for 20.0 ms")
        screen.press("Enter").wait_for("thread 7 Main", "2.00")
        self.assertRegex(screen.copied("Y"), r"^clrlens hardware \S+ --from 5 --to 25 --by thread$")

    def test_the_name_and_the_main_figures_fit(self):
        slots = {"topdown-retiring": 2000, "topdown-bad-spec": 1000, "topdown-fe-bound": 3000, "topdown-be-bound": 4000}
        text = script(("Physics::Step(float)", {"cycles": 2000, "instructions": 1000, **slots}))
        shown = self.explore(self.write("a.txt", text)).press("0").wait_for("back 40%")
        self.assertRegex(shown, r"100.0% +0.50 .*back end +Physics::Step\(float\)")

    def test_the_sample_fills_it(self):
        self.explore(SAMPLES / "hardware").press("0").wait_for("load_level", "6.00k", "Absent")
