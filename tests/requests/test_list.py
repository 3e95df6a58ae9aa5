"""Pairing, routes, percentiles and the gate."""
import struct

from tests.support import etl
from tests.support.cli import FileTest, report, run, warning_ids
from tests.support.nettrace import Program, utf16
from tests.support.service import HOSTING, RequestTrace, activity, busy_service


class RequestsTest(FileTest):
    def report(self, trace, *options):
        return report("requests", self.write("t.nettrace", trace if isinstance(trace, bytes) else trace.stop()), *options)

    def rows(self, trace, *keys, options=()):
        return [tuple(row[key] for key in keys) for row in self.report(trace, *options)["rows"]]


class Pairing(RequestsTest):
    def test_overlapping_requests_pair_by_activity_across_threads(self):
        for version in (4, 6):
            trace = RequestTrace(version=version).request("/a", 10, 50, (1,), ends_on=2).request("/b", 20, 90, (300,), thread=2, ends_on=1)
            self.assertEqual(self.rows(trace, "name", "start_ms", "duration_ms"), [("GET /b", 20, 70), ("GET /a", 10, 40)])

    def test_an_open_request_is_listed_first_with_its_time_until_rundown(self):
        document = self.report(RequestTrace().request("/ok", 1, 3, (1,)).request("/hung", 100, None, (2,)))
        self.assertEqual([(row["name"], row["state"], row["duration_ms"], row["elapsed_ms"]) for row in document["rows"]],
                         [("GET /hung", "open", None, 800), ("GET /ok", "finished", 2, 2)])
        self.assertEqual([document["summary"][key] for key in ("requests", "finished", "open", "p99_ms", "p99_is_lower_bound")],
                         [2, 1, 1, 800, True])
        self.assertIn("1 still open at the end", run("requests", self.folder / "t.nettrace").stdout)

    def test_a_stop_without_a_start_is_counted_apart(self):
        summary = self.report(RequestTrace().request("", None, 5).request("", None, 70).request("/a", 10, 20, (1,)))["summary"]
        self.assertEqual([summary[key] for key in ("requests", "began_before", "p50_ms")], [1, 2, 10])

    def test_requests_that_start_while_an_attach_switches_ids_on_spoil_no_gate(self):
        trace = RequestTrace().request("/a", 1, 30).request("/b", 2, 4).request("/c", 3, None).request("/d", 10, 20, (1,))
        document = self.report(trace, "--max-p99", "10ms")
        self.assertEqual([document["summary"][key] for key in ("requests", "began_before", "untimed")], [1, 3, 0])
        self.assertEqual(document["status"], "pass")

    def test_without_ids_nothing_doubtful_is_paired(self):
        self.assertEqual(self.rows(RequestTrace().request("/a", 1, 5, ends_on=2).request("/b", 6, 7), "duration_ms"), [(4,), (1,)])
        self.assertEqual(self.rows(RequestTrace().request("/a", 1, 9).request("/b", 2, 5, thread=2), "duration_ms"), [(8,), (3,)])
        document = self.report(RequestTrace().request("/a", 1, 9).request("/b", 2, 5).request("/c", 20, 21), "--max-p99", "1s")
        self.assertEqual([document["summary"][key] for key in ("requests", "untimed", "p50_ms")], [3, 2, None])
        self.assertEqual([row["duration_ms"] for row in document["rows"]], [1, None, None])
        self.assertEqual(document["status"], "inconclusive")
        self.assertIn("requests.untimed", warning_ids(document))

    def test_an_unhandled_exception_marks_its_request(self):
        trace = RequestTrace().request("/a", 1, 9, (1,)).request("/b", 2, 5, (2,)).log(HOSTING, 5, 4, of=(2,))
        self.assertEqual(self.rows(trace, "name", "state"), [("GET /a", "finished"), ("GET /b", "failed")])

    def test_a_range_of_time_keeps_the_requests_that_start_in_it(self):
        trace = RequestTrace().request("/a", 1, 30, (1,)).request("/b", 20, 90, (2,)).request("/c", 50, 51, (3,))
        self.assertEqual(self.rows(trace, "name", "duration_ms", options=["--from", "10ms", "--to", "40ms"]), [("GET /b", 70)])

    def test_any_activity_can_be_listed(self):
        trace = busy_service().stop()
        self.assertEqual(self.rows(trace, "name", "duration_ms", options=["--activity", "checkout"]), [("Shop/Checkout", 8)])
        self.assertEqual(self.rows(trace, "name", "route", "duration_ms", "gc_ms", options=["--activity", "System.Net.Http/Request"]),
                         [("db:80/stock/4", "db:80/stock/{id}", 40, 5)])
        path = self.folder / "t.nettrace"
        self.assertRefused(run("requests", path, "--activity", "Request"), "several", f"{HOSTING}/Request", "System.Net.Http/Request")
        self.assertRefused(run("requests", path, "--activity", "nothing"), "no activity matches", "Shop/Checkout")

    def test_a_path_stays_text(self):
        path = self.write("t", RequestTrace().request("/\x1b[2J%n\n", 1, 2, (1,)).stop())
        self.assertIn(r"GET /\x1b[2J%n", run("requests", path, "--detail").stdout)

    def test_etl_keeps_processes_apart(self):
        guid = "9ded64a4-414c-5251-dcf7-1e4e20c15e70"
        manifest = (f'<instrumentationManifest><provider name="{HOSTING}"><events>'
                    '<event value="3" version="0" symbol="RequestStart" opcode="win:Start" task="Request"/>'
                    '<event value="4" version="0" symbol="RequestStop" opcode="win:Stop" task="Request"/>'
                    '</events></provider></instrumentationManifest>').encode()
        trace = etl.Etl().process(40, "shop.exe").process(50, "stock.exe").thread(40, 1).thread(40, 2).thread(50, 3)
        for pid, threads, path, start, end, number in ((40, (1, 2), "/a", 10, 50, 1), (40, (2, 1), "/b", 20, 90, 2), (50, (3, 3), "/c", 15, 25, 1)):
            own = activity(number, pid=pid).to_bytes(16, "little")
            trace.modern(start, guid, 3, utf16("GET") + utf16(path), pid, threads[0], opcode=1, activity=own)
            trace.modern(end, guid, 4, b"", pid, threads[1], opcode=2, activity=own)
        trace.modern(95, guid, 0xFFFE, struct.pack("<4B2H", 1, 1, 0, 0x5B, 1, 0) + manifest, 40, 1)
        self.assertEqual(self.rows(bytes(trace), "name", "pid", "duration_ms", options=["--process", "*"]),
                         [("GET /b", 40, 70), ("GET /a", 40, 40), ("GET /c", 50, 10)])
        self.assertEqual(self.rows(bytes(trace), "name", options=["--process", "stock"]), [("GET /c",)])


