"""speedscope, Chromium traces and pprof."""
import gzip
import json

from tests.support import nettrace, other_tools as tools
from tests.support.cli import SAMPLES, report, run, warning_ids
from tests.support.exports import ExportTest, column

SELF = {"Shop.Sum(int)": 80, "Shop.Main()": 10, "Shop.Read()": 30}


class Converted(ExportTest):
    def test_a_stack_weighs_the_time_that_it_is_open(self):
        for document in tools.speedscope(), tools.chromium():
            for text in (json.dumps(document), json.dumps(document, indent=2, sort_keys=True).encode("utf-16")):
                found = self.assertSelf(text, SELF)
                self.assertEqual({row["module"] for row in found["rows"]}, {"App"})
                self.assertEqual(warning_ids(found), {"export.converted"})
                self.assertSelf(text, {"Shop.Sum(int)": 20}, "--thread", 8)
                self.assertSelf(text, {"Shop.Sum(int)": 10, "Shop.Main()": 10, "Shop.Read()": 5}, "--from", "50ms", "--to", "84.5ms")

    def test_a_conversion_is_not_taken_for_the_like_of_a_trace(self):
        document = report("cost", self.write("a", json.dumps(tools.speedscope())), "--base", SAMPLES / "json-default.nettrace.gz")
        self.assertIn("cost.samplers-differ", warning_ids(document))

    def test_activities_are_no_methods(self):
        document = tools.speedscope()
        document["shared"]["frames"][1:3] = [{"name": "(Activities)"}, {"name": "Activity Order(/#40/1/2/)"}]
        self.assertEqual(set(column(self.assertSelf(json.dumps(document), SELF), "total")), set(SELF))

    def test_sampled_profiles_in_each_unit(self):
        for unit, scale in ("none", 1), ("milliseconds", 1), ("seconds", 1000), ("microseconds", 0.001):
            self.assertSelf(json.dumps(tools.sampled(unit), sort_keys=True), {"parse": 3 * scale, "main": 2 * scale})

    def test_our_own_exports_read_back(self):
        def rows(path):
            return sorted((row["name"], row["module"], row["self"], row["total"])
                          for row in report("cost", path, "--raw", "--top", 0)["rows"])
        for sample in SAMPLES / "json-default.nettrace.gz", SAMPLES / "json-perf.txt.gz":
            for form in "speedscope", "pprof":
                with self.subTest(sample.name, form=form):
                    run("cost", sample, "--raw", "--format", form, "-o", self.folder / form)
                    self.assertEqual(rows(self.folder / form), rows(sample))

    def test_every_cut_of_a_pprof_profile_is_refused(self):
        run("cost", self.write("a", "main;parse 3\nmain 1\n"), "--format", "pprof", "-o", self.folder / "p")
        whole = gzip.decompress((self.folder / "p").read_bytes())
        for size in range(6, len(whole)):
            self.assertRefused(run("cost", self.write("cut", whole[:size])), "cut")

    def test_a_cut_file_keeps_its_events_and_passes_no_gate(self):
        for document in tools.speedscope(), tools.chromium():
            text = json.dumps(document)
            path = self.write("cut", text[:text.index('"at": 80' if "profiles" in document else '"ts": 80000')])
            found = report("cost", path, "--raw", "--center", "Shop.Sum", "--min-share", "10%")
            self.assertEqual((found["inputs"][0]["truncated"], found["status"]), (True, "inconclusive"))
            self.assertEqual(column(report("cost", path, "--raw"), "self"), {"Shop.Sum(int)": 60, "Shop.Main()": 10})

    def test_faults_are_named(self):
        text = json.dumps(tools.speedscope())
        for bad, words in ((text.replace('"C", "frame": 6', '"C", "frame": 5', 1), "not the innermost"),
                           (text.replace('"at": 60', '"at": -1', 1), "earlier than"),
                           (text.replace('"frame": 5,', '"frame": 55,'), "frame 55"),
                           (json.dumps(tools.sampled(weights=[1])), "2 samples and 1 weights"),
                           (json.dumps(tools.sampled(weights=[1, -1])), "negative"),
                           ('{"traceEvents": [{"ph": "X", "name": "Layout"}]}', "Perfetto")):
            self.assertRefused(run("cost", self.write("bad", bad)), words)

    def test_a_folder_gives_the_trace_and_not_its_conversions(self):
        self.write("a.speedscope.json", json.dumps(tools.speedscope()))
        self.write("a.chromium.json", json.dumps(tools.chromium()))
        self.assertEqual([found["format"] for found in report("info", self.folder)["inputs"]], ["speedscope"])
        self.write("a.nettrace", nettrace.Program().run("Main", 5).done())
        document = report("info", self.folder)
        self.assertEqual(([found["format"] for found in document["inputs"]], document["warnings"]), (["nettrace"], []))
        self.write("b.speedscope.json", json.dumps(tools.speedscope()))
        document = report("info", self.folder)
        self.assertEqual((len(document["inputs"]), warning_ids(document)), (1, {"input.passed-over"}))
        self.assertEqual(len(report("info", self.folder / "a.nettrace", self.folder / "a.speedscope.json")["inputs"]), 2)
