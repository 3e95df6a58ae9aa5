"""The search and its verdicts, on a stand-in JIT whose times are known."""
import csv
import json
import sys

from tests.support.cli import report, run, warning_ids
from tests.cse.support import SearchTest, by_mask, independent


class Search(SearchTest):
    def test_two_independent_cses_give_four_experiments(self):
        self.prepare(independent([0.5, 1.25], default=3))
        found = self.search("--require-win")
        rows = by_mask(found)
        self.assertEqual(len(found["rows"]), 4)
        for mask, ratio in {3: 1, 0: 1.6, 1: 0.8, 2: 2}.items():
            self.assertAlmostEqual(rows[mask]["ratio"], ratio)
            self.assertEqual((rows[mask]["state"], rows[mask]["code_size"]), ("done", 100 - mask))
        summary = found["summary"]
        self.assertEqual((found["code"], summary["outcome"], summary["mask"], summary["method"]),
                         (0, "win", "00000001", "K.Hot(int[], int, int)"))
        # Once each in the search; then the winner again, in turn with the default.
        self.assertEqual([mask for mask, _, _ in self.launches()], [3, 0, 1, 2] + [3, 1, 1, 3] * 2 + [3, 1])

        effects = report("cse", self.out, "--show", "effects")["rows"]
        self.assertEqual([(round(row["effect"], 6), row["pairs"], row["cost"], row["weighted_uses"],
                           row["in_best"]) for row in effects], [(0.5, 2, 40, 3.5, True), (1.25, 2, 39, 3.5, False)])
        diff = report("cse", self.out, "--diff", "best")["rows"]
        self.assertEqual([(row["change"], row["text"].split()[0]) for row in diff],
                         [("same", "G_M000_IG01:"), ("same", "mov"), ("removed", "mov"), ("added", "idiv")])
        tree = report("cse", self.out, "--show", "tree")["rows"]
        self.assertIn("00000002", json.dumps(tree))

        with open(self.out / "results.csv") as file:
            table = list(csv.reader(file))
        self.assertEqual(",".join(table[0][:9]),
                         "Benchmark,Index,Mask,NumCse,CodeSize,PerfScore,PerfScoreRatio,Perf,PerfRatio")
        self.assertEqual(table[1][:9], ["Kernel", "0", "ffffffff", "2", "97", "", "", "0.6250", "1.000"])
        self.assertEqual({len(row) for row in table}, {len(table[0])})
        alone = by_mask(report("cse", self.out / "results.csv"))
        self.assertEqual({mask: row["ratio"] for mask, row in alone.items()}, {3: 1, 0: 1.6, 1: 0.8, 2: 2})
        for name in ("default.dasm", "00000002.dasm", "00000002.log", "00000002-report.json"):
            self.assertTrue((self.out / "Kernel" / name).stat().st_size, name)

    def test_another_threshold_judges_the_same_timings_again(self):
        table = independent([0.5, 1.25], default=3)
        self.prepare(table)
        self.assertEqual(self.search()["summary"]["outcome"], "win")
        timed = self.timings()
        self.prepare(table, threshold="30%")  # the winner saves 20%
        self.assertEqual((self.search()["summary"]["outcome"], self.timings()), ("no win", timed))

    def test_the_fastest_is_expanded_first_until_the_budget_is_spent(self):
        self.prepare(independent([0.9, 0.7, 0.8], default=0), confirm_launches=1)
        self.search("--budget", 6)
        self.assertEqual([mask for mask, _, _ in self.launches()][:6], [0, 1, 2, 4, 3, 6])
        self.assertEqual(set(self.timings()), {0, 1, 2, 4, 3, 6})

    def test_a_launch_is_stopped_at_code_that_is_known(self):
        table = independent([0.9, 1], default=3)
        table["rows"][2]["code"] = table["rows"][0]["code"]
        self.prepare(table)
        self.hold(2)  # it would never end
        rows = by_mask(self.search())
        self.assertEqual((rows[2]["state"], rows[2]["same_as"]), ("duplicate", "00000000"))
        self.assertNotIn("00000002-report.json", [path.name for path in (self.out / "Kernel").iterdir()])

    def test_a_lucky_first_time_is_no_win(self):
        self.prepare(independent([1, 1], default=3, m1={"times": [700] + [1000] * 20}))
        found = self.search("--require-win")
        self.assertEqual((found["code"], found["summary"]["outcome"]), (1, "no win"))
        self.assertEqual(by_mask(found)[1]["ratio"], 1)

    def test_noise_brings_more_launches_and_no_verdict(self):
        self.prepare(independent([1], default=1, m0={"times": [800, 1100, 850, 1050]}),
                     launches=2, confirm_launches=2)
        found = self.search("--require-win")
        self.assertEqual((found["code"], found["summary"]["outcome"]), (3, "unsure"))
        self.assertEqual(self.timings()[0], 3 * 2 + 3 * 2)
        self.assertLess(found["summary"]["ratio_low"], 0.98)
        self.assertGreater(found["summary"]["ratio_high"], 1)

    def test_a_noisy_machine_that_drifts_gets_a_fresh_default_each_time(self):
        fast, slow = [900, 1100], [2700, 3300]
        self.prepare(independent([1, 1], default=3, m3={"times": slow + fast * 9}, m0={"times": slow + fast * 9},
                                 m1={"times": fast}, m2={"times": fast}), launches=2, noise="50%", confirm_launches=2)
        self.assertEqual({round(row["ratio"], 6) for row in self.search()["rows"]}, {1})

    def test_wrong_results_and_crashes_are_errors_however_fast(self):
        self.prepare(independent([0.1, 0.1], default=0, m1={"result": "41"}, m2={"crashes": True}))
        found = self.search("--require-win")
        rows = by_mask(found)
        self.assertEqual((found["code"], rows[1]["state"], rows[2]["state"]), (3, "error", "error"))
        self.assertIn("other results", rows[1]["error"])
        self.assertIn("134", rows[2]["error"])
        self.assertIsNone(rows[1]["ratio"])
        self.assertIn("cse.experiment-error", warning_ids(found))

    def assertStops(self, *words):
        found = self.search()
        self.assertEqual(found["code"], 3)
        for word in words:
            self.assertIn(word, found["verdicts"][0]["reason"])
            self.assertIn(word, (self.out / "Kernel/error.txt").read_text())
        self.assertEqual(self.launches(), [])

    def test_an_ignored_mask_stops_the_search(self):
        self.prepare({**independent([0.5, 0.5], default=3), "ignores": True})
        self.assertStops("being ignored")

    def test_a_mask_that_leaves_the_code_alone_stops_it_too(self):
        self.prepare(independent([0.5], default=1, m0={"code": "nop"}, m1={"code": "nop"}))
        self.assertStops("being ignored", "mask 0")

    def test_a_shim_that_refuses_stops_it(self):
        self.prepare({**independent([0.5], default=1), "refuses": "it knows only x64"})
        self.assertStops("knows only x64")

    def test_a_shim_that_changes_the_stock_code_stops_it(self):
        self.prepare({**independent([0.5], default=1), "shim_differs": True})
        self.assertStops("stock listing")

    def test_a_method_that_is_not_there(self):
        self.prepare(independent([0.5], default=1))
        self.plan.write_text(self.plan.read_text().replace("K.Hot", "K.Cold"))
        self.assertStops("no optimised code for K.Cold")


