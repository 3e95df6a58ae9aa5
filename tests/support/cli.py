"""Runs the built program as a user would."""
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
BUILD = ROOT / os.environ.get("BUILD", "build")
CLRLENS = BUILD / "clrlens"
SAMPLES = ROOT / "samples"
CORPUS = Path(os.environ["CORPUS"]) if os.environ.get("CORPUS") else None

# A sanitizer's own exit code is 1, which would pass for a failed gate.
# A stray key must never capture from a process that the test did not start.
ENVIRONMENT = {**os.environ, "LC_ALL": "C.UTF-8", "CLRLENS_SOCKET_DIR": "/nonexistent",
               "ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99"}

needs_corpus = unittest.skipUnless(CORPUS, "set CORPUS to the folder of real files")
needs_dotnet = unittest.skipUnless(shutil.which("dotnet"), "needs the .NET 10 SDK")


def run(*arguments, stdin=b"", env=None, cwd=None, timeout=120):
    """The finished process, with its output as text. A crash fails the test."""
    done = subprocess.run([CLRLENS, *map(str, arguments)], input=stdin, capture_output=True,
                          env={**ENVIRONMENT, **(env or {})}, cwd=cwd, timeout=timeout)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode in (0, 1, 2, 3), f"exit {done.returncode}: {done.stderr}"
    return done


def report(*arguments, **options):
    """The JSON document, after checking that the exit code agrees with its status."""
    done = run(*arguments, "--format", "json", **options)
    assert done.returncode != 2, done.stderr
    document = json.loads(done.stdout)
    codes = {"none": 0, "pass": 0, "fail": 1, "inconclusive": 3}
    assert done.returncode == codes[document["status"]], (done.returncode, document["status"])
    return document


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
        return path

    def assertRefused(self, done, *words):
        self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
        for word in words:
            self.assertIn(str(word), done.stderr)
