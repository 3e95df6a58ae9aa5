"""Lines that were planted in a real program."""
import json
import shutil

from tests.support.cli import CORPUS, FileTest, needs_corpus, report, warning_ids

TRACE = "net10-gc-lines.nettrace.gz"


@needs_corpus
class Planted(FileTest):
    def test_every_planted_line_has_its_samples(self):
        expected = json.loads((CORPUS / "runtime/expected.json").read_text())[TRACE]["rules"]["samples_by_planted_line"]
        rows = report("cost", CORPUS / "runtime" / TRACE, "--lines", "Planted.Lines.")["rows"]
        by_line = {row["line"]: row for row in rows}
        for place, samples in expected.items():
            row = by_line[int(place.split(":")[1])]
            self.assertEqual((row["file"], row["total"]), ("/src/Planted.cs", samples))
            self.assertIn(f"// line: {row['name'].split('.')[-1][:-2]}", row["source"])

    def test_an_embedded_pdb(self):
        trace = CORPUS / "runtime/net10-requests.nettrace.gz"
        rows = report("cost", trace, "--lines", "*", "--measure", "throw", "--mine", "--sort", "self")["rows"]
        self.assertEqual(rows[0]["file"], "/src/Shop.cs")
        self.assertIn("throw new", (CORPUS / "runtime/Shop.cs").read_text().splitlines()[rows[0]["line"] - 1])

    def test_the_pdb_of_another_program_is_refused(self):
        shutil.copy(CORPUS / "runtime" / TRACE, self.folder)
        shutil.copy(CORPUS / "runtime/Shop.dll", self.folder / "Planted.dll")
        document = report("cost", self.folder / TRACE, "--lines", "Lines.Optimised")
        self.assertEqual([row["line"] for row in document["rows"]], [None])
        self.assertIn("lines.pdb-refused", warning_ids(document))
