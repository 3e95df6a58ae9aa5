"""Verdicts, pairing, pooling and history, on reports with planted changes."""
from tests.support import bdn
from tests.support.cli import SAMPLES, FileTest, report, run, warning_ids


def steady(method, ns, launches=5, seed=0, **details):
    return bdn.case(method, bdn.launches(launches, ns, seed), **details)


def changes(document):
    return {row["name"].removeprefix("Lab.Suite."): row["change"] for row in document["rows"]}


def statuses(document):
    return {verdict["id"]: verdict["status"] for verdict in document["verdicts"]}


class Comparing(FileTest):
    def compare(self, base, subject, *options, **host):
        return report("bench", self.write("new.json", bdn.text(*subject, **host)),
                      "--base", self.write("old.json", bdn.text(*base)), *options)

    def test_every_change_with_what_needs_a_look_first(self):
        base = [steady(name, 1000, seed=1) for name in "Same Edge Up Down Broke Gone".split()]
        subject = [steady("Same", 1000), steady("Edge", 1050), steady("Up", 1300),
                   steady("Down", 500), bdn.case("Broke", None), steady("New", 1000)]
        document = self.compare(base, subject)
        self.assertEqual(list(changes(document).items()),
                         [("Up", "slower"), ("Broke", "failed"), ("Gone", "removed"),
                          ("Down", "faster"), ("Edge", "unsure"), ("New", "added"), ("Same", "same")])
        self.assertEqual(statuses(document), {"bench.time": "fail"})
        up, broke = document["rows"][:2]
        self.assertTrue(1.25 < up["ratio_low"] < 1.3 < up["ratio_high"] < 1.35, up)
        self.assertEqual((broke["median_ns"], broke["ratio"], broke["launches"]), (None, None, 0))
        self.assertGreater(document["rows"][4]["launches_needed"], 5)

    def test_open_cases_are_inconclusive_until_accepted(self):
        base = [steady("Kept", 1000, seed=1), steady("Open", 1000, seed=1)]
        for kind, extra in (("failed", [bdn.case("Open", None)]), ("removed", []),
                            ("unsure", [steady("Open", 1050)])):
            subject = [steady("Kept", 1000), *extra]
            for accepted in ("failed", "removed", "unsure"):
                self.assertEqual(self.compare(base, subject, "--accept", accepted)["status"],
                                 "pass" if accepted == kind else "inconclusive")

    def test_added_and_faster_cases_pass(self):
        document = self.compare([steady("A", 1000)], [steady("A", 500), steady("B", 9)])
        self.assertEqual(document["status"], "pass")

    def test_nothing_to_compare_never_passes(self):
        a, b = [steady("A", 1000)], [steady("B", 1000)]
        for document in (self.compare(a, b, "--accept", "removed"), self.compare([], a),
                         self.compare(a, a, "--filter", "nothing"), self.compare(a, a, "--job", "x"),
                         self.compare([bdn.case("A", None)], a, "--accept", "failed"),
                         report("bench", self.write("a.json", bdn.text(*a)),
                                "--base", SAMPLES / "json-default.nettrace.gz")):
            self.assertEqual(document["status"], "inconclusive")

    def test_the_threshold_holds_in_the_overview_too(self):
        self.assertEqual(self.compare([steady("A", 1000)], [steady("A", 1100)])["status"], "fail")
        for command in ("bench", "overview"):
            document = report(command, self.folder / "new.json", "--base", self.folder / "old.json",
                              "--threshold", "20%")
            self.assertEqual(document["status"], "pass")

    def test_one_launch(self):
        base = [steady("A", 1000, 1, seed=1)]
        document = self.compare(base, [steady("A", 1150, 1)])
        self.assertEqual(changes(document), {"A": "unsure"})
        self.assertIn("bench.one-launch", warning_ids(document))
        self.assertRegex(document["verdicts"][0]["reason"], r"about \d+ launches")
        self.assertEqual(self.compare(base, [steady("A", 1500, 1)])["status"], "fail")
        self.assertEqual(self.compare(base, [steady("A", 1150, 1)], "--launch-noise", 1)["status"],
                         "fail")

    def test_the_noise_floor(self):
        def judge(old, new, *options):
            return self.compare([bdn.case("A", [[old] * 9] * 5)], [bdn.case("A", [[new] * 9] * 5)],
                                *options)["rows"][0]
        for old, new, change in ((0, 0, "same"), (0, 0.4, "same"), (0.1, 0.8, "same"),
                                 (3, 3.5, "same"), (0, 4, "slower"), (0.2, 1.9, "slower"),
                                 (4, 0, "faster")):
            self.assertEqual(judge(old, new)["change"], change, (old, new))
        self.assertIsNone(judge(0, 4)["ratio"])
        self.assertAlmostEqual(judge(0.1, 0.8)["ratio"], 8)
        self.assertEqual(judge(3, 3.5, "--noise-floor", 0)["change"], "slower")

    def test_a_change_in_the_slow_tail_is_flagged(self):
        times = [[value * (2 if at % 5 == 0 else 1) for at, value in enumerate(launch)]
                 for launch in bdn.launches(5, 1000, seed=1)]
        document = self.compare([steady("A", 1000)], [bdn.case("A", times)])
        self.assertEqual(changes(document), {"A": "same"})
        self.assertIn("bench.tail", warning_ids(document))
        self.assertNotIn("bench.tail",
                         warning_ids(self.compare([steady("A", 1000)], [steady("A", 2000)])))

    def test_allocations_have_their_own_gate(self):
        def gate(old, new, *options):
            found = statuses(self.compare([steady("A", 1000, seed=1, allocated=old)],
                                          [steady("A", 1000, allocated=new)], *options))
            self.assertEqual(found["bench.time"], "pass")
            return found.get("bench.allocations")
        self.assertEqual([gate(0, 24), gate(0, 1), gate(1000, 1100), gate(1000, 1200), gate(99, 0)],
                         ["fail", "pass", "pass", "fail", "pass"])
        self.assertEqual(gate(1000, 1008, "--alloc-threshold", 0), "fail")
        self.assertEqual(gate(1000, None), "inconclusive")
        self.assertEqual(gate(None, None, "--alloc-threshold", 1), "inconclusive")
        self.assertIsNone(gate(None, None))
        self.assertIsNone(gate(0, 24, "--accept", "allocations"))

    def test_jobs_pair_by_their_settings(self):
        base = [steady("A", 1000, job="Job-AAAAAA(Server=True, LaunchCount=5)"),
                steady("A", 3000, job="Job-BBBBBB(Server=False, IterationCount=9)"),
                steady("A", 5000, job="Job-CCCCCC(Jit=Old)")]
        subject = [steady("A", 3000, seed=1, job="Job-AAAAAA(Server=False, IterationCount=15)"),
                   steady("A", 1000, 7, job="Job-DDDDDD(Server=True, LaunchCount=7)"),
                   steady("A", 5000, job="Job-EEEEEE(Jit=New)")]
        self.assertEqual([row["change"] for row in self.compare(base, subject)["rows"]],
                         ["removed", "added", "same", "same"])
        self.assertEqual(changes(self.compare(base, subject, "--job", "Job-DDDDDD")), {"A": "same"})

    def test_a_different_setting_is_flagged(self):
        base, subject = [steady("A", 1000, seed=1)], [steady("A", 1000)]
        self.assertEqual(warning_ids(self.compare(base, subject)), set())
        for host, warning in (({"ProcessorName": "Two"}, "bench.machine"),
                              ({"RuntimeVersion": ".NET 9.0.0"}, "bench.runtime")):
            self.assertEqual(warning_ids(self.compare(base, subject, **host)), {warning})
        self.assertEqual(warning_ids(self.compare(base, [steady("A", 1000, job="X(Server=True)")])),
                         {"bench.job"})
        self.assertEqual(warning_ids(self.compare(base, base)), {"bench.both-sides"})

    def test_two_jobs_of_one_report(self):
        path = self.write("jobs.json", bdn.text(
            steady("A", 1000, job="PGO"), steady("A", 2000, job="NoPGO"), steady("A", 500, job="Aot")))
        rows = report("bench", path, "--base-job", "pgo")["rows"]
        self.assertEqual([(row["job"], row["change"]) for row in rows],
                         [("NoPGO", "slower"), ("Aot", "faster")])
        self.assertEqual(report("bench", path, "--base-job", "pgo", "--job", "aot")["status"], "pass")
        self.assertRefused(run("bench", path, "--base-job", "G"), "more than one", "PGO, NoPGO, Aot")
        self.assertRefused(run("bench", path, "--base-job", "Z"), "no job")

    def test_the_recorded_revisions(self):
        arguments = ("bench", SAMPLES / "bench/orders-after.json.gz",
                     "--base", SAMPLES / "bench/orders-before.json.gz")
        for name, change in changes(report(*arguments)).items():
            self.assertIn(change, ["slower"] if "Total" in name else
                          ["faster"] if "Find" in name else ["same", "unsure"])
        comment = run(*arguments, "--format", "md").stdout
        self.assertIn("**fail** `bench.time`", comment)
        self.assertRegex(comment, r"\n\| slower \|.*\| Orders.Total\(Count: 100\) \|\n")


