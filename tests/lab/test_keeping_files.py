"""An output never destroys evidence, and what may hold a command line is private."""
import gzip
import os
import shutil
import stat

from tests.support.capture import CaptureTest
from tests.support.cli import SAMPLES, FileTest, run
from tests.harness.support import HarnessTest, desktop, mode
from tests.support.mock_runtime import MOCK
from tests.study.support import StudyTest

TRACE = SAMPLES / "json-default.nettrace.gz"


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


class Guarded(FileTest):
    def copy(self, name, source=TRACE):
        return self.write(name, source.read_bytes())

    def assertKept(self, path, *arguments, words=(), **options):
        before = path.read_bytes()
        self.assertRefused(run(*arguments, cwd=self.folder, **options), *words)
        self.assertEqual(path.read_bytes(), before)


class Inputs(Guarded):
    def test_an_input_by_any_path(self):
        trace = self.write("a.folded", "main;hot 3\n")
        (self.folder / "soft").symlink_to(trace)
        os.link(trace, self.folder / "hard")
        (self.folder / "sub").mkdir()
        for output in ("a.folded", "./sub/../a.folded", trace, "soft", "hard"):
            with self.subTest(output):
                self.assertKept(trace, "cost", "a.folded", "--format", "folded", "-o", output, words=["is also an input"])
        other = self.write("b.folded", "main;hot 4\n")
        self.assertKept(trace, "cost", other, "--base", "soft", "--format", "folded", "-o", trace, words=["is also an input"])

    def test_a_file_in_an_input_folder(self):
        trace = self.write("runs/deep/a.folded", "main;hot 3\n")
        self.assertKept(trace, "cost", "runs", "--format", "folded", "-o", trace, words=["in the folder runs"])

    def test_a_report_of_ours_in_an_input_folder_is_no_input(self):
        self.write("runs/a.folded", "main;hot 3\n")
        for _ in range(2):
            self.assertEqual(run("cost", "runs", "-o", "runs/report.txt", cwd=self.folder).returncode, 0)
        self.assertIn("hot", (self.folder / "runs/report.txt").read_text())

    def test_the_slip_of_a_wildcard_after_the_option(self):
        first, second = self.copy("a.nettrace.gz"), self.copy("b.nettrace.gz")
        self.assertKept(first, "cost", "-o", first, second, words=[first, "nettrace"])

    def test_a_file_that_an_option_names(self):
        assembly = self.copy("bin/Checkout.dll", SAMPLES / "pgo/next/Checkout.dll")
        self.assertKept(assembly, "pgo", SAMPLES / "pgo/checkout-sale.txt.gz", "--assemblies", "bin", "-o", assembly)


class OtherFiles(Guarded):
    def test_a_write_protected_file(self):
        report = self.write("report.txt", "an earlier report")
        report.chmod(0o444)
        self.assertKept(report, "cost", TRACE, "-o", report, words=["write-protected"])

    def test_evidence_of_another_kind(self):
        for source in (TRACE, SAMPLES / "il2cpp/arena.zip", SAMPLES / "bench/orders-after.json.gz", SAMPLES / "pgo/next/Checkout.dll",
                       SAMPLES / "study/large.json", SAMPLES / "study/timings.csv", SAMPLES / "harness/harness.json",
                       SAMPLES / "cse/experiments.jsonl", SAMPLES / "workloads/json-plan.json"):
            for form in ("text", "json", "csv", "pprof"):
                with self.subTest(source.name, form=form):
                    path = self.copy("evidence", source)
                    self.assertKept(path, "cost", TRACE, "--format", form, "-o", path, words=["would destroy it"])
        unpacked = self.write("perf.txt", gzip.decompress((SAMPLES / "json-perf.txt.gz").read_bytes()))
        self.assertKept(unpacked, "cost", TRACE, "-o", unpacked, words=["perf"])

    def test_an_export_is_replaced_only_by_its_own_kind(self):
        exports = ("folded", "speedscope", "pprof")
        for form in exports:
            path = self.folder / form
            for _ in range(2):
                self.assertEqual(run("cost", TRACE, "--format", form, "-o", path).returncode, 0)
            for other in {"text", "json", *exports} - {form}:
                self.assertKept(path, "cost", TRACE, "--format", other, "-o", path)

    def test_every_report_replaces_an_earlier_one(self):
        bench = SAMPLES / "bench/orders-after.json.gz"
        for command in (["cost", TRACE], ["cost", TRACE, "--tree"], ["coverage", TRACE], ["events", TRACE], ["info", TRACE],
                        ["overview", TRACE], ["bench", bench], ["cse", SAMPLES / "cse"], ["harness", SAMPLES / "harness"],
                        ["pgo", SAMPLES / "pgo/checkout-week.txt.gz"], ["hardware", SAMPLES / "hardware"]):
            for form in ("text", "json", "csv", "md", "text"):
                with self.subTest(command[0], form=form):
                    done = run(*command, "--format", form, "-o", self.folder / "report")
                    self.assertNotEqual(done.returncode, 2, done.stderr)

    def test_a_link_stays_a_link_and_its_file_keeps_its_mode(self):
        report = self.write("reports/1.txt", "earlier")
        report.chmod(0o640)
        (self.folder / "latest").symlink_to("reports/1.txt")
        run("cost", TRACE, "-o", self.folder / "latest")
        self.assertTrue((self.folder / "latest").is_symlink())
        self.assertEqual(("earlier" in report.read_text(), mode_of(report)), (False, 0o640))


