"""The three verdicts and the state of each mode, on a scripted workload and made-up traces."""
import gzip
import re
import shutil

from tests.support import nettrace as nt
from tests.support.cli import ROOT, SAMPLES, report, run, warning_ids
from tests.harness.support import HOT, HarnessTest, browser, column, desktop, mode, rows, steady

INSTRUMENTED = nt.JITTED | 7 << 7
JIT_ONLY = desktop((1, nt.OPTIMIZED), r2r=False)


class Correctness(HarnessTest):
    def test_the_same_results_pass(self):
        document = self.harness(mode("a"), mode("b", 500), mode("c"))
        self.assertGate(document, "correctness", "pass", "2 results in 3 modes")
        self.assertEqual((document["status"], column(document, "results")), ("pass", ["same"] * 3))

    def test_a_result_that_depends_on_the_mode_fails_however_fast_it_is(self):
        document = self.harness(mode("a"), mode("b", 10), mode("c", env={"RESULT": "43"}))
        self.assertGate(document, "correctness", "fail", 'result 2 differs: a gave "42", and c gave "43"')
        self.assertEqual((document["status"], column(document, "results")), ("fail", ["same", "same", "differ"]))

    def test_the_overview_leads_with_what_decided(self):
        for env, words in [({}, "b is faster than a, with the same results"), ({"RESULT": "43"}, "The correctness verdict fails: result 2 differs")]:
            self.harness(mode("a"), mode("b", 10, env))
            self.assertIn(words, run("overview", self.results).stdout)

    def test_every_launch_counts(self):
        for first, words in [('[ $launch = 3 ] && RESULT=41', 'b gave "41"'), ('[ -n "$CLRLENS_TRACE" ] && RESULT=40', 'b gave "40"')]:
            self.assertGate(self.harness(mode("a"), mode("b", env={"FIRST": first}), trace="file"), "correctness", "fail", words)
        unsteady = self.harness(mode("a", env={"FIRST": "RESULT=$launch"}), mode("b", env={"RESULT": "1"}))
        self.assertGate(unsteady, "correctness", "fail", "another launch of a")

    def test_small_differences_are_differences(self):
        long = "x" * 500
        for one, other, words in [("1", "1 ", 'b gave "1 "'), (long + "7" + long, long + "8" + long, "at byte 501")]:
            self.assertGate(self.harness(mode("a", env={"RESULT": one}), mode("b", env={"RESULT": other}), launches=1), "correctness", "fail", words)
        for one, other in [(r"\376", r"\377"), (r"\377", r"\\xFF"), (r"a\000b", r"a\000c")]:
            document = self.harness(*(mode(name, env={"LAST": f"printf 'clrlens result {text}\\n'"}) for name, text in zip("ab", (one, other))), launches=1)
            self.assertGate(document, "correctness", "fail", "result 3")

    def test_a_missing_or_extra_result_fails(self):
        extra = {"LAST": "echo clrlens result more"}
        self.assertGate(self.harness(mode("a"), mode("b", env=extra)), "correctness", "fail", 'a gave nothing, and b gave "more"')
        self.assertGate(self.harness(mode("a", env=extra), mode("b")), "correctness", "fail", "b gave nothing")

    def test_a_wrong_result_before_a_crash_still_fails(self):
        self.assertGate(self.harness(mode("a"), mode("b", env={"RESULT": "0", "LAST": "exit 1"})), "correctness", "fail")

    def test_an_unavailable_mode_is_excused_only_if_optional(self):
        lacking = {"FIRST": "echo clrlens unavailable no GPU; exit 1"}
        document = self.harness(mode("a"), mode("b"), mode("c", env=lacking))
        self.assertGate(document, "correctness", "inconclusive", "mode c is unavailable: no GPU")
        self.assertEqual(self.launches().count("c"), 1)
        self.assertGate(self.harness(mode("a"), mode("b"), mode("c", env=lacking, optional=True)), "correctness", "pass", "1 optional mode")
        alone = self.harness(mode("a"), mode("c", env=lacking, optional=True))
        self.assertEqual([verdict["status"] for verdict in alone["verdicts"]], ["inconclusive"] * 2)


