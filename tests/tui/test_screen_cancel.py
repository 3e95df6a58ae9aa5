"""Long work shows progress, and Esc gives the screen from before it."""
import struct

from tests.support import nettrace as nt
from tests.support.screen import ScreenTest


class Cancel(ScreenTest):
    def start_long_work(self):
        """Grouping decodes every payload: here 240 MB of them, as hex."""
        trace = nt.Program().run("Main")
        for n in range(2000):
            trace.event("Filler", 1, 20 + n, struct.pack("<I", n) * 250)
        path = nt.repeat(self.write("short", trace.done()), 120, self.folder / "long.nettrace")
        screen = self.explore(path).press("7")
        screen.wait_for("kinds listed")
        screen.press("a").type("Amount").press("Enter").wait_for("Esc cancels")
        return screen

    def test_escape(self):
        screen = self.start_long_work()
        screen.press("Escape").wait_for("Cancelled.", "kinds listed")
        self.assertNotIn("--group", screen.copied("Y"))
        screen.press("Enter").wait_for("240,000 of the trace's")

    def test_control_c_restores_the_terminal(self):
        screen = self.start_long_work()
        screen.tmux("set", "-g", "remain-on-exit", "on")
        screen.press("C-c").wait_without("kinds listed")
