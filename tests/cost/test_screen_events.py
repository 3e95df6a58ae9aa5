"""The measures of events in the Cost pane at 80x24."""
from tests.support.event_measures import Service
from tests.support.screen import ScreenTest


class EventsInCost(ScreenTest):
    def test_from_a_measure_to_a_label_and_its_stacks(self):
        trace = Service().allocate(1, "Main;Render;System.String.Concat", "System.String", 9_000_000)
        trace.contend(100, 50, "Main;Save;System.Threading.Monitor.Enter", owner=2)
        for time in range(100, 150):
            trace.run("Main;Flush", time=time, thread=2)
        screen = self.explore(self.write("t", trace.done()))
        screen.press("3").wait_for("Also has alloc, lock")
        screen.press("M").wait_for("9.00 MB allocated", "String.Concat")
        screen.press("u").wait_for("Work.Render")
        screen.press("O").wait_for("Type", "+ System.String")
        screen.press("Right").wait_for("Work.Render")
        self.assertRegex(screen.copied("Y"), r"^clrlens cost \S+ --measure alloc --mine --group label")
        screen.press("M").wait_for("lock in Work.Save", "Work.Flush for 100%")
        screen.press("M").wait_for("50 samples")
