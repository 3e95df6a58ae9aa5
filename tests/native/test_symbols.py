"""Finding symbols, and refusing those that are not the trace's."""
import gzip
import shutil
import subprocess
import tempfile
import uuid
import zipfile
from pathlib import Path

from tests.support.cli import CLRLENS, ROOT, FileTest, report, run, warning_ids
from tests.support.etl import Etl
from tests.native.pdb import CHUNK, LENGTH_AND_ADVANCE, Pdb
from tests.support.player import PID, TID, Arena, Library, compile_object, link, needs_llvm

PDB, DLL, MAP = "GameAssembly.pdb", "GameAssembly.dll", "GameAssembly.map"


class SeparatedCode(FileTest):
    """Microsoft's compiler moves cold code away from its procedure, when it has a profile."""

    def setUp(self):
        super().setUp()
        pdb = Pdb().procedure("Tick", 0x1000, 0x40,
                              ("Warm", [LENGTH_AND_ADVANCE, 8, 0x10]),
                              ("Throw", [CHUNK, 1, LENGTH_AND_ADVANCE, 8, 4]),
                              ("Log", [LENGTH_AND_ADVANCE, 4, 0x20, CHUNK, 2, LENGTH_AND_ADVANCE, 4, 2]))
        pdb.separated(0x1000, 0x1800, 0x20).procedure("Other", 0x1040, 0x10).separated(0x1000, 0x1900, 0x10)
        for twin in ("Left", "Right"):
            pdb.procedure(twin, 0x1100, 0x10).separated(0x1100, 0x1A00, 0x10)
        self.pdb = self.write("game.pdb", pdb.separated(0x1200, 0x1B00, 0x10))

    def test_each_piece_has_its_own_inline_sites(self):
        expected = {0x1005: ["Tick"], 0x1011: ["Tick", "Warm"], 0x1023: ["Tick", "Log"],
                    0x1803: ["Tick"], 0x1804: ["Tick", "Throw"], 0x180B: ["Tick", "Throw"], 0x1811: ["Tick"],
                    0x1902: ["Tick", "Log"], 0x1906: ["Tick"],
                    0x1A00: ["[folded] Left | Right"], 0x1B00: ["[function at 0x1b00]"]}
        found = {}
        for row in report("symbols", self.pdb, "--address", ",".join(map(hex, expected)))["rows"]:
            found.setdefault(row["rva"], []).append(row["name"])
        self.assertEqual(found, expected)

    def test_its_samples_count_for_its_procedure(self):
        base = 0x4000_0000
        trace = Etl().process(PID, "game.exe").thread(PID, TID)
        trace.image(PID, "C:\\game.exe", base, 0x2000, pdb=("game.pdb", Pdb.guid, Pdb.age))
        for time, rva in enumerate((0x1005, 0x1800, 0x181F, 0x1900, 0x1040, 0x1820), 1):
            trace.sample(time, PID, TID, [base + rva])
        self.assertEqual({row["name"]: row["self"] for row in report("cost", self.write("t.etl", trace))["rows"]},
                         {"Tick": 4, "Other": 1, "[unresolved in game]": 1})


class WithoutImages(FileTest):
    def test_a_stripped_library_is_not_called_resolved(self):
        """The runtime that recorded the sample had no debug files."""
        rows = [row for row in report("symbols", ROOT / "samples/json-cpu.nettrace.gz")["rows"] if row["module"] == "libclrjit.so"]
        most = max(rows, key=lambda row: row["self"])
        self.assertEqual(most["status"], "unresolved")
        self.assertIn("stripped", most["reason"])

    def test_a_trace_of_coreclr_has_no_il2cpp_overhead_to_state(self):
        self.assertIn("none of its code was found", run("native", ROOT / "samples/json-cpu.nettrace.gz", "--mechanisms").stdout)


