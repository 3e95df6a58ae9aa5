"""Allocations, locks, waits, throws and compilations. Values are known by construction."""
import gzip
import json
import random
import struct

from tests.support.cli import FileTest, report, run, warning_ids
from tests.support.etl import RUNTIME as ETW_RUNTIME, Etl
from tests.support.event_measures import Service, allocation, contention, tick
from tests.support.nettrace import EXTERNAL, OSR, RUNTIME, TIER1

MONITOR = "System.Threading.Monitor.Enter_Slowpath"
POOL = "System.Threading.ThreadPoolWorkQueue.Dispatch"
TASK_WAIT = "System.Threading.Tasks.Task.Wait;System.Threading.ManualResetEventSlim.Wait;System.Threading.Monitor.Wait"
ONE = "System.Threading.WaitHandle.WaitOneNoCheck"
AWAIT = ("System.Runtime.CompilerServices.TaskAwaiter.ThrowForNonSuccess;"
         "System.Runtime.ExceptionServices.ExceptionDispatchInfo.Throw")


def short(name):
    return name.removeprefix("App.Work.").removesuffix("()")


class EventTest(FileTest):
    def cost(self, trace, measure, *options):
        path = trace if hasattr(trace, "exists") else self.write("t.nettrace", trace.done())
        return report("cost", path, "--measure", measure, *options)

    def selves(self, *arguments):
        return {short(r["name"]): round(r["self"], 3) for r in self.cost(*arguments)["rows"] if r["self"]}


