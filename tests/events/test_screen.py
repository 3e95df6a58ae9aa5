"""The Events pane, which reads its file again."""
from tests.support.nettrace import RUNTIME, Program
from tests.support.screen import ScreenTest


class Events(ScreenTest):
    def test_a_file_that_is_overwritten_with_as_many_events_of_other_threads(self):
        def recorded(threads):
            trace = Program()
            for n in range(40):
                trace.event(RUNTIME, 3, n, bytes(2), thread=1 + n % threads)
            return trace.done()
        path = self.write("open.nettrace", recorded(1))
        screen = self.explore(path)
        screen.press("7").wait_for("GCRestartEEEnd")
        path.write_bytes(recorded(40))
        screen.press("Enter").wait_for("changed", "reload")
