"""clrlens explain, on services whose requests are known by construction."""
from tests.explain.support import short
from tests.support import event_measures
from tests.support.cli import FileTest, report, run, warning_ids
from tests.support.nettrace import MS, RUNTIME, utf16
from tests.support.service import ENDPOINT, LOOP, POOL, RESUME, SERIALIZE, SERVER, TASK_WAIT, RequestTrace, awaiting_run, parallel_run, whole_run

HANDLER = f"{SERVER};Handle"


class Request:
    """Each step takes its time, in ms, on the request's own thread."""

    def __init__(self, trace, number, start, thread):
        self.trace, self.of, self.now, self.thread, self.last_stack = trace, (number,), start, thread, ""

    def step(self, ms):
        self.now += ms
        return self.now - ms, self.now

    def work(self, stack, ms):
        for _ in range(ms):
            self.trace.sampled(self.step(1)[0] + 0.5, f"{HANDLER};{stack}", thread=self.thread)
        return self

    def sleep(self, method, ms):
        self.trace.sampled(self.step(ms)[1], f"{HANDLER};{method};System.Threading.Thread.Sleep", ms, thread=self.thread)
        return self

    def lock(self, method, ms):
        self.trace.lock(*self.step(ms), self.of, f"{HANDLER};{method};System.Threading.Monitor.Enter", self.thread)
        return self

    def block(self, method, ms):
        self.trace.wait(*self.step(ms), self.of, f"{HANDLER};{method};{TASK_WAIT}", self.thread)
        return self

    def call(self, stack, ms):
        self.trace.call("/stock/1", *self.step(ms), (*self.of, 1), f"{HANDLER};{stack}")
        return self

    def idle(self, method, ms):
        self.step(ms)
        self.last_stack = f"{POOL};{RESUME};App.Work+<{method}>d__1.MoveNext;{RESUME};{LOOP}"
        return self

    def event(self, event_id, stack, payload):
        self.trace.log(RUNTIME, event_id, self.now, payload, self.of, f"{HANDLER};{stack}", thread=self.thread)
        return self

    def allocate(self, method, size):
        return self.event(10, method, event_measures.tick("System.String", size))

    def collect(self, ms):
        self.trace.pause(*self.step(ms), self.of[0])
        return self

    def throw(self, method):
        return self.event(80, method, utf16("System.FormatException") + utf16("bad") + bytes(16))


def service(steps, count=160, every=50, routes=("/orders",), threads=1):
    """`steps` takes a Request and its path."""
    trace = RequestTrace().sampled(1, POOL, thread=7)
    for number in range(count):
        start, path, thread = 10 + number * every, routes[number % len(routes)], 10 + number % threads
        trace.request(path, start, None, (number + 1,), thread)
        request = Request(trace, number + 1, start, thread)
        steps(request.work("Parse", 2), path)
        trace.request(path, None, request.now, request.of, thread, stop_stack=request.last_stack)
    return trace.stop(10 + count * every)


def healthy(request, path):
    request.work("Price", 2).call("Ask", 4)


def in_ms(document):
    return [(name, cause, round(ns / MS)) for name, cause, ns in short(document, "cause", "delta_ns")]


