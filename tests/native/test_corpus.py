"""PDBs from Microsoft's compilers, and method maps from Unity, against other tools' figures."""
import json
import re
import shutil
from collections import defaultdict

from tests.support.cli import CORPUS, FileTest, needs_corpus, report
from tests.support.etl import Etl

PDBS = ("CrashWithException", "crash", "dump_syms_regtest64")


def expected(name):
    return json.loads((CORPUS / "native/expected.json").read_text())[name]


def pdb(name):
    return CORPUS / f"native/{name}.pdb"


def look_up(name, rvas):
    """For each address its rows, the outermost first."""
    frames = defaultdict(list)
    for row in report("symbols", pdb(name), "--address", ",".join(map(hex, set(rvas))))["rows"]:
        frames[row["rva"]].append(row)
    return frames


def place(row):
    return (row["file"] or "").split("\\")[-1].lower(), row["line"] or 0


def names(joined):
    return sorted(joined.split(" | ")) if joined else []


@needs_corpus
class Pdbs(FileTest):
    def test_procedures_and_identity(self):
        for name in PDBS:
            document = report("symbols", pdb(name))
            self.assertEqual(document["summary"]["pdb_identity"], expected(name)["debug_id"])
            ours = {(row["rva"], row["size"], procedure) for row in document["rows"]
                    for procedure in names(row["procedures"])}
            self.assertEqual(ours, {(int(rva, 16), size, text) for rva, size, text in expected(name)["procs"]})
            self.assertEqual(sum(row["bytes"] for row in document["rows"]), document["summary"]["code_bytes"])

    def test_shared_addresses(self):
        for name in PDBS:
            rows = report("symbols", pdb(name))["rows"]
            ours = {row["rva"]: (names(row["procedures"]), names(row["publics"])) for row in rows}
            theirs = {int(rva, 16): (sorted(set(procedures)), sorted(publics))
                      for rva, procedures, publics in expected(name)["shared_addresses"]}
            self.assertEqual({rva: lists for rva, lists in ours.items() if max(map(len, lists)) > 1}, theirs)
            # The two deleting destructors of one class are a compiler's alias, and no folding.
            folded = {rva for rva, (procedures, publics) in theirs.items()
                      if len(procedures) > 1 or len({public.replace("??_E", "??_G") for public in publics}) > 1}
            self.assertEqual({row["rva"] for row in rows if row["kind"] == "folded"}, folded, name)

    def test_lines_at_both_ends_of_their_ranges(self):
        for name in PDBS:
            wanted = {int(rva, 16) + step: (file.lower(), line) for rva, length, file, line in expected(name)["lines"]
                      for step in (0, length - 1) if length}
            self.assertEqual({rva: place(rows[0]) for rva, rows in look_up(name, wanted).items()}, wanted, name)

    def test_inline_rows(self):
        rows = expected("crash")["inline_rows"]
        frames = look_up("crash", (int(row[0], 16) for row in rows))
        for rva, depth, file, line in rows:
            self.assertEqual(place(frames[int(rva, 16)][depth]), (file.lower(), line), rva)

    def test_frames_that_llvm_symbolizer_gives(self):
        for name in PDBS:
            frames = look_up(name, (int(rva, 16) for rva, _ in expected(name)["symbolizer"]))
            for rva, theirs in expected(name)["symbolizer"]:
                ours = frames[int(rva, 16)][::-1]
                self.assertEqual(list(map(place, ours)), [(file.lower(), line) for _, file, line in theirs], rva)
                for row, (function, _, _) in zip(ours[:-1], theirs):
                    self.assertIn(row["name"].split("<")[0].split("::")[-1].lstrip("_"), function, rva)

    def trace_of(self, name, age):
        facts = expected(name)
        etl = Etl(pointer_size=4).process(40, "crash.exe").thread(40, 7)
        etl.image(40, "C:\\crash.exe", 0x400000, facts["size_of_image"], pdb=("crash.pdb", facts["guid"], age))
        return self.write("t.etl", bytes(etl.sample(1, 40, 7, [0x401001])))

    def test_the_age_that_counts_is_not_the_one_that_tools_raise(self):
        shutil.copy(pdb("crash_with_srcsrv"), self.folder / "crash.pdb")
        self.assertEqual(report("cost", self.trace_of("crash", 1))["rows"][0]["name"], expected("crash")["procs"][0][2])
        self.assertEqual(report("symbols", self.trace_of("crash", 4))["rows"][0]["cause"], "pdb_mismatch")

    def test_ngen_pdbs_in_the_zip_name_managed_methods(self):
        rows = report("symbols", CORPUS / "etl/net.4.5.x86.etl.zip", "--process", "*")["rows"]
        named = [row for row in rows if row["symbols"]]
        self.assertIn("mscorlib", {row["module"] for row in named})
        self.assertEqual({row["status"] for row in named if row["total"] > 10}, {"resolved"})


@needs_corpus
class MethodMaps(FileTest):
    def decode(self, version, with_map):
        path = CORPUS / f"native/MethodMap-{version}.excerpt.tsv"
        signatures = dict(line.split("\t")[:2] for line in path.read_text().splitlines())
        del signatures["NULL"]
        stacks = self.write("stacks.txt", "".join(f"main;{symbol} 1\n" for symbol in signatures))
        rows = report("cost", stacks, *(["--symbols", path] if with_map else []))["rows"]
        rows = [row for row in rows if row["name"] != "main"]
        self.assertEqual(len(rows), len(signatures))
        return [(row, *type_and_member(signatures[row["name"]])) for row in rows]

    def test_every_symbol_gets_its_signature(self):
        for version in ("2021.3", "2022.3"):
            decoded = self.decode(version, with_map=True)
            for row, type_name, member in decoded:
                self.assertEqual(row["managed_evidence"], "method_map")
                self.assertIn(f"{type_name}.{member}(", without_arguments(row["managed"]))
            self.assertIn("System.Collections.Generic.List<int>.Add(T)", [row["managed"] for row, _, _ in decoded])

    def test_guesses_find_the_type_and_the_method(self):
        for version in ("2021.3", "2022.3"):
            wrong = [row["managed"] for row, type_name, member in self.decode(version, with_map=False)
                     if row["managed_evidence"] != "guess" or
                     without_arguments(row["managed"]).replace("_", ".") != f"{type_name}.{member}".replace("_", ".")
                     or not without_arguments(row["managed"]).startswith(type_name + ".")]
            self.assertEqual(wrong, [])


def without_arguments(name):
    while (shorter := re.sub(r"(?<=\w)<[^<>]*>", "", name)) != name:
        name = shorter
    return name


def type_and_member(signature):
    owner, member = re.search(r" (\S+)::([^(]+)\(", without_arguments(signature)).groups()
    return re.sub(r"`\d+", "", re.split(r"[./]", owner)[-1]), member
