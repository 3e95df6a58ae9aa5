"""Profiles in $CASES. The truth is in the source beside each."""
import gzip

from tests.support.cli import CASES, FileTest, needs_cases, report


@needs_cases
class RuntimeAsync(FileTest):
    def fits(self, profile):
        document = report("pgo", profile, "--assemblies", CASES / "net11", "--filter", "Demo", "--max-stale", 5)
        return document["status"], {row["name"]: row["fit"] for row in document["rows"]}

    def test_a_method_is_found_under_what_awaiting_it_gives(self):
        self.assertEqual(self.fits(CASES / "net11/profile.txt.gz"),
                         ("pass", {"Demo.App.Work(int)": "fresh", "Demo.App.Main(string[])": "fresh"}))

    def test_on_an_older_runtime_that_signature_is_another_method(self):
        text = gzip.decompress((CASES / "net11/profile.txt.gz").read_bytes())
        status, fits = self.fits(self.write("a.txt", text.replace(b"Version=11.", b"Version=10.")))
        self.assertEqual((status, fits["Demo.App.Work(int)"]), ("fail", "missing"))
