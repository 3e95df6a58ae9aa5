"""Evidence that must not pass, each beside the ordinary comparison that looks like it."""
import gzip
import json
import os
import shutil
import tarfile
from datetime import datetime, timezone
from pathlib import Path

from tests.support import bdn
from tests.support.cli import SAMPLES, FileTest, report, run, warning_ids


def steady(ns=1000, seed=0, launches=5, method="A", **details):
    return bdn.case(method, bdn.launches(launches, ns, seed), **details)


def table(*rows, header="workload,time_ms"):
    return "\n".join([header, *rows]) + "\n"


def timed(name, *times):
    return [f"{name},{time}" for time in times]


class Comparison(FileTest):
    def compare(self, base, subject, *options):
        return report("bench", self.write("new", subject), "--base", self.write("old", base), *options)

    def folders(self, *options):
        return report("bench", self.folder / "new", "--base", self.folder / "old", *options)

    def assertOpen(self, document, *words):
        self.assertEqual({verdict["status"] for verdict in document["verdicts"]}, {"inconclusive"}, document["verdicts"])
        for word in words:
            self.assertIn(word, document["verdicts"][0]["reason"])


class TypicalIteration(Comparison):
    @staticmethod
    def split(launches, fast, typical, seed=1):
        """Five of fifteen iterations take one time, and ten the other."""
        return bdn.text(bdn.case("A", [[value * (typical if at % 3 else fast) for at, value in enumerate(launch)]
                                       for launch in bdn.launches(launches, 1000, seed)]))

    def test_the_medians_must_agree_with_the_quartiles(self):
        for launches, fast, typical, change in ((5, 1, 3, "slower"), (10, 1, 1.1, "slower"), (5, 0.5, 3, "slower"), (3, 1, 3, "unsure"),
                                                (3, 0.5, 3, "unsure"), (5, 1, 1.02, "same"), (5, 0.5, 1, "faster")):
            with self.subTest(launches=launches, fast=fast, typical=typical):
                row, = self.compare(bdn.text(steady(launches=launches)), self.split(launches, fast, typical))["rows"]
                self.assertEqual(row["change"], change)
                self.assertAlmostEqual(row["ratio"], typical if typical > 1.05 else fast, delta=0.05)

    def test_a_typical_iteration_that_became_faster_passes(self):
        document = self.compare(self.split(5, 1, 3), bdn.text(steady()))
        self.assertEqual((document["status"], document["rows"][0]["change"]), ("pass", "faster"))


class Summaries(Comparison):
    @staticmethod
    def summary(**statistics):
        return bdn.text({**bdn.case("A", None), "Statistics": statistics})

    def test_a_figure_that_is_not_given_is_unknown(self):
        for name, given, wanted in (("mean", {"Mean": 2000}, (2000, None, None)), ("median", {"Mean": 2000, "Median": 1500}, (2000, 1500, None))):
            path = self.write(name, self.summary(**given))
            for options in ((), ("--history",)):
                row = report("bench", path, *options)["rows"][0]
                self.assertEqual((row["mean_ns"], row["median_ns"], row["quartile_ns"]), wanted)
                self.assertNotRegex(run("bench", path, "--detail", *options).stdout, r"\bnan\b|failed")
        self.assertIn("takes a mean of 2.00 us", run("overview", self.folder / "mean").stdout)

    def test_a_mean_is_compared_with_a_mean(self):
        for number in range(5):
            self.write(f"old/{number}.json", self.summary(Mean=1000 + number))
        # The quartile and the median are half the base's mean, and the mean is twice it.
        self.write("new/0.json", bdn.text(bdn.case("A", [[500 + launch] * 3 + [6500] for launch in range(5)])))
        document = self.folders()
        self.assertEqual((document["status"], round(document["rows"][0]["ratio"], 1)), ("fail", 2))
        self.assertIn("comparing means", document["verdicts"][0]["reason"])

    def test_noise_is_called_assumed_only_where_it_was(self):
        five = timed("A", 100, 101, 99, 102, 98)
        for base, subject, options, assumed in ((five, timed("A", 110), (), None), (five, timed("A", 110), ("--launch-noise", 40), "40%"),
                                                (timed("A", 100, 130), timed("A", 300, 390), (), "10%"),
                                                (five, timed("A", 110, 111, 112), ("--launch-noise", 40), None)):
            done = run("bench", self.write("new", table(*subject)), "--base", self.write("old", table(*base)), *options)
            if assumed:
                self.assertIn(f"{assumed} noise assumed", done.stdout)
            else:
                self.assertNotIn("assumed", done.stdout + done.stderr)


