"""Runs `clrlens collect` beside a test, which sees only the runtimes in its own folder."""
import json
import os
import subprocess
import time
from pathlib import Path

from tests.support.cli import CLRLENS, ENVIRONMENT, ROOT, FileTest

PATIENCE = 60


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "Z"
    except OSError:
        return True


class CaptureTest(FileTest):
    def setUp(self):
        super().setUp()
        self.trace = self.folder / "out.nettrace"
        self.env = {"TMPDIR": str(self.folder), "CLRLENS_SOCKET_DIR": str(self.folder), "PYTHONPATH": str(ROOT)}

    def start(self, command, env=None, **options):
        process = subprocess.Popen(list(map(str, command)), env={**ENVIRONMENT, **self.env, **(env or {})}, text=True,
                                   **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, **options})
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def start_collect(self, *arguments, **options):
        return self.start([CLRLENS, "collect", "--format", "json", "-o", self.trace, *arguments], stderr=subprocess.PIPE, **options)

    def start_listening(self, url, *arguments):
        """The process, and the address that it got."""
        process = self.start_collect("--listen", url, *arguments)
        line = b""
        while not line.endswith(b"\n") and (byte := os.read(process.stderr.fileno(), 1)):
            line += byte
        self.assertIn(b"listening on", line)
        return process, line.decode().split()[-1]

    def wait_for_bytes(self, count=1):
        wait_until(lambda: any(path.stat().st_size >= count for path in self.folder.glob("out.nettrace.incomplete")))

    def finish(self, process, code=0):
        """The report's summary, with `reason`, `warnings` and `stderr` added."""
        output, errors = process.communicate(timeout=PATIENCE)
        self.assertEqual(process.returncode, code, output + errors)
        document = None if code == 2 else json.loads(output)
        left = [*self.folder.glob("out.nettrace.*"), *self.folder.glob("clrlens-*")]
        self.assertEqual([path for path in left if not document or str(path) != document["summary"]["path"]], [])
        if code == 2:
            return {"stderr": errors}
        return {**document["summary"], "stderr": errors, "warnings": [warning["id"] for warning in document["warnings"]],
                "reason": " ".join(verdict["reason"] for verdict in document["verdicts"])}

    def collect(self, *arguments, code=0, **options):
        return self.finish(self.start_collect(*arguments, **options), code)

    def assertHas(self, summary, **expected):
        self.assertEqual({key: summary[key] for key in expected}, expected, summary)
