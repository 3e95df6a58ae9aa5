"""Real PDBs and fresh recordings of tests/dotnet/Lines."""
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.source.pdb import DOCUMENTS, METHODS, portable_pdb
from tests.source.planted import HOT, LINES, PROJECT, collect, line_shares, perfs_samples_by_offset, samples_by_offset
from tests.support import dotnet
from tests.support.cli import BUILD, FileTest, needs_dotnet, report


def instructions(document):
    return [row for row in document["rows"] if row["kind"] == "instruction"]


def hottest(document):
    return max(instructions(document), key=lambda row: row["self"])


@needs_dotnet
class RealPdbs(FileTest):
    def test_sequence_points_equal_those_of_system_reflection_metadata(self):
        program = dotnet.build(PROJECT)
        assets = json.loads((dotnet.build_native(PROJECT).parent.parent / "source/obj/project.assets.json").read_text())
        packages = Path(assets["project"]["restore"]["packagesPath"])
        large = max(packages.glob("microsoft.netcore.app.runtime.nativeaot.*/10.*/**/System.Private.CoreLib.pdb"))
        for pdb, least in (program.with_suffix(".pdb"), 30), (large, 100_000):
            theirs = subprocess.check_output(["dotnet", program, "points", pdb])
            self.assertGreater(theirs.count(b"\n"), least)
            self.assertTrue(theirs == subprocess.check_output([BUILD / "tests/tools/sequence_points", pdb]), pdb)


@needs_dotnet
class OnAnotherMachine(FileTest):
    """The program, with its PDB and the source in it, is gone before a trace is read."""

    @classmethod
    def setUpClass(cls):
        folder = Path(tempfile.mkdtemp(prefix="clrlens-test-"))
        cls.addClassCleanup(shutil.rmtree, folder)
        built = dotnet.build(PROJECT)
        program = shutil.copytree(built.parent, folder / "app") / built.name
        cls.trace, cls.by_runtime, cls.precompiled = (folder / f"{name}.nettrace" for name in "abc")
        hidden = built.parent.parent / "source/obj/Release/net10.0/Lines.pdb"  # the trace names it too
        hidden.unlink(missing_ok=True)
        cls.shares = collect(cls.trace, "--", "dotnet", program, "faults", 2)
        collect(cls.by_runtime, "--sampler", "runtime", "--", "dotnet", program, "faults", 0)
        collect(cls.precompiled, "--", "dotnet", program, "precompiled", 0.5, DOTNET_TieredCompilation="0")
        shutil.rmtree(program.parent)

    def test_each_measure_has_its_planted_line(self):
        for trace in self.trace, self.by_runtime:
            for measure, name in ("alloc", "allocates"), ("lock", "locks"):
                rows = report("cost", trace, "--lines", "Program.Faults", "--measure", measure, "--sort", "self")["rows"]
                self.assertEqual((Path(rows[0]["file"]).name, rows[0]["line"]), ("Program.cs", LINES[name]))
            rows = report("cost", trace, "--lines", "*", "--mine", "--measure", "throw")["rows"]
            self.assertEqual({row["line"]: row["self"] for row in rows if row["self"]},
                             {LINES["throws"]: 10, LINES["dereferences"]: 10})

    def test_the_hot_lines_hold_the_cpu_time(self):
        shares = line_shares(self.trace)
        self.assertGreater(sum(shares), 0.9)
        self.assertGreater(min(shares), 0.02)

    def test_the_trace_holds_no_source_text(self):
        for encoding in "utf-8", "utf-16-le":
            self.assertNotIn("6364136223846793005".encode(encoding), self.trace.read_bytes())

    def test_traceevent_reads_what_was_added(self):
        for trace in self.trace, self.by_runtime:
            theirs = json.loads(subprocess.check_output(["dotnet", dotnet.build("tests/dotnet/Oracle"), "report", trace]))
            ours = {row["id"]: row["count"] for row in report("events", trace, "--top", 0)["rows"] if row["provider"] == "Clrlens.Code"}
            self.assertIn(2, ours)
            self.assertEqual((theirs["lost"], {int(key[-1]): count for key, count in theirs["events"].items()
                                               if key.startswith("Clrlens.Code/")}), (0, ours))

    def test_instructions_have_their_lines_and_callees(self):
        document = report("native", self.trace, "--function", "Program.Work")
        code = instructions(document)
        self.assertEqual(sum(row["self"] for row in code), document["summary"]["self"])
        self.assertIn(hottest(document)["line"], [LINES[name] for name in HOT])
        self.assertEqual([row["line"] for row in code if row["text"].startswith("div ")], [LINES["divides"]])
        self.assertEqual([row["line"] for row in code if "Program.Lap(" in (row["target"] or "")][-1], LINES["divides"] + 1)

    def test_the_bytes_are_the_jits(self):
        listing, trace = self.folder / "jit.txt", self.folder / "a.nettrace"
        collect(trace, "--", "dotnet", dotnet.build(PROJECT), "cpu", 0.5, DOTNET_TieredCompilation="0", DOTNET_JitDisasm="Work",
                DOTNET_JitDisasmWithCodeBytes="1", DOTNET_JitStdOutFile=str(listing))
        theirs = re.findall(r"^ {7}([0-9A-F]+) +(\w+) .*$", listing.read_text(), re.M)
        ours = {row["encoding"] for row in instructions(report("native", trace, "--function", "Program.Work"))}
        plain = {code.lower() for code, name in theirs if name in ("imul", "div", "shr", "xor", "add", "push", "pop")}
        self.assertGreater(len(plain), 8)
        self.assertLessEqual(plain, ours)

    def test_two_tiers_and_two_runs(self):
        document = report("native", self.trace, "--function", "Program.Work", "--tier", "osr", "--against", "tier0_instrumented")
        self.assertEqual((document["summary"]["tier"], document["summary"]["base_tier"]), ("osr", "tier0_instrumented"))
        self.assertIn("removed", {row["change"] for row in document["rows"] if row["text"] and row["text"].startswith("call")})
        summary = report("native", self.precompiled, "--base", self.trace, "--function", "Program.Work", "--against", "base")["summary"]
        self.assertEqual(summary["instructions"] - summary["added"], summary["base_instructions"] - summary["removed"])
        self.assertGreater(summary["instructions"] - summary["added"], 20)

    def test_r2r_code_has_instructions_and_callees_but_no_lines(self):
        rows = [row for row in report("native", self.precompiled, "--top", 0)["rows"] if row["tier"] == "r2r"]
        document = report("native", self.precompiled, "--function", max(rows, key=lambda row: row["calls"] or 0)["name"])
        self.assertTrue(any((row["target"] or "").startswith("System.") for row in instructions(document)))
        self.assertIn("no lines", document["summary"]["chain_gap"])


