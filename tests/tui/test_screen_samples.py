"""What `make run` shows a newcomer."""
import shlex
import subprocess

from tests.support.cli import ROOT, SAMPLES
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

    def test_rows_of_the_other_lists_lead_on_or_have_a_detail(self):
        for paths, keys, words in [
                (["cse"], "6\rf", ("f effects", "── Tiles")),
                (["il2cpp/arena.zip"], "3soi", ("inlined",)),
                (["il2cpp/arena.zip"], "3sb\r", ("[3 Native]", "Instruction")),
                (["harness"], "9jc", ("[2 Cov", "1-r2r.nettrace")),
                (["bench/traced-after"], "5\r", ("[3 Cost]", "Total")),
                (["runtime/sessions.nettrace.gz"], "8mb", ("dump 1", "Shop.Session")),
                (["explain/invoices-new.nettrace.gz", "--base", "explain/invoices-old.nettrace.gz"], "xt", ("[3 Cost]", "Ledger.Total"))]:
            with self.subTest(paths[0], keys=keys):
                screen = self.explore(*(word if word.startswith("-") else SAMPLES / word for word in paths))
                screen.press(*("Enter" if key == "\r" else key for key in keys)).wait_for(*words)
                screen.press("q")
