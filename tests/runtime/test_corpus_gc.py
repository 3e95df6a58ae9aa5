"""Collections of real traces, against TraceEvent, a second decoder and the programs' own counters."""
import gzip
import json
import re
import unittest
from collections import Counter

from tests.support.cli import CORPUS, FileTest, needs_corpus, report, warning_ids

REASONS = {"AllocSmall": "small allocation", "AllocLarge": "large allocation", "Induced": "induced",
           "InducedNotForced": "induced, not forced", "InducedCompacting": "induced, compacting"}
KINDS = {"NonConcurrentGC": "blocking", "BackgroundGC": "background", "ForegroundGC": "foreground"}


def gc(path, *arguments):
    return report("gc", CORPUS / path, "--top", 0, *arguments)


def collecting_traces():
    expected = json.loads((CORPUS / "runtime/expected.json").read_text())
    return [(f"runtime/{name}", entry) for name, entry in expected.items() if name[0] != "_" and "gc" in entry["rules"]]


@needs_corpus
class Planted(FileTest):
    def test_every_collection(self):
        self.assertEqual(len(collecting_traces()), 5)
        for path, entry in collecting_traces():
            rows, listed, differs = gc(path)["rows"], entry["traceevent"]["gc"]["list"], entry["rules"]["gc"]["gc_differs"]
            self.assertEqual(len(rows), len(listed), path)
            for row, (number, generation, kind, reason, pause, suspend, duration, after, _) in zip(rows, listed):
                with self.subTest(path=path, number=number):
                    ran_blocking = str(number) in differs
                    self.assertEqual([row[key] for key in ("number", "generation", "kind", "reason", "after_bytes")],
                                     [number, generation, "blocking" if ran_blocking else KINDS[kind], REASONS[reason], after])
                    self.assertAlmostEqual(row["pause_ms"], differs.get(str(number), pause), delta=0.002)
                    self.assertAlmostEqual(row["duration_ms"], duration, delta=0.002)
                    self.assertIsNotNone(row["before_bytes"])

    def test_totals(self):
        for path, entry in collecting_traces():
            with self.subTest(path):
                summary, rules, program = gc(path)["summary"], entry["rules"]["gc"], entry["program"]
                self.assertEqual([summary[f"gen{n}"] for n in range(3)], entry["traceevent"]["gc"]["by_generation"])
                self.assertEqual(summary["pauses"], rules["pauses"])
                self.assertAlmostEqual(summary["pause_ms"], rules["total_pause_ms"], delta=0.002)
                self.assertAlmostEqual(summary["max_pause_ms"], rules["longest_pause_ms"], delta=0.002)
                self.assertAlmostEqual(summary["pause_ms"] / program["runtime.gc_pause_ms"], 1, delta=0.06)
                self.assertEqual([summary["min_heaps"], summary["max_heaps"]], [rules["heap_counts"][0], rules["heap_counts"][-1]])
                self.assertEqual(summary["induced"], entry["planted"].get("gc_collect_calls_total", 0))
                self.assertAlmostEqual(summary["allocated_bytes"] / program["runtime.allocated_bytes"], 1, delta=0.06)

    def test_the_code_that_triggered_each(self):
        for path, entry in collecting_traces():
            seconds = {second for _, second in entry["rules"]["gc"]["pauses_with_two_gcs"]}  # which TraceEvent gives none
            found = Counter((row["trigger"].partition("(")[0], row["reason"]) for row in gc(path)["rows"]
                            if row["number"] not in seconds)
            self.assertEqual(found, {(site.split()[0], REASONS[site.split()[1]]): count
                                     for site, count in entry["traceevent"]["gc_triggers_by_site"].items()}, path)

    def test_the_pause_of_datas(self):
        path = "runtime/net10-gc-server.nettrace.gz"
        entry, document = dict(collecting_traces())[path], gc(path, "--pauses")
        [outside] = [row for row in document["rows"] if row["number"] is None]
        self.assertAlmostEqual(outside["pause_ms"], entry["rules"]["gc"]["total_pause_ms"]
                               - entry["traceevent"]["gc"]["total_pause_ms"], delta=0.002)
        self.assertEqual(document["summary"]["mode"], "server with DATAS")

    def test_none_happened_is_not_none_recorded(self):
        quiet = gc("runtime/net10-blocking.nettrace.gz", "--max-pause", "1ms")
        self.assertEqual((quiet["status"], quiet["summary"]["collections"]), ("pass", 0))
        blind = gc("nettrace/net10-json-default.nettrace.gz", "--max-pause", "1ms")
        self.assertEqual((blind["status"], blind["summary"]["collections"]), ("inconclusive", None))
        self.assertIn("--profile gc", blind["verdicts"][0]["reason"])

    def test_no_cut_passes(self):
        whole = gzip.decompress((CORPUS / "runtime/net10-gc-lines.nettrace.gz").read_bytes())
        for tenth in range(1, 10):
            cut = report("gc", self.write("cut", whole[:len(whole) * tenth // 10]), "--max-pause", "1s", "--max-pause-share", "99")
            self.assertEqual([verdict["status"] for verdict in cut["verdicts"]], ["inconclusive"] * 2)


@needs_corpus
class Etl(unittest.TestCase):
    def test_counts_equal_the_published_baselines(self):
        for name in ("net.4.5.2.x64", "net.4.5.x86", "gcevents"):
            baseline = gzip.decompress((CORPUS / f"etl/{name}.baseline.txt.gz").read_bytes()).decode()
            ended = int(re.search(r"COUNT Microsoft-Windows-DotNETRuntime/GC/Stop:(\d+)", baseline)[1])
            document = gc(f"etl/{name}.etl.zip", "--process", "*")
            self.assertEqual((document["summary"]["collections"], document["summary"]["pauses"]), (ended, ended), name)

    def test_a_start_written_twice_counts_once(self):
        document = gc("etl/net.4.5.2.x64.etl.zip")
        self.assertEqual([row["number"] for row in document["rows"]], list(range(1, 264)))
        self.assertEqual(document["rows"][0]["after_bytes"], 58744)  # as in its baseline
        self.assertIn("gc.other-processes", warning_ids(document))

    def test_pauses_equal_the_times_in_the_baseline(self):
        rows = gc("etl/gcevents.etl.zip")["rows"]
        self.assertEqual([(row["generation"], row["reason"]) for row in rows], [(1, "induced"), (2, "induced")])
        for row, pause in zip(rows, (11608.145 - 11607.358, 11608.709 - 11608.167)):
            self.assertAlmostEqual(row["pause_ms"], pause, delta=0.002)

    def test_counts_equal_those_of_the_events(self):
        for name in ("DynamicEvents.etl.zip", "bdn-net481.etl"):
            [ends] = [row["count"] for row in report("events", CORPUS / "etl" / name, "--top", 0)["rows"] if row["name"] == "GCEnd"]
            self.assertEqual(gc(f"etl/{name}")["summary"]["collections"], ends)