class Allocations(EventTest):
    def test_samples_of_any_size_add_up_to_the_bytes_within_their_error(self):
        # As the runtime does it: every byte is picked with one chance in 102,400.
        dice, trace = random.Random(1), Service()
        truth = {"Small": (24, 8_000_000), "Medium": (60_000, 3000), "Huge": (2_000_000, 100)}
        for name, (size, count) in truth.items():
            at = dice.expovariate(1 / 102400)
            while at < size * count:
                trace.allocate(10, f"Main;{name}", name, size)
                at = (at // size + 1) * size + dice.expovariate(1 / 102400)
        rows = {r["name"]: r for r in self.cost(trace, "alloc", "--group", "label")["rows"]}
        for name, (size, count) in truth.items():
            self.assertLess(abs(rows[name]["self"] - size * count), 1.5 * rows[name]["self_error"] + 1, name)
        small = rows["Small"]
        self.assertAlmostEqual(small["self_error"] / small["self"], 1.96 / small["self_count"] ** 0.5, 3)
        self.assertLess(rows["Huge"]["self_error"], 10_000)

    def test_ticks_weigh_their_amount_warn_and_settle_no_gate(self):
        trace = Service().tick(10, "Main;Fill", "System.Byte[]", 5_000_000_000).tick(11, "Main;Name", "System.String", 100_000)
        found = self.cost(trace, "alloc")
        self.assertEqual([(short(r["name"]), r["self"], r["self_error"]) for r in found["rows"][:2]],
                         [("Fill", 5e9, None), ("Name", 1e5, None)])
        self.assertEqual((found["summary"]["unit"], found["summary"]["total_error"]), ("byte", None))
        self.assertIn("cost.doubtful-measure", warning_ids(found))
        copies = [self.write(f"{n}.nettrace", Service().tick(n, "Main;Fill", "T", 100_000 + n).done()) for n in range(3)]
        self.assertEqual(report("cost", *copies, "--measure", "alloc", "--center", "Fill")["status"], "inconclusive")

    def test_ticks_beside_samples_are_not_counted_again(self):
        trace = Service().tick(10, "Main;Fill", "T", 9_000_000).allocate(10, "Main;Fill", "T", 9_000_000)
        self.assertEqual(self.selves(trace, "alloc"), {"Fill": 9_000_000})

    def typed(self):
        trace = Service()
        for stack, name, size in ("Main;A", "Cart", 4e6), ("Main;B", "Cart", 3e6), ("Main;B", "Order", 5e6):
            trace.allocate(10, stack, name, int(size))
        return self.write("typed.nettrace", trace.done())

    def test_a_label_opens_into_its_stacks(self):
        def rows(*options):
            found = self.cost(self.typed(), "alloc", "--group", "label", *options)["rows"]
            return [(r.get("depth", 0), short(r["name"]), round(r["total"] / 1e6)) for r in found]
        self.assertEqual(rows(), [(0, "Cart", 7), (0, "Order", 5)])
        self.assertEqual(rows("--depth", "1"), [(0, "Cart", 7), (1, "A", 4), (1, "B", 3), (0, "Order", 5), (1, "B", 5)])
        self.assertEqual(rows("--callees", "B"), [(0, "B", 8), (1, "Order", 5), (1, "Cart", 3)])
        self.assertEqual(rows("--filter", "Order"), [(0, "Order", 5)])
        self.assertEqual(rows("--filter", "Work.A"), [(0, "Cart", 4)])
        self.assertEqual(rows("--hide", "Order"), [(0, "Cart", 7)])
        self.assertEqual(rows("--hide", "Work.B"), [(0, "Cart", 4)])
        self.assertRegex(run("cost", self.typed(), "--measure", "alloc", "--detail").stdout, r"Type +5.00 MB  Order\n +3.00 MB  Cart")
        self.assertRefused(run("cost", self.typed(), "--group", "label"), "--measure")

    def test_exports_are_in_bytes(self):
        words = "cost", self.typed(), "--measure", "alloc", "--format"
        self.assertEqual(json.loads(run(*words, "speedscope").stdout)["profiles"][0]["unit"], "bytes")
        self.assertIn("App.Work.Main();App.Work.B();Order 5000000\n", run(*words, "folded", "--group", "label").stdout)
        run(*words, "pprof", "-o", self.folder / "out.pb.gz")
        self.assertIn(b"bytes", gzip.decompress((self.folder / "out.pb.gz").read_bytes()))

    def test_pointers_of_four_bytes(self):
        trace = Service(pointer_size=4, version=6).allocate(10, "Main;A", "Cart", 9_000_000)
        self.assertEqual(self.selves(trace, "alloc", "--group", "label"), {"Cart": 9_000_000})


class Blocking(EventTest):
    def test_a_contention_is_no_wait_and_is_charged_to_who_locks(self):
        trace = Service().contend(10, 30, f"Main;Save;{MONITOR}").wait(50, 7, f"Main;Load;{TASK_WAIT}")
        path = self.write("t.nettrace", trace.done())
        self.assertEqual(self.selves(path, "lock"), {"Save": 30})
        self.assertEqual(self.selves(path, "lock", "--raw"), {MONITOR: 30})
        self.assertEqual(self.selves(path, "wait"), {"Load": 7})
        self.assertEqual(self.selves(path, "wait", "--group", "label"), {"Task.Wait": 7})

    def test_a_contention_within_a_wait_is_taken_from_it(self):
        trace = Service().start_wait(10, "Main;Take;System.Threading.Monitor.Wait").contend(15, 3, f"Main;Take;{MONITOR}").stop_wait(20)
        path = self.write("t.nettrace", trace.done())
        self.assertEqual((self.selves(path, "wait"), self.selves(path, "lock")), ({"Take": 7}, {"Take": 3}))

    def test_idle_threads_are_set_apart(self):
        take = "System.Collections.Concurrent.BlockingCollection`1[T].Take;System.Threading.SemaphoreSlim.Wait"
        idle = [f"System.Threading.TimerQueue.TimerThread;{ONE}", f"Serilog.Sinks.Worker.Pump;{ONE}",
                f"Main;Microsoft.AspNetCore.Builder.WebApplication.Run;{TASK_WAIT}", f"App.Program.<Main>;{TASK_WAIT}", f"Consume;{take}"]
        busy = [f"{POOL};Npgsql.Pool.Open;{TASK_WAIT}", f"{POOL};Drain;{take}", f"Main;Pause;{ONE}", f"?;{ONE}",
                f"App.Program.<Main>;Main;Migrate;{TASK_WAIT}"]
        trace = Service()
        for thread, stack in enumerate(idle + busy, 1):
            trace.wait(10, 100 if stack in idle else 1, stack, thread=thread)
        summary = self.cost(trace, "wait")["summary"]
        self.assertEqual((round(summary["total"]), round(summary["waits"]), summary["count"]), (5, 500, 5))

    def test_a_deadlock_counts_to_the_end_unless_events_were_lost(self):
        def stuck():
            return Service().contend(100, None, f"Main;Save;{MONITOR}")
        self.assertEqual(self.selves(stuck(), "lock"), {"Save": 900})
        self.assertEqual(self.selves(stuck().lose(1), "lock"), {})

    def test_a_contention_from_before_the_trace_counts_from_its_start(self):
        trace = Service().event(RUNTIME, 91, 20, struct.pack("<BHd", 0, 0, 500e6))
        self.assertEqual(self.selves(trace, "lock"), {"[no stack]": 20})

    def test_a_time_range_takes_its_part_of_a_long_wait(self):
        path = self.write("t.nettrace", Service().contend(100, 600, f"Main;Save;{MONITOR}").done())
        self.assertEqual(self.selves(path, "lock", "--from", "200ms", "--to", "250ms"), {"Save": 50})
        self.assertEqual(self.selves(path, "lock", "--from", "650ms"), {"Save": 50})

    def test_locks_are_told_by_id_and_named_alike_in_every_run(self):
        def trace(name, first_id, ms):
            service = Service().contend(10, ms, f"Main;Save;{MONITOR}", lock=first_id)
            service.contend(400, 1, f"Main;Load;{MONITOR}", lock=first_id).contend(500, 2, f"Main;Save;{MONITOR}", lock=first_id + 8)
            return self.write(name, service.done())
        rows = self.cost(trace("new", 0x100, 300), "lock", "--group", "label", "--base", trace("old", 0x900, 30))["rows"]
        self.assertEqual([(r["name"], round(r["base_self"]), round(r["self"])) for r in rows],
                         [("lock in Work.Save", 31, 301), ("lock in Work.Save #2", 2, 2)])

    def test_the_owner_is_followed_as_the_lock_changes_hands(self):
        # Thread 2 holds it from 100 to 130 in Flush, then thread 3 until 200 in Zip. Thread 1 waits throughout.
        trace = Service().contend(100, 100, f"Main;Save;{MONITOR}", owner=2).contend(100, 30, f"Main;Save;{MONITOR}", owner=2, thread=3)
        for time in range(90, 210):
            trace.run("Main;Flush;System.Threading.Thread.Sleep" if time < 130 else "Main;Elsewhere", time=time, thread=2, state=EXTERNAL)
            trace.run(f"Main;Save;{MONITOR}" if time < 130 else "Main;Save;Zip", time=time, thread=3)
        path = self.write("t.nettrace", trace.done())
        row = self.cost(path, "lock", "--group", "label")["rows"][0]
        self.assertEqual((short(row["owner"]), round(row["owner_share"] * 130)), ("Zip", 70))
        text = run("cost", path, "--measure", "lock", "--detail").stdout
        self.assertIn("Work.Flush (Thread.Sleep) for 46%", text)
        self.assertNotIn("Elsewhere", text)

    def test_an_owner_is_not_followed_past_the_method_that_locks(self):
        trace = Service().contend(100, 100, f"Main;Save;{MONITOR}", owner=2)
        for time in range(90, 210):
            trace.run("Main;Save;Flush" if time < 120 else "Main;Render", time=time, thread=2)
        summary = self.cost(trace, "lock")["summary"]
        self.assertEqual((short(summary["owner"]), round(summary["owner_share"], 2)), ("Flush", 0.2))

    def test_a_wait_far_shorter_than_a_sample_has_no_owner(self):
        trace = Service().contend(100.5, 0.004, f"Main;Save;{MONITOR}", owner=2)
        for time in range(90, 110):
            trace.run("Main;Save;Flush", time=time, thread=2)
        self.assertIsNone(self.cost(trace, "lock")["summary"]["owner"])

    def test_an_owner_without_samples_is_unknown(self):
        path = self.write("t.nettrace", Service().contend(100, 100, f"Main;Save;{MONITOR}", owner=2).done())
        self.assertIsNone(self.cost(path, "lock")["summary"]["owner"])
        self.assertRegex(run("cost", path, "--measure", "lock").stdout, "Held in +unknown: .*collect")


class Throws(EventTest):
    def test_an_exception_counts_once_however_many_awaits_pass_it_on(self):
        trace = Service()
        for time in range(5):
            trace.throw(time, "Inner", "Bad").throw(time + 0.1, f"Middle;{AWAIT}", "Bad").throw(time + 0.2, f"Outer;{AWAIT}", "Bad")
            # Nobody threw this one: Task.FromException made it.
            trace.throw(time + 0.3, f"Fetch;{AWAIT}", "Late").throw(time + 0.4, f"Outer;{AWAIT}", "Late")
        path = self.write("t.nettrace", trace.done())
        self.assertEqual(self.selves(path, "throw"), {"Inner": 5, "Fetch": 5})
        self.assertEqual(self.selves(path, "throw", "--waits"), {"Middle": 5, "Outer": 10})
        self.assertEqual(self.selves(path, "throw", "--raw", "--group", "label"), {"Bad": 15, "Late": 10})


class Compilations(EventTest):
    def test_callers_background_and_nesting(self):
        trace = Service().start_jit(10, 1, "Main;A").start_jit(12, 2, "Main;A;Init").stop_jit(15, 2, "App.Lib.Inner").stop_jit(20, 1, "App.Lib.Outer")
        trace.start_jit(30, 1, "", thread=2).stop_jit(34, 1, "App.Lib.Outer", TIER1, version=1, thread=2)
        trace.start_jit(40, 1, "Main;Loop").stop_jit(41, 1, "App.Lib.Outer", OSR, version=2).start_jit(50, 9, "Main;Fails")
        path = self.write("t.nettrace", trace.done())
        self.assertEqual(self.selves(path, "jit"), {"A": 7, "Init": 3, "[background JIT]": 4, "Loop": 1})
        self.assertEqual(self.selves(path, "jit", "--group", "label"), {"App.Lib.Outer": 12, "App.Lib.Inner": 3})


class Absence(EventTest):
    def test_not_recorded_is_not_none(self):
        unrecorded = self.cost(Service(), "lock")
        self.assertIsNone(unrecorded["summary"]["total"])
        self.assertIn("--profile locks", unrecorded["warnings"][0]["text"])
        quiet = Service().event(RUNTIME, 90, 1, bytes(18))  # a lock was made, so its keyword was on
        found = self.cost(quiet, "lock")
        self.assertEqual((found["summary"]["total"], warning_ids(found)), (0, set()))
        self.assertIn("none happened", run("cost", self.folder / "t.nettrace", "--measure", "lock").stdout)

    def test_a_side_without_its_events_is_unknown_and_not_zero(self):
        busy = self.write("busy", Service().contend(10, 30, f"Main;Save;{MONITOR}").done())
        for base, expected in (Service(), (None, None, None)), (Service().event(RUNTIME, 90, 1, bytes(18)), (0, 30, "added")):
            row = self.cost(busy, "lock", "--base", self.write("base", base.done()))["rows"][0]
            self.assertEqual((row["base_self"], row["delta_self"], row["change"]), expected)
        row = self.cost(Service(), "lock", "--base", busy, "--filter", "Save")["rows"][0]
        self.assertEqual((row["self"], row["base_self"], row["change"]), (None, 30, None))

    def test_the_gate_is_inconclusive_without_every_event(self):
        def status(last):
            def trace(n):
                service = Service()
                for i in range(1000):
                    service.contend(i * 0.5, 0.3 + n / 100, f"Main;Save;{MONITOR}")
                return service
            files = [self.write(f"{n}.nettrace", data) for n, data in enumerate([trace(0).done(), trace(1).done(), last(trace(2))])]
            return report("cost", *files, "--measure", "lock", "--center", "Save", "--to", "400ms")["status"]
        self.assertEqual(status(lambda trace: trace.done()), "pass")
        self.assertEqual(status(lambda trace: trace.lose(1).done()), "inconclusive")
        self.assertEqual(status(lambda trace: trace.cut()), "inconclusive")
        self.assertEqual(status(lambda trace: Service().done()), "inconclusive")


class FromEtl(EventTest):
    def test_stacks_that_follow_their_events(self):
        for pointer_size in 4, 8:
            etl = Etl(pointer_size=pointer_size).process(100, "app.exe").thread(100, 101).thread(100, 102)
            for n, name in enumerate(["Main", "Fill", "Save"], 1):
                etl.method(1, 100, "App.Work", name, n * 0x1000, 0x100)
            etl.modern(10, ETW_RUNTIME, 10, tick("T", 200_000, pointer_size), 100, 101)
            etl.modern(10.1, ETW_RUNTIME, 81, contention(8, 101, pointer_size), 100, 102)
            etl.modern(10.2, ETW_RUNTIME, 82, struct.pack("<HHI", 0, 0, 2) + etl.pointers(0x2004, 0x1004), 100, 101)
            etl.stack(10.3, 10.1, 100, 102, [0x3004, 0x1004])
            etl.modern(15.1, ETW_RUNTIME, 91, bytes(3), 100, 102)
            path = self.write("t.etl", etl)
            self.assertEqual((self.selves(path, "alloc"), self.selves(path, "lock")), ({"Fill": 200_000}, {"Save": 5}))
            self.assertIn("App.Work.Fill", run("events", path, "--event", "AllocationTick", "--detail").stdout)

    def test_a_stack_belongs_to_the_event_just_before_it(self):
        etl = Etl().process(100, "app.exe").thread(100, 101).method(1, 100, "App.Work", "Main", 0x1000, 0x100)
        etl.modern(10, ETW_RUNTIME, 303, allocation("T", 9_000_000), 100, 101).modern(11, ETW_RUNTIME, 85, bytes(40), 100, 101)
        etl.modern(12, ETW_RUNTIME, 82, struct.pack("<HHI", 0, 0, 1) + etl.pointers(0x1004), 100, 101)
        self.assertEqual(self.selves(self.write("t.etl", etl), "alloc"), {"[no stack]": 9_000_000})


class AnyMeasure(EventTest):
    def samples(self, name, *stacks):
        trace = Service()
        for stack, count in stacks:
            trace.run(stack, count)
        return self.write(name, trace.done())

    def test_mine_charges_libraries_to_their_caller_and_leaves_the_unknown_alone(self):
        path = self.samples("t", ("Main;Save;System.Text.Json.Writer.Write;Newtonsoft.Json.Linq.Parse", 5),
                            ("Main;System.Linq.Enumerable.Where;Keep", 3), (f"{POOL};Microsoft.AspNetCore.Server.Read", 2), ("Main;Save;?", 1))
        self.assertEqual(self.selves(path, "thread_time", "--mine"), {"Save": 5, "Keep": 3, "[none of your code]": 2, "[unresolved]": 1})

    def test_mine_keeps_nameless_frames_of_the_users_assembly_and_the_unseen_kernel(self):
        trace = Service(version=6).mapping(1, "/app/App.dll", 0x700000, 0x1000).mapping(2, "/lib/libz.so", 0x800000, 0x1000)
        trace.symbol("[kernel, whose callers need root]", 0x900000, mapping=3).cpu(1, 0x900001)
        trace.cpu(2, 0x700010, trace.address("Main")).cpu(3, 0x800010, trace.address("Main"))
        self.assertEqual(self.selves(trace, "cpu", "--mine"), {"Main": 1, "[unresolved in App]": 1, "[kernel, whose callers need root]": 1})

    def test_a_diff_can_go_by_total(self):
        old = self.samples("old", ("Main;Idle", 50), ("Main;Big", 20), *((f"Main;Wide;{n}", 10) for n in "ABC"))
        new = self.samples("new", ("Main;Idle", 30), ("Main;Big", 13), *((f"Main;Wide;{n}", 19) for n in "ABC"))
        for options, first in ([], "Idle"), (["--inclusive"], "Wide"):
            self.assertEqual(short(report("cost", new, "--base", old, *options)["rows"][0]["name"]), first)

    def test_trees_skip_async_plumbing_but_keep_its_own_cost(self):
        start = "System.Runtime.CompilerServices.AsyncMethodBuilderCore.Start"
        path = self.samples("t", (f"Main;{start};System.Threading.ExecutionContext.RunInternal;Work", 9), (f"Main;{start}", 1))
        def tree(*options):
            return [(r["depth"], short(r["name"]), r["total"]) for r in report("cost", path, *options)["rows"]]
        self.assertEqual(tree("--tree"), [(0, "Main", 10), (1, "Work", 9), (1, start, 1)])
        self.assertEqual([depth for depth, *_ in tree("--tree", "--raw")], [0, 1, 2, 3])
        self.assertEqual(tree("--callers", "Core.Start"), [(0, start, 10), (1, "Main", 10)])

    def test_generated_methods_that_differ_by_a_number_are_one(self):
        path = self.samples("t", ("dynamicClass.lambda_method5", 2), ("dynamicClass.lambda_method17", 3), ("App.Rows+row@45-1.Invoke", 4),
                            ("App.Rows+row@90.Invoke", 5), ("App.Math.Vector2", 6), ("App.Math.Vector3", 7))
        self.assertEqual(self.selves(path, "thread_time"), {"dynamicClass.lambda_method*": 5, "App.Rows.row@*.Invoke": 9,
                                                            "App.Math.Vector2": 6, "App.Math.Vector3": 7})
