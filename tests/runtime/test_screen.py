"""The Runtime pane at 80x24."""
from tests.support.cli import SAMPLES
from tests.support.gc_trace import GcTrace
from tests.support.runtime_state import StateTrace
from tests.support.screen import ScreenTest

SAMPLE = SAMPLES / "runtime/sessions.nettrace.gz"


class RuntimePane(ScreenTest):
    def test_one_tab_holds_every_list(self):
        screen = self.explore(SAMPLE)
        self.assertEqual(screen.press("8").wait_for("[8 Runtime]", "shop.latency").count("Runtime"), 1)
        screen.press("Enter").wait_for("p95")
        self.assertRegex(screen.copied("Y"), r"^clrlens counters \S+ --series Shop/shop.latency$")
        screen.press("Escape", "m").wait_for("static NewestSession")
        screen.press("b").wait_for("+3,000")
        screen.press("1", "8").wait_for("[8 Runtime]", "+3,000")
        self.assertRegex(screen.copied("Y"), r"^clrlens heap \S+ --base-dump 1$")
        screen.press("m", "m").wait_for("[GC]", "Triggered by")
        screen.press("m").wait_for("[Counters]", "shop.orders")

    def test_collections_group_and_open(self):
        trace = GcTrace().collect(1, 100, 10, "Main;Parse").collect(2, 200, 30, "Main;Tidy", generation=2)
        screen = self.explore(self.write("t", trace.stopped(400)))
        screen.press("8").wait_for("[GC]", "10.0% of the time", "Size", "Pauses", "App.Work.Main()")
        screen.press("a").wait_for("% time")
        screen.press("Enter").wait_for("GC 2: gen 2")
        self.assertRegex(screen.copied("Y"), r"^clrlens gc \S+ --group trigger --within 'App.Work.Tidy\(\)'$")
        screen.press("Escape", "r").wait_for("Pause at 200.000 ms")

    def test_a_narrow_screen_keeps_every_tab_and_the_end_of_a_name(self):
        screen = self.explore(SAMPLE, size=(50, 24))
        screen.press("8").wait_for("1 Overview", "7 Events", "[8 Runtime]")
        screen.resize(80, 24).press("\\").type("fragmentation").wait_for("{gen0}", "{poh}")

    def test_it_opens_on_the_one_with_data(self):
        screen = self.explore(self.write("heap", StateTrace().dump({8: ("Only", 24, [])}, statics={"Field": 8}).end()))
        screen.press("8").wait_for("static Field")
        screen.press("m", "m", "m").wait_for("No input holds counters")
        screen.press("m").wait_for("static Field")

    def test_without_data_it_says_what_would_fill_it(self):
        screen = self.explore(SAMPLES / "json-default.nettrace.gz")
        screen.press("8").wait_for("No input holds counters", "--profile")
        screen.press("m").wait_for("No input holds a heap dump", "gcdump")
