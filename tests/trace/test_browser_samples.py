"""Real traces of Mono for browsers. What they should show follows from WasmShares/Program.cs."""
from tests.support.cli import SAMPLES, FileTest, report, warning_ids

INTERPRETED, AOT = (SAMPLES / f"wasm/{name}.nettrace.gz" for name in ("interpreted", "aot"))
CALLED = """Names.Signed(sbyte, short, int, long, nint)
Names.Unsigned(byte, ushort, uint, ulong, nuint)
Names.Others(bool, char, float, double, decimal, string, object)
Names.Arrays(int[], string[][], double[,])
Names.Pointers(ref int, byte*, void*, delegate*)
Names.Generics(Dictionary<string, List<int>>, ReadOnlySpan<char>, Nullable<int>, Enumerator<int>)
Names.Pick(long)
Names.Apply(Func<int, int>)
Names.Point.Near(Point)
Names.Point.Deep.Down()
Box<int>.Put(int, List<int>)
Box<string>.Put(string, List<string>)
Box.Lid<int, double>.Close(int, double)
Work.Mix(uint)""".splitlines()


def statuses(trace, pattern):
    return {row["name"]: row["status"] for row in report("coverage", trace, "--filter", pattern)["rows"]}


def verdict(trace, *options):
    return report("coverage", trace, *options)["status"]


class Interpreted(FileTest):
    def test_every_method_is_interpreted(self):
        document = report("coverage", INTERPRETED)
        summary = document["summary"]
        self.assertEqual({row["status"] for row in document["rows"]}, {"interpreted"})
        self.assertEqual((summary["run_time_code"], summary["platform_inferred"], summary["r2r_method_share"]), ("interpreted", True, 0))
        self.assertEqual((report("info", INTERPRETED)["rows"][0]["trust"], warning_ids(document)), ("whole", set()))

    def test_names_read_as_in_the_source(self):
        self.assertLessEqual({f"WasmShares.{name}" for name in CALLED}, set(statuses(INTERPRETED, "WasmShares")))
        self.assertEqual({row["name"] for row in report("coverage", INTERPRETED, "--filter", "WasmShares", "--group", "namespace")["rows"]}, {"WasmShares"})

    def test_gates(self):
        for gate in ("--forbid-interpreted", "--require-r2r", "--require-upgrade"):
            self.assertEqual(verdict(INTERPRETED, gate, "Work.Mix"), "fail", gate)
        self.assertEqual(verdict(INTERPRETED, "--forbid-interpreted", "Work.Mix", "--interval", "Steady"), "fail")

    def test_heavy_does_three_times_the_work_of_light(self):
        shares = {row["name"]: row["total_share"] for row in report("cost", INTERPRETED, "--interval", "Steady")["rows"]}
        self.assertAlmostEqual(shares["WasmShares.Work.Heavy(uint)"], 0.75, delta=0.06)
        self.assertAlmostEqual(shares["WasmShares.Work.Light(uint)"], 0.25, delta=0.06)

    def test_a_sleep_that_spins_is_no_work(self):
        self.assertTrue(report("cost", INTERPRETED, "--raw", "--filter", "Thread.Sleep(")["rows"])
        self.assertEqual(report("cost", INTERPRETED, "--filter", "ThreadWaitInfo.Wait(")["rows"], [])


class Aot(FileTest):
    def test_compiled_code_is_not_taken_for_interpreted(self):
        own = statuses(AOT, "WasmShares")
        self.assertEqual((own["WasmShares.Work.Light(uint)"], set(own.values())), ("aot", {"aot"}))
        self.assertEqual(verdict(AOT, "--forbid-interpreted", "WasmShares"), "pass")

    def test_emitted_code_is_interpreted(self):
        self.assertEqual(list(statuses(AOT, ".Emitted(").values()), ["interpreted"])

    def test_what_mono_hides_is_doubted(self):
        self.assertIn("trace.wasm-aot", warning_ids(report("cost", AOT)))
        self.assertEqual(verdict(AOT, "--forbid-interpreted", "InvokeWithNoArgs"), "inconclusive")
        self.assertEqual(verdict(AOT, "--forbid-interpreted", "Work.Mix"), "inconclusive")
