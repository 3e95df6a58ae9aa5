"""Public BenchmarkDotNet reports, and forty launches of one unchanged program."""
import gzip
import itertools
import json
import math
import random
import subprocess

from tests.support import bdn
from tests.support.cli import BUILD, CORPUS, FileTest, needs_corpus, report, warning_ids
from tests.bench.rates import rates


def path_of(name):
    return CORPUS / "bdn" / name


def expected(part):
    return json.loads(path_of("expected.json").read_text())[part]


def cases_of(name):
    content = path_of(name).read_bytes()
    return json.loads(gzip.decompress(content) if name.endswith(".gz") else content)["Benchmarks"]


def launches_of(case):
    rows = [row for row in case["Measurements"] if row["IterationStage"] == "Result"]
    return {launch: [row["Nanoseconds"] / row["Operations"] for row in group]
            for launch, group in itertools.groupby(rows, lambda row: row["LaunchIndex"])}


@needs_corpus
class Reports(FileTest):
    def test_every_file_gives_its_stated_figures(self):
        for name, file in expected("files").items():
            with self.subTest(name):
                document = report("bench", path_of(name))
                self.assertEqual(document["status"], "none")
                self.assertEqual(len(document["rows"]), file["count"])
                for row, case, raw in zip(document["rows"], file["benchmarks"], cases_of(name)):
                    # Versions 0.13.0 and 0.13.1 state the allocation only as a metric.
                    for metric in raw.get("Metrics", []) if case["allocated"] is None else []:
                        if metric["Descriptor"]["Id"] == "Allocated Memory":
                            case["allocated"] = None if metric["Value"] == "" else metric["Value"]
                    self.assertEqual(
                        (row["iterations"], row["mean_ns"], row["median_ns"], row["allocated_bytes"]),
                        (case["n"], case["mean"], case["median"],
                         case["allocated"] if case["n"] else None))
                    self.assertEqual(row["launches"],
                                     max(len(case["results_per_launch"]), 1) if case["n"] else 0)
                    if case["full_name"]:
                        self.assertEqual(row["name"], case["full_name"])
                        self.assertRegex(case["display"].split(f": {row['job']}")[1],
                                         r"^( \[.*\])?$")

    def test_each_launch_has_its_own_iterations(self):
        name = "v0.12.0-bom-launches.json.gz"
        detail = report("bench", path_of(name), "--detail")["rows"][0]["detail"]
        self.assertEqual([line.count(",") + 1 for line in detail[-5:]],
                         expected("files")[name]["benchmarks"][0]["results_per_launch"])

    def test_four_exports_of_one_run_count_once(self):
        document = report("bench", *sorted(path_of("").glob("variant-*")))
        self.assertEqual([row["launches"] for row in document["rows"]], [1])
        self.assertIn("bench.repeated", warning_ids(document))

    def test_generated_job_ids_pair(self):
        document = report("bench", path_of("hash-after.json"), "--base", path_of("hash-before.json"))
        self.assertEqual([row["base_launches"] for row in document["rows"]], [1] * 6)
        self.assertLessEqual({"bench.few-samples", "bench.runtime", "bench.one-launch"},
                             warning_ids(document))
        self.assertNotIn("bench.job", warning_ids(document))

    def test_the_folder_loads_and_its_other_files_are_passed_over(self):
        self.assertIn("input.passed-over", warning_ids(report("bench", path_of(""))))