class TraceEndings(HarnessTest):
    def test_a_trace_without_its_end_is_recorded_again(self):
        self.write("whole", desktop())
        document = self.harness(mode("a"), mode("r2r", 100, {"LAST": "cp whole r2r.trace"}), traces={"r2r": desktop(rundown=False)}, hot_path=["Json.Hot"])
        self.assertEqual((document["status"], self.launches().count("r2r traced")), ("pass", 2))
        self.assertEqual((self.results / "1-r2r.nettrace").read_bytes(), desktop())

    def test_a_browser_that_dropped_the_end_of_rundown_is_named(self):
        for size, named in [(4, True), (8, False)]:
            trace = nt.Trace(pointer_size=size).started(major=11).module(1, "App", flags=0).listed(1, HOT, 0x1000, nt.OPTIMIZED)
            trace.event("Microsoft-DotNETCore-EventPipe", 1, 1000, nt.utf16("app") + nt.utf16("Unknown") * 2, name="ProcessInfo")
            [text] = [one["text"] for one in report("coverage", self.write("cut", trace.end()))["warnings"] if one["id"] == "trace.no-rundown"]
            self.assertEqual("A browser app" in text, named, text)
        self.assertIn("## A browser app\n", (ROOT / "docs/capture.md").read_text())

    def test_the_results_of_a_launch_that_is_repeated_still_count(self):
        once = {"FIRST": "[ -e seen ] || RESULT=41; touch seen"}
        self.assertGate(self.harness(mode("a"), mode("r2r", env=once), traces={"r2r": desktop(rundown=False)}), "correctness", "fail", "41")

    def test_correctness_needs_no_end_of_a_trace(self):
        for trace in (desktop(rundown=False), desktop()[:-30]):
            document = self.harness(mode("a"), mode("r2r", 100), traces={"r2r": trace}, hot_path=["Json.Hot"])
            self.assertGate(document, "correctness", "pass", "no whole trace confirms that r2r")
            self.assertGate(document, "throughput", "inconclusive", "lacks its end")
            self.assertGate(document, "coverage", "inconclusive")
            self.assertEqual(self.launches().count("r2r traced"), 3)

    def test_a_traced_launch_may_fail_only_after_its_last_line(self):
        dies = '[ -z "$CLRLENS_TRACE" ] || kill -9 $$'
        document = self.harness(mode("a"), mode("r2r", 100, {"LAST": dies}), traces={"r2r": desktop()})
        self.assertEqual(document["status"], "pass")
        self.assertIn("harness.launch-failed", warning_ids(document))
        self.assertGate(self.harness(mode("a"), mode("jit", 100, {"LAST": dies}), trace="file"), "correctness", "pass", "no whole trace")
        for env in ({"FIRST": dies}, {"LAST": dies + "; echo clrlens result more"}):
            document = self.harness(mode("a", env={"LAST": "echo clrlens result more"} if "LAST" in env else {}), mode("r2r", 100, env), traces={"r2r": desktop()})
            self.assertGate(document, "correctness", "inconclusive", "signal 9")


