"""The two forms of a method that returns a task, in events laid out as .NET 11.0.0 writes them."""
import struct

from tests.support import nettrace as nt
from tests.support.cli import FileTest, report, run

TASK, LONG = "class System.Threading.Tasks.Task`1<int64>", "int64"
NAME = "App.Work.Load(int)"


class Trace(nt.Trace):
    def __init__(self, **options):
        super().__init__(**options)
        self.started(major=11).module(1, "App")

    def form(self, method, result, *tiers, il_size=None, token=0x06000001, member="Load"):
        """Its code starts at 0x1000 times the method. Without the size of its IL, it is only in rundown."""
        names = nt.utf16("App.Work") + nt.utf16(member) + nt.utf16(f"{result}  (int32)") + bytes(2)
        for step, flags in enumerate(tiers):
            code = struct.pack("<QQQIII", method, 1, 0x1000 * method + 0x100 * step, 0x100, token, flags) + names
            if il_size is not None:
                self.event(nt.RUNTIME, 145, method + 10 * step, struct.pack("<QQII", method, 1, token, il_size) + names)
                self.event(nt.RUNTIME, 143, method + 10 * step, code)
            self.event(nt.RUNDOWN, 144, 1000, code)
        return self


class Coverage(FileTest):
    def coverage(self, trace, *options):
        return report("coverage", self.write("t", trace.rundown_done().end()), *options)

    def histories(self, trace):
        return sorted(row["history"] for row in self.coverage(trace)["rows"])

    def test_a_thunk_is_a_part_of_its_method(self):
        trace = Trace().form(1, TASK, nt.OPTIMIZED, il_size=0).form(2, LONG, nt.TIER0, nt.TIER1, il_size=40)
        trace.form(3, "class System.Object", nt.OPTIMIZED | nt.DYNAMIC, il_size=52, token=0, member="IL_STUB_AsyncResume")
        document = self.coverage(trace.sample(50, 0x1004).sample(51, 0x2104, 0x1004).sample(52, 0x2104, 0x3004), "--depth", 1)
        self.assertEqual([(row["name"], row["history"], row["self"], row["async_thunk"]) for row in document["rows"]],
                         [(NAME, "tier0>tier1", 3, False), (NAME, "tier1", 2, False), (NAME, "optimized", 1, True),
                          (NAME, "tier0", 0, False)])
        self.assertEqual((document["summary"]["methods"], document["summary"]["jit_methods"]), (1, 1))
        self.assertEqual([(row["self"], row["total"]) for row in report("cost", self.folder / "t")["rows"]
                          if row["name"] == NAME], [(3, 3)])
        self.assertIn("async thunk", run("method", NAME, self.folder / "t", "--detail").stdout)

    def test_rundown_alone_pairs_them_and_each_instantiation(self):
        trace = Trace().form(1, TASK, nt.OPTIMIZED).form(2, LONG, nt.TIER0).form(3, LONG, nt.TIER1).form(4, TASK, nt.OPTIMIZED)
        self.assertEqual(self.histories(trace), ["tier0", "tier1"])
        self.assertEqual(self.histories(Trace().form(1, TASK, nt.PRECOMPILED).form(2, LONG, nt.PRECOMPILED)), ["r2r"])

    def test_two_bodies_stay_two(self):
        for declared in dict(il_size=40), dict(token=0x06000002):
            self.assertEqual(self.histories(Trace().form(1, TASK, nt.OPTIMIZED, **declared).form(2, LONG, nt.TIER0)),
                             ["optimized", "tier0"])
        self.assertEqual(self.histories(Trace().form(1, TASK, nt.TIER0).form(2, LONG, nt.TIER0)), ["tier0", "tier0"])

    def test_gates_ask_about_the_body(self):
        def status(trace, *gate):
            return self.coverage(trace, *gate)["status"]

        def precompiled_body():
            return Trace().form(1, TASK, nt.OPTIMIZED, il_size=0).form(2, LONG, nt.PRECOMPILED)
        self.assertEqual(status(precompiled_body(), "--require-r2r", "Load"), "pass")
        self.assertEqual(status(Trace().form(1, TASK, nt.PRECOMPILED).form(2, LONG, nt.TIER0), "--require-r2r", "Load"), "fail")
        self.assertEqual(status(precompiled_body(), "--forbid-interpreted", "Load", "--platform", "wasm"), "fail")