@needs_corpus
class AgainstSciPy(FileTest):
    def ranks(self, x, y):
        done = subprocess.run([BUILD / "tests/tools/rank_test"], text=True, capture_output=True,
                              input=" ".join(map(repr, (len(x), len(y), *x, *y))), check=True)
        return json.loads(done.stdout)

    def check(self, diff, base, wanted):
        found = self.ranks(diff, base)
        if "hl_ratio" in wanted and min(diff + base) > 0:
            # NumPy's median of an even count is the mean of two ratios, ours of their logarithms.
            ratio = math.exp(self.ranks([*map(math.log, diff)], [*map(math.log, base)])["shift"])
            self.assertAlmostEqual(ratio / wanted["hl_ratio"], 1, delta=1e-4)
        for ours, theirs in (("u", "u_diff"), ("p_normal", "p_asymptotic"), ("p_exact", "p_exact"),
                             ("shift", "hl_shift_ns")):
            if wanted.get(theirs) is not None:
                self.assertTrue(math.isclose(found[ours], wanted[theirs], rel_tol=1e-9),
                                (theirs, found, wanted))
            elif theirs in wanted:
                self.assertNotIn(ours, found)

    def values(self, file, key, value):
        return next(case for case in cases_of(file)
                    if case[key] == value)["Statistics"]["OriginalValues"]

    def test_pairs_of_files(self):
        for pair in expected("pairs"):
            for case in pair["cases"]:
                self.check(self.values(pair["diff"], "FullName", case["full_name"]),
                           self.values(pair["base"], "FullName", case["full_name"]), case)

    def test_pairs_of_jobs(self):
        for pair in expected("job_pairs"):
            self.check(self.values(pair["file"], "DisplayInfo", pair["diff"]),
                       self.values(pair["file"], "DisplayInfo", pair["base"]), pair)

    def test_pairs_of_launches(self):
        for pair in expected("same_code_launch_pairs"):
            launches = launches_of(next(case for case in cases_of(pair["file"])
                                        if case["FullName"] == pair["full_name"]))
            self.check(launches[pair["launches"][1]], launches[pair["launches"][0]], pair)


@needs_corpus
class ErrorRates(FileTest):
    def setUp(self):
        super().setUp()
        self.launches = path_of("same-code-launches.txt").read_text()

    def test_unchanged_code_seldom_raises_an_alarm(self):
        for side, seed in itertools.product((5, 10), (1, 2)):
            self.assertLessEqual(rates(self.launches, side, 0.02, seed=seed)["alarm"], 0.03)

    def test_ten_launches_find_ten_percent(self):
        for seed in (1, 2):
            shares = rates(self.launches, 10, 0.02, 1.1, seed=seed)
            self.assertGreaterEqual(shares["slower"], 0.8)
            self.assertLessEqual(shares["same"], 0.02)

    def test_ten_launches_can_show_no_change(self):
        for seed in (1, 2):
            self.assertGreaterEqual(rates(self.launches, 10, 0.05, seed=seed)["same"], 0.25)

    def test_every_pair_of_single_launches(self):
        self.assertLessEqual(rates(self.launches, 1, 0.05, trials=0)["alarm"], 0.1)
        self.assertGreaterEqual(rates(self.launches, 1, 0.05, 3, trials=0)["slower"], 0.95)

    def test_single_launches_of_another_program(self):
        for case in cases_of("v0.12.0-bom-launches.json.gz"):
            launches = launches_of(case).values()
            if len(launches) > 1:
                lines = "".join(" ".join(map(str, launch)) + "\n" for launch in launches)
                self.assertLessEqual(rates(lines, 1, 0.05, trials=0)["alarm"], 0.1)

    def histories(self, factor):
        """Rows for 20 shuffles of twenty nightly runs, whose second half is scaled."""
        launches = [[*map(float, line.split())] for line in self.launches.splitlines()]
        draw = random.Random(1)
        for _ in range(20):
            for night, launch in enumerate(draw.sample(launches, 20)):
                times = [[value * (factor if night >= 10 else 1) for value in launch]]
                self.write(f"{night:02}.json", bdn.text(bdn.case("Run", times), title="Night"))
            yield report("bench", self.folder, "--history", "--depth", 0)["rows"][0]

    def test_a_steady_history_seldom_steps(self):
        self.assertLessEqual(sum(row["steps"] > 0 for row in self.histories(1)), 2)

    def test_a_doubling_is_found_in_a_history(self):
        self.assertGreaterEqual(sum(row["steps"] > 0 for row in self.histories(2)), 18)
