"""Series whose points are known by construction."""
from tests.support.cli import SAMPLES, FileTest, report, run
from tests.support.runtime_state import StateTrace


class Counters(FileTest):
    def rows(self, trace, *options, keys):
        document = report("counters", self.write("t.nettrace", trace.end()), *options)
        return [tuple(row[key] for key in keys.split()) for row in document["rows"]]

    @staticmethod
    def orders():
        trace = StateTrace()
        for second in range(1, 5):
            trace.metric("CounterRate", 1000 * second, "orders", "region=eu", rate="" if second == 1 else "10", value=str(10 * second))
            trace.metric("CounterRate", 1000 * second, "orders", "region=us", rate="1", value=str(second))
        return trace.metric("Gauge", 1000, "orders.open", lastValue="-2.5")

    def test_tags_make_series_and_times_choose_points(self):
        keys = "tags points last min max mean total"
        self.assertEqual(self.rows(self.orders(), keys=keys),
                         [("region=eu", 4, 40, 10, 40, 25, 30), ("region=us", 4, 4, 1, 4, 2.5, 4), (None, 1, -2.5, -2.5, -2.5, -2.5, None)])
        self.assertEqual(self.rows(self.orders(), "--from", "1.5s", "--to", "3.5s", "--filter", "=EU", keys=keys),
                         [("region=eu", 2, 30, 20, 30, 25, 20)])

    def test_every_point(self):
        self.assertEqual(self.rows(self.orders(), "--series", "App/orders{region=eu}", keys="time_ms value total"),
                         [(1000, 10, None), (2000, 20, 10), (3000, 30, 10), (4000, 40, 10)])
        self.assertEqual(len(self.rows(self.orders(), "--series", "orders", keys="name")), 8)
        self.assertEqual(len(self.rows(self.orders(), "--points", keys="name")), 9)

    def test_means_are_weighted_and_an_idle_interval_is_not_zero(self):
        trace = StateTrace()
        for time, mean, count in (1, 10.0, 9), (2, 20.0, 1), (3, 0.0, 0):
            trace.described("Source", "EventCounters", time, Name="wait", Mean=mean, Count=count, DisplayUnits="ms")
            trace.metric("Histogram", time, "size", unit="By", quantiles="0.5=1;0.95=2;0.99=3" if count else "", count=count, sum=mean * count)
        self.assertEqual(self.rows(trace, keys="name unit last min mean count total p95"),
                         [("size", "By", 20, 10, 11, 10, 110, 2), ("wait", "ms", 20, 10, 11, 10, None, None)])

    def test_older_runtimes_give_fewer_fields_and_may_use_a_decimal_comma(self):
        trace = StateTrace().metric("CounterRate", 1, "a", rate="1,5").metric("CounterRate", 2, "a", rate="2")
        trace.metric("Histogram", 1, "b", quantiles="0,5=7,25;0,95=8;0,99=9").metric("Gauge", 1, "c", lastValue="NaN")
        trace.metric("Gauge", 1, "d", lastValue="1E+21")
        self.assertEqual(self.rows(trace, keys="name last p99"), [("a", 3.5, None), ("b", 7.25, 9), ("c", None, None), ("d", 1e21, None)])

    def test_a_sparkline_keeps_a_spike(self):
        trace = StateTrace()
        for time in range(120):
            trace.metric("Gauge", time, "g", lastValue="9" if time == 25 else "0")
        self.assertIn("▁▁█▁▁▁▁▁▁▁▁▁", run("counters", self.write("t", trace.end())).stdout)

    def test_the_runtimes_complaints_are_warnings(self):
        trace = StateTrace()
        for time in 1, 2:
            trace.described("System.Diagnostics.Metrics", "TimeSeriesLimitReached", time, sessionId="s")
        warnings = report("counters", self.write("t", trace.end()))["warnings"]
        self.assertEqual([(warning["id"], "MaxTimeSeries" in warning["text"]) for warning in warnings], [("counters.runtime", True)])

    def test_a_session_that_is_turned_away_matters_only_if_it_was_ours(self):
        for events, count in [([], 1), (["InitialInstrumentEnumerationComplete"], 0)]:
            trace = StateTrace().metric("Gauge", 1, "level", lastValue="1")
            for name in [*events, "MultipleSessionsNotSupportedError"]:
                trace.described("System.Diagnostics.Metrics", name, 2, sessionId="s")
            self.assertEqual(len(report("counters", self.write("t", trace.end()))["warnings"]), count)

    def test_without_counters(self):
        self.assertRefused(run("counters", SAMPLES / "json-default.nettrace.gz"), "clrlens collect --profile counters")
