"""Profiles that BenchmarkDotNet took on Windows."""
from tests.support.cli import CORPUS, FileTest, needs_corpus, report


@needs_corpus
class Measured(FileTest):
    def test_an_etw_profile_agrees_with_instructions_retired_explorer(self):
        ours = report("cost", CORPUS / "etl/bdn-net481.etl", "--benchmark", "*", "--group", "module")
        theirs = report("cost", CORPUS / "etl/exports/bdn-net481.ire.txt", "--group", "module")
        self.assertEqual(*({row["name"].lower(): round(row["self_share"], 3) for row in document["rows"] if row["self"]}
                           for document in (ours, theirs)))

    def test_a_profile_against_itself(self):
        for name in ("etl/bdn-net481.etl", "nettrace/filtrace-activity.nettrace.gz"):
            document = report("explain", CORPUS / name, "--base", CORPUS / name)
            self.assertEqual((document["rows"], document["summary"]["basis"]), ([], "time_per_operation"))