class Throughput(HarnessTest):
    def test_figures(self):
        document = self.harness(mode("a", 4000), mode("b", 1000, {"STARTS": "9000000000"}), traces={"a": JIT_ONLY, "b": desktop()})
        self.assertGate(document, "throughput", "pass", "b is 4.00 times faster")
        row = rows(document)["b"]
        self.assertEqual((row["time_ns"], row["launches"], row["change"], row["role"], row["startup_ns"]), (1002, 3, "faster", "candidate", 9e9))
        self.assertAlmostEqual(row["operations_per_second"], 1e9 / 1002, delta=1)
        self.assertAlmostEqual(row["ratio"], 0.25, 3)
        self.assertTrue(row["ratio_low"] <= row["ratio"] <= row["ratio_high"] < 0.95)
        self.assertAlmostEqual(document["summary"]["tracing_overhead"], 1500 / 1002 - 1, 4)

    def test_only_a_faster_candidate_passes(self):
        for takes, keys, status in [(2000, {}, "fail"), (1000, {}, "fail"), (980, {}, "fail"), (800, {}, "pass"),
                                    (800, {"threshold": "50%"}, "fail"), (900, {"launches": 1}, "inconclusive")]:
            with self.subTest(takes=takes, **keys):
                self.assertGate(self.harness(mode("a"), mode("b", takes), **{"launches": 6, **keys}), "throughput", status)

    def test_noise_is_measured_and_never_assumed(self):
        # One command, whose first launch happens to be the slow one.
        unlucky = {"FIRST": "[ $(wc -l <launches.log) = 1 ] && TAKES=2700"}
        for launches in (1, 2):
            document = self.harness(mode("a", env=unlucky), mode("b", env=unlucky), launches=launches)
            self.assertGate(document, "throughput", "inconclusive", "cannot measure the noise", "at least 3")
            row = rows(document)["b"]
            self.assertEqual((row["change"], row["ratio_low"], row["ratio_high"]), ("unsure", None, None))
        self.assertNotEqual(self.harness(mode("a", env=unlucky), mode("b", env=unlucky))["status"], "pass")
        self.assertGate(self.harness(mode("a"), mode("b", 5000), launches=1), "throughput", "inconclusive")

    def test_a_candidate_whose_typical_iteration_is_slower_does_not_pass(self):
        mostly_slow = {"LAST": "for i in 1 2 3 4 5 6 7 8; do echo clrlens iteration $((3000 + launch)); done"}
        self.assertGate(self.harness(mode("a"), mode("b", 500, mostly_slow)), "throughput", "fail", "3.00 times", "comparing medians")

    def test_a_baseline_that_is_still_warming_up_must_lose_at_its_end_too(self):
        warming = mode("a", env={"FIRST": "for i in $(seq 40 -1 11); do echo clrlens iteration ${i}00; done"})
        self.assertGate(self.harness(warming, mode("b", 1000)), "throughput", "inconclusive", "a was still getting faster")
        self.assertGate(self.harness(warming, mode("b", 500)), "throughput", "pass")

    def test_noisy_launches_decide_nothing(self):
        document = self.harness(mode("a"), mode("b", env={"FIRST": "TAKES=$((launch * 400))"}))
        self.assertGate(document, "throughput", "inconclusive", "launches of each")

    def test_launches_are_interleaved_and_untraced(self):
        self.harness(mode("a"), mode("b"), mode("c"), trace="file")
        self.assertEqual(self.launches(), ["a traced", "b traced", "c traced", *"abc", *"cba", *"abc"])

    def test_a_workload_that_is_still_warming_up_is_named(self):
        warming = {"FIRST": "for i in 9 9 8 8 7 7 6 6 5 5 4 4 3 3 2 2; do echo clrlens iteration ${i}000; done"}
        self.assertIn("harness.not-steady", warning_ids(self.harness(mode("a"), mode("b", env=warming))))
        self.assertNotIn("harness.not-steady", warning_ids(self.harness(mode("a"), mode("b"))))


