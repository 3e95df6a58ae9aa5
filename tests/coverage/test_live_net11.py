"""Runtime-async methods on .NET 11.0.0. The truth is in tests/dotnet/RuntimeAsync/Program.cs."""
import collections

from tests.support import dotnet
from tests.support.cli import FileTest, needs_dotnet, report, run, warning_ids

OWN = ("--filter", "Shop.")
TOTAL = "Shop.Orders.Total(IPrice, int)"
ASYNC = {TOTAL: 1, "Shop.Orders.Save(int)": 1, "Shop.Orders.Save(string)": 1,
         "Shop.Orders.Wrap(M0, int)": 3, "Shop.Orders.Reserve(IStock, int)": 1}
PROFILED = 9  # those, Stock.Count and Main


@needs_dotnet
class Net11(FileTest):
    @classmethod
    def setUpClass(cls):
        cls.host, cls.program = dotnet.build_for_net11("tests/dotnet/RuntimeAsync")

    def record(self, price):
        trace, text = self.folder / f"{price}.nettrace", self.folder / f"{price}.txt"
        done = run("collect", "--profile", "coverage,pgo", "-o", trace, "--",
                   self.host, self.program, price,
                   env={"CLRLENS_SOCKET_DIR": str(self.folder), "TMPDIR": str(self.folder),
                        "DOTNET_TieredPGO_InstrumentOnlyHotCode": "0", "DOTNET_TC_CallCounting": "0",
                        "DOTNET_WritePGOData": "1", "DOTNET_PGODataPath": str(text)})
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return trace, text

    def test_coverage_lists_each_method_once(self):
        trace, _ = self.record("rules")
        rows = report("coverage", trace, "--filter", "Shop.Orders.", "--depth", 1)["rows"]
        self.assertEqual(collections.Counter(row["name"] for row in rows if row["depth"] == 0),
                         ASYNC | {"Shop.Orders.Main(string[])": 1})
        self.assertEqual(collections.Counter(row["name"] for row in rows if row["async_thunk"]), ASYNC)
        self.assertEqual({row["history"] for row in rows if row["depth"] == 0 and row["name"] in ASYNC},
                         {"tier0_instrumented"})
        self.assertEqual(report("coverage", trace, "--filter", "AsyncResume")["rows"], [])
        self.assertEqual(report("coverage", trace, "--require-r2r", "System.Threading.Tasks.Task.Wait(",
                                "--forbid-interpreted", "Shop.")["status"], "pass")

    def test_a_profile_fits_its_build_and_shows_the_other_receiver(self):
        (trace, text), (legacy, _) = self.record("rules"), self.record("legacy")
        build = "--assemblies", self.program.parent, "--old-assemblies", self.program.parent
        for profile in trace, text:
            document = report("pgo", profile, *build, *OWN, "--max-stale", 0)
            self.assertEqual((document["status"], document["summary"]["fresh_methods"]), ("pass", PROFILED))
            document = report("pgo", legacy, "--base", profile, *build, "--filter", "Total(")
            self.assertEqual([(row["change"], row["what"].partition(": ")[2]) for row in document["rows"]],
                             [("changed", "Rules.Capped 100% → Legacy.Capped 100%")])
            self.assertNotIn("pgo.unrelated", warning_ids(document))
        rows = report("pgo", trace, *build, "--filter", "Total(", "--depth", 1)["rows"]
        # Nine calls in ten skip the await, and the loop's test passes five times in six.
        self.assertLessEqual({0.9, round(5 / 6, 6)},
                             {round(row["rate"], 6) for row in rows if row["kind"] == "branch"})