@needs_dotnet
class NativeAot(FileTest):
    def test_a_function_is_its_method_with_lines_and_perfs_hottest_instruction(self):
        built = dotnet.build_native(PROJECT)
        program = shutil.copytree(built.parent, self.folder / "app") / built.name
        trace = self.write("traces/aot.nettrace", b"")
        collect(trace, "--", program, "cpu", 1)
        first = report("cost", trace)["rows"][0]
        self.assertEqual((first["name"], first["kind"], first["tier"]), ("Lines.Program.Work", "managed", "aot"))
        self.assertGreater(sum(line_shares(trace)), 0.9)
        self.assertIn("Lines.Program.Lap", {row["target"] for row in report("native", trace, "--function", "Work")["rows"]})
        theirs = perfs_samples_by_offset(program, self.folder, 1)
        self.assertGreater(theirs[samples_by_offset(trace).most_common(1)[0][0]], 0.7 * max(theirs.values()))
        self.assertEqual({row["name"].split(".")[0] for row in report("cost", trace, "--mine")["rows"] if row["kind"] == "managed"}, {"Lines"})


@needs_dotnet
class Profiles(FileTest):
    def test_a_branch_is_named_by_its_line(self):
        program, dump = dotnet.build(PROJECT), self.folder / "profile.txt"
        trace = self.folder / "profile.nettrace"
        collect(trace, "--profile", "pgo", "--", "dotnet", program, "cpu", 0.3, DOTNET_WritePGOData="1", DOTNET_PGODataPath=str(dump))
        wrong = shutil.copytree(program.parent, self.folder / "wrong")
        (wrong / "Lines.pdb").write_bytes(portable_pdb(DOCUMENTS, METHODS))
        for words, has_lines in ((trace,), True), ((dump, "--assemblies", program.parent), True), ((dump, "--assemblies", wrong), False):
            rows = [row for row in report("pgo", *words, "--filter", "Program.Work", "--depth", 1)["rows"] if row.get("il_offset")]
            self.assertTrue(rows)
            self.assertEqual({row["line"] for row in rows} >= {LINES[name] for name in HOT}, has_lines, rows)
            self.assertEqual(all(f"Program.cs:{row['line']} " in row["name"] for row in rows), has_lines)