class Modes(HarnessTest):
    def test_the_trace_decides_whether_a_mode_took_effect(self):
        tiered = desktop((50, INSTRUMENTED), (60, nt.TIER1))
        mono, aot = (gzip.decompress((SAMPLES / f"wasm/{name}.nettrace.gz").read_bytes()) for name in ("interpreted", "aot"))
        cases = [("r2r", desktop(), "confirmed"), ("r2r", tiered, "ignored"), ("r2r", JIT_ONLY, "ignored"),
                 ("r2r", desktop(rundown=False), "unconfirmed"), ("r2r", browser(50), "ignored"), ("r2r", mono, "unavailable"),
                 ("jit", JIT_ONLY, "confirmed"), ("jit", desktop(), "ignored"), ("jit", browser(), "unavailable"),
                 ("jit", desktop(r2r=False, major=11), "confirmed"),
                 ("tiered", tiered, "confirmed"), ("tiered", desktop(), "ignored"), ("tiered", mono, "unavailable"),
                 ("no-pgo", desktop((60, nt.TIER1)), "confirmed"), ("no-pgo", tiered, "ignored"),
                 ("interpreter", browser(), "confirmed"), ("interpreter", mono, "confirmed"), ("interpreter", browser(50), "ignored"),
                 ("interpreter", JIT_ONLY, "unavailable"), ("interpreter", desktop((1, nt.TIER0), r2r=False, major=11), "unavailable"),
                 ("interpreter", desktop(r2r=False, major=11), "unconfirmed"),
                 ("lazy-r2r", browser(50), "confirmed"), ("lazy-r2r", browser(), "ignored"), ("lazy-r2r", tiered, "unavailable"),
                 ("lazy-r2r", mono, "unavailable"), ("aot", aot, "confirmed"), ("interpreter", aot, "ignored"), ("aot", mono, "ignored"), ("aot", desktop(), "unavailable")]
        names = [f"{like}-{number}" for number, (like, _, _) in enumerate(cases)]
        document = self.harness(*(mode(name, like=like) for name, (like, _, _) in zip(names, cases)), launches=1,
                                traces={name: trace for name, (_, trace, _) in zip(names, cases)})
        self.assertEqual({row["name"]: row["state"] for row in document["rows"]}, {name: state for name, (_, _, state) in zip(names, cases)})
        for row in document["rows"]:
            self.assertEqual([row["name"] in self.launches(), bool(row["trace"])], [row["state"] != "unavailable"] * 2, row["name"])

    def test_a_mode_that_is_not_in_effect_passes_nothing(self):
        for traces, words in [({"r2r": JIT_ONLY}, "did not take effect"), ({"r2r": b"not a trace"}, "unconfirmed")]:
            document = self.harness(mode("slow"), mode("r2r", 10), traces=traces)
            self.assertGate(document, "throughput", "inconclusive", words)
            self.assertGate(document, "correctness", "inconclusive", words)

    def test_a_mode_of_the_plan_names_what_to_look_for(self):
        keys = {"a": {}, "b": {"shows": ["r2r"], "lacks": ["tier1"]}, "c": {"shows": ["tier1"]}, "d": {"lacks": ["jit"]}}
        document = self.harness(*(mode(name, **more) for name, more in keys.items()), traces=dict.fromkeys(keys, desktop()), launches=1)
        self.assertEqual(column(document, "state"), ["unchecked", "confirmed", "ignored", "ignored"])

    def test_a_stated_platform_settles_what_the_trace_cannot(self):
        untiered = desktop(r2r=False, major=11)
        document = self.harness(mode("interpreter", platform="interpreter"), mode("jit", platform="jit"), traces={"interpreter": untiered, "jit": untiered})
        self.assertEqual(column(document, "state"), ["confirmed"] * 2)
        self.assertIn('relies on the plan', document["rows"][0]["reason"])


