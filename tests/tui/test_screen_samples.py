"""What `make run` shows a newcomer."""
from tests.support.cli import ROOT, SAMPLES, run
from tests.support.screen import ScreenTest


class Samples(ScreenTest):
    def test_each_investigation_opens_on_its_answer_and_esc_returns(self):
        screen = self.explore("tour", SAMPLES)
        for topic, *answer in [
                ("A slow service", "[1 Overview]", "waits for a lock"),
                ("A slower build", "[Explain]", "Ledger.Total"),
                ("A memory leak", "[8 Runtime]", "Shop.Session"),
                ("R2R coverage", "[2 Coverage]", "Why no R2R"),
                ("A PGO change", "[4 PGO]", "Program.Serve"),
                ("A benchmark regression", "[5 Bench]", "times slower"),
                ("A CSE search", "[6 CSE]", "Best win Schedule: mask"),
                ("An IL2CPP cost", "[3 Cost]", "Enemy.TakeDamage"),
                ("A study", "[= Study]", "Is the function planted_large worth optimising?")]:
            screen.wait_for(f"▶{topic}")
            screen.press("Enter").wait_for(*answer, "Esc back")
            screen.press("Escape").wait_for(f"▶{topic}")
            screen.press("Down")
        screen.press("Escape", "Up").wait_for("▶An IL2CPP cost")
        screen.press("Enter").wait_for("[3 Cost]")
        screen.press("q").wait_for("exit=0")

    def test_with_no_terminal_it_prints_the_diagnosis(self):
        done = run("tour", cwd=ROOT)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("waits for a lock", done.stdout)
        self.assertRefused(run("tour", self.folder), self.folder, "samples")

    def test_only_panes_with_data_have_a_tab(self):
        screen = self.explore(SAMPLES / "bench/orders-after.json.gz")
        self.assertEqual(screen.text().splitlines()[1], "[1 Overview] 5 Bench")
        screen.press("Tab").wait_for("[5 Bench]")
        screen.press("4").wait_for("[4 PGO]", "No PGO profile is loaded")
        screen.press("BTab").wait_for("[1 Overview] 5 Bench")

    def test_rows_of_the_other_lists_lead_on_or_have_a_detail(self):
        for paths, keys, words in [
                (["cse"], "6\rS", ("S source", "── Tiles")),
                (["il2cpp/arena.zip"], "3$omm", ("inlined",)),
                (["il2cpp/arena.zip"], "3$mm\r", ("[3 Native]", "Instruction")),
                (["harness"], "9j2", ("[2 Cov", "1-r2r.nettrace")),
                (["bench/traced-after"], "5\r", ("[3 Cost]", "Total")),
                (["runtime/sessions.nettrace.gz"], "8mb", ("dump 1", "Shop.Session")),
                (["explain/invoices-new.nettrace.gz", "--base", "explain/invoices-old.nettrace.gz"], "xt", ("[3 Cost]", "Ledger.Total"))]:
            with self.subTest(paths[0], keys=keys):
                screen = self.explore(*(word if word.startswith("-") else SAMPLES / word for word in paths))
                screen.press(*("Enter" if key == "\r" else key for key in keys)).wait_for(*words)
                screen.press("q")
