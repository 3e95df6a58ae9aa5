"""Usage, the four writers, and text from files staying text."""
import csv
import io
import os
import re
import resource
import subprocess

from tests.support import nettrace as nt
from tests.support.cli import CLRLENS, ENVIRONMENT, ROOT, SAMPLES, FileTest, commands, report, run

SAMPLE = SAMPLES / "json-default.nettrace.gz"
NASTY = '=cmd|\x1b[2J"é,<b>*\n\ud800'


class Usage(FileTest):
    def test_the_manual_has_every_command_and_option(self):
        manual = (ROOT / "man/clrlens.1").read_text()
        self.assertIn("coverage", commands())
        for command in commands():
            self.assertIn(f".Cm {command}", manual)
            for option in re.findall(r"^  --([a-z0-9-]+)", run(command, "--help").stdout, re.M):
                self.assertRegex(manual, rf"Fl -{option}\s", f"{command} --{option}")

    def test_help_lists_every_command_with_examples_that_parse(self):
        completed = {line.split("\t")[0] for line in run("--complete", "").stdout.splitlines()}
        self.assertEqual(set(commands()), completed)
        for command in commands():
            examples = re.findall(r"^  clrlens (.*)", run(command, "--help").stdout, re.M)
            self.assertIn(len(examples), (2, 3), command)
            for example in examples:
                done = run(command, "--help", *example.split()[1:])
                self.assertEqual(done.returncode, 0, done.stderr)

    def test_module_and_assembly_mean_the_same(self):
        for command, *words in (["cost", "json-default.nettrace.gz"], ["coverage", "json-default.nettrace.gz"],
                                ["pgo", "pgo/checkout-sale.nettrace.gz"]):
            module, assembly = (report(command, *words, "--group", by, cwd=SAMPLES)["rows"] for by in ("module", "assembly"))
            self.assertEqual(module, assembly)
            self.assertIn("System.Private.CoreLib", [row["name"] for row in module])

    def test_help_fits_a_terminal(self):
        self.assertIn("experiment", commands())
        for command in [[], *([name] for name in commands())]:
            self.assertLessEqual(max(map(len, run(*command, "--help").stdout.splitlines())), 80, command)

    def test_the_manual_has_every_json_key(self):
        manual = (ROOT / "man/clrlens-formats.5").read_text()
        base = ["--base", SAMPLES / "json-nor2r.nettrace.gz"]
        for command in (["info"], ["overview"], ["coverage"], ["coverage", *base], ["coverage", "--group", "type"],
                        ["cost", "--tree", *base], ["cost", "--threads"], ["events"], ["events", "--event", "*"]):
            document = report(*command, SAMPLE, "--top", 1)
            for key in [*document, *document["inputs"][0], *document["summary"], *document["rows"][0]]:
                self.assertRegex(manual, rf"\b{key}\b", command)

    def test_version(self):
        self.assertRegex(run("--version").stdout, r"^clrlens \d+\.\d+\.\d+\n$")

    def test_mistakes_say_what_to_do(self):
        for arguments, words in [([], "no input"), (["coverage"], "usage"), (["covrage", SAMPLE], "clrlens coverage"),
                                 (["coverage", SAMPLE, "--requir-r2r", "x"], "--require-r2r"), (["cost", SAMPLE, "--require-r2r", "x"], "clrlens coverage"),
                                 (["cost", SAMPLE, "--top"], "needs a value"), (["cost", SAMPLE, "--top", "-1"], "whole number"),
                                 (["cost", SAMPLE, "--format", "xml"], "json"), (["cost", SAMPLE, "--sort", "size"], "self_share"),
                                 (["cost", SAMPLE, "--from", "2s", "--to", "1s"], "swap"), (["coverage", SAMPLE, "--min-coverage", "101"], "100"),
                                 (["coverage", SAMPLE, "--require-r2r="], "not empty"), (["cost", SAMPLE, "--raw=no"], "no value")]:
            self.assertRefused(run(*arguments), words)

    def test_with_no_terminal_the_overview_is_printed_and_gates_still_count(self):
        done = run(SAMPLES / "json-nor2r.nettrace.gz", "--require-r2r", "Utf8JsonReader")
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout, r"(?s)got R2R code.*FAIL")


