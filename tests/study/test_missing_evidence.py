"""Gates that would pass on a slip of the user's, or on a file that was not read."""
from tests.support import bdn
from tests.support.cli import CASES, SAMPLES, needs_cases, report, run, warning_ids
from tests.study.support import StudyTest

TRACE = SAMPLES / "json-default.nettrace.gz"
PROFILES = [SAMPLES / "pgo/checkout-sale.txt.gz", "--base", SAMPLES / "pgo/checkout-week.txt.gz"]


class Fractions(StudyTest):
    def test_a_bare_fraction_is_refused_where_it_would_ease_the_gate(self):
        for command in (["coverage", TRACE, "--min-coverage"], ["pgo", *PROFILES, "--min-overlap"],
                        ["cost", TRACE, "--center", "Json", "--min-share"]):
            for value in ("0.95", ".95", "1.0"):
                self.assertRefused(run(*command, value), command[-1], "95%" if "95" in value else "100%")
            for value in ("0.95%", "0", "1", "1.5"):
                self.assertNotEqual(run(*command, value).returncode, 2, command + [value])

    def test_it_is_a_percentage_where_that_reading_is_the_stricter(self):
        document = report("pgo", PROFILES[0], "--assemblies", SAMPLES / "pgo/next", "--max-stale", "0.5")
        self.assertIn("0.5%", document["verdicts"][0]["reason"])

    def test_a_stored_study_with_a_quoted_fraction_opens_and_does_not_pass(self):
        self.write("t", TRACE.read_bytes())
        gate = {"command": "coverage", "hypothesis": "Most.", "inputs": "t"}
        self.assertEqual(report("check", self.study({**gate, "min-coverage": "0.95%"}))["status"], "pass")
        verdict, = report("check", self.study({**gate, "min-coverage": "0.95"}))["verdicts"]
        self.assertEqual((verdict["status"], "0.95% or 95%" in verdict["reason"]), ("inconclusive", True))


class Studies(StudyTest):
    def test_a_gate_that_was_asked_for_a_verdict_and_gave_none(self):
        self.write("new.json", bdn.text(bdn.case("A", bdn.launches(3, 100))))
        listing = {"name": "listed", "command": "bench", "hypothesis": "No slower.", "inputs": "new.json"}
        self.assertEqual(report("check", self.study(self.gate, listing))["status"], "pass")
        for setting in ({"threshold": "5%"}, {"alloc-threshold": "5%"}):
            self.assertEqual(report("check", self.study(self.gate, {**listing, **setting}))["status"], "inconclusive")


class UnreadFiles(StudyTest):
    def sides(self, name, content):
        for side in ("old", "new"):
            self.write(f"{name}/{side}/A-report-full.json", bdn.text(bdn.case("A", bdn.launches(5, 100, side))))
        self.write(f"{name}/old/{name}", content)
        return report("bench", self.folder / name / "new", "--base", self.folder / name / "old")

    def test_a_report_that_lost_its_content(self):
        pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n"
        for name, content in [("B-report-full.json", ""), ("C-report.json", bytes(4096)), ("D-report-full.json", pointer), ("e.json", "\n")]:
            document = self.sides(name, content)
            self.assertEqual(document["status"], "inconclusive", name)
            self.assertIn(name, document["verdicts"][0]["reason"])

    def test_an_empty_log_is_no_evidence(self):
        self.assertEqual(self.sides("run.log", "")["status"], "pass")

    def test_an_empty_trace_among_replicates(self):
        for number in range(3):
            self.write(f"runs/{number}.folded", f"main;hot {900 + number}\nmain;rest 100\n")
        gate = ["cost", self.folder / "runs", "--center", "hot", "--replicates"]
        self.assertEqual(report(*gate)["status"], "pass")
        self.write("runs/3.folded", "")
        self.assertEqual(report(*gate)["status"], "inconclusive")

    @needs_cases
    def test_the_empty_baseline_report(self):
        folder = CASES / "gates/empty-report"
        self.assertEqual(report("bench", folder / "new", "--base", folder / "old")["status"], "inconclusive")

    @needs_cases
    def test_a_hard_link_in_an_archive(self):
        document = report("info", CASES / "formats/hard-link.tar")
        self.assertIn("input.unread", warning_ids(document))
        self.assertIn("two.json", document["warnings"][0]["text"])
