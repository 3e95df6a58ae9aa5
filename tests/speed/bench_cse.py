"""Times whole CSE searches, beside the same searches by release 0.1.0. Needs a quiet machine.

usage: bench_cse.py [CASE...]    a kernel of CseKernels, or bdn-MS for BenchmarkDotNet with iterations of MS
PEER names the release's program. Without it, the release is built from this repository's history.
"""
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from tests.support import dotnet
from tests.support.cli import BUILD, CLRLENS, ROOT

RELEASE, TARGET = "1dfa9a2", 1 / 3
Json = dict[str, Any]


def peer() -> Path:
    if "PEER" in os.environ:
        return Path(os.environ["PEER"])
    folder = BUILD / "release"
    folder.mkdir(exist_ok=True)
    tree = subprocess.run(["git", "-C", ROOT, "archive", RELEASE], check=True, capture_output=True).stdout
    subprocess.run(["tar", "-x", "-C", folder], input=tree, check=True)
    subprocess.run(["make", "-s", "-C", folder, "BUILD=build"], check=True)
    return folder / "build/clrlens"


def plan_of(case: str) -> Json:
    """Every setting that is not given here is the default."""
    if case.startswith("bdn-"):
        return {"budget": 6, "benchmarks": [
            {"project": "CseBench", "filter": "*Tiles*", "arguments": ["--iterationTime", case[len("bdn-"):]]}]}
    program = str(dotnet.build("samples/workloads/CseKernels"))
    return {"providers": "CseKernels:0xFFFFFFFF:5", "interval": "Steady",
            "benchmarks": [{"name": case, "command": ["dotnet", program, case]}]}


def search(program: Path, plan: Json) -> tuple[float, str]:
    """The seconds, builds included, and the outcome."""
    with tempfile.TemporaryDirectory(prefix="clrlens-bench-") as scratch:
        shutil.copytree(ROOT / "tests/dotnet/CseBench", Path(scratch, "CseBench"))
        Path(scratch, "plan.json").write_text(json.dumps({"experiment_plan": 1, "vary": "shim", **plan}))
        started = time.perf_counter()
        done = subprocess.run([program, "experiment", "plan.json", "-o", "results", "--format", "json"],
                              cwd=scratch, capture_output=True, text=True)
        seconds = time.perf_counter() - started
        if done.returncode:
            sys.exit(f"{program} failed: {done.stdout}{done.stderr}")
        if "KEEP" in os.environ:
            shutil.copytree(Path(scratch, "results"), tempfile.mkdtemp(dir=os.environ["KEEP"]),
                            ignore=shutil.ignore_patterns(".work"), dirs_exist_ok=True)
    summary = json.loads(done.stdout)["summary"]
    return seconds, f"{summary['outcome']}, {summary['ratio']:.3f}, {summary['timed']} masks"


def main() -> int:
    release = peer()
    print("| Search | clrlens | Outcome | 0.1.0 | Outcome | Ratio |\n|---|--:|---|--:|---|--:|", flush=True)
    met = True
    for case in sys.argv[1:] or ["tiles", "bdn-50", "bdn-250"]:
        plan = plan_of(case)
        (ours, our_outcome), (theirs, their_outcome) = search(CLRLENS, plan), search(release, plan)
        print(f"| {case} | {ours:.0f} s | {our_outcome} | {theirs:.0f} s | {their_outcome} | {ours / theirs:.2f} |",
              flush=True)
        met &= ours / theirs <= TARGET
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
