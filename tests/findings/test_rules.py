"""Each rule, on a trace whose costs are known by construction, and on one just short of it."""
import itertools
import shlex

from tests.support.cli import SAMPLES, FileTest, report, run
from tests.support.event_measures import Service
from tests.support.gc_trace import INDUCED, LARGE, GcTrace
from tests.support.nettrace import varint, EXTERNAL, MS, RUNTIME, TIER1, Program, Trace
from tests.support.service import (ENDPOINT, LOOP, POOL, RESUME, SERIALIZE, SERVER, STARVATION, STUB, TASK_WAIT, RequestTrace,
                                   awaiting_run, parallel_run, whole_run)


class Events(Service, GcTrace):
    pass


class Sampled(RequestTrace):
    at, throw = Service.at, Service.throw


def findings_of(*arguments):
    return [row for row in report("overview", *arguments)["rows"] if row["kind"] == "finding"]


def assert_evidence_has_lines(test, trace, finding):
    """The evidence lists the method, and the key S there, which swaps the mode for --lines, finds its cost."""
    words = shlex.split(finding["evidence"] or "")
    if words[:1] != ["cost"] or not finding["name"] or not finding["rule"]:
        return
    test.assertTrue(any(finding["name"] in row["name"] for row in report(*words, trace, "--top", 0)["rows"]), finding)
    kept = list(itertools.takewhile(lambda word: word not in ("--callees", "--callers"), words))
    test.assertGreater(report(*kept, "--lines", finding["name"], trace)["summary"]["methods_total"], 0, finding)