class Pooling(FileTest):
    def test_reports_are_replicates_and_copies_count_once(self):
        for run_number in range(4):
            for side, ns in (("old", 1000), ("new", 1150)):
                self.write(f"{side}/{run_number}.json", bdn.text(steady("A", ns, 1, run_number)))
        self.write("new/copy.json", (self.folder / "new/0.json").read_bytes())
        document = report("bench", self.folder / "new", self.folder / "new/1.json",
                          "--base", self.folder / "old")
        row, = document["rows"]
        self.assertEqual((row["launches"], row["base_launches"], row["change"]), (4, 4, "slower"))
        self.assertEqual([shown["side"] for shown in document["inputs"]],
                         ["subject"] * 4 + ["base"] * 4)
        self.assertEqual(warning_ids(document), {"bench.repeated"})

    def test_of_two_exports_the_full_one_is_kept(self):
        self.write("brief.json", bdn.text(steady("A", 1000, full=False)))
        self.write("full.json", bdn.text(steady("A", 1000)))
        self.assertEqual(report("bench", self.folder)["rows"][0]["launches"], 5)

    def test_a_failure_in_one_replicate_is_not_hidden(self):
        self.write("new/1.json", bdn.text(steady("A", 1000)))
        self.write("new/2.json", bdn.text(bdn.case("A", None)))
        base = self.write("old.json", bdn.text(steady("A", 1000, seed=1)))
        self.assertEqual(changes(report("bench", self.folder / "new", "--base", base)),
                         {"A": "failed"})

    def test_subject_and_baseline_choose_among_the_inputs(self):
        for name, ns in (("first", 1000), ("second", 2000), ("third", 4000)):
            self.write(f"{name}.json", bdn.text(steady("A", ns)))
        row, = report("bench", self.folder, "--subject", "third", "--baseline", "first")["rows"]
        self.assertAlmostEqual(row["ratio"], 4, delta=0.1)

    def test_groups_and_sorting(self):
        path = self.write("report.json", bdn.text(
            *(steady("A", size, 1, kind=kind, size=size) for kind in "YX" for size in (100, 20))))
        self.assertEqual([row["parameter"] for row in report("bench", path, "--sort",
                                                             "parameter")["rows"]], [20, 20, 100, 100])
        self.assertEqual([row["class"] for row in report("bench", path, "--sort", "class")["rows"]],
                         ["Lab.X", "Lab.X", "Lab.Y", "Lab.Y"])
        for grouping, names in (("class", ["Lab.Y", "Lab.X"]), ("method", ["Lab.Y.A", "Lab.X.A"]),
                                ("parameter", ["size=100", "size=20"]), ("job", ["DefaultJob"])):
            rows = report("bench", path, "--group", grouping)["rows"]
            self.assertEqual([row["name"] for row in rows if row["depth"] == 0], names)
            self.assertEqual(sum(row["depth"] for row in rows), 4)

    def test_history_goes_by_date_and_marks_each_step(self):
        for day in range(1, 19):
            self.write(f"{day}.json", bdn.text(
                steady("Flat", 1000, 1, day), steady("Pulse", 1200 if 7 <= day <= 12 else 1000, 1, day),
                title=f"Lab-202601{day:02}-120000"))
        rows = report("bench", self.folder, "--history")["rows"]
        self.assertEqual([(row["name"], row["steps"]) for row in rows if row["depth"] == 0],
                         [("Lab.Suite.Pulse", 2), ("Lab.Suite.Flat", 0)])
        self.assertEqual([(row["date"], row["step"]) for row in rows if row["depth"] and row["step"]],
                         [("2026-01-07T12:00:00", "slower"), ("2026-01-13T12:00:00", "faster")])
        self.assertIn("bench.step", warning_ids(report("bench", self.folder)))

    def test_the_recorded_history_steps_with_the_second_revision(self):
        row = report("bench", SAMPLES / "bench/history", "--history")["rows"][0]
        self.assertEqual((row["steps"], row["step"]), (1, "slower"))
        self.assertTrue(row["step_report"].endswith("run-6.json.gz"))
