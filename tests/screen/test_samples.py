"""What `make run` shows a newcomer."""
import shlex
import subprocess

from tests.support.cli import ROOT
from tests.support.screen import ScreenTest


class Samples(ScreenTest):
    def test_every_pane_has_rows(self):
        recipe = subprocess.run(["make", "-s", "--eval", "words: ; @echo $(SAMPLES)", "words"], cwd=ROOT, check=True,
                                capture_output=True, text=True).stdout
        screen = self.explore(*(ROOT / word if word.startswith("samples/") else word for word in shlex.split(recipe)))
        for keys, tab in [("x", "[Explain]"), ("2", "[2 Cov"), ("3", "[3 Cost]"), ("o", "[3 Native]"), ("s", "[3 Sym"),
                          ("4", "[4 PGO]"), ("5", "[5 Bench]"), ("6", "[6 CSE]"), ("7", "[7 Ev"), ("8", "[8 Run"),
                          ("9", "[9 Harn"), ("0", "[0 H"), ("=", "[= Study]"), ("?1", "[1 Over")]:
            screen.press(*keys).wait_for(tab, "▶", "PGO")