class Profiles(HarnessTest):
    def build(self, script, *profiles, **keys):
        modes = [mode(f"m{at}", 1000 >> at, like="r2r", **({"profile": name} if name else {})) for at, name in enumerate(profiles)]
        for name in filter(None, profiles):
            self.write(name, name)
        return self.harness(*modes, traces={one["name"]: desktop() for one in modes},
                            **{"build": ["sh", "-c", script, "-", "{build}", "{profile}"], **keys})

    def test_a_profile_that_leaves_the_build_as_it_was_is_ignored(self):
        script = 'mkdir "$1/obj"; echo "$@" >"$1/obj/arguments"; echo "$@" >"$1/build.log"; echo code >"$1/app.dll"'
        document = self.build(script, "old.mibc", "new.mibc")
        self.assertEqual(column(document, "state"), ["ignored"] * 2)
        self.assertGate(document, "throughput", "inconclusive", "m1 did not take effect", "byte for byte that of m0")
        shutil.rmtree(self.results / ".work")
        self.assertEqual(report("harness", self.results), document)
        self.assertEqual(column(self.build(script, None, "new.mibc"), "state"), ["confirmed", "ignored"])

    def test_builds_that_differ_or_share_a_profile_are_confirmed(self):
        for profiles in (("old.mibc", "new.mibc"), ("new.mibc", "new.mibc")):
            document = self.build('mkdir "$1/lib"; cp "$2" "$1/lib/app.dll"', *profiles)
            self.assertEqual((document["status"], column(document, "state")), ("pass", ["confirmed"] * 2))

    def test_a_profile_that_the_command_reads_may_leave_the_build_alone(self):
        document = self.build('echo code >"$1/app.dll"', "old.mibc", "new.mibc", env={"DATA": "{profile}"})
        self.assertEqual(document["status"], "pass")

    def test_builds_that_replace_each_other_are_ignored(self):
        document = self.harness(*(mode(name, profile="workload.sh" if name == "a" else "plan.json") for name in "ab"),
                                build=["cp", "{profile}", "app.dll"])
        self.assertEqual(column(document, "state"), ["ignored"] * 2)
        self.assertGate(document, "throughput", "inconclusive", "one build replaces the other")


