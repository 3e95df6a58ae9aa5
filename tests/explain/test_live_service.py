"""Faults in a real ASP.NET Core service, with one trace a side by the defaults of `collect --pid`."""
import time

from tests.support import shop
from tests.support.capture import PATIENCE, CaptureTest
from tests.support.cli import needs_dotnet, report

# A fault of tests/dotnet/Shop/Faults.cs, or a setting of the runtime; its method, and its cause.
FAULTS = [
    ("lock", "Audit.Record", "lock"),
    ("sync-over-async", "Orders.Reserve", "blocked"),
    ("slow-child", "Warehouse.Ask", "await"),
    ("allocation", "Report.Render", "gc"),
    ("exceptions", "Pricing.Discount", "exceptions"),
    ("regex", "Validator.CheckEmail", "jit"),
    ("quadratic", "Catalog.Search", "work"),
    ("collect", "Report.Release", "gc"),
    ("sync-call", "Shipping.Quote", "blocked"),
    ("chatty", "Orders.Recount", "await"),
    ("slow-await", "Payments.Authorize", "await"),
    ("hashing", "Payments.Fingerprint", "new"),
    ("resigning", "Stamps.Signature", "work"),
    ({"DOTNET_TC_CallCounting": "0"}, "Ranking.", "tier"),
    ({"DOTNET_TieredPGO": "0"}, "Ranking.Count", "profile"),
]
WARM_UP_SECONDS = 2.5


@needs_dotnet
class Service(CaptureTest):
    def record(self, name, fault=None):
        faults, settings = ([fault], {}) if isinstance(fault, str) else ([], fault or {})
        with shop.serve("--warm", *faults, TMPDIR=str(self.folder), **settings) as service:
            generator = service.start_load(seconds=PATIENCE, clients=4, routes="product,search,order,report,top")
            try:
                time.sleep(WARM_UP_SECONDS)
                self.collect("--pid", service.pid, "--duration", "3s")
            finally:
                generator.kill()
                generator.communicate()
        return self.trace.rename(self.folder / f"{name}.nettrace")

    def test_the_method_and_the_cause_come_first(self):
        base = self.record("base")
        missed = {}
        for number, (fault, method, cause) in enumerate(FAULTS):
            document = report("explain", self.record(f"fault{number}", fault), "--base", base)
            rows = [(row["name"], row["cause"], row["delta_ns"] > 0) for row in document["rows"]]
            if not rows or not rows[0][0].startswith(f"Shop.{method}") or rows[0][1:] != (cause, True):
                missed[str(fault)] = rows
            elif document["summary"]["direction"] == "faster":
                self.fail(f"{fault} made it faster: {document['summary']}")
        again = self.record("again")
        for new, old in (again, base), (base, again):
            self.assertEqual(report("explain", new, "--base", old)["rows"], [])
        self.assertLessEqual(len(missed), 3, missed)
