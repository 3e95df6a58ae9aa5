"""An input or an option that was given counts, or the page says that it did not."""
import json

from tests.support import bdn
from tests.support import nettrace as nt
from tests.support.cli import SAMPLES, FileTest, report, run, warning_ids
from tests.support.etl import Etl


def program(**counts):
    trace = nt.Program()
    for name, count in counts.items():
        trace.run(f"Main;{name}", count)
    return trace.done()


def bench_report():
    return bdn.text(bdn.case("Sum", bdn.launches(5, 100)))


def warnings(document, wanted):
    return [warning["text"] for warning in document["warnings"] if warning["id"] == wanted]


class Inputs(FileTest):
    def test_the_advice_for_a_trace_without_samples_fits_its_format(self):
        etl = Etl().process(40, "game.exe").thread(40, 7).method(0, 40, "Game", "Work", 0x1000, 0x100)
        for trace, advice in (bytes(etl), "wpr -start CPU"), (program(Hot=0), "SampleProfiler"):
            for command in "cost", "coverage":
                self.assertIn(advice, run(command, self.write("t", trace)).stdout)
    def test_an_export_of_stacks_takes_no_callers(self):
        trace = self.write("t", program(Hot=10))
        self.assertRefused(run("cost", trace, "--callers", "Hot", "--format", "folded"), "whole stacks")
    def test_a_trace_that_is_named_as_the_baseline_is_no_replicate(self):
        traces = [self.write(f"{n}.nettrace", program(Hot=10 + n, Cold=90 - n)) for n in range(3)]
        old = self.write("old.nettrace", program(Hot=90, Cold=10))
        document = report("cost", *traces, old, "--baseline", "old.nettrace", "--center", "Hot")
        self.assertEqual(document["summary"]["replicates"], 3)
        self.assertAlmostEqual(document["summary"]["center_share"], 0.11)
        self.assertIn("cost.base-unused", warning_ids(document))

    def test_a_study_whose_base_holds_no_report_does_not_pass(self):
        self.write("new.json", bench_report())
        self.write("old.nettrace", program(Hot=1))
        study = self.write("study.json", json.dumps({"study": 1, "gates": [
            {"name": "time", "command": "bench", "hypothesis": "No slower.", "inputs": "new.json", "base": "old.nettrace"}]}))
        self.assertEqual(report("check", study)["status"], "inconclusive")

    def test_an_input_that_a_command_cannot_use_is_named(self):
        trace, other = self.write("a.nettrace", program(Hot=1)), self.write("b.nettrace", program(Hot=2))
        results = self.write("results.json", bench_report())
        for arguments, named in [(["events", trace, "--base", other], other), (["cost", trace, "--base", results], results),
                                 (["coverage", trace, "--base", results], results),
                                 (["coverage", trace, results, "--subject", results], results),
                                 (["bench", results, trace, "--baseline", trace], trace)]:
            self.assertIn(str(named), " ".join(warnings(report(*arguments), "input.unused")), arguments)
        self.assertNotIn("input.unused", warning_ids(report("cost", trace, "--base", other)))
        self.assertNotIn("input.unused", warning_ids(report(trace, results, "--subject", results, "--require-r2r", "Hot")))

    def test_files_of_one_name_are_told_apart_by_their_folders(self):
        new, old = (self.write(f"{side}/out/run.nettrace", program(Hot=1)) for side in ("new", "old"))
        self.assertEqual(run("cost", new, "--base", old).stdout.splitlines()[0],
                         "new/out/run.nettrace  against  old/out/run.nettrace")

    def test_the_methods_of_other_groups_are_not_gone(self):
        new = self.write("new.nettrace", nt.Program().run("App.A.Kept;App.A.New;App.B.Other").done())
        old = self.write("old.nettrace", nt.Program().run("App.A.Kept;App.A.Gone;App.B.Other;App.B.Lost").done())
        summary = report("coverage", new, "--base", old, "--group", "type", "--within", "App.A")["summary"]
        self.assertEqual((summary["added_methods"], summary["removed_methods"]), (1, 1))


