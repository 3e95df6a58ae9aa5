"""A fresh recording of a program whose counters and heap are known by construction."""
from tests.support import dotnet
from tests.support.cli import FileTest, needs_dotnet, report

PROVIDERS = ("Microsoft-Windows-DotNETRuntime:0x1180001:5,Shop-Counters:0:4:EventCounterIntervalSec=1,"
             "System.Diagnostics.Metrics:2:4:SessionId=t;RefreshInterval=0.2;MaxTimeSeries=99;MaxHistograms=9;Metrics=Shop")


@needs_dotnet
class Sessions(FileTest):
    def test_counters_and_two_dumps(self):
        trace = dotnet.record(dotnet.build("samples/workloads/Sessions"), self.folder / "t.nettrace", 4, 20000,
                              DOTNET_EventPipeConfig=PROVIDERS, DOTNET_EventPipeRundown="0")
        document = report("heap", trace, "--base-dump", 1)
        self.assertEqual([document["summary"][key] for key in ("dumps", "complete", "base_complete")], [2, True, True])
        self.assertEqual([[row[key] for key in ("name", "count", "base_count", "bytes", "retained_bytes")] for row in document["rows"][:2]],
                         [["Shop.Session", 80000, 40000, 80000 * 32, 80000 * 32 + 40000 * 40], ["Shop.Cart", 40000, 20000, 40000 * 40, 40000 * 40]])
        self.assertRegex(document["rows"][1]["path"], r"^static NewestSession > Shop\.Session.* > Shop\.Cart$")

        rows = {(row["name"], row["tags"]): row for row in report("counters", trace)["rows"]}
        last = {("shop.orders", "region=eu"): 12, ("shop.orders", "region=us"): 10, ("shop.stock", None): -6,
                ("shop.temperature", None): -18.5, ("tax-rate", None): 19.5}
        self.assertEqual({key: rows[key]["last"] for key in last}, last)
        self.assertEqual([rows["shop.latency", None][key] for key in ("count", "total", "mean", "unit")], [4, 10, 2.5, "ms"])
        self.assertEqual(rows["logins", None]["kind"], "increment")