class Coverage(HarnessTest):
    def judge(self, trace, like=None, **keys):
        candidate = mode("b", 100, **({"like": like} if like else {}))
        return self.harness(mode("a"), candidate, traces={"b": trace}, **{"launches": 1, "hot_path": ["Json.Hot"], **keys})

    def test_the_hot_path_must_be_r2r(self):
        document = self.judge(desktop(), "r2r")
        self.assertGate(document, "coverage", "pass", "got R2R code")
        self.assertEqual((document["summary"]["r2r_method_share"], document["summary"]["upgraded_methods"]), (0.5, 0))
        self.assertGate(self.judge(JIT_ONLY, "r2r"), "coverage", "fail", "Json.Hot")
        self.assertGate(self.judge(desktop(), hot_path=["Json.Hot", "Json.Cold"]), "coverage", "fail", "Json.Cold")
        self.assertGate(self.judge(desktop(), hot_path=["Json.Hot", "Typo"]), "coverage", "inconclusive", "no method matches")
        self.assertGate(self.judge(b""), "coverage", "inconclusive")

    def test_code_that_replaced_it_counts_only_in_the_steady_state(self):
        for time, keys, status in [(50, {"interval": "Steady"}, "fail"), (150, {"interval": "Steady"}, "fail"), (250, {"interval": "Steady"}, "pass"),
                                   (250, {}, "inconclusive"), (250, {"interval": "Typo"}, "inconclusive")]:
            with self.subTest(time=time, **keys):
                self.assertGate(self.judge(desktop((time, nt.TIER1)), **keys), "coverage", status)

    def test_a_steady_state_that_never_ended_may_hide_other_code(self):
        trace = nt.Trace().started().module(1, "App").entry_point(1, 1, HOT, 0x1000).listed(1, HOT, 0x1000)
        steady(trace).event("App", 1, 210, name="SteadyStart").load(250, 1, HOT, 0x800000, nt.TIER1)
        self.assertGate(self.judge(trace.rundown_done().end(), interval="Steady"), "coverage", "inconclusive", "1 unpaired mark")

    def test_an_upgrade_must_come_before_the_steady_state(self):
        early = self.judge(browser(50), "lazy-r2r", interval="Steady")
        self.assertGate(early, "coverage", "pass")
        self.assertEqual(early["summary"]["upgraded_methods"], 1)
        for time in (150, 250):
            self.assertGate(self.judge(browser(time), "lazy-r2r", interval="Steady"), "coverage", "fail")
        self.assertGate(self.judge(browser(250), "lazy-r2r"), "coverage", "inconclusive", "interval")

    def test_one_trace_cannot_prove_an_aot_hot_path(self):
        aot = gzip.decompress((SAMPLES / "wasm/aot.nettrace.gz").read_bytes())
        self.assertGate(self.judge(aot, "aot", hot_path=["Work.Light"]), "coverage", "inconclusive", "AOT")

    def test_an_aot_hot_path_is_what_only_the_interpreter_mode_interpreted(self):
        """By its source, WasmShares calls Work.Heavy, which has no try block."""
        traces = {name: gzip.decompress((SAMPLES / f"wasm/{file}.nettrace.gz").read_bytes()) for name, file in [("interpreter", "interpreted"), ("aot", "aot")]}
        for keys, aot, status, words in [({"hot_path": ["Work.Heavy"]}, "aot", "pass", "Work.Heavy (1 method) ran as AOT code"),
                                         ({"hot_path": ["Work.Heavy", "Work.Typo"]}, "aot", "inconclusive", "Work.Typo: no such method"),
                                         ({"hot_path": ["System."]}, "aot", "inconclusive", "as interpreted"),
                                         ({"hot_path": ["Work.Heavy"]}, "interpreter", "inconclusive", "did not take effect"),
                                         ({"hot_path": ["Work.Heavy"]}, "cut", "inconclusive", "lacks"),
                                         ({"min_coverage": "1%"}, "aot", "inconclusive", "min_coverage")]:
            with self.subTest(aot=aot, **keys):
                document = self.harness(mode("interpreter"), mode("aot"), traces={**traces, "aot": traces.get(aot, traces["aot"][:-5000])}, launches=1, **keys)
                self.assertGate(document, "coverage", status, words)

    def test_a_browser_build_without_probes_still_has_its_intervals(self):
        trace = nt.Trace().started().module(1, "App").sample(0).entry_point(1, 1, HOT, 0x1000).listed(1, HOT, 0x1000)
        self.assertGate(self.judge(steady(trace).rundown_done().end(), interval="Steady"), "coverage", "pass")

    def test_the_aggregate(self):
        self.assertGate(self.judge(desktop(), min_coverage="50%"), "coverage", "pass", "1 of 2 methods")
        self.assertGate(self.judge(desktop(), min_coverage="51%"), "coverage", "fail", "1 of 2 methods")

    def test_without_a_hot_path_there_is_a_warning_and_no_verdict(self):
        document = self.judge(desktop(), hot_path=[])
        self.assertEqual(len(document["verdicts"]), 2)
        self.assertIn("harness.no-hot-path", warning_ids(document))

    def test_the_folder_is_judged_again_only_with_its_own_traces(self):
        first = self.judge(desktop(), "r2r")
        self.assertEqual(report("harness", self.results), first)
        trace = self.results / "1-b.nettrace"
        trace.with_name(trace.name + ".gz").write_bytes(gzip.compress(trace.read_bytes()))
        trace.unlink()
        self.assertEqual(report("harness", self.results)["verdicts"], first["verdicts"])
        self.assertGate(report("harness", self.results / "harness.json"), "coverage", "inconclusive", "whole results folder")
        trace.with_name(trace.name + ".gz").write_bytes(gzip.compress(desktop((900, nt.TIER1))))
        self.assertGate(report("harness", self.results), "coverage", "inconclusive", "was changed")

    def test_the_manual_has_every_key(self):
        document = self.judge(desktop())
        manual = (ROOT / "man/clrlens-formats.5").read_text().partition(".Ss Output of harness")[2]
        self.assertEqual([key for key in [*document["summary"], *document["rows"][0]] if not re.search(rf"\b{key}\b", manual)], [])

    def test_the_sample_share_is_of_all_samples_named_or_not(self):
        # This trace has a sample with no name.
        coverage = report("coverage", SAMPLES / "harness/1-r2r.nettrace.gz")
        self.assertLess(sum(row["self"] for row in coverage["rows"]), coverage["summary"]["sample_base"])
        self.assertEqual(report("harness", SAMPLES / "harness")["summary"]["r2r_sample_share"],
                         coverage["summary"]["r2r_sample_share"])