class Rules(FileTest):
    def found(self, data):
        self.path = self.write("t", data)
        findings = findings_of(self.path)
        for finding in findings:
            assert_evidence_has_lines(self, self.path, finding)
        return [(row["rule"], row["cause"], row["name"] and row["name"].removeprefix("App.Work."), row["cost_ms"] and round(row["cost_ms"]))
                for row in findings if row["rule"]]

    def text(self):
        return run("overview", self.path, "--detail").stdout

    def sampled(self, stacks):
        trace, time = Sampled(), 0
        for stack, count in stacks.items():
            for _ in range(count):
                trace.sampled(time := time + 1, stack)
        return trace

    def test_a_hot_method_is_the_users_with_the_library_below_it(self):
        trace = self.sampled({"Main;Search;System.String.IndexOf": 500, "Main;Search": 100, "Main;Parse": 200})
        self.assertEqual(self.found(trace.stop()), [("hot-method", "work", "Search()", 600), ("hot-method", "work", "Parse()", 200)])
        self.assertIn("Work.Search has 75.0% of the CPU time, mostly in String.IndexOf", self.text())

    def test_a_tool_owns_the_assemblies_in_the_namespace_of_its_main(self):
        def hottest(main):
            trace = Trace().started().module(1, "app").module(2, "Microsoft.CodeAnalysis")
            trace.load(0, 1, main, 0x1000, TIER1).load(0, 2, "Microsoft.CodeAnalysis.Binder.Bind()", 0x2000, TIER1, module=2)
            trace.load(0, 3, "Microsoft.CodeAnalysis.Extensions.Add()", 0x3000, TIER1)
            for time in range(1, 900):
                trace.sample(time, 0x2004 + time % 200, 0x1004)
            return [name for rule, _, name, _ in self.found(trace.rundown_done().end()) if rule == "hot-method"]
        self.assertEqual(hottest("Microsoft.CodeAnalysis.Csc.Main()"), ["Microsoft.CodeAnalysis.Binder.Bind()"])
        self.assertEqual(hottest("Shop.Program.Main()"), ["Shop.Program.Main()"])

    def test_a_trace_without_samples_says_that_it_lacks_cpu_time(self):
        self.assertEqual(self.found(Service().start_jit(1, 1, "Main").stop_jit(2, 1, "App.Work.A()").done()), [])
        for words in "but the trace has no CPU samples", "without their CPU time", "No data  on CPU":
            self.assertIn(words, self.text())

    def test_advice_names_a_recorder_of_the_traces_platform(self):
        for system, recorder in ("Linux", "`clrlens collect`"), ("Windows", "`PerfView collect`"):
            self.found(Program().run("Main", 5).rundown_done(os=system).end())
            self.assertRegex(self.text(), f"No data .*; record with {recorder}")

    def test_startup_counts_compilations_without_a_stack_and_advises_r2r_only_where_it_is_missing(self):
        def started(flags):
            trace = Service().module(7, "Orders", flags).module(8, "System.Linq").load(0, 99, "Orders.Cart.Add()", 0x7000, module=7)
            trace.module(1, "System.Runtime")
            for i in range(26):
                trace.start_jit(10 * i, i + 1, "").stop_jit(10 * i + 8, i + 1, f"System.Work.{chr(65 + i)}()")
            self.assertEqual(self.found(trace.done()), [("slow-startup", "jit", None, 208)])
            self.assertIn("to compile 26 methods", self.text())
            return self.text()
        self.assertIn("PublishReadyToRun", started(0))
        self.assertNotIn("PublishReadyToRun", started(0x20))

    def test_spread_work_and_an_idle_program_have_no_finding(self):
        self.assertEqual(self.found(self.sampled({f"Main;Step{i}": 100 for i in range(8)}).stop()), [])
        self.assertIn("Nothing stands out.", self.text())
        self.assertEqual(self.found(self.sampled({"Main;Tick": 15}).stop()), [])
        self.assertIn("nearly idle", self.text())

    def test_time_in_throwing_is_not_the_methods_work(self):
        trace = self.sampled({"Main;Parse;System.Runtime.EH.DispatchEx": 700, "Main;Parse": 100})
        for i in range(300):
            trace.throw(i, "Main;Parse", "System.FormatException")
        self.assertEqual(self.found(trace.stop()), [("exceptions", "exceptions", "Parse()", 700)])
        self.assertIn("throws 300 FormatExceptions", self.text())

    def test_a_librarys_exceptions_go_to_the_method_that_awaits_it(self):
        trace = Sampled()
        for i in range(300):
            trace.throw(i, f"{POOL};System.Net.Http.HttpClient.Send", "System.TimeoutException")
            trace.throw(i, f"{POOL};Quote;System.Runtime.ExceptionServices.ExceptionDispatchInfo.Throw", "System.TimeoutException")
        self.path = self.write("t", trace.stop())
        [finding] = [row for row in findings_of(self.path) if row["rule"]]
        self.assertEqual(finding["text"], "Work.Quote awaits calls that throw 300 TimeoutExceptions")
        self.assertEqual(report(*shlex.split(finding["evidence"]), self.path)["rows"][0]["name"], finding["name"])

    def collected(self, reason, pause, size):
        trace = Events()
        for i in range(10):
            trace.allocate(90 * i, "Main;Render", "System.Byte[]", size).allocate(90 * i, "Main;Render", "System.Byte[]", size)
            trace.allocate(90 * i, "Main;Log", "System.String", 50)
            trace.collect(i + 1, 90 * i + 1, pause, "Main;Log", generation=0 if reason == 0 else 2, reason=reason)
        return trace.stopped(950)

    def test_gc_time_goes_to_the_code_that_allocates_and_not_to_the_trigger(self):
        self.assertEqual(self.found(self.collected(0, 30, 5000)), [("gc-pressure", "gc", "Render()", 300)])
        self.assertEqual(self.found(self.collected(LARGE, 30, 900_000)), [("large-objects", "gc", "Render()", 300)])
        self.assertIn("and causes 10 full GCs", self.text())
        self.assertEqual(self.found(self.collected(0, 2, 5000)), [])

    def test_ticks_tell_large_objects_from_small_ones(self):
        trace = Events()
        for i in range(10):
            trace.tick(90 * i, "Main;Buffer", "System.Byte[]", 200_000, large=True).tick(90 * i, "Main;Log", "System.String", 900_000)
            trace.collect(i + 1, 90 * i + 1, 30, "Main;Log", generation=2, reason=LARGE)
        self.assertEqual(self.found(trace.stopped(950)), [("large-objects", "gc", "Buffer()", 300)])

    def test_an_induced_collection_goes_to_its_caller(self):
        self.assertEqual(self.found(self.collected(INDUCED, 30, 5000)), [("induced-collections", "gc", "Log()", 300)])

    def test_a_heap_that_grows_at_each_full_collection(self):
        def heap(sizes):
            trace = GcTrace()
            for i, size in enumerate(sizes):
                trace.collect(i + 1, 150 * i + 10, 1, generation=2, before=size, after=size)
            return trace.stopped(950)
        self.assertEqual(self.found(heap([i * 40_000_000 for i in range(1, 7)])), [("growing-heap", "gc", None, None)])
        self.assertEqual(self.found(heap([40_000_000, 240_000_000] * 3)), [])

    def test_a_large_heap_that_keeps_what_is_allocated(self):
        class Attached(GcTrace):
            def started(self):
                return self

        def heap(kept_mb, kind=Attached):
            """40 MB are allocated between two collections."""
            trace = kind()
            for i in range(7):
                size = (2000 + i * kept_mb) * 10**6
                trace.collect(i + 1, 150 * i + 10, 1, generation=0, before=size + (40 - kept_mb) * 10**6, after=size)
            return trace.stopped(950)
        self.assertEqual(self.found(heap(30)), [("growing-heap", "gc", None, None)])
        self.assertIn("from 2.00 GB to 2.18 GB in 900 ms, and kept 75% of", self.text())
        self.assertEqual(self.found(heap(10)), [])
        self.assertEqual(self.found(heap(30, GcTrace)), [])

    def test_findings_are_ranked_by_cost(self):
        trace = Service()
        for thread in 1, 2, 3:
            trace.contend(10, 300, "Main;Record", thread=thread)
        for i in range(40):
            trace.start_jit(400 + 10 * i, i + 1, "Main;Check").stop_jit(408 + 10 * i, i + 1, f"dynamicClass.Regex{i}_Scan()")
        self.assertEqual(self.found(trace.done()), [("contended-lock", "lock", "Record()", 900), ("repeated-compilation", "jit", "Check()", 320)])

    def test_compiling_each_method_once_is_startup(self):
        trace = Service()
        for i in range(26):
            trace.start_jit(10 * i, i + 1, f"Main;Init{i % 3}").stop_jit(10 * i + 8, i + 1, f"App.Work.{chr(65 + i)}()")
        self.assertEqual(self.found(trace.done()), [("slow-startup", "jit", None, 208)])

    def test_sync_over_async_and_a_starved_pool(self):
        trace = RequestTrace()
        for n in 1, 2:
            trace.request("/order", 10, 810, (n,), thread=n).wait(11, 809, (n,), f"{SERVER};Reserve;{TASK_WAIT}", thread=n)
        self.assertEqual(self.found(trace.pool_goal(600, 3, STARVATION).stop()), [("sync-over-async", "blocked", "Reserve()", 1596)])
        self.assertIn("starves the thread pool", self.text())

    def test_a_sleep_is_a_finding_in_a_request_and_not_on_an_idle_thread(self):
        sleep = "System.Threading.Thread.Sleep"
        served = RequestTrace().request("/order", 10, 810, (1,)).sampled(800, f"{SERVER};Flush;{sleep}", blocked_ms=700)
        self.assertEqual(self.found(served.stop()), [("blocked-thread", "blocked", "Flush()", 700)])
        self.assertEqual(self.found(RequestTrace().sampled(800, f"Main;Poll;{sleep}", blocked_ms=700).stop()), [])

    def test_the_runtimes_sampler_shows_who_holds_the_pool_and_who_waits_for_a_lock(self):
        def staying(stack, until=600):
            trace = RequestTrace()
            for ms in range(1, 1000):
                trace.run(f"Main;Step{ms % 8}", time=ms)
                trace.run(stack if ms <= until else f"{POOL};System.Threading.LowLevelLifoSemaphore.Wait", time=ms, thread=2, state=EXTERNAL)
            return self.found(trace.done())
        sleep, enter = "System.Threading.Thread.Sleep", "System.Threading.Monitor.Enter_Slowpath"
        self.assertEqual(staying(f"{POOL};Flush;{sleep}"), [("sampled-wait", "blocked", "Flush()", 600)])
        self.assertEqual(staying(f"Audit;{enter}"), [("sampled-wait", "lock", "Audit()", 600)])
        self.assertEqual(staying(f"{POOL};Sign;System.Security.Cryptography.RSA.SignHash"), [("sampled-wait", "unknown", "Sign()", 600)])
        self.assertEqual(staying(f"{POOL};Ask;{TASK_WAIT}", 999), [("sampled-wait", "blocked", "Ask()", 999)])
        for idle in (f"Poll;{sleep}", 600), (f"{POOL};Consume;System.Threading.SemaphoreSlim.Wait", 999):
            self.assertEqual(staying(*idle), [])

    def test_a_sleep_of_the_working_thread_delays_a_program_that_ends(self):
        def batch():
            return self.sampled({f"Main;Step{i}": 40 for i in range(8)}).sampled(800, "Main;Flush;System.Threading.Thread.Sleep", blocked_ms=400)
        self.assertEqual(self.found(batch().stop()), [])
        whole = batch().event(RUNTIME, 187, 0, bytes(64)).event(RUNTIME, 157, 850, bytes(16))
        self.assertEqual(self.found(whole.stop()), [("blocked-thread", "blocked", "Flush()", 400)])
        self.assertEqual(report("overview", self.path)["summary"]["time_ms"], 720)

    def test_a_wait_in_native_code_is_named_by_its_function_and_not_by_the_stub(self):
        trace = RequestTrace().request("/order", 10, 810, (1,)).native("sqlite3_step")
        trace.sampled(800, f"{SERVER};Query;{STUB};sqlite3_step", blocked_ms=700)
        self.assertEqual(self.found(trace.stop()), [("blocked-thread", "blocked", "Query()", 700)])
        self.assertIn("Work.Query blocks its thread in sqlite3_step", self.text())

    def test_a_wait_that_was_inlined_counts_once(self):
        trace = RequestTrace().request("/order", 10, 810, (1,)).wait(100, 800, (1,), f"{SERVER};Enter")
        trace.sampled(800, f"{SERVER};Enter;{STUB}", blocked_ms=700)
        self.assertEqual(self.found(trace.stop()), [("blocked-thread", "blocked", "Enter()", 700)])
        self.assertIn("blocks the thread pool in a wait, 1 time", self.text())

    def test_a_run_is_delayed_by_the_wait_during_which_no_thread_runs(self):
        """Eight rounds of 32 ms of work and 64 ms in the wait."""
        def waits(call, other_thread_works=False):
            trace = whole_run(800)
            for start in range(0, 768, 96):
                for ms in range(32):
                    trace.sampled(start + ms + 0.5, f"Main;Step{ms % 8}")
                for ms in range(32, 96 * other_thread_works):
                    trace.sampled(start + ms + 0.5, f"Other;Step{ms % 8}", thread=2)
                trace.sampled(start + 96, call, blocked_ms=64)
            return trace
        convert = "Main;Convert;System.Diagnostics.Process.WaitForExit;System.Threading.WaitHandle.WaitOne"
        self.assertEqual(self.found(waits(convert).stop()), [("blocked-thread", "blocked", "Convert()", 512)])
        self.assertIn("in Process.WaitForExit", self.text())
        self.assertEqual(self.found(waits(convert, other_thread_works=True).stop()), [])
        self.assertEqual(self.found(waits(convert).module(9, "Microsoft.Extensions.Hosting").stop()), [])
        self.assertEqual(self.found(waits(f"App.Work.<Main>;{TASK_WAIT}").stop()), [("idle-awaits", "await", "<Main>()", 512)])

    def test_a_run_is_delayed_by_the_await_after_which_it_goes_on(self):
        self.assertEqual(self.found(awaiting_run(64).stop()), [("idle-awaits", "await", "Send [state machine]", 512)])
        self.assertIn("Work.Send awaits a timer, as in Task.Delay, while no thread runs", self.text())
        self.assertEqual(self.found(awaiting_run(0).stop()), [])
        self.assertEqual(self.found(awaiting_run(64, sleeps=True).stop()), [("blocked-thread", "blocked", "Flush()", 512)])

    def stood(self, *stacks, major=10):
        """Each on a thread of its own, for all 2 s."""
        trace = RequestTrace().started(major=major).sampled(1, POOL, thread=9)
        for time in range(500, 2001, 500):
            for thread, stack in enumerate(stacks, 1):
                trace.sampled(time, stack, blocked_ms=500, thread=thread)
        return self.found(trace.stop(2000))

    def test_threads_that_were_stuck_before_the_recording_began(self):
        enter = "System.Threading.Monitor.Enter_Slowpath"
        self.assertEqual(self.stood(f"Main;Transfer;{enter}", f"Refund;{enter}", f"Refund;{enter}"),
                         [("stuck-thread", "lock", "Refund()", 4000), ("stuck-thread", "lock", "Transfer()", 2000)])
        self.assertIn("2 threads stood there for the whole recording. This may be a deadlock.", self.text())
        self.assertEqual(self.stood(f"{POOL};Build;{TASK_WAIT}"), [("stuck-thread", "blocked", "Build()", 2000)])

    def test_before_dotnet_10_a_lock_has_no_frame(self):
        self.assertEqual(self.stood("Main;Transfer", major=9), [("stuck-thread", "lock", "Transfer()", 2000)])
        self.assertEqual(self.stood("Main;Transfer"), [])

    def test_before_dotnet_9_a_wait_has_only_samples(self):
        trace = RequestTrace().started(major=8).request("/order", 10, 810, (1,))
        trace.sampled(800, f"{SERVER};Reserve;{TASK_WAIT}", blocked_ms=700)
        self.assertEqual(self.found(trace.stop()), [("blocked-thread", "blocked", "Reserve()", 700)])
        self.assertEqual(report("requests", self.path)["summary"]["wait_ms"], 700)

    def test_a_thread_that_may_only_rest_is_named_but_is_no_finding(self):
        self.assertEqual(self.stood(f"{POOL};Consume;System.Threading.SemaphoreSlim.Wait"), [])
        self.assertEqual(self.stood(f"Main;Load;{TASK_WAIT}"), [])
        self.assertRegex(self.text(), "nearly idle.\nWaiting +Work.Load blocks on a task, for 100% of the time\nCPU")
        sleeper = whole_run(880).sampled(870, "Main;System.Threading.Thread.Sleep", blocked_ms=800)
        for ms in range(60):
            sleeper.sampled(ms + 1, "System.StartupHookProvider.ManagedStartup")
        self.assertEqual(self.found(sleeper.stop()), [])

    def test_what_the_framework_does_below_a_middleware_is_not_the_middlewares(self):
        def served(serializing_ms):
            trace = RequestTrace().library("System.Text.Json", SERIALIZE)
            for n in range(1, 81):
                trace.request("/books", n * 10, n * 10 + 8, (n,))
                for ms in range(8):
                    work = SERIALIZE if ms < serializing_ms else f"Step{ms}"
                    trace.sampled(n * 10 + ms + 0.5, f"{SERVER};Authenticate;{ENDPOINT};{work}")
            return trace.stop()
        self.assertEqual(self.found(served(6)), [("hot-library", "work", None, 480)])
        self.assertIn("System.Text.Json uses 6.00 ms of CPU time per request", self.text())
        own = {row["name"]: row["self"] for row in report("cost", self.path, "--mine")["rows"]}
        self.assertEqual((own["[none of your code]"], own["App.Work.Authenticate()"]), (480, 0))
        self.assertEqual(self.found(served(1)), [])

    def beside_awaits(self, trace, stack, every):
        """400 requests of 40 ms. Each does 1 ms of its own work, and one in so many also runs the stack for 2 ms."""
        for n in range(1, 401):
            start, thread, runs = n * 2, 10 + n % 4, n % every == 0
            trace.request("/list" if runs else "/item", start, None, (n,), thread).sampled(start + 0.5, f"{SERVER};Step{n % 8}", thread=thread)
            for ms in range(2 * runs):
                trace.sampled(start + ms + 1.5, f"{SERVER};{ENDPOINT};{stack}", thread=thread)
            trace.request("", None, start + 8, (n,), thread=9)
        return trace.stop()

    def test_a_library_is_hot_by_its_time_in_a_request_or_as_a_logger(self):
        log, write = "Microsoft.Extensions.Logging.LoggerMessage.Log", "Microsoft.Extensions.Logging.Console.Processor.Write"
        def libraries():
            return (RequestTrace().library("System.Text.Json", SERIALIZE).library("Microsoft.Extensions.Logging.Abstractions", log)
                    .library("Microsoft.Extensions.Logging.Console", write))
        self.assertEqual(self.found(self.beside_awaits(libraries(), SERIALIZE, 2)), [("hot-library", "work", None, 400)])
        self.assertIn("JsonSerializer.Serialize, in GET /list.", self.text())
        self.assertEqual(self.found(self.beside_awaits(libraries(), SERIALIZE, 4)), [])
        logging = libraries()
        for ms in range(100):
            logging.sampled(ms + 0.5, write, thread=5)
        self.assertEqual(self.found(self.beside_awaits(logging, log, 8)), [("hot-library", "work", None, 200)])
        self.assertRegex(self.text(), "Microsoft.Extensions.Logging uses 500 us(.|\n)*Log less")

    def test_compression_is_not_the_serializers_time(self):
        flush = "System.IO.Compression.BrotliStream.Flush"
        trace = RequestTrace().library("System.Text.Json", SERIALIZE).library("System.IO.Compression.Brotli", flush)
        self.assertEqual(self.found(self.beside_awaits(trace, f"{SERIALIZE};{flush}", 1)), [("hot-library", "work", None, 800)])
        self.assertIn("System.IO.Compression.Brotli uses 2.00 ms", self.text())

    def test_work_beside_the_requests_is_none_of_their_time(self):
        trace = RequestTrace().requests([2] * 400)
        for ms in range(800):
            trace.sampled(ms + 0.5, "Poll" if ms % 5 == 0 else POOL, thread=5)
        self.assertEqual(self.found(trace.stop()), [])

    def test_the_background_jit_hides_no_hot_method(self):
        trace = self.sampled({"Main;Search": 150, **{f"Main;Step{i}": 35 for i in range(10)}}).native("[background JIT thread]")
        for ms in range(500):
            trace.sampled(ms + 0.5, "[background JIT thread]", thread=5)
        self.assertEqual(self.found(trace.stop()), [("hot-method", "work", "Search()", 150)])
        self.assertIn("; 50% is JIT warm-up", self.text())

    def test_stack_traces_and_spinning_are_work_unless_a_finding_has_them(self):
        for callee in "System.Diagnostics.StackTrace.ToString", "System.Threading.Monitor.Enter_Slowpath":
            self.assertEqual(self.found(self.sampled({f"Main;Tag;{callee}": 700, "Main;Tag": 100}).stop()), [("hot-method", "work", "Tag()", 800)])
        contended = self.sampled({f"Main;Tag;{callee}": 700, "Main;Tag": 100}).lock(10, 410, (), "Main;Tag", thread=2)
        self.assertEqual(self.found(contended.stop()), [("contended-lock", "lock", "Tag()", 1100)])
        self.assertIn("includes 700 ms of CPU time in spinning", self.text())

    def test_the_other_threads_of_a_parallel_loop_work_for_the_method_that_runs_it(self):
        for other_loop in False, True:
            self.assertEqual(self.found(parallel_run(300, other_loop)), [("hot-method", "work", "Tally()", 600)])

    def test_requests_that_hang_among_others_of_their_route(self):
        self.assertEqual(self.found(RequestTrace().requests([None] * 4 + [2] * 96).sampled(1, POOL, thread=7).stop(2000)),
                         [("hung-requests", "await", None, 4 * 2000 - 10)])
        self.assertRegex(self.text(), "1% took over(.|\n)*4 of 100 requests to GET /work hang")
        self.assertNotIn("hung-requests", str(self.found(RequestTrace().requests([None] * 4 + [600] * 96).stop(2000))))

    def test_slow_calls(self):
        def calls(ms):
            trace = RequestTrace()
            for n in range(1, 81):
                trace.request("/order", n * 5, n * 5 + ms + 1, (n,)).call("/stock", n * 5, n * 5 + ms, (n, 1), "Ask")
            return trace.stop()
        self.assertEqual(self.found(calls(50)), [("slow-calls", "await", "Ask()", 4000)])
        self.assertEqual(self.found(calls(3)), [])
        connecting = RequestTrace()
        for n in range(1, 81):
            connecting.request("/order", n * 5, n * 5 + 4, (n,)).call("/stock", n * 5, n * 5 + 3, (n, 1), "Ask").connect(n * 5 + 1)
        self.assertEqual(self.found(connecting.stop()), [("slow-calls", "await", "Ask()", 240)])
        self.assertRegex(self.text(), "Ask opens a new connection for each of 80 HTTP calls of 3.00 ms(.|\n)*IHttpClientFactory")
        chatty = RequestTrace()
        for n in range(1, 81):
            chatty.request("/order", n * 5, n * 5 + 51, (n,))
            for call in range(10):
                chatty.call("/stock", n * 5 + call * 5, n * 5 + call * 5 + 3, (n, call + 1), "Ask")
        self.assertEqual(self.found(chatty.stop()), [("slow-calls", "await", "Ask()", 2400)])

    def test_a_route_that_waits_without_events(self):
        def waits(ms):
            trace = RequestTrace().sampled(1, POOL, thread=7)
            for n in range(1, 81):
                trace.request("/order", n * 5, n * 5 + ms, (n,), stop_stack=f"{POOL};{RESUME};App.Work+<Pay>d__1.MoveNext;{RESUME};{LOOP}")
            return trace.stop()
        self.assertEqual(self.found(waits(50)), [("waiting-route", "await", "Pay [state machine]", 4000)])
        self.assertIn("in GET /order, which waits for 50.0 ms per request", self.text())
        self.assertEqual(self.found(waits(3)), [])
        self.assertIn("Unseen   100% of the time, probably awaits", self.text())

    def test_connections_that_stay_open_hide_no_finding_and_a_hung_service_is_one(self):
        def served(streams, others):
            trace = RequestTrace().sampled(1, POOL, thread=7)
            for n in range(1, others + 1):
                trace.request("/order", n * 10, n * 10 + 8, (n,)).lock(n * 10, n * 10 + 7, (n,), f"{SERVER};Price")
            return trace.requests([None] * streams, "/events", 100).stop(5000)
        self.assertEqual(self.found(served(20, 80)), [("contended-lock", "lock", "Price()", 560)])
        self.assertRegex(self.text(), "Requests 80 served.*\nLeft out 20 requests to GET /events")
        self.assertEqual([report("overview", self.path)["summary"][key] for key in ("requests_left_out", "time_ms")], [20, 640])
        self.assertEqual([finding[:3] for finding in self.found(served(20, 3))], [("waiting-route", "await", None)])
        self.assertIn("20 of its 20 requests never ended", self.text())

    def awaiting(self, work_ms, lock_ms=0):
        """100 short requests with work, among 1,200 that only await."""
        trace = RequestTrace()
        for n in range(1, 1201):
            trace.request("/item", n / 2, n / 2 + 9, (n,), thread=9)
        for n in range(100):
            start, of, thread = 1 + n * 8, (2000 + n,), 10 + n % 4
            trace.request("/order", start, None, of, thread)
            if lock_ms:
                trace.lock(start + 0.1, start + 0.1 + lock_ms, of, f"{SERVER};Price", thread)
            for ms in range(work_ms):
                trace.sampled(start + lock_ms + ms + 0.5, f"{SERVER};Price", thread=thread)
            trace.request("/order", None, start + lock_ms + work_ms + 1, of, thread)
        return trace.stop()

    def test_awaits_hide_neither_a_hot_method_nor_its_lock(self):
        self.assertEqual(self.found(self.awaiting(3)), [("hot-method", "work", "Price()", 300)])
        self.assertEqual(self.found(self.awaiting(7, 6)), [("hot-method", "work", "Price()", 700), ("contended-lock", "lock", "Price()", 600)])

    def test_a_slow_tail_is_judged_within_its_route(self):
        self.assertEqual(self.found(RequestTrace().requests([2] * 196 + [302] * 4).stop()), [("slow-tail", "unknown", None, 1200)])
        self.assertEqual(self.found(RequestTrace().requests([2] * 196).requests([302] * 4, "/report", 197).stop()), [])

    def test_a_tail_that_holds_no_thread_is_named_by_its_last_await(self):
        trace = RequestTrace().sampled(1, POOL, thread=7).requests([2] * 196)
        for n in range(197, 201):
            trace.request("/work", n, n + 302, (n,), stop_stack=f"{POOL};{RESUME};App.Work+<Retry>d__1.MoveNext;{RESUME};{LOOP}")
        self.assertEqual(self.found(trace.stop()), [("slow-tail", "await", "Retry [state machine]", 1200)])

    def test_a_hot_method_is_told_by_what_linq_does_for_it(self):
        self.found(self.sampled({"Main;Rank;System.Linq.Enumerable.First;System.Array.Sort": 500, "Main;Rank": 100}).stop())
        self.assertIn("mostly in Array.Sort", self.text())

    def test_a_starved_cpu(self):
        def waited(ms):
            trace = self.sampled({f"Main;Step{i}": 40 for i in range(8)})
            return trace.log("Clrlens.Sampler", 2, 900, varint(320 * MS) + varint(ms * MS) + varint(900 * MS), name="ThreadTimes").stop()
        self.assertEqual(self.found(waited(500)), [("starved-cpu", "blocked", None, 500)])
        self.assertEqual(self.found(waited(50)), [])


