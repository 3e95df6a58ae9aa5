"""Every sample and fixture, cut and corrupted. DAMAGE_ROUNDS asks for a longer run."""
import gzip
import json
import os
import random
import shutil

from tests.support.cli import ROOT, SAMPLES, FileTest, report, run, run_capped
from tests.support.samples import one_of_each_series

ROUNDS = int(os.environ.get("DAMAGE_ROUNDS", 1))
# Commands that pass on whole files. Each is run in a copy of its folder, with one file damaged.
GATES = [
    ("samples/wasm", "aot.nettrace.gz", "coverage aot.nettrace.gz --min-coverage 0"),
    ("samples/wasm", "aot.nettrace.gz", "overview aot.nettrace.gz --min-coverage 0"),
    *(("samples/explain", f"invoices-{side}.nettrace.gz", command) for side, command in [
        ("new", "explain invoices-new.nettrace.gz --base invoices-old.nettrace.gz --require-cause tier"),
        ("old", "explain invoices-new.nettrace.gz --base invoices-old.nettrace.gz --require-cause tier"),
        ("old", "coverage invoices-old.nettrace.gz --forbid-interpreted Ledger"),
        ("old", "coverage invoices-old.nettrace.gz --require-r2r System.AppContext")]),
    ("samples/pgo", "checkout-sale.nettrace.gz", "pgo checkout-sale.nettrace.gz --build-date 2030-01-01 --max-age 9999"),
    ("samples/pgo", "checkout-week.txt.gz", "pgo checkout-week.txt.gz --base checkout-week-again.txt.gz --min-overlap 1"),
    ("samples/pgo", "checkout-week-again.txt.gz", "pgo checkout-week.txt.gz --base checkout-week-again.txt.gz --min-overlap 1"),
    ("samples/pgo", "checkout-sale.nettrace.gz", "pgo checkout-sale.nettrace.gz --assemblies profiled --old-assemblies profiled --max-stale 99"),
    *(("samples/bench", f"orders-{side}.json.gz",
       "bench orders-after.json.gz --base orders-before.json.gz --threshold 1000 --accept unsure --accept allocations")
      for side in ("after", "before")),
    ("tests/fixtures/study/version-1", "run-2.txt.gz", "cost run-1.txt.gz run-2.txt.gz run-3.txt.gz --center large"),
    ("samples/study", "traces/mix-2.txt.gz", "check large.json"),
    ("samples/study", "traces/duty-30-1.txt.gz", "check large.json"),
]
# Plain text has no checksum, so only a cut can be noticed.
PLAIN_GATES = [
    ("samples/harness", "harness.json", "harness ."),
    ("samples/cse", "experiments.jsonl", "cse . --require-finished"),
    ("samples/study", "large.json", "check large.json"),
]


def damaged(data, seed):
    """Pairs of what was done and the result."""
    chance = random.Random(seed)
    for _ in range(ROUNDS):
        size = chance.randrange(1, max(len(data), 2))
        yield f"cut to {size}", data[:size]
        changed = bytearray(data)
        # Past a gzip header, whose time and name nothing checks.
        places = sorted(chance.randrange(min(64, len(data) - 1), len(data)) for _ in range(chance.choice([1, 4, 40])))
        for place in places:
            changed[place] ^= chance.choice([1, 0x20, 0x80, 0xFF])
        yield f"changed at {places}", bytes(changed)


class Damaged(FileTest):
    def overview(self, path):
        """None when it is refused."""
        done = run_capped("overview", path, "--format", "json")
        if done.returncode != 2:
            return json.loads(done.stdout)
        self.assertRefused(done, path)
        self.assertNotIn("out of memory", done.stderr)
        return None

    def test_damage_within_a_file_is_never_a_crash(self):
        for sample in one_of_each_series():
            data = gzip.decompress(sample.read_bytes()) if sample.suffix == ".gz" else sample.read_bytes()
            for how, content in damaged(data, sample.name):
                with self.subTest(sample.name, how=how):
                    document = self.overview(self.write("input", content))
                    if document and how.startswith("cut") and document["inputs"][0]["format"] in ("nettrace", "etl"):
                        self.assertTrue(document["inputs"][0]["truncated"])

    def test_damage_to_a_packed_file_is_always_said(self):
        for sample in one_of_each_series():
            if sample.suffix not in (".gz", ".bundle"):
                continue
            for how, content in damaged(sample.read_bytes(), sample.name):
                with self.subTest(sample.name, how=how):
                    document = self.overview(self.write("input", content))
                    self.assertTrue(not document or (document["inputs"][0]["truncated"] and document["warnings"]))

    def test_no_gate_passes_on_a_damaged_file(self):
        for number, (source, name, command) in enumerate(GATES):
            folder = shutil.copytree(ROOT / source, self.folder / str(number))
            data = (folder / name).read_bytes()
            self.assertEqual(report(*command.split(), cwd=folder)["status"], "pass", command)
            wrong_checksum = data[:-6] + bytes([data[-6] ^ 1]) + data[-5:]
            cut_content = gzip.compress(gzip.decompress(data)[:-40], 1)
            for how, content in [("checksum", wrong_checksum), ("last bytes", data[:-3]), ("content", cut_content),
                                 *damaged(data, name)]:
                with self.subTest(command, name=name, how=how):
                    (folder / name).write_bytes(content)
                    self.assertNotEqual(run_capped(*command.split(), cwd=folder).returncode, 0)

    def test_no_gate_passes_on_cut_text(self):
        for number, (source, name, command) in enumerate(PLAIN_GATES):
            folder = shutil.copytree(ROOT / source, self.folder / str(number))
            data = (folder / name).read_bytes()
            self.assertEqual(report(*command.split(), cwd=folder)["status"], "pass", command)
            for size in range(1, len(data) * 9 // 10, len(data) // 12):
                with self.subTest(command, size=size):
                    (folder / name).write_bytes(data[:size])
                    self.assertNotEqual(run_capped(*command.split(), cwd=folder).returncode, 0)

    def test_a_harness_does_not_pass_on_a_damaged_trace(self):
        folder = shutil.copytree(SAMPLES / "harness", self.folder / "results")
        trace = folder / "1-r2r.nettrace.gz"
        for how, content in damaged(trace.read_bytes(), trace.name):
            trace.write_bytes(content)
            self.assertNotEqual(run_capped("harness", folder).returncode, 0, how)

    def test_a_file_that_cannot_be_read_is_named(self):
        (self.folder / "loop").symlink_to("loop")
        (self.folder / "dangling").symlink_to("absent")
        # Reading the start of a process's own memory fails as a bad disk does.
        for path, reason in [(self.folder / "loop", "cannot open"), (self.folder / "dangling", "cannot open"),
                             ("/proc/self/mem", "cannot read")]:
            for command in "info", "coverage", "bench", "pgo", "check":
                self.assertRefused(run(command, path), path, reason)

    def test_no_room_for_a_file_leaves_nothing_behind(self):
        trace = SAMPLES / "wasm/aot.nettrace.gz"
        for command in (["cost", trace, "--format", "json", "-o", "out"], ["events", trace, "--event", "*"],
                        ["bundle", ROOT / "tests/fixtures/study/version-1/study.json", "-o", "out"],
                        ["check", ROOT / "tests/fixtures/study/version-1.bundle"]):
            with self.subTest(command[0]):
                done = run_capped(*command, cwd=self.folder, env={"TMPDIR": str(self.folder)}, largest_file=500)
                self.assertRefused(done, "File too large")
                self.assertEqual(list(self.folder.iterdir()), [])
