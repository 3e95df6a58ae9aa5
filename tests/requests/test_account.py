"""Where a request's time went, and what starved the pool."""
from tests.requests.test_list import RequestsTest
from tests.support.cli import SAMPLES, report, run
from tests.support.service import (COOPERATIVE, LOOP, POOL, RESUME, SERVER, STARVATION, TASK_WAIT, RequestTrace, busy_service)

PARTS = ("gc_ms", "lock_ms", "wait_ms", "child_ms", "await_ms", "other_ms")
ORDER = "App.Work+<Order>d__1.MoveNext"


class Parts(RequestsTest):
    def test_they_add_up_and_name_their_sites(self):
        trace = busy_service().stop()
        self.assertEqual(self.rows(trace, "name", *PARTS, "lock_site", "wait_site", "child_site", "await_site"),
                         [("GET /orders/18", 5, 0, 874, 0, 0, 1, None, "App.Work.Block", None, None),
                          ("GET /orders/17", 5, 10, 0, 35, 10, 40, "App.Work.Audit", None, "App.Work.Order", "App.Work.Order")])

    def test_what_was_not_recorded_is_null(self):
        self.assertEqual(self.rows(RequestTrace().requests([7]), *PARTS, "jit_ms", "cpu_ms"), [(None,) * 5 + (7, None, None)])

    def test_parallel_calls_count_once_and_end_with_the_request(self):
        trace = RequestTrace().request("/a", 0, 100, (1,)).call("/x", 10, 40, (1, 1)).call("/y", 20, 30, (1, 2))
        trace.call("/z", 35, 50, (1, 3, 700)).call("/late", 90, 300, (1, 4)).call("/other", 60, 70, (11,))
        self.assertEqual(self.rows(trace, "child_ms", "other_ms"), [(50, 50)])

    def test_blocking_on_a_call_is_a_blocking_wait(self):
        trace = RequestTrace().request("/a", 0, 100, (1,)).call("/x", 10, 60, (1, 1)).wait(12, 70, (1,), f"{SERVER};Get;{TASK_WAIT}")
        self.assertEqual(self.rows(trace, "wait_ms", "child_ms", "other_ms"), [(58, 2, 40)])

    def test_a_wait_of_another_request_is_not_charged(self):
        trace = RequestTrace().request("/a", 0, 100, (1,)).request("/b", 0, 50, (2,), thread=2).lock(10, 30, (2,), "Audit")
        self.assertEqual(self.rows(trace.lock(60, 70, (2,), "Audit").lock(80, 90, (), "Audit"), "lock_ms"), [(0,), (20,)])

    def test_only_the_innermost_await_counts_and_the_users_caller_is_named(self):
        trace = RequestTrace().request("/a", 0, 100, (1,))
        trace.awaits(10, 40, (1,), f"{POOL};Earlier;{RESUME};System.IO.Stream+<Read>d__1.MoveNext", task=1, own_task=2)
        trace.awaits(11, 45, (1,), ORDER, task=2, own_task=3).awaits(12, 99, (1,), LOOP, task=3, own_task=4)
        trace.awaits(50, 500, (1,), "FireAndForget", task=8, own_task=9)
        self.assertEqual(self.rows(trace, "await_ms", "await_site"), [(30, "App.Work.Order")])

    def test_the_detail_stands_beside_the_median_of_the_route(self):
        trace = RequestTrace().requests([4, 6], "/a/1", first=200).request("/a/2", 10, 110, (1,)).lock(20, 100, (1,), "Audit")
        text = run("requests", self.write("t", trace.stop()), "--detail", "--top", 1).stdout
        self.assertRegex(text, r"This one +Median +of GET /a/\{id\}\n +In all +100 ms +6.00 ms\s+Locks +80.0 ms +0 +Work.Audit\n")


