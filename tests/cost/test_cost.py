"""Lists, trees, scopes, diffs and exports, on traces whose content is known by construction."""
import collections
import json
import random

from tests.support import nettrace as nt
from tests.support.cli import FileTest, report, run, warning_ids

SLEEP = "System.Threading.Thread.Sleep(int32)"
POLL = "System.Threading.Thread.PollGC()"


def short(row):
    return row["name"].removeprefix("App.Work.").removesuffix("()")


def shop():
    return nt.Program().run("Main;Parse;Read", 5).run("Main;Parse", 2).run("Main;Write;Read", 3).run("Main;Walk;Walk;Walk", 1)


class CostTest(FileTest):
    def cost(self, program, *options):
        return report("cost", self.write("t", program.done()), *options)

    def flat(self, program, *options):
        return {short(row): (row["self"], row["total"]) for row in self.cost(program, *options)["rows"]}

    def tree(self, program, *options):
        return [(row["depth"], short(row), row["total"]) for row in self.cost(program, *options)["rows"]]


class Views(CostTest):
    def test_the_list_counts_recursion_once(self):
        self.assertEqual(list(self.flat(shop()).items()), [("Read", (8, 8)), ("Parse", (2, 7)), ("Walk", (1, 1)), ("Main", (0, 11)), ("Write", (0, 3))])
        row = self.cost(shop())["rows"][1]
        self.assertEqual((row["module"], row["self_share"], row["total_share"]), ("App", 2 / 11, 7 / 11))
        self.assertEqual(list(self.flat(shop(), "--sort", "total", "--top", 2)), ["Main", "Read"])

    def test_trees(self):
        self.assertEqual(self.tree(shop(), "--tree"), [(0, "Main", 11), (1, "Parse", 7), (2, "Read", 5), (1, "Write", 3), (2, "Read", 3), (1, "Walk", 1), (2, "Walk", 1), (3, "Walk", 1)])
        self.assertEqual(self.tree(shop(), "--bottom-up", "--depth", 1), [(0, "Read", 8), (1, "Parse", 5), (1, "Write", 3), (0, "Parse", 2), (1, "Main", 2), (0, "Walk", 1), (1, "Walk", 1)])
        self.assertEqual(self.tree(shop(), "--tree", "--filter", "Write"), [(0, "Main", 3), (1, "Write", 3), (2, "Read", 3)])

    def test_callers_and_callees(self):
        self.assertEqual(self.tree(shop(), "--callers", "Read"), [(0, "Read", 8), (1, "Parse", 5), (2, "Main", 5), (1, "Write", 3), (2, "Main", 3)])
        self.assertEqual(self.tree(shop(), "--callers", "Walk"), [(0, "Walk", 1), (1, "Main", 1)])
        self.assertEqual(self.tree(shop(), "--callees", "Parse"), [(0, "Parse", 7), (1, "Read", 5)])
        self.assertIn("cost.no-match", warning_ids(self.cost(shop(), "--callers", "Absent")))

    def test_fold_and_hide(self):
        self.assertEqual(self.flat(shop(), "--fold", "Read", "--fold", "Walk"), {"Parse": (7, 7), "Write": (3, 3), "Main": (1, 11)})
        self.assertEqual(self.flat(shop(), "--fold", "Parse")["Main"], (2, 11))
        self.assertEqual(self.flat(shop(), "--fold", "*"), {"[folded]": (11, 11)})
        summary = self.cost(shop(), "--hide", "Parse")["summary"]
        self.assertEqual((summary["total"], summary["hidden"]), (4, 7))

    def test_tiers_versions_and_groups(self):
        def program():
            made = nt.Program().run("Main;Lib.Json.Parse", 3).run("Main", 1).module(2, "Lib")
            made.listed(made.addresses["Lib.Json.Parse"], "Lib.Json.Parse", 0x900000)
            return made.sample(5, 0x900004, made.address("Main"))
        rows = self.cost(program(), "--depth", 1, "--filter", "Parse")["rows"]
        self.assertEqual([(r["depth"], r["tier"], r["tiers"], r["self"]) for r in rows], [(0, "tier1", "r2r=1 tier1=3", 4), (1, "tier1", "tier1=3", 3), (1, "r2r", "r2r=1", 1)])
        self.assertEqual(self.flat(program(), "--group", "tier"), {"Tier-1": (4, 5), "R2R": (1, 1)})
        self.assertEqual(self.flat(program(), "--group", "namespace"), {"Lib": (4, 4), "App": (1, 5)})
        self.assertEqual(self.tree(program(), "--group", "module", "--tree"), [(0, "App", 5)])

    def test_generated_code_reads_as_its_source_unless_raw(self):
        def program():
            return nt.Program().run("App.Shop+<Load>d__2.MoveNext;App.Shop+<>c.<Sum>b__1_0", 2)
        self.assertEqual(set(self.flat(program())), {"App.Shop.Load [state machine]", "App.Shop.Sum [lambda]"})
        self.assertIn("App.Shop.<Load>d__2.MoveNext", self.flat(program(), "--raw"))


