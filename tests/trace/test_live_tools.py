"""Files that dotnet-gcdump, dotnet-counters and dotnet-trace write, against their own reports."""
import gzip
import os
import re
import subprocess

from tests.support import dotnet
from tests.support.cli import SAMPLES, FileTest, needs_dotnet, report


@needs_dotnet
class Tools(FileTest):
    def tool(self, name, *arguments, **environment):
        return subprocess.run([dotnet.tool(name), *map(str, arguments)], cwd=self.folder, check=True, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True,
                              env={**os.environ, "TMPDIR": str(self.folder), **environment}).stdout

    def test_a_dump_and_counters_of_a_known_program(self):
        with subprocess.Popen(["dotnet", dotnet.build("samples/workloads/Sessions"), "2", "1000", "wait"], text=True,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={**os.environ, "TMPDIR": str(self.folder)}) as program:
            program.stdout.readline()
            self.tool("dotnet-gcdump", "collect", "-p", program.pid, "-o", "a.gcdump")
            for form in "csv", "json":
                self.tool("dotnet-counters", "collect", "-p", program.pid, "--counters", "Shop,Shop-Counters",
                          "--format", form, "-o", f"a.{form}", "--duration", "00:00:05")
        rows = report("heap", self.folder / "a.gcdump", "--top", 0)["rows"]
        stated = re.search(r"([\d,]+) +GC Heap bytes", self.tool("dotnet-gcdump", "report", "a.gcdump"))[1]
        self.assertEqual(sum(row["bytes"] for row in rows), int(stated.replace(",", "")))
        session, = (row for row in rows if row["name"] == "Shop.Session")
        self.assertEqual((session["count"], session["retained_bytes"]), (2000, 2000 * 32 + 1000 * 40))
        self.assertRegex(session["path"], r"^static .*NewestSession > Shop\.Session")
        for form in "csv", "json":
            found = {row["name"]: (row["last"], row["unit"]) for row in report("counters", self.folder / f"a.{form}")["rows"]}
            self.assertEqual((found["shop.temperature"], found["Tax rate"]), ((-18.5, "Cel"), (19.5, "%")))

    def test_conversions_have_the_shares_of_topn(self):
        self.write("a.nettrace", gzip.decompress((SAMPLES / "json-default.nettrace.gz").read_bytes()))
        table = self.tool("dotnet-trace", "report", "a.nettrace", "topN", "-n", 6)
        stated = [tuple(map(float, pair)) for pair in re.findall(r"([\d.]+)% +([\d.]+)%", table)]
        self.assertEqual(len(stated), 6)
        for form in "speedscope", "chromium":
            self.tool("dotnet-trace", "convert", "a.nettrace", "--format", form)
            document = report("cost", self.folder / f"a.{form}.json", "--raw", "--top", 6)
            for row, (total, own) in zip(document["rows"], stated, strict=True):
                self.assertAlmostEqual(100 * row["self_share"], own, delta=0.011)
                self.assertAlmostEqual(100 * row["total_share"], total, delta=0.011)
