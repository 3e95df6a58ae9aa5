"""Plans, builds, launches that go wrong, and the results folder."""
import json
import shutil
import signal
import subprocess
import sys

from tests.support.capture import is_gone, wait_until
from tests.support.cli import CLRLENS, ENVIRONMENT, ROOT, report, run, warning_ids
from tests.harness.support import HarnessTest, column, desktop, mode, rows

STORED = ROOT / "tests/fixtures/harness/version-1"
HANG = "sleep 60 & echo $! >sleeper.tmp; mv sleeper.tmp sleeper; wait"


class Plans(HarnessTest):
    def test_mistakes_are_named_before_anything_runs(self):
        for modes, keys, words in [
                (["r2r", "jit"], {"harness_plan": 2}, ["version 2", "newer"]), (["r2r", "jit"], {"lanches": 3}, ['"launches"']),
                (["r2r", "tierd"], {}, ["mode 2", '"tiered"']), (["r2r", "jit"], {"candidate": "r2r"}, ["one mode"]),
                (["r2r", "jit"], {"baseline": "none"}, ["r2r, jit"]), (["r2r", "jit", "jit"], {}, ["two modes"]),
                (["r2r", mode("../up")], {}, ["letters"]), (["r2r", "jit"], {"timeout": 90}, ['"90s"']),
                (["r2r", "jit"], {"command": "sh workload.sh"}, ["a list"]), (["r2r", "jit"], {"launches": 0}, ["from 1"]),
                (["r2r", "jit"], {"env": {"A": 10}}, ["quotes"]), (["r2r", "jit"], {"command": ["{build}/app"]}, ['"build"']),
                (["r2r", "jit"], {"providers": "App:not-hex"}, ['"providers"']), (["r2r", "jit"], {"hot_path": [""]}, ['"hot_path"']),
                (["r2r", mode("new", profile="absent.mibc")], {"build": ["true", "{profile}"]}, ["absent.mibc"]),
                (["r2r", mode("new", profile="plan.json")], {"build": ["true"]}, ["{profile}"])]:
            with self.subTest(modes=modes, **keys):
                self.assertRefused(run("harness", self.plan(*modes, **keys), "-o", self.new_folder()), "plan.json", *words)
                self.assertFalse(self.results.exists() or self.launches())
        self.assertRefused(run("harness", self.write("bad.json", '{"harness_plan": 1,\n "modes": [}'), "-o", self.results), "line 2")

    def test_usage(self):
        plan = self.plan(mode("a"), mode("b"))
        self.assertRefused(run("harness", plan), "-o DIR")
        self.assertRefused(run("harness", plan, "-o", self.folder), "never overwritten")
        self.assertRefused(run("harness", STORED, "--launches", 2), "not a plan")
        self.assertRefused(run(plan), "clrlens harness")
        self.assertEqual(self.launches(), [])
        self.assertEqual(column(report("harness", plan, "-o", self.folder / "new/deep", "--launches", 2), "launches"), [2, 2])

    def test_a_plan_as_windows_saves_it(self):
        text = json.dumps(json.loads(self.plan(mode("a"), mode("b", 10)).read_text()), indent=2).replace("\n", "\r\n")
        for encoding in ("utf-8-sig", "utf-16"):
            self.assertEqual(report("harness", self.write("saved", text.encode(encoding)), "-o", self.new_folder())["status"], "pass")

    def test_variables(self):
        dump = {"FIRST": "env >$CLRLENS_MODE.env", "DOTNET_TieredPGO": "plan", "WHERE": "{plan}/{mode}"}
        plan = self.plan(mode("no-pgo"), mode("mine", like="jit", env={"DOTNET_ReadyToRun": "own"}), env=dump, launches=1)
        run("harness", plan, "-o", self.new_folder(), env={"DOTNET_EnableEventPipe": "1", "CLRLENS_TRACE": "stale"})
        off, mine = (set((self.folder / f"{name}.env").read_text().splitlines()) for name in ("no-pgo", "mine"))
        self.assertLessEqual({"DOTNET_TieredPGO=0", "DOTNET_JitDisablePgo=1", "DOTNET_JitDisablePGO=1"}, off)
        self.assertLessEqual({"DOTNET_TieredPGO=plan", "DOTNET_TieredCompilation=0", "DOTNET_ReadyToRun=own", f"WHERE={self.folder.resolve()}/mine"}, mine)
        self.assertFalse({"DOTNET_EnableEventPipe=1", "CLRLENS_TRACE=stale"} & mine)

    def test_providers_are_spelt_in_full_and_aot_is_spared_the_verbose_events(self):
        dump = {"FIRST": 'printf %s "$CLRLENS_PROVIDERS" >>$CLRLENS_MODE.providers'}
        self.harness(mode("r2r"), mode("aot"), env=dump, providers="App, Other:10:Informational", trace="file", launches=1)
        for name, level in [("r2r", 5), ("aot", 4)]:
            self.assertRegex((self.folder / f"{name}.providers").read_text(), rf"^Microsoft-Windows-DotNETRuntime:\w+:{level},.*,App:0xF{{16}}:5,Other:0x10:4$")

    def test_a_profile_gets_a_build_of_its_own(self):
        self.write("new data.mibc", "250")
        build = ["sh", "-c", 'echo built >>builds.log; if [ -n "$2" ]; then cat "$2"; else echo 1000; fi >"$1/takes"', "-", "{build}", "{profile}"]
        document = self.harness(mode("old"), mode("new", profile="new data.mibc"), mode("again"), build=build,
                                env={"FIRST": "TAKES=$(cat {build}/takes)"}, launches=1)
        self.assertEqual(column(document, "time_ns"), [1001, 250.25, 1001])
        self.assertEqual((self.folder / "builds.log").read_text(), "built\n" * 2)


