"""Searches on a stand-in JIT, whose times are given."""
import json
import marshal
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from tests.support.cli import CLRLENS, ENVIRONMENT, FileTest, report, run

STAND_IN = Path(__file__).with_name("stand_in_jit.py")


def independent(factors, default, **changes):
    """A table in which bit i multiplies the time by factors[i]. `m3={...}` edits the row of mask 3."""
    rows = []
    for mask in range(1 << len(factors)):
        ns, code = 1000, "G_M000_IG01:"
        for bit, factor in enumerate(factors):
            ns *= factor if mask >> bit & 1 else 1
            code += f"\n       mov      r{bit}, rax" if mask >> bit & 1 else f"\n       idiv     r{bit}"
        rows.append({"mask": mask, "offered": (1 << len(factors)) - 1, "code": code,
                     "size": 100 - mask, "score": ns / 10, "times": [ns], **changes.get(f"m{mask:x}", {})})
    return {"rows": rows, "default": default, "width": len(factors)}


def by_mask(document):
    return {int(row["mask"], 16): row for row in document["rows"]}


def wait_until(condition, wanted):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, f"never saw {wanted}"
        time.sleep(0.02)


class StandIn:
    """For a FileTest."""

    def prepare(self, table, **settings):
        self.out = self.folder / "results"
        self.write("table", marshal.dumps(table))
        shutil.copy(STAND_IN, self.folder / "jit.py")
        self.command = [sys.executable, "-SE", "jit.py"]
        self.plan = self.write("plan.json", json.dumps({
            "experiment_plan": 1, "vary": "shim", "launches": 1, "confirm_launches": 5,
            "benchmarks": [{"name": "Kernel", "command": self.command, "method": "K.Hot"}], **settings}))

    def search(self, *options, **more):
        """The document is read from the output, and must be the one that the folder gives."""
        done = run("experiment", self.plan, "-o", self.out, "--format", "json", *options, **more)
        self.assertIn(done.returncode, (0, 1, 3), done.stderr)
        document = json.loads(done.stdout)
        self.assertEqual(document["rows"], report("cse", self.out)["rows"])
        return {**document, "code": done.returncode, "stderr": done.stderr}

    def start(self, *options):
        runner = subprocess.Popen([CLRLENS, "experiment", self.plan, "-o", self.out, *options],
                                  env=ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.addCleanup(runner.wait)
        self.addCleanup(runner.kill)
        return runner

    def hold(self, mask):
        """Makes the timing of the mask hang, for as long as the file is there."""
        (self.folder / "held").unlink(missing_ok=True)
        return self.write(f"hold-{mask:x}", "")

    def held(self):
        """The process that hangs, once there is one."""
        wait_until((self.folder / "held").exists, "the held launch")
        return int((self.folder / "held").read_text())

    def launches(self, purpose="time"):
        """(mask, host, how) of each launch, in order."""
        path = self.folder / "launches.txt"
        lines = [line.split() for line in path.read_text().splitlines()] if path.exists() else []
        return [(int(mask, 16), host, how) for kind, mask, host, how in lines if kind == purpose]

    def timings(self):
        return Counter(mask for mask, _, _ in self.launches())


class SearchTest(StandIn, FileTest):
    pass


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] == "Z"
    except OSError:
        return True
