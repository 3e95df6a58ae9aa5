"""Native and Symbols, which share Cost's pane, at 80x24."""
import zipfile

from tests.support.cli import SAMPLES, report
from tests.support.screen import ScreenTest

SAMPLE = SAMPLES / "il2cpp/arena.zip"


class NativePane(ScreenTest):
    def test_from_a_cost_row_to_its_instructions_and_back(self):
        rows = report("native", SAMPLE, "--function", "Battle.Tick")["rows"]
        hottest, second = sorted(rows, key=lambda row: -(row["self"] or 0))[:2]
        screen = self.explore(SAMPLE)
        screen.press("3", "j").wait_for("Arena.Battle.Tick(int)", "instructions")
        screen.press("o").wait_for("[3 Native]", "Assembly-CSharp.cpp")
        for row in (hottest, second):
            screen.press("e").until(lambda _: hex(row["rva"]) in screen.selected(), hex(row["rva"]))
        self.assertRegex(screen.copied("Y"), r"^clrlens native \S+ --module GameAssembly --function 0x[0-9a-f]+$")
        screen.press("/").type("→ List").press("Enter", "Enter").wait_for("System.Collections.Generic.List<object>.Add(T)")
        screen.press("Escape").wait_for("Arena.Battle.Tick(int)")
        screen.press("Escape").wait_for("[3 Cost]")
        self.assertIn("Battle_Tick", screen.selected())

    def test_a_native_function_has_a_method_page_and_code(self):
        screen = self.explore(SAMPLE)
        screen.press("3", "$", "o").wait_for("[3 Native]")
        screen.press("/").type("Battle").press("Enter", "Enter").wait_for("Method", "Cost ", "Native ", "Arena.Battle.Tick(int)")
        self.assertRegex(screen.copied("Y"), r"^clrlens method .*Battle_Tick")
        screen.press("Escape").wait_for("[3 Native]")
        screen.press("o").wait_for("Assembly-CSharp.cpp")
        self.assertRegex(screen.copied("Y"), r"^clrlens native .* --function 0x")

    def test_a_missing_pdb_gives_its_store_path(self):
        screen = self.explore(SAMPLE, "--symbols", self.folder)
        screen.press("3", "$").wait_for("[3 Symbols]", "ambiguous")
        screen.press("m").wait_for("Path in a symbol store")
        self.assertEqual(screen.copied("y"), report("symbols", SAMPLE, "--missing")["rows"][0]["store_path"])
        self.assertIn(f"--symbols {self.folder} --missing", screen.copied("Y"))
        screen.press("o", "m").wait_for("write barriers")

    def test_a_pdb_opens_by_itself(self):
        with zipfile.ZipFile(SAMPLE) as archive:
            screen = self.explore(self.write("GameAssembly.pdb", archive.read("GameAssembly.pdb")))
        screen.wait_for("largest")
        screen.press("3").wait_for("[3 Symbols]", "[no function in .text]")
        screen.press("@").type("1001").press("Enter").wait_for("[folded] Enemy_get_Health")