class Writers(FileTest):
    def test_csv_has_the_rows_of_json(self):
        for command in (["coverage"], ["cost", "--tree"], ["events"], ["info"]):
            rows = report(*command, SAMPLE)["rows"]
            table = list(csv.DictReader(io.StringIO(run(*command, SAMPLE, "--format", "csv").stdout)))
            self.assertEqual([list(row) for row in table], [list(row) for row in rows])
            self.assertEqual([row["name"] for row in table], [row["name"] for row in rows])

    def test_people_get_thirty_rows_and_the_verdict(self):
        for form, verdict in (("text", "PASS"), ("md", "**pass**")):
            text = run("coverage", SAMPLE, "--format", form, "--require-r2r", "Utf8JsonReader").stdout
            self.assertIn(f"{report('coverage', SAMPLE)['summary']['methods'] - 30:,} more rows", text)
            self.assertIn(verdict, text)

    def test_names_stay_text(self):
        path = self.write("a\x1b]0;t\a", nt.Program().run(f"{NASTY}.M").done())
        self.assertEqual(report("cost", path)["rows"][0]["name"], NASTY.replace("\ud800", "\ufffd") + ".M()")
        for form in ("text", "json", "csv", "md", "folded", "speedscope"):
            done = run("cost", path, path, "--format", form)
            self.assertNotRegex(done.stdout + done.stderr, "[\x00-\x09\x0b-\x1f]")
        row, = csv.DictReader(io.StringIO(run("cost", path, "--format", "csv").stdout))
        self.assertEqual(row["name"], "'=cmd|\\x1b[2J\"é,<b>*\\x0a\ufffd.M()")
        line = next(line for line in run("cost", path, "--format", "md").stdout.splitlines() if "cmd" in line)
        self.assertIn("cmd\\|", line)
        self.assertIn("&lt;b&gt;\\*", line)
        self.assertTrue(run("coverage", path, env={"LC_ALL": "C"}).stdout.isascii())

    def test_a_file_appears_whole_or_not_at_all(self):
        target = self.folder / "out.json"
        self.assertEqual(run("info", SAMPLE, "--format", "json", "-o", target).stdout, "")
        self.assertEqual(target.read_text(), run("info", SAMPLE, "--format", "json").stdout)
        self.assertRefused(run("info", SAMPLE, "-o", self.folder / "absent/out"), "absent/out")
        self.assertEqual([path.name for path in self.folder.iterdir()], ["out.json"])

    def test_an_output_file_replaces_another_whatever_lies_beside_it(self):
        def leave_a_temporary():  # as a killed run with the same pid does, in a container
            self.write(f"out.txt.{os.getpid()}.tmp", "left")
        command = "cost", self.write("in.folded", "Main;Parse 3\n")
        out = self.write("out.txt", "old")
        out.chmod(0o600)
        self.assertEqual(run(*command, "-o", out, before=leave_a_temporary).stderr, "")
        self.assertIn("Parse", out.read_text())
        self.assertEqual(out.stat().st_mode & 0o777, 0o600)
        self.assertEqual([path.read_text() for path in self.folder.glob("*.tmp")], ["left"])
        self.assertEqual(run(*command, "-o", self.folder / ("n" * 255)).stderr, "")
        self.assertRefused(run(*command, "-o", self.folder / "absent/out"), "absent/out", "check the path")

    def test_a_limit_on_file_size_leaves_the_old_file(self):
        folded, out = self.write("in.folded", "Main;Parse 3\n"), self.write("out.txt", "old")
        done = run("cost", folded, "-o", out, before=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)))
        self.assertRefused(done, "out.txt", "free some space")
        self.assertEqual((out.read_text(), sorted(self.folder.iterdir())), ("old", [folded, out]))

    def test_a_full_disk_is_an_error_and_a_closed_pipe_is_not(self):
        command = [CLRLENS, "coverage", SAMPLES / "json-nor2r.nettrace.gz", "--format", "json", "--require-r2r", "Json"]
        with open("/dev/full", "w") as full:
            done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, env=ENVIRONMENT)
        self.assertEqual((done.returncode, b"No space" in done.stderr), (2, True))
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=ENVIRONMENT) as process:
            process.stdout.close()
            self.assertEqual(process.wait(), 1)
