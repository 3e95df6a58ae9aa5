"""clrlens explain, on traces and reports whose differences are known by construction."""
import gzip
import json
import random
import shutil

from tests.support import bdn, profiles
from tests.support import nettrace as nt
from tests.support.cli import SAMPLES, FileTest, report, run, warning_ids
from tests.explain.support import INSTRUMENTED, MINOPT, Build, short
from tests.study.support import perf_script

STEADY = {"Main;Load": 300, "Main;Save": 300}


class ExplainTest(FileTest):
    def explain(self, old, new, *options):
        old, new = (side if isinstance(side, Build) else Build().work(side) for side in (old, new))
        return report("explain", self.write("new", new.done()), "--base", self.write("old", old.done()), *options)


class RequireCause(FileTest):
    SIDES = ({"Load()[OptimizedTier1]": 401, "Save()[OptimizedTier1]": 400, "Parse()[OptimizedTier1]": 199},
             {"Load()[OptimizedTier1]": 201, "Save()[OptimizedTier1]": 200, "Parse()[MinOptJitted]": 599})

    def assertJudged(self, old, new, cause, status, words=""):
        verdict, = report("explain", self.write("new", new), "--base", self.write("old", old), "--require-cause", cause)["verdicts"]
        self.assertEqual(verdict["status"], status, verdict["reason"])
        self.assertIn(words, verdict["reason"])

    def test_both_sides_must_measure_one_thing(self):
        old, new = (perf_script({f"void [App] App.Work::{name}": count for name, count in side.items()}) for side in self.SIDES)
        self.assertJudged(old, new, "tier", "pass")
        self.assertJudged(old, new.replace("cpu-clock", "page-faults"), "tier", "inconclusive", "record both alike")

    def test_weights_do_not_tell_the_noise(self):
        for factor, status, words in (1, "pass", ""), (1000, "inconclusive", "how many samples"):
            old, new = ("".join(f"main;void [App] App.Work::{name} {count * factor}\n" for name, count in side.items())
                        for side in self.SIDES)
            self.assertJudged(old, new, "tier", status, words)

    def test_a_method_that_had_no_name_before_is_not_new(self):
        new = Build().work({"Main;Parse": 600, **STEADY}).done()
        self.assertJudged(Build().work(STEADY).done(), new, "new", "pass")
        self.assertJudged(Build().work({"?": 400, **STEADY}).done(), new, "new", "inconclusive", "no method name in the baseline")


