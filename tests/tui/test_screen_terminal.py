"""The bytes that reach the terminal, and how the explorer ends."""
import json
import os
import signal
import termios
import time

from tests.support import nettrace as nt
from tests.support.cli import SAMPLES, FileTest
from tests.support.pty_session import PtySession

SAMPLE = SAMPLES / "json-default.nettrace.gz"
DOWN = b"\x1bOB"
COLOUR = rb"\x1b\[(\d+;)*[34][1-6]m"


class Terminal(FileTest):
    def start(self, *arguments, until=b"q quit", **options):
        session = PtySession(*(arguments or [SAMPLE]), **options)
        self.addCleanup(session.close)
        self.output = session.read_until(until)
        return session

    def test_byte_budgets(self):
        for pane in (b"2", b"3", b"3te", b"7\r"):
            session = self.start()
            session.press(pane + b"g")
            with_detail = [len(session.press(DOWN)) for _ in range(16)]
            session.press(b"dg")
            without = [len(session.press(DOWN)) for _ in range(20)]
            self.assertTrue(0 < max(with_detail) < 600, (pane, with_detail))
            self.assertTrue(0 < max(without) < 400, (pane, without))
            self.assertLess(len(session.press(b" ")), 2500)

    def test_idle_is_silent_and_asleep(self):
        session = self.start()
        def wakeups():
            with open(f"/proc/{session.process.pid}/status") as status:
                return [line for line in status if "ctxt_switches" in line]
        session.press(b"2")
        before = wakeups()
        time.sleep(1.2)
        self.assertEqual((wakeups(), session.read()), (before, b""))

    def all_panes(self, **env):
        session = self.start(**env)
        return self.output + b"".join(session.press(keys) for keys in (b"2", b"3", b"f", b"7", b"?"))

    def test_colour_only_where_it_is_wanted(self):
        self.assertRegex(self.all_panes(), COLOUR)
        self.assertNotRegex(self.all_panes(NO_COLOR="1"), COLOUR)
        output = self.all_panes(TERM="vt100")
        self.assertNotRegex(output, COLOUR)
        self.assertRegex(output, rb"\x1b\[(0;)?7m")

    def test_the_c_locale_gets_ascii(self):
        output = self.all_panes(LC_ALL="C")
        self.assertTrue(output.isascii())
        self.assertIn(b"R2R > T1i > T1", output)

    def test_a_dumb_terminal_gets_the_overview(self):
        session = self.start(until=b"Input", TERM="dumb")
        self.assertEqual(session.process.wait(30), 0)
        self.assertNotIn(b"\x1b", self.output)

    def test_an_unknown_terminal_points_to_batch(self):
        session = self.start(until=b"clrlens overview", TERM="no-such-terminal")
        self.assertEqual(session.process.wait(30), 2)
        self.assertIn(b"no-such-terminal", self.output)

    def test_names_cannot_drive_the_terminal(self):
        session = self.start(self.write("t", nt.Program().run("A.B.\x1b]0,owned\a\x9b").done()))
        output = self.output + b"".join(session.press(keys) for keys in (b"2", b"\r", b"q3", b"f", b"y"))
        self.assertIn(b"\\x1b]0,owned", output)
        self.assertNotRegex(output, b"\x1b\\]0|\xc2\x9b")

    def test_a_signal_restores_the_terminal(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            session = self.start()
            session.press(b"2/")
            session.process.send_signal(number)
            self.assertEqual(session.process.wait(30), -number)
            self.assertIn(b"\x1b[?1049l", session.read())
            self.assertTrue(termios.tcgetattr(session.master)[3] & termios.ECHO)

    def test_a_runner_that_asks_for_a_password_is_not_waited_for(self):
        plan = self.write("plan.json", json.dumps({
            "experiment_plan": 1, "vary": "shim", "benchmarks": [{"name": "a", "command": ["true"]}],
            "runners": [{"name": "lab1", "prefix": ["sh", "-c", "read password </dev/tty"]}]}))
        session = PtySession("experiment", plan, "-o", self.folder / "results")
        self.addCleanup(session.close)
        self.assertIn(b"runner lab1: sh wanted the terminal", session.read_until(b"no runner is left"))

    def test_a_hang_up_ends_it(self):
        session = self.start()
        session.press(b"?")
        os.close(session.master)
        session.master = None
        self.assertIn(session.process.wait(30), (0, -signal.SIGHUP))
