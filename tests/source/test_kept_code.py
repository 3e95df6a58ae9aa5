"""The lines and the bytes that a trace holds itself."""
from tests.source.pdb import SOURCE, trace_with_kept_code
from tests.support.cli import FileTest, report, run, warning_ids


class KeptCode(FileTest):
    def setUp(self):
        super().setUp()
        self.trace = self.write("shop.nettrace", trace_with_kept_code().rundown_done().end())

    def test_lines_need_no_pdb(self):
        self.write("Orders.cs", SOURCE)
        document = report("cost", self.trace, "--lines", "Main")
        self.assertEqual([(row["source"], row["total"]) for row in document["rows"]], [("\tstatement20();", 71), ("\tstatement21();", 7)])
        self.assertEqual(warning_ids(document), set())

    def test_instructions_with_samples_lines_and_callees(self):
        rows = [row for row in report("native", self.trace, "--function", "Main")["rows"] if row["kind"] == "instruction"]
        self.assertEqual([(row["text"].split()[0], row["target"]) for row in rows[:3]],
                         [("push", None), ("call", "Shop.Orders.Total(int)"), ("ret", None)])
        self.assertEqual({row["rva"]: (row["line"], row["called"]) for row in rows if row["called"]}, {0xF: (20, 71), 0x10: (21, 7)})

    def test_the_most_sampled_tier_comes_unless_another_is_named(self):
        for more, expected in ((), ("tier1", 71)), (("--tier", "tier0"), ("tier0", 7)):
            summary = report("native", self.trace, "--function", "Orders.Total", *more)["summary"]
            self.assertEqual((summary["tier"], summary["self"]), expected)
        self.assertRefused(run("native", self.trace, "--function", "Orders.Total", "--tier", "osr"), "no osr code")

    def test_two_tiers(self):
        document = report("native", self.trace, "--function", "Orders.Total", "--against", "tier0")
        self.assertEqual([(row["change"], row["text"], row["base_share"]) for row in document["rows"] if row["change"] != "both"],
                         [("removed", "push rbx", 1), ("added", "push rbp", 0)])

    def test_bytes_of_the_wrong_length_are_not_used(self):
        document = report("native", self.trace, "--function", "Orders.Load [state machine]")
        self.assertEqual({row["kind"] for row in document["rows"]}, {"address"})
        self.assertIn("native.no-disassembly", warning_ids(document))