class Routes(RequestsTest):
    def routes(self, paths):
        trace = RequestTrace()
        for number, path in enumerate(paths, 1):
            trace.request(path, number, number + 0.5, (number,))
        return {row["name"].removeprefix("GET "): row["route"].removeprefix("GET ") for row in self.report(trace)["rows"]}

    def test_ids_are_told_by_their_shape(self):
        expected = {"/orders/17/lines/3": "/orders/{id}/lines/{id}", "/u/3f2504e0-4f89-11d3-9a0c-0305e82c3301": "/u/{id}",
                    "/day/2024-03-01": "/day/{id}", "/commit/a3f9c1e": "/commit/{id}", "/mail/jo@example.com": "/mail/{id}",
                    "/item/order-7": "/item/{id}", "/img/17.png": "/img/{id}.png", "/sku/AB12345/": "/sku/{id}/"}
        fixed = ["/", "/api/v2/users", "/oauth2/token", "/2fa", "/hash/sha256", "/api/v1.0/feed", "/favicon.ico", "/decade"]
        self.assertEqual(self.routes([*expected, *fixed]), expected | dict(zip(fixed, fixed)))

    def test_many_words_in_one_place_are_ids_but_for_a_busy_one(self):
        names = [a + b for a in "ghijklmn" for b in "ghijklmn"]
        routes = self.routes([f"/users/{name}/posts" for name in names] + ["/users/me/posts"] * 30 + [f"/api/{name}" for name in names[:20]])
        self.assertEqual(set(routes.values()), {"/users/{id}/posts", "/users/me/posts", *(f"/api/{name}" for name in names[:20])})

    def test_routes_and_the_histogram(self):
        trace = RequestTrace().requests([1, 3, 30], "/a/1").requests([70], "/a/2/b", first=10).stop()
        self.assertEqual(self.rows(trace, "name", "requests", "p50_ms", "p99_ms", "total_ms", options=["--group", "route"]),
                         [("GET /a/{id}/b", 1, 70, 70, 70), ("GET /a/{id}", 3, 3, 30, 34)])
        self.assertEqual(self.rows(trace, "from_ms", "to_ms", "requests", options=["--group", "duration"]),
                         [(1, 2, 1), (2, 5, 1), (5, 10, 0), (10, 20, 0), (20, 50, 1), (50, 100, 1)])
        self.assertEqual(self.rows(trace, "duration_ms", "route_median_ms", options=["--route", "/a/{id}"]), [(30, 3), (3, 3), (1, 3)])