class NoBase(Comparison):
    def test_a_gate_option_without_a_base_is_inconclusive(self):
        path = self.write("new.json", bdn.text(steady()))
        for option in (("--threshold", 2), ("--alloc-threshold", 0), ("--accept", "unsure"), ("--noise-floor", 2), ("--launch-noise", 20)):
            for command in ("bench", "overview"):
                self.assertOpen(report(command, path, *option), "no baseline", "--base")
        self.assertEqual(run("bench", path, "--threshold", 2).returncode, 3)
        for options in ((), ("--history", "--threshold", 2)):
            self.assertEqual(report("bench", path, *options)["status"], "none")

    def test_a_side_that_holds_only_a_trace(self):
        path, trace = self.write("a.json", bdn.text(steady())), SAMPLES / "json-default.nettrace.gz"
        self.assertOpen(report("bench", path, trace, "--baseline", 2), "no benchmark has times in both")
        self.assertOpen(report("overview", trace, "--base", path), "only the baseline")


class BothSides(Comparison):
    def test_a_report_against_itself_or_a_copy(self):
        text = bdn.text(steady(allocated=24), bdn.case("Empty", [[0] * 9] * 5))
        path = self.write("a.json", text)
        copies = (path, self.write("copy.json.gz", gzip.compress(text.encode())),
                  self.write("retitled.json", bdn.text(steady(allocated=24), title="Other")),
                  self.write("brief.json", bdn.text(steady(allocated=24, full=False))),
                  self.write("other-job.json", bdn.text(steady(allocated=24, job="Renamed"))))
        for copy in copies:
            self.assertOpen(report("bench", path, "--base", copy, "--accept", "unsure"), "same measurements", "a.json")
        self.assertOpen(report("bench", path, copies[2], "--subject", 1, "--baseline", 1), "same measurements")

    def test_replicates_that_overlap(self):
        paths = [self.write(f"runs/{number}.json", bdn.text(steady(seed=number))) for number in range(4)]
        self.assertOpen(report("bench", self.folder / "runs", "--base", paths[0]), "0.json")
        self.assertOpen(report("bench", paths[3], "--base", self.folder / "runs"), "3.json")
        self.assertOpen(report("bench", *paths[:2], "--base", paths[1], "--base", paths[2]), "1.json")
        self.assertEqual(report("bench", *paths[:2], "--base", paths[2], "--base", paths[3])["status"], "pass")

    def test_a_table_that_was_copied_sorted_or_appended_to(self):
        rows = timed("A", 100.1, 100.4, 99.8, 100.2, 99.9)
        for base, subject in ((rows[:3], rows[:3]), (rows, sorted(rows)), (rows, rows + timed("A", 100.3, 100))):
            self.assertOpen(self.compare(table(*base), table(*subject)), "same measurements")

    def test_coarse_times_may_agree_by_chance(self):
        self.assertEqual(self.compare(table(*timed("A", 100, 101, 100, 99)), table(*timed("A", 101, 100, 99, 100)))["status"], "pass")
        constant = timed("A", 100, 100, 100)
        self.assertEqual(self.compare(table(*constant, *timed("B", 200, 201, 202)), table(*constant, *timed("B", 201, 200, 200)))["status"], "pass")
        empty = bdn.case("Empty", [[0] * 9] * 5)
        self.assertEqual(self.compare(bdn.text(empty, steady()), bdn.text(empty, steady(seed=1)))["status"], "pass")


class Spelling(Comparison):
    def test_a_workload_or_a_condition_in_two_spellings(self):
        base, kept = timed("parse json", 100, 101, 99), timed("parse json", 100.5, 99.5, 100)
        for slip in ("Parse JSON", "parse  json", "parse_json", "parse-json", "parse\u200bjson"):
            self.assertOpen(self.compare(table(*base), table(*kept, *timed(slip, 200, 201))), f"'{slip}'", "'parse json'")
        self.assertEqual(self.compare(table(*base), table(*kept, *timed("parse xml", 200, 201)))["status"], "pass")
        header = "workload,condition,time_ms"
        self.assertOpen(self.compare(table(*timed("A,warm", 100, 101, 99), header=header),
                                     table(*timed("A,warm", 100.5, 99.5, 100), *timed("A,Warm", 200), header=header)), "'Warm'", "'warm'")

    def test_the_arguments_of_a_benchmark_are_exact(self):
        self.assertEqual(self.compare(bdn.text(steady(text="a")), bdn.text(steady(seed=1, text="a"), steady(9, text="A")))["status"], "pass")


