"""From a sample to an instruction, on a library that clang and lld-link build from IL2CPP-shaped C++."""
import json
import re
import shutil
import tempfile
from pathlib import Path

from tests.support.cli import SAMPLES, FileTest, report, run, warning_ids
from tests.support.player import GENERATED, Arena, Library, compile_object, link, needs_llvm


def by_key(document, key, value="self"):
    return {row[key]: row[value] for row in document["rows"]}


@needs_llvm
class Chain(FileTest):
    arch = "x86_64"

    @classmethod
    def setUpClass(cls):
        folder = Path(tempfile.mkdtemp(prefix="clrlens-test-"))
        cls.addClassCleanup(shutil.rmtree, folder)
        cls.arena = Arena(folder, cls.arch)

    def place(self, *names):
        for name in names:
            shutil.copy(self.arena.folder / name, self.folder)

    def listing(self, function, *names, stacks=()):
        self.place("GameAssembly.pdb", "GameAssembly.dll", *names)
        return report("native", self.write("t.etl", self.arena.trace(stacks)), "--function", function)

    def test_a_sample_reaches_its_instruction(self):
        arena = self.arena
        hot, call = arena.at("Enemy_TakeDamage", "Rules_Absorb", "div"), arena.after_call("Battle_Tick")
        document = self.listing("Enemy.TakeDamage", "MethodMap.tsv", GENERATED, stacks=[(7, [hot, call])])
        summary = document["summary"]
        self.assertEqual({key: summary[key] for key in ("name", "managed", "managed_evidence", "assembly", "line",
                                                        "managed_file", "managed_line", "self", "chain_gap")},
                         {"name": arena.symbol("Enemy_TakeDamage"), "managed": "Arena.Enemy.TakeDamage(int)",
                          "managed_evidence": "method_map", "assembly": "Assembly-CSharp",
                          "line": arena.line_of("int Enemy_TakeDamage") + 1, "managed_file": "Assets/Enemy.cs",
                          "managed_line": 11, "self": 7, "chain_gap": None})
        at, = [index for index, row in enumerate(document["rows"]) if row["self"]]
        row = document["rows"][at]
        self.assertEqual((row["rva"], row["self"], row["line"]), (hot, 7, arena.line_of("* 100 /")))
        self.assertIn("div", row["text"])
        lines_above = [row["text"] for row in document["rows"][:at] if row["kind"] == "source_line"]
        self.assertEqual(lines_above[-1], "return ___0_damage * 100 / (100 + ___1_armor);")

        caller = report("native", self.folder / "t.etl", "--function", "Battle.Tick")["rows"]
        self.assertEqual([(row["rva"] + len(row["encoding"]) // 2, row["called"]) for row in caller if row["called"]], [(call, 7)])

    def test_instructions_and_inlining_are_llvms(self):
        for function in ("Battle_Tick", "Enemy_TakeDamage", "GC_malloc_kind", "_Multicast"):
            document, body = self.listing(function), self.arena.body(function)
            ours = [row for row in document["rows"] if row["kind"] == "instruction" and row["text"] != "int3"]
            self.assertEqual([(row["rva"], row["encoding"], row["inline_depth"] + 1) for row in ours],
                             [(rva, code, len(frames)) for rva, code, _, frames in body])
            for row, (_, _, _, frames) in zip(ours, body):
                self.assertIn(row["function"].split("::")[-1], frames[-1]["FunctionName"])
            texts = [text for _, _, text, _ in body]
            summary = document["summary"]
            self.assertEqual((summary["calls"], summary["branches"], summary["counts_complete"]),
                             (sum(text.startswith("call") for text in texts), sum(text.startswith("j") for text in texts), True))

    def test_the_stack_size_is_what_the_prologue_takes(self):
        texts = [text for _, _, text, _ in self.arena.body("Battle_Tick")]
        prologue = texts[:next(at for at, text in enumerate(texts) if not text.startswith(("push", "sub")))]
        size = sum(int(text.split(",")[1]) if text.startswith("sub") else 8 if self.arena.wide else 4 for text in prologue)
        self.assertGreater(size, 0)
        self.assertEqual(self.listing("Battle_Tick")["summary"]["stack_size"], size)

    def test_each_sample_is_charged_to_one_mechanism(self):
        self.place("GameAssembly.pdb")
        trace = self.write("t.etl", self.arena.workload_trace())
        self.assertEqual(by_key(report("native", trace, "--mechanisms"), "mechanism"),
                         {mechanism: sum(count for count, _ in stacks) for mechanism, stacks in self.arena.workload().items()})

    def test_every_code_byte_is_in_the_size_table(self):
        for name in ("GameAssembly.pdb", "GameAssembly.dll", "GameAssembly.map"):
            alone = self.write(f"{name}-alone/{name}", (self.arena.folder / name).read_bytes())
            self.assertEqual(sum(row["bytes"] for row in report("symbols", alone)["rows"]), self.arena.code_bytes, name)
        rows = report("symbols", self.arena.dll)["rows"]
        owned = {rva for row in rows if row["rva"] for rva in range(row["rva"], row["rva"] + row["size"])}
        self.assertEqual(set(range(0x1000, 0x1000 + self.arena.code_bytes)) - owned - set(self.arena.padding), set())


class ChainOnX86(Chain):
    arch = "i686"


@needs_llvm
class ManagedNames(FileTest):
    def summary(self, arena, function):
        return report("native", arena.dll, "--function", function)["summary"]

    def test_without_side_files_a_name_is_a_guess(self):
        arena = Arena(self.folder)
        (self.folder / "MethodMap.tsv").unlink()
        commented = self.summary(arena, "TakeDamage")
        self.assertEqual((commented["managed"], commented["managed_evidence"]), ("Arena.Enemy.TakeDamage(int)", "source"))
        guessed = self.summary(arena, "Battle.Tick")
        self.assertEqual((guessed["managed"], guessed["managed_evidence"]), ("Battle.Tick", "guess"))
        self.assertIn("a guess", run("native", arena.dll, "--function", "Battle.Tick").stdout)

    def test_a_bad_map_is_named_with_its_place(self):
        arena = Arena(self.folder, edit=lambda text: text.replace("//<source_info", "// "))
        trace = self.write("t.etl", arena.trace([(7, [arena.after_call("Battle_Tick")])]))
        def warnings(*command):
            return [w["text"] for w in report(*command)["warnings"] if w["id"] == "native.bad-map"]
        listing = ("native", arena.dll, "--function", "Battle.Tick")
        self.assertEqual(warnings(*listing), [])
        for content, place in [('{"a.cpp": {"a.cs"', "line 1, column 18"), ('{"a.cpp": {"3": 4}}', "does not map")]:
            self.write("LineNumberMappings.json", content)
            self.assertRegex(*warnings(*listing), f"LineNumberMappings.json: .*{place}")
        (self.folder / "LineNumberMappings.json").unlink()
        first, *rest = (self.folder / "MethodMap.tsv").read_text().splitlines()
        self.write("MethodMap.tsv", "\n".join([first, *(line.replace("\t", ";") for line in rest)]))
        for command in listing, ("native", trace), ("cost", trace, "--group", "managed"), ("method", "Tick", trace):
            with self.subTest(command[:2]):
                self.assertRegex(*warnings(*command), "MethodMap.tsv: line 2: ")

    def test_line_mappings_stand_in_for_comments(self):
        arena = Arena(self.folder, edit=lambda text: text.replace("//<source_info", "// "))
        self.assertIsNone(self.summary(arena, "Battle.Tick")["managed_line"])
        pairs = {str(arena.line_of("for (int V_1")): 21, str(arena.line_of("NullCheck(L_0)")): 23}
        self.write("Symbols/LineNumberMappings.json", json.dumps({
            "D:\\b\\other.cpp": {"D:/p/Other.cs": {line: 99 for line in pairs}},
            f"D:\\b\\{GENERATED}": {"D:/p/Enemy.cs": {str(arena.line_of("return L_0")): 13}, "D:/p/Battle.cs": pairs}}))
        rows = report("native", arena.dll, "--function", "Battle.Tick")["rows"]
        self.assertEqual({(row["file"], row["line"]) for row in rows if row["kind"] == "managed_line"},
                         {("D:/p/Battle.cs", 21), ("D:/p/Battle.cs", 23)})

    def test_of_two_line_mappings_the_one_beside_the_pdb_is_read(self):
        arena = Arena(self.folder, edit=lambda text: text.replace("//<source_info", "// "))
        for build, line in ("a-other", 77), ("b-ours", 21), ("c-other", 88):
            self.write(f"{build}/LineNumberMappings.json",
                       json.dumps({GENERATED: {"Battle.cs": {str(arena.line_of("for (int V_1")): line}}}))
        (self.folder / "GameAssembly.pdb").rename(self.folder / "b-ours/GameAssembly.pdb")
        rows = report("native", arena.dll, "--function", "Battle.Tick", "--symbols", self.folder)["rows"]
        self.assertEqual({row["line"] for row in rows if row["kind"] == "managed_line"}, {21})

    def test_source_is_shown_only_if_it_was_compiled(self):
        arena = Arena(self.folder)
        source = (self.folder / GENERATED).read_bytes()
        for text, shown in ((source.replace(b"\n", b"\r\n"), True), (b"// one more line\n" + source, False)):
            self.write(GENERATED, text)
            output = run("native", arena.dll, "--function", "Battle.Tick").stdout
            self.assertEqual(("NullCheck(L_0);" in output, "checksum differs" in output), (shown, not shown))

    def test_builds_whose_hashes_differ_compare_by_managed_method(self):
        traces = [self.write(f"{digit}.txt", f"main;Battle_Tick_m{digit * 40} {count}\nmain;other 10\n")
                  for digit, count in (("A", 30), ("B", 10))]
        rows = report("cost", traces[0], "--base", traces[1], "--group", "managed")["rows"]
        self.assertIn(("Battle.Tick?", "both", 20), [(row["name"], row["change"], row["delta_self"]) for row in rows])


@needs_llvm
class UndecodedBytes(FileTest):
    def test_they_are_shown_and_decoding_goes_on(self):
        # 06 is no instruction on x64. vpdpbusd is newer than some builds of Capstone.
        self.write("a.cpp", 'extern "C" __declspec(dllexport) void odd() { asm volatile(".byte 0x06; nop; '
                            '.byte 0x62,0xf2,0x75,0x48,0x50,0x44,0x24,0x01; pause"); }')
        link(self.folder, [compile_object(self.folder, "a.cpp")])
        document = report("native", Library(self.folder).dll, "--function", "odd")
        rows = [row for row in document["rows"] if row["encoding"]]
        self.assertEqual([row["encoding"] for row in rows], ["06", "90", "62f2754850442401", "f390", "c3"])
        self.assertEqual((rows[0]["kind"], rows[0]["text"]), ("undecoded", "db 0x06"))
        self.assertFalse(document["summary"]["counts_complete"])
        self.assertIn("native.undecoded", warning_ids(document))

    def test_a_jump_table_is_not_counted_as_code(self):
        self.write("a.cpp", 'extern "C" __declspec(dllexport) void pick() { asm("'
                            'movl 2f@IMGREL(%rdx,%rax,4), %ecx; jmp *%rcx; 1: ret; 2: .long 1b@IMGREL, 1b@IMGREL"); }')
        link(self.folder, [compile_object(self.folder, "a.cpp")])
        document = report("native", Library(self.folder).dll, "--function", "pick")
        self.assertEqual([row["kind"] for row in document["rows"] if row["encoding"]][:5], ["instruction"] * 3 + ["jump_table"] * 2)
        self.assertEqual((document["summary"]["instructions"], document["summary"]["counts_complete"]), (3, True))


class Exports(FileTest):
    def test_perf_script_frames_are_decoded_and_grouped(self):
        tick, add = f"Battle_Tick_m{'1' * 40}", f"List_1_Add_TisHit_t{'2' * 40}_m{'3' * 40}_gshared"
        stacks = [[tick], [add, tick], ["GC_clear_stack", "il2cpp::vm::Object::New(Il2CppClass*)", tick],
                  ["NullCheck(void*)", tick], ["BoxCollider_Update", "VirtualActionInvoker0::Invoke(unsigned short)", tick],
                  [f"Action_Invoke_m{'4' * 40}_OpenInst(Action_t{'5' * 40}*)", tick], ["GC_mark_from"]]
        trace = self.write("perf.txt", "".join(
            f"game 7 1.00{time}: 1 cpu-clock:\n" + "".join(f"\t1a20 {frame}+0x10 (/g/GameAssembly.so)\n" for frame in frames) + "\n"
            for time, frames in enumerate(stacks)))
        document = report("native", trace, "--mechanisms")
        self.assertEqual(by_key(document, "mechanism"), dict.fromkeys(
            ("managed", "shared-body", "allocation", "checks", "other", "delegates", "gc"), 1))
        self.assertIn("native.no-inline-sites", warning_ids(document))
        self.assertEqual(by_key(report("cost", trace, "--filter", "List.Add"), "name", "managed"), {add: "List<>.Add<Hit>"})
        self.assertEqual(by_key(report("cost", trace, "--group", "type"), "name", "total")["Battle"], 6)
        self.assertIn("no addresses", report("native", trace, "--function", "Battle.Tick")["summary"]["chain_gap"])


class Manual(FileTest):
    def test_it_has_every_key(self):
        manual = (SAMPLES.parent / "man/clrlens-formats.5").read_text()
        for command in ("native", "native --inlined", "native --mechanisms", "native --function Tick", "symbols",
                        "symbols --sizes", "symbols --address 1010"):
            document = report(*command.split(), SAMPLES / "il2cpp/arena.zip")
            for key in [*document["summary"], *document["rows"][0]]:
                self.assertTrue(re.search(rf"\b{key}\b", manual), (command, key))
