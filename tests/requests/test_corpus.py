"""Real traces, against TraceEvent, the programs' own clocks and what was planted in them."""
import json
import unittest

from tests.support.cli import CASES, CORPUS, needs_cases, needs_corpus, report


@needs_corpus
class Shop(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.trace = CORPUS / "runtime/net10-requests.nettrace.gz"
        cls.expected = json.loads((CORPUS / "runtime/expected.json").read_text())[cls.trace.name]
        cls.document = report("requests", cls.trace)
        cls.rows = sorted(cls.document["rows"], key=lambda row: row["start_ms"])

    def listed(self, side):
        return sorted((row for row in self.expected["traceevent"]["requests"]["list"] if row[0] == side), key=lambda row: row[3])

    def named(self, route):
        return [row for row in self.rows if row["route"] == f"GET {route}"]

    def test_requests_and_calls_are_those_of_traceevent(self):
        calls = sorted(report("requests", self.trace, "--activity", "System.Net.Http/Request")["rows"], key=lambda row: row["start_ms"])
        for side, rows in (("server", self.rows), ("client", calls)):
            for row, (_, path, _, start, duration) in zip(rows, self.listed(side), strict=True):
                self.assertTrue(row["name"].endswith(path), row["name"])
                self.assertAlmostEqual(row["start_ms"], start, delta=0.002)
                self.assertAlmostEqual(row["duration_ms"], duration, delta=0.002)
        durations = sorted(row[4] for row in self.listed("server"))
        self.assertAlmostEqual(self.document["summary"]["p50_ms"], durations[18], delta=0.002)
        self.assertAlmostEqual(self.document["summary"]["p99_ms"], durations[-1], delta=0.002)

    def test_routes_are_the_planted_ones(self):
        routes = {row["name"]: (row["requests"], row["failed"]) for row in report("requests", self.trace, "--group", "route")["rows"]}
        self.assertEqual(routes, {f"GET {route}": (planted["count"], planted["count"] * ("status" in planted))
                                  for route, planted in self.expected["planted"]["requests"].items()})

    def test_an_order_has_its_delay_and_its_call(self):
        calls = {path: duration for _, path, _, _, duration in self.listed("client")}
        for row in self.named("/order/{id}")[1:]:
            call = calls[row["name"].replace("GET /order", "/stock")]
            self.assertLessEqual(row["child_ms"], call + 0.002)
            self.assertGreaterEqual(row["child_ms"] + row["gc_ms"] + row["jit_ms"], call - 0.002)
            self.assertAlmostEqual(row["await_ms"], 40, delta=6)
            self.assertEqual((row["child_site"], row["await_site"]), ("Shop.Program.Order",) * 2)

    def test_blocking_is_found_and_starves_nothing(self):
        rows = self.named("/blocking")
        expected = self.expected["traceevent"]["waits_by_site"]["Shop.Program.Blocking MonitorWait"]["ms"]
        self.assertAlmostEqual(sum(row["wait_ms"] for row in rows), expected, delta=0.5)
        self.assertEqual({row["wait_site"] for row in rows}, {"Shop.Program.Blocking"})
        self.assertEqual([row["route"] for row in self.rows if row["lock_ms"]], ["GET /blocking"])
        self.assertEqual(self.document["summary"]["pool_starved_ms"], 0)

    def test_the_first_request_pays_for_the_jit(self):
        self.assertGreater(self.rows[0]["jit_ms"], self.rows[0]["duration_ms"] / 3)


@needs_corpus
class Planted(unittest.TestCase):
    def test_both_ways_to_starve_the_pool(self):
        trace = CORPUS / "runtime/net10-blocking.nettrace.gz"
        expected = json.loads((CORPUS / "runtime/expected.json").read_text())[trace.name]
        document = report("requests", trace, "--pool")
        self.assertEqual([row["name"] for row in document["rows"]], ["Planted.Pool.BlockOnEvent", "Planted.Pool.BlockOnTask"])
        for row in document["rows"]:
            waits = expected["traceevent"]["waits_by_site"][row["name"] + " MonitorWait"]
            self.assertEqual(row["threads"], waits["count"])
            self.assertAlmostEqual(row["blocked_ms"], waits["ms"], delta=0.01)
        planted = expected["program"]["pool.BlockOnEvent.ms"] + expected["program"]["pool.BlockOnTask.ms"]
        self.assertAlmostEqual(document["summary"]["pool_starved_ms"], planted, delta=planted / 10)


@needs_cases
class Cases(unittest.TestCase):
    def test_a_lock_is_named(self):
        document = report("requests", CASES / "explain/lock/after.nettrace.gz")
        self.assertEqual(document["summary"]["requests"], 435)
        self.assertEqual({row["lock_site"].rpartition("Audit.")[2] for row in document["rows"] if row["lock_ms"] > 5}, {"Record"})
        self.assertTrue(7400 < document["summary"]["lock_ms"] < 8000)  # 7.5 s, and three waits that stay open

    def test_a_service_without_request_events_cannot_pass(self):
        document = report("requests", CASES / "idle/web.nettrace.gz", "--max-p99", "1s")
        self.assertEqual((document["status"], document["summary"]["requests"]), ("inconclusive", None))