class MicrosoftTools(FileTest):
    """What Microsoft's compilers and linker write, and clang and lld-link do not."""

    def test_a_catch_block_stays_in_its_function(self):
        rows = [(0, "?Load@@YAXXZ"), (0x20, "__catch$?Load@@YAXXZ$0"), (0x30, "__tryend$?Load@@YAXXZ$1"), (0x50, "_main")]
        path = self.write("game.map", " game\n Timestamp is 1 (date)\n Preferred load address is 00400000\n"
                          " 0001:00000000 00000060H .text CODE\n Address Publics by Value Rva+Base Lib:Object\n"
                          + "".join(f" 0001:{at:08x} {name} {0x401000 + at:08x} f a.obj\n" for at, name in rows)
                          + " entry point at 0001:00000050\n")
        self.assertEqual({row["name"]: row["bytes"] for row in report("symbols", path)["rows"]},
                         {"Load": 0x50, "main": 0x10})
        damaged = self.write("game.map", path.read_text().replace("00400000\n", "00400000\0\n"))
        self.assertRefused(run("symbols", damaged), "line 3")

    def test_the_pdb_of_an_assembly_is_not_called_damaged(self):
        classic = Pdb()
        classic.machine = 0xC0EE
        trace = Etl().process(PID, "game.exe").thread(PID, TID)
        trace.image(PID, "C:\\game.exe", 0x4000_0000, 0x2000, pdb=("game.pdb", Pdb.guid, Pdb.age))
        trace.sample(1, PID, TID, [0x4000_1000])
        for content in (classic, b"BSJB" + bytes(600)):
            self.assertRefused(run("symbols", self.write("game.pdb", content)), "describes IL", "for source lines")
            warnings = {each["id"]: each["text"] for each in report("cost", self.write("t.etl", trace))["warnings"]}
            self.assertRegex(warnings["symbols.unreadable"], "describes IL.*with rundown$")
            self.write("build/game.pdb", content)
            self.write("build/host.pdb", Pdb().procedure("Tick", 0x1000, 0x40))
            document = report("symbols", self.folder / "build")
            self.assertEqual(([each["path"][-8:] for each in document["inputs"]], warning_ids(document)),
                             (["host.pdb"], {"input.passed-over"} if content is classic else set()))

    @needs_llvm
    def test_chained_unwind_entries_are_one_function(self):
        # The last piece is cold code of Tick, behind another function.
        pieces = [("Tick", None), ("saves", "Tick"), ("saves_more", "saves"), ("Draw", None), ("cold", "Tick")]
        source = ".globl Tick, Draw\n"
        for name, parent in pieces:
            source += (f'.text\n{name}: .fill 16, 1, 0x90\n.section .pdata,"dr"\n.rva {name}, {name}+16, {name}_info\n'
                       f'.section .xdata,"dr"\n{name}_info: .byte {0x21 if parent else 1}, 0, 1, 0, 0, 0x30, 0, 0\n'
                       + (f".rva {parent}, {parent}+16, {parent}_info\n" if parent else ""))
        self.write("a.s", source)
        link(self.folder, [compile_object(self.folder, "a.s", "x86_64", "-g0", "-Qunused-arguments")], "/export:Tick", "/export:Draw")
        (self.folder / PDB).unlink()
        self.assertEqual({row["name"]: row["bytes"] for row in report("symbols", self.folder / DLL)["rows"]},
                         {"Tick": 48, "Draw": 16, "[function at 0x1040]": 16})


