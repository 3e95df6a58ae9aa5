"""From a method to its lines, at 80x24."""
from tests.source.pdb import DOCUMENTS, METHODS, portable_pdb, trace_with_kept_code
from tests.support.screen import ScreenTest


class SourceKey(ScreenTest):
    def setUp(self):
        super().setUp()
        self.write("Shop.pdb", portable_pdb(DOCUMENTS, METHODS, embed=True))
        self.screen = self.explore(self.write("shop.nettrace", trace_with_kept_code().rundown_done().end()))

    def test_from_cost_and_back(self):
        self.screen.press("3").wait_for("[3 Cost]", "Orders.Total")
        self.screen.press("S").wait_for("Orders.cs:12", "statement12();", "█████", "inlined callee")
        self.assertRegex(self.screen.copied("Y"), r"^clrlens cost \S+ --lines 'Shop.Orders.Total\(int\)'$")
        self.screen.press("c").wait_for("Move to a method first")
        self.screen.press("Escape").until(lambda _: "Orders.Total" in self.screen.selected(), "the method")

    def test_from_a_methods_page(self):
        self.screen.press("3", "Enter").wait_for("Method", "Shop.Orders.Total(int)")
        self.screen.press("S").wait_for("statement12();")

    def test_from_a_line_to_instructions_tiers_and_a_callee(self):
        self.screen.press("3", "S").wait_for("statement12();")
        self.screen.press("o").wait_for("[3 Native]", "Tier-1", "push rbp")
        self.screen.press("b").wait_for("its Tier-0", "push rbx")
        self.screen.press("^").wait_for("Tier     Tier-0")
        self.assertRegex(self.screen.copied("Y"), r"--function 'Shop.Orders.Total\(int\)' --tier tier0$")
