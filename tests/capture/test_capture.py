"""ps and collect against mock runtimes, so that they are tested without .NET."""
import os
import pty
import resource
import signal
import socket
import struct

from tests.support import mock_runtime as mock
from tests.support.capture import CaptureTest, wait_until
from tests.support.cli import ROOT, report, run
from tests.support.mock_runtime import MOCK, MockRuntime
from tests.support.nettrace import RUNTIME, SAMPLER, Program
from tests.support.runtime_state import StateTrace
from tests.support.websocket import WebSocket, dial_tcp

UNKNOWN = mock.refusal(mock.UNKNOWN_COMMAND)


class Ps(CaptureTest):
    def test_it_falls_back_to_older_questions(self):
        runtimes = [MockRuntime(answers=answers).stand_for(self, name) for name, answers in [
            ("new", {}), ("six", {mock.INFO3: UNKNOWN}), ("five", {mock.INFO3: UNKNOWN, mock.INFO2: UNKNOWN}),
            ("odd", {mock.INFO3: mock.message(0xFF00, bytes(28) + b"\xff" * 4)})]]
        rows = {row["name"]: [row[key] for key in ("pid", "assembly", "runtime_version", "platform", "problem")]
                for row in report("ps", env=self.env)["rows"]}
        self.assertEqual(rows, {"new": [runtimes[0].pid, "App", "10.0.1+abc", "linux-x64", None],
                                "six": [runtimes[1].pid, "App", "10.0.1+abc", "Linux x64", None],
                                "five": [runtimes[2].pid, None, None, "Linux x64", None],
                                "odd": [runtimes[3].pid, None, None, None, "no answer"]})
        self.assertEqual(runtimes[2].commands(), [mock.INFO3, mock.INFO2, mock.INFO])

    def test_a_socket_left_by_an_earlier_holder_of_the_pid_is_passed_over(self):
        socket.create_server(str(self.folder / f"dotnet-diagnostic-{os.getpid()}-1-socket"), family=socket.AF_UNIX).close()
        self.assertEqual(report("ps", env=self.env)["rows"], [])
        self.assertIn("No .NET process", run("ps", env=self.env).stdout)

    def test_a_name_stays_text(self):
        MockRuntime().stand_for(self, "a\x1b[2Jb")
        self.assertIn("a\\x1b[2Jb", run("ps", env=self.env).stdout)

    def test_the_manual_has_every_json_key(self):
        pid = MockRuntime(after_head="exit").stand_for(self).pid
        sample = ROOT / "samples/runtime/sessions.nettrace.gz"
        manual = (ROOT / "man/clrlens-formats.5").read_text()
        for command in (["ps"], ["collect", "--pid", pid, "-o", self.trace], ["counters", sample], ["counters", sample, "--points"],
                        ["heap", sample, "--base-dump", 1], ["heap", sample, "--roots"]):
            document = report(*command, env=self.env)
            section = manual.partition(f".Ss {command[0]}\n")[2].partition(".Ss")[0]
            for key in [*document["summary"], *(document.get("rows") or [{}])[0]]:
                self.assertRegex(section, rf"\b{key}\b", command)