class CheckedJit(SearchTest):
    """The stand-in follows the JIT's source, so these show no more than that we do too."""

    def prepare_checked(self, table, **checked):
        self.write("core/libclrjit.so", "JitCSEMask".encode("utf-16-le"))
        for name in ("corerun", "superpmi"):
            self.write(f"core/{name}", f'#!/bin/sh\nexec "{sys.executable}" -SE jit.py "$@"\n').chmod(0o755)
        self.prepare(table, vary="checked", checked={"core_root": "core", **checked}, benchmarks=[
            {"name": "Kernel", "command": ["dotnet", "App.dll"], "method": "K.Hot",
             **({"collection": "diff.mc"} if "superpmi" in checked else {})}])

    def test_the_score_is_shown_and_never_decides(self):
        self.prepare_checked(independent([0.5, 1.25], default=3, m1={"score": 999}, m2={"score": 1}))
        found = self.search()
        self.assertEqual((len(found["rows"]), found["summary"]["mask"]), (4, "00000001"))
        self.assertEqual(by_mask(found)[1]["perf_score"], 999)
        self.assertTrue(by_mask(found)[3]["default"])

    def test_replay_gives_the_listings_and_the_score_screens(self):
        self.prepare_checked(independent([0.5, 1.25], default=3), superpmi="core/superpmi", screen="50%")
        rows = by_mask(self.search())
        self.assertEqual([rows[mask]["state"] for mask in (0, 1, 2)], ["done", "done", "screened"])
        self.assertEqual((self.launches("compile"), len(self.launches("replay"))), ([], 5))
        self.assertEqual(run("experiment", self.out, "--queue", "2").returncode, 0)
        self.assertEqual((by_mask(self.search())[2]["state"], self.timings()[2]), ("done", 1))

    def test_a_release_jit_is_noticed_before_and_after(self):
        self.prepare_checked({**independent([0.5], default=1), "release": True})
        self.assertIn("release JIT", self.search()["verdicts"][0]["reason"])
        self.write("core/libclrjit.so", "JitDisasm")
        self.assertRefused(run("experiment", self.plan, "-o", self.out), "libclrjit.so", "release JIT")


