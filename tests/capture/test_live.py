"""ps and collect against the real runtime, on a program whose events, counters and heap are known."""
import json
import signal
import subprocess
from pathlib import Path

from tests.support import dotnet
from tests.support.capture import CaptureTest
from tests.support.cli import needs_dotnet, report
from tests.support.nettrace import RUNTIME
from tests.support.websocket import WebSocket, dial_tcp, relay

SPIN = "CaptureTarget.Program.Spin(int)"
WIDGETS = 54321


@needs_dotnet
class Live(CaptureTest):
    def setUp(self):
        super().setUp()
        self.command = ["dotnet", dotnet.build("tests/dotnet/CaptureTarget")]

    def target(self, *wrapper, **env):
        process = self.start([*wrapper, *self.command, 300], env, stdin=subprocess.PIPE)
        self.assertEqual(process.stdout.readline(), f"ready {WIDGETS}\n")
        return process

    def order(self, target, word):
        print(word, file=target.stdin, flush=True)
        target.stdout.readline()

    def rows(self, command, *options):
        return {row["name"]: row for row in report(command, self.trace, *options)["rows"]}

    def assertTraceEventAgrees(self, summary):
        theirs = json.loads(subprocess.run(["dotnet", dotnet.build("tests/dotnet/Oracle"), "report", self.trace],
                                           check=True, capture_output=True).stdout)
        self.trace.with_suffix(".nettrace.etlx").unlink()
        rundown = sum(count for kind, count in theirs["events"].items() if "Rundown" in kind)
        self.assertHas(summary, whole=True, events=sum(theirs["events"].values()), lost_events=theirs["lost"],
                       rundown_events=rundown, bytes=self.trace.stat().st_size)
        self.assertGreater(rundown, 100)
        return theirs

    def assertFromStartup(self, summary):
        theirs = self.assertTraceEventAgrees(summary)
        self.assertEqual(theirs["events"]["Capture-Target/1"], 100)
        coverage = report("coverage", self.trace)["summary"]
        self.assertEqual((coverage["r2r_methods"], coverage["jit_methods"]), (theirs["r2r"], theirs["jitted"]))
        self.assertGreater(coverage["entry_point_events"], 100)
        return theirs

    def test_ps_and_each_profile_on_one_process(self):
        target = self.target(DOTNET_TieredPGO_InstrumentOnlyHotCode="0", DOTNET_TC_CallCounting="0")
        [row] = report("ps", env=self.env)["rows"]
        self.assertEqual([row[key] for key in ("pid", "name", "assembly", "problem")], [target.pid, "CaptureTarget", "CaptureTarget", None])
        self.assertRegex(f"{row['runtime_version']} {row['platform']}", r"^10\.\S+ \S+-\S+$")

        self.assertTraceEventAgrees(self.collect("--name", "capturetarget", "--profile", "cpu", "--duration", "1s"))
        self.assertGreater(self.rows("cost", "--raw")["CaptureTarget.Program.Main(string[])"]["total"], 0)

        self.collect("--pid", target.pid, "--duration", "100ms")
        self.assertEqual(self.rows("coverage")[SPIN]["status"], "jit")

        self.collect("--pid", target.pid, "--counters", "Capture-Target,Capture.Meter", "--every", "200ms", "--duration", "3s")
        rows = self.rows("counters")
        self.assertEqual((rows["answer"]["last"], rows["temperature"]["last"]), (42.5, 21.5))
        self.assertLessEqual({"working-set", "dotnet.process.memory.working_set"}, rows.keys())

        summary = self.collect("--pid", target.pid, "--profile", "gcdump")
        self.assertTraceEventAgrees(summary)
        self.assertHas(summary, ending="dumped", heap_objects=report("heap", self.trace)["summary"]["objects"])
        widgets = self.rows("heap")["CaptureTarget.Widget"]
        self.assertEqual((widgets["count"], widgets["path"]), (WIDGETS, "static Keep > CaptureTarget.Widget[] > CaptureTarget.Widget"))

        process = self.start_collect("--pid", target.pid, "--profile", "pgo")
        self.wait_for_bytes()
        self.order(target, "exit")
        self.assertHas(self.finish(process), ending="exited", whole=True)
        self.assertIn(SPIN, self.rows("pgo"))
        self.assertEqual(target.wait(), 0)

    def test_launch_traces_startup_and_resumes_the_other_runtimes(self):
        summary = self.collect("--profile", "coverage", "--providers", "Capture-Target", "--", "sh", "-c", '"$@" 0.1 && "$@" 0 5', "sh", *self.command)
        self.assertHas(summary, ending="exited", other_runtimes=1, program_exit_code=5)
        self.assertFromStartup(summary)

    def test_launch_picks_a_child_by_name_and_dumps_its_heap(self):
        other = self.folder / "Other"
        other.symlink_to(self.command[1].with_suffix(""))
        summary = self.collect("--profile", "gcdump", "--delay", "3s", "--name", "CaptureTarget", "--",
                               "sh", "-c", 'dotnet --list-runtimes && "$0" 0 && "$@" 300', other, *self.command)
        self.assertHas(summary, ending="dumped", other_runtimes=1, warnings=[])
        self.assertEqual(self.rows("heap")["CaptureTarget.Widget"]["count"], WIDGETS)

    def test_a_signal_gives_a_whole_file_and_a_kill_keeps_what_arrived(self):
        target = self.target()
        for number in (signal.SIGINT, signal.SIGTERM):
            process = self.start_collect("--pid", target.pid)
            self.wait_for_bytes(1000)
            process.send_signal(number)
            summary = self.finish(process)
            self.assertHas(summary, ending="asked", whole=True)
        self.assertTraceEventAgrees(summary)

        process = self.start_collect("--pid", target.pid)
        self.wait_for_bytes(5000)
        target.kill()
        summary = self.finish(process, 3)
        self.assertHas(summary, ending="died", whole=False, rundown_events=0)
        self.assertHas(report("info", summary["path"])["inputs"][0], truncated=True, events=summary["events"])
        self.assertGreater(summary["events"], 0)
        self.assertEqual(report("ps", env=self.env)["rows"], [])

    def test_a_process_with_its_own_pids_and_mounts(self):
        contain = ["unshare", "--map-root-user", "--pid", "--mount-proc", "--kill-child"]
        if subprocess.run([*contain, "true"]).returncode:
            self.skipTest("needs the right to make namespaces")
        outer = self.target(*contain, "sh", "-c", 'mount -t tmpfs none "$TMPDIR" && exec "$@"', "sh").pid
        pid = int(Path(f"/proc/{outer}/task/{outer}/children").read_text())
        self.assertEqual(list(self.folder.iterdir()), [])
        self.assertHas(self.collect("--pid", pid, "--duration", "100ms", env={"CLRLENS_SOCKET_DIR": ""}), pid=pid, whole=True)
        self.assertIn("CaptureTarget.Program.Main(string[])", self.rows("coverage"))

    def test_losses_agree_with_traceevent(self):
        target = self.target()
        process = self.start_collect("--pid", target.pid, "--providers", "Capture-Target", "--buffer", 1)
        self.wait_for_bytes()
        process.send_signal(signal.SIGSTOP)
        self.order(target, "flood")
        process.send_signal(signal.SIGCONT)
        process.terminate()
        summary = self.finish(process)
        self.assertEqual(self.assertTraceEventAgrees(summary)["events"]["Capture-Target/2"] + summary["lost_events"], 20000)
        self.assertIn("collect.lost-events", summary["warnings"])

    def test_a_runtime_connects_by_each_transport(self):
        for url, dial in [("ws://127.0.0.1:0/diagnostics", WebSocket), ("tcp://127.0.0.1:0", dial_tcp), (f"unix:{self.folder}/unix", None)]:
            port = self.folder / url.partition(":")[0]
            process, address = self.start_listening(url, "--profile", "coverage", "--providers", "Capture-Target")
            if dial:
                relay(self, port, lambda dial=dial, address=address: dial(address))
            target = self.target(DOTNET_DiagnosticPorts=str(port))
            process.terminate()
            summary = self.finish(process)
            self.assertHas(summary, pid=target.pid, ending="asked")
            events = self.assertFromStartup(summary)["events"]
            self.assertEqual([f"{RUNTIME}/{number}" in events for number in (143, 145)], [True, dial is not WebSocket])
            self.order(target, "exit")
            self.assertEqual(target.wait(), 0)
