"""Samples that stand for unequal amounts, in every format that says so."""
from tests.support import nettrace as nt
from tests.support.cli import report, warning_ids
from tests.support.etl import Etl
from tests.support.exports import ExportTest, column, warning


def perf(event, *samples):
    """From pairs of a name and a period."""
    return "".join(f"a 1 1.{i:06}: {period} {event}:\n\t{1:16x} {name}+0x1 (/a)\n\n" for i, (name, period) in enumerate(samples))


class Weights(ExportTest):
    def assertWeighed(self, content, unit, expected):
        document = self.cost(content)
        self.assertEqual((document["summary"]["unit"], column(document, "self")), (unit, expected))
        return document

    def test_perf(self):
        samples = ("f", 1000000), ("f", 1000000), ("g", 6000000)
        self.assertWeighed(perf("cycles:P", *samples), "cycle", {"f": 2000000, "g": 6000000})
        self.assertWeighed(perf("cache-misses", *samples), "event", {"f": 2000000, "g": 6000000})
        self.assertWeighed(perf("cpu-clock", *samples), "ms", {"f": 2, "g": 6})
        self.assertWeighed(perf("cycles", ("f", 9), ("f", 9), ("g", 9)), "sample", {"f": 2, "g": 1})
        self.assertWeighed(perf("cycles", ("f", 0), ("f", 1), ("g", 9)), "cycle", {"f": 1, "g": 9})

    def test_perf_without_periods(self):
        for event, doubted in (("page-faults:u", True), ("cpu-clock", False), ("sched:sched_switch", False)):
            document = self.assertWeighed(perf(event, ("f", ""), ("g", "")), "sample", {"f": 1, "g": 1})
            self.assertEqual("perf.no-periods" in warning_ids(document), doubted, event)

    def etl(self, source, name):
        trace = Etl().process(40, "game.exe").thread(40, 7).interval(source, 10000, name)
        for method, start in ("f", 0x1000), ("g", 0x2000):
            trace.method(900, 40, "G", method, start, 0x100, rundown=True)
        trace.sample(1, 40, 7, [0x1000], source=source).sample(2, 40, 7, [0x1000], source=source)
        return bytes(trace.interval(source, 80000, name, time=3).sample(10, 40, 7, [0x2000], source=source))

    def test_etl_whose_interval_changes(self):
        self.assertWeighed(self.etl(0, "Timer"), "ms", {"G.f()": 2, "G.g()": 8})
        self.assertWeighed(self.etl(19, "TotalCycles"), "event", {"G.f()": 20000, "G.g()": 80000})

    def test_xperf_whose_interval_changes(self):
        text = ("BeginHeader\nProfileFreq-DCStart, TimeStamp, Process Name ( PID), ThreadID, Source, New Interval, Old Interval\n"
                "SampledProfile, TimeStamp, Process Name ( PID), ThreadID, PrgrmCtr, CPU, Image!Function, Count\nEndHeader\n")
        for time, (name, interval) in enumerate([("f", 10000), ("f", 10000), ("g", 80000)], 1):
            text += (f"ProfileFreq-DCStart, {time}0, xperf.exe (9), 1, 0, {interval}, 10000\n"
                     f"SampledProfile, {time}1, game.exe (40), 7, 0x10, 0, game.exe!{name}, 1\n")
        self.assertWeighed(text, "ms", {"f": 2, "g": 8})

    def test_collect_linux(self):
        trace = nt.Trace(version=6).symbol("f", 0x1000).symbol("g", 0x2000)
        self.assertWeighed(trace.cpu(1, 0x1000).cpu(2, 0x1000).cpu(3, 0x2000, weight=8).end(), "weight", {"f": 2, "g": 8})

    def test_the_unit_of_folded_stacks(self):
        for counts, unit in (([50000, 3], "sample"), ([50000, 25000], "weight"), ([1.5, 2], "weight"),
                             (range(1, 30), "sample"), (range(250, 7500, 250), "weight")):
            self.assertWeighed("".join(f"main;f{n} {count}\n" for n, count in enumerate(counts)), unit,
                               {f"f{n}": count for n, count in enumerate(counts)})

    def test_a_folded_line_that_may_be_a_sum(self):
        rows = {"f": 10, "g": 20}
        for line, more in (("Total 30", {}), ("Grand total: 30", {}), ("TOTAL 45", {"[not in the export]": 15}), ("sum 5", {"sum": 5})):
            document = self.assertWeighed(f"main;f 10\n{line}\nmain;g 20\n", "sample", rows | more)
            self.assertIn("line 2", warning(document, "folded.total"))
        self.assertEqual(warning_ids(self.assertWeighed("main;f 30\nmain;Total 30\n", "sample", {"f": 30, "Total": 30})), set())


class CollectLinux(ExportTest):
    def test_ids_and_addresses_are_those_of_one_process(self):
        trace = nt.Trace(version=6)
        for pid, name in (1, "one"), (2, "two"):
            trace.mapping(1, f"/lib/{name}.so (deleted)", 0x1000, 0x1000, pid=pid).symbol(f"in_{name}", 0x1000, pid=pid)
            trace.cpu(pid, 0x1000, pid=pid)
        self.assertEqual({row["name"]: (row["module"], row["self"]) for row in self.cost(trace.end())["rows"]},
                         {"in_one": ("one.so", 1), "in_two": ("two.so", 1)})

    def test_overloads_in_an_r2rmap_stay_apart(self):
        trace = nt.Trace(version=6).mapping(1, "/app/Shop.dll", 0x1000, 0x1000).mapping(2, "/memfd:doublemapper", 0x8000, 0x1000)
        trace.symbol("System.Int32 Shop.Cart::Add(System.Int32)", 0x1000).symbol("Shop.Cart::Add(System.String)", 0x1100)
        trace.symbol("instance int32 [Shop] Shop.Cart::Add(int32)[OptimizedTier1]", 0x8000, mapping=2)
        rows = report("cost", self.write("a", trace.cpu(1, 0x1000).cpu(2, 0x1100).cpu(3, 0x8000).end()))["rows"]
        self.assertEqual({row["name"]: row["tiers"] for row in rows},
                         {"Shop.Cart.Add(int)": "r2r=1 tier1=1", "Shop.Cart.Add(string)": "r2r=1"})
