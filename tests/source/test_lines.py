"""cost --lines, on PDBs and traces that the test writes."""
import zipfile

from tests.source.pdb import (DOCUMENTS, MAIN, METHODS, OTHER_BUILD, SOURCE, TOTAL, MappedTrace, assembly_embedding,
                              portable_pdb, shop_trace)
from tests.support.cli import SAMPLES, FileTest, report, run, warning_ids

PDB = portable_pdb(DOCUMENTS, METHODS)
OF_TOTAL = {10: 20, 12: 30 + 4 + 7, 11: 5, 19000: 6, "prolog": 1, "no_statement": 2, "epilog": 3}


def costs(document, key="self"):
    return {row["line"] or row["why_no_line"]: row[key] for row in document["rows"] if row[key]}


class Lines(FileTest):
    def lines(self, pattern, *more, trace=None):
        path = self.write("trace/shop.nettrace", (trace or shop_trace()).rundown_done().end())
        return report("cost", path, "--lines", pattern, *more)

    def test_each_version_has_its_own_map(self):
        self.write("trace/Shop.pdb", PDB)
        document = self.lines("Orders.Total")
        self.assertEqual(costs(document), OF_TOTAL)
        self.assertEqual({(row["name"], row["file"]) for row in document["rows"] if row["line"] == 19000},
                         {("Shop.Orders.Total(int)", "/src/Generated.cs")})
        self.assertEqual(document["summary"]["methods_self"], sum(OF_TOTAL.values()))

    def test_unmapped_code_within_a_line_is_that_lines(self):
        self.write("trace/Shop.pdb", PDB)
        trace = MappedTrace().jitted(1, "Shop.Orders.Total(int32)", TOTAL, [(0, 4), (0x10, -1), (0x20, 6), (0x30, -1), (0x40, 12)])
        self.assertEqual(costs(self.lines("Total", trace=trace.samples(5, TOTAL + 0x18).samples(3, TOTAL + 0x38))), {12: 5, "no_statement": 3})

    def test_the_markup_of_a_razor_page_is_not_the_expression_before_it(self):
        self.write("trace/Shop.pdb", portable_pdb({"/src/Index.cshtml": SOURCE, "/src/Generated.cs": b""}, METHODS))
        self.assertEqual([costs(self.lines("Orders.Total"))[key] for key in (12, "no_statement")], [30 + 7, 2 + 4])

    def test_a_methods_whole_name_does_not_also_find_longer_ones(self):
        self.write("trace/Shop.pdb", PDB)
        trace = shop_trace().jitted(2, "Shop.Totals.Sum()", 0x90000, [(0, 0)]).samples(3, 0x90004)
        self.assertEqual({row["name"] for row in self.lines("total", trace=trace)["rows"]}, {"Shop.Orders.Total(int)"})

    def test_a_call_belongs_to_the_line_before_its_return_address(self):
        self.write("trace/Shop.pdb", PDB)
        document = self.lines("Main")
        self.assertEqual((costs(document), costs(document, "total")), ({}, {20: 71, 21: 7}))

    def test_a_state_machine_and_a_lambda_show_in_their_method(self):
        self.write("trace/Shop.pdb", PDB)
        for pattern in "Orders.Load(string)", "Shop.Orders.Load [lambda]", "MoveNext":
            document = self.lines(pattern)
            self.assertEqual((costs(document), costs(document, "total")), ({30: 9, 33: 8}, {30: 9, 31: 8, 33: 8}))
            self.assertEqual({row["name"] for row in document["rows"]}, {"Shop.Orders.Load(string)"})

    def test_recursion_counts_once(self):
        self.write("trace/Shop.pdb", PDB)
        trace = shop_trace().samples(100, MAIN + 0x20, MAIN + 0x21, MAIN + 0x22)
        self.assertEqual(costs(self.lines("Main", trace=trace), "total"), {20: 71, 21: 107})

    def test_a_sample_at_a_gc_poll_is_no_lines_self_time(self):
        self.write("trace/Shop.pdb", PDB)
        trace = shop_trace().listed(9, "System.Threading.Thread.PollGC()", 0x90000).samples(50, 0x90004, TOTAL + 0x48)
        path = self.write("trace/polled.nettrace", trace.rundown_done().end())
        for pattern, unplaced in ("Orders.Total", {11: 50}), ("PollGC", {"precompiled": 50}):
            document = report("cost", path, "--lines", pattern)
            self.assertEqual(costs(document, "unplaced"), unplaced)
            self.assertEqual(costs(document), OF_TOTAL if pattern == "Orders.Total" else {})

    def test_the_scope_applies(self):
        self.write("trace/Shop.pdb", PDB)
        self.assertEqual(costs(self.lines("Total", "--from", "50", trace=shop_trace().sample(60, TOTAL + 0x40))), {11: 1})

    def test_where_a_pdb_is_found(self):
        app, built = self.folder / "app", self.folder / "obj/Other.pdb"
        for name, content, options, more in (
                ("app/Shop.pdb", PDB, {"folder": app}, ()),
                ("app/Shop.dll", assembly_embedding(PDB), {"folder": app}, ()),
                ("obj/Other.pdb", PDB, {"pdb_path": str(built)}, ()),
                ("store/deep/shop.PDB", PDB, {}, ("--symbols", self.folder / "store")),
                ("store/Shop.dll", assembly_embedding(PDB), {}, ("--symbols", self.folder / "store")),
                ("renamed.pdb", PDB, {}, ("--symbols", self.folder / "renamed.pdb"))):
            with self.subTest(name):
                path = self.write(name, content)
                self.assertEqual(costs(self.lines("Total", *more, trace=shop_trace(**options))), OF_TOTAL)
                path.unlink()

    def test_a_pdb_and_source_in_the_traces_archive(self):
        with zipfile.ZipFile(self.folder / "all.zip", "w") as archive:
            for name, content in ("t.nettrace", shop_trace().rundown_done().end()), ("Shop.pdb", PDB), ("Orders.cs", SOURCE):
                archive.writestr(name, content)
        document = report("cost", self.folder / "all.zip", "--lines", "Main")
        self.assertEqual((document["rows"][0]["source"], warning_ids(document)), ("\tstatement20();", set()))

    def test_a_missing_swapped_or_damaged_pdb_gives_no_line(self):
        for content, warning, words in (
                (None, "lines.no-symbols", "Shop.pdb was not found"),
                (portable_pdb(DOCUMENTS, METHODS, OTHER_BUILD), "lines.pdb-refused", "trace/Shop.pdb is of another build"),
                (PDB[:200], "lines.pdb-refused", "trace/Shop.pdb cannot be read"),
                (b"Microsoft C/C++ MSF 7.00\r\n", "lines.pdb-refused", "DebugType portable")):
            if content:
                self.write("trace/Shop.pdb", content)
            document = self.lines("Total")
            self.assertEqual(costs(document), {"no_symbols": 78})
            self.assertEqual(warning_ids(document), {warning})
            self.assertIn(words, str(document["warnings"]))

    def test_the_right_pdb_is_taken_beside_a_wrong_one(self):
        self.write("trace/Shop.pdb", portable_pdb(DOCUMENTS, METHODS, OTHER_BUILD))
        self.assertEqual(costs(self.lines("Total", "--symbols", self.write("b/Shop.pdb", PDB).parent)), OF_TOTAL)

    def test_a_trace_that_names_no_build_takes_no_pdb(self):
        self.write("trace/Shop.pdb", portable_pdb(DOCUMENTS, METHODS, bytes(16)))
        self.assertEqual(costs(self.lines("Total", trace=shop_trace(build=bytes(16)))), {"no_symbols": 78})

    def test_source_shows_only_if_its_checksum_agrees(self):
        self.write("trace/Shop.pdb", PDB)
        for content, text in ((SOURCE, "\tstatement20();"), (SOURCE.replace(b"\r", b""), "\tstatement20();"),
                              (SOURCE.replace(b"20", b"99"), None)):
            self.write("trace/Orders.cs", content)
            document = self.lines("Main")
            self.assertEqual((document["rows"][0]["line"], document["rows"][0]["source"]), (20, text))
        self.assertIn("checksum differs", str(document["warnings"]))

    def test_source_at_its_recorded_path_or_embedded(self):
        wide = SOURCE.decode("utf-8-sig").encode("utf-16")
        for documents, embed in ({str(self.write("src/Orders.cs", wide)): wide}, False), (DOCUMENTS, True):
            self.write("trace/Shop.pdb", portable_pdb(documents, [[], METHODS[1]], embed=embed))
            self.assertEqual([row["source"] for row in self.lines("Main")["rows"]], ["\tstatement20();", "\tstatement21();"])

    def test_lines_without_cost_come_between_unless_sorted(self):
        self.write("trace/Shop.pdb", portable_pdb(DOCUMENTS, METHODS, embed=True))
        self.assertEqual([row["line"] for row in self.lines("Load")["rows"]], [30, 31, 32, 33])
        self.assertEqual([row["line"] for row in self.lines("Load", "--sort", "total")["rows"]], [30, 31, 33])

    def test_what_has_no_lines_says_why(self):
        self.write("trace/Shop.pdb", PDB)
        unmapped = MappedTrace().jitted(1, "Shop.Orders.Total()", TOTAL, []).samples(2, TOTAL)
        for document, why, warning in (
                (self.lines("Early"), "precompiled", "lines.precompiled"),
                (self.lines("Total", trace=unmapped), "no_il_map", "lines.no-il-map"),
                (report("cost", self.write("a.folded", "Main;Work 3\n"), "--lines", "Work"), "no_address", "lines.no-address")):
            self.assertEqual(list(costs(document)), [why])
            self.assertIn(warning, warning_ids(document))

    def test_it_is_a_list_of_its_own(self):
        path = self.write("shop.nettrace", shop_trace().rundown_done().end())
        self.assertRefused(run("cost", path, "--lines", "Main", "--tree"), "--tree")
        self.assertIn("No method matches", run("cost", path, "--lines", "Absent").stdout)

    def test_il2cpp_lines_add_up_to_the_function(self):
        arena = SAMPLES / "il2cpp/arena.zip"
        document = report("cost", arena, "--lines", "Battle.Tick")
        self.assertEqual(sum(row["self"] for row in document["rows"]),
                         report("native", arena, "--function", "Battle.Tick")["summary"]["self"])
        self.assertTrue(any((row["file"] or "").endswith(".cs") and row["self"] for row in document["rows"]))
