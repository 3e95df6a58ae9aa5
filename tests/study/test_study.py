"""The study format, and gates of every kind."""
import json
import os
import shutil

from tests.support import bdn, nettrace as nt
from tests.support.cli import ROOT, SAMPLES, FileTest, report, run, warning_ids
from tests.study.support import StudyTest


def gate(command, inputs, **keys):
    return {"command": command, "hypothesis": "It holds.", "inputs": inputs, **{key.replace("_", "-"): value for key, value in keys.items()}}


def verdicts(document):
    return [(verdict["id"], verdict["status"], verdict["reason"].split("] ", 1)[-1]) for verdict in document["verdicts"]]


class Gates(StudyTest):
    def test_each_gate_says_what_its_command_line_says(self):
        for folder in ("pgo", "harness", "cse"):
            shutil.copytree(SAMPLES / folder, self.folder / folder)
        shutil.copy(SAMPLES / "json-nor2r.nettrace.gz", self.folder / "t.gz")
        for name, ns in (("old", 100), ("new", 108)):
            self.write(name, bdn.text(bdn.case("Parse", bdn.launches(6, ns))))
        pairs = [
            (gate("coverage", "t.gz", require_r2r=["Utf8JsonReader", "Nothing"], interval="Steady", raw=False),
             "coverage t.gz --require-r2r Utf8JsonReader --require-r2r Nothing --interval Steady"),
            (gate("bench", "new", base="old", threshold="20%"), "bench new --base old --threshold 20"),
            (gate("pgo", "pgo/checkout-sale.txt.gz", assemblies="pgo/next", max_stale=90, max_age=30, collected="2025-01-01", build_date="2025-03-01"),
             "pgo pgo/checkout-sale.txt.gz --assemblies pgo/next --max-stale 90 --max-age 30 --collected 2025-01-01 --build-date 2025-03-01"),
            (gate("harness", "harness"), "harness harness"),
            (gate("cse", "cse", require_win=True, require_finished=True), "cse cse --require-win --require-finished"),
            (gate("cost", [f"traces/run{i}.txt" for i in range(3)], center="hot", raw=True),
             "cost traces/run0.txt traces/run1.txt traces/run2.txt --center hot --raw")]
        expected = [verdict for _, line in pairs for verdict in verdicts(report(*line.split(), cwd=self.folder))]
        document = report("check", self.study(*(one for one, _ in pairs)), cwd="/")
        self.assertEqual(verdicts(document), expected)
        self.assertEqual({status for _, status, _ in expected}, {"pass", "fail", "inconclusive"})
        self.assertEqual((document["status"], document["rows"][0]["hypothesis"]), ("fail", "It holds."))

    def test_each_input_has_its_own_scope_and_the_gate_fills_in_the_rest(self):
        for i in range(3):
            program = nt.Program().run("Hot", 50 + i, time=10 * i + 10, thread=i + 1).run("Rest", 50 - i, time=10 * i + 10, thread=i + 1)
            self.write(f"t{i}", program.run("Rest", 900, thread=9).run("Rest", 900, time=100, thread=i + 1).done())
        inputs = [{"name": "first", "path": "t0"}, {"path": "./t1", "thread": 2}, {"path": "sub\\..\\t2", "thread": "3", "from": "25ms"}]
        for named in (["first", "t1", "./t2"], None):
            study = self.study(gate("cost", named, center="Hot", thread=1, to=50), inputs=inputs)
            self.assertIn("has 51.0%", report("check", study)["verdicts"][0]["reason"])
        self.assertEqual(report("cost", study, "--subject", "t2")["summary"]["total"], 100)

    def test_without_a_command_a_study_is_checked(self):
        self.assertEqual(report(self.study())["command"], "check")

    def test_a_gate_that_asks_nothing_does_not_pass(self):
        document = report("check", self.study(gate("cost", "traces/run0.txt", tree=True)))
        self.assertEqual(document["status"], "none")
        self.assertIn("study.no-verdict", warning_ids(document))

    def test_nothing_that_a_study_names_is_run(self):
        self.write("bin/git", f"#!/bin/sh\ntouch {self.folder}/ran\n").chmod(0o755)
        self.write("plan.json", json.dumps({"harness_plan": 1, "command": [str(self.folder / "bin/git")], "modes": ["jit", "tiered"], "baseline": "jit", "candidate": "tiered"}))
        shutil.copy(SAMPLES / "pgo/checkout-sale.txt.gz", self.folder / "profile")
        for one, words in ((gate("pgo", "profile", git=True), "a study runs nothing"), (gate("pgo", "profile", pin="a:b"), "a study runs nothing"),
                           (gate("harness", "plan.json"), "plan.json"), (gate("collect", "profile"), "a gate cannot be")):
            self.assertRefused(run("check", self.study(one), env={"PATH": f"{self.folder}/bin:{os.environ['PATH']}"}), words)
        self.assertFalse((self.folder / "ran").exists())

    def test_mistakes_name_the_place_and_the_remedy(self):
        trace = "traces/run0.txt"
        for one, words in [
            (gate("coverage", trace, requre_r2r="A"), 'gate 1: unknown key "requre-r2r"; did you mean "require-r2r"?'),
            (gate("coverage", trace, min_share=3), 'a key of a "cost" gate'),
            (gate("covrage", trace), 'did you mean "coverage"?'),
            ({"command": "cost", "hypotesis": "x", "inputs": trace}, 'did you mean "hypothesis"?'),
            ({"command": "cost", "inputs": trace}, '"hypothesis" is missing'),
            (gate("cost", {"path": trace, "thred": 1}), 'did you mean "thread"?'),
            ({**self.gate, "sensitivty": {"doses": []}}, 'did you mean "sensitivity"?'),
            ({**self.gate, "duty": {"center": "known", "level": []}}, '"duty": unknown key "level"; did you mean "levels"?'),
            ({**self.gate, "center": None}, '"center"'),
            (gate("cost", trace, center=["a", "b"]), "one value"),
            (gate("cost", trace, raw="yes"), "true or false"),
            (gate("cost", trace, min_share=0.03), 'could mean "0.03%" or "3%"'),
            (gate("cost", trace, to="soon"), "a time from the start"),
            (gate("cost", "/etc/hosts"), "relative to the study"),
            (gate("cost", "absent.txt"), "absent.txt: cannot open"),
            (gate("cost", {"path": trace, "build": "traces"}), "one file"),
            (gate("cost", []), '"inputs" is missing'),
            (gate("cost", "times.csv"), "No trace is loaded"),
            (gate("cost", trace, thread="audio"), "no thread matches"),
            (gate("pgo", trace, max_age=30), '"build-date"'),
            (gate("pgo", trace, max_age=30, build_date="now"), "from day to day"),
        ]:
            self.assertRefused(run("check", self.study(one)), "study.json", words)
        for text, words in [('{"study": 2, "gates": [], "new": 1}', "newer clrlens"), ('{"study": 1, "gate": []}', '"gates"?'),
                            ('{"study": 1}', 'no "gates"'), ('{"gates": []}', '"study": 1'), ('{"study": 1,\n oops', "line 2"), ("text", "neither a study"),
                            ('// Mine\n{"study": 1}', "line 1")]:
            self.assertRefused(run("check", self.write("bad", text)), words)
        self.assertRefused(run("check", self.study(), self.study()), "only one study")
        self.assertRefused(run("check", self.folder / "traces"), "No study")

    def test_version_1_still_opens(self):
        rows = report("check", ROOT / "tests/fixtures/study/version-1/study.json")["rows"]
        self.assertEqual([(row["name"], row["status"]) for row in rows if row["kind"] in ("gate", "cell")],
                         [("share", "pass"), ("ladder", "fail"), ("size=large", "pass"), ("size=small", "fail")])

    def test_the_manual_has_every_key(self):
        manual = (ROOT / "man/clrlens-formats.5").read_text()
        document = report("check", self.study())
        for key in [*document["summary"], *document["rows"][0], *self.gate, *(row["name"] for row in document["rows"][1:])]:
            self.assertRegex(manual, rf"\b{key}\b")


