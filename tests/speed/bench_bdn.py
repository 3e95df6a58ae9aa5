"""Times `clrlens bench` on 5,000 cases a side, beside cJSON only parsing the same files.

usage: bench_bdn.py [--cpu]    run `make test-programs` first; --cpu gives CPU time, not wall time
"""
import gzip
import json
import math
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from tests.support.bdn import quantile
from tests.support.cli import BUILD, CLRLENS, SAMPLES

CLASSES, CASES_EACH, ROUNDS, TARGET = 100, 50, 5, 2.0
Json = dict[str, Any]


def one_launch(template: Json, kind: str, size: int, full: bool, draw: random.Random) -> Json:
    """A recorded case cut to its first launch, under a new name and with new times."""
    rows = [row for row in template["Measurements"] if row["LaunchIndex"] == 1]
    level = 100 * (1 + size) * math.exp(draw.gauss(0, 0.03))
    values = [level * math.exp(draw.gauss(0, 0.01))
              for row in rows if row["IterationStage"] == "Result"]
    case = {**template, "DisplayInfo": f"{kind}.Total: DefaultJob [Count={size}]", "Type": kind,
            "Parameters": f"Count={size}", "FullName": f"Shop.{kind}.Total(Count: {size})",
            "Measurements": rows,
            "Statistics": {**template["Statistics"], "OriginalValues": values, "N": len(values),
                           "Min": min(values), "Q1": quantile(values, 0.25), "Max": max(values),
                           "Median": statistics.median(values), "Mean": statistics.fmean(values)}}
    if not full:
        del case["Measurements"], case["Metrics"]
    return case


def write_side(folder: Path, full: bool) -> None:
    recorded = json.loads(gzip.decompress((SAMPLES / "bench/orders-before.json.gz").read_bytes()))
    draw = random.Random(folder.name)
    folder.mkdir(parents=True)
    for number in range(CLASSES):
        cases = [one_launch(recorded["Benchmarks"][0], f"Orders{number}", size, full, draw)
                 for size in range(CASES_EACH)]
        (folder / f"Orders{number}.json").write_text(
            json.dumps({**recorded, "Benchmarks": cases}, separators=(",", ":")))


def now() -> float:
    if "--cpu" not in sys.argv:
        return time.perf_counter()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command: list[Any]) -> tuple[float, bytes]:
    started = now()
    done = subprocess.run(command, capture_output=True)
    if done.returncode not in (0, 1, 3):
        sys.exit(f"{command[0]} failed: {done.stderr.decode()}")
    return now() - started, done.stdout


def compare(folder: Path, label: str, output: str) -> bool:
    files = sorted(folder.glob("*/*.json"))
    ours, theirs = [], []
    for _ in range(ROUNDS):
        seconds, page = timed([CLRLENS, "bench", folder / "after", "--base", folder / "before",
                               "--format", output])
        ours.append(seconds)
        seconds, count = timed([BUILD / "tests/tools/cjson_parse", *files])
        theirs.append(seconds)
        if int(count) != 2 * CLASSES * CASES_EACH or b"5,000 benchmarks" not in page:
            sys.exit("a program did not read every case")
    ratio = min(ours) / min(theirs)
    megabytes = sum(file.stat().st_size for file in files) / 1e6
    print(f"| {label}, {megabytes:.0f} MB | {output} | {min(ours):.2f} s | {min(theirs):.2f} s "
          f"| {ratio:.2f} |")
    return ratio < TARGET


def main() -> int:
    print("| 5,000 cases a side | Output | clrlens bench | cJSON parse | Ratio |\n|---|---|--:|--:|--:|")
    met = True
    with tempfile.TemporaryDirectory(prefix="clrlens-bench-") as scratch:
        for label in ("full", "brief"):
            for side in ("before", "after"):
                write_side(Path(scratch, label, side), label == "full")
            for output in ("text", "json"):
                met &= compare(Path(scratch, label), f"{label} reports", output)
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
