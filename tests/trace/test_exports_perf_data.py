"""perf.data, and the files that name its code."""
import gzip
import json

from tests.support import perf_data
from tests.support.cli import report, run, warning_ids
from tests.support.exports import ExportTest, column, fixture
from tests.trace import test_packing

NATIVE = {"[unresolved in liba.so]": 1, "[unresolved in [kernel.kallsyms]]": 1}


class PerfData(ExportTest):
    def test_an_address_has_the_file_that_its_process_had_mapped_then(self):
        document = self.assertSelf(perf_data.recording(), {"[unresolved]": 3, **NATIVE})
        total = column(document, "total")
        self.assertEqual((total["[unresolved in liba.so]"], total["[unresolved in libb.so]"]), (2, 3))
        self.assertEqual(document["inputs"][0]["lost_events"], 7)
        self.assertIn("perf.double-mapped", warning_ids(document))
        self.assertSelf(perf_data.recording(), {"[unresolved in liba.so]": 1}, "--process", 41)

    def test_a_map_names_code_by_its_last_entry_and_a_jitdump_by_time(self):
        self.write("perf-40.map", perf_data.PERF_MAP)
        self.assertSelf(gzip.compress(perf_data.recording()), {"Shop.Sum()": 3, **NATIVE})
        self.write("jit-40.dump", perf_data.JITDUMP)
        self.assertSelf(perf_data.recording(), {"Shop.First()": 1, "Shop.Second()": 2, **NATIVE})
        self.assertNotIn("input.passed-over", warning_ids(report("cost", self.folder)))

    def test_a_map_that_is_there_is_not_asked_for(self):
        self.write("perf-40.map", "5020 10 void [App] Shop::Sum()[OptimizedTier1]\n")
        document = self.assertSelf(perf_data.recording(), {"Shop.Sum()": 1, "[unresolved]": 2, **NATIVE})
        self.assertNotIn("perf.double-mapped", warning_ids(document))
        self.assertIn("the perf map does not list it", str(document["warnings"]))

    def test_perfcollects_zip_gives_its_samples_once(self):
        members = {"a.trace/perf.data": perf_data.recording(), "a.trace/perf-jit.data": perf_data.recording(),
                   "a.trace/perf-40.map": perf_data.PERF_MAP, "a.trace/lttngTrace/metadata": "/* CTF 1.8 */\n"}
        self.assertEqual(len(self.assertSelf(test_packing.zipped(members), {"Shop.Sum()": 3, **NATIVE})["inputs"]), 1)
        document = self.cost(test_packing.zipped({**members, "a.trace/perf.data.txt": fixture("perf-script.txt")}))
        self.assertEqual([found["format"] for found in document["inputs"]], ["perf-script"])

    def test_every_cut_is_seen(self):
        whole = perf_data.recording()
        for size in range(8, len(whole), 11):
            done = run("info", self.write("cut", whole[:size]), "--format", "json")
            self.assertTrue("cut or damaged" in done.stderr or json.loads(done.stdout)["inputs"][0]["truncated"], size)

    def test_compressed_records_and_bundles_are_refused(self):
        self.assertRefused(run("info", self.write("a", perf_data.recording(1 << 27))), "-z", "perf script")
        self.write("perf.data", perf_data.recording())
        study = self.write("study.json", json.dumps({"study": 1, "gates": [{"command": "cost", "hypothesis": "h", "inputs": "perf.data"}]}))
        self.assertRefused(run("bundle", study, "-o", self.folder / "b"), "perf script")
