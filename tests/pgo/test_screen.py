"""The PGO pane."""
from tests.support.cli import SAMPLES
from tests.support.profiles import NEXT, SALE, SALE_TRACE, WEEK
from tests.support.screen import ScreenTest


class Pane(ScreenTest):
    def test_a_finding_leads_to_its_call_site(self):
        screen = self.explore(SALE, "--base", WEEK)
        screen.press("j", "Enter").wait_for("[4 PGO]")
        self.assertEqual(screen.selected(), "Checkout.Payments.Charge(IPayment, int)")
        screen.press("Right", "j").wait_for("Baseline, 32 samples", "New, 32 samples", "Card", "Wallet")

    def test_a_comparison_opens_with_its_answer_and_what_to_do(self):
        self.explore(SALE_TRACE, "--base", WEEK).press("4").wait_for(
            "no longer fits 5 of 21 methods", "build with its profile", "1 call site, in Payments.Charge", "Similarity", "similar  ")
        self.explore(WEEK, "--base", WEEK).press("4").wait_for("still fits", "keep the baseline")

    def test_the_heat_map_opens_into_types_and_methods(self):
        screen = self.explore(SALE_TRACE, "--base", WEEK).press("4", "a")
        self.assertEqual(screen.selected(), "Checkout")
        screen.press("Right").wait_for("+ Pricing", "+ Payments")
        screen.press("/").type("Discount").press("Enter").wait_for("Discount(int, bool)")

    def test_assemblies_are_opened_from_the_prompt(self):
        screen = self.explore(SALE).press("4", "A").type(str(NEXT)).press("Enter")
        screen.wait_for("Rejected", "stale", "missing")

    def test_without_a_profile_it_says_what_would_fill_it(self):
        self.explore(SAMPLES / "json-default.nettrace.gz").press("4").wait_for("0x14001080018")
