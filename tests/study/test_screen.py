"""The Study pane, and saving from the explorer."""
import json
import shutil

from tests.support.cli import ROOT, SAMPLES, report
from tests.support.screen import ScreenTest


class Pane(ScreenTest):
    def test_a_study_opens_on_its_checklist_and_leads_to_its_replicates(self):
        screen = self.explore(SAMPLES / "study/large.json")
        screen.wait_for("Study]", "PASS", "Separate builds  5 traces of 5 different builds", "Injected delay", "to confirm it")
        screen.press("/").type("Function's cost").press("Enter", "Enter").wait_for("Cost]", "over 5 traces", "Above min", " yes ")
        screen.press("E").wait_without("Above min")
        screen.press("E").wait_for("other_work", " no ")
        screen.press("!").wait_for("PASS  center")
        screen.press("Escape", "Escape").wait_for("Study]")

    def test_every_key_of_cost_works_from_an_estimate_and_its_replicates(self):
        for key in "tcBazxpPiosw!":
            screen = self.explore(*sorted(SAMPLES.glob("study/traces/mix-[123]*")), "--replicates")
            screen.press("3", "Right", "j").wait_for("over 3 traces")
            screen.press(key, "1").wait_for("Overview]")

    def test_a_bundle_is_browsed_as_its_study_is(self):
        screen = self.explore(ROOT / "tests/fixtures/study/version-1.bundle")
        screen.wait_for("Digest", "size=large", "whether it is worth optimising")
        screen.press("W").wait_for("a bundle already")


class Saving(ScreenTest):
    def save(self, screen, name, hypothesis=None):
        screen.press("W").type(str(self.folder / name)).press("Enter")
        if hypothesis is not None:
            screen.wait_for("Hypothesis")
            screen.type(hypothesis).press("Enter")
        return screen

    def seal(self, screen, *answers):
        self.save(screen, *answers).wait_for("Digest", "File or variable")
        screen.press("Enter").wait_without("File or variable")

    def test_what_is_open_becomes_a_study_or_a_bundle_with_the_same_verdicts(self):
        shutil.copytree(SAMPLES / "pgo", self.folder / "data/pgo")
        shutil.copytree(SAMPLES / "pgo/next", self.folder / "next")
        (self.folder / "studies").mkdir()
        given = [self.folder / "data/pgo", "--subject", "sale.txt", "--baseline", "week.txt", "--assemblies", self.folder / "next",
                 "--max-stale", 1, "--min-overlap", 1, "--max-age", 30, "--collected", "2001-01-01", "--build-date", "now"]
        expected = [(verdict["id"], verdict["status"]) for verdict in report("pgo", *given)["verdicts"]]
        screen = self.explore(*given).press("4")
        self.save(screen, "studies/s.json", 'It is "fresh".').wait_for("Saved the study")
        self.save(screen, "studies/s.json", "Again.").wait_for("overwritten")
        self.seal(screen, "b.bundle", "Sealed.")
        gate = json.loads((self.folder / "studies/s.json").read_text())["gates"][0]
        self.assertEqual((gate["hypothesis"], gate["inputs"], gate["assemblies"]), ('It is "fresh".', ["../data/pgo"], "../next"))
        self.assertRegex(gate["build-date"], r"^\d{4}-\d\d-\d\d")
        self.assertEqual([(v["id"], v["status"]) for v in report("check", self.folder / "studies/s.json")["verdicts"]], expected)
        shutil.rmtree(self.folder / "data")
        shutil.rmtree(self.folder / "next")
        self.assertEqual([(v["id"], v["status"]) for v in report("check", self.folder / "b.bundle")["verdicts"]], [*expected, ("bundle.replay", "pass")])

    def test_a_large_trace_can_be_sealed_reloaded_and_sealed_again(self):
        screen = self.explore(self.write("large.folded", "a;b 1\na;c 2\n" * 700_000))
        self.seal(screen, "first", "")
        screen.press("R").wait_for("Reloaded")
        self.seal(screen, "second", "")
        screen.press("q").wait_for("exit=0")

    def test_an_open_study_is_sealed_as_the_command_seals_it(self):
        study = ROOT / "tests/fixtures/study/version-1/study.json"
        self.seal(self.explore(study), "a")
        report("bundle", study, "-o", self.folder / "b")
        self.assertEqual((self.folder / "a").read_bytes(), (self.folder / "b").read_bytes())
