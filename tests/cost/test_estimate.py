"""cost --center, against bounds worked out from a table of Student's t."""
import gzip
import statistics

from tests.support import nettrace as nt
from tests.support.cli import FileTest, report, run, warning_ids
from tests.support.etl import Etl
from tests.support.exports import fixture
from tests.study.support import perf_script

T_95 = {1: 6.313752, 2: 2.919986, 3: 2.353363, 4: 2.131847}
HASHES = ["0123456789ABCDEF" * 2 + f"0000000{n}" for n in range(3)]


def bound(shares, sign):
    return statistics.fmean(shares) + sign * T_95[len(shares) - 1] * statistics.stdev(shares) / len(shares) ** 0.5


class EstimateTest(FileTest):
    def traces(self, hot, unknown=None, names=None):
        """Folded stacks of 1,000 samples each."""
        paths = []
        for i, count in enumerate(hot):
            lost = unknown[i] if unknown else 0
            lines = {f"main;{names[i] if names else 'hot'}": count, "main;[unknown]": lost, "main;hot_other": 5, f"main;rest{i}": 995 - count - lost}
            paths.append(self.write(f"run{i}.folded", "".join(f"{stack} {n}\n" for stack, n in lines.items() if n)))
        return paths

    def assertJudged(self, paths, status, words, *options, center="hot"):
        document = report("cost", "--center", center, *paths, *options)
        self.assertEqual([(v["id"], v["status"]) for v in document["verdicts"]], [("cost.center", status)])
        self.assertIn(words, document["verdicts"][0]["reason"])
        return document


