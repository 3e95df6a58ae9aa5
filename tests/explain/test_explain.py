"""clrlens explain, on traces and reports whose differences are known by construction."""
import gzip
import json
import math
import random
import shutil

from tests.support import bdn, profiles
from tests.support import nettrace as nt
from tests.support.cli import SAMPLES, FileTest, report, run, warning_ids
from tests.explain.support import INSTRUMENTED, MINOPT, Build
from tests.study.support import perf_script

STEADY = {"Main;Load": 300, "Main;Save": 300}


def short(document, *keys):
    return [(row["name"].removeprefix("App.Work.").partition("(")[0], *(row[key] for key in keys))
            for row in document["rows"]]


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
        new = Build().work({"Main;Parse": 400, **STEADY}).done()
        self.assertJudged(Build().work(STEADY).done(), new, "new", "pass")
        self.assertJudged(Build().work({"Main;?": 200, **STEADY}).done(), new, "new", "inconclusive", "no name in the baseline")


class Noise(ExplainTest):
    def test_a_row_needs_five_points_and_a_small_p(self):
        for before, after, whole, listed in ((2000, 2490, 10000, False), (2000, 2500, 10000, True),
                                             (20, 35, 100, False), (20, 45, 100, True)):
            sides = [{"Main;Parse": count, "Main;Load": (whole - count) // 2, "Main;Save": (whole - count + 1) // 2}
                     for count in (before, after)]
            self.assertEqual(short(self.explain(*sides)), [("Parse",)] if listed else [], (before, after))

    def test_between_two_runs_of_one_build_the_machine_may_double_a_method(self):
        def run_of(count, build=1, command="dotnet app.dll", code=nt.TIER1):
            program = Build(command).module(1, "App", build=bytes([build]) * 16)
            return program.compiled("Parse", code).work({"Main;Parse": count, **STEADY})
        document = self.explain(run_of(200), run_of(400))
        self.assertEqual((short(document), warning_ids(document)), ([], {"explain.same-build"}))
        self.assertIn("from 25.0% to 40.0%", document["warnings"][0]["text"])
        for why, old, new in [("more than double", run_of(200), run_of(600)),
                              ("another build", run_of(200), run_of(400, build=2)),
                              ("builds that have no id", run_of(200, build=0), run_of(400, build=0)),
                              ("another command", run_of(200), run_of(400, command="dotnet app.dll big")),
                              ("another tier", run_of(200), run_of(400, code=MINOPT))]:
            self.assertEqual(short(self.explain(old, new)), [("Parse",)], why)

    def test_the_figures_of_a_row(self):
        document = self.explain({"Main;Parse": 200, **STEADY}, {"Main;Parse": 300, **STEADY})
        row, = document["rows"]
        pooled = 500 / 1700
        z = (300 / 900 - 200 / 800) / math.sqrt(pooled * (1 - pooled) * (1 / 800 + 1 / 900))
        self.assertAlmostEqual(row["delta_share"], 300 / 900 - 200 / 800)
        self.assertAlmostEqual(row["points"], 100 / 800)
        self.assertAlmostEqual(row["p_value"] / math.erfc(z / math.sqrt(2)), 1, delta=0.05)
        self.assertAlmostEqual(document["summary"]["total_points"], 100 / 800)
        self.assertAlmostEqual(document["summary"]["remainder"], 0)
        self.assertEqual(document["status"], "none")

    def test_a_method_is_not_blamed_for_the_share_that_another_lost_or_took(self):
        slow, fast = {"Main;Parse": 900, **STEADY}, {"Main;Parse": 100, **STEADY}
        self.assertEqual(short(self.explain(slow, fast, "--top", 0), "share"), [("Parse", 100 / 700)])
        for scale in (1, 0.5, 700 / 1500, 3):  # a recording may be of any length
            document = self.explain(fast, {stack: round(count * scale) for stack, count in slow.items()})
            self.assertEqual(short(document), [("Parse",)])
            self.assertAlmostEqual(document["rows"][0]["points"], 800 / 700, delta=0.01)

    def test_two_methods_in_recordings_of_one_length_leave_the_direction_in_doubt(self):
        document = self.explain({"Main;Parse": 500, "Main;Load": 500}, {"Main;Parse": 750, "Main;Load": 250})
        self.assertEqual((short(document, "confidence"), document["summary"]["basis"]), ([("Parse", "possible")], "doubtful"))

    def test_a_large_regression_does_not_hide_a_small_one(self):
        document = self.explain({"Main;Parse": 200, "Main;Check": 200, **STEADY},
                                {"Main;Parse": 2000, "Main;Check": 600, **STEADY})
        self.assertEqual([(name, round(points, 6)) for name, points in short(document, "points")], [("Parse", 1.8), ("Check", 0.4)])

    def test_a_share_that_stayed_has_no_row_without_a_firm_anchor(self):
        old = {"Main;Parse": 300, "Main;Load": 600, "Main;Save": 600}
        new = {"Main;Parse": 100, "Main;Load": 350, "Main;Save": 50}
        self.assertNotIn(("Parse",), short(self.explain(old, new)))

    def test_what_no_row_accounts_for_is_the_remainder(self):
        few = {f"Main;Small{n}": 10 for n in range(3)}
        document = self.explain({"Main;Parse": 370, **STEADY}, {"Main;Parse": 870, **STEADY, **few})
        self.assertEqual(short(document), [("Parse",)])
        self.assertAlmostEqual(document["summary"]["remainder"], 30 / 970)

    def test_phases_count_while_the_sampler_keeps_its_pace(self):
        def phases(count, pace):
            return Build().work({"Main;Parse": count}, pace=pace).work(STEADY, shuffled=False, pace=4 if pace > 1 else 1)

        self.assertEqual(short(self.explain(phases(300, 1), phases(480, 1))), [("Parse",)])
        self.assertEqual(short(self.explain(phases(300, 4), phases(480, 1.5))), [])

    def test_a_longer_warm_up_is_no_change(self):
        def warmed(count):
            build = Build().compiled("Parse", nt.TIER0).work({"Main;Parse": count})
            return build.compiled("Parse").work({"Main;Parse": 200, **STEADY})

        self.assertEqual(short(self.explain(warmed(20), warmed(130))), [])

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


class Replicates(FileTest):
    def sides(self, *shares, names=("run-{}.nettrace",) * 2):
        for side, name, counts in zip(("old", "new"), names, shares):
            for number, count in enumerate(counts):
                rest = (4000 - count) // 2
                self.write(f"{side}/{name.format(number)}",
                           Build().work({"Main;Parse": count, "Main;Load": rest, "Main;Save": rest}).done())
        return report("explain", self.folder / "new", "--base", self.folder / "old")

    def test_steady_runs_show_a_change_that_one_pair_cannot(self):
        document = self.sides([802, 810, 790, 798], [962, 950, 970, 958], names=("a{}", "b{}"))
        self.assertEqual(short(document), [("Parse",)])
        self.assertAlmostEqual(document["rows"][0]["delta_share"], 0.04)
        self.assertEqual([document["summary"][key] for key in ("replicates", "base_replicates", "noise")], [4, 4, 1])

    def test_a_copy_or_a_run_without_work_is_no_replicate(self):
        copies = self.sides([800, 800], [960, 960])
        for side in ("old", "new"):
            self.write(f"{side}/run-1.nettrace", Build().work({"Main;System.Threading.Thread.Sleep": 50}).done())
        for document in (copies, self.sides([], [])):
            self.assertEqual(document["rows"], [])
            self.assertEqual([document["summary"][key] for key in ("replicates", "base_replicates", "noise")], [1, 1, None])

    def test_scattered_runs_hide_a_change_that_one_pair_would_show(self):
        document = self.sides([600, 1200, 900], [1500, 1000, 1300])
        self.assertEqual(document["rows"], [])
        self.assertGreater(document["summary"]["noise"], 5)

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

    def test_other_code_shows_where_no_share_can_move(self):
        for count in (500, 1500):
            document = self.explain({"Main;Parse": 500}, Build().compiled("Parse", MINOPT).work({"Main;Parse": count}))
            self.assertEqual(short(document, "cause"), [("Parse", "tier")])
            self.assertAlmostEqual(document["rows"][0]["points"], count / 500 - 1)

    def test_the_framework_is_charged_to_its_caller_unless_its_own_code_changed(self):
        find = "System.SpanHelpers.IndexOf"
        before, after = ({f"Main;Parse;{find}": count, **STEADY} for count in (200, 800))
        self.assertEqual(short(self.explain(before, after), "cause", "inner"), [("Parse", "work", find + "()")])
        self.assertEqual(short(self.explain(before, Build().compiled(find, nt.TIER0).work(after)), "cause"), [(find, "tier")])

    def test_a_program_that_is_all_framework(self):
        before = {f"Main;System.Json.{name}": 300 for name in ("Read", "Write", "Skip")}
        self.assertEqual(short(self.explain(before, {**before, "Main;System.Json.Skip": 900})), [("System.Json.Skip",)])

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
        self.assertEqual(short(document, "cause", "base_share"), [("Parse", "work", 200 / 1100)])

    def test_no_longer_inlined(self):
        old = Build().compiled("Parse", size=200).compiled("Next").work({"Main;Parse": 300, **STEADY})
        new = Build().compiled("Parse", size=100).work({"Main;Parse": 100, "Main;Parse;Next": 650, **STEADY})
        row, = self.explain(old, new)["rows"]
        self.assertEqual((row["name"], row["cause"], row["points"]), ("App.Work.Next()", "new", 0.5))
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
        self.assertEqual([(name, round(points, 6)) for name, points in short(document, "points")], [("Parse", 1)])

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
            self.assertAlmostEqual(row[key], value, msg=key)
        sentence = "Parse is 31% slower. 24 points are in Work.Next, which ran as Tier-1 before and as Tier-0 now."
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

    def test_a_trace_against_itself(self):
        for name in ("json-default.nettrace.gz", "json-perf.txt.gz", "il2cpp/arena.zip"):
            document = report("explain", SAMPLES / name, "--base", SAMPLES / name)
            self.assertEqual((document["rows"], document["summary"]["comparisons"]), ([], 1))

    def test_a_side_that_only_waits(self):
        waits = self.write("a", Build().work({"Main;System.Threading.Thread.Sleep": 50}).done())
        done = run("explain", waits, "--base", self.write("b", Build().work(STEADY).done()))
        self.assertIn("no working samples", done.stdout)

    def test_two_samplers(self):
        document = report("explain", SAMPLES / "json-perf.txt.gz", "--base", SAMPLES / "json-default.nettrace.gz")
        self.assertIn("explain.samplers-differ", warning_ids(document))
