"""The search against 216 real listings and their real times; the reference tool's tables."""
import csv
import gzip
import json
import statistics

from tests.support.cli import CORPUS, needs_corpus, report
from tests.cse.support import SearchTest, by_mask


def corpus_table():
    text = gzip.decompress((CORPUS / "cse/release/masks.dasm.gz").read_bytes()).decode()
    listings = dict(part.split("\n", 1) for part in text.split("; mask ")[1:])
    with open(CORPUS / "cse/release/masks.csv") as file:
        rows = [row for row in csv.DictReader(file) if row["Mask"] != "default"]
    return {"default": 0x293, "width": 10, "rows": [
        {"mask": int(row["Mask"], 16), "offered": int(row["Offered"], 16), "size": int(row["CodeSize"]),
         "code": "\n".join(line for line in listings[row["Mask"]].splitlines() if not line.startswith(";")),
         "times": [int(row[f"Median{n}"]) for n in range(1, 6)]} for row in rows]}


@needs_corpus
class RealMasks(SearchTest):
    def test_32_timed_experiments_come_within_3_percent_of_the_best(self):
        table = corpus_table()
        truth = {row["mask"]: statistics.median(row["times"]) for row in table["rows"]}
        self.prepare(table, launches=3, confirm_launches=5)
        self.assertEqual(self.start("--budget", "32").wait(), 0)
        found = report("cse", self.out)
        timed = [row for row in found["rows"] if row["state"] == "done"]
        self.assertLessEqual(len(timed), 32)
        self.assertEqual(set(self.timings()), {int(row["performed"], 16) for row in timed})
        listings = {row["mask"]: row["code"] for row in table["rows"]}
        self.assertEqual(len({listings[int(row["performed"], 16)] for row in timed}), len(timed))
        best = int(by_mask(found)[int(found["summary"]["mask"], 16)]["performed"], 16)
        self.assertLessEqual(truth[best], 1.03 * min(truth.values()))
        for row in timed:
            if not row["default"] and not row["measured_again"]:
                self.assertEqual(self.timings()[int(row["performed"], 16)], row["launches"])


@needs_corpus
class ReferenceTables(SearchTest):
    def test_rows_and_best(self):
        expected = json.loads((CORPUS / "cse/expected.json").read_text())["replay"]
        for name, facts in expected.items():
            found = report("cse", CORPUS / f"cse/release/results-{name}.csv", "--require-win")
            self.assertEqual((found["summary"]["timed"], found["summary"]["mask"], found["status"]),
                             (facts["rows"], facts["best_mask"], "inconclusive"))
            self.assertAlmostEqual(by_mask(found)[int(facts["best_mask"], 16)]["time_ns"], facts["best_us"] * 1000)

    def test_what_comes_next_is_what_the_longer_table_has(self):
        lines = (CORPUS / "cse/release/results-width5.csv").read_text().splitlines(keepends=True)
        for count in range(2, len(lines) + 1):
            rows = report("cse", self.write("results.csv", "".join(lines[:count])))["rows"]
            queued = [row["mask"] for row in rows if row["state"] == "queued"]
            self.assertEqual(bool(queued), count < len(lines))
            self.assertEqual(queued, [line.split(",")[2] for line in lines[count:count + len(queued)]])

    def test_a_real_checked_listing(self):
        name = "checked/net9-compare-bytes.dasm"
        facts = json.loads((CORPUS / "cse/expected.json").read_text())[name]
        self.write("Bytes/diff/Benchmarks.CompareBytes.dasm", (CORPUS / "cse" / name).read_bytes())
        self.write("Bytes/default-report.json", (CORPUS / "cse/expected.json").read_bytes())
        found = report("cse", self.folder)
        row = next(row for row in found["rows"] if row["default"])
        self.assertEqual((row["code_size"], row["perf_score"], row["cse_count"], found["summary"]["method"]),
                         (facts["code_size"], facts["perf_score"], len(facts["cse_candidates_performed"]),
                          "Benchmarks.CompareBytes(byte[], byte[])"))
