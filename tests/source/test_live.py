"""Real PDBs and fresh recordings of tests/dotnet/Lines."""
import json
import subprocess
from pathlib import Path

from tests.support import dotnet
from tests.support.cli import BUILD, FileTest, needs_dotnet


@needs_dotnet
class RealPdbs(FileTest):
    def test_sequence_points_equal_those_of_system_reflection_metadata(self):
        program = dotnet.build("tests/dotnet/Lines")
        assets = json.loads((dotnet.build_native("tests/dotnet/Lines").parent.parent / "source/obj/project.assets.json").read_text())
        packages = Path(assets["project"]["restore"]["packagesPath"])
        large = max(packages.glob("microsoft.netcore.app.runtime.nativeaot.*/10.*/**/System.Private.CoreLib.pdb"))
        for pdb, least in (program.with_suffix(".pdb"), 30), (large, 100_000):
            theirs = subprocess.check_output(["dotnet", program, "points", pdb])
            self.assertGreater(theirs.count(b"\n"), least)
            self.assertTrue(theirs == subprocess.check_output([BUILD / "tests/tools/sequence_points", pdb]), pdb)