class Cpu(RequestsTest):
    def cpu(self, trace, *samples):
        for time, stack in samples:
            trace.sampled(time, stack)
        return dict(self.rows(trace, "name", "cpu_ms"))

    def test_between_two_events_of_one_request(self):
        trace = RequestTrace(version=6).request("/a", 10, 30, (1,))
        self.assertEqual(self.cpu(trace, (5, "Main"), (11, "Work"), (12, f"{SERVER};Work"), (13, POOL), (31, "Work")), {"GET /a": 2})

    def test_the_stack_decides_between_a_request_that_left_and_one_that_resumed(self):
        trace = RequestTrace(version=6).request("/left", 10, 90, (1,), ends_on=2)
        trace.request("/resumed", 5, 30, (2,), thread=2, ends_on=1, stop_stack=f"{POOL};{RESUME};{ORDER};{RESUME};{LOOP}")
        handler, resumed, stranger = f"{SERVER};Handle", f"{POOL};{RESUME};{ORDER};Price", f"{POOL};{RESUME};App.Work+<Tick>d__2.MoveNext"
        self.assertEqual(self.cpu(trace, (11, handler), (12, handler), (13, handler), (14, SERVER), (15, stranger), (20, resumed), (21, resumed)),
                         {"GET /left": 3, "GET /resumed": 2})

    def test_a_resumed_method_that_the_next_event_lacks_is_of_another_request(self):
        trace = RequestTrace(version=6).request("/a", 10, 30, (1,), stop_stack=SERVER)
        self.assertEqual(self.cpu(trace, (11, f"{SERVER};Work"), (12, f"{POOL};{RESUME};{ORDER}")), {"GET /a": 1})

    def test_a_sample_longer_than_its_request_still_counts_for_the_route(self):
        trace = RequestTrace(version=6).requests([0.25] * 4).sampled(2.1, "Work").stop()
        self.assertEqual(sorted(self.rows(trace, "cpu_ms")), [(0,), (0,), (0,), (0.25,)])
        self.assertEqual(self.rows(trace, "cpu_ms", "other_ms", options=["--group", "route"]), [(0.25, 0)])

    def test_sleeps_between_activities_are_not_given_to_one_that_stalled(self):
        def waited(sleep_ms):
            trace = RequestTrace(version=6).wait(850, 851, (), f"Main;{TASK_WAIT}")
            for number, (start, end) in enumerate([(10, 11), (300, 340), (800, 801)], 1):
                trace.log("Shop", 1, start, of=(number,), name="CheckoutStart").log("Shop", 2, end, of=(number,), name="CheckoutStop")
            trace.sampled(330, "Main;System.Threading.Thread.Sleep", blocked_ms=sleep_ms)
            return self.report(trace, "--activity", "Checkout")["rows"][0]["wait_ms"]
        self.assertEqual((round(waited(16)), waited(280)), (16, 0))

    def test_sampled_waits_fill_in_what_has_no_event(self):
        trace = RequestTrace(version=6).request("/a", 10, 90, (1,)).wait(50, 58, (1,), f"{SERVER};Get;{TASK_WAIT}")
        trace.sampled(40, f"{SERVER};Nap;System.Threading.Thread.Sleep", blocked_ms=20)
        trace.sampled(60, f"{SERVER};Get;{TASK_WAIT}", blocked_ms=15).sampled(70, POOL, blocked_ms=9)
        trace.sampled(85, f"{SERVER};HeldByGc;System.String.Concat", blocked_ms=9)
        self.assertEqual([(round(ms, 3), site) for ms, site in self.rows(trace, "wait_ms", "wait_site")], [(28, "App.Work.Nap")])


class Sample(RequestsTest):
    def test_each_fault_of_shop_shows_only_in_the_route_that_has_it(self):
        rows = report("requests", SAMPLES / "runtime/shop.nettrace.gz")["rows"]
        for site, method in (("lock_site", "Audit.Record"), ("wait_site", "Audit.Record"), ("child_site", "Warehouse.Ask")):
            self.assertEqual({row["route"] for row in rows if row[site] == f"Shop.{method}"}, {"POST /customers/{id}/orders"})


class Pool(RequestsTest):
    def test_starvation_names_the_waits_on_pool_threads(self):
        trace = RequestTrace().pool_goal(600, 3, STARVATION).pool_goal(800, 4, STARVATION)
        for thread in (1, 2):
            trace.wait(50, 850, (), f"{POOL};Block;{TASK_WAIT}", thread)
        trace.wait(10, 880, (), f"Main;{TASK_WAIT}", thread=3).wait(650, 700, (), f"{POOL};Brief;{TASK_WAIT}", thread=4)
        document = self.report(trace, "--pool")
        self.assertEqual([document["summary"][f"pool_{key}"] for key in ("starved_ms", "threads_added", "blocked_by")], [700, 2, "App.Work.Block"])
        self.assertEqual([(row["name"], row["threads"], row["added"], row["blocked_ms"]) for row in document["rows"]], [("App.Work.Block", 2, 2, 1600)])

    def test_threads_that_come_at_once_are_no_starvation(self):
        trace = RequestTrace().pool_goal(10, 3, COOPERATIVE).pool_goal(20, 4, COOPERATIVE)
        for goal in (5, 6, 7, 6, 5):
            trace.pool_goal(30 + len(trace.rows), goal, COOPERATIVE, new_thread=False)
        self.assertEqual(self.report(trace.pool_goal(200, 9, 3).pool_goal(300, 10, 3))["summary"]["pool_starved_ms"], 0)

    def test_starvation_without_a_wait_says_so(self):
        path = self.write("t", RequestTrace().pool_goal(600, 3, STARVATION).stop())
        self.assertIn("No recorded wait explains it", run("requests", path).stdout)
