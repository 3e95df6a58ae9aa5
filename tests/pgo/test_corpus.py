"""Real profiles against the runtime's own dumps, the real JIT and an independent reader."""
import collections
import json
import unittest

from tests.support.cli import CORPUS, needs_corpus, report, warning_ids
from tests.support.profiles import members, read_dump, records_of

WORK = "PgoWork.Work."


@needs_corpus
class Profiles(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.root = CORPUS / "pgo"
        cls.runs = cls.root / "workload"
        cls.expected = json.loads((cls.root / "expected.json").read_text())

    def test_every_trace_equals_its_text_dump(self):
        for name, wanted in self.expected["workload"]["runs"].items():
            text, trace = (self.runs / f"{name}.{form}.gz" for form in ("txt", "nettrace"))
            with self.subTest(name):
                records = read_dump(text)
                self.assertEqual(records_of(report("pgo", text, "--records")), records)
                # A trace may lack a type's name, or its outer type's: compare the slot counts here,
                # and the names through the diff.
                self.assertEqual(*([(*record[:4], sorted(record[4].values()) if record[1] in (195, 196)
                                     else record[4]) for record in each]
                                   for each in (records_of(report("pgo", trace, "--records")), records)))
                diff = report("pgo", trace, "--base", text)
                self.assertEqual(collections.Counter((row["change"], row["overlap"]) for row in diff["rows"]),
                                 {("same", 1): wanted["methods"]})
                self.assertEqual((diff["summary"]["counts"], diff["summary"]["empty_slots"]),
                                 (wanted["sum_of_block_and_edge_counts"], wanted["null_slots"]))

    def test_mibc_figures(self):
        for name, wanted in self.expected["mibc"]["files"].items():
            with self.subTest(name):
                document = report("pgo", self.root / name, "--records")
                summary = document["summary"]
                for key in ("sha256", "methods", "methods_with_data", "methods_with_edges",
                            "methods_with_type_histograms"):
                    self.assertEqual(summary[key], wanted[key], key)
                self.assertEqual([summary[key] for key in ("counts", "empty_slots", "os", "architecture")],
                                 [wanted["sum_of_edge_counts"], wanted["null_slots"],
                                  wanted["config"]["Os"], wanted["config"]["Arch"]])
                self.assertEqual(collections.Counter(str(row["kind_code"]) for row in document["rows"]),
                                 wanted["records_by_kind"])
                self.assertEqual("pgo.no-counts" in warning_ids(document), not wanted["methods_with_data"])

    def test_mibc_pairs(self):
        files = [self.root / name for name in self.expected["mibc"]["files"]]
        for (first, second), wanted in zip([(0, 1), (1, 2), (2, 3), (4, 5)],
                                           self.expected["mibc"]["pairs"].values()):
            summary = report("pgo", files[second], "--base", files[first])["summary"]
            summary["edge_overlap"] = summary["edge_overlap"] and round(summary["edge_overlap"], 4)
            keys = dict(listed_in_both="listed_in_both", removed_methods="data_only_in_first",
                        added_methods="data_only_in_second", reshaped_methods="other_edge_set",
                        edge_matched_methods="same_edge_set", edge_overlap="mean_edge_overlap",
                        edge_below_half="below_half")
            self.assertEqual({key: summary[key] for key in keys},
                             {key: wanted[theirs] for key, theirs in keys.items()})

    def test_only_the_flipped_run_changes_methods(self):
        for runtime in "net8", "net10":
            for name, wanted in dict(base2=set(), long=set(),
                                     flipped={"Biased", "Dispatch", "Invoke", "Main"}).items():
                for forms in ("txt", "nettrace"), ("nettrace", "nettrace"), ("txt", "txt"):
                    for options in (), ("--assemblies", self.runs / "v1"):
                        document = report("pgo", self.runs / f"{runtime}-{name}.{forms[0]}.gz", "--base",
                                          self.runs / f"{runtime}-base1.{forms[1]}.gz", *options)
                        self.assertEqual(members(document, "change", "changed", "PgoWork."), wanted)
                        self.assertEqual(members(document, "change", "unsure", WORK), set())

    def test_overlaps(self):
        for pair, methods in self.expected["workload"]["overlap"].items():
            runtime, base, _, subject = pair.split()
            rows = report("pgo", self.runs / f"{runtime}-{subject}.nettrace.gz", "--base",
                          self.runs / f"{runtime}-{base}.nettrace.gz", "--filter", WORK)["rows"]
            for ours, theirs in ("counter_overlap", "edge_overlap"), ("histogram_overlap",) * 2:
                self.assertEqual(sorted(round(row[ours], 4) for row in rows if row[ours] is not None),
                                 sorted(item[theirs] for item in methods.values() if theirs in item))

    def test_solved_branches(self):
        for name, wanted in self.expected["workload"]["solved_edges_net10_base1"].items():
            member = name.partition("::")[2].partition("(")[0].partition("[")[0]
            rows = report("pgo", self.runs / "net10-base1.nettrace.gz", "--assemblies", self.runs / "v1",
                          "--filter", f"{WORK}{member}(", "--depth", 1)["rows"]
            ours = {(row["il_target"], row["count"]) for row in rows if row["kind"] == "branch"}
            arms = collections.defaultdict(set)
            for edge, count in wanted.items():
                source, target = map(int, edge.split("->"))
                arms[source].add((target, count))
            for each in arms.values():
                self.assertTrue(len(each) == 1 or (each <= ours if len(each) > 2 else each & ours), name)

    def test_block_counts_compare_with_solved_edges(self):
        document = report("pgo", self.runs / "net10-blocks.txt.gz", "--base", self.runs / "net10-base1.txt.gz",
                          "--assemblies", self.runs / "v1", "--filter", WORK)
        self.assertEqual({row["change"] for row in document["rows"]}, {"same"})
        self.assertGreater(document["summary"]["similarity"], 0.97)

    def test_staleness_agrees_with_the_jit(self):
        for runtime, verdicts in self.expected["workload"]["jit_verdict_v1_profile_on_v2"].items():
            for form, mode in ("txt", "hash_checked"), ("nettrace", "hash_bypassed"):
                document = report("pgo", self.runs / f"{runtime}-base1.{form}.gz", "--assemblies",
                                  self.runs / "v2", "--filter", WORK)
                dropped = {name.partition(":")[2].partition("(")[0] for name, verdict in verdicts.items()
                           if verdict[mode] in ("No PGO data", "IL did not match")}
                self.assertEqual(members(document, "fit", "stale"), dropped - {"Copy", "Leaf"})
                self.assertEqual(members(document, "fit", "missing"), {"Removed"})
                self.assertEqual(members(document, "fit", "unknown"), set())
            document = report("pgo", self.runs / f"{runtime}-base1.nettrace.gz", "--assemblies",
                              self.runs / "v2", "--old-assemblies", self.runs / "v1", "--filter", WORK)
            self.assertEqual(members(document, "silently_stale", True), {"Tweaked"})