class Requests(FileTest):
    def explain(self, old, new, *options):
        sides = [side if isinstance(side, bytes) else service(side) for side in (old, new)]
        return report("explain", self.write("new", sides[1]), "--base", self.write("old", sides[0]), *options)

    def test_each_kind_of_time_has_its_cause_and_its_amount(self):
        """The healthy request takes 8 ms, and each fault adds 12."""
        for fault, method, cause, words in [
                (lambda r: r.work("Price", 12), "Price", "work", "does more"),
                (lambda r: r.work("Sign", 12), "Sign", "new", "is new"),
                (lambda r: r.lock("Audit", 12), "Audit", "lock", "1.00 times per request (0 before)"),
                (lambda r: r.sleep("Flush", 12), "Flush", "blocked", "Thread.Sleep"),
                (lambda r: r.block("Reserve", 12), "Reserve", "blocked", "sync-over-async"),
                (lambda r: r.call("Ask", 12), "Ask", "await", "HTTP calls to db:80, 2.00 times per request (1.00 before)"),
                (lambda r: r.allocate("Render", 10**6).collect(12), "Render", "gc", "allocates 1.00 MB per request"),
                (lambda r: r.throw("Coupon").work("Coupon;System.Runtime.EH.DispatchEx", 12), "Coupon", "exceptions", "FormatException"),
                (lambda r: r.idle("Pay", 12), "Pay [state machine]", "await", "awaits")]:
            with self.subTest(method):
                document = self.explain(healthy, lambda r, path: (healthy(r, path), fault(r)))
                self.assertEqual(short(document, "cause", "delta_ns"), [(method, cause, 12 * MS)])
                self.assertIn(words, document["rows"][0]["evidence"])
                for key, value in dict(direction="slower", basis="time_per_request", base_p50_ms=8, p50_ms=20, p99_ms=20,
                                       total_points=1.5, remainder=0).items():
                    self.assertAlmostEqual(document["summary"][key], value, msg=key)

    def test_native_time_is_allocation_only_if_the_bytes_account_for_it(self):
        def saves(size):
            def steps(request, path):
                healthy(request, path)
                request.allocate("Save", size).collect(1)
                request.trace.addresses["unnamed"] = 0x7F0000000000
                request.work("Save;unnamed", 12)
            return steps

        self.assertEqual(short(self.explain(healthy, saves(20 * 10**6)), "cause"), [("Save", "gc")])
        self.assertEqual(short(self.explain(healthy, saves(2000)), "cause"), [("Save", "new")])

    def test_cpu_time_outside_requests_is_no_part_of_their_rest(self):
        def slower(request, path):
            healthy(request, path)
            request.lock("Audit", 12)
            for ms in range(3):
                request.trace.sampled(request.now + ms + 1, f"Job{(request.of[0] + ms) % 40}", thread=5)

        self.explain(healthy, slower)
        self.assertNotRegex(run("explain", self.folder / "new", "--base", self.folder / "old").stdout, r"Rest .*CPU \+")

    def test_a_row_of_work_beside_the_requests_is_not_called_latency(self):
        def with_job(request, path):
            healthy(request, path)
            for ms in range(20):
                request.trace.sampled(request.now + ms + 1, "Index", thread=5)

        self.assertEqual(in_ms(self.explain(healthy, with_job)), [("Index", "new", 20)])
        self.assertIn("Outside  +20.0 ms per request", run("explain", self.folder / "new", "--base", self.folder / "old").stdout)

    def test_an_async_methods_start_that_is_inlined_in_one_build_is_no_change(self):
        def asks(through):
            return lambda request, path: request.work("Price", 2).call(f"{through(request.of[0])}App.Work+<Ask>d__1.MoveNext", 4)

        self.assertEqual(self.explain(asks(lambda number: ""), asks(lambda number: "Ask;" * (number % 2)))["rows"], [])

    def test_a_call_that_comes_through_a_wrapper_in_one_build_is_no_change(self):
        def asks(through):
            return lambda request, path: request.work("Price", 2).call(f"{through(request.of[0])}Ask", 4)

        self.assertEqual(self.explain(asks(lambda number: ""), asks(lambda number: "Retry;" * (number % 2)))["rows"], [])

    def test_a_new_connection_for_each_call_is_named(self):
        def connects(request, path):
            request.trace.connect(request.now)
            request.work("Price", 2).call("Ask", 16)

        [row] = self.explain(healthy, connects)["rows"]
        self.assertIn("now opens a connection for each", row["evidence"])

    def test_short_sleeps_that_are_sampled_in_lumps_keep_their_time(self):
        """The thread runs every other ms, and each 16 sleeps of 1 ms are seen as one."""
        def batch(pace):
            trace = RequestTrace().event(RUNTIME, 187, 0, bytes(64))
            for n in range(1, 1025):
                trace.sampled(n * pace, "Main;Parse")
                if pace > 1 and n % 16 == 0:
                    trace.sampled(n * pace + 1, "Main;Flush;System.Threading.Thread.Sleep", 16)
            return trace.event(RUNTIME, 157, 1025 * pace, bytes(16)).stop(1025 * pace)

        (name, cause, added), = short(self.explain(batch(1), batch(2)), "cause", "delta_ns")
        self.assertEqual((name, cause), ("Flush", "blocked"))
        self.assertAlmostEqual(added / MS, 1024, delta=50)

    def test_a_parallel_loop_has_one_row_though_its_body_is_inlined(self):
        document = self.explain(parallel_run(0), parallel_run(600))
        self.assertEqual(short(document, "cause"), [("Tally", "new")])

    def test_work_that_moves_behind_an_await_is_not_saved(self):
        def run_under(root, added_ms):
            trace = whole_run(1200 + added_ms)
            for ms in range(1200 + added_ms):
                trace.sampled(ms + 0.5, f"{root};App.Work+<Run>d__1.MoveNext;{f'Step{ms % 4}' if ms < 1200 else 'Send'}")
            return trace.stop(1200 + added_ms)
        document = self.explain(run_under("Main;Run", 0), run_under(f"{POOL};{RESUME}", 800))
        self.assertEqual((in_ms(document), document["summary"]["direction"]), ([("Send", "new", 800)], "slower"))

    def test_an_await_delays_a_whole_run(self):
        document = self.explain(awaiting_run(0).stop(288), awaiting_run(64).stop(800))
        self.assertEqual(in_ms(document), [("Send [state machine]", "await", 512)])

    def test_time_in_which_no_thread_runs_is_not_divided_among_the_threads(self):
        def batch(sleep):
            trace = whole_run(8 * (32 + sleep))
            for start in range(0, 8 * (32 + sleep), 32 + sleep):
                for ms in range(32):
                    for thread in range(1, 5):
                        trace.sampled(start + ms + 0.5, "Work;Parse", thread=thread)
                if sleep:
                    trace.sampled(start + 32 + sleep, "Work;Reload;System.Threading.Thread.Sleep", sleep)
            return trace.stop(8 * (32 + sleep))

        self.assertEqual(in_ms(self.explain(batch(0), batch(64))), [("Reload", "blocked", 512)])

    def test_a_library_that_the_framework_calls_is_named_and_not_the_middleware_above_it(self):
        def serializes(ms):
            def steps(request, path):
                if SERIALIZE not in request.trace.addresses:
                    request.trace.library("System.Text.Json", SERIALIZE)
                healthy(request.work(f"Authenticate;{ENDPOINT};{SERIALIZE}", ms), path)
            return steps

        self.assertEqual([(row["name"], row["cause"], row["delta_ns"]) for row in self.explain(serializes(1), serializes(13))["rows"]],
                         [("System.Text.Json", "work", 12 * MS)])

    def test_connections_that_stay_open_are_no_units_of_work(self):
        def with_streams(lock_ms):
            def steps(request, path):
                healthy(request.lock("Audit", lock_ms), path)
                if request.of[0] <= 10:
                    request.trace.request("/events", request.now, None if request.of[0] > 2 else 5000, (500 + request.of[0],), 3)
            return steps

        document = self.explain(with_streams(1), with_streams(10))
        self.assertEqual((in_ms(document), document["summary"]["direction"], warning_ids(document)), ([("Audit", "lock", 9)], "slower", set()))
        self.assertAlmostEqual(document["summary"]["total_points"], 1)

    def test_the_headline_is_measured(self):
        self.explain(healthy, lambda r, path: r.lock("Audit", 38))
        text = run("explain", self.folder / "new", "--base", self.folder / "old").stdout
        self.assertIn("new takes 5.0 times as long as old", text)
        self.assertIn("median 8.00 ms → 40.0 ms, p99 8.00 ms → 40.0 ms", text)

    def test_the_gate_takes_the_new_causes(self):
        slow = service(lambda r, path: r.lock("Audit", 38))
        for new, cause, status in (slow, "lock", "pass"), (slow, "gc", "fail"), (healthy, "lock", "inconclusive"), \
                                  (lambda r, path: r.idle("Pay", 30), "await", "inconclusive"):
            self.assertEqual(self.explain(healthy, new, "--require-cause", cause)["status"], status, cause)

    def test_another_length_or_rate_of_load_is_no_change(self):
        document = self.explain(healthy, service(healthy, count=500, every=10))
        self.assertEqual((document["rows"], document["summary"]["direction"]), ([], "same"))

    def test_another_mix_of_routes_is_no_change(self):
        def steps(request, path):
            request.work("Render", 30 if path == "/report" else 0)

        document = self.explain(service(steps, routes=["/report"] + ["/item"] * 9), service(steps, routes=["/report", "/item"]))
        self.assertEqual((document["rows"], document["summary"]["direction"]), ([], "same"))
        document = self.explain(service(steps, routes=["/item"]), service(steps, routes=["/report"] + ["/item"] * 3))
        self.assertEqual((document["rows"], warning_ids(document)), ([], {"explain.routes-differ"}))

    def test_a_slow_tail_is_found_though_the_median_stays(self):
        document = self.explain(healthy, lambda r, path: (healthy(r, path), r.of[0] % 5 or r.lock("Audit", 40)))
        self.assertEqual(short(document, "cause"), [("Audit", "lock")])
        self.assertEqual([document["summary"][key] for key in ("direction", "p50_ms", "p99_ms")], ["slower", 8, 48])

    def test_one_stall_is_a_warning_and_no_row(self):
        document = self.explain(healthy, lambda r, path: (healthy(r, path), r.of[0] == 80 and r.lock("Audit", 900)))
        self.assertEqual((document["rows"], document["summary"]["direction"]), ([], "unknown"))
        self.assertIn("explain.uneven", warning_ids(document))

    def test_queueing_behind_busy_threads_comes_after_its_cause(self):
        old, new = (service(steps, every=5, threads=20) for steps in (healthy, lambda r, path: r.work("Price", 2).lock("Audit", 20).call("Ask", 70)))
        self.assertEqual(short(self.explain(old, new), "cause", "confidence"), [("Audit", "lock", "sure"), ("Ask", "await", "possible")])

    def test_calls_through_a_shared_client_go_to_the_method_that_makes_more(self):
        def steps(count):
            return lambda r, path: (r.call("Reserve;Ask", 4), r.call("Quote;Ask", count))

        self.assertEqual(short(self.explain(steps(4), steps(30)), "cause"), [("Quote", "await")])

    def test_a_method_has_one_row(self):
        document = self.explain(healthy, lambda r, path: (healthy(r, path), r.lock("Audit", 12).work("Audit", 5).sleep("Audit", 6)))
        self.assertEqual(short(document, "cause", "delta_ns"), [("Audit", "lock", 23 * MS)])

    def test_steady_background_work_is_no_change_when_the_load_falls(self):
        def with_job(every):
            trace = RequestTrace()
            for time in range(1, 4000, 2):
                trace.sampled(time, "Index", thread=5)
            for number in range(4000 // every):
                trace.request("/orders", 1 + number * every, 3 + number * every, (number + 1,))
            return trace.stop(4001)

        self.assertEqual(self.explain(with_job(10), with_job(50))["rows"], [])
