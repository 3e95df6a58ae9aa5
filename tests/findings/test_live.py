"""The overview of real programs that mostly stand still."""
import subprocess

from tests.findings.test_rules import findings_of
from tests.support import dotnet
from tests.support.capture import CaptureTest
from tests.support.cli import needs_dotnet


@needs_dotnet
class Standstill(CaptureTest):
    def setUp(self):
        super().setUp()
        self.program = dotnet.build("tests/dotnet/Sampled")

    def waits(self):
        """A busy machine adds a finding that names no method."""
        return [(row["rule"], row["name"].removeprefix("Sampled.Program.")) for row in findings_of(self.trace)
                if row["name"] and row["cause"] in ("lock", "blocked", "await")]

    def test_a_whole_run_names_the_wait_or_the_await_that_delays_it(self):
        for scene, finding in ("task", ("blocked-thread", "WaitForTask()")), ("await", ("idle-awaits", "AwaitTimers [state machine]")):
            self.collect("--", "dotnet", self.program, scene, 0.1)
            self.assertEqual(self.waits()[:1], [finding])

    def test_a_deadlock_from_before_the_recording(self):
        target = self.start(["dotnet", self.program, "deadlock", 300], stdin=subprocess.PIPE)
        self.assertIn("ready", target.stdout.readline())
        self.collect("--pid", target.pid, "--duration", "2s")
        self.assertEqual(sorted(self.waits()), [("stuck-thread", "LeftFirst()"), ("stuck-thread", "RightFirst()")])