class Honesty(CostTest):
    def program(self):
        made = nt.Program().run(f"Idle;{SLEEP}", 18, state=nt.EXTERNAL, thread=2).run(f"Main;Copy;{POLL}", 4, state=nt.EXTERNAL)
        made.run(f"Idle;{SLEEP}", state=nt.MANAGED, thread=2).run(f"Idle;{SLEEP};{POLL}", thread=2)
        return made.run("Main;Native", 2, state=nt.EXTERNAL)

    def test_waits_are_set_apart_and_polls_charged_to_no_method(self):
        self.assertEqual(self.flat(self.program()), {"[running method unknown]": (4, 4), "Native": (2, 2), "Main": (0, 6)})
        text = run("cost", self.folder / "t").stdout
        for words in ("6 samples of thread time", "76.9% of all samples, as blocked", "running method is unknown in 66.7% of the samples"):
            self.assertIn(words, text)
        self.assertEqual(self.flat(self.program(), "--waits")["Idle"], (0, 20))
        raw = self.flat(self.program(), "--raw")
        self.assertEqual((raw["System.Threading.Thread.Sleep(int)"], raw["Copy"]), ((19, 20), (0, 4)))

    def test_an_asynchronous_wait_is_work(self):
        program = nt.Program()
        for member, count in (("Wait(int32)", 7), ("WaitAsync(int32)", 3), ("WaitUntilCountOrTimeoutAsync()", 2)):
            program.run(f"Main;System.Threading.SemaphoreSlim.{member}", count)
        self.assertEqual(self.flat(program)["Main"], (0, 5))

    def test_parentheses_within_a_native_name_are_not_its_parameters(self):
        names = {"game::(anonymous namespace)::step(int)": 5, "std::function<void (int)>::swap(bool)": 3, "main(int)": 1}
        path = self.write("t.folded", "".join(f"start;{name} {count}\n" for name, count in names.items()))
        for pattern, expected in (("step", [5]), ("swap", [3]), ("bool", []), ("(bool)", [3])):
            self.assertEqual([row["self"] for row in report("cost", path, "--filter", pattern)["rows"]], expected, pattern)

    def test_what_has_no_name_is_a_marked_row_with_a_cause(self):
        document = self.cost(nt.Program().run("Main;?", 2).run(";".join(["Deep"] * 100), 1).sample(5))
        rows = {row["name"]: row for row in document["rows"]}
        self.assertEqual([(rows[name]["kind"], rows[name]["total_share"]) for name in ("[unresolved]", "[stack cut]", "[no stack]")], [("unresolved", 0.5), ("marker", 0.25), ("marker", 0.25)])
        self.assertIn("100 frames", rows["[stack cut]"]["cause"])
        self.assertEqual((document["summary"]["unresolved_share"], document["summary"]["cut_share"]), (0.5, 0.25))

    def test_no_samples_names_the_provider(self):
        self.assertIn("Microsoft-DotNETCore-SampleProfiler", run("cost", self.write("t", nt.Program().done())).stdout)