class Studies(Guarded, StudyTest):
    def test_a_file_that_the_study_names(self):
        study = self.study()
        for name in ("builds/0", "traces/run1.txt", "times.csv", "study.json"):
            self.assertKept(self.folder / name, "check", study, "-o", name)
        self.write("notes.md", "Why.")
        self.assertKept(self.folder / "notes.md", "check", self.study(attach="notes.md"), "-o", "notes.md", words=["is also an input"])


class Captures(Guarded, CaptureTest):
    def test_the_program_is_not_recorded_over(self):
        assembly = self.copy("W.dll", SAMPLES / "pgo/next/Checkout.dll")
        script = self.write("run.sh", "touch started")
        self.assertKept(assembly, "collect", "-o", "W.dll", "--", "sh", "run.sh", "W.dll", words=["is also an input"])
        self.assertKept(script, "collect", "-o", "run.sh", "--", "sh", "run.sh", words=["is also an input"])
        self.assertKept(assembly, "collect", "-o", "W.dll", "--", "sh", "run.sh")
        self.assertFalse((self.folder / "started").exists())

    def test_a_whole_capture_replaces_an_earlier_one_and_is_private(self):
        shutil.copy(TRACE, self.trace)
        self.trace.chmod(0o644)
        self.assertHas(self.collect("--", *MOCK, "exit", umask=0), whole=True, path=str(self.trace))
        self.assertEqual((self.trace.read_bytes()[:8], mode_of(self.trace)), (b"Nettrace", 0o600))

    def test_an_incomplete_capture_keeps_its_data_and_the_earlier_file(self):
        self.collect("--", *MOCK, "exit")
        whole = self.trace.read_bytes()
        first = self.collect("--", *MOCK, "die", code=3)
        kept = self.folder / "out.nettrace.incomplete"
        self.assertHas(first, whole=False, path=str(kept))
        self.assertEqual((self.trace.read_bytes(), kept.stat().st_size, mode_of(kept)), (whole, first["bytes"], 0o600))
        self.assertTrue(whole.startswith(kept.read_bytes()[:100]))
        kept.write_bytes(b"the first")
        self.start_collect("--", *MOCK, "die").communicate()
        self.assertEqual((self.trace.read_bytes(), kept.read_bytes(), len([*self.folder.glob("out.nettrace.*")])), (whole, b"the first", 2))

    def test_a_capture_that_never_starts_leaves_the_earlier_file(self):
        shutil.copy(TRACE, self.trace)
        self.collect("--", "false", code=2)
        self.assertEqual(self.trace.read_bytes(), TRACE.read_bytes())


class Results(HarnessTest):
    def test_the_files_of_a_harness_run_are_private(self):
        plan = self.plan(mode("a"), mode("b", 10), traces={"a": desktop(), "b": desktop()})
        run("harness", plan, "-o", self.new_folder(), before=lambda: os.umask(0))
        modes = {path.name: mode_of(path) for path in self.results.rglob("*") if path.is_file()}
        self.assertEqual((len([name for name in modes if "nettrace" in name]), set(modes.values())), (2, {0o600}), modes)
