"""The real binary in tmux, driven by keys."""
import json
import re
import subprocess

from tests.support import nettrace as nt
from tests.support.cli import CASES, CLRLENS, ENVIRONMENT, SAMPLES, needs_cases, report
from tests.support.screen import ScreenTest

DEFAULT, NO_R2R = (SAMPLES / f"json-{name}.nettrace.gz" for name in ("default", "nor2r"))


def shop():
    program = nt.Program().run("Main;Parse;Read", 50).run("Main;Parse", 20).run("Main;Write;Flush", 25, time=900)
    return program.run("Main;Write;Read", 5, time=900).event("Mine", 1, 800, name="SaveStart").event("Mine", 2, 950, name="SaveStop")


def method(name):
    return f"App.Work.{name}()"


class Explorer(ScreenTest):
    def shop(self, *options, **more):
        return self.explore(self.write("shop", shop().done()), *options, **more)

    def run_copied_command(self, screen):
        command = screen.copied("Y").replace("clrlens", str(CLRLENS), 1)
        return json.loads(subprocess.run(["bash", "-c", command + " --format json"], env=ENVIRONMENT, capture_output=True).stdout)


class Lists(Explorer):
    def test_screen_and_batch_give_the_same_verdict_and_figures(self):
        for path, status in ((DEFAULT, "PASS"), (NO_R2R, "FAIL")):
            screen = self.explore(path).press("2", "!").type("Utf8JsonReader").press("Enter", "\\").type("Text.Json").press("Enter")
            batch = report("coverage", path, "--require-r2r", "Utf8JsonReader", "--filter", "Text.Json")
            summary = batch["summary"]
            text = screen.wait_for(status, f"{summary['r2r_method_share']:.1%} of {summary['methods']:,} got R2R code; {summary['jit_methods']:,} jitted")
            self.assertEqual(batch["status"].upper(), status)
            self.assertIn(batch["verdicts"][0]["reason"].split("; ")[0], " ".join(text.split()))
            self.assertEqual(re.findall(r"^[▶ ]+([\d.]+%) ", text, re.M)[:3], [f"{row['self_share']:.1%}" for row in batch["rows"][:3]])
            self.assertEqual(screen.selected(), batch["rows"][0]["name"])
            self.assertEqual(self.run_copied_command(screen), batch)

    def test_the_copied_command_quotes_what_it_must(self):
        path = self.write("it's $(a) \x1b trace", shop().done())
        screen = self.explore(path).press("3", "B")
        screen.wait_for("callers of")
        self.assertEqual(self.run_copied_command(screen), report("cost", path, "--callers", method("Read"), "--callees", method("Read")))

    def test_move_sort_and_search(self):
        screen = self.shop().press("2")
        self.assertEqual([screen.press(key).selected() for key in ("j", "Down", "k", "G", "Home")], [method(name) for name in ("Flush", "Parse", "Flush", "Write", "Read")])
        screen.press("<").wait_for("Method▲")
        self.assertEqual(screen.selected(), method("Flush"))
        self.assertEqual(screen.press("I").selected(), method("Write"))
        screen.press("/").type("a*e(").wait_for("1 of 2")
        self.assertEqual([screen.press(key).selected() for key in ("Enter", "n", "n", "N")], [method(name) for name in ("Write", "Parse", "Write", "Parse")])
        screen.press("/").type("absent").wait_for("no match")
        self.assertEqual(screen.press("Escape").selected(), method("Parse"))

    def test_a_filter_is_live_stays_in_sight_and_esc_clears_it(self):
        screen = self.shop().press("2", "\\").type("flu")
        self.assertIn("Flush", screen.wait_without("Parse"))
        screen.press("Enter").wait_for("› filter: flu", "q quit")
        screen.press("Escape").wait_for("Parse")

    def test_drill_in_and_back_restores_the_cursor(self):
        screen = self.explore(DEFAULT).press("2", "a", "j")
        group = screen.selected()
        screen.press("Enter").wait_for(f"within: {group}", "Ran as")
        screen.press("V").wait_for("Raw name", "Esc back")
        screen.press("Escape", "Escape").wait_without("within")
        self.assertEqual(screen.selected(), group)

    def test_events_open_into_fields_and_stack(self):
        screen = self.explore(DEFAULT).press("7", "/").type("SteadyStop").press("Enter", "Enter")
        screen.wait_for("rounds=")
        screen.press("Enter").wait_for("Stack, innermost first", "JsonOrders.Program.Main(string[])")
        self.assertEqual(screen.press("Escape", "Escape").selected(), "JsonOrders/SteadyStop")

    def test_keys_choose_the_subject_and_the_baseline(self):
        screen = self.explore(DEFAULT, NO_R2R).press("/").type("nor2r").press("Enter", "s")
        screen.wait_for("R2R code of System.Private.CoreLib")
        screen.press("Home", "/").type("json-default").press("Enter", "b", "2").wait_for("against  json-default", "r2r+jit → jit")
        self.assertEqual(self.run_copied_command(screen), report("coverage", NO_R2R, "--base", DEFAULT))

    def test_help_lists_the_panes_keys_and_columns(self):
        self.shop(size=(100, 130)).press("3", "?").wait_for("the flame graph", "Ctrl-D", "Columns", "interval NAME")

    def test_names_that_are_cut_alike_show_where_they_differ(self):
        long = "Reconcile" + "VeryLong" * 12
        program = nt.Program().run(f"{long}Alpha{long}", 9).run(f"{long}Omega{long}", 5)
        text = self.explore(self.write("t", program.done())).press("3").wait_for("[3 Cost]")
        names = re.findall(r"(?m)^[▶ ]+[\d.]+% +[\d.]+% .*?(Work\..*)$", text)
        self.assertEqual(len(set(names)), 2, text)

    @needs_cases
    def test_overloads_of_a_long_name_show_their_last_parameter(self):
        screen = self.explore(CASES / "display/generic.nettrace.gz", "--filter", "Reconcile")
        screen.press("3").wait_for("[3 Cost]", "Reconcile(…, int)", "Reconcile(…, string)")

    def test_a_flame_graph_has_the_whole_width(self):
        text = self.shop("--flame", size=(160, 30)).press("3").wait_for("▶Work.Main()")
        row = next(line for line in text.splitlines() if "Work.Parse" in line)
        self.assertEqual(row.index("▏Work.Write"), 112)  # 70% of 160 columns

    def test_a_bad_option_changes_nothing(self):
        screen = self.shop().press("3", ":").type("thread 99").press("Enter")
        screen.wait_for("no thread matches '99'", "100 samples")
        screen.press(":").type("fr 500ms").press("Enter").wait_for("› from: 500ms", "30 samples")
        screen.press("2").wait_for("of 30 samples")

    def test_reload_keeps_the_selection_and_survives_a_lost_file(self):
        screen = self.shop().press("3", "j")
        self.assertEqual(screen.selected(), method("Flush"))
        self.write("shop", shop().run("Main;New", 900).done())
        screen.press("R").wait_for("1,000 samples")
        self.assertEqual(screen.selected(), method("Flush"))
        (self.folder / "shop").unlink()
        screen.press("R").wait_for("cannot open", "1,000 samples")

    def test_resizing_keeps_the_selection(self):
        screen = self.shop().press("2", "j").resize(20, 4)
        screen.wait_for("Too small")
        self.assertRegex(screen.resize(200, 50).wait_for("Raw name"), r"── App.Work.Flush")
        self.assertEqual(screen.selected(), method("Flush"))

    def test_a_trace_from_a_pipe_leaves_the_keys_to_the_terminal(self):
        screen = self.shell(f"cat {DEFAULT} | {CLRLENS} -; echo exit=$?; sleep 600")
        screen.wait_for("q quit")
        screen.press("7", "Enter").wait_for("Type=")
        screen.press("q").wait_for("exit=0")

    def test_suspend_and_resume(self):
        screen = self.shell("env PS1='ready$ ' bash --norc").type(f"{CLRLENS} {DEFAULT}").press("Enter")
        screen.wait_for("q quit")
        screen.press("2").wait_for("[2 Coverage]")
        self.assertNotIn("q quit", screen.press("C-z").wait_for("Stopped", "ready$"))
        screen.type("fg").press("Enter").wait_for("[2 Coverage]")
        screen.press("3").wait_for("[3 Cost]")
        screen.press("C-c").wait_without("q quit")


