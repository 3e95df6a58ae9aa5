"""Runs the built program as a user would."""
import hashlib
import json
import os
import re
import resource
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
BUILD = ROOT / os.environ.get("BUILD", "build")
SANITIZED = BUILD.name.startswith("sanitize")
CLRLENS = BUILD / "clrlens"
SAMPLES = ROOT / "samples"
CORPUS = Path(os.environ["CORPUS"]) if os.environ.get("CORPUS") else None
CASES = Path(os.environ["CASES"]) if os.environ.get("CASES") else None
LARGEST_SEED = 200_000  # of the files that tests write, which `make fuzz` starts from

# A sanitizer's own exit code is 1, which would pass for a failed gate.
# A stray key must never capture from a process that the test did not start.
ENVIRONMENT = {**os.environ, "LC_ALL": "C.UTF-8", "CLRLENS_SOCKET_DIR": "/nonexistent",
               "ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99"}

needs_corpus = unittest.skipUnless(CORPUS, "set CORPUS to the folder of real files")
needs_cases = unittest.skipUnless(CASES, "set CASES to the folder of inputs that were once misjudged")
needs_dotnet = unittest.skipUnless(shutil.which("dotnet"), "needs the .NET 10 SDK")


def run(*arguments, stdin=b"", env=None, cwd=None, timeout=120, before=None):
    """The finished process, with its output as text. A crash fails the test."""
    done = subprocess.run([CLRLENS, *map(str, arguments)], input=stdin, capture_output=True,
                          env={**ENVIRONMENT, **(env or {})}, cwd=cwd, timeout=timeout, preexec_fn=before)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode in (0, 1, 2, 3), f"exit {done.returncode}: {done.stderr}"
    return done


def run_capped(*arguments, largest_file=resource.RLIM_INFINITY, **options):
    """The same within 1 GiB and 10 s. CPU time is capped, so that a busy machine fails nothing."""
    def cap():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)  # a write then fails, as on a full disk
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (60 if SANITIZED else 10,) * 2)
        if not SANITIZED:  # ASan reserves terabytes
            resource.setrlimit(resource.RLIMIT_AS, (1 << 30,) * 2)
    return run(*arguments, before=cap, **options)


def report(*arguments, **options):
    """The JSON document, after checking that the exit code agrees with its status."""
    done = run(*arguments, "--format", "json", **options)
    assert done.returncode != 2, done.stderr
    document = json.loads(done.stdout)
    codes = {"none": 0, "pass": 0, "fail": 1, "inconclusive": 3}
    assert done.returncode == codes[document["status"]], (done.returncode, document["status"])
    return document


def commands():
    return re.findall(r"^  ([a-z]+) {2,}", run("--help").stdout, re.M)


def warning_ids(document):
    return {warning["id"] for warning in document["warnings"]}


class FileTest(unittest.TestCase):
    """A test with a folder of its own."""

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="clrlens-test-"))
        self.addCleanup(shutil.rmtree, self.folder)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else bytes(content))
        if (kept := os.environ.get("KEEP_TEST_FILES")) and path.stat().st_size <= LARGEST_SEED:
            shutil.copy(path, Path(kept) / hashlib.sha1(path.read_bytes()).hexdigest())
        return path

    def assertRefused(self, done, *words):
        self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
        for word in words:
            self.assertIn(str(word), done.stderr)
