"""Tables and folders of the reference tool, written from its source; and stored folders of ours."""
import json
import re
import shutil

from tests.support import bdn
from tests.support.cli import ROOT, SAMPLES, FileTest, report, run
from tests.cse.support import by_mask

HEADER = "Benchmark,Index,Mask,NumCse,CodeSize,PerfScore,PerfScoreRatio,Perf,PerfRatio\n"
ROWS = """A.B(x: 1_ y: 2),0,ffffffff,3,187,40.50,1.000,4.0000,1.000
A.B(x: 1_ y: 2),1,00000000,0,265,0.00,NaN,8.0000,2.000
A.B(x: 1_ y: 2),2,00000001,1,262,60.75,1.500,7.0000,1.750
A.B(x: 1_ y: 2),3,00000002,1,259,50.00,1.235,3.0000,0.750
A.B(x: 1_ y: 2),4,00000004,1,250,55.00,1.358,6.0000,1.500
"""
FIXTURE = ROOT / "tests/fixtures/experiments-1.jsonl"


class ReferenceTable(FileTest):
    def test_as_written_and_as_saved(self):
        commas = re.sub(r"(\d)\.(\d)", r"\1,\2", ROWS)
        for name, text in {
                "plain": HEADER + ROWS, "decimal commas": HEADER + commas,
                "sorted": HEADER + "".join(reversed(ROWS.splitlines(keepends=True))),
                "spreadsheet": re.sub(r"(\d)\.(\d)", r"\1,\2", (HEADER + ROWS).replace(",", ";").replace(";0000000", ";")),
                "Windows": (HEADER + ROWS).replace("\n", "\r\n").encode("utf-16")}.items():
            with self.subTest(name):
                found = report("cse", self.write("results.csv", text), "--require-win")
                self.assertEqual(
                    {mask: (row["state"], row["ratio"], row["perf_score"], row["parent"])
                     for mask, row in by_mask(found).items()},
                    {0xffffffff: ("done", 1, 40.5, None), 0: ("done", 2, None, None),
                     1: ("done", 1.75, 60.75, "00000000"), 2: ("done", 0.75, 50, "00000000"),
                     4: ("done", 1.5, 55, "00000000"),
                     3: ("queued", None, None, "00000002"), 6: ("queued", None, None, "00000002")})
                self.assertEqual((found["status"], found["summary"]["outcome"]), ("inconclusive", "unsure"))

    def test_what_cannot_be_read_is_refused_by_line(self):
        for text, words in [(ROWS.replace("00000004", "1.00E+03"), ["line 6", "as text"]),
                            (ROWS.replace("00000004", "00000002"), ["line 6", "twice"]),
                            (ROWS.replace("ffffffff", "00000007"), ["no row of mask ffffffff"]),
                            (ROWS[:-20], ["line 6", "fields"])]:
            self.assertRefused(run("cse", self.write("results.csv", HEADER + text)), "results.csv", *words)

    def test_a_table_has_finished_when_nothing_is_left_to_try(self):
        verdict, = report("cse", self.write("a.csv", HEADER + ROWS), "--require-finished")["verdicts"]
        self.assertEqual(verdict["status"], "inconclusive")
        self.assertIn("2 masks left to try", verdict["reason"])
        rest = "".join(f"A.B(x: 1_ y: 2),{n},{mask:08x},2,250,55.00,1.358,6.0000,1.500\n" for n, mask in enumerate((3, 6, 7, 5), 5))
        self.assertEqual(report("cse", self.write("a.csv", HEADER + ROWS + rest), "--require-finished")["status"], "pass")

    def test_no_benchmark_never_passes(self):
        self.assertEqual(report("cse", self.write("a.csv", HEADER), "--require-win")["status"], "inconclusive")
        self.assertEqual(report("cse", SAMPLES / "cse", "--require-finished", "--benchmark", "none")["status"],
                         "inconclusive")


