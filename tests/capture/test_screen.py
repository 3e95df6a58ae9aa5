"""Capturing from the explorer, against mock runtimes."""
import shlex

from tests.support import mock_runtime as mock
from tests.support.cli import CLRLENS, SAMPLES, report
from tests.support.mock_runtime import MockRuntime
from tests.support.nettrace import RUNTIME, SAMPLER
from tests.support.screen import ScreenTest


class Capture(ScreenTest):
    def open(self, *arguments):
        folder = shlex.quote(str(self.folder))
        command = shlex.join(map(str, [CLRLENS, *arguments]))
        screen = self.shell(f"trap : INT; cd {folder}; CLRLENS_SOCKET_DIR={folder} {command}; echo exit=$?; sleep 600")
        screen.wait_for("q quit")
        return screen

    def test_from_no_arguments_to_the_result(self):
        other = MockRuntime().stand_for(self, "Other")
        runtime = MockRuntime().stand_for(self, "my shop")
        screen = self.open()
        screen.wait_for("Other", "10.0.1")
        screen.press("/").type(str(runtime.pid)).press("Enter", "Enter").wait_for("Capture from my shop", "--profile default")
        screen.press("Down", "Enter").wait_for("Recording", f"{runtime.head_events} events")
        screen.press("Enter").wait_for("[3 Cost]", "Work.Parse", "Wrote my_shop-")
        [trace] = self.folder.glob("my_shop-*")
        self.assertEqual((trace.read_bytes(), other.commands()), (runtime.whole, [mock.INFO3]))
        self.assertEqual(screen.copied("Y"), f"clrlens cost {trace.name}")
        screen.press("R").wait_for("Reloaded", "Work.Parse")
        screen.press("q").wait_for("exit=0")

    def test_beside_other_files_with_every_setting(self):
        runtime = MockRuntime().stand_for(self)
        taken = self.write("taken", "mine")
        screen = self.open(SAMPLES / "json-default.nettrace.gz", "--interval", "Steady")
        screen.press("L").wait_for("Shop")
        screen.press("Enter", "Space", "End", "Up", "Space", "c").type("Mine").press("Enter").wait_for("[x] counters", "--counters Mine")
        screen.press("t").type("5").press("Enter").wait_for("with its unit")
        screen.press("t").type("50ms").press("Enter", "o", "C-u").type("taken").press("Enter", "Enter").wait_for("there already")
        screen.press("o").type(".new").press("Enter", "Enter").wait_for("[1 Overview]", "taken.new", "Work.Parse", "no counter")
        self.assertLessEqual({RUNTIME, SAMPLER, "Mine"}, mock.providers_in(runtime.requests[1][1]).keys())
        self.assertEqual(taken.read_text(), "mine")
        screen.press("1").wait_for("Input: json-default", "Shown: taken.new")

    def test_going_back(self):
        screen = self.open()
        screen.wait_for("No .NET process", "clrlens PATH")
        MockRuntime(answers={mock.COLLECT2: mock.refusal(0x80131515)}).stand_for(self)
        screen.press("R").wait_for("Shop")
        screen.press("Enter", "Enter").wait_for("refused the session")
        screen.press("Escape").wait_for("Running .NET processes")
        screen.press("q").wait_for("exit=0")
        screen = self.open(SAMPLES / "json-default.nettrace.gz")
        screen.press("3", "L").wait_for("Running .NET processes")
        screen.press("Escape").wait_for("[3 Cost]")
        self.assertEqual(list(self.folder.glob("Shop*")), [])

    def test_a_dead_target_lands_in_what_arrived(self):
        MockRuntime(after_head="die").stand_for(self)
        self.open().press("Enter", "Enter").wait_for("[1 Overview]", "Work.Parse", "died")

    def test_an_interrupt_finishes_the_file_first(self):
        MockRuntime().stand_for(self)
        screen = self.open()
        screen.press("Enter", "Enter").wait_for("Recording")
        screen.press("C-c").wait_for("exit=130")
        self.assertFalse(report("info", *self.folder.glob("Shop-*"))["inputs"][0]["truncated"])