class Knobs(SearchTest):
    def test_sets_combine_unless_they_share_a_variable(self):
        self.prepare({**independent([0.5, 0.8], default=0), "knobs": {"GC": 1, "POOL": 2}}, vary="knobs",
                     knobs=[{"env": {"GC": "a"}}, {"env": {"GC": "b"}}, {"name": "pool", "env": {"POOL": "1"}}],
                     benchmarks=[{"name": "Any", "command": [sys.executable, "-SE", "jit.py"]}])
        found = self.search()
        self.assertEqual({mask: round(row["ratio"], 6) for mask, row in by_mask(found).items()},
                         {0: 1, 1: 0.5, 2: 0.5, 4: 0.8, 5: 0.4, 6: 0.4})
        self.assertEqual([row["name"] for row in report("cse", self.out, "--show", "effects")["rows"]],
                         ["GC=a", "GC=b", "pool"])

    def test_jit_knobs_that_change_no_code_are_not_ranked(self):
        self.prepare(independent([0.5], default=0), vary="knobs", knobs=[{"env": {"DOTNET_JitNoCSE": "1"}}])
        self.assertIn("being ignored", self.search()["verdicts"][0]["reason"])
        self.assertEqual(self.launches(), [])


class Plans(SearchTest):
    def test_mistakes_are_named_and_leave_no_folder(self):
        for settings, words in [
                ({"vary": None}, ["vary", "shim"]), ({"budjet": 3}, ['did you mean "budget"']),
                ({"experiment_plan": 2}, ["newer clrlens"]), ({"budget": 1}, ["at least 2"]),
                ({"vary": "knobs"}, ["go together"]), ({"threshold": 0.02}, ["percentage"]),
                ({"providers": "App:not-hex"}, ['"providers"', "hexadecimal"]),
                ({"benchmarks": [{"name": "a"}]}, ["benchmark 1", "command"]),
                ({"benchmarks": [{"name": "a", "command": ["{build}/a"]}]}, ["{build}"]),
                ({"runners": [{"prefix": ["env"], "clrlens": "a; b"}]}, ["runner 1", "clrlens"])]:
            with self.subTest(settings):
                self.prepare({}, **settings)
                self.assertRefused(run("experiment", self.plan, "-o", self.out), "plan.json", *words)
                self.assertFalse(self.out.exists())

    def test_providers_are_spelt_in_full_for_the_profile(self):
        command = ["sh", "-c", "echo $DOTNET_EventPipeConfig >providers"]
        self.prepare({}, providers="App", benchmarks=[{"name": "a", "command": command}])
        run("experiment", self.plan, "-o", self.out)
        self.assertEqual((self.folder / "providers").read_text().split(",")[-1], "App:0xFFFFFFFFFFFFFFFF:5\n")

    def test_a_folder_of_other_files_is_left_alone(self):
        self.prepare({})
        self.assertRefused(run("experiment", self.plan, "-o", self.folder), "other files")

    def test_a_name_is_neither_a_path_nor_a_formula(self):
        name = '=../a,"b"'
        self.prepare(independent([0.5], default=1))
        self.plan.write_text(self.plan.read_text().replace('"Kernel"', json.dumps(name)))
        self.assertEqual(self.search()["rows"][0]["benchmark"], name)
        self.assertEqual(len(list(self.folder.glob("**/default.dasm"))), len(list(self.out.glob("*/default.dasm"))))
        with open(self.out / "results.csv") as file:
            self.assertEqual(next(csv.DictReader(file))["Benchmark"], "'" + name)