class Lost(Comparison):
    def test_a_report_without_cases_on_either_side(self):
        for side, other in (("old", "new"), ("new", "old")):
            self.write(f"{side}/a.json", bdn.text(steady()))
            self.write(f"{side}/b.json", bdn.text())
            self.write(f"{other}/a.json", bdn.text(steady(seed=1)))
            self.write(f"{other}/b.json", bdn.text(steady(method="B")))
            self.assertOpen(self.folders("--accept", "removed"), f"{side}/b.json has no benchmarks")

    def test_a_launch_that_crashed_after_others_ended_well(self):
        for launches in (1, 4):
            crashed = bdn.text(steady(seed=1, launches=launches, job="Job-ABCDEF(LaunchCount=5)"))
            document = self.compare(bdn.text(steady()), crashed, "--accept", "unsure")
            self.assertOpen(document, "1 failed")
            self.assertEqual(document["rows"][0]["doubts"], "partial")
        self.assertEqual(self.compare(bdn.text(steady()), crashed, "--accept", "failed")["status"], "pass")

    def test_iterations_that_are_missing_or_unreadable(self):
        cut, damaged = steady(seed=1), steady(seed=1)
        del cut["Statistics"]["OriginalValues"], cut["Measurements"][70:]
        damaged["Statistics"]["OriginalValues"][3] = "x"
        for case in (cut, damaged):
            self.assertOpen(self.compare(bdn.text(steady()), bdn.text(case)), "1 failed")
            self.assertOpen(self.compare(bdn.text(case), bdn.text(steady())), "1 failed")


class Unlike(Comparison):
    def status(self, base, subject, *options, ns=1000):
        return self.compare(bdn.text(steady(), **base), bdn.text(steady(ns, 1), **subject), *options)["status"]

    def test_other_hardware(self):
        for key, one, other in (("ProcessorName", "Slow", "Fast"), ("LogicalCoreCount", 2, 8), ("Architecture", "X64", "Arm64")):
            self.assertEqual(self.status({key: one}, {key: other}, "--accept", "unsure"), "inconclusive")
            self.assertEqual(self.status({key: one}, {key: other}, "--accept", "machine"), "pass")
            self.assertEqual(self.status({key: one}, {key: other}, ns=2000), "fail")
        for key, one, other in (("ProcessorName", "AMD EPYC 7763 2.45GHz", "AMD EPYC 7763 3.24GHz"), ("OsVersion", "Ubuntu 24.04.1", "Ubuntu 24.04.2"),
                                ("RuntimeVersion", ".NET 9.0.0", ".NET 10.0.0")):
            self.assertEqual(self.status({key: one}, {key: other}), "pass")

    def test_both_sides_on_the_same_two_machines(self):
        for side in ("old", "new"):
            for machine in ("One", "Two"):
                self.write(f"{side}/{machine}.json", bdn.text(steady(seed=side + machine), ProcessorName=machine))
        self.assertEqual(self.folders()["status"], "pass")

    def test_a_debug_base(self):
        for debug in ({"Configuration": "DEBUG"}, {"HasAttachedDebugger": True}):
            self.assertEqual([self.status(debug, {}, ns=500), self.status({}, debug), self.status(debug, debug)], ["inconclusive", "pass", "pass"])
        jobs = self.write("jobs.json", bdn.text(steady(job="Slow(BuildConfiguration=Debug)"), steady(500, job="Fast")))
        self.assertEqual(report("bench", jobs, "--base-job", "Slow")["status"], "pass")

    def test_older_reports_do_not_outvote_the_latest(self):
        def nightly(side, *levels):
            shutil.rmtree(self.folder / side, ignore_errors=True)
            for night, ns in enumerate(levels):
                self.write(f"{side}/{night}.json", bdn.text(steady(ns, f"{side}{night}"), title="Suite"))
        for base, subject, status in (([1000], [1000] * 11 + [2000], "inconclusive"), ([1000] * 11 + [500], [1000], "inconclusive"),
                                      ([1000], [1000] * 6 + [2000] + [1000] * 5, "pass")):
            nightly("old", *base)
            nightly("new", *subject)
            for options in ((), ("--history",)):
                document = self.folders(*options)
                self.assertEqual(document["status"], status)
                self.assertEqual("slower in the latest reports" in document["verdicts"][0]["reason"], status != "pass")