@needs_llvm
class Symbols(FileTest):
    @classmethod
    def setUpClass(cls):
        folder = Path(tempfile.mkdtemp(prefix="clrlens-test-"))
        cls.addClassCleanup(shutil.rmtree, folder)
        cls.arena = Arena(folder / "run")
        cls.other = Arena(folder / "other", edit=lambda text: text.replace("* 100 /", "* 101 /"), timestamp=0x6600_0000)
        cls.hot = cls.arena.at("Battle_Tick")
        cls.tick = cls.arena.symbol("Battle_Tick")
        cls.identity = uuid.UUID(bytes_le=cls.arena.guid).hex.upper() + "1"

    def put(self, name, at=None, build=None):
        return self.write(at or name, ((build or self.arena).folder / name).read_bytes())

    def trace(self, stacks=None, **image):
        return self.write("t.etl", self.arena.trace(stacks or [(3, [self.hot])], **image))

    def state(self, *arguments):
        row, = [row for row in report("symbols", *arguments)["rows"] if row["module"] == "GameAssembly"]
        return row

    def assertResolves(self, *arguments, **options):
        self.assertEqual(report("cost", *arguments, **options)["rows"][0]["name"], self.tick, arguments)

    def assertFailsClosed(self, trace, cause, *words):
        row = self.state(trace)
        self.assertEqual((row["status"], row["cause"], row["self"]), ("unresolved", cause, 3))
        top = report("cost", trace)["rows"][0]
        self.assertEqual((top["name"], top["cause"]), ("[unresolved in GameAssembly]", row["reason"]))
        for word in words:
            self.assertIn(word, row["reason"])
        self.assertRefused(run("native", trace, "--function", "Battle_Tick"), "clrlens symbols")

    def test_a_removed_pdb_fails_closed_and_is_listed(self):
        self.put(DLL)
        self.assertFailsClosed(self.trace(), "pdb_missing", PDB, "--symbols")
        rows = report("symbols", self.trace([(3, [self.hot]), (1, [])]), "--missing")["rows"]
        self.assertEqual([(row["store_path"], row["self_share"]) for row in rows], [
            (f"{PDB}/{self.identity}/{PDB}", 0.75),
            ("UnityPlayer_Win64.pdb/030201000504070608090A0B0C0D0E0F1/UnityPlayer_Win64.pdb", 0.25)])

    def test_a_swapped_pdb_fails_closed(self):
        self.put(PDB, build=self.other)
        self.assertFailsClosed(self.trace(), "pdb_mismatch", "GUID differs", self.identity)
        self.assertIn("symbols.mismatch", warning_ids(report("cost", self.trace())))

    def test_another_age_fails_closed(self):
        self.put(PDB)
        self.assertFailsClosed(self.trace(pdb=(PDB, self.arena.guid, 2)), "pdb_mismatch", "age differs")

    def test_a_cut_pdb_fails_closed(self):
        cut = self.write(PDB, (self.arena.folder / PDB).read_bytes()[:20000])
        self.assertFailsClosed(self.trace(), "pdb_unreadable", "cut short at byte 20000")
        self.assertRefused(run("symbols", cut), PDB, "cut short", "again")

    def test_an_unmerged_trace_needs_the_binary(self):
        self.put(PDB)
        self.assertFailsClosed(self.trace(pdb=None), "no_identity", "merge")
        self.put(DLL)
        self.assertResolves(self.trace(pdb=None))

    def test_every_place_is_searched(self):
        trace = self.trace()
        self.put(PDB, build=self.other)
        self.put(PDB, f"store/{PDB}/0123/{PDB}", self.other)
        self.assertResolves(trace, "--symbols", self.put(PDB, f"store/{PDB}/{self.identity}/{PDB}").parents[2])
        self.assertResolves(trace, "--symbols", self.put(PDB, "flat/deep/gameassembly.PDB").parents[1])
        self.assertResolves(trace, "--symbols", self.put(PDB, "file/build-17.pdb"))
        self.assertResolves(trace, self.put(PDB, f"named/{PDB}"))
        self.assertResolves("-", "--symbols", self.folder / "flat", stdin=trace.read_bytes())
        self.assertEqual(self.state(trace)["cause"], "pdb_mismatch")
        self.put(PDB, f"Arena_BackUpThisFolder_ButDontShipItWithYourGame/{PDB}")
        self.assertResolves(trace)
        self.assertResolves("t.etl", cwd=self.folder)
        self.assertRefused(run("cost", trace, "--symbols", self.folder / "nowhere"), "nowhere", "--symbols")

    def test_a_pdb_in_the_zip_serves_the_trace_and_is_no_input(self):
        with zipfile.ZipFile(self.folder / "t.etl.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("t.etl", self.arena.trace([(3, [self.hot])]))
            archive.write(self.arena.folder / PDB, f"symbols\\{PDB}\\{self.identity.lower()}\\{PDB}")
        self.assertResolves(self.folder / "t.etl.zip")
        self.assertResolves("-", stdin=(self.folder / "t.etl.zip").read_bytes())
        self.assertEqual([entry["format"] for entry in report("info", self.folder)["inputs"]], ["etl"])

    def test_every_sample_is_accounted_for(self):
        self.put(PDB)
        folded = self.arena.body("_get_")[0][0]
        trace = self.trace([(1, [self.hot]), (2, [folded + 1]), (4, [self.arena.padding[0]]), (8, []), (16, [0x4000_0000])])
        document = report("symbols", trace)
        self.assertEqual({(row["module"], row["cause"] or row["status"]): row["self"] for row in document["rows"]}, {
            ("GameAssembly", "resolved"): 1, ("GameAssembly", "ambiguous"): 2, ("GameAssembly", "no_function"): 4,
            ("UnityPlayer", "pdb_missing"): 8, (None, "no_image"): 16})
        self.assertEqual([document["summary"][key] for key in ("total", "resolved", "ambiguous", "unresolved")], [31, 1, 2, 28])
        twins = f"[folded] {self.arena.symbol('Enemy_get_Health')} | {self.arena.symbol('Hit_get_Damage')}"
        self.assertIn((twins, 2), [(row["name"], row["self"]) for row in report("cost", trace)["rows"]])

    def test_a_call_that_ends_a_function_still_belongs_to_it(self):
        self.put(PDB)
        size = report("native", self.arena.dll, "--function", "Battle_Tick")["summary"]["size"]
        trace = self.trace([(1, [self.arena.at("GC_malloc_kind"), self.arena.body("Battle_Tick")[0][0] + size])])
        self.assertIn(self.tick, [row["name"] for row in report("cost", trace)["rows"]])

    def test_an_events_stack_is_named_too(self):
        self.put(PDB)
        etl = self.arena.recording().string(1, PID, TID, "hello").stack(1, 1, PID, TID, [self.arena.base + self.hot])
        self.assertIn(self.tick, run("events", self.write("t.etl", bytes(etl)), "--event", "*", "--detail", "--top", 0).stdout)

    def test_only_the_binary_that_ran_is_disassembled(self):
        self.put(PDB)
        for build, words in ((None, "was not found"), (self.other, "another build")):
            if build:
                self.put(DLL, build=build)
            document = report("native", self.trace(), "--function", "Battle_Tick")
            self.assertIn(words, document["summary"]["chain_gap"])
            self.assertIsNone(document["summary"]["instructions"])
            self.assertEqual([(row["kind"], row["rva"], row["self"]) for row in document["rows"] if row["self"] is not None],
                             [("address", self.hot, 3)])

    def test_a_map_is_a_marked_fallback(self):
        self.put(MAP, build=self.other)
        self.assertFailsClosed(self.trace(), "pdb_missing", "time stamp is 66000000")
        self.put(MAP)
        self.assertResolves(self.trace())
        document = report("symbols", self.trace(), "--missing")
        self.assertIn("symbols.weak", warning_ids(document))
        self.assertEqual((document["rows"][0]["symbols"], document["summary"]["inferred"]), ("map", 3))

    def test_each_file_opens_by_itself(self):
        for name in (PDB, MAP):
            alone = self.put(name, f"{name}-alone/{name}")
            packed = self.write(f"{name}.gz", gzip.compress(alone.read_bytes()))
            for path, options in ((alone, {}), (alone.parent, {}), (packed, {}), ("-", {"stdin": alone.read_bytes()})):
                row, = report("symbols", path, "--address", hex(self.hot + 1), **options)["rows"]
                self.assertEqual((row["name"], row["offset"]), (self.tick, 1), path)
        export = self.arena.linked_base + self.arena.at("il2cpp_runtime_invoke")
        document = report("symbols", self.put(DLL, f"binary/{DLL}"), "--address", f"{export:x},{self.hot:x}")
        self.assertEqual([row["name"] for row in document["rows"]], ["il2cpp_runtime_invoke", f"[function at {self.hot:#x}]"])
        self.assertIn("symbols.weak", warning_ids(document))
        self.assertRefused(run("symbols", self.arena.dll, "--address", "main"), "main", "hex")

    def test_static_twins_in_other_files_are_found(self):
        for name in "ab":
            self.write(f"{name}.cpp", f"static __attribute__((noinline)) int twin_{name}(int *p) {{ return p[1] * p[3]; }}\n"
                                      f"__declspec(dllexport) int {name}(int *p) {{ return twin_{name}(p + {ord(name)}) + 1; }}\n")
        link(self.folder, [compile_object(self.folder, f"{name}.cpp") for name in "ab"])
        self.assertIn("[folded] twin_a | twin_b", [row["name"] for row in report("symbols", Library(self.folder).dll)["rows"]])

    def test_an_xperf_dump_is_resolved_too(self):
        self.put(PDB)
        base, call = self.arena.base, self.arena.after_call("Battle_Tick")
        leaf = base + self.arena.at("Enemy_TakeDamage")
        dump = self.write("dump.txt", f"""BeginHeader
SampledProfile, TimeStamp, Process Name ( PID), ThreadID, PrgrmCtr, CPU, ThreadStartImage!Function, Image!Function, Count, SampledProfile type
Stack, TimeStamp, ThreadID, No., Address, Image!Function
I-DCStart, TimeStamp, Process Name ( PID), BaseAddr, EndAddr, Checksum, TimeDateStamp, DefaultBase, FileName
DbgId/RSDS, TimeStamp, Process Name ( PID), BaseAddr, GuidSig, Age, PdbFileName
EndHeader
DbgId/RSDS, 0, Arena.exe (  40), {base:#x}, {{{uuid.UUID(bytes_le=self.arena.guid)}}}, 1, "C:\\b\\{PDB}"
I-DCStart, 0, Arena.exe (  40), {base:#x}, {base + self.arena.size:#x}, 0x0, 0x0, {base:#x}, "C:\\Arena\\{DLL}"
SampledProfile, 5, Arena.exe (  40), 7, {leaf:#x}, 0, Arena.exe!main, {DLL}!{leaf:#x}, 1, Unbatched
Stack, 5, 7, 1, {leaf:#x}, {DLL}!{leaf:#x}
Stack, 5, 7, 2, {base + call:#x}, {DLL}!{base + call:#x}
""")
        self.assertEqual({row["name"]: row["self"] for row in report("cost", dump)["rows"]},
                         {self.arena.symbol("Enemy_TakeDamage"): 1, self.tick: 0})
        rows = report("native", dump, "--function", "Battle_Tick")["rows"]
        self.assertEqual([row["rva"] for row in rows if row["called"]], [call - 1])

    def test_damaged_files_are_survived(self):
        for name in (PDB, DLL, MAP):
            self.put(name)
        for name, step in ((PDB, 101), (DLL, 13), (MAP, 23)):
            done = subprocess.run([CLRLENS.parent / "tests/tools/damage_symbols", self.folder / name, str(step)],
                                  capture_output=True, text=True, timeout=300)
            self.assertEqual(done.returncode, 0, done.stderr)
            opened, refused = map(int, done.stdout.split())
            self.assertTrue(opened > refused > 0, done.stdout)
