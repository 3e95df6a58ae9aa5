"""However clrlens ends, no process of its commands hangs or runs on, and no temporary file stays."""
import os
import shlex
import signal
import subprocess

from tests.study.bundle import BundleTest
from tests.support.capture import CaptureTest, is_gone, wait_until
from tests.support.cli import CLRLENS
from tests.cse.support import StandIn, independent
from tests.harness.support import HarnessTest, mode
from tests.support.mock_runtime import MOCK

RUNTIME = shlex.join(MOCK)
ENDINGS = (signal.SIGTERM, signal.SIGHUP, signal.SIGKILL)
# It leaves its process group and its session, as a daemon does.
SLEEPER = "setsid sh -c 'echo $$ >sleeper.tmp; mv sleeper.tmp sleeper; exec sleep 60' >/dev/null 2>&1 &"


class LeftoverTest(CaptureTest):
    def setUp(self):
        super().setUp()
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir()
        self.env["TMPDIR"] = str(self.temporary)

    def start_clrlens(self, *arguments):
        return self.start([CLRLENS, *arguments], cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def sleeper(self):
        path = self.folder / "sleeper"
        wait_until(path.exists)
        pid = int(path.read_text())
        path.unlink()
        return pid

    def assertEndsClean(self, process, number, *pids):
        self.assertFalse(any(map(is_gone, pids)))
        process.send_signal(number)
        process.wait(60)
        wait_until(lambda: all(map(is_gone, pids)) and not any(self.temporary.iterdir()))


class Collect(LeftoverTest):
    def test_a_runtime_that_starts_after_the_capture_runs(self):
        later = f"(while [ ! -e go ]; do sleep 0.02; done; {RUNTIME} exit >late.tmp; mv late.tmp late) >/dev/null 2>&1 &"
        process = self.start_collect("--", "sh", "-c", f"{later} {RUNTIME} exit", cwd=self.folder)
        self.assertHas(self.finish(process), whole=True)
        self.write("go", "")
        wait_until((self.folder / "late").exists)
        self.assertIn("running", (self.folder / "late").read_text())
        wait_until(lambda: not any(self.temporary.iterdir()))

    def test_the_command_ends_with_us(self):
        for number in ENDINGS:
            with self.subTest(number.name):
                process = self.start_clrlens("collect", "-o", f"{number.name}.nettrace", "--", "sh", "-c", f"{SLEEPER} {RUNTIME} stay")
                sleeper = self.sleeper()
                wait_until(lambda: any(path.stat().st_size for path in self.folder.glob(f"{number.name}.*")))
                self.assertEndsClean(process, number, sleeper)

    def test_a_process_that_is_not_its_own_is_left_alone(self):
        other = self.start(["sleep", 60], env={"DOTNET_DiagnosticPorts": f"{self.temporary}/port"})
        self.collect("--duration", "50ms", "--", *MOCK, "stay")
        self.assertIsNone(other.poll())


class Harness(LeftoverTest, HarnessTest):
    def test_the_workload_ends_with_us(self):
        for number in ENDINGS:
            with self.subTest(number.name):
                plan = self.plan(mode("a", env={"FIRST": f"{SLEEPER} sleep 60 & echo $! >member; wait"}), mode("b"))
                process = self.start_clrlens("harness", plan, "-o", self.new_folder())
                sleeper = self.sleeper()
                wait_until(lambda: (self.folder / "member").exists() and (self.folder / "member").read_text())
                self.assertEndsClean(process, number, sleeper, int((self.folder / "member").read_text()))
                (self.folder / "member").unlink()

    def test_a_daemon_of_a_finished_run_is_ended(self):
        wait = "while [ ! -e sleeper ]; do sleep 0.02; done"
        plan = self.plan(mode("a", env={"FIRST": f"[ -e sleeper ] || {{ {SLEEPER} {wait}; }}"}), mode("b"))
        self.start_clrlens("harness", plan, "-o", self.new_folder()).wait(60)
        self.assertTrue(is_gone(self.sleeper()))


class Experiment(LeftoverTest, StandIn):
    def test_the_benchmark_ends_with_us(self):
        self.prepare(independent([0.5], default=0))
        for number in ENDINGS:
            with self.subTest(number.name):
                self.hold(1)
                process = self.start_clrlens("experiment", self.plan, "-o", self.folder / number.name)
                self.assertEndsClean(process, number, self.held())


class Bundles(LeftoverTest, BundleTest):
    def test_an_opened_bundle_is_removed(self):
        path, _ = self.seal()
        os.mkfifo(self.folder / "unread")
        for number in ENDINGS:
            with self.subTest(number.name):
                process = self.start_clrlens("check", path, "-o", "unread")
                wait_until(lambda: any(self.temporary.iterdir()))
                self.assertEndsClean(process, number)
