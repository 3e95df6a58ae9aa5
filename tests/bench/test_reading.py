"""Reports in every dress, broken ones, and what puts a figure in doubt."""
import gzip
import json
import os
import statistics

from tests.support import bdn
from tests.support.cli import SAMPLES, FileTest, report, run, warning_ids

TIMES = bdn.launches(3, 1000)
MEDIAN = statistics.median(value for launch in TIMES for value in launch)
PLAIN = bdn.document(bdn.case("Run", TIMES, allocated=24))


class Reading(FileTest):
    def rows(self, content, *options):
        return report("bench", self.write("report.json", content), *options)["rows"]

    def test_recorded_samples_give_benchmarkdotnets_own_figures(self):
        for path in sorted((SAMPLES / "bench").glob("*.gz")):
            stated = json.loads(gzip.decompress(path.read_bytes()))["Benchmarks"]
            self.assertEqual(
                [(row["name"], row["launches"], row["median_ns"], row["allocated_bytes"])
                 for row in report("bench", path)["rows"]],
                [(case["FullName"], 5, case["Statistics"]["Median"],
                  case["Memory"]["BytesAllocatedPerOperation"]) for case in stated])

    def test_encodings_and_layouts(self):
        indented = json.dumps(PLAIN, indent=2).replace("\n", "\r\n")
        forms = [("\ufeff" + indented).encode(name) for name in ("utf-8", "utf-16-le", "utf-16-be")]
        for content in (*forms, json.dumps(PLAIN, sort_keys=True), f"\n {indented}\n\n"):
            row, = self.rows(content)
            self.assertEqual((row["name"], row["job"], row["launches"], row["median_ns"]),
                             ("Lab.Suite.Run", "DefaultJob", 3, MEDIAN))

    def test_unknown_numbers_are_not_zero(self):
        for unknown in (float("nan"), float("inf"), -float("inf"), "", None):
            case = bdn.case("NaN", TIMES)
            case["Statistics"]["Median"] = unknown
            case["Memory"] = {"BytesAllocatedPerOperation": unknown}
            row, = self.rows(bdn.text(case))
            self.assertEqual((row["name"], row["allocated_bytes"]), ("Lab.Suite.NaN", None))
            self.assertAlmostEqual(row["median_ns"], MEDIAN)

    def test_samples_come_from_result_rows_or_a_summary(self):
        case = bdn.case("Run", TIMES)
        del case["Statistics"]["OriginalValues"]
        self.assertEqual(self.rows(bdn.text(case))[0]["launches"], 3)
        del case["Measurements"]
        row, = self.rows(bdn.text(case))
        self.assertEqual((row["launches"], row["median_ns"], row["median_low_ns"]), (1, MEDIAN, None))

    def test_a_job_is_found_among_look_alike_marks(self):
        job = "Core (x64)(Arguments=/p:A=1, b, Runtime=.NET 9.0)"
        case = bdn.case("Run", TIMES, job, text="a: [b] (c)")
        case["MethodTitle"] = "'Run: fast [x]'"
        case["DisplayInfo"] = case["DisplayInfo"].replace("Run:", "'Run: fast [x]':", 1)
        self.assertEqual(self.rows(bdn.text(case))[0]["job"], job)

    def test_cases_that_share_a_name_stay_apart(self):
        rows = self.rows(bdn.text(bdn.case("Run", [[5.0]]), bdn.case("Run", [[7.0]]),
                                  bdn.case("Run", [[9.0]], "Other")))
        self.assertEqual([row["median_ns"] for row in rows], [5, 7, 9])

    def test_other_files_of_a_folder_are_passed_over(self):
        self.write("a-report-full.json", json.dumps(PLAIN))
        others = ('{"Title": "Notes", "Benchmarks": []}', json.dumps({"report": PLAIN}),
                  json.dumps([PLAIN]), '{"runtimeOptions": {', "| Method | Mean |")
        for number, content in enumerate(others):
            self.write(f"other-{number}.json", content)
        document = report("bench", self.folder)
        self.assertEqual(len(document["inputs"]), 1)
        self.assertIn(f"skipped {len(others)} ", document["warnings"][0]["text"])

    def test_a_date_says_where_it_came_from(self):
        for title, date in (("Lab-20260102-030405", "2026-01-02 03:04, from the title"),
                            ("Run-joined-2026-01-02-03-04-05", "2026-01-02 03:04, from the title"),
                            ("Lab-20261302-030405", "2001-09-09 01:46 UTC, from the file's time")):
            path = self.write("report.json", bdn.text(title=title))
            os.utime(path, (1e9, 1e9))
            self.assertIn(date, run("info", path, "--detail").stdout)

    def test_without_a_report_it_says_how_to_make_one(self):
        self.assertRefused(run("bench", SAMPLES / "json-default.nettrace.gz"), "--exporters json")


