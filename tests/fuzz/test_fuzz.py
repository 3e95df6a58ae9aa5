"""A short run of every fuzz target from a fixed seed. It repeats the findings in tests/fixtures/fuzz."""
from tests.fuzz.targets import all_targets, fuzz, listed
from tests.support.cli import FileTest

MUTATIONS = 30


class Fuzz(FileTest):
    def test_every_target_has_seeds_and_finds_nothing(self):
        targets = all_targets()
        self.assertLessEqual(set(listed("parser")), set(targets))
        for name, target in targets.items():
            with self.subTest(name):
                self.assertTrue(target.seeds, "put a small file of this format in tests/fixtures")
                runs = len(target.seeds) + MUTATIONS
                outcome = fuzz(name, target, self.folder / name, "-seed=1", f"-runs={runs}", "../corpus")
                self.assertFalse(outcome.finding, outcome.finding)
                self.assertGreaterEqual(outcome.executions, runs)
