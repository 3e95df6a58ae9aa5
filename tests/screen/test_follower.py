"""What the explorer does for work that goes on beside it."""
import os
import shlex

from tests.support.cli import BUILD
from tests.support.screen import ScreenTest


class Follower(ScreenTest):
    def test_a_timer_then_a_descriptor(self):
        os.mkfifo(self.folder / "fifo")
        fifo = os.open(self.folder / "fifo", os.O_RDWR | os.O_NONBLOCK)
        self.addCleanup(os.close, fifo)
        screen = self.shell(shlex.join([str(BUILD / "tests/tools/follow"), str(self.folder / "fifo")]) + "; echo exit=$?; sleep 600")
        screen.wait_for("Tick 3")
        self.assertNotIn("F follow", screen.press("2").wait_for("[2 Coverage]", "q quit"))
        screen.press("1").wait_for("F follow")
        screen.press("F")
        os.write(fifo, b"hello")
        screen.wait_for("Heard hello")
        screen.press("q").wait_for("exit=0")
        self.assertEqual(os.read(fifo, 99), b"abandoned")
