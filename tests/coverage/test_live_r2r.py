"""crossgen2 and the runtime as oracles: its map, and images that the runtime does not use."""
import platform
import re
import shutil
import unittest
from pathlib import Path

from tests.coverage.planted import PLANTED, reasons
from tests.support import dotnet
from tests.support.cli import SAMPLES, FileTest, needs_dotnet, report

PLAIN = "Precompiled.Reasons.Plain(int)"
needs_avx2 = unittest.skipUnless(platform.machine() == "x86_64" and " avx2 " in Path("/proc/cpuinfo").read_text(),
                                 "needs a processor with AVX2")


def letters(name):
    return re.sub(r"[\W_]", "", name)


@needs_dotnet
class Published(FileTest):
    def setUp(self):
        super().setUp()
        self.published = dotnet.build("samples/workloads/Precompiled", "publish")
        self.obj = self.published.parent.parent / "source/obj"
        self.app = shutil.copytree(self.published.parent, self.folder / "app")

    def compile(self, *options, output="Precompiled.dll"):
        il, = self.obj.glob("Release/*/*/Precompiled.dll")
        dotnet.crossgen2(self.published, il, "-r", self.app / "Parts.dll", "-o", self.app / output, *options)

    def record(self, **settings):
        return dotnet.record(self.app / "Precompiled.dll", self.folder / "t.nettrace", **settings)

    def coverage(self, *options, **settings):
        return report("coverage", self.record(**settings), "--assemblies", self.app, *options)

    def assertEqualsMap(self, map_file):
        mapped = {int(address, 16): name for address, name in
                  re.findall(r"^0x(\w+) \| 0x\w+ \|.*\| (\S+)  \(MethodWithGCInfo\)", map_file.read_text(), re.M)}
        rows = self.coverage("--compiled")["rows"]
        self.assertGreater(len(mapped), 40)
        self.assertEqual(sorted(int(row["address"], 16) for row in rows), sorted(mapped))
        for row in rows:
            member = re.search(r"\.(\.?(?:<\w+>)?[\w$|]+)(<[^(]*>)?\(", row["name"])[1]
            self.assertIn(letters(member), letters(mapped[int(row["address"], 16)]))

    def test_the_compiled_methods_are_those_of_the_map(self):
        self.assertEqualsMap(*self.obj.rglob("Precompiled.map"))

    def test_so_are_those_of_a_composite_image(self):
        self.compile("--composite", "--map", self.published.parent / "Parts.dll", output="Precompiled.r2r.dll")
        self.assertEqualsMap(self.app / "Precompiled.r2r.map")

    @needs_avx2
    def test_each_planted_method_has_its_reason_also_from_rundown_alone(self):
        shutil.copy(SAMPLES / "r2r/published/Parts.dll", self.app)
        for settings in {}, {"DOTNET_EventPipeConfig": "Microsoft-Windows-DotNETRuntime:0x8:4"}:
            found = reasons(self.coverage(**settings))
            self.assertEqual({name: found[name] for name in PLANTED}, PLANTED)

    def test_an_image_that_the_runtime_did_not_use(self):
        def unused(**settings):
            document = self.coverage(**settings)
            return reasons(document)[PLAIN], document["summary"]["unused_r2r_images"]
        self.assertEqual(unused(), (None, 0))
        self.assertEqual(unused(DOTNET_ReadyToRunExcludeList="Precompiled"), ("image_not_loaded?", 1))
        reason, count = unused(DOTNET_ReadyToRun="0")
        self.assertEqual((reason, count > 1), ("switched_off", True))
        image = self.published.read_bytes()
        (self.app / "Precompiled.dll").write_bytes(image.replace(b"RTR\0\x10", b"RTR\0\x09"))
        self.assertEqual(unused(), ("runtime_version", 1))

    @needs_avx2
    def test_the_advised_instruction_set_helps_and_a_wrong_one_costs_the_image(self):
        self.compile("--instruction-set:native")
        found = reasons(self.coverage("--filter", "Precompiled."))
        self.assertEqual([found[name] for name in PLANTED if "Wide" in name or "Avx2" in name], [None] * 3)
        document = self.coverage(DOTNET_EnableAVX2="0")
        self.assertEqual(reasons(document)[PLAIN], "instruction_set")
        self.assertEqual(reasons(report("coverage", self.folder / "t.nettrace"))[PLAIN], "instruction_set?")
