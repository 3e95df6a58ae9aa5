"""The installed runtime as an oracle: its code hashes, its signatures and its JIT's verdicts."""
import collections
import gzip
import json
import os
import re
import shutil
import subprocess

from tests.support import dotnet
from tests.support.cli import FileTest, needs_dotnet, report
from tests.support.profiles import NEXT, WEEK_AGAIN, members, read_dump, records_of


@needs_dotnet
class Runtime(FileTest):
    def setUp(self):
        super().setUp()
        self.program = dotnet.build("samples/workloads/Checkout")

    def test_a_profile_of_the_framework_is_fresh_and_alike_in_both_forms(self):
        text, trace = self.folder / "a.txt", self.folder / "a.nettrace"
        dotnet.record(self.program, trace, "week", 200, 1, DOTNET_ReadyToRun="0",
                      DOTNET_EventPipeConfig="Microsoft-Windows-DotNETRuntime:0x14001080018:5",
                      DOTNET_WritePGOData="1", DOTNET_PGODataPath=str(text), DOTNET_TC_CallCounting="0",
                      DOTNET_TieredPGO_InstrumentOnlyHotCode="0")
        version = report("pgo", trace)["summary"]["runtime"].split()[1]
        runtimes = subprocess.run(["dotnet", "--list-runtimes"], capture_output=True, text=True).stdout
        framework = re.search(rf"NETCore.App {version} \[(.*)\]", runtimes)[1] + "/" + version
        methods = text.read_text().count("@@@")
        self.assertGreater(methods, 500)
        # The runtime writes one form after the other, and another thread can compile a method in between.
        traced = json.loads(subprocess.run(["dotnet", dotnet.build("tests/dotnet/Oracle"), "report", trace], check=True,
                                           capture_output=True).stdout)["events"]["Microsoft-Windows-DotNETRuntime/298"]
        self.assertEqual(records_of(report("pgo", text, "--records")), read_dump(text))
        for subject, base in (text, trace), (trace, text):
            rows = report("pgo", subject, "--base", base, "--assemblies", framework,
                          "--assemblies", self.program.parent)["rows"]
            self.assertEqual(collections.Counter((row["fit"], row["change"]) for row in rows
                                                 if row["change"] not in ("added", "removed")),
                             {("fresh", "same"): min(methods, traced)})
            self.assertEqual(len(rows), max(methods, traced))

    def test_the_jit_drops_what_we_call_stale(self):
        app = shutil.copytree(self.program.parent, self.folder / "app")
        shutil.copy(NEXT / "Checkout.dll", app)
        text = self.write("a.txt", gzip.decompress(WEEK_AGAIN.read_bytes()))
        document = report("pgo", text, "--assemblies", NEXT, "--filter", "Checkout.")
        subprocess.run(["dotnet", app / "Checkout.dll", "week", "100", "1"], check=True,
                       stdout=subprocess.DEVNULL,
                       env={**os.environ, "DOTNET_ReadPGOData": "1", "DOTNET_PGODataPath": str(text),
                            "DOTNET_TieredPGO": "0", "DOTNET_TieredCompilation": "0",
                            "DOTNET_JitNoInline": "1", "DOTNET_JitDisasm": "Checkout.*:*",
                            "DOTNET_JitStdOutFile": str(self.folder / "jit")})
        dropped = {re.match(r"[\w.]+:(\w*)", listing)[1]: "; No PGO data" in listing for listing in
                   (self.folder / "jit").read_text().split("; Assembly listing for method ")[1:]}
        stale, fresh = (members(document, "fit", fit) & dropped.keys() for fit in ("stale", "fresh"))
        self.assertTrue(stale and fresh)
        self.assertEqual({name for name in stale | fresh if dropped[name]}, stale)
