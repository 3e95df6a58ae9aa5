"""Collections, pauses and their gates, on traces whose times are planted."""
import json

from tests.support import nettrace as nt
from tests.support.cli import FileTest, report, run, warning_ids
from tests.support.gc_trace import BACKGROUND, FOREGROUND, INDUCED, LARGE, OTHER, PREPARATION, GcTrace


def three():
    """Pauses of 10, 30 and 60 ms."""
    trace = GcTrace().module(2, "System.Private.CoreLib").load(0, 9, "System.String.Concat()", 0x9000, module=2)
    trace.addresses["System.String.Concat()"] = 0x9000
    return (trace.collect(1, 100, 10, "Main;Parse;System.String.Concat()").collect(2, 200, 30, "Main;Parse")
            .collect(3, 300, 60, "Main;Tidy", generation=2, reason=INDUCED, before=5000, after=700))


class GcTest(FileTest):
    def gc(self, content, *options):
        return report("gc", self.write("t.nettrace", content), *options)

    def pauses(self, document):
        return [round(row["pause_ms"], 3) for row in document["rows"]]


class Collections(GcTest):
    def test_rows_and_summary(self):
        document = self.gc(three().stopped(500))
        self.assertEqual([[row[key] for key in ("number", "generation", "reason", "pause_ms", "before_bytes", "after_bytes", "trigger")]
                          for row in document["rows"]],
                         [[1, 0, "small allocation", 10, 1000, 100, "App.Work.Parse()"],
                          [2, 0, "small allocation", 30, 1000, 100, "App.Work.Parse()"],
                          [3, 2, "induced", 60, 5000, 700, "App.Work.Tidy()"]])
        self.assertEqual([document["summary"][key] for key in ("collections", "pause_ms", "max_pause_ms", "induced", "peak_heap_bytes")],
                         [3, 100, 60, 1, 5000])

    def test_rundown_does_not_dilute_the_share(self):
        summary = self.gc(three().stopped(500))["summary"]
        self.assertEqual((summary["duration_ms"], summary["pause_share"]), (500, 0.2))

    def test_a_range_takes_its_part_of_a_pause(self):
        summary = self.gc(three().stopped(500), "--from", 220, "--to", 320)["summary"]
        self.assertEqual([summary[key] for key in ("collections", "pause_ms", "max_pause_ms", "pause_share")], [1, 30, 60, 0.3])

    def test_both_pointer_sizes_and_versions(self):
        for options in ({"pointer_size": 4}, {"version": 6}):
            [row] = self.gc(GcTrace(**options).collect(1, 10, 5, before=123).stopped(20))["rows"]
            self.assertEqual((row["pause_ms"], row["before_bytes"]), (5, 123))

    def test_the_samplers_suspensions_are_no_pauses(self):
        trace = GcTrace().suspend(9, OTHER, thread=7).restart(10.05, thread=7).suspend(12, OTHER, thread=7).restart(40, thread=7)
        self.assertEqual(self.gc(trace.collect(1, 10, 5).stopped(50))["summary"]["pause_ms"], 5)

    def test_a_background_collection_of_server_gc(self):
        trace = GcTrace().trigger(9, "Main;Load", thread=1).suspend(10, thread=2).begin(11, 1, 2, LARGE, BACKGROUND, thread=3).restart(12, thread=2)
        trace.suspend(20, thread=2).begin(21, 2, 0, kind=FOREGROUND, thread=3).history(22, heaps=2, thread=2).finish(23, 2, thread=2).restart(24, thread=2)
        trace.suspend(30, PREPARATION, thread=4).restart(33, thread=4)
        trace.finish(90, 1, thread=4).history(90.1, before=4000, heaps=2, concurrent=True, thread=4)
        document = self.gc(trace.stopped(100))
        self.assertEqual([[row[key] for key in ("kind", "pause_ms", "duration_ms", "before_bytes", "thread")] for row in document["rows"]],
                         [["background", 5, 79, 8000, 1], ["foreground", 4, 2, 2000, None]])
        self.assertEqual((document["summary"]["pauses"], document["summary"]["max_pause_ms"]), (3, 4))

    def test_a_background_collection_that_ran_blocking_keeps_its_pause(self):
        trace = GcTrace().suspend(10).begin(11, 1, 2, kind=BACKGROUND).history(50).finish(50, 1).restart(51)
        self.assertEqual([(row["kind"], row["pause_ms"]) for row in self.gc(trace.stopped(99))["rows"]], [("blocking", 41)])

    def test_two_collections_in_one_pause(self):
        trace = GcTrace().suspend(10).begin(11, 1, 2).history(19).finish(19, 1).begin(20, 2, 2, reason=12).history(49).finish(49, 2).restart(50)
        document = self.gc(trace.stopped(99))
        self.assertEqual((self.pauses(document), document["summary"]["max_pause_ms"]), ([10, 30], 40))

    def test_a_pause_outside_any_collection_counts(self):
        content = GcTrace().collect(1, 10, 5).suspend(30, PREPARATION, thread=2).restart(45, thread=2).stopped(100)
        document = self.gc(content, "--pauses", "--max-pause", 10)
        self.assertEqual([(row["number"], row["pause_ms"]) for row in document["rows"]], [(None, 15), (1, 5)])
        self.assertEqual((document["status"], document["summary"]["other_pause_ms"]), ("fail", 15))

    def test_overlapping_pauses_count_once(self):
        trace = GcTrace().collect(1, 10, 10).event(nt.RUNTIME, 9, 15, bytes([PREPARATION]) + bytes(9), thread=2)
        trace.event(nt.RUNTIME, 8, 21, bytes(2), thread=2).restart(25, thread=2)
        self.assertEqual(self.gc(trace.stopped(100))["summary"]["pause_ms"], 15)

    def test_pauses_that_reach_past_either_end(self):
        trace = GcTrace().begin(1, 7).finish(4, 7).restart(5).suspend(90).begin(91, 8)
        self.assertEqual([(row["pause_ms"], row["partial"]) for row in self.gc(trace.stopped(99), "--pauses")["rows"]], [(3, True), (1, True)])

    def test_the_rate_of_steady_allocation(self):
        trace = GcTrace()
        for n in range(1, 10):
            trace.collect(n, 100 * n, 1, before=2_000_100)
        self.assertAlmostEqual(self.gc(trace.stopped(1000))["summary"]["allocated_bytes_per_s"], 20e6, delta=1e3)

    def test_groups_open_into_their_collections(self):
        content = three().stopped(500)
        self.assertEqual([(row["name"], row["collections"], row["pause_ms"]) for row in self.gc(content, "--group", "trigger")["rows"]],
                         [("App.Work.Tidy()", 1, 60), ("App.Work.Parse()", 2, 40)])
        self.assertEqual(self.pauses(self.gc(content, "--group", "generation", "--within", "gen 0")), [10, 30])
        self.assertRefused(run("gc", self.folder / "t.nettrace", "--within", "gen 0"), "--group")

    def test_against_a_baseline(self):
        base = self.write("base.nettrace", GcTrace().collect(1, 10, 5, "Main;Parse").stopped(250))
        document = self.gc(three().stopped(500), "--base", base, "--group", "trigger")
        self.assertEqual([document["summary"][f"base_{key}"] for key in ("collections", "max_pause_ms", "pause_share")], [1, 5, 0.02])
        self.assertEqual([(row["pause_share"], row["base_pause_share"]) for row in document["rows"]], [(0.12, 0), (0.08, 0.02)])
        self.assertIn("2.0% → 20.0% of the time", run("gc", self.folder / "t.nettrace", "--base", base).stdout)

    def test_a_baseline_without_gc_events_is_unknown(self):
        document = self.gc(three().stopped(500), "--base", self.write("base", nt.Program().run("Main").done()))
        self.assertIsNone(document["summary"]["base_collections"])
        self.assertIn("gc.not-recorded", warning_ids(document))


