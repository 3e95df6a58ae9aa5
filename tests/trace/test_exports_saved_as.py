"""An export that went through an editor or a spreadsheet reads as the clean one, or is refused."""
import csv
import io
import re

from tests.support.cli import run
from tests.support.exports import FIXTURES, ExportTest, fixture

NUMBER = re.compile(r"\d+(\.\d+)?")
TABLES = ["xperf-profile.csv", "wpa-tree.txt", "wpa-export.csv", "perfview-command.csv",
          "perfview-view.csv"]


def cells(name):
    if name in ("xperf-profile.csv", "wpa-tree.txt"):
        return [[cell.strip() for cell in re.split(r", (?!Value)", line)]
                for line in fixture(name).splitlines()]
    return list(csv.reader(io.StringIO(fixture(name))))


def saved(rows, separator=",", quoting=csv.QUOTE_MINIMAL):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, quoting=quoting).writerows(rows)
    return out.getvalue()


def in_locale(rows, thousands, decimal):
    def spell(cell):
        if not NUMBER.fullmatch(cell):
            return cell
        whole, point, fraction = cell.partition(".")
        return f"{int(whole):,}".replace(",", thousands) + (decimal + fraction if point else "")
    return [[spell(cell) for cell in row] for row in rows]


class SavedAs(ExportTest):
    def assertSame(self, name, variants):
        clean = self.cost(fixture(name))["rows"]
        self.assertTrue(clean)
        for how, content in variants.items():
            with self.subTest(name=name, how=how):
                document = self.cost(content)
                self.assertEqual(document["rows"], clean)
                self.assertFalse(document["inputs"][0]["truncated"])

    def test_encodings_and_line_ends(self):
        for path in sorted(FIXTURES.iterdir()):
            text = path.read_text()
            windows = text.replace("\n", "\r\n")
            self.assertSame(path.name, {
                "BOM and CRLF": windows.encode("utf-8-sig"),
                "UTF-16 LE": ("\ufeff" + windows).encode("utf-16-le"),
                "UTF-16 BE": ("\ufeff" + text).encode("utf-16-be"),
                "CR": text.replace("\n", "\r"),
                "no last line end": text.rstrip("\n"),
                "blank rows": "\n" + text.replace("\n", "\n\n")})

    def test_pastes_from_a_page_or_a_terminal(self):
        for name in ("wpa-tree.txt", "ire.txt"):
            self.assertSame(name, {
                "no-break spaces": fixture(name).replace(" ", "\xa0"),
                "colours": "\x1b[1;32m" + fixture(name).replace("\n", "\x1b[0m\n")})

    def test_titles(self):
        for path in sorted(FIXTURES.iterdir()):
            if path.suffix not in (".xml", ".json"):
                self.assertSame(path.name, {"title": "CPU profile, run 2\n\n" + path.read_text()})

    def test_tables(self):
        for name in TABLES:
            rows = cells(name)
            empty = [""] * len(rows[0])
            self.assertSame(name, {
                "semicolons": "sep=;\n" + saved(rows, ";"),
                "tabs": saved(rows, "\t"),
                "all quoted": saved(rows, quoting=csv.QUOTE_ALL),
                "German": saved(in_locale(rows, ".", ","), ";"),
                "German, quoted": saved(in_locale(rows, ".", ",")),
                "US": saved(in_locale(rows, ",", ".")),
                "French": saved(in_locale(rows, "\u202f", ","), "\t"),
                "Swiss": saved(in_locale(rows, "'", "."), ";"),
                "reversed columns": saved(row[::-1] for row in rows),
                "capitals": saved([[cell.upper() for cell in rows[0]]] + rows[1:]),
                "extra columns": saved(["", *row, "note", ""] for row in rows),
                "title, empty rows, header again": saved(
                    [["Run 2"] + empty[1:], empty, *rows[:3], empty, rows[0], *rows[3:], empty])})

    def test_pastes_are_not_quoted(self):
        for name in ("wpa-tree.txt", "xperf-profile.csv"):
            self.assertSame(name, {
                marks: "".join(", ".join(row) + "\n" for row in in_locale(cells(name), *marks))
                for marks in (".,", ",.")})

    def test_a_dump_through_a_spreadsheet(self):
        rows = [[cell.strip() for cell in re.split(r", (?!B>|level)", line)]
                for line in fixture("xperf-dumper.txt").splitlines()]
        rows = [[cell.strip('"') if cell.endswith('"') else cell for cell in row] for row in rows]
        rows = [row + [""] * (12 - len(row)) for row in rows]
        swapped = [[row[0], row[1], row[7], *row[3:7], row[2], *row[8:]]
                   if row[0] == "SampledProfile" else row for row in rows]
        self.assertSame("xperf-dumper.txt", {
            "commas": saved(rows), "tabs": saved(rows, "\t"), "reordered": saved(swapped),
            "German": saved(in_locale(rows, ".", ","), ";")})

    def test_ambiguity_is_an_error_that_names_the_line(self):
        unquoted = "".join(",".join(row) + "\n"
                           for row in in_locale(cells("perfview-command.csv"), "", ","))
        header = "Process;Stack;Weight (in view) (ms)\n"
        for text, words in [
                (unquoted, ("line 2", "ambiguous")),
                ("Process,Stack,Count\na (1),a!f/a!g,1,234\n", ("line 2", "ambiguous")),
                (header + "a (1);a!f;12\na (1);a!g;1.234\n", ("line 3", "'1.234' is ambiguous")),
                (header + "a (1);a!f;1.5\na (1);a!g;2,5\n", ("line 3", "line 2", "decimal mark")),
                ("Process,Stack,Count,Count\na (1),a!f,1,2\n", ("line 1", "ambiguous"))]:
            self.assertRefused(run("cost", self.write("table", text)), *words)

    def test_a_later_row_settles_the_decimal_mark(self):
        text = "Process;Stack;Weight (in view) (ms)\na (1);a!f;1.234\na (1);a!g;{}\n"
        self.assertSelf(text.format("0,5"), {"f": 1234, "g": 0.5})
        self.assertSelf(text.format("0.5"), {"f": 1.234, "g": 0.5})

    def test_rows_that_perfview_copied_with_their_bars(self):
        rows = [["| Name", "Exc", "Inc |"], ["| a!operator |", "1,200.5", "1,400 |"], ["| a!Main", "200", "1,400 |"]]
        for text in ("".join("\t".join(row) + "\r\n" for row in rows), "".join(";".join(f'"{cell}"' for cell in row[::-1]) + "\n" for row in rows)):
            self.assertSelf(text, {"operator |": 1200.5, "Main": 200})

    def test_names_beyond_ascii_survive_utf16(self):
        self.assertSelf("main;Größe😀 2\n".encode("utf-16"), {"Größe😀": 2})
        # Some pair lies across the end of a read, whichever its size.
        self.assertSelf(("main;" + "😀" * 500 + " 1\n").encode("utf-16-le").join([b"\xff\xfe"] + [b""] * 600), {"😀" * 500: 600})

    def test_utf16_without_a_mark_is_named(self):
        for text in "main;work 2\n", '{"StackSource": {"Samples": []}}', "<StackSource></StackSource>":
            for encoding in "utf-16-le", "utf-16-be":
                self.assertRefused(run("cost", self.write("t", text.encode(encoding))), "UTF-16 with no byte-order mark")
