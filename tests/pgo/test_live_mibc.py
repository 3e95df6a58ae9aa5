"""crossgen2 and System.Reflection.Metadata as the readers of our .mibc files."""
import json
import shutil
import subprocess

from tests.harness.support import WORKLOAD
from tests.support import dotnet
from tests.support.cli import FileTest, needs_dotnet, report, run
from tests.support.profiles import SALE_TRACE

# What each shape's Area has in its code, and so a caller that inlined it.
CONSTANTS = {"circle": "0x1111", "square": "0x2222"}


@needs_dotnet
class Compiler(FileTest):
    def setUp(self):
        super().setUp()
        self.published = dotnet.build("samples/workloads/Precompiled", "publish")
        self.app = shutil.copytree(self.published.parent, self.folder / "app")
        shutil.copy(*self.published.parent.parent.glob("source/obj/Release/*/*/Precompiled.dll"), self.app)

    def record(self, shape):
        trace = self.folder / f"{shape}.nettrace"
        done = run("collect", "--profile", "pgo", "-o", trace, "--", "dotnet", self.app / "Precompiled.dll", shape,
                   env={"DOTNET_TieredPGO_InstrumentOnlyHotCode": "0", "DOTNET_TC_CallCounting": "0"})
        self.assertEqual(done.returncode, 0, done.stderr)
        return trace

    def mibc(self, *inputs, name="app.mibc"):
        self.done = run("pgo", *inputs, "--format", "mibc", "-o", self.folder / name)
        self.assertEqual(self.done.returncode, 0, self.done.stderr)
        return self.folder / name

    def compile(self, folder, *options):
        (self.folder / folder).mkdir()
        listing = self.folder / f"{folder}.asm"
        dotnet.crossgen2(self.published, self.app / "Precompiled.dll", "-r", self.app / "Parts.dll", "--embed-pgo-data",
                         "-o", self.folder / folder / "Precompiled.dll", "--codegenopt", "JitDisasm=Total",
                         "--codegenopt", f"JitStdOutFile={listing}", *options)
        return [shape for shape, constant in CONSTANTS.items() if constant in listing.read_text()]

    def compiled_with(self, profile, folder):
        rows = report("pgo", profile, "--assemblies", self.folder / folder, "--compiled", "--filter", "Precompiled.")["rows"]
        return [row["with_profile"] for row in rows if row["count"] or row["sites"]]

    def test_crossgen2_guesses_the_recorded_receiver(self):
        self.assertEqual(self.compile("plain"), [])
        for shape in CONSTANTS:
            trace = self.record(shape)
            profile = self.mibc(trace, name=f"{shape}.mibc")
            self.assertNotIn("warning", self.done.stderr)
            self.assertEqual({row["change"] for row in report("pgo", profile, "--base", trace)["rows"]}, {"same"})
            self.assertEqual(self.compile(shape, "-m", profile), [shape])
            compiled = self.compiled_with(profile, shape)
            self.assertEqual((set(compiled), len(compiled) > 8), ({True}, True))
            self.assertEqual(set(self.compiled_with(profile, "plain")), {None})
        # The two runs call different lambdas of one method.
        changes = {row["name"].partition("(")[0]: row["change"] for row in
                   report("pgo", self.folder / "circle.mibc", "--base", self.folder / "square.mibc")["rows"]}
        self.assertEqual([changes[f"Precompiled.Shapes.{name}"] for name in ("Total", "Apply")], ["changed"] * 2)

    def test_the_build_that_a_trace_names_serves_as_the_old_one(self):
        trace = self.record("square")
        rebuilt = shutil.copytree(self.app, self.folder / "rebuilt") / "Precompiled.dll"
        image = bytearray(rebuilt.read_bytes())
        image[image.index(b"RSDS") + 4] ^= 1  # the same IL, with another PDB's id
        rebuilt.write_bytes(image)
        check = "pgo", trace, "--assemblies", rebuilt.parent, "--filter", "Precompiled.", "--max-stale", 0
        self.assertEqual(report(*check)["status"], "inconclusive")
        self.assertEqual(report(*check, "--old-assemblies", self.app)["status"], "pass")

    def test_it_finds_the_methods_that_the_trace_alone_named(self):
        trace = self.record("square")
        hidden = self.app.rename(self.folder / "hidden")
        profile = self.mibc(trace)
        self.assertRegex(self.done.stderr, "left out 1 profiled method, such as Precompiled.Shapes.Pick.*folder of Precompiled")
        hidden.rename(self.app)
        self.assertEqual(self.compile("image", "-m", profile), ["square"])
        self.assertEqual(set(self.compiled_with(profile, "image")), {True})

    def test_a_profile_gets_an_instantiation_compiled_that_only_reflection_makes(self):
        trace = dotnet.record(self.app / "Precompiled.dll", self.folder / "t.nettrace", DOTNET_TC_CallCounting="0",
                              DOTNET_TieredPGO_InstrumentOnlyHotCode="0",
                              DOTNET_EventPipeConfig="Microsoft-Windows-DotNETRuntime:0x16001080018:5")
        self.compile("image", "-m", self.mibc(trace))
        shutil.copy(self.folder / "image/Precompiled.dll", self.app)
        trace = dotnet.record(self.app / "Precompiled.dll", trace)
        self.assertEqual(report("coverage", trace, "--require-r2r", "Box<short>")["status"], "pass")

    def test_system_reflection_metadata_reads_it(self):
        oracle = subprocess.run(["dotnet", dotnet.build("tests/dotnet/Oracle"), "mibc", self.mibc(self.record("square"))],
                                capture_output=True, text=True, check=True)
        bodies = json.loads(oracle.stdout)
        self.assertEqual(bodies["MibcConfig"][:2], ["FormatVersion", "1.0"])
        dictionary = bodies["AssemblyDictionary"]
        own = bodies[dictionary[dictionary.index("Precompiled;") + 1]]
        point, shape = "struct [Precompiled]Precompiled.Point", "[Precompiled]Precompiled.IShape"
        self.assertIn(f"Int32 [Precompiled]Precompiled.Shapes::Measure<{point}>({shape},!!0)", own)
        self.assertIn("struct [System.Runtime]System.TimeSpan", "".join(map(str, own)))
        total = own[own.index(f"Int32 [Precompiled]Precompiled.Shapes::Total({shape}[])"):]
        total = total[:total.index(None)]
        self.assertEqual(total.count(f"[Precompiled]Precompiled.Angular/Square`1<{point}>"), 32)
        self.assertIn(3000, total)  # 300 calls of 10 trips

    def test_the_harness_confirms_a_mode_from_its_image(self):
        self.compile("image", "-m", self.mibc(self.record("circle")))
        other = dotnet.record(self.app / "Precompiled.dll", self.folder / "t.nettrace", DOTNET_TC_CallCounting="0",
                              DOTNET_TieredPGO_InstrumentOnlyHotCode="0",
                              DOTNET_EventPipeConfig="Microsoft-Windows-DotNETRuntime:0x16001080018:5")
        self.mibc(other, "--filter", "Precompiled.Reasons", name="other.mibc")
        self.mibc(SALE_TRACE, name="foreign.mibc")
        plan = self.write("plan.json", json.dumps({
            "harness_plan": 1, "launches": 1, "env": {"TAKES": "1000"}, "command": ["sh", "-c", WORKLOAD], "trace": "none",
            "build": ["sh", "-c", 'cp image/*.dll "$1" && echo "$2" >"$1/stamp"', "-", "{build}", "{profile}"],
            "modes": [{"name": name, "profile": f"{name}.mibc"} for name in ("app", "other", "foreign")],
            "baseline": "other", "candidate": "app"}))
        run("harness", plan, "-o", self.folder / "results")
        rows = report("harness", self.folder / "results")["rows"]
        self.assertEqual([row["state"] for row in rows], ["confirmed", "ignored", "unchecked"])