class Requests(CaptureTest):
    def request(self, *arguments, code=0):
        runtime = MockRuntime(after_head="exit").stand_for(self)
        self.collect("--pid", runtime.pid, *arguments, code=code)
        self.assertEqual(runtime.commands(), [mock.COLLECT2])
        return runtime.requests[0][1]

    def test_the_bytes_that_a_real_runtime_accepted(self):
        self.assertEqual(self.request("--providers", "A:1:4", "--buffer", 64),
                         bytes.fromhex("40000000 01000000 01 01000000 0100000000000000 04000000 02000000 41000000 00000000"))

    def test_providers_in_the_syntax_of_dotnet_trace(self):
        payload = self.request("--providers", 'Plain, B:0xF0:warning,C::2:k="a,b:c";x=é😀', "--providers", "b:f:1")
        self.assertEqual(mock.providers_in(payload),
                         {"Plain": (2**64 - 1, 5, ""), "B": (0xFF, 3, ""), "C": (2**64 - 1, 2, 'k="a,b:c";x=é😀')})

    def test_profiles_combine_into_one_entry_for_each_provider(self):
        found = mock.providers_in(self.request("--profile", "coverage,pgo", "--counters", "Shop", "--every", "500ms", code=3))
        self.assertEqual(found.keys(), {RUNTIME, SAMPLER, "System.Runtime", "Shop", "System.Diagnostics.Metrics"})
        self.assertEqual((found[RUNTIME], found["Shop"]), ((0x3000020018 | 0x14001080018, 5, ""), (0, 4, "EventCounterIntervalSec=0.5")))
        self.assertIn("Metrics=System.Runtime,Shop;RefreshInterval=0.5;", found["System.Diagnostics.Metrics"][2])

    def test_a_mistake_never_reaches_the_target(self):
        runtime = MockRuntime().stand_for(self)
        for arguments, words in [
                (["--buffer", 0], "1 to 65536"), (["--buffer", 2**32], "--buffer"), (["--providers", ":1"], "no name"),
                (["--providers", "A,"], "no name"), (["--providers", "A:xyz"], "hexadecimal"), (["--providers", "A:1:6"], "level"),
                (["--providers", 'A:1:5:k="v'], "quote"), (["--providers", "A" * 40000], "65535"), (["--profile", "heap"], "gcdump"),
                (["--duration", 10], "unit"), (["--delay", 5], "unit"), (["--timeout", 30], "unit"), (["--counters", "A;B"], "name"), (["--every", "0s"], "100ms"),
                (["--origin", "https://a.example"], "ws://"), (["--name", "Shop"], "one of"), (["dotnet"], "after --"),
                (["-o", self.folder / "no/such"], "cannot write"), (["-o", self.folder], "cannot write"), (["-o", "-"], "name the file")]:
            self.assertRefused(run("collect", "--pid", runtime.pid, "-o", self.trace, *arguments, env=self.env), words)
        self.assertEqual(runtime.requests, [])


