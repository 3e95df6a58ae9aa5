"""The files of dotnet-gcdump and dotnet-counters."""
from tests.support import other_tools as tools
from tests.support.cli import FileTest, report, run


class HeapDumps(FileTest):
    def test_types_roots_and_what_they_retain(self):
        document = report("heap", self.write("a", tools.gcdump()))
        self.assertEqual([[row[key] for key in ("name", "count", "bytes", "retained_bytes")] for row in document["rows"]],
                         [["System.Byte[]", 2, 20032, 20032], ["Shop.Größe", 2, 48, 20080],
                          ["Shop.Größe[]", 1, 40, 20120], ["System.String", 1, 30, 30]])
        self.assertRegex(document["rows"][1]["path"], r"^static Shop\.All > Shop\.Größe\[\] > Shop\.Größe$")
        self.assertRegex(document["rows"][3]["path"], "^stack")

    def test_a_sampled_dump_is_not_taken_for_the_heap(self):
        self.assertFalse(report("heap", self.write("a", tools.gcdump(multiplier=4)))["summary"]["complete"])

    def test_cut_and_old_dumps_are_refused(self):
        whole = tools.gcdump()
        for size in range(50, len(whole) - 4, 13):
            self.assertRefused(run("heap", self.write("cut", whole[:size])), "cut or damaged")
        self.assertRefused(run("heap", self.write("old", tools.gcdump(version=7))), "version 7")


class Counters(FileTest):
    def assertCounters(self, content, first_ms=0):
        path = self.write("counters", content)
        self.assertCountEqual([[row[key] for key in ("name", "tags", "kind", "unit", "min", "max")] for row in report("counters", path)["rows"]],
                         [["latency", "route=/a,verb=GET", "histogram", "ms", 50, 52], ["orders", None, "increment", None, 900, 1000],
                          ["Working Set", None, "gauge", "MB", 58.125, 60.125]])
        points = report("counters", path, "--series", "latency")["rows"]
        self.assertEqual([(round(point["time_ms"]) - first_ms, point["p50"], point["p99"]) for point in points],
                         [(0, 50, 99), (1000, 51, 100), (2000, 52, 101)])

    def test_json(self):
        self.assertCounters(tools.counters_json(), first_ms=1000)
        self.assertCounters(tools.counters_json().replace("+01:00", "+0100"), first_ms=1000)

    def test_json_of_a_tool_that_was_killed(self):
        content = tools.counters_json()[:-2] + ","
        self.assertCounters(content, first_ms=1000)
        self.assertTrue(report("info", self.write("a", content))["inputs"][0]["truncated"])

    def test_csv_with_the_dates_of_any_culture(self):
        for times in (("12/31/2026 23:59:59", "01/01/2027 00:00:00", "01/01/2027 00:00:01"),
                      ("3/4/2026 11:59:59\u202fPM", "3/5/2026 12:00:00\u202fAM", "3/5/2026 12:00:01\u202fAM"),
                      ("3/4/2026 12:59:59 PM", "3/4/2026 1:00:00 PM", "3/4/2026 1:00:01 PM"),
                      ("03.04.2026 23:59:59", "04.04.2026 00:00:00", "04.04.2026 00:00:01"),
                      ("2026/04/30 23:59:59", "2026/05/01 0:00:00", "2026/05/01 0:00:01"),
                      ("2026. 3. 4. 오전 11:59:59", "2026. 3. 4. 오후 12:00:00", "2026. 3. 4. 오후 12:00:01")):
            with self.subTest(times[0]):
                self.assertCounters(tools.counters_csv(times))

    def test_a_spreadsheet_that_dropped_the_seconds_is_named(self):
        self.assertRefused(run("counters", self.write("a", tools.counters_csv(["3/4/2026 11:59"] * 3))), "line 2", "seconds")
