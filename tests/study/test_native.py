"""Centers and studies on three real builds of IL2CPP-shaped code, whose symbol hashes differ."""
import re
import shutil
import tempfile
from pathlib import Path

from tests.study.bundle import BundleTest, members_of
from tests.support.cli import report, warning_ids
from tests.support.player import Arena, needs_llvm


def rehash(build):
    return lambda text: re.sub(r"(_m[0-9A-F]{39})[0-9A-F]", rf"\g<1>{build}", text)


@needs_llvm
class Player(BundleTest):
    @classmethod
    def setUpClass(cls):
        cls.built = Path(tempfile.mkdtemp(prefix="clrlens-test-"))
        cls.addClassCleanup(shutil.rmtree, cls.built)
        for build in range(3):
            arena = Arena(cls.built / f"symbols/{build}", edit=rehash(build), timestamp=0x6500_0000 + build)
            (arena.folder / "MethodMap.tsv").unlink(missing_ok=True)
            # Each build has 1,000 samples: 115 in the engine, 30 in a folded function, and one more for each build in Enemy_TakeDamage.
            stacks = arena.workload()
            stacks["managed"][1] = (40 + build, stacks["managed"][1][1])
            stacks["managed"][2] = (70 - build, stacks["managed"][2][1])
            (cls.built / f"{build}.etl").write_bytes(arena.trace([stack for group in stacks.values() for stack in group]))

    def setUp(self):
        super().setUp()
        shutil.copytree(self.built, self.folder / "player")
        self.gate.update({"center": "Enemy.TakeDamage", "max-unresolved": 15, "inputs": [
            {"path": f"player/{build}.etl", "thread": "Main", "from": 0, "symbols": f"player/symbols/{build}"} for build in range(3)]})

    def estimate(self, *options):
        return report("cost", *(self.folder / f"player/{build}.etl" for build in range(3)), "--symbols", self.folder / "player/symbols", *options)

    def test_symbols_inline_sites_and_mechanisms_are_centers(self):
        for center, samples in (("Enemy_TakeDamage", 276), ("Enemy.TakeDamage", 276), ("Rules_Absorb*", 190), ("dispatch", 120), ("allocation", 165)):
            document = self.estimate("--center", center, "--max-unresolved", 15)
            self.assertAlmostEqual(document["summary"]["unresolved_share"], 0.145)
            self.assertAlmostEqual(document["summary"]["center_share"], samples / 1000, msg=center)
            self.assertEqual((document["status"], warning_ids(document) & {"cost.several-centers", "cost.overloads"}), ("pass", set()))
        self.assertAlmostEqual(self.estimate("--center", "*")["summary"]["center_share"], 1 - 0.145)
        names = [row["name"] for row in self.estimate()["rows"]]
        self.assertLessEqual({"Enemy_TakeDamage", "[mechanism] dispatch"}, set(names))

    def test_a_folded_function_is_unknown_and_never_the_center(self):
        self.assertIn("matches nothing", self.estimate("--center", "get_Health")["verdicts"][0]["reason"])

    def test_the_chain_holds_and_the_bundle_keeps_what_it_needs(self):
        self.gate["inputs"][0]["build"] = "player/symbols/0/GameAssembly.dll"
        lines = self.assertDecided("proceed", {})
        self.assertRegex(lines["chain"]["reason"], r"TakeDamage.*Assembly-CSharp.cpp:\d+, \d+ instructions")
        path, _ = self.seal()
        members = members_of(path)
        for name in ("GameAssembly.dll", "GameAssembly.pdb", "Assembly-CSharp.cpp"):
            self.assertEqual(members[f"files/player/symbols/2/{name}"], (self.folder / "player/symbols/2" / name).read_bytes())
        self.assertFalse([name for name in members if name.endswith(".obj")])
        self.assertRegex(members["exports/gate-1-disassembly-3.txt"].decode(), r"(?s)Enemy_TakeDamage.*div")
        shutil.rmtree(self.folder / "player")
        document = report("check", path)
        self.assertEqual((document["status"], warning_ids(document) & {"bundle.reworded"}), ("pass", set()))

    def test_a_mechanism_has_the_chain_of_the_method_that_uses_it(self):
        self.gate["center"] = "allocation"
        self.assertIn("Tick", self.assertDecided("proceed", {})["chain"]["reason"])

    def test_no_binary_breaks_the_chain(self):
        (self.folder / "player/symbols/1/GameAssembly.dll").unlink()
        self.assertBlockedBy("chain", "give the binary that was run")

    def test_names_without_addresses_break_the_chain(self):
        self.gate.update({"center": "Bus_Emit", "inputs": self.replicates([100, 110, 120], center="Bus_Emit_m" + "A" * 40)})
        self.assertBlockedBy("chain", "no addresses")

    def test_another_builds_binary(self):
        self.gate["inputs"][0]["build"] = "player/symbols/1/GameAssembly.dll"
        self.assertBlockedBy("symbols", "did not run in")

    def test_another_builds_pdb_or_only_a_map_fails_closed(self):
        shutil.copy(self.folder / "player/symbols/0/GameAssembly.pdb", self.folder / "player/symbols/1")
        self.assertDecided("blocked", {"symbols": "inconclusive", "chain": "inconclusive"}, "map")
        (self.folder / "player/symbols/1/GameAssembly.map").unlink()
        self.assertDecided("blocked", dict.fromkeys(("symbols", "unknown", "share"), "inconclusive"), "of another build")
