"""Real searches on the stock runtime. The times are whatever they are, so none is asserted."""
import json
import os
import re
import shutil
import subprocess

from tests.support import dotnet
from tests.support.cli import BUILD, ROOT, FileTest, needs_dotnet, report, warning_ids
from tests.cse.support import by_mask

BRIEF = {"experiment_plan": 1, "vary": "shim", "launches": 1, "confirm_launches": 1}
UNTIERED = {"DOTNET_TieredCompilation": "0"}


def operations(listing):
    """How often the two subexpressions of Pair are evaluated."""
    return len(re.findall("divsd", listing)), len(re.findall("sqrtsd", listing))


@needs_dotnet
class StockRuntime(FileTest):
    def search(self, **plan):
        self.out = self.folder / "results"
        return report("experiment", self.write("plan.json", json.dumps({**BRIEF, **plan})), "-o", self.out)

    def assertFourWaysOfPair(self, found, folder):
        self.assertEqual({mask: row["state"] for mask, row in by_mask(found).items()},
                         dict.fromkeys(range(4), "done"))
        default, none, *singles = (operations((folder / f"{name}.dasm").read_text())
                                   for name in ("default", "00000000", "00000001", "00000002"))
        self.assertEqual((default, none, sorted(singles)), ((1, 1), (2, 2), [(1, 2), (2, 1)]))
        rows = report("cse", self.out, "--show", "effects", "--filter", "CSE #")["rows"]
        self.assertEqual([row["saves"].lstrip("v") for row in rows],
                         ["divsd" if single == (1, 2) else "sqrtsd" for single in singles])
        self.assertGreaterEqual(rows[0]["cost"], rows[1]["cost"])

    def assertLinesOfPair(self, source):
        lines = [line.strip() for line in (ROOT / source).read_text().splitlines()]
        first, second, both = (lines.index(line) + 1 for line in
                               ("sum += x / y;", "sum -= Math.Sqrt(x);", "x += x / y + Math.Sqrt(x);"))
        # The JIT merges the first two statements, since only the second reads the first one's sum.
        self.assertEqual([(row["lines"], row["source"]) for row in
                          report("cse", self.out, "--show", "effects", "--filter", "CSE #")["rows"]],
                         [(f"Program.cs:{first}-{second},{both}", "sum += x / y; sum -= Math.Sqrt(x);")] * 2)

    def test_a_command_from_its_profile_to_its_outcome(self):
        program = str(dotnet.build("samples/workloads/CseKernels"))
        found = self.search(benchmarks=[
            {"name": "Pair", "command": ["dotnet", program, "pair"], "interval": "Steady",
             "providers": "CseKernels:0xFFFFFFFF:5"},
            {"name": "Clear", "command": ["dotnet", program, "clear"], "env": UNTIERED, "min_share": "101%"}])
        self.assertFourWaysOfPair(found, self.out / "Pair")
        self.assertIn("(Tier1)", (self.out / "Pair/default.dasm").read_text())
        pair, clear = report("cse", self.out, "--show", "benchmarks")["rows"]
        self.assertEqual((pair["method"], clear["outcome"]), ("CseKernels.Kernels.Pair(double, double, int)", "skipped"))
        self.assertIn(pair["outcome"], ("win", "no win", "unsure"))
        self.assertLinesOfPair("samples/workloads/CseKernels/Program.cs")

    def test_the_profile_is_not_left_to_the_runtimes_sampler(self):
        """That one stops at GC polls, and missed the method of most samples in a tight loop."""
        self.search(benchmarks=[{"name": "a", "command": ["sh", "-c", "echo $DOTNET_EventPipeConfig >providers"]}])
        self.assertIn("DotNETRuntime", (self.folder / "providers").read_text())
        self.assertNotIn("SampleProfiler", (self.folder / "providers").read_text())

    def test_dotnet_11(self):
        self.write("CseHost/Program.cs", "return;")
        shutil.copy(ROOT / "tests/dotnet/RuntimeAsync/RuntimeAsync.csproj", self.folder / "CseHost")
        host, _ = dotnet.build_for_net11(str(self.folder / "CseHost"))
        command = [str(host), "--fx-version", "11.0.0", str(dotnet.build("samples/workloads/CseKernels")), "pair"]
        found = self.search(benchmarks=[{"name": "Pair", "command": command, "method": "Kernels.Pair"}])
        self.assertFourWaysOfPair(found, self.out / "Pair")
        self.assertLinesOfPair("samples/workloads/CseKernels/Program.cs")

    def test_code_inlined_from_the_framework_has_its_callers_line(self):
        program = str(dotnet.build("samples/workloads/CseKernels"))
        self.search(budget=2, env=UNTIERED, benchmarks=[
            {"name": "Hash", "command": ["dotnet", program, "schedule"], "method": "Everyday.Schedule"}])
        sources = {row["source"] for row in report("cse", self.out, "--show", "effects")["rows"]}
        self.assertLessEqual({"uint s0", "uint s1"}, {source[:7] for source in sources if source})

    def test_knobs_that_a_release_jit_reads_and_ignores(self):
        program = str(dotnet.build("samples/workloads/CseKernels"))
        found = self.search(vary="knobs", env=UNTIERED, budget=3,
                            knobs=[{"env": {"DOTNET_JitCSEMask": "0"}}, {"env": {"DOTNET_JITMinOpts": "1"}}],
                            benchmarks=[{"name": "Pair", "command": ["dotnet", program, "pair"], "method": "Kernels.Pair"}])
        rows = by_mask(found)
        self.assertEqual((rows[1]["state"], rows[2]["state"]), ("duplicate", "done"))

    def test_the_shim_refuses_a_version_that_it_does_not_know(self):
        program = dotnet.build("samples/workloads/CseKernels")
        runtimes = subprocess.run(["dotnet", "--list-runtimes"], capture_output=True, text=True).stdout
        version, folder = re.findall(r"Microsoft.NETCore.App (10\S+) \[(.*)\]", runtimes)[-1]
        root = self.folder / "dotnet"
        shutil.copytree(f"{folder}/{version}", root / "shared/Microsoft.NETCore.App" / version)
        shutil.copytree(f"{folder}/../../host", root / "host")
        shutil.copy(f"{folder}/../../dotnet", root)
        jit = root / "shared/Microsoft.NETCore.App" / version / "libclrjit.so"
        jit.write_bytes(jit.read_bytes().replace(b"@(#)Version 10.", b"@(#)Version 99."))
        done = subprocess.run([root / "dotnet", program, "pair"], capture_output=True, text=True,
                              env={**os.environ, **UNTIERED, "LD_PRELOAD": str(BUILD / "libclrlens-jit.so"),
                                   "CLRLENS_SHIM_LOG": str(self.folder / "log")})
        self.assertIn("clrlens result", done.stdout)
        self.assertRegex((self.folder / "log").read_text(), r"^refused .*9, 10 and 11\n$")

    def test_benchmarkdotnet(self):
        shutil.copytree(ROOT / "tests/dotnet/CseBench", self.folder / "CseBench")
        plan = self.write("plan.json", json.dumps({**BRIEF, "env": UNTIERED, "benchmarks": [
            {"project": "CseBench", "filter": "*Advance*",
             "arguments": ["--iterationTime", "20", "--warmupCount", "1", "--iterationCount", "8"]}]}))
        self.out = out = self.folder / "results"
        subprocess.run([BUILD / "clrlens", "experiment", plan, "-o", out], check=True, capture_output=True)
        found = report("cse", out)
        self.assertEqual((found["rows"][0]["benchmark"], found["summary"]["method"]),
                         ("Orbits.Steps.Advance(Count: 2000)", "Orbits.Steps.Pair(double, double, int)"))
        folder, = out.glob("Orbits*")
        self.assertFourWaysOfPair(found, folder)
        self.assertLinesOfPair("tests/dotnet/CseBench/Program.cs")
        self.assertIn("clrlens result", next(folder.glob("*-again-1.log")).read_text())
        self.assertNotIn("cse.no-result", warning_ids(found))
        self.assertEqual(report("bench", folder / "bdn-report.json")["rows"][0]["name"], found["rows"][0]["benchmark"])
