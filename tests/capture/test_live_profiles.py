"""What the default and the named profiles record from a real service."""
import json
import subprocess

from tests.support import dotnet, shop
from tests.support.capture import CaptureTest
from tests.support.cli import needs_dotnet, report


@needs_dotnet
class Profiles(CaptureTest):
    def record(self, service, *arguments, load=True):
        """The names of the events that came."""
        process = self.start_collect("--pid", service.pid, *arguments)
        self.wait_for_bytes()
        if load:
            service.load(requests=300)
        process.terminate()
        self.finish(process)
        return {row["name"] for row in report("events", self.trace, "--top", 0)["rows"]}

    def assertTraceEventReads(self):
        counted = subprocess.run(["dotnet", dotnet.build("tests/dotnet/Oracle"), "gc", self.trace], capture_output=True, text=True, check=True)
        (self.folder / "out.nettrace.etlx").unlink()
        self.assertEqual(report("gc", self.trace)["summary"]["collections"], json.loads(counted.stdout)["collections"])

    def test_on_one_process(self):
        with shop.serve("lock", "allocation", "exceptions", TMPDIR=str(self.folder)) as service:
            self.assertNotIn("GCStart", self.record(service, "--profile", "gc", load=False))
            self.assertEqual(report("gc", self.trace, "--max-pause", "1ms")["status"], "pass")

            everything = self.record(service)
            self.assertLessEqual({"GCStart", "AllocationSampled", "ContentionStart", "ExceptionThrown", "MethodJittingStarted",
                                  "RequestStart", "R2RGetEntryPoint", "MethodDCEndVerbose"}, everything)
            self.assertFalse({"GCJoin", "RequestHeadersStart"} & everything)
            self.assertIn("AspNetCore.Hosting:0x0:4", " ".join(report("info", self.trace, "--detail")["rows"][0]["detail"]))
            self.assertTrue(all(row["activity"].startswith("/") for row in report("events", self.trace, "--event", "RequestStart")["rows"]))
            self.assertGreater(report("info", self.trace)["inputs"][0]["samples"], 0)
            self.assertTraceEventReads()

            self.assertIn("GCStart", self.record(service, "--profile", "gc"))
            self.assertTraceEventReads()
            self.assertLessEqual({"TaskWaitBegin", "RequestStart", "RequestHeadersStart"},
                                 self.record(service, "--profile", "awaits", "--providers", "System.Net.Http:0:4"))
            found = self.record(service, "--profile", "exceptions,locks,alloc", "--sampler", "none")
            self.assertLessEqual({"ExceptionThrown", "ContentionStart", "AllocationSampled"}, found)
            self.assertNotIn("RequestStart", found)

            self.record(service, "--profile", "exceptions", load=False)
            document = report("gc", self.trace, "--max-pause", "1s")
            self.assertEqual((document["status"], document["summary"]["recorded"]), ("inconclusive", False))