class Scopes(CostTest):
    @staticmethod
    def marked(*marks):
        """One sample every 10 ms up to 100. A mark is (name, time) and perhaps a thread and an activity."""
        program = nt.Program()
        for time in range(10, 101, 10):
            program.run("Main", time=time, thread=1 + time // 10 % 2)
        for name, time, *rest in marks:
            program.event("Mine", 1 + name.endswith("Stop"), time, name=name, **dict(zip(("thread", "activity"), rest)))
        return program

    def scoped(self, marks, *options):
        document = self.cost(self.marked(*marks), *options)
        return document["summary"]["total"], " ".join(warning["text"] for warning in document["warnings"])

    def test_thread_and_time(self):
        self.assertEqual(self.scoped([], "--thread", 2, "--from", "25ms", "--to", "0.075s"), (3, ""))
        self.assertRefused(run("cost", self.folder / "t", "--thread", 9), "no thread matches '9'", "1, 2")
        self.assertRefused(run("cost", self.folder / "t", "--process", "nginx"), "app 42")
        self.assertRefused(run("cost", self.folder / "t", "--from", "9s"), "past its end")
        self.assertEqual([(r["thread"], r["self"]) for r in report("cost", self.folder / "t", "--threads")["rows"]], [(1, 5), (2, 5)])

    def test_an_interval_is_all_its_occurrences(self):
        marks = [("GoStart", 15), ("GoStop", 35), ("GoStart", 75), ("GoStop", 85)]
        self.assertEqual(self.scoped(marks, "--interval", "go"), (3, ""))
        self.assertEqual(self.scoped(marks, "--interval", "Mine/Go", "--from", 25), (2, ""))
        self.assertRefused(run("cost", self.folder / "t", "--interval", "Gone"), "Mine/Go")

    def test_of_intervals_that_differ_in_case_the_one_that_was_typed_is_meant(self):
        marks = [("goStart", 15), ("goStop", 25), ("GoStart", 35), ("GoStop", 65)]
        for name, samples in (("Mine/go", 1), ("Mine/Go", 3), ("go", 1), ("Go", 3)):
            self.assertEqual(self.scoped(marks, "--interval", name), (samples, ""), name)
        self.assertRefused(run("cost", self.folder / "t", "--interval", "mine/GO"), "more than one")

    def test_faulty_marks_are_reported_and_never_guessed(self):
        good = [("GoStart", 15), ("GoStop", 25)]
        for faulty, words in [([("GoStart", 55)], "1 unpaired mark"), ([("GoStop", 55)], "1 unpaired mark"),
                              ([("GoStart", 45), ("GoStart", 55), ("GoStop", 65), ("GoStop", 75)], "4 overlapping marks"),
                              ([("GoStart", 500), ("GoStop", 600)], "outside the sampled time")]:
            total, warnings = self.scoped(good + faulty, "--interval", "Go")
            self.assertEqual(total, 1)
            self.assertIn(words, warnings)
            self.assertRefused(run("cost", self.write("only", self.marked(*faulty).done()), "--interval", "Go"), words)

    def test_overlaps_pair_up_by_activity_or_thread(self):
        for first, second in (((1, 7), (1, 8)), ((1,), (2,))):
            total, warnings = self.scoped([("GoStart", 15, *first), ("GoStart", 25, *second), ("GoStop", 35, *first), ("GoStop", 45, *second)], "--interval", "Go")
            self.assertEqual(total, 3)
            self.assertIn("merged", warnings)


class DiffAndExport(CostTest):
    def test_changes_as_share_and_amount(self):
        base = self.write("base", nt.Program().run("Main;Parse", 6).run("Main;Old", 4).done())
        def now():
            return nt.Program().run("Main;Parse", 18).run("Main;New", 2)
        rows = self.cost(now(), "--base", base)["rows"]
        self.assertEqual([(short(r), r["change"], r["delta_self"], round(r["delta_self_share"], 9)) for r in rows],
                         [("Old", "removed", -4, -0.4), ("Parse", "both", 12, 0.3), ("New", "added", 2, 0.1), ("Main", "both", 0, 0)])
        for mode, expected in (("--tree", [("Main", 10), ("Old", -4), ("Parse", 12), ("New", 2)]), ("--bottom-up", [("Old", -4), ("Main", -4), ("Parse", 12), ("Main", 12), ("New", 2), ("Main", 2)])):
            self.assertEqual([(short(r), r["delta_total"]) for r in self.cost(now(), "--base", base, mode)["rows"]], expected)

    def test_folded_and_speedscope_hold_the_stacks(self):
        expected = {"Main;Parse;Read": 5, "Main;Parse": 2, "Main;Write;Read": 3, "Main;Walk;Walk;Walk": 1}
        def plain(names):
            return ";".join(short({"name": name}) for name in names)
        path = self.write("t", shop().done())
        lines = [line.rpartition(" ") for line in run("cost", path, "--format", "folded").stdout.splitlines()]
        self.assertEqual({plain(stack.split(";")): int(count) for stack, _, count in lines}, expected)
        self.assertEqual(run("cost", path, "--format", "folded", "--filter", "Write").stdout.count("\n"), 1)
        document = json.loads(run("cost", path, "--format", "speedscope").stdout)
        profile, frames = document["profiles"][0], document["shared"]["frames"]
        self.assertEqual({plain(frames[i]["name"] for i in stack): weight for stack, weight in zip(profile["samples"], profile["weights"], strict=True)}, expected)
        self.assertRefused(run("coverage", path, "--format", "pprof"), "clrlens cost")


class Properties(CostTest):
    def test_self_sums_to_the_total_under_every_fold_and_scope(self):
        """Seeded. The expected figures come from counting the generated samples directly."""
        rng = random.Random(20260101)
        names = [f"N{space}.T{kind}.M{space}{kind}{n}" for space in range(2) for kind in range(2) for n in range(2)]
        for _ in range(6):
            samples = [(rng.choices(names, k=rng.randint(1, 7)), rng.randint(1, 100), rng.randint(1, 3), rng.choice(["", "", "", SLEEP])) for _ in range(300)]
            program = nt.Program()
            for stack, time, thread, leaf in samples:
                program.run(";".join(stack + [leaf] * bool(leaf)), time=time, thread=thread, state=nt.EXTERNAL)
            path = self.write("t", program.done())
            for _ in range(15):
                folds, hides = rng.sample(names, rng.randint(0, 4)), rng.sample(names, rng.randint(0, 1))
                start, end, only = rng.randint(0, 50), rng.randint(50, 100), rng.choice([None, 1, 2])
                group = rng.choice([None, "namespace", "type"])
                options = ["--from", start, "--to", end] + ["--thread", only] * bool(only) + ["--group", group] * bool(group)
                options += [word for name in folds for word in ("--fold", name)] + [word for name in hides for word in ("--hide", name)]
                own, total = collections.Counter(), collections.Counter()
                for stack, time, thread, leaf in samples:
                    if leaf != SLEEP and start <= time <= end and only in (None, thread) and not set(hides) & set(stack):
                        kept = [{None: name + "()", "namespace": name[:2], "type": name[:5]}[group] for name in stack if name not in folds] or ["[folded]"]
                        own[kept[-1]] += 1
                        total.update(set(kept))
                document = report("cost", path, *options)
                self.assertEqual({r["name"]: (r["self"], r["total"]) for r in document["rows"]}, {name: (own[name], total[name]) for name in total}, options)
                tree = report("cost", path, *options, rng.choice(["--tree", "--bottom-up"]))
                for page in (document, tree):
                    self.assertEqual((sum(row["self"] for row in page["rows"]), page["summary"]["total"]), (own.total(),) * 2, options)