class Gates(GcTest):
    def statuses(self, content, pause, share):
        return [verdict["status"] for verdict in self.gc(content, "--max-pause", pause, "--max-pause-share", share)["verdicts"]]

    def test_limits_are_included(self):
        self.assertEqual(self.statuses(three().stopped(500), "60ms", "20%"), ["pass", "pass"])
        self.assertEqual(self.statuses(three().stopped(500), "59.9ms", "19.9%"), ["fail", "fail"])

    def test_gaps_never_pass_and_a_whole_pause_still_fails(self):
        lossy = three().lose(5).event("Mine", 1, 400).stopped(500)
        for content in (three().cut(), lossy):
            self.assertEqual(self.statuses(content, "1s", "99%"), ["inconclusive"] * 2)
            self.assertEqual(self.statuses(content, "50ms", "1%"), ["fail", "inconclusive"])

    def test_lost_events_make_no_long_pause(self):
        trace = GcTrace().suspend(10).begin(11, 1).finish(12, 1).lose(8).restart(300).collect(3, 400, 2)
        document = self.gc(trace.stopped(500), "--max-pause", "5ms")
        self.assertEqual((document["status"], self.pauses(document), document["summary"]["missing"]), ("inconclusive", [2, 2], 1))
        trace = GcTrace().collect(1, 10, 2).suspend(20, after=1).lose(8).begin(300, 3).finish(301, 3).restart(302)
        self.assertLessEqual(self.gc(trace.stopped(500))["summary"]["max_pause_ms"], 2)

    def test_skipped_numbers_are_a_gap_though_no_loss_is_reported(self):
        self.assertEqual(self.statuses(GcTrace().collect(1, 10, 1).collect(5, 20, 1).stopped(99), "1s", "99%"), ["inconclusive"] * 2)

    def test_none_happened_passes_and_not_recorded_does_not(self):
        self.assertEqual(self.statuses(GcTrace().suspend(5, OTHER).restart(6).stopped(99), "1ms", "1%"), ["pass", "pass"])
        for trace, words in ((nt.Program().run("Main"), "were not recorded;"), (nt.Program(), "or none happened")):
            document = self.gc(trace.done(), "--max-pause", "1ms")
            self.assertEqual((document["status"], document["summary"]["pause_ms"]), ("inconclusive", None))
            self.assertRegex(document["verdicts"][0]["reason"], words + ".*--profile gc")

    def test_in_the_overview_a_study_and_its_bundle(self):
        trace = self.write("t.nettrace", three().stopped(500))
        self.assertEqual(report("overview", trace, "--max-pause", "50ms")["status"], "fail")
        for limit, status in (("70ms", "pass"), ("50ms", "fail")):
            study = self.write("study.json", json.dumps({
                "study": 1, "inputs": [{"path": "t.nettrace"}],
                "gates": [{"name": "pauses", "command": "gc", "hypothesis": "Pauses are short.",
                           "max-pause": limit, "max-pause-share": "25%"}]}))
            self.assertEqual(report("check", study)["status"], status)
            bundle = self.folder / f"{status}.tar.lz4"
            run("bundle", study, "-o", bundle)
            self.assertEqual(report("check", bundle)["status"], status)