class Cost(Explorer):
    def test_the_selected_method_follows_between_panes_and_views(self):
        screen = self.shop().press("2", "j", "3")
        self.assertEqual(screen.selected(), method("Flush"))
        screen.press("t").wait_for("- Work.Write()")
        self.assertEqual(screen.selected(), method("Flush"))

    def test_the_hottest_path_and_a_search_open_the_tree(self):
        screen = self.shop("--tree").press("3", "e")
        screen.wait_for("On this path: self 50 (50.0%)")
        self.assertEqual(screen.press("Left").selected(), method("Parse"))
        screen.press("/").type("flush").press("Enter").wait_for("On this path: self 25 (25.0%)")

    def test_walking_and_zooming_the_flame_graph(self):
        screen = self.shop().press("3", "f")
        text = screen.wait_for("▶Work.Main()")
        row = next(line for line in text.splitlines() if "Work.Parse" in line)
        self.assertEqual(row.index("▏Work.Write"), 56)  # 70% of 80 columns
        self.assertEqual([screen.press(key).selected() for key in ("Down", "Right", "Down", "Right", "Up")], [method(name) for name in ("Parse", "Write", "Flush", "Read", "Write")])
        self.assertRegex(screen.press("Enter").wait_without("Parse"), r"(?m)^▶Work.Write")
        screen.press("Escape").wait_for("Parse")

    def test_a_diff_shows_in_the_flame_graph(self):
        base = self.write("base", nt.Program().run("Main;Parse", 50).run("Main;Old", 50).done())
        self.shop("--base", base, "--flame").press("3").wait_for("+20.0 Work.Parse", "gone -50.0", "new +30.0")

    def test_fold_and_hide_are_undone_by_esc(self):
        screen = self.shop().press("3", "z")
        self.assertEqual(screen.selected(), method("Parse"))
        screen.press("X").wait_for("30 samples", "70 hidden")
        screen.press("Escape", "Escape").wait_without("fold:")
        self.assertEqual(screen.selected(), method("Read"))

    def test_the_timeline_and_intervals_choose_a_range(self):
        screen = self.shop().press("3", "T", "Tab", "PPage", "PPage")
        screen.wait_for("70 samples", "› to:")
        screen.press("Escape").wait_for("100 samples")
        screen.press("T", "NPage", "Enter").wait_for("30 samples", "q quit")
        self.assertEqual(self.run_copied_command(screen)["summary"]["total"], 30)
        screen.press("T", "0", "Enter", "i").wait_for("interval: Mine/Save", "30 samples")
