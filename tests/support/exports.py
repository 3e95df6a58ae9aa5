"""Helpers for the tests of other tools' exports."""
from tests.support.cli import ROOT, FileTest, report

FIXTURES = ROOT / "tests" / "fixtures" / "exports"


def fixture(name):
    return (FIXTURES / name).read_text()


def column(document, key):
    """One figure by name, for the rows where it is not 0. Rows of one name are added up."""
    figures = {}
    for row in document["rows"]:
        if row[key]:
            figures[row["name"]] = figures.get(row["name"], 0) + row[key]
    return figures


def warning(document, wanted):
    return " ".join(found["text"] for found in document["warnings"] if found["id"] == wanted)


class ExportTest(FileTest):
    def cost(self, content, *options):
        return report("cost", self.write("export", content), "--raw", *options)

    def assertSelf(self, content, expected, *options):
        document = self.cost(content, *options)
        self.assertEqual(column(document, "self"), expected)
        return document
