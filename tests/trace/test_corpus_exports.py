"""Real exports, against expected.json and against each other."""
import json
import unittest

from tests.support.cli import CORPUS, needs_corpus, report, run
from tests.support.exports import column, warning

LEFT_OUT = "[not in the export]"


def member(name):
    """Type.Member: the tools differ on namespaces and on how they spell parameters."""
    return ".".join(name.partition("(")[0].replace("..", ".:").split(".")[-2:]).rpartition("]")[2]


def by_member(figures):
    members = {}
    for name, value in figures.items():
        members[member(name)] = members.get(member(name), 0) + value
    return members


@needs_corpus
class Exports(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.expected = json.loads((CORPUS / "etl" / "expected.json").read_text())["files"]

    def read(self, name):
        return (report("cost", CORPUS / "etl" / "exports" / name, "--raw"),
                self.expected["exports/" + name]["script"])

    def test_the_x64_exports_agree_with_traceevent(self):
        target = self.expected["net.4.5.2.x64.etl.zip"]["traceevent"]["target"]
        for suffix in ("perfView.xml.zip", "perfView.csv", "ire.txt"):
            with self.subTest(suffix):
                document, _ = self.read("net.4.5.2.x64." + suffix)
                self.assertEqual(document["inputs"][0]["samples"], target["samples"])
                pairs = {(member(row["name"]), row["self"]) for row in document["rows"]}
                self.assertLessEqual({(member(name), count)
                                      for name, count in target["leaf_methods"].items()}, pairs)
                self.assertEqual(column(document, "self")["[unresolved in clr]"],
                                 target["leaf_modules"]["clr"])
                self.assertEqual(column(document, "self")["[unresolved]"],
                                 target["leaf_modules"]["?"])
                if suffix != "ire.txt":
                    totals = by_member(column(document, "total"))
                    for name, count in target["inclusive_methods"].items():
                        self.assertEqual(totals[member(name)], count)
        for tid, count in target["samples_by_thread"].items():
            document = report("cost", CORPUS / "etl/exports/net.4.5.2.x64.perfView.xml.zip",
                              "--process", target["name"], "--thread", tid)
            self.assertEqual(sum(column(document, "self").values()), count)

    def test_the_x64_exports_agree_row_by_row(self):
        xml, csv, ire = (self.read("net.4.5.2.x64." + suffix)[0]
                         for suffix in ("perfView.xml.zip", "perfView.csv", "ire.txt"))
        for key in ("self", "total"):
            self.assertEqual(column(csv, key), column(xml, key))
        exact = {(member(row["name"].lower()), row["self"]) for row in xml["rows"]}
        listed = {(member(row["name"].lower()), row["self"])
                  for row in ire["rows"] if row["name"] != LEFT_OUT}
        self.assertLessEqual(listed, exact)

    def test_reports_match_their_own_percentages(self):
        for name in ("net.4.5.2.x64.ire.txt", "bdn-net481.ire.txt", "corerun-datetime.ire.txt"):
            with self.subTest(name):
                document, expected = self.read(name)
                rows = [row for row in document["rows"] if row["name"] != LEFT_OUT]
                self.assertEqual(len(rows), expected["rows"])
                self.assertEqual(rows[0]["self"] * 10000, expected["top"]["weight"])
                self.assertAlmostEqual(rows[0]["self_share"] * 100, expected["top"]["percent"], 2)
                self.assertAlmostEqual(sum(row["self_share"] for row in rows) * 100,
                                       expected["percent_sum"], delta=0.05)
                if expected["intervals"]:
                    note = warning(document, "ire.benchmark-only")
                    self.assertIn(f"{expected['intervals']} interval", note)
                    self.assertIn(f"{expected['header_events']:,} samples", note)

    def test_fractional_metrics(self):
        document, expected = self.read("ls.strace.perfview.xml")
        self.assertEqual(document["inputs"][0]["samples"], expected["samples"])
        self.assertAlmostEqual(sum(column(document, "self").values()), expected["metric_sum"])

    def test_no_other_file_is_taken_for_an_export(self):
        for path in sorted(CORPUS.rglob("*")):
            if (path.is_file() and path.parent.name != "exports" and path.suffix != ".nettrace"
                    and path.stat().st_size < 100_000):
                with self.subTest(path.name):
                    done = run("info", path, "--format", "json")
                    self.assertNotRegex(done.stderr, r"line \d+:")
                    self.assertNotRegex(done.stdout, r'"format": "(folded|wpa|x?perf|instr)')
