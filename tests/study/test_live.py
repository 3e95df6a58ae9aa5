"""The control program, freshly built and recorded with perf."""
import json
import os
import shutil
import subprocess
import unittest

from tests.support.cli import SAMPLES, FileTest, report


@unittest.skipUnless(shutil.which("perf"), "needs perf")
class ControlProgram(FileTest):
    def record(self, build, events, rounds, *workload):
        name = "-".join([*workload, str(build)])
        done = subprocess.run(["perf", "record", "-q", "-N", "-B", "--no-bpf-event", "--buildid-mmap", "-F", "1999", "-e", events, "-o", "perf.data",
                               f"{build}/control", *workload], cwd=self.folder, env={**os.environ, "CONTROL_ROUNDS": str(rounds)},
                              capture_output=True, text=True, stdin=subprocess.DEVNULL)
        if done.returncode:
            self.skipTest("perf record was refused: " + " ".join(done.stderr.split())[:120])
        self.write(name, subprocess.run(["perf", "script", "-i", "perf.data", "--show-mmap-events"], cwd=self.folder, capture_output=True, check=True).stdout)
        return {"path": name, "build": f"{build}/control"}

    def test_planted_shares_build_ids_and_a_software_counter(self):
        for build in range(4):
            (self.folder / str(build)).mkdir()
            subprocess.run(["cc", "-std=c99", "-pedantic-errors", "-O2", f"-DBUILD={build}", "-Wl,--build-id", "-o", self.folder / f"{build}/control",
                            SAMPLES / "workloads/control/control.c"], check=True)
        gate = {"command": "attribution", "hypothesis": "Planted.", "thread": "control", "from": 0, "to": "600s",
                "inputs": [self.record(build, "cpu-clock:u", 2500, "mix") for build in range(4)],
                "duty": {"center": "duty_work", "levels": [{"level": level, "inputs": [self.record(build, "cpu-clock:u", 700, "duty", str(level)) for build in range(2)]}
                                                           for level in (10, 45, 80)]},
                "memory": {"counter": "page-faults", "min-ratio": 1.5, **{side: self.record(0, "cpu-clock:u,page-faults/period=1/u", 1, "memory", word)
                                                                            for side, word in (("low", "near"), ("high", "far"))}}}
        gates = [{**gate, "name": name, "center": f"planted_{name}"} for name in ("large", "small")]
        rows = report("check", self.write("study.json", json.dumps({"study": 1, "gates": gates})))["rows"]
        lines = {(row["gate"], row["name"]): row for row in rows}
        for name in ("builds", "symbols", "scope", "share", "duty", "memory"):
            self.assertEqual(lines["large", name]["status"], "pass", lines["large", name]["reason"])
        self.assertEqual(lines["large", "symbols"]["reason"], "each trace matches its build's id")
        self.assertAlmostEqual(lines["large", "share"]["value"], 0.2, delta=0.04)
        self.assertEqual(lines["small", "share"]["status"], "fail")