class Rules(EstimateTest):
    def test_a_limit_is_quoted_as_it_was_given(self):
        self.assertJudged(self.traces([100, 110, 125]), "pass", "above 0.04%,", "--min-share", "0.04%")
        self.assertJudged(self.traces([100, 110, 125]), "fail", "not above 99.96%,", "--min-share", "99.96")

    def test_the_low_bound_is_of_resolved_samples_and_the_high_of_all_that_could_be(self):
        summary = self.assertJudged(self.traces([100, 110, 125, 95], [2, 9, 4, 5]), "pass", "above 3.0%")["summary"]
        self.assertAlmostEqual(summary["center_low"], bound([0.1, 0.11, 0.125, 0.095], -1), places=6)
        self.assertAlmostEqual(summary["center_high"], bound([0.102, 0.119, 0.129, 0.1], 1), places=6)
        self.assertAlmostEqual(summary["unresolved_share"], 0.005)
        self.assertEqual(summary["replicates"], 4)

    def test_a_few_samples_that_agree_decide_nothing(self):
        # At a true share of 3%, 3 or more of 30 come up 6% of the time, and 3 or fewer of 150, 34%.
        for rest in (9, 49):
            paths = [self.write(f"few{i}", f"main;hot 1\nmain;rest{i} {rest}\n") for i in range(3)]
            self.assertJudged(paths, "inconclusive", "too few")
        self.assertJudged([self.write(f"few{i}", f"main;hot 5\nmain;rest{i} 5\n") for i in range(3)], "pass", "above")

    def test_an_r2r_image_that_was_counted_as_a_whole_may_hold_the_center(self):
        document = report("cost", "--center", "Program.Main", self.write("ire", fixture("ire.txt")))
        # Unknown, the R2R image, the native image, and what the report does not list.
        self.assertAlmostEqual(document["summary"]["unresolved_share"], 1 - 0.60 - 0.05)

    def test_replicates_must_measure_one_thing(self):
        paths = [self.write(f"run{i}", perf_script({"hot": 100 + i}).replace("cpu-clock", event))
                 for i, event in enumerate(["cpu-clock", "cpu-clock", "page-faults"])]
        self.assertJudged(paths, "inconclusive", "it measures page-faults")

    def test_shares_that_the_input_cannot_support(self):
        def without_periods(i):
            return perf_script({"hot": 100 + i}).replace("1000000 cpu-clock", "page-faults")

        def with_lost_buffers(i):
            trace = Etl(lost_buffers=1).process(40, "game.exe").thread(40, 7).method(900, 40, "G", "hot", 0x1000, 0x100, rundown=True)
            for time in range(500 + i):
                trace.sample(time + 1, 40, 7, [0x1000])
            return bytes(trace)

        def copied_tree(i):
            return fixture("wpa-tree.txt").replace("Hash, 1200", f"hot, {1200 - i}")
        for make, words in (without_periods, "+period"), (with_lost_buffers, "more buffers"), (copied_tree, "collapsed"):
            self.assertJudged([self.write(f"run{i}", make(i)) for i in range(3)], "inconclusive", words)

    def test_too_small_fails_and_so_does_exactly_the_minimum(self):
        self.assertJudged(self.traces([10, 11, 12]), "fail", "not above 3.0%")
        self.assertJudged(self.traces([30, 30, 30]), "fail", "not above 3.0%")
        self.assertJudged(self.traces([10, 11, 12]), "pass", "above 0.5%", "--min-share", "0.5%")

    def test_bounds_on_both_sides_of_the_minimum(self):
        self.assertJudged(self.traces([25, 40, 55]), "inconclusive", "may be above or below")

    def test_unknown_samples_that_could_flip_it(self):
        self.assertJudged(self.traces([25, 25, 26], [8, 8, 8]), "inconclusive", "could lift it")

    def test_too_many_unknown_samples(self):
        paths = self.traces([200, 210, 205], [11, 11, 11])
        self.assertJudged(paths, "inconclusive", "over the limit of 1.0%")
        self.assertJudged(paths, "pass", "1.1% unresolved", "--max-unresolved", "1.1")

    def test_too_few_replicates_however_many_samples(self):
        self.assertJudged(self.traces([500, 501]), "inconclusive", "at least 3")
        summary = self.assertJudged(self.traces([500]), "inconclusive", "at least 3")["summary"]
        self.assertEqual((summary["center_low"], summary["center_high"]), (None, None))

    def test_the_same_content_counts_once_however_it_is_stored(self):
        first, second = self.traces([500, 501])
        packed = self.write("copy.gz", gzip.compress(first.read_bytes()))
        reordered = self.write("sorted", "\r\n".join(sorted(second.read_text().splitlines())) + "\r\n")
        document = self.assertJudged([first, second, first, packed, reordered], "inconclusive", "in 2 traces")
        self.assertIn("cost.repeated", warning_ids(document))

    def test_a_pattern_that_matches_nothing_decides_nothing(self):
        self.assertJudged(self.traces([100, 101, 102]), "inconclusive", "matches nothing", center="cold")
        self.assertJudged(self.traces([100, 101, 102], [50, 50, 50]), "inconclusive", "matches nothing", center="unresolved")

    def test_a_caller_has_no_self_share_and_a_replicate_may_lack_the_center(self):
        self.assertJudged(self.traces([100, 101, 102]), "fail", "0.0%", center="main")
        self.assertJudged(self.traces([100, 101, 0]), "inconclusive", "6.7%")

    def test_a_part_of_a_name_adds_up_its_centers_and_says_so(self):
        document = self.assertJudged(self.traces([100, 100, 100]), "pass", "(2 matches) has 10.5%", center="ho")
        self.assertIn("cost.several-centers", warning_ids(document))

    def test_builds_match_although_their_hashes_differ(self):
        names = [f"Bus_Emit_m{digits}_gshared" for digits in HASHES]
        for center in ("Bus*Emit", names[0]):
            document = self.assertJudged(self.traces([100, 101, 102], names=names), "pass", "10.1%", center=center)
            self.assertEqual(len(document["rows"]), 1)

    def test_without_a_center_each_is_listed_and_marked(self):
        paths = self.traces([100, 110, 120])
        for options in ([], ["--replicates"], ["--min-share", "3"]):
            document = report("cost", *paths, *options)
            rows = {row["name"]: row for row in document["rows"]}
            self.assertEqual(document["status"], "none")
            self.assertEqual([name for name in rows if rows[name]["supported"]], ["hot"])
            self.assertEqual((rows["hot_other"]["status"], rows["rest0"]["status"], rows["hot"]["self"]), ("fail", "inconclusive", 330))
            self.assertAlmostEqual(rows["hot"]["low"], bound([0.1, 0.11, 0.12], -1), places=6)
        rows = report("cost", *paths, "--center", "hot", "--depth", 1)["rows"]
        self.assertEqual([(row["replicate"], row["self"]) for row in rows[1:]], list(zip(map(str, paths), [100, 110, 120]))[::-1])

    def test_other_files_beside_one_trace_are_no_replicates(self):
        tables = [self.write(f"{name}.csv", "workload,time_ms\na,1\n") for name in "ab"]
        self.assertEqual(report("cost", *self.traces([100]), *tables)["summary"]["total"], 1000)

    def test_bad_usage(self):
        paths = self.traces([1, 2, 3])
        self.assertRefused(run("cost", *paths, "--center", "hot", "--tree"), "a list of its own")
        self.assertRefused(run("cost", *paths, "--center", "hot", "--min-share", "101"), "100")
        self.assertRefused(run("cost", *paths, "--center", "hot", "--benchmark", "x"), "WorkloadActual")
        self.assertRefused(run("cost", *paths, "--center", "hot", "--thread", "none"), "no thread")