class Attach(CaptureTest):
    def assertWhole(self, summary, runtime, ending):
        self.assertHas(summary, ending=ending, whole=True, events=runtime.events, rundown_events=301, bytes=len(runtime.whole))
        self.assertEqual(self.trace.read_bytes(), runtime.whole)

    def test_by_name_for_a_duration_which_the_end_of_input_does_not_cut(self):
        MockRuntime().stand_for(self, "Other")
        runtime = MockRuntime().stand_for(self)
        summary = self.collect("--name", "shop", "--duration", "200ms")
        self.assertWhole(summary, runtime, "duration")
        self.assertGreaterEqual(summary["duration_ms"], 200)
        self.assertEqual(runtime.requests[1], (mock.STOP, struct.pack("<Q", mock.SESSION)))

    def test_no_such_target(self):
        pids = [MockRuntime().stand_for(self).pid for _ in range(2)]
        for arguments, words in [(["--name", "Shop"], pids), (["--name", "Sho"], ["clrlens ps"]), (["--pid", 2**22 + 1], ["no process"]),
                                 (["--pid", os.getpid()], ["no diagnostics socket"]), ([], ["one of"])]:
            self.assertRefused(run("collect", "-o", self.trace, *arguments, env=self.env), *words)

    def test_a_process_with_its_own_temporary_folder(self):
        runtime = MockRuntime(after_head="exit").stand_for(self)
        self.assertWhole(self.collect("--pid", runtime.pid, env={"CLRLENS_SOCKET_DIR": "", "TMPDIR": "/nowhere"}), runtime, "exited")

    def test_signals_stop_it_in_order(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            runtime = MockRuntime().stand_for(self)
            process = self.start_collect("--pid", runtime.pid, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
            self.wait_for_bytes()
            process.send_signal(number)
            self.assertWhole(self.finish(process), runtime, "asked")

    def test_enter_stops_it_only_on_a_terminal(self):
        for (ours, theirs), duration, ending in [(pty.openpty(), "1min", "asked"), (os.pipe()[::-1], "200ms", "duration")]:
            runtime = MockRuntime().stand_for(self)
            process = self.start_collect("--pid", runtime.pid, "--duration", duration, stdin=theirs)
            runtime.streaming.wait(60)
            os.write(ours, b"\n")
            self.assertWhole(self.finish(process), runtime, ending)
            os.close(ours)
            os.close(theirs)

    def test_an_old_runtime_gets_the_old_command(self):
        runtime = MockRuntime(after_head="exit", answers={mock.COLLECT2: UNKNOWN}).stand_for(self)
        self.assertWhole(self.collect("--pid", runtime.pid), runtime, "exited")
        new, old = (payload for _, payload in runtime.requests)
        self.assertEqual(old, new[:8] + new[9:])

    def test_a_failure_leaves_an_earlier_file_alone(self):
        self.trace.write_text("earlier")
        for answer, words in [(mock.refusal(0x80131515), "0x80131515"), (b"HTTP/1.1 200 OK\r\n", "does not answer as"),
                              (b"DOTNET_IPC", "hung up"), (None, "no answer"), (mock.message(0xFF00, b"\1" * 8), "no trace was kept")]:
            pid = MockRuntime(answers={mock.COLLECT2: answer}).stand_for(self).pid
            self.assertIn(words, self.collect("--pid", pid, "--timeout", "1min" if answer else "100ms", code=2)["stderr"])
            self.assertEqual(self.trace.read_text(), "earlier")

    def test_what_arrived_is_kept_when_the_target_dies_or_hangs(self):
        for after_head, arguments, ending in [("die", [], "died"), ("hang", ["--duration", "1ms", "--timeout", "1s"], "silent")]:
            runtime = MockRuntime(after_head=after_head).stand_for(self)
            summary = self.collect("--pid", runtime.pid, *arguments, code=3)
            self.assertHas(summary, ending=ending, whole=False, events=runtime.head_events)
            self.assertIn("kept what arrived", summary["reason"])
            self.assertEqual(self.trace.read_bytes(), runtime.head)

    def test_a_runtime_that_has_lost_its_socket_is_not_recorded_for_ever(self):
        class Talkative(MockRuntime):
            def stream(runtime, connection):
                next(self.folder.glob("dotnet-diagnostic-*")).unlink()
                trace = Program().run("Main;Parse", 300)
                sent = 0
                with connection:
                    while not runtime.ended.wait(0.02):
                        data = trace.run("Main;Parse", 1).cut()
                        connection.sendall(data[sent:])
                        sent = len(data)
        runtime = Talkative().stand_for(self)
        self.addCleanup(runtime.ended.set)
        summary = self.collect("--pid", runtime.pid, "--duration", "200ms", "--timeout", "1s", code=3)
        self.assertIn("could not be asked to stop", summary["reason"])
        self.assertGreaterEqual(summary["events"], 300)

    def test_a_second_interrupt_abandons_rundown(self):
        runtime = MockRuntime(after_head="hang").stand_for(self)
        process = self.start_collect("--pid", runtime.pid)
        self.wait_for_bytes(len(runtime.head))
        process.send_signal(signal.SIGINT)
        runtime.stopping.wait(60)
        process.send_signal(signal.SIGINT)
        self.assertHas(self.finish(process, 3), ending="abandoned", bytes=len(runtime.head))

    def test_a_full_disk_keeps_what_fitted_and_ends_the_session(self):
        runtime = MockRuntime().stand_for(self)
        summary = self.collect("--pid", runtime.pid, code=3, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
        self.assertHas(summary, ending="unwritable", whole=False, bytes=1000)
        self.assertEqual((self.trace.read_bytes(), runtime.commands()), (runtime.head[:1000], [mock.COLLECT2, mock.STOP]))

    def test_losses_are_counted(self):
        runtime = MockRuntime(after_head="exit", trace=Program().run("A").lose(7).run("B")).stand_for(self)
        self.assertHas(self.collect("--pid", runtime.pid), lost_events=7, warnings=["collect.lost-events"])

    def test_a_heap_dump_ends_with_its_collection(self):
        trace = StateTrace().event(RUNTIME, 1, 5, struct.pack("<4I", 1, 2, 1, 0))
        trace.dump({8 * n: ("T", 24, []) for n in range(1, 121)}, statics={"Field": 8})
        summary = self.collect("--pid", MockRuntime(trace=trace).stand_for(self).pid, "--profile", "gcdump")
        self.assertHas(summary, ending="dumped", heap_objects=120)

    def test_a_profile_that_gave_nothing_is_inconclusive(self):
        for profile, words in [("gcdump", "no heap dump"), ("pgo", "no PGO data"), ("counters", "no counter"), ("cpu", "no samples")]:
            pid = MockRuntime(after_head="exit", trace=Program()).stand_for(self).pid
            self.assertIn(words, self.collect("--pid", pid, "--profile", profile, code=3)["reason"])
            self.trace.unlink()


class Launch(CaptureTest):
    def test_the_commands_output_and_failure_are_not_ours(self):
        summary = self.collect("--", *MOCK, "exit", 7)
        self.assertHas(summary, ending="exited", whole=True, program_exit_code=7, warnings=["collect.program-failed"])
        self.assertIn(f"running {summary['pid']}", summary["stderr"])

    def test_later_runtimes_are_resumed(self):
        summary = self.collect("--", "sh", "-c", '"$@" && "$@"', "sh", *MOCK, "exit")
        self.assertHas(summary, other_runtimes=1, program_exit_code=0, warnings=["collect.other-runtimes"])
        self.assertEqual(summary["stderr"].count("running"), 2)

    def test_a_command_that_outlasts_the_capture_is_ended(self):
        summary = self.collect("--duration", "100ms", "--", *MOCK, "stay")
        self.assertHas(summary, ending="duration", whole=True, program_exit_code=None)
        self.assertFalse(os.path.exists(f"/proc/{summary['pid']}"))

    def test_an_inherited_disregard_of_children_hides_no_exit(self):
        summary = self.collect("--", *MOCK, "exit", 7, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
        self.assertHas(summary, program_exit_code=7)

    def test_a_command_without_a_runtime(self):
        self.assertIn("cannot run it", self.collect("--", self.folder / "absent", code=2)["stderr"])
        self.assertIn("ended with code 1", self.collect("--", "false", code=2)["stderr"])
        self.assertFalse(self.trace.exists())


class Listen(CaptureTest):
    def test_each_transport(self):
        for url, dial in [(f"unix:{self.folder}/port", lambda address: mock.dial_unix(address[5:])),
                          ("tcp://:0", dial_tcp), ("ws://localhost:0/diagnostics", WebSocket)]:
            process, address = self.start_listening(url, "--duration", "50ms")
            self.assertRegex(address, r"^unix:|://127\.0\.0\.1:[1-9]")
            runtime = MockRuntime().connect(lambda dial=dial, address=address: dial(address))
            self.assertHas(self.finish(process), whole=True, pid=42)
            collect = mock.COLLECT5 if dial is WebSocket else mock.COLLECT2
            self.assertEqual((self.trace.read_bytes(), runtime.commands()), (runtime.whole, [collect, mock.RESUME, mock.STOP]))
        self.assertFalse((self.folder / "port").exists())

    def test_without_standard_error_no_message_lands_in_the_trace(self):
        port = self.folder / "port"
        process = self.start_collect("--listen", port, preexec_fn=lambda: os.close(2))
        with socket.socket(socket.AF_UNIX) as probe:
            wait_until(lambda: probe.connect_ex(str(port)) == 0)
        runtime = MockRuntime(after_head="exit").connect(lambda: mock.dial_unix(port))
        self.finish(process)
        self.assertEqual(self.trace.read_bytes(), runtime.whole)

    def test_a_browser_is_never_asked_for_the_event_that_overflows_its_stack(self):
        process, address = self.start_listening("ws://:0", "--providers", f"{RUNTIME}:0x10:5,A:1:4", "--buffer", 64)
        runtime = MockRuntime(after_head="exit", answers={mock.COLLECT5: UNKNOWN}).connect(lambda: WebSocket(address))
        self.assertHas(self.finish(process), whole=True)
        self.assertEqual(runtime.commands(), [mock.COLLECT5, mock.COLLECT2, mock.RESUME])
        self.assertEqual(runtime.requests[0][1], struct.pack("<IIIQ?I", 0, 64, 1, 0x80020139, True, 2)
                         + struct.pack("<QI", 0x10, 5) + mock.string(RUNTIME) + struct.pack("<I?II", 0, False, 1, 145)
                         + struct.pack("<QI", 1, 4) + mock.string("A") + struct.pack("<I?I", 0, False, 0))

    def test_a_second_runtime_is_resumed_and_not_traced(self):
        process, address = self.start_listening("tcp://:0")
        first = MockRuntime(1).connect(lambda: dial_tcp(address))
        self.wait_for_bytes()
        second = MockRuntime(2).connect(lambda: dial_tcp(address))
        wait_until(second.resumed.is_set)
        process.terminate()
        self.assertHas(self.finish(process), pid=1, other_runtimes=1, events=first.events)
        self.assertEqual(second.commands(), [mock.RESUME])

    def test_only_allowed_pages_connect(self):
        process, address = self.start_listening("ws://:0/diagnostics", "--origin", "https://app.example/")
        for origin, status in [("http://localhost:5000", 101), ("https://127.0.0.1", 101), ("http://[::1]:80", 101), ("https://app.example", 101),
                               ("https://other.example", 403), ("http://localhost.other.example", 403), ("null", 403),
                               ("https://app.example.org", 403), ("http://app.example", 403)]:
            with WebSocket(address, origin) as client:
                self.assertEqual(client.status, status, origin)
        with WebSocket(address + "2") as client:
            self.assertEqual(client.status, 404)
        MockRuntime(after_head="exit").connect(lambda: WebSocket(address, "https://app.example"))
        self.assertRegex(self.finish(process)["stderr"], "a page from .* is not allowed")

    def test_a_client_of_the_wrong_kind_is_told_apart(self):
        for url, greeting, words in [("tcp://:0", b"GET / HTTP/1.1\r\n\r\n", "listen on ws://"), ("ws://:0", b"ADVR_V1\0", "use tcp://")]:
            process, address = self.start_listening(url)
            with dial_tcp(address) as client:
                client.sendall(greeting)
                self.assertIn(words, process.stderr.readline())
            process.terminate()
            self.assertIn("no runtime connected", self.finish(process, 2)["stderr"])

    def test_bad_addresses(self):
        precious = self.write("precious", "text")
        with socket.create_server(("127.0.0.1", 0)) as taken:
            for url, words in [("8088", "ws://127.0.0.1:8088"), ("wss://:0", "TLS"), ("tcp://:70000", "port"), ("ws://localhost/x", "port"),
                               ("tcp://app.example:1", "IP address"), (f"tcp://:{taken.getsockname()[1]}", "in use"), (f"unix:{precious}", "cannot listen")]:
                self.assertRefused(run("collect", "-o", self.trace, "--listen", url), words)
        self.assertEqual(precious.read_text(), "text")
