"""From a finding to a method's page, on to each of its panes, and back."""
from tests.explain.test_explain import STEADY, profile_of
from tests.support import bdn, profiles
from tests.support import nettrace as nt
from tests.support.cli import SAMPLES
from tests.explain.support import Build
from tests.support.screen import ScreenTest


class Joined(ScreenTest):
    def regression(self):
        for side, build, receivers in (("old", Build().work({"Main;Parse(int32)": 100, **STEADY}), dict(A=32)),
                                       ("new", Build().compiled("Parse(int32)", nt.TIER0).work({"Main;Parse(int32)": 250, **STEADY}), dict(B=32))):
            self.write(f"{side}/trace", build.done())
            self.write(f"{side}/profile", profiles.dump({"Other": profiles.branch(9, 9), "Parse": profiles.site(**receivers)}))
        return self.explore(self.folder / "new", "--base", self.folder / "old")

    def test_the_overview_leads_to_the_explanation_and_the_method(self):
        screen = self.regression()
        screen.wait_for("new is 21% slower", "Work.Parse added 150 ms")
        screen.press("Enter").wait_for("[Explain]", "tier", "Tier-1 before")
        screen.press("Enter").wait_for("[Method]", "App.Work.Parse(int)", "Caller", "Profile")
        screen.press("Escape").wait_for("[Explain]")
        screen.press("Escape").wait_for("[1 Overview]")

    def test_each_part_leads_to_its_pane_with_the_method_selected(self):
        screen = self.regression().press("Enter", "Enter")
        screen.wait_for("[Method]")
        for down, pane in ((1, "[2 Coverage]"), (2, "[3 Cost]"), (2, "callers of"), (2, "[4 PGO]")):
            screen.press(*["Down"] * down, "Enter").wait_for(pane)
            screen.until(lambda text: any(line.startswith("▶") and "Parse" in line for line in text.splitlines()), "Parse selected")
            screen.press("Escape").wait_for("[Method]")

    def test_enter_on_a_method_in_any_pane(self):
        screen = self.regression()
        for digit, *keys in ("2.", "3", "4"):
            screen.press(digit, *keys, "/").type("Parse").press("Enter", "Enter").wait_for("[Method]", "App.Work.Parse(int)")
            screen.press("Escape").wait_for(f"[{digit} ")
        screen.press("Enter", *["Down"] * 5, "J").wait_for("Method   App.Work.Main()")
        screen.press("Y").wait_for("clrlens method")
        screen.press("Tab").wait_for("[1 Overview]")

    def test_a_benchmark_opens_its_measured_tree(self):
        self.write("results/report", bdn.text(bdn.case("Parse", [[100] * 15])))
        self.write("a.nettrace", profile_of("Lab.Suite.Parse", {"Main;Loop;Next": 300, "Main;Rest": 100}))
        screen = self.explore(self.folder).press("5", "Enter")
        text = screen.wait_for("[3 Cost]", "400 samples", "Work.Next")
        self.assertNotIn("Warm", text)
        screen.press("Escape").wait_for("[5 Bench]")

    def test_the_native_part_opens_the_disassembly(self):
        screen = self.explore(SAMPLES / "il2cpp/arena.zip").press("3", "/").type("Battle_Tick").press("Enter", "Enter")
        screen.wait_for("[Method]", "Arena.Battle.Tick(int)")
        screen.press("G", "Enter").wait_for("[3 Native]", "push")
