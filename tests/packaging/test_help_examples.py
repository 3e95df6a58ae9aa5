"""Runs the examples of each command's --help, with samples under the names that they use."""
import re
import shutil
import zipfile

from tests.support.cli import SAMPLES, FileTest, commands, run

STARTS_PROGRAMS = ("collect", "experiment", "tour", "harness plan.json")
NEW, OLD = "explain/invoices-new.nettrace.gz", "explain/invoices-old.nettrace.gz"
HEAP = "runtime/sessions.nettrace.gz"
FILES = {"app.nettrace": "runtime/shop.nettrace.gz", "new.nettrace": NEW, "old.nettrace": OLD,
         "traces/new/1": NEW, "traces/old/1": OLD, "app.gcdump": HEAP, "after.nettrace": HEAP, "before.nettrace": HEAP,
         "after/1": "bench/orders-after.json.gz", "before/1": "bench/orders-before.json.gz", "reports": "bench/history",
         "publish": "r2r/published", "bin": "pgo/next", "perf.data": "hardware/pages-perf.txt.gz",
         "new.mibc": "pgo/checkout-sale.txt.gz", "old.mibc": "pgo/checkout-week.txt.gz",
         "counters.nettrace": HEAP, "app.mibc": "pgo/checkout-week.txt.gz", "pgo.nettrace": "pgo/checkout-sale.nettrace.gz"}
RESULTS = {"harness": "harness", "cse": "cse"}


class HelpExamples(FileTest):
    def lay_out(self):
        shutil.copytree(SAMPLES / "study", self.folder, dirs_exist_ok=True)
        (self.folder / "large.json").rename(self.folder / "study.json")
        for name, sample in FILES.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).symlink_to(SAMPLES / sample)
        with zipfile.ZipFile(SAMPLES / "il2cpp/arena.zip") as archive:
            archive.extractall(self.folder / "Build")
            archive.extract("GameAssembly.pdb", self.folder)
        (self.folder / "Build/arena.etl").rename(self.folder / "game.etl")
        run("bundle", "study.json", "-o", "study.bundle", cwd=self.folder)

    def test_each_gives_a_result(self):
        self.lay_out()
        for command in commands():
            for example in re.findall(r"(?m)^  clrlens (.*)", run(command, "--help").stdout):
                if example.startswith(STARTS_PROGRAMS):
                    continue
                words = [SAMPLES / RESULTS[command] if word == "results" else word for word in example.split()]
                if command == "method":
                    words[1] = "Main"
                if "-o" in words:
                    (self.folder / words[words.index("-o") + 1]).unlink(missing_ok=True)
                with self.subTest(example):
                    done = run(*words, cwd=self.folder)
                    self.assertNotEqual(done.returncode, 2, done.stderr)
                    self.assertTrue(done.stdout or "-o" in words)
