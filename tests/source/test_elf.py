"""ELF images, against a library that the test compiles, and binutils' reading of it."""
import re
import shutil
import tempfile
from pathlib import Path

from tests.source.elf import compile_library, symbols_of, tool, trace_of
from tests.support.cli import FileTest, report, run


class Elf(FileTest):
    @classmethod
    def setUpClass(cls):
        folder = Path(tempfile.mkdtemp(prefix="clrlens-test-"))
        cls.addClassCleanup(shutil.rmtree, folder)
        cls.library, cls.other = compile_library(folder / "a"), compile_library(folder / "b", 0x4567)
        start, size = symbols_of(cls.library)["work"]
        cls.code = [(int(address, 16), bytes.fromhex(code).hex(), text) for address, code, text in re.findall(
            r"^ +(\w+):\t([0-9a-f ]+?) *\t(\w+)", tool("objdump", "-dw", f"--start-address={start}", f"--stop-address={start + size}", cls.library), re.M)]
        cls.divide = next(address for address, _, text in cls.code if "div" in text)
        cls.call, encoding = next((address, code) for address, code, text in cls.code if text in ("call", "callq", "bl"))
        cls.samples = (7, cls.divide), (3, symbols_of(cls.library)["leaf"][0], cls.call + len(encoding) // 2)

    def trace(self, path=None, library=None, name="t.nettrace"):
        return self.write(name, trace_of(library or self.library, path or self.library, self.samples))

    def test_instructions_lines_inlining_and_callees(self):
        rows = {row["rva"]: row for row in report("native", self.trace(), "--function", "work")["rows"] if row["kind"] == "instruction"}
        self.assertEqual([(rva, row["encoding"]) for rva, row in rows.items()], [each[:2] for each in self.code])
        theirs = tool("addr2line", "-e", f"{self.library}.dbg", *map(hex, rows)).splitlines()
        self.assertEqual([f"{row['file']}:{row['line']}" for row in rows.values()], [line.split()[0] for line in theirs])
        self.assertEqual([rows[self.divide][key] for key in ("self", "function", "inline_depth")], [7, "mix", 1])
        self.assertEqual([rows[self.call][key] for key in ("called", "target")], [3, "leaf"])

    def test_inlined_code_is_charged_to_the_line_that_calls_it(self):
        rows = report("cost", self.trace(), "--lines", "work", "--symbols", self.library.parent)["rows"]
        self.assertEqual({row["source"].strip(): (row["self"], row["total"]) for row in rows if row["total"]},
                         {"x = mix(x);": (7, 7), "return leaf(x) + 1;": (0, 3)})

    def test_a_debug_file_names_what_the_recorder_could_not(self):
        trace = self.trace("/nonexistent/libgame.so")
        self.assertEqual([row["name"] for row in report("cost", trace)["rows"]], ["work", "[unresolved in libgame.so]"])
        self.assertEqual([row["name"] for row in report("cost", trace, "--symbols", f"{self.library}.dbg")["rows"]], ["work", "leaf"])

    def test_a_missing_or_swapped_file_gives_addresses_only(self):
        for path, words in ("/nonexistent/libgame.so", "libgame.so was not found"), (self.other, f"{self.other} does not match"):
            document = report("native", self.trace(path), "--function", "work")
            self.assertEqual({(row["kind"], row["line"]) for row in document["rows"]}, {("address", None)})
            self.assertIn(words, str(document["warnings"]))
            self.assertNotIn("leaf", run("cost", self.trace(path)).stdout)

    def test_a_swapped_debug_file_gives_no_lines(self):
        self.write("app/libgame.so.dbg", Path(f"{self.other}.dbg").read_bytes())
        trace = self.trace(self.write("app/libgame.so", self.library.read_bytes()))
        document = report("native", trace, "--function", "work")
        self.assertEqual({(row["kind"], row["line"]) for row in document["rows"]}, {("instruction", None)})
        self.assertIn("libgame.so.dbg does not match", document["summary"]["chain_gap"])

    def test_dwarf_whose_strings_have_no_end_is_not_read(self):
        trace = self.trace(self.write("app/libgame.so", self.library.read_bytes()))
        tool("objcopy", "--update-section", f".debug_str={self.write('strings', 'x' * 200)}", f"{self.library}.dbg",
             self.folder / "app/libgame.so.dbg")
        self.assertEqual({row["line"] for row in report("native", trace, "--function", "work")["rows"]}, {None})

    def test_two_builds(self):
        address = report("native", self.trace(), "--function", "leaf")["summary"]["rva"]
        for function in ("leaf", hex(address)):
            rows = report("native", self.trace(), "--base", self.trace(self.other, self.other, "old.nettrace"),
                          "--function", function, "--against", "base")["rows"]
            self.assertEqual([(row["change"], row["text"].split()[-1]) for row in rows if row["change"] != "both"],
                             [("removed", "0x4567"), ("added", "0x1235")])
        self.assertRefused(run("native", self.trace(), "--function", "leaf", "--against", "base"), "--base")


class NativeAotNames(FileTest):
    NAMES = {
        "Shop_Shop_Orders_Cart__get_Total": "Shop.Orders.Cart.get_Total",
        "Shop_Program__Run": "Program.Run",
        "S_P_CoreLib_System_Text_UTF8Encoding__GetBytes": "System.Text.UTF8Encoding.GetBytes",
        "System_Linq_System_Linq_Enumerable__Sum<Int32__Int64>": "System.Linq.Enumerable.Sum",
        "S_P_Xml_System_Xml_XmlReader___ctor": "System.Xml.XmlReader..ctor",
        "S_P_CoreLib_System_Collections_Generic_Dictionary_2<System___Canon__Shop_Shop_Order>__FindValue":
            "System.Collections.Generic.Dictionary<__Canon, Order>.FindValue",
        "Shop_Shop_Cart__Load_d__7__MoveNext": "Shop.Cart.Load [state machine]",
        "Shop_Shop_Cart___c___Total_b__1_2": "Shop.Cart.Total [lambda]",
        "Shop_Shop_Cart___c__DisplayClass3_0___Price_b__0": "Shop.Cart.Price [lambda]",
        "String__Concat_5": "System.String.Concat_5",
        "RhpNewFast": "RhpNewFast",
    }

    def names(self, symbols, *more):
        script = "".join(f"Shop 1 {n}.0: 1 cpu-clock:\n\t1000 {symbol}+0x4 (/app/Shop)\n\n" for n, symbol in enumerate(symbols))
        return {row["name"] for row in report("cost", self.write("perf.txt", script), "--top", 0, *more)["rows"]}

    def test_a_symbol_reads_as_its_method(self):
        self.assertEqual(self.names(self.NAMES), set(self.NAMES.values()))
        self.assertEqual(self.names(self.NAMES, "--filter", "Shop_Program__Run"), {"Program.Run"})

    def test_only_in_a_native_aot_image(self):
        self.assertEqual(self.names(["sqlite__step"]), {"sqlite__step"})