class WholeRuns(ExplainTest):
    """A sample stands for 1 ms, and a run lasts 1 ms longer than its samples."""

    def test_a_row_must_matter_and_pass_what_launches_and_samples_differ_by(self):
        for before, after, rest, listed in ((2000, 2450, 4000, False), (2000, 3200, 4000, True),
                                            (20, 45, 100, False), (20, 90, 100, True), (50, 400, 8000, False)):
            sides = [{"Main;Parse": count, "Main;Load": rest // 2, "Main;Save": rest // 2} for count in (before, after)]
            self.assertEqual(short(self.explain(*sides)), [("Parse",)] if listed else [], (before, after))

    def test_a_slower_machine_gives_no_row(self):
        counts = {"Main;Parse": 1000, "Main;Load": 1000, **{f"Main;Small{n}": 20 for n in range(30)}}
        document = self.explain(counts, Build().work(counts, pace=1.7))
        self.assertEqual((document["rows"], document["summary"]["direction"]), ([], "slower"))

    def test_samples_stand_for_the_time_between_them(self):
        """The sampler falls behind, and so takes no more samples of Parse than before."""
        document = self.explain({"Main;Parse": 300, **STEADY}, Build().work(STEADY).work({"Main;Parse": 300}, pace=4))
        (name, ns), = short(document, "delta_ns")
        self.assertEqual(name, "Parse")
        self.assertAlmostEqual(ns / nt.MS, 900, delta=4)

    def test_between_two_runs_of_one_build_the_machine_may_double_a_method(self):
        def run_of(count, build=1, command="dotnet app.dll", code=nt.TIER1):
            program = Build(command).module(1, "App", build=bytes([build]) * 16)
            return program.compiled("Parse", code).work({"Main;Parse": count, **STEADY})
        document = self.explain(run_of(200), run_of(440))
        self.assertEqual((short(document), warning_ids(document)), ([], {"explain.same-build"}))
        self.assertIn("from 200 ms to 440 ms", document["warnings"][0]["text"])
        for why, old, new in [("more than double", run_of(200), run_of(700)),
                              ("another build", run_of(200), run_of(440, build=2)),
                              ("builds that have no id", run_of(200, build=0), run_of(440, build=0)),
                              ("another command", run_of(200), run_of(440, command="dotnet app.dll big")),
                              ("another tier", run_of(200), run_of(440, code=MINOPT))]:
            self.assertEqual(short(self.explain(old, new)), [("Parse",)], why)

    def test_the_figures_of_a_row(self):
        document = self.explain({"Main;Parse": 199, **STEADY}, {"Main;Parse": 599, **STEADY})
        row, = document["rows"]
        for key, value in dict(points=0.5, delta_share=599 / 1200 - 199 / 800, base_ns=199e6, ns=599e6, delta_ns=400e6).items():
            self.assertAlmostEqual(row[key], value, msg=key)
        self.assertLess(row["p_value"], 0.001)
        for key, value in dict(direction="slower", basis="whole_run", total_points=0.5, remainder=0, base_ns=800e6, ns=1200e6).items():
            self.assertAlmostEqual(document["summary"][key], value, msg=key)
        self.assertIn("new is 50% slower than old\nTime     800 ms → 1.20 s for the whole run",
                      run("explain", self.folder / "new", "--base", self.folder / "old").stdout)

    def test_a_gain(self):
        document = self.explain({"Main;Parse": 900, **STEADY}, {"Main;Parse": 100, **STEADY})
        self.assertEqual((short(document, "delta_ns"), document["summary"]["direction"]), ([("Parse", -800e6)], "faster"))

    def test_runs_of_a_set_length_have_no_direction(self):
        document = self.explain({"Main;Parse": 200, "Main;Load": 800}, {"Main;Parse": 700, "Main;Load": 300})
        self.assertEqual((short(document), document["summary"]["direction"]), ([("Parse",)], "unknown"))

    def test_a_sleep_counts_only_while_nothing_runs(self):
        def program(sleeps):
            build = Build().work({"Worker;Parse": 400}).work({"Worker;Save;System.Threading.Thread.Sleep": sleeps}, state=nt.EXTERNAL)
            for thread, stack in enumerate(("Main;System.Threading.Thread.Join", "Heartbeat;System.Threading.Thread.Sleep"), 2):
                for time in range(1, build.now):
                    build.run(stack, time=time, thread=thread, state=nt.EXTERNAL)
            return build

        (name, cause, ns), = short(self.explain(program(0), program(800)), "cause", "delta_ns")
        self.assertEqual((name, cause), ("Save", "blocked"))
        self.assertAlmostEqual(ns / nt.MS, 800, delta=16)

    def test_threads_that_work_at_once_share_the_time(self):
        def program(count):
            build = Build()
            for thread in range(1, 5):
                build.now = 1
                build.work({"Main;Parse": count, **STEADY}, thread=thread)
            return build

        (name, ns), = short(self.explain(program(200), program(800)), "delta_ns")
        self.assertAlmostEqual(ns / nt.MS, 600, delta=2)

    def test_a_large_regression_does_not_hide_a_small_one(self):
        document = self.explain({"Main;Parse": 200, "Main;Check": 200, **STEADY},
                                {"Main;Parse": 2000, "Main;Check": 600, **STEADY})
        self.assertEqual(short(document, "delta_ns"), [("Parse", 1800e6), ("Check", 400e6)])

    def test_what_no_row_accounts_for_is_the_remainder(self):
        few = {f"Main;Small{n}": 10 for n in range(3)}
        document = self.explain({"Main;Parse": 370, **STEADY}, {"Main;Parse": 870, **STEADY, **few})
        self.assertEqual(short(document), [("Parse",)])
        self.assertAlmostEqual(document["summary"]["remainder"], 30 / 971)

    def test_a_longer_warm_up_is_named_and_has_no_row(self):
        def warmed(count):
            build = Build().compiled("Parse", nt.TIER0).work({"Main;Parse": count})
            return build.compiled("Parse", time=build.now - 0.5).work({"Main;Parse": 200, **STEADY})

        document = self.explain(warmed(20), warmed(600))
        self.assertEqual((short(document), warning_ids(document)), ([], {"explain.warm-up"}))
        self.assertIn("new was less warmed up: it spent 580 ms more", document["warnings"][0]["text"])
        self.assertEqual(short(self.explain(warmed(20), warmed(6000))), [("Parse",)], "no warm-up is that slow")

    def test_a_longer_warm_up_under_a_caller_that_is_later_inlined_has_no_row(self):
        def warmed(count):
            build = Build().compiled("Parse", nt.TIER0).compiled("Round", nt.TIER0).work({"Main;Step;Round;Parse": count})
            return build.compiled("Parse", time=build.now - 0.5).work({"Main;Step;Parse": 300, **STEADY})

        self.assertEqual(short(self.explain(warmed(20), warmed(250))), [])

    def test_work_that_shows_in_a_lambda_instead_of_its_method_is_no_change(self):
        fill, body = "System.Linq.Enumerable.Fill", "App.Work+<>c.<Read>b__0_0"
        def listing(counts):
            return Build().compiled("Read").compiled(body).work({f"Main;{fill};{body}": 30, "Main;Read": 30, **counts, **STEADY})

        self.assertEqual(short(self.explain(listing({f"Main;Read;{fill}": 500}), listing({f"Main;{fill};{body}": 500}))), [])

    def test_a_debug_build_is_named(self):
        debug = Build()
        for name in {frame for stack in STEADY for frame in stack.split(";")}:
            debug.compiled(name, MINOPT)
        self.assertIn("explain.debug-build", warning_ids(self.explain(STEADY, debug.work(STEADY))))
        self.assertNotIn("explain.debug-build", warning_ids(self.explain(STEADY, STEADY)))

    def test_a_stalled_thread_is_one_observation(self):
        def stalled(count):
            build = Build().work({"Main;Parse": 200, **STEADY}, pace=4)
            for _ in range(3):
                build.work({"Main;Open": count}, state=nt.EXTERNAL).work(STEADY, pace=4)
            return build

        self.assertEqual(short(self.explain(stalled(2), stalled(70))), [])

    def test_the_start_of_tracing_is_left_out(self):
        start = "System.Diagnostics.Tracing.EventSource.InitializeDefaultEventSources;System.Type.GetType"
        self.assertEqual(short(self.explain({start: 10, **STEADY}, {start: 300, **STEADY})), [])


class WithoutAUnitOfWork(ExplainTest):
    def explain(self, old, new, *options):
        return super().explain(*(side if isinstance(side, Build) else Build(exits=False).work(side) for side in (old, new)), *options)

    def test_rates_give_no_direction_and_no_size(self):
        slow, fast = {"Main;Parse": 900, **STEADY}, {"Main;Parse": 100, **STEADY}
        for old, new in (slow, fast), *((fast, {stack: round(count * scale) for stack, count in slow.items()}) for scale in (0.5, 3)):
            document = self.explain(old, new)
            self.assertEqual(short(document, "confidence"), [("Parse", "possible")])
            self.assertEqual([document["summary"][key] for key in ("direction", "basis", "total_points")], ["unknown", "rates", None])

    def test_more_load_gives_no_row(self):
        def busy(threads):
            build = Build(exits=False)
            for thread in range(1, threads + 1):
                build.now = 1
                build.work({"Main;Parse": 400, **STEADY}, thread=thread)
            return build

        self.assertEqual(self.explain(busy(1), busy(3))["rows"], [])

    def test_lost_optimisation_shows_where_no_share_can_move(self):
        document = self.explain({"Main;Parse": 500}, Build(exits=False).compiled("Parse", MINOPT).work({"Main;Parse": 500}))
        self.assertEqual(short(document, "cause"), [("Parse", "tier")])

    def test_a_repeated_interval_is_a_unit(self):
        def game(count, frames):
            build = Build(exits=False)
            for _ in range(frames):
                build.event("Game", 1, build.now - 0.5, name="FrameStart").work({"Main;Physics": count, "Main;Draw": 10})
                build.event("Game", 2, build.now - 0.5, name="FrameStop").work({"Main;Save": 2})
            return build

        for options in (), ("--interval", "Frame"):
            document = self.explain(game(5, 90), game(20, 40), *options)
            self.assertEqual(short(document, "delta_ns"), [("Physics", 15e6)])
            self.assertEqual([document["summary"][key] for key in ("direction", "basis", "base_p50_ms", "p50_ms")],
                             ["slower", "time_per_interval", 15, 30])


class Replicates(FileTest):
    def sides(self, *shares, names=("run-{}.nettrace",) * 2):
        for side, name, counts in zip(("old", "new"), names, shares):
            for number, count in enumerate(counts):
                self.write(f"{side}/{name.format(number)}",
                           Build().work({"Main;Parse": count, "Main;Load": 300, "Main;Save": 300}).done())
        return report("explain", self.folder / "new", "--base", self.folder / "old")

    def test_steady_runs_show_a_change_that_one_pair_cannot(self):
        document = self.sides([1602, 1610, 1590, 1598], [2002, 1990, 2010, 1998], names=("a{}", "b{}"))
        self.assertEqual(short(document), [("Parse",)])
        self.assertAlmostEqual(document["rows"][0]["delta_ns"], 400e6)
        self.assertEqual([document["summary"][key] for key in ("replicates", "base_replicates", "noise")], [4, 4, 1])

    def test_a_copy_or_a_run_without_work_is_no_replicate(self):
        copies = self.sides([800, 800], [960, 960])
        for side in ("old", "new"):
            self.write(f"{side}/run-1.nettrace", Build().work({"Main;System.Threading.Thread.Sleep": 50}).done())
        for document in (copies, self.sides([], [])):
            self.assertEqual(document["rows"], [])
            self.assertEqual([document["summary"][key] for key in ("replicates", "base_replicates", "noise")], [1, 1, None])

    def test_scattered_runs_hide_a_change_that_one_pair_would_show(self):
        document = self.sides([600, 1500, 900], [2200, 1000, 1600])
        self.assertEqual(document["rows"], [])
        self.assertGreater(document["summary"]["noise"], 5)

    def test_one_slow_run_a_side_does_not_hide_a_doubling(self):
        document = self.sides([700, 710, 1400], [1900, 1950, 3600])
        self.assertEqual(short(document), [("Parse",)])

    def test_equal_builds_seldom_give_a_row(self):
        draw = random.Random(1)
        false_rows = 0
        for _ in range(30):
            paths = [self.write(f"{n}.txt", "".join(f"Main;M{m} {round(2000 * draw.lognormvariate(0, 0.2))}\n" for m in range(6)))
                     for n in range(6)]
            false_rows += len(report("explain", *paths[:3], *(word for path in paths[3:] for word in ("--base", path)))["rows"])
        self.assertLessEqual(false_rows, 1)

    def test_programs_in_one_folder_are_not_pooled(self):
        for side, parse in (("old", 200), ("new", 800)):
            self.write(f"{side}/import.nettrace", Build().work({"Main;Parse": parse, **STEADY}).done())
            self.write(f"{side}/export.nettrace", Build().work({"Main;Parse": 200, **STEADY}).done())
        self.write("new/extra.nettrace", Build().work(STEADY).done())
        document = report("explain", self.folder / "new", "--base", self.folder / "old")
        self.assertEqual((short(document, "comparison"), document["summary"]["comparisons"]), ([("Parse", "import")], 2))
        self.assertIn("explain.unpaired", warning_ids(document))


class Causes(ExplainTest):
    BEFORE, AFTER = {"Main;Parse": 200, **STEADY}, {"Main;Parse": 800, **STEADY}

    def test_other_code(self):
        for before, after, words in ((nt.TIER1, nt.TIER0, "Tier-1 before and as Tier-0 now"),
                                     (nt.TIER1, MINOPT, "unoptimised"),
                                     (nt.PRECOMPILED, nt.TIER0, "R2R before"),
                                     (nt.PRECOMPILED, nt.OPTIMIZED, "R2R before")):
            document = self.explain(Build().compiled("Parse", before).work(self.BEFORE),
                                    Build().compiled("Parse", after).work(self.AFTER))
            self.assertEqual(short(document, "cause", "confidence"), [("Parse", "tier", "sure")])
            self.assertIn(words, document["rows"][0]["evidence"])

    def test_a_gate_on_the_cause(self):
        stuck = lambda: Build().compiled("Parse", nt.TIER0).work(self.AFTER)
        for new, options, status in ((stuck(), ["tier"], "pass"), (stuck(), ["work"], "fail"), (self.BEFORE, ["tier"], "inconclusive"),
                                     (stuck(), ["tier", "--filter", "Load"], "inconclusive")):
            self.assertEqual(self.explain(self.BEFORE, new, "--require-cause", *options)["status"], status, options)

    def test_interpreted_code(self):
        old, new = Build(), Build().compiled("Parse", nt.JITTED)
        for name in ("Main", "Load", "Save"):
            new.compiled(name, nt.PRECOMPILED)
        for name in ("Main", "Load", "Save", "Parse"):
            old.compiled(name, nt.PRECOMPILED)
        row, = self.explain(old.work(self.BEFORE), new.work(self.AFTER), "--platform", "wasm")["rows"]
        self.assertEqual((row["cause"], row["evidence"]), ("tier", "ran as R2R before and as interpreted code now"))

    def test_more_work_that_earns_a_better_tier_is_work(self):
        document = self.explain(Build().compiled("Parse", nt.TIER0).work(self.BEFORE), self.AFTER)
        self.assertEqual(short(document, "cause"), [("Parse", "work")])

    def test_a_lost_tier_is_the_cause_although_warm_up_had_most_of_the_baselines_time(self):
        old = Build().compiled("Parse", nt.TIER0).work({"Main;Parse": 120})
        old = old.compiled("Parse", time=old.now - 0.5).work({"Main;Parse": 100, **STEADY})
        new = Build().compiled("Parse", nt.TIER0).work({"Main;Parse": 800, **STEADY})
        self.assertEqual(short(self.explain(old, new), "cause"), [("Parse", "tier")])

    def test_a_tier_covers_only_the_time_in_its_own_code(self):
        def handler(flags, count):
            return Build().compiled("Handle", flags).work({"Main;Handle": 5, "Main;Handle;System.Regex.Scan": count, **STEADY})

        self.assertEqual(short(self.explain(handler(nt.TIER1, 100), handler(nt.TIER0, 900)), "cause"), [("Handle", "work")])

    def test_a_shared_helper_is_charged_to_the_caller_that_asks_more_of_it(self):
        def calls(invoice, receipt):
            return {"Main;Invoice;Format;Sum": invoice, "Main;Receipt;Format;Sum": receipt, **STEADY}

        self.assertEqual(short(self.explain(calls(300, 300), calls(1200, 300)), "cause", "inner", "delta_ns"),
                         [("Invoice", "work", "App.Work.Sum()", 900e6)])
        self.assertEqual(short(self.explain(calls(900, 100), calls(3600, 400))), [("Sum",)])

    def test_samples_at_a_gc_poll_are_given_to_no_method(self):
        document = self.explain(self.BEFORE, {**self.BEFORE, "Main;Parse;System.Threading.Thread.PollGC": 900}, "--require-cause", "work")
        self.assertEqual(document["status"], "inconclusive")
        self.assertNotIn("Parse", [name for name, in short(document)])

    def test_the_framework_is_charged_to_its_caller_unless_its_own_code_changed(self):
        find = "System.SpanHelpers.IndexOf"
        before, after = ({f"Main;Parse;{find}": count, **STEADY} for count in (200, 800))
        self.assertEqual(short(self.explain(before, after), "cause", "inner"), [("Parse", "work", find + "()")])
        self.assertEqual(short(self.explain(before, Build().compiled(find, nt.TIER0).work(after)), "cause"), [(find, "tier")])

    def test_one_method_that_has_all_the_time(self):
        before = {f"Main;System.Json.{name}": 300 for name in ("Read", "Write", "Skip")}
        self.assertEqual(short(self.explain(before, {**before, "Main;System.Json.Skip": 900}), "inner"), [("Main", "System.Json.Skip()")])

    def test_new_methods(self):
        document = self.explain(STEADY, {"Main;Check": 400, "Main;Log;System.Number.Format": 200, **STEADY})
        self.assertEqual(short(document, "cause", "confidence", "caller"),
                         [(name, "new", "sure", "App.Work.Main()") for name in ("Check", "Log")])

    def test_a_frame_that_only_moves_time_gives_no_row(self):
        for after in ({"Main;Parse": 50, "Main;Parse;Next": 350}, {"Main;Parse;Renamed": 400}):
            self.assertEqual(short(self.explain({"Main;Parse": 400, **STEADY}, {**after, **STEADY})), [])
        self.assertEqual(short(self.explain({"Main;Old": 400, **STEADY}, {"Main;New": 400, **STEADY})), [])

    def test_a_method_keeps_its_identity_through_new_parameters_and_new_numbers(self):
        document = self.explain({"Main;Parse(int32)": 200, "Main;App.Work+<>c.<Main>b__1_0": 300, **STEADY},
                                {"Main;Parse(int32,bool)": 800, "Main;App.Work+<>c.<Main>b__2_0": 300, **STEADY})
        self.assertEqual(short(document, "cause", "base_share"), [("Parse", "work", 200 / 1101)])

    def test_no_longer_inlined(self):
        old = Build().compiled("Parse", size=200).compiled("Next").work({"Main;Parse": 300, **STEADY})
        new = Build().compiled("Parse", size=100).work({"Main;Parse": 100, "Main;Parse;Next": 650, **STEADY})
        row, = self.explain(old, new)["rows"]
        self.assertEqual((row["name"], row["cause"], row["delta_ns"]), ("App.Work.Next()", "new", 450e6))
        self.assertIn("no longer inlined into Work.Parse", row["evidence"])

    def test_a_callee_whose_samples_all_end_in_its_caller(self):
        def parse(counts, flags):
            return Build().compiled("Parse").compiled("Next", flags, caller="Parse").work(counts)

        document = self.explain(parse(self.BEFORE, nt.TIER1), parse(self.AFTER, MINOPT))
        self.assertEqual(short(document, "cause", "caller"), [("Next", "tier", "App.Work.Parse()")])
        # Tier-0 below optimised code is a callee that hardly runs.
        self.assertEqual(short(self.explain(parse(self.BEFORE, nt.TIER1), parse(self.AFTER, nt.TIER0)), "cause"), [("Parse", "work")])
        row, = self.explain(parse(self.BEFORE, nt.TIER1).inlining("Parse", "Next"),
                            parse(self.AFTER, nt.TIER1).inlining("Parse", "Next", "too many il bytes"))["rows"]
        self.assertEqual((row["name"], row["cause"]), ("App.Work.Next()", "new"))
        self.assertIn("too many il bytes", row["evidence"])

    def test_a_caller_that_grows_with_its_callee_has_no_row_of_its_own(self):
        document = self.explain({"Main;Loop": 40, "Main;Loop;Parse": 360, **STEADY},
                                {"Main;Loop": 240, "Main;Loop;Parse": 1160, **STEADY})
        self.assertEqual(short(document, "delta_ns"), [("Parse", 1000e6)])

    def test_many_small_changes_go_to_their_caller(self):
        before, after = ({**{f"Main;Parse;Rule{n}": count for n in range(40)}, "Main;Load": 3000, "Main;Save": 3000, "Main;Send": 3000}
                         for count in (10, 70))
        self.assertEqual(short(self.explain(before, after), "cause"), [("Parse", "unknown")])

    def test_an_edit_is_work(self):
        row, = self.explain(Build().compiled("Parse", il=40).work(self.BEFORE), Build().compiled("Parse", il=90).work(self.AFTER))["rows"]
        self.assertEqual(row["cause"], "work")
        self.assertIn("from 40 to 90 bytes", row["evidence"])

    def test_stacks_without_tiers_give_no_cause(self):
        old, new = (self.write(name, f"Main;Parse {count}\nMain;Load 300\nMain;Save 300\n") for name, count in (("a", 200), ("b", 800)))
        self.assertEqual(short(report("explain", new, "--base", old), "cause"), [("Parse", "unknown")])

    def test_profiles(self):
        loop = profiles.edges((5, 9, 100_000), (20, 0, 1000))
        for before, after, cause, words in (
                (profiles.site(A=32), profiles.site(B=30, A=2), "profile", "A 100% → B 94%"),
                (profiles.branch(9000, 1000), profiles.branch(1000, 9000), "profile", "other branches"),
                (loop, profiles.edges((5, 9, 400_000), (20, 0, 1000)), "work", "100 → 400 per call")):
            for side, records, count in (("old", before, 200), ("new", after, 800)):
                self.write(f"{side}/profile", profiles.dump({"Parse": records}))
                self.write(f"{side}/trace", Build().work({"Main;Parse(int32)": count, **STEADY}).done())
            row, = report("explain", self.folder / "new", "--base", self.folder / "old")["rows"]
            self.assertEqual(row["cause"], cause)
            self.assertIn(words, row["evidence"])

    def test_a_changed_profile_whose_cost_shows_in_the_caller(self):
        for side, receivers, count in (("old", dict(A=32), 10), ("new", dict(B=32), 300)):
            self.write(f"{side}/profile", profiles.dump({"Parse": profiles.site(**receivers)}))
            self.write(f"{side}/trace", Build().work({"Main;Loop": count, "Main;Loop;Parse(int32)": 400, **STEADY}).done())
        document = report("explain", self.folder / "new", "--base", self.folder / "old")
        self.assertEqual(short(document, "cause", "caller"), [("Parse", "profile", "App.Work.Loop()")])

    def test_dynamic_pgo_turned_off(self):
        document = self.explain(Build().compiled("Parse", INSTRUMENTED).compiled("Parse").work(self.BEFORE), self.AFTER)
        self.assertEqual(short(document, "cause"), [("Parse", "profile")])

    def test_a_profile_that_went_stale(self):
        """The second edition of the workload's source changes Shipping.Cost."""
        method = "Checkout.Shipping.Cost(int32)"
        for side, build, count in (("old", profiles.PROFILED, 200), ("new", profiles.NEXT, 800)):
            shutil.copytree(build, self.folder / side)
            shutil.copy(profiles.WEEK, self.folder / side)
            self.write(f"{side}/trace", Build().work({f"Main;{method}": count, **STEADY}).done())
        row, = report("explain", self.folder / "new", "--base", self.folder / "old")["rows"]
        self.assertEqual(row["cause"], "profile")
        self.assertIn("stale", row["evidence"])


def profile_of(name, counts, job="Default", operations=1000, build=None):
    """The harness and the warm-up have samples too."""
    build = build or Build(f"dotnet bench.dll --benchmarkName {name} --job {job} --benchmarkId 0")
    build.work({"Main;Setup": 50}).benchmark(name).work({"Main;Warm": 100})
    for _ in range(10):
        build.iteration({stack: count // 10 for stack, count in counts.items()}, operations).work({"Main;Collect": 3})
    return build.done()


class Benchmarks(FileTest):
    def artifacts(self, side, ns, trace, launches=5):
        self.write(f"{side}/results/report.json", bdn.text(bdn.case("Parse", [[ns] * 15] * launches),
                                                           bdn.case("Print", bdn.launches(launches, 40, side))))
        self.write(f"{side}/Lab.Suite.Parse-20260102-030410.nettrace", trace)

    def explain(self, *options):
        return report("explain", self.folder / "new", "--base", self.folder / "old", *options)

    def test_points_are_of_the_time_for_one_operation(self):
        """Next goes from 40 to 64 ns, ten small methods from 2 to 2.7 each, and Rest keeps its 40."""
        self.artifacts("old", 100, profile_of("Lab.Suite.Parse", {"Main;Next": 4000, "Main;Rest": 4000, **{f"Main;S{n}": 200 for n in range(10)}}))
        self.artifacts("new", 131, profile_of("Lab.Suite.Parse", {"Main;Next": 6400, "Main;Rest": 4000, **{f"Main;S{n}": 270 for n in range(10)}},
                                              build=Build().compiled("Next", nt.TIER0)))
        row, = self.explain()["rows"]
        self.assertEqual((row["name"], row["cause"], row["comparison"]), ("App.Work.Next()", "tier", "Lab.Suite.Parse"))
        for key, value in dict(points=0.24, delta_share=0.24, delta_ns=24, total_points=0.31, remainder=0.07).items():
            self.assertAlmostEqual(row[key], value, delta=0.002 * (100 if key == "delta_ns" else 1), msg=key)
        sentence = "Parse is 31% slower: 100 ns → 131 ns per operation"
        self.assertIn(sentence, run("explain", self.folder / "new", "--base", self.folder / "old").stdout)
        self.assertEqual(self.explain("--benchmark", "Print")["rows"], [])
        overview = report("overview", self.folder / "new", "--base", self.folder / "old")["rows"]
        self.assertEqual(overview[0]["command"], "explain")

    def test_a_method_that_is_all_of_its_benchmark(self):
        for side, ns in (("old", 100), ("new", 150)):
            self.artifacts(side, ns, profile_of("Lab.Suite.Parse", {"Main;Next": 500}))
        self.assertEqual([(name, round(ns)) for name, ns in short(self.explain(), "delta_ns")], [("Next", 50)])

    def test_no_row_while_the_time_is_the_same_or_unsure(self):
        self.artifacts("old", 100, profile_of("Lab.Suite.Parse", {"Main;Next": 200, "Main;Rest": 800}))
        self.artifacts("new", 100, profile_of("Lab.Suite.Parse", {"Main;Next": 500, "Main;Rest": 500}))
        self.assertEqual(self.explain()["rows"], [])
        for side, ns in (("old", 100), ("new", 115)):
            self.artifacts(side, ns, profile_of("Lab.Suite.Parse", {"Main;Next": 1000}), launches=1)
        self.assertEqual(self.explain()["rows"], [])

    def test_without_reports_the_marks_give_the_time(self):
        for side, operations in (("old", 3000), ("new", 1000)):
            self.write(f"{side}/a.nettrace", profile_of("Lab.Suite.Parse", {"Main;Next": 500}, operations=operations))
        row, = self.explain()["rows"]
        self.assertAlmostEqual(row["points"], 2)
        self.assertAlmostEqual(row["delta_ns"], 50e6 / 1000 - 50e6 / 3000, delta=1)

    def test_a_copy_is_no_launch(self):
        for name, operations in (("old/a", 3000), ("old/b", 1500), ("old/copy", 1500), ("new/a", 500)):
            self.write(f"{name}.nettrace", profile_of("Lab.Suite.Parse", {"Main;Next": 500}, operations=operations))
        with_copy = self.explain()
        (self.folder / "old/copy.nettrace").unlink()
        self.assertEqual(with_copy["rows"], self.explain()["rows"])
        self.assertTrue(with_copy["rows"])

    def test_reports_without_traces_say_what_to_record(self):
        document = report("explain", SAMPLES / "bench/orders-after.json.gz", "--base", SAMPLES / "bench/orders-before.json.gz")
        self.assertEqual(document["rows"], [])
        self.assertIn("--profiler EP", "".join(warning["text"] for warning in document["warnings"]))

    def hottest(self, *arguments):
        return {row["name"]: row["self"] for row in report("cost", self.folder, "--benchmark", *arguments)["rows"] if row["self"]}

    def test_a_benchmark_has_only_its_measured_samples(self):
        self.artifacts("run", 100, profile_of("Lab.Suite.Parse", {"Main;Next": 200, "Main;Rest": 800}))
        self.assertEqual(self.hottest("parse"), {"App.Work.Next()": 200, "App.Work.Rest()": 800})
        self.assertRefused(run("cost", self.folder, "--benchmark", "Print"), "matches no traced", "Lab.Suite.Parse")
        self.assertRefused(run("cost", SAMPLES / "json-default.nettrace.gz", "--benchmark", "x"), "--profiler EP")

    def test_each_job_and_each_run_has_its_own_trace(self):
        times = bdn.launches(1, 100)
        self.write("results/report.json", bdn.text(bdn.case("Parse", times, "Fast(Jit=RyuJit)", N=1), bdn.case("Parse", times, "Job-ABCDEF(Server=True)", N=1)))
        for stamp, job, method in (("020000", "Fast", "Earlier"), ("030410", "Fast", "Fast"), ("030420", "Server=True", "Server"), ("050000", "Fast", "Later")):
            self.write(f"Lab.Suite.Parse(N_ 1)-20260102-{stamp}.nettrace", profile_of("Lab.Suite.Parse(N: 1)", {f"Main;{method}": 100}, job))
        self.assertEqual(self.hottest("[Fast]"), {"App.Work.Fast()": 100})
        self.assertEqual(self.hottest("Lab.Suite.Parse(N: 1) [Job-ABCDEF]"), {"App.Work.Server()": 100})
        self.assertRefused(run("cost", self.folder, "--benchmark", "Parse"), "more than one")

    def test_a_trace_without_its_name_is_found_by_its_file(self):
        self.write("results/report.json", bdn.text(*(bdn.case("Parse", bdn.launches(1, 100), N=n) for n in (1, 10))))
        for n in (1, 10):
            self.write(f"Lab.Suite.Parse(N_ {n})-20260102-030410.nettrace", Build().iteration({f"Main;For{n}": 20}).done())
        self.assertEqual(self.hottest("N: 1)"), {"App.Work.For1()": 20})


class RealArtifacts(FileTest):
    """The expected values are from BenchmarkDotNet's own reports, beside its traces."""
    BEFORE, AFTER = SAMPLES / "bench/traced-before", SAMPLES / "bench/traced-after"

    @staticmethod
    def case(folder):
        return json.loads(gzip.decompress(next(folder.glob("results/*")).read_bytes()))["Benchmarks"][0]

    def test_the_cost_is_of_the_measured_iterations(self):
        measured_ms = sum(one["Nanoseconds"] for one in self.case(self.AFTER)["Measurements"]
                          if (one["IterationMode"], one["IterationStage"]) == ("Workload", "Actual")) / 1e6
        document = report("cost", self.AFTER, "--benchmark", "Total")
        # The sampler ticks every 1 to 2 ms.
        self.assertTrue(measured_ms / 2 < document["summary"]["total"] <= measured_ms)
        shares = {row["name"]: row["total_share"] for row in document["rows"]}
        self.assertGreater(shares["Shop.Orders.Total()"], 0.95)
        self.assertLess(*(report("cost", self.AFTER, *more)["summary"]["total"] for more in (("--benchmark", "Total"), ())))

    def test_a_run_without_a_profile_does_not_borrow_one(self):
        document = report("explain", SAMPLES / "bench/orders-after.json.gz", self.AFTER, self.BEFORE, "--benchmark", "Total*1000",
                          "--subject", "orders-after", "--baseline", "traced-before/results")
        self.assertEqual(document["rows"], [])
        self.assertIn("explain.untraced", warning_ids(document))

    def test_a_trace_is_on_the_side_of_its_report(self):
        for sides in (self.AFTER, "--base", self.BEFORE), (self.AFTER, self.BEFORE, "--baseline", "traced-before/results"):
            rows = report("method", "Orders.Total", *sides)["rows"]
            self.assertEqual([(row["side"], "traced-before" in row["input"]) for row in rows if row["part"] == "benchmark"],
                             [("subject", False), ("base", True)])

    def test_the_change_is_that_of_the_reports(self):
        before, after = (self.case(folder)["Statistics"]["Q1"] for folder in (self.BEFORE, self.AFTER))
        document = report("explain", self.AFTER, "--base", self.BEFORE)
        self.assertAlmostEqual(document["summary"]["total_points"], after / before - 1, delta=0.02)
        self.assertEqual((document["rows"][0]["name"], document["rows"][0]["cause"]), ("Shop.Orders.Total()", "work"))


class Usage(FileTest):
    def test_without_a_base(self):
        self.assertRefused(run("explain", SAMPLES / "json-default.nettrace.gz"), "--base OLD")

    def test_the_sample(self):
        """Its source marks one method for aggressive optimisation."""
        document = report("explain", SAMPLES / "explain/invoices-new.nettrace.gz", "--base", SAMPLES / "explain/invoices-old.nettrace.gz")
        self.assertEqual(short(document, "cause")[0], ("Invoices.Ledger.Total", "tier"))

    def test_samples_of_unknown_place_that_only_change_their_callers_give_no_row(self):
        """Both run for 3 s, nearly all of it at GC polls; one has R2R code switched off."""
        document = report("explain", SAMPLES / "json-nor2r.nettrace.gz", "--base", SAMPLES / "json-default.nettrace.gz")
        self.assertEqual([row for row in short(document, "cause") if row[1] != "tier"], [])

    def test_a_trace_against_itself(self):
        for name in ("json-default.nettrace.gz", "json-perf.txt.gz", "il2cpp/arena.zip"):
            document = report("explain", SAMPLES / name, "--base", SAMPLES / name)
            self.assertEqual((document["rows"], document["summary"]["comparisons"]), ([], 1))

    def test_a_side_that_only_waits(self):
        waits = self.write("a", Build(exits=False).work({"Main;System.Threading.Thread.Sleep": 50}).done())
        done = run("explain", waits, "--base", self.write("b", Build().work(STEADY).done()))
        self.assertIn("no samples of running code", done.stdout)

    def test_two_samplers(self):
        document = report("explain", SAMPLES / "json-perf.txt.gz", "--base", SAMPLES / "json-default.nettrace.gz")
        self.assertIn("explain.samplers-differ", warning_ids(document))
