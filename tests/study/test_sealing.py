"""What a bundle takes in, and what it says about that."""
import json
import shutil
import stat

from tests.support import bdn
from tests.study.bundle import BundleTest, members_of
from tests.support.cli import ROOT, SAMPLES, report, run, warning_ids

SECRET = '{"ConnectionStrings": {"Main": "Password=swordfish"}}'


class Contents(BundleTest):
    def cost_gate(self, inputs="app"):
        self.write("app/a.folded", "main;hot 3\n")
        return {"command": "cost", "hypothesis": "Hot.", "inputs": inputs}

    def sealed(self, study):
        document = report("bundle", study, "-o", self.folder / "a.bundle")
        files = {name.removeprefix("files/"): content for name, content in members_of(self.folder / "a.bundle").items() if name.startswith("files/")}
        self.assertEqual({row["name"]: row["bytes"] for row in document["rows"] if row["kind"] != "variable"},
                         {name: len(content) for name, content in files.items()})
        self.assertEqual(report("check", self.folder / "a.bundle")["verdicts"][-1]["status"], "pass")
        return document, set(files)

    def test_it_is_private(self):
        self.sealed(self.study())
        self.assertEqual(stat.S_IMODE((self.folder / "a.bundle").stat().st_mode), 0o600)

    def test_of_an_input_folder_only_what_was_read(self):
        self.write("app/appsettings.Production.json", SECRET)
        self.write("app/logs/today.log", "swordfish")
        self.write("app/unrelated-report.json", bdn.text(bdn.case("Unread", bdn.launches(1, 10))))
        self.assertEqual(self.sealed(self.study(self.cost_gate()))[1], {"study.json", "app/a.folded"})
        self.assertFalse(any(b"swordfish" in content for content in members_of(self.folder / "a.bundle").values()))

    def test_of_a_folder_of_assemblies_only_the_assemblies(self):
        self.write("bin/appsettings.json", SECRET)
        shutil.copy(SAMPLES / "pgo/next/Checkout.dll", self.folder / "bin")
        shutil.copy(SAMPLES / "pgo/checkout-sale.txt.gz", self.folder / "p.gz")
        gate = {"command": "pgo", "hypothesis": "Fresh.", "inputs": "p.gz", "assemblies": "bin", "max-stale": "50%"}
        self.assertEqual(self.sealed(self.study(gate))[1], {"study.json", "p.gz", "bin/Checkout.dll"})

    def test_no_link_is_followed_out_of_an_attached_folder(self):
        self.write("notes/why.md", "Because.")
        (self.folder / "notes/key").symlink_to(self.write("home/id_rsa", "swordfish"))
        (self.folder / "notes/home").symlink_to(self.folder / "home")
        (self.folder / "notes/again.md").symlink_to("why.md")
        document, files = self.sealed(self.study(self.cost_gate(), attach="notes"))
        self.assertEqual(files, {"study.json", "app/a.folded", "notes/why.md", "notes/again.md"})
        self.assertIn("bundle.link-left-out", warning_ids(document))

    def test_a_link_out_of_an_input_folder_is_refused_unless_it_is_named(self):
        (self.folder / "linked").mkdir()
        (self.folder / "linked/b.folded").symlink_to(self.write("elsewhere/b.folded", "main;secret 3\n"))
        self.assertRefused(run("bundle", self.study(self.cost_gate("linked")), "-o", self.folder / "a.bundle"), "linked/b.folded", "leads out")
        self.assertFalse((self.folder / "a.bundle").exists())
        self.assertEqual(self.sealed(self.study(self.cost_gate("linked/b.folded")))[1], {"study.json", "linked/b.folded"})

    def test_the_environment_values_of_plans_are_listed(self):
        self.write("plan.json", json.dumps({"harness_plan": 1, "command": ["true"], "env": {"TOKEN": "swordfish"},
                                            "modes": [{"name": "a", "env": {"DOTNET_TieredPGO": "0"}}]}))
        document, _ = self.sealed(self.study(self.cost_gate(), attach="plan.json"))
        self.assertEqual([(row["name"], row["value"], row["file"]) for row in document["rows"] if row["kind"] == "variable"],
                         [("TOKEN", "swordfish", "plan.json"), ("DOTNET_TieredPGO", "0", "plan.json")])
        self.assertIn("TOKEN=swordfish", run("bundle", self.folder / "study.json", "-o", self.folder / "b.bundle").stdout)


class CorrectedRules(BundleTest):
    def test_a_verdict_that_another_release_recorded_otherwise_is_no_tampering(self):
        members = members_of(self.seal()[0])

        def as_the_release_judged(manifest):
            manifest["sealed_by"] = json.loads(members_of(ROOT / "tests/fixtures/study/version-1.bundle")["manifest.json"])["sealed_by"]
            manifest["verdicts"][0]["status"] = "fail"
        replay = report("check", self.reseal(members, as_the_release_judged))["verdicts"][-1]
        self.assertEqual(replay["status"], "inconclusive")
        for words in ("intact", "corrected rules", "was fail, and is now pass", "CHANGELOG.md"):
            self.assertIn(words, replay["reason"])