class Gate(RequestsTest):
    def status(self, trace, limit, *options):
        return self.report(trace, "--max-p99", limit, *options)["status"]

    def test_percentiles_are_by_nearest_rank(self):
        trace = RequestTrace().requests(range(200, 0, -1)).stop()
        summary = self.report(trace)["summary"]
        self.assertEqual([summary[f"{key}_ms"] for key in ("p50", "p90", "p99", "max", "mean")], [100, 180, 198, 200, 100.5])
        self.assertEqual([self.status(trace, limit) for limit in ("198ms", "197.9ms")], ["pass", "fail"])

    def test_it_judges_the_chosen_routes(self):
        trace = RequestTrace().requests([1] * 5, "/fast").requests([50], "/slow", first=9).stop()
        self.assertEqual([self.status(trace, "10ms", *words) for words in ([], ["--route", "/fast"], ["--filter", "fast"], ["--route", "/none"])],
                         ["fail", "pass", "pass", "inconclusive"])

    def test_open_requests(self):
        hung = RequestTrace().requests([None] * 3 + [1] * 97).stop()
        self.assertEqual([self.status(hung, limit) for limit in ("100ms", "10s")], ["fail", "inconclusive"])
        just_begun = RequestTrace().requests([20] * 50).requests([None] * 5, first=894).stop()
        self.assertEqual([self.status(just_begun, limit) for limit in ("20ms", "19ms")], ["pass", "fail"])

    def test_missing_evidence_is_inconclusive(self):
        whole = RequestTrace().requests([5] * 9)
        cases = {"cut": whole.cut(), "lost": RequestTrace().requests([5]).lose(3).requests([5], first=9).stop(),
                 "not recorded": Program().run("Main").done()}
        for name, trace in cases.items():
            for limit in ("1ms", "1s"):
                with self.subTest(name, limit=limit):
                    self.assertEqual(self.status(trace, limit), "inconclusive")

    def test_unrecorded_requests_are_null_and_the_profile_is_named(self):
        summary = self.report(Program().run("Main").done())["summary"]
        self.assertEqual([summary[key] for key in ("requests", "p50_ms", "p99_ms", "pool_starved_ms")], [None] * 4)
        self.assertIn("--profile requests", run("requests", self.folder / "t.nettrace").stdout)