class Broken(FileTest):
    def refuse(self, content, *words):
        self.write("good.json", json.dumps(PLAIN))
        self.write("bad.json", content)
        self.assertRefused(run("bench", self.folder), "bad.json", *words)

    def test_a_cut_is_placed_at_the_end(self):
        whole = json.dumps(PLAIN, indent=1)
        for size in (*range(4, 120, 3), *range(120, len(whole), 397), len(whole) - 1):
            lines = whole[:size].split("\n")
            if whole[:size].strip() not in ("{", '{\n "'):
                self.refuse(whole[:size], f"line {len(lines)}, column {len(lines[-1]) + 1}:",
                            "ends early")

    def test_a_fault_is_placed_where_pythons_reader_places_it(self):
        whole = json.dumps(PLAIN, indent=1).replace("Linux", "Linüx")
        for good, bad in (('"Title":', '"Title"'), ('"Title"', 'Title"'), ('030405",', '030405"'),
                          ('"Linüx",', '"Linüx" x,'), ('"N": 45', '"N": ?'), ('"N"', "'N'"),
                          ('"N": 45,', '"N": 45,,'), ("\n}", "\n}\n{}")):
            content = whole.replace(good, bad, 1)
            with self.assertRaises(json.JSONDecodeError) as caught:
                json.loads(content)
            with self.subTest(bad):
                self.refuse(content,
                            f"line {caught.exception.lineno}, column {caught.exception.colno}:")

    def test_a_lost_first_brace(self):
        self.refuse(json.dumps(PLAIN)[1:], "line 1, column 8")

    def test_a_comment_before_the_report(self):
        self.refuse("// Source: nightly\n" + json.dumps(PLAIN), "line 1, column 1")

    def test_limits_and_shapes(self):
        opening = '{"HostEnvironmentInfo": {}, "Benchmarks": '
        self.refuse(opening + "[" * 5000 + "]" * 5000 + "}", "limit of 1000 levels")
        self.refuse(opening + "7}", "no Benchmarks array")
        self.refuse(opening + "[7]}", "item 1 of Benchmarks")

    def test_values_of_the_wrong_type_do_no_harm(self):
        base = self.write("base.json", json.dumps(PLAIN))
        case = PLAIN["Benchmarks"][0]
        for wrong in (None, "x", [[]], {"a": 1}, -1, 1e308):
            cases = [{**case, key: wrong} for key in case]
            cases += [{**case, "Statistics": {**case["Statistics"], key: wrong}}
                      for key in case["Statistics"]]
            cases.append({**case, "Statistics": {"OriginalValues": [wrong] * 3}})
            path = self.write("odd.json", bdn.text(*cases))
            rows = report("bench", path, "--base", base, "--detail", "--group", "class")["rows"]
            self.assertEqual(sum(row["depth"] for row in rows), len(cases))


class Doubts(FileTest):
    def doubts(self, times, job="DefaultJob", full=True, **host):
        path = self.write("report.json", bdn.text(bdn.case("Run", times, job, full=full), **host))
        document = report("bench", path)
        self.assertEqual(bool(warning_ids(document)), bool(document["rows"][0]["doubts"]))
        return document["rows"][0]["doubts"]

    def test_each_doubt_alone(self):
        steady = bdn.launches(1, 1000, iterations=30)[0]
        self.assertIsNone(self.doubts([steady]))
        self.assertEqual(self.doubts([[value * (1 + at % 2) for at, value in enumerate(steady)]]),
                         "modes")
        self.assertEqual(self.doubts([[value * (1 - at / 100) for at, value in enumerate(steady)]]),
                         "drift")
        self.assertEqual(self.doubts([steady[:3]]), "few")
        self.assertEqual(self.doubts([steady], Configuration="DEBUG"), "debug")
        self.assertEqual(self.doubts([steady], HasAttachedDebugger=True), "debug")
        self.assertEqual(self.doubts([steady], "Slow(BuildConfiguration=Debug)"), "debug")
        self.assertEqual(self.doubts(TIMES, "Job-ABCDEF(LaunchCount=3)", full=False), "joined")

    def test_plain_noise_is_seldom_doubted(self):
        cases = [bdn.case(f"Run{seed}", bdn.launches(1, 1000, seed, 0.05)) for seed in range(300)]
        rows = report("bench", self.write("report.json", bdn.text(*cases)))["rows"]
        self.assertLess(sum(row["doubts"] is not None for row in rows), 15)
