"""Planted regressions, recorded with the real runtime. tests/dotnet/Planted says what each one is."""
import collections
import os
import shutil
import subprocess

from tests.support import dotnet
from tests.support.capture import CaptureTest
from tests.support.cli import needs_dotnet, report

# What `collect --profile coverage,pgo` records.
USUAL = f"Microsoft-Windows-DotNETRuntime:0x170010A0018:5,{dotnet.SAMPLER}"
NO_TIER_UP = {"DOTNET_TC_CallCounting": "0"}

Plant = collections.namedtuple("Plant", "program method cause before after rounds", defaults=({}, {}, 30_000))
PLANTS = [
    Plant("Tokens", "Planted.Tokens.Next(", "tier"),
    Plant("Pixels", "Planted.Pixels.Gray(", "tier"),
    Plant("Matrix", "Planted.Matrix.Round(", "tier", after=NO_TIER_UP, rounds=20_000),
    Plant("Sorting", "System.Collections.Generic.GenericArraySortHelper<int>.", "tier", NO_TIER_UP,
          {**NO_TIER_UP, "DOTNET_ReadyToRun": "0"}, 15_000),
    Plant("Shapes", "Planted.Shapes.Round(", "profile"),
    Plant("Taxes", "Planted.Taxes.Round(", "profile"),
    Plant("Filters", "Planted.Filters.Count(", "profile", after={"DOTNET_TieredPGO": "0"}),
    Plant("Tiles", "Planted.Tiles.Round(", "profile"),
    Plant("Passwords", "Planted.Passwords.Stretch(", "work"),
    Plant("Spelling", "Planted.Spelling.Distance(", "work"),
    Plant("Stock", "Planted.Stock.Find(", "work"),
    Plant("Accounts", "Planted.Accounts.Validate(", "new"),
    Plant("Payments", "Planted.Payments.Log(", "new"),
    Plant("Digits", "Planted.Digits.DigitSum(", "new"),
    Plant("Buckets", "Planted.Buckets.Slot(", "new"),
]


@needs_dotnet
class Planted(CaptureTest):
    def setUp(self):
        super().setUp()
        self.before = dotnet.build("tests/dotnet/Planted")
        self.after = self.before.parent.parent / "after" / self.before.name

    def record(self, plant, program, side, settings):
        folder = self.folder / plant.program / side
        folder.mkdir(parents=True)
        if plant.program == "Tiles":
            # The folder holds the saved profile and the build that was compiled with it.
            shutil.copy(program, folder)
            profile = shutil.copy(self.saved_profile(plant), folder)
            settings = {"DOTNET_ReadPGOData": "1", "DOTNET_PGODataPath": profile, "DOTNET_TieredPGO": "0"}
        dotnet.record(program, folder / "run.nettrace", plant.program, plant.rounds,
                      DOTNET_EventPipeConfig=USUAL, **settings)
        return folder

    def saved_profile(self, plant):
        path = self.folder / "profile.txt"
        if not path.exists():
            subprocess.run(["dotnet", self.before, plant.program, "100"], check=True, stdout=subprocess.DEVNULL,
                           env={**os.environ, "DOTNET_WritePGOData": "1", "DOTNET_PGODataPath": str(path)})
        return path

    def test_planted_regressions_are_found_and_two_runs_of_one_build_give_no_rows(self):
        missed, false_rows = {}, {}
        for plant in PLANTS:
            base = self.record(plant, self.before, "base", plant.before)
            again = self.record(plant, self.before, "again", plant.before)
            new = self.record(plant, self.before if plant.after else self.after, "new", plant.after)
            rows = [(row["name"], row["cause"], row["points"]) for row in report("explain", new, "--base", base)["rows"]]
            if not any(name.startswith(plant.method) and cause == plant.cause and points > 0
                       for name, cause, points in rows[:3]):
                missed[plant.program] = rows
            if rows := report("explain", again, "--base", base)["rows"]:
                false_rows[plant.program] = rows
        self.assertEqual(false_rows, {})
        self.assertLessEqual(len(missed), 2, missed)

    def test_the_jit_says_why_it_no_longer_inlines(self):
        """Recorded as docs/explain.md advises."""
        def collected(program, name):
            self.collect("--profile", "default", "--providers", "Microsoft-Windows-DotNETRuntime:0x1000:5",
                         "--", "dotnet", program, "Buckets", 60_000)
            return self.trace.rename(self.folder / name)
        base, new = collected(self.before, "base.nettrace"), collected(self.after, "new.nettrace")
        row = report("explain", new, "--base", base)["rows"][0]
        self.assertEqual((row["name"], row["cause"]), ("Planted.Buckets.Slot(uint, uint)", "new"))
        self.assertIn("noinline", row["evidence"])