class Undated(FileTest):
    def reports(self, *names):
        return [self.write(name, bdn.text(steady(seed=name, launches=1), title="Suite")) for name in names]

    def order(self, *paths):
        document = report("bench", "--history", *paths)
        self.assertIn("bench.order-guessed", warning_ids(document))
        return [Path(row["report"].rpartition(":")[2]).name for row in document["rows"][1:]]

    def test_a_folder_an_archive_and_a_glob_go_by_number(self):
        names = ["v1.9-fe.json", "v1.10-ab.json", "v2.0-0c.json", "v10.0-77.json"]
        paths = sorted(self.reports(*(f"runs/{name}" for name in names)))
        with tarfile.open(self.folder / "runs.tar", "w") as archive:
            for path in reversed(paths):
                archive.add(path, path.name)
        for given in ([self.folder / "runs"], [self.folder / "runs.tar"], paths):
            self.assertEqual(self.order(*given), names)
        self.assertEqual(self.order(*self.reports("b10.json", "b9.json")), ["b9.json", "b10.json"])

    def test_an_order_that_was_chosen_stays(self):
        for names in (["b3.json", "b2.json", "b1.json"], ["3f2a.json", "12bc.json", "9abc.json", "0d1e.json"]):
            self.assertEqual(self.order(*self.reports(*names)), names)
        new, old = self.reports("a1.json", "a2.json")
        self.assertEqual(self.order(new, "--base", old), ["a2.json", "a1.json"])

    def test_dates_are_no_guess(self):
        self.assertNotIn("bench.order-guessed", warning_ids(report("bench", "--history", SAMPLES / "bench/history")))

    def trace_of(self, source, title, exporter="full", written=2e9):
        """The trace that a recorded report gets, in a folder with those of both recorded runs."""
        for trace in (SAMPLES / "bench").glob("traced-*/*.gz"):
            self.write(trace.name, trace.read_bytes())
        document = json.loads(gzip.decompress(source.read_bytes()))
        for case in document["Benchmarks"] if exporter == "brief" else ():
            del case["Measurements"]
        os.utime(self.write("results/report.json", json.dumps({**document, "Title": title})), (written, written))
        return [line.split()[2].rstrip(";") for line in run("bench", self.folder, "--detail").stdout.splitlines() if line.split()[:1] == ["Trace"]]

    def test_a_run_gets_its_own_trace_or_none(self):
        for title, exporter in (("Shop.Orders", "full"), ("Shop.Orders", "brief"), ("BenchmarkRun-joined-2026-12-25-19-00-00", "full")):
            for side in ("before", "after"):
                folder = SAMPLES / f"bench/traced-{side}"
                self.assertEqual(self.trace_of(next(folder.glob("results/*")), title, exporter), [next(folder.glob("*.gz")).name.split()[1]])
                self.assertEqual(self.trace_of(SAMPLES / f"bench/orders-{side}.json.gz", title, exporter), [])
                self.assertRefused(run("cost", self.folder, "--benchmark", "Total"), "comes from the same run as", "report.json")

    def test_a_trace_of_an_extra_launch_ends_just_before_its_report(self):
        # The later trace lasts from 17:50:11 to 17:50:14, and the report's iterations add up to over 10 s.
        source, own = SAMPLES / "bench/orders-after.json.gz", ["1000)-20261225-175011.nettrace.gz"]
        written = datetime(2026, 12, 25, 17, 50, 16, tzinfo=timezone.utc).timestamp()
        self.assertEqual(self.trace_of(source, "Shop.Orders", written=written), own)
        self.assertEqual(self.trace_of(source, "BenchmarkRun-joined-2026-12-25-17-50-16"), own)
        self.assertEqual(self.trace_of(source, "Shop.Orders", written=written - 60), [])