class Failures(HarnessTest):
    def test_each_is_reported_and_loses_no_other_result(self):
        cases = {"exits": ({"LAST": "echo out of luck >&2; exit 7"}, "code 7; its last line: out of luck"),
                 "dies": ({"FIRST": "kill -9 $$"}, "signal 9"), "silent": ({"FIRST": "exit"}, "clrlens result"),
                 "untimed": ({"FIRST": "echo clrlens result first; exit"}, "clrlens iteration"),
                 "comma": ({"LAST": "echo clrlens iteration 1,5"}, "no commas"), "zero": ({"LAST": "echo clrlens iteration 0"}, "above 0"),
                 "floods": ({"LAST": "yes clrlens iteration 5 | head -20000"}, "10,000")}
        document = self.harness(mode("a"), mode("b", 100), *(mode(name, env=env) for name, (env, _) in cases.items()),
                                mode("absent", command=["./no-such-program"]), mode("unbuilt", build=["false"]))
        self.assertEqual(column(document, "state"), ["unchecked"] * 2 + ["failed"] * 9)
        self.assertGate(document, "throughput", "pass")
        self.assertGate(document, "correctness", "inconclusive", "exits")
        warnings = [warning["text"] for warning in document["warnings"] if warning["id"] == "harness.launch-failed"]
        for warning, words in zip(warnings, [words for _, words in cases.values()] + ["no-such-program", "build"], strict=True):
            self.assertIn(words, warning)
        self.assertEqual((self.launches().count("exits"), self.launches().count("unbuilt")), (2, 0))

    def test_one_failed_launch_keeps_the_candidate_from_passing(self):
        document = self.harness(mode("a"), mode("b", 100, {"LAST": "[ $launch != 2 ]"}))
        self.assertEqual((rows(document)["b"]["launches"], rows(document)["b"]["failed_launches"]), (2, 1))
        self.assertGate(document, "throughput", "inconclusive", "exited with code 1")

    def test_a_hung_launch_is_ended_with_its_children(self):
        document = self.harness(mode("a"), mode("b", 100), mode("c", env={"FIRST": HANG}), timeout="2s")
        self.assertGate(document, "correctness", "inconclusive", "hung")
        self.assertGate(document, "throughput", "pass")
        wait_until(lambda: is_gone(int((self.folder / "sleeper").read_text())))

    def test_a_signal_keeps_what_was_measured(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            (self.folder / "sleeper").unlink(missing_ok=True)
            plan = self.plan(mode("a"), mode("b", 100, {"FIRST": f"[ $launch = 2 ] && {{ {HANG}; }}"}))
            with subprocess.Popen([CLRLENS, "harness", plan, "-o", self.new_folder()], env=ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                                  preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
                wait_until((self.folder / "sleeper").exists)
                self.assertEqual(column(report("harness", self.results), "launches"), [1, 1])
                process.send_signal(number)
                self.assertEqual(process.wait(30), 3)
            document = report("harness", self.results)
            self.assertEqual((document["summary"]["finished"], column(document, "launches")), (False, [1, 1]))
            self.assertIn("harness.unfinished", warning_ids(document))
            wait_until(lambda: is_gone(int((self.folder / "sleeper").read_text())))

    def test_lines_as_a_browser_driver_prints_them(self):
        lines = r"printf '\357\273\277clrlens result first\r\nclrlens result 42\r\nclrlens\tnoise\nclrlens iteration 1.5e3 3'; exit"
        document = self.harness(mode("a"), mode("b", env={"FIRST": lines}))
        self.assertEqual((document["status"], rows(document)["b"]["time_ns"], rows(document)["b"]["startup_ns"]), ("pass", 500, None))

    def test_output_stays_text(self):
        plan = self.plan(mode("a"), mode("b", env={"RESULT": "\x1b[2J", "LAST": r"printf '\033[2J' >&2; exit 1"}), name="\x1b[2J")
        done = run("harness", plan, "-o", self.new_folder(), "--detail")
        self.assertIn(r"\x1b[2J", done.stdout)
        self.assertNotIn("\x1b", done.stdout + done.stderr)


class Browsers(HarnessTest):
    def test_a_download_keeps_its_own_name(self):
        self.write("page.trace", desktop())
        saves = {"FIRST": '[ -n "$CLRLENS_TRACE" ] && cp page.trace "$(dirname "$CLRLENS_TRACE")/trace.1766.nettrace"'}
        self.assertEqual(rows(self.harness(mode("a"), mode("r2r", env=saves, trace="file"), launches=1))["r2r"]["state"], "confirmed")

    def test_listening_until_the_workload_is_done(self):
        self.write("page.trace", desktop())
        page = {"LAST": f'[ -z "$CLRLENS_LISTEN" ] || {sys.executable} {ROOT}/tests/support/endless_runtime.py page.trace'}
        document = self.harness(mode("a"), mode("r2r", 100, page, listen="tcp://127.0.0.1:0"), hot_path=["Json.Hot"])
        self.assertEqual(document["status"], "pass", document["verdicts"])
        self.assertEqual((self.results / "1-r2r.nettrace").read_bytes(), desktop())

    def test_a_runtime_that_never_connects_does_not_hang_the_workload(self):
        waits = {"LAST": 'echo clrlens done; while [ -n "$CLRLENS_TRACE" ] && [ ! -e "$CLRLENS_TRACE" ]; do sleep 0.05; done'}
        document = self.harness(mode("jit", trace="listen"), mode("r2r", env=waits, trace="listen"), mode("tiered", listen="nowhere"), launches=1)
        self.assertEqual(column(document, "state"), ["unconfirmed"] * 3)
        for row, words in zip(document["rows"], ["no runtime connected to ws://127.0.0.1:"] * 2 + ["no address"]):
            self.assertIn(words, row["reason"])


class Stored(HarnessTest):
    def test_version_1_opens(self):
        document = report("harness", STORED)
        self.assertEqual([(row["name"], row["state"], row["time_ns"]) for row in document["rows"]],
                         [("slow", "unchecked", 2002), ("fast", "unchecked", 501), ("stuck", "failed", None), ("lazy-r2r", "unavailable", None)])
        self.assertGate(document, "throughput", "inconclusive", "1 launch of each mode")
        self.assertAlmostEqual(document["summary"]["ratio"], 501 / 2002)
        self.assertEqual(report("info", STORED)["rows"][0]["format"], "harness")

    def test_an_archive_of_it_opens(self):
        self.harness(mode("a"), mode("r2r", 100), traces={"r2r": desktop()}, hot_path=["Json.Hot"], build=["sh", "-c", "cp r2r.trace {build}"])
        for kind in ("zip", "gztar"):
            self.assertEqual(report("harness", shutil.make_archive(self.folder / "packed", kind, self.folder, self.results.name))["status"], "pass")

    def test_damage_is_refused(self):
        text = (STORED / "harness.json").read_text()
        for damaged, words in [(text.replace('"harness_results": 1', '"harness_results": 2'), "newer"), (text[:-40], "line"),
                               (text.replace('"mode":"fast"', '"mode":"other"'), "launch"), (text.replace("[501,", "[-1,"), "above 0")]:
            self.assertRefused(run("harness", self.write("harness.json", damaged)), "harness.json", words)