class TimingTables(FileTest):
    def cases(self, text):
        return [(row["name"], row["job"], row["launches"], row["median_ns"]) for row in report("bench", self.write("t.csv", text), "--sort", "name")["rows"]]

    def test_a_row_is_a_launch_unless_launches_are_named(self):
        self.assertEqual(self.cases("workload,condition,time_us\na,x,1\nb,x,5\na,x,3\n"), [("a", "x", 2, 2000), ("b", "x", 1, 5000)])
        self.assertEqual(self.cases("Launch,Time ns,Workload,note\n1,1,a,\n2,2,a,\n1,3,a,x\n")[0][2:], (2, 2))

    def test_three_decimals_are_decimals(self):
        for text in ("workload,time_ms\na,1.250\n", "workload;time_ms\na;1,250\n"):
            self.assertEqual(self.cases(text)[0][3], 1250000)

    def test_mistakes(self):
        for text, words in (("workload,time_ms\na,1\na,fast\n", "line 3"), ("workload,time_ms\na,\na,1\n", "empty"), ("workload,time_ms\na,-1\n", "line 2"),
                            ("workload,time_ms,time_s\na,1,2\n", "several units"), ("workload,time_ms\n", "no rows"), ("workload,time\na,1\n", "no unit"),
                            ("workload;time_ns\na;987\na;1.234\n", "'1.234' is ambiguous")):
            self.assertRefused(run("bench", self.write("t.csv", text)), words)