class ReferenceFolder(FileTest):
    def add(self, listing, name, ns, cses, code):
        self.write(f"A.B(x__1,_y__2)/{name}-report.json", bdn.text(bdn.case("B", [[ns] * 5])))
        self.write(f"A.B(x__1,_y__2)/{listing}",
                   f"; Assembly listing for method A:B(int):int (Tier1)\r\n       {code}\r\n       ret\r\n"
                   f"; Total bytes of code {ns // 100}, prolog size 0, PerfScore 7.50, instruction count 2, num cse {cses}"
                   " (MethodHash=0badf00d) for method A:B(int):int (Tier1)\r\n")

    def test_while_it_runs_and_once_it_has_its_table(self):
        self.add("diff/A.B.dasm", "default", 4000, 3, "mov")
        self.add("bdn_cse_00000000.dasm", "00000000", 8000, 0, "idiv")
        self.add("bdn_cse_00000001.dasm", "00000001", 7000, 1, "imul")
        self.write("Broken/error.txt", "System.Exception: no trace\r\n   at Main\r\n")
        self.write("results.csv", "")
        found = report("cse", self.folder)
        self.assertEqual({mask: (row["state"], row["ratio"], row["code_size"]) for mask, row in by_mask(found).items()},
                         {0xffffffff: ("done", 1, 40), 0: ("done", 2, 80), 1: ("done", 1.75, 70),
                          2: ("queued", None, None), 4: ("queued", None, None)})
        self.write("results.csv", HEADER + ROWS)
        self.assertEqual([(row["benchmark"], row["method"], row["outcome"])
                          for row in report("cse", self.folder, "--show", "benchmarks")["rows"]],
                         [("A.B(x: 1_ y: 2)", "A.B(int)", "unsure"), ("Broken", None, "error")])
        self.assertEqual([(row["change"], row["text"].strip())
                          for row in report("cse", self.folder, "--benchmark", "A.B", "--diff", "1")["rows"]],
                         [("removed", "mov"), ("added", "imul"), ("same", "ret")])


class StoredFolders(FileTest):
    def test_version_1(self):
        """Of a stand-in whose CSEs take 0.5 and 1.25 of the time, and whose default has both."""
        shutil.copy(FIXTURE, self.folder / "experiments.jsonl")
        found = report("cse", self.folder, "--require-win")
        self.assertEqual({mask: round(row["ratio"], 6) for mask, row in by_mask(found).items()},
                         {3: 1, 0: 1.6, 1: 0.8, 2: 2})
        self.assertEqual(found["status"], "pass")

    def statuses(self, text):
        found = report("cse", self.write("experiments.jsonl", text), "--require-win", "--require-finished")
        return [verdict["status"] for verdict in found["verdicts"]]

    def test_a_later_run_that_failed_leaves_the_results_in_doubt(self):
        self.assertEqual(self.statuses(FIXTURE.read_text()), ["pass", "pass"])
        failed = FIXTURE.read_text().splitlines()[1] + '\n{"event":"end","reason":"the build failed"}\n'
        self.assertEqual(self.statuses(FIXTURE.read_text() + failed), ["inconclusive", "inconclusive"])

    def test_the_samples_winner_differs_by_the_instruction_that_it_names(self):
        listings = [(SAMPLES / f"cse/Schedule/{name}.dasm").read_text() for name in ("default", "00000d93")]
        self.assertEqual(listings[1].count(" lea ") - listings[0].count(" lea "), 1)
        self.assertRegex(run("cse", SAMPLES / "cse", "--benchmark", "Schedule").stdout,
                         r"win: mask 00000d93 .*\nOmits +CSE #06 at Everyday.cs:\d+, which saves lea\n")

    def test_version_2(self):
        """The stand-in took 1000 ns in every launch, so a trial ended the search."""
        found = report("cse", FIXTURE.with_name("experiments-2.jsonl"))
        self.assertEqual(found["summary"]["outcome"], "no win")
        self.assertEqual([(row["time_ns"], row["launches"], row["measured_again"]) for row in found["rows"]],
                         [(1000, 3, False), (1000, 4, True)])

    def test_two_launches_a_side_are_no_win(self):
        records = [json.loads(line) for line in FIXTURE.read_text().splitlines()]
        rematch, = (record for record in records if record.get("event") == "rematch")
        del rematch["launches"][2:], rematch["default"][2:]
        self.assertEqual(self.statuses("".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records))[0], "inconclusive")

    def test_damage_is_named_by_line(self):
        text = FIXTURE.read_text()
        for old, new, words in [('"experiment_results":1', '"experiment_results":3', ["line 1", "newer"]),
                                ('"folder":"Kernel"', '"folder":"../Kernel"', ["not a folder of the results"]),
                                ('"experiment":3', '"experiment":4', ["names no experiment"]),
                                ('"ns":1000', '"ns":0', ["above 0"]), ('{"event":"queue"', '{"event', ["not JSON"])]:
            self.assertIn(old, text)
            self.assertRefused(run("cse", self.write("experiments.jsonl", text.replace(old, new))), "line", *words)

    def test_the_manual_has_every_key(self):
        manual = (ROOT / "man/clrlens-formats.5").read_text().split(".Sh EXPERIMENTS")[1]
        for options in ([], ["--show", "benchmarks"], ["--show", "effects"], ["--diff", "best"]):
            found = report("cse", SAMPLES / "cse", "--benchmark", "Pair", *options)
            for key in [*found["summary"], *found["rows"][0]]:
                self.assertRegex(manual, rf"\b{key}\b")