class Samples(FileTest):
    def test_the_faults_of_the_shop_lead_and_their_evidence_opens(self):
        """It was recorded with a sleep inside a lock, and exceptions, switched on."""
        trace = SAMPLES / "runtime/shop.nettrace.gz"
        found = findings_of(trace)
        self.assertEqual({(row["cause"], row["name"].split("(")[0]) for row in found},
                         {("lock", "Shop.Audit.Record"), ("blocked", "Shop.Audit.Record"), ("exceptions", "Shop.Pricing.Discount")})
        orders = sum("orders" in row["name"] for row in report("requests", trace, "--top", 0)["rows"])
        self.assertAlmostEqual(found[0]["cost_ms"] / orders, 10, delta=1)  # each sleeps for 10 ms
        for row in found:
            self.assertIn(row["name"], report(*shlex.split(row["evidence"]), trace)["rows"][0]["name"])
            assert_evidence_has_lines(self, trace, row)

    def test_blocked_time_has_a_unit_and_says_why_it_is_more_than_the_findings(self):
        for mode in "--callees", "--lines":
            text = run("cost", SAMPLES / "runtime/shop.nettrace.gz", "--waits", mode, "Audit.Record").stdout
            self.assertRegex(text, r"100% is +[\d.]+ s of waiting.*\n.*idle threads and GC pauses")
            self.assertRegex(text, r"% +2\.\d\d s ")

    def test_two_heap_dumps_open_on_what_grew(self):
        first = findings_of(SAMPLES / "runtime/sessions.nettrace.gz")[0]
        self.assertIn("Session grew by", first["text"])
        self.assertEqual(first["evidence"], "heap --base-dump 1")