class RuntimeTraces(EstimateTest):
    def recordings(self, marks=(("GoStart", 15), ("GoStop", 25)), lose=0, cut=False):
        """Hot has half of thread 1 in the interval, and next to nothing elsewhere."""
        paths = []
        for i in range(3):
            program = nt.Program().run("Main;Rest", 3000, time=10).run("Main;Hot", 50 + i, time=20).run("Main;Rest", 50 - i, time=20)
            program.run("Main;Rest", 900, time=20, thread=2).run("Main;Rest", 1, time=90)
            for name, time in marks:
                program.event("Mine", 1 + name.endswith("Stop"), time, name=name)
            if lose:
                program.lose(lose)
                program.run("Main;Rest", 1, time=91)
            content = program.done()
            paths.append(self.write(f"run{i}.nettrace", content[:-1] if cut else content))
        return paths

    def test_the_scope_is_the_base_and_the_sampler_is_called_biased(self):
        document = self.assertJudged(self.recordings(), "pass", "51.0%", "--interval", "Go", "--thread", 1)
        self.assertIn("cost.safe-point-bias", warning_ids(document))
        self.assertJudged(self.recordings(), "fail", "1.3%")

    def test_an_invalid_interval(self):
        self.assertJudged(self.recordings(), "inconclusive", "interval is invalid", "--interval", "Other")
        unpaired = self.recordings([("GoStart", 15), ("GoStop", 25), ("GoStart", 55)])
        self.assertJudged(unpaired, "inconclusive", "1 unpaired mark", "--interval", "Go", "--thread", 1)
        self.assertJudged(unpaired, "inconclusive", "no samples", "--from", 30, "--to", 40)

    def test_a_wrong_checksum_spoils_every_range(self):
        paths = self.recordings()
        packed = bytearray(gzip.compress(paths[0].read_bytes()))
        packed[-8] ^= 1
        paths[0].write_bytes(packed)
        self.assertJudged(paths, "inconclusive", "compressed data", "--interval", "Go", "--thread", 1)

    def test_lost_samples_are_unknown(self):
        summary = self.assertJudged(self.recordings(lose=25), "inconclusive", "over the limit", "--interval", "Go", "--thread", 1)["summary"]
        self.assertAlmostEqual(summary["unresolved_share"], 25 / 125)
        self.assertAlmostEqual(summary["center_high"], bound([75 / 125, 76 / 125, 77 / 125], 1), places=6)

    def test_a_cut_trace_counts_only_before_its_cut(self):
        self.assertJudged(self.recordings(cut=True), "inconclusive", "cut short")
        self.assertJudged(self.recordings(cut=True), "inconclusive", "cut short", "--to", "3600s")
        self.assertJudged(self.recordings(cut=True), "pass", "51.0%", "--interval", "Go", "--thread", 1)
