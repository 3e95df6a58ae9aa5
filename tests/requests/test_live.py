"""Shop under load with ordinary faults, recorded as a user would."""
import json

from tests.support import shop
from tests.support.capture import PATIENCE, CaptureTest
from tests.support.cli import needs_dotnet, report

ORDERS = "POST /customers/{id}/orders"


@needs_dotnet
class Shop(CaptureTest):
    def record(self, faults, *options, **load):
        """The recording begins and ends while the load runs."""
        with shop.serve(*faults, TMPDIR=str(self.folder), DOTNET_PROCESSOR_COUNT="2") as service:
            service.load(requests=20, clients=1)
            generator = service.start_load(seconds=PATIENCE, **load)
            try:
                output, errors = self.start_collect("--pid", service.pid, "--duration", "3s", *options).communicate()
            finally:
                generator.kill()
                generator.communicate()
        self.assertNotEqual(json.loads(output)["status"], "inconclusive", errors)

    def test_the_defaults_give_routes_locks_calls_and_cpu(self):
        self.record(["lock", "slow-child", "allocation"], clients=16)
        routes = {row["name"]: row for row in report("requests", self.trace, "--group", "route")["rows"]}
        self.assertEqual(set(routes), {ORDERS, "GET /products/{id}", "GET /search", "GET /stock/{id}", "GET /reports/{id}"})
        self.assertGreater(routes["GET /stock/{id}"]["p50_ms"], 35)
        self.assertGreater(routes[ORDERS]["child_ms"], 25)
        self.assertEqual(max(routes, key=lambda name: routes[name]["cpu_ms"]), "GET /reports/{id}")
        document = report("requests", self.trace, "--max-p99", "30ms")
        self.assertEqual((document["status"], document["summary"]["untimed"]), ("fail", 0))
        orders = [row for row in document["rows"] if row["route"] == ORDERS]
        for site, method in (("lock_site", "Shop.Audit.Record"), ("child_site", "Shop.Warehouse.Ask")):
            self.assertIn(method, {row[site] for row in orders})
            self.assertNotIn(method, {row[site] for row in document["rows"] if row["route"] != ORDERS})

    def test_sync_over_async_starves_the_pool(self):
        self.record(["sync-over-async"], "--profile", "requests", "--providers", "Shop", clients=64, routes="order")
        document = report("requests", self.trace, "--pool")
        self.assertEqual((document["rows"][0]["name"], document["rows"][0]["wait"]), ("Shop.Orders.Reserve", "Task.Wait"))
        checkout = report("requests", self.trace, "--activity", "Shop/Checkout")
        self.assertEqual(checkout["rows"][0]["name"], "Shop/Checkout lines=20")
        self.assertGreater(checkout["summary"]["wait_ms"], checkout["summary"]["total_ms"] / 2)
