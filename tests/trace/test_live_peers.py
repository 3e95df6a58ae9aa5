"""Fresh recordings of the real runtime, read by us and by other tools."""
import collections
import gzip
import json
import os
import re
import shutil
import subprocess
import unittest

from tests.support import dotnet, nettrace
from tests.support.cli import SAMPLES, FileTest, needs_dotnet, report, run


def bare(name):
    """Namespace.Type.Method for a method that is neither generic nor generated, or else None."""
    path = name.partition("(")[0].replace("+", ".")
    return path if re.fullmatch(r"[\w.]+", path) else None


@needs_dotnet
class TraceEvent(FileTest):
    maxDiff = None

    def compare(self, trace, least_names=11):
        """Checks events and stacks, and returns their whole report."""
        theirs = json.loads(subprocess.run(["dotnet", dotnet.build("tests/dotnet/Oracle"), "report", trace], check=True, capture_output=True).stdout)

        document = report("events", trace)
        renumbered = {"Microsoft-Windows-DotNETRuntime/65524": "Microsoft-Windows-DotNETRuntime/39"}
        self.assertEqual({f"{row['provider']}/{row['id']}": row["count"] for row in document["rows"]},
                         {renumbered.get(kind, kind): count for kind, count in theirs["events"].items()})
        self.assertEqual(document["inputs"][0]["lost_events"], theirs["lost"])
        rows = report("cost", trace, "--raw")["rows"]
        for key in ("self", "total"):
            ours, expected = collections.Counter(), collections.Counter()
            for row in rows:
                ours[bare(row["name"])] += row[key]
            for name, count in theirs[key].items():
                expected[bare(name)] += count
            del ours[None], expected[None]
            self.assertGreaterEqual(len(expected), least_names if key == "total" else least_names // 3)
            self.assertEqual(+ours, expected)
        return theirs

    def test_a_fresh_recording_reads_the_same(self):
        trace = dotnet.record(dotnet.build("samples/workloads/JsonOrders"), self.folder / "t.nettrace", 1, providers="JsonOrders:0xFFFFFFFF:5")
        theirs = self.compare(trace)
        summary = report("coverage", trace)["summary"]
        self.assertEqual((summary["r2r_methods"], summary["jit_methods"]), (theirs["r2r"], theirs["jitted"]))
        self.assertGreater(report("cost", trace, "--interval", "Steady")["summary"]["total"], 0)

    def test_the_browser_samples_read_the_same(self):
        interpreted, aot = (self.write(name, gzip.decompress((SAMPLES / f"wasm/{name}.nettrace.gz").read_bytes())) for name in ("interpreted", "aot"))
        theirs = self.compare(interpreted)
        self.assertEqual(report("coverage", interpreted)["summary"]["interpreted_methods"], theirs["jitted"] - theirs["helpers"])
        theirs = self.compare(aot, least_names=3)
        self.assertEqual(report("coverage", aot)["summary"]["aot_methods"], theirs["slots"])


@unittest.skipUnless(shutil.which("go"), "needs Go, for its pprof")
class Pprof(FileTest):
    def test_pprof_reads_our_export(self):
        trace = self.write("t", nettrace.Program().run("Main;Parse;Read", 500).run("Main;Parse", 200).run("Main;Walk;Walk", 300).done())
        run("cost", trace, "--format", "pprof", "-o", self.folder / "out.pb.gz")
        top = subprocess.run(["go", "tool", "pprof", "-top", self.folder / "out.pb.gz"], check=True, capture_output=True, text=True).stdout
        rows = re.findall(r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+% +App\.Work\.(\w+)", top, re.M)
        self.assertEqual({name: (int(flat), int(total)) for flat, total, name in rows},
                         {"Read": (500, 500), "Walk": (300, 300), "Parse": (200, 700), "Main": (0, 1000)})

    def test_we_read_the_profiles_that_go_writes(self):
        source = self.write("main.go", """package main
            import ("os"; "runtime"; "runtime/pprof")
            var kept [][]byte
            var sum int
            func spin(n int) { for i := 0; i < n; i++ { sum += i * sum >> 3 } }
            func keep(size int) { kept = append(kept, make([]byte, size)) }
            func small() { spin(1e6); keep(1e5) }
            func large() { spin(3e6); keep(3e5) }
            func main() {
                cpu, _ := os.Create("cpu")
                heap, _ := os.Create("heap")
                pprof.StartCPUProfile(cpu)
                for i := 0; i < 100; i++ { small(); large() }
                pprof.StopCPUProfile()
                runtime.GC()
                pprof.WriteHeapProfile(heap)
            }""")
        subprocess.run(["go", "run", source], cwd=self.folder, check=True, env={**os.environ, "GOCACHE": str(self.folder / "cache")})
        for name, unit in ("cpu", "ms"), ("heap", "B"):
            with self.subTest(name):
                top = subprocess.run(["go", "tool", "pprof", "-top", "-nodefraction=0", "-symbolize=none", f"-unit={unit}", name],
                                     cwd=self.folder, check=True, capture_output=True, text=True).stdout
                theirs = {function: (int(flat), int(total)) for flat, total, function in
                          re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(main\.\w+)", top, re.M)}
                ours = {row["name"]: (row["self"], row["total"]) for row in report("cost", self.folder / name, "--top", 0)["rows"]
                        if row["name"].startswith("main.")}
                self.assertIn("main.large", theirs)
                self.assertEqual(ours, theirs)
