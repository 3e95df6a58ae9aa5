"""The CSE pane, on a search that it follows and steers."""
import shutil

from tests.support.cli import CLRLENS, SAMPLES, report, run
from tests.cse.support import StandIn, independent
from tests.support.screen import ScreenTest


class Pane(StandIn, ScreenTest):
    def test_from_benchmarks_to_a_diff_and_back(self):
        screen = self.explore(SAMPLES / "cse").press("6")
        text = screen.wait_for("[6 CSE]", "Outcome", "skipped")
        for row in report("cse", SAMPLES / "cse", "--show", "benchmarks")["rows"][:2]:
            self.assertRegex(text, rf"{row['outcome']} +{row['mask']} +{row['ratio']:.3f} +{row['ratio_low']:.3f}-")
        self.assertIn("--show benchmarks", screen.copied("Y"))
        screen.press("Down", "Enter").wait_for("Kernels.Pair", "00000003 default", "omits #02 (vsqrtsd)")
        screen.press("S").wait_for("CSE #01", "CSE #02", "Effect", "Removes  vdivsd")
        screen.press("Enter").wait_for("00000002 → default", "vdivsd")
        screen.press("Escape").wait_for("Effect")
        screen.press("t").wait_for("show: tree", "00000002")
        screen.press("Escape", "Escape").wait_without("show:")
        screen.press("/").type("00000000").press("Enter", "Enter").wait_for("default → 00000000", "vdivsd")

    def test_a_runner_that_cannot_start_is_explained(self):
        self.prepare(independent([0.5], default=1))
        self.plan.write_text(self.plan.read_text().replace('"jit.py"', '"absent.py"'))
        run("experiment", self.plan, "-o", self.out)
        program = shutil.copy(CLRLENS, self.folder / "upgraded")
        screen = self.shell(f"PATH=/nonexistent {program} {self.out}").press("6")
        screen.wait_for("[6 CSE]")
        program.unlink()
        screen.press("&").wait_for("plan.json")
        screen.press("y").wait_for("could not start clrlens")

    def test_it_follows_steers_and_leaves_the_search_running(self):
        self.prepare(independent([0.9, 0.8, 0.7], default=7), budget=3)
        hold = self.hold(0)
        run("experiment", self.plan, "-o", self.out, "--detach")
        self.addCleanup(run, "experiment", self.out, "--stop")
        self.held()
        screen = self.explore(self.out).press("6")
        screen.wait_for("Running", "1 running", " left", "timing mask 00000000")
        screen.press("Z").wait_for("Paused")
        hold.unlink()
        screen.wait_for("2 timed", " left")
        screen.press("Q").wait_for("Mask to queue")
        screen.press("C-u").type("6").press("Enter").wait_for("1 queued", "00000006")
        screen.press("K").wait_for("Stopped")
        self.assertFalse(report("cse", self.out)["summary"]["running"])
        self.hold(6)
        screen.press("&").wait_for("plan.json?")
        screen.press("y").wait_for("Running", "1 running")
        self.held()
        screen.press("q").wait_for("exit=0")
        self.assertTrue(report("cse", self.out)["summary"]["running"])