class Overview(FileTest):
    def test_it_checks_a_digest_as_check_does(self):
        bundle = self.folder / "sealed"
        self.write("a.json", bench_report())
        study = self.write("study.json", json.dumps({"study": 1, "gates": [
            {"name": "time", "command": "bench", "hypothesis": "It runs.", "inputs": "a.json"}]}))
        digest = report("bundle", study, "-o", bundle)["summary"]["digest"]
        self.assertEqual(run("overview", bundle, "--digest", digest).returncode, 0)
        self.assertRefused(run("overview", bundle, "--digest", "00"), "that was cited")
        self.assertRefused(run(self.folder / "a.json", "--digest", digest), "No study")

    def test_it_gives_the_doubts_about_a_gate(self):
        traces = [self.write(f"{n}.nettrace", program(HotA=10 + n, HotB=10, Cold=80)) for n in range(3)]
        self.assertIn("cost.several-centers", warning_ids(report(*traces, "--center", "Hot")))

    def test_its_title_is_that_of_a_pane_only_if_no_other_shows_more(self):
        trace, results = self.write("a.nettrace", program(Hot=1)), self.write("results.json", bench_report())
        self.assertTrue(run(trace).stdout.startswith("a.nettrace"))
        self.assertEqual(run(trace, results).stdout.splitlines()[0], "2 inputs")


class Options(FileTest):
    def test_an_option_that_the_rows_leave_no_room_for_gives_a_warning(self):
        trace, results = self.write("a.nettrace", program(Hot=1)), self.write("results.json", bench_report())
        profile, traced = SAMPLES / "pgo/checkout-week.txt.gz", SAMPLES / "bench/traced-after"
        for arguments, option in [(["cost", trace, "--threads"], ["--fold", "Hot"]),
                                  (["coverage", trace, "--upgrades"], ["--group", "type"]),
                                  (["coverage", trace], ["--all"]),
                                  (["cost", trace, "--bottom-up"], ["--tree"]),
                                  (["bench", results, "--history"], ["--pgo-effect"]),
                                  (["pgo", profile, "--records"], ["--group", "type"]),
                                  (["pgo", profile, "--updates"], ["--records"]),
                                  (["hardware", SAMPLES / "hardware", "--by", "thread"], ["--step", "1ms"]),
                                  (["cost", traced, "--benchmark", "Total"], ["--interval", "Other"]),
                                  (["method", "Orders.Total", traced], ["--thread", "1"])]:
            self.assertNotIn("option.unused", warning_ids(report(*arguments)), arguments)
            self.assertEqual([text.split()[0] for text in warnings(report(*arguments, *option), "option.unused")], option[:1])

    def test_a_list_of_threads_adds_up_to_its_total(self):
        document = report("cost", self.write("a.nettrace", program(Hot=3, Cold=7)), "--threads", "--hide", "Hot")
        self.assertEqual((document["summary"]["total"], [row["self"] for row in document["rows"]]), (10, [10]))

    def test_a_filter_on_the_tree_of_a_search_keeps_the_way_to_each_match(self):
        def masks(*more):
            rows = report("cse", SAMPLES / "cse", "--benchmark", "Tiles", "--show", "tree", *more)["rows"]
            return {row["mask"]: row["depth"] for row in rows}
        parents = {row["mask"]: row["parent"] for row in report("cse", SAMPLES / "cse", "--benchmark", "Tiles")["rows"]}
        mask, parent = next((mask, parent) for mask, parent in parents.items()
                            if parent and parents[parent] and not parents[parents[parent]])
        self.assertEqual(masks("--filter", mask), {parents[parent]: 0, parent: 1, mask: 2})
        self.assertEqual(masks("--filter", "nothing"), {})

    def test_old_assemblies_alone_are_refused_on_the_page_of_a_method(self):
        done = run("method", "Payments.Charge", SAMPLES / "pgo/checkout-week.txt.gz", "--old-assemblies", self.folder)
        self.assertRefused(done, "add --assemblies")
