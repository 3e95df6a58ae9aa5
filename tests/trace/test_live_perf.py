"""A real perf record of a program whose duty levels are known."""
import os
import re
import shutil
import subprocess
import unittest
import zipfile

from tests.support import dotnet
from tests.support.cli import SAMPLES, needs_dotnet, report, run, warning_ids
from tests.support.exports import ExportTest, column

DUTY = {"heavy": 0.6, "medium": 0.3, "light": 0.1}


@unittest.skipUnless(shutil.which("perf"), "needs perf")
class Perf(ExportTest):
    def perf(self, *arguments):
        return subprocess.run(["perf", *arguments], cwd=self.folder, capture_output=True, text=True,
                              stdin=subprocess.DEVNULL)

    def record(self, *options, program="duty"):
        subprocess.run(["cc", "-O0", "-fno-omit-frame-pointer", "-o", self.folder / program,
                        SAMPLES / f"workloads/{program}/{program}.c"], check=True)
        done = self.perf("record", "-N", "-F", "997", *options, "-o", "perf.data", f"./{program}")
        if done.returncode:
            self.skipTest("perf record was refused: " + " ".join(done.stderr.split())[:120])

    def script(self, *options):
        return self.perf("script", "-i", "perf.data", *options).stdout

    def assertDuty(self, document):
        for name, share in DUTY.items():
            self.assertAlmostEqual(column(document, "self_share")[name], share, delta=0.04)

    def test_shares_are_the_duty_levels_and_counts_are_perf_reports(self):
        self.record("-e", "cpu-clock", "-g")
        document = self.cost(self.script())
        self.assertDuty(document)
        self.assertGreater(column(document, "total_share")["main"], 0.97)
        table = self.perf("report", "-i", "perf.data", "--stdio", "--no-children", "-g", "none",
                          "-F", "sample,sym").stdout
        theirs = {name: int(count) for count, name in re.findall(r"(\d+) +\[\.\] (\w+)", table)}
        for fields in ([], ["--header", "--ns", "-F", "+pid,+misc"], ["-G"],
                       ["--show-task-events", "--show-mmap-events"], ["-F", "comm,tid,ip,sym"],
                       ["-F", "comm,pid,tid,time,ip,sym,dso"], ["-F", "-time"], ["-G", "-F", "-time"]):
            with self.subTest(fields):
                ours = column(self.cost(self.script(*fields)), "self")
                self.assertEqual([ours[name] for name in DUTY], [theirs[name] for name in DUTY])
                self.assertEqual(sum(ours.values()), document["inputs"][0]["samples"])

    def test_counters_by_function_are_the_faults_taken_and_perf_reports_periods(self):
        for events in (["-e", "cpu-clock", "-e", "page-faults/period=10/"], ["-e", "{page-faults/period=10/,cpu-clock}:S"]):
            with self.subTest(events):
                self.record(*events, program="pages")
                document = report("hardware", self.write("script", self.script()))
                faults, clock = (column(document, next(key for key in document["rows"][0] if key.startswith(name)))
                                 for name in ("count_page-faults", "count_cpu-clock"))
                self.assertAlmostEqual(faults["load_level"], 6000, delta=110)
                self.assertAlmostEqual(faults["spawn_enemies"], 2000, delta=110)
                table = self.perf("report", "-i", "perf.data", "--stdio", "--no-group", "-F", "period,sym").stdout
                theirs = {int(period) for period in re.findall(r"(\d+) +\[\.\] load_level", table)}
                self.assertEqual({faults["load_level"], clock.get("load_level")} - {None}, theirs)

    def test_the_file_itself_has_the_figures_of_its_text(self):
        for options in ["-g", "-e", "cpu-clock"], ["-e", "page-faults/period=1/", "-e", "cpu-clock", "--buildid-mmap"]:
            self.record(*options)
            text, own = self.cost(self.script("-F", "+pid"), "--top", 0), report("cost", self.folder / "perf.data", "--raw", "--top", 0)
            self.assertEqual(own["inputs"][0]["samples"], text["inputs"][0]["samples"])
            self.assertEqual(*([(row["name"], row["self"], row["total"]) for row in document["rows"] if row["name"] in ("main", *DUTY)]
                               for document in (own, text)))
            self.assertDuty(own)
        (self.folder / "duty").rename(self.folder / "built")
        shutil.copy(shutil.which("true"), self.folder / "duty")
        self.assertGreater(column(report("cost", self.folder / "perf.data"), "self_share")["[unresolved in duty]"], 0.9)
        self.write("symbols/duty", (self.folder / "built").read_bytes())
        self.assertDuty(report("cost", self.folder / "perf.data", "--symbols", self.folder / "symbols"))

    def test_forms_of_the_file_that_are_not_read_say_so(self):
        self.record("-e", "cpu-clock", "--call-graph", "dwarf,512")
        document = report("cost", self.folder / "perf.data")
        self.assertDuty(document)
        self.assertIn("perf.not-unwound", warning_ids(document))
        piped = subprocess.run(["perf", "record", "-e", "cpu-clock", "-o", "-", "true"], capture_output=True).stdout
        self.assertRefused(run("cost", self.write("piped", piped)), "pipe", "perf script")

    @needs_dotnet
    def test_managed_code_is_named_as_perf_inject_names_it(self):
        settings = {"DOTNET_PerfMapEnabled": "1", "DOTNET_PerfMapStubGranularity": "2", "DOTNET_PerfMapJitDumpPath": str(self.folder)}
        subprocess.run(["perf", "record", "-N", "-k", "1", "-g", "-e", "cpu-clock", "-F", "997", "-o", "perf.data", "dotnet",
                        dotnet.build("samples/workloads/Sessions"), "1", "2000000", "wait"],
                       cwd=self.folder, check=True, stdin=subprocess.DEVNULL, capture_output=True, env={**os.environ, **settings})
        with zipfile.ZipFile(self.folder / "a.trace.zip", "w") as archive:
            for path in self.folder / "perf.data", *self.folder.glob("jit-*.dump"):
                archive.write(path, f"a.trace/{path.name}")
        self.perf("--buildid-dir", str(self.folder / "ids"), "inject", "--jit", "-i", "perf.data", "-o", "named.data")
        def managed(document):
            return {row["name"]: (row["self"], row["total"] if row["module"] == "Sessions" else None) for row in document["rows"]
                    if row["module"] == "Sessions" or (row["self"] and row["module"] == "System.Private.CoreLib")}
        theirs = managed(self.cost(self.perf("script", "-i", "named.data", "-F", "+pid").stdout, "--top", 0))
        self.assertGreater(theirs["Shop.Program.LogIn(int)"][1], 10)
        self.assertEqual(managed(report("cost", self.folder / "perf.data", "--raw", "--top", 0)), theirs)
        next(self.folder.glob("jit-*.dump")).unlink()
        self.assertEqual(managed(report("cost", self.folder / "a.trace.zip", "--raw", "--top", 0)), theirs)
        self.assertEqual(managed(report("cost", self.folder / "perf.data", "--raw", "--top", 0))["Shop.Program.LogIn(int)"],
                         theirs["Shop.Program.LogIn(int)"])

    def test_the_timer_is_ranked_beside_another_event(self):
        self.record("-e", "page-faults/period=1/", "-e", "cpu-clock")
        text = self.script()
        document = self.cost(text)
        self.assertDuty(document)
        self.assertEqual(document["inputs"][0]["samples"], text.count("cpu-clock"))
