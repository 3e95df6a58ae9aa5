"""One run of the real runtime names the same methods in four forms."""
import collections

from tests.support import bdn, dotnet
from tests.support.cli import FileTest, needs_dotnet, report

# From tests/dotnet/Planted/Names.cs: a pattern, and what the JIT's listings cannot tell it from.
METHODS = {
    "Add(int)": "Add(Unit)",
    "Add(uint)": "Add(Unit)",
    "Add(Unit)": "Add(",
    "Add(string, char)": None,
    "Add(Key, byte[], bool)": None,
    "Add(Dictionary<string, Key>, nint, int[,])": None,
    "Swap(ref int)": "Swap(ref Key)",
    "Swap(ref Key)": "Swap(ref int)",
    "First(M0[])": None,
    "Box<int>.Lid.Open(int, List<int>)": None,
    "Box<__Canon>.Lid.Open(__Canon, List<__Canon>)": None,
}
HEADER = "; Assembly listing for method "


@needs_dotnet
class Identity(FileTest):
    def test_overloads_generics_and_nested_types(self):
        trace, dump, listings = (self.folder / name for name in ("trace", "dump", "listings"))
        dotnet.record(dotnet.build("tests/dotnet/Planted"), trace, "Names", 100,
                      DOTNET_WritePGOData="1", DOTNET_PGODataPath=str(dump), DOTNET_TC_CallCounting="0",
                      DOTNET_TieredPGO_InstrumentOnlyHotCode="0", DOTNET_PerfMapEnabled="3",
                      DOTNET_PerfMapJitDumpPath=str(self.folder), DOTNET_JitDisasm="Planted.Names*:*",
                      DOTNET_JitStdOutFile=str(listings))
        symbols = [line.split(" ", 2)[2] for line in next(self.folder.glob("perf-*.map")).read_text().splitlines()]
        perf = self.write("perf", "".join(f"app;{symbol} 1\n" for symbol in symbols if "[Planted]" in symbol))
        for number, listing in enumerate(listings.read_text().split(HEADER)[1:]):
            self.write(f"searches/{number}/diff/1.dasm", HEADER + listing)
            self.write(f"searches/{number}/default-report.json", bdn.text(bdn.case("Run", [[100]])))

        document = report("method", "Planted.Names.", trace, dump, perf, self.folder / "searches")
        self.assertEqual(document["summary"]["methods"], len(METHODS) + 4)  # Round, and three constructors
        for method, rival in METHODS.items():
            rows = report("method", f"Planted.Names.{method}", trace, dump, perf, self.folder / "searches")["rows"]
            found = collections.defaultdict(list)
            for row in rows:
                found[row["part"], row["input"].rpartition("/")[2]].append(row["text"])
            with self.subTest(method):
                self.assertEqual(len({row["name"] for row in rows}), 1)
                for part in ("code", "trace"), ("profile", "dump"), ("cost", "perf"), ("cse", "searches"):
                    self.assertTrue(found[part], part)
                doubts = "".join(found["identity", "searches"]).replace("Names.", "")
                self.assertIn(f"cannot be told from {rival}", doubts) if rival else self.assertEqual(doubts, "")
                self.assertEqual(bool(found["identity", "trace"]), method.startswith("First"))
