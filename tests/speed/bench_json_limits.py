"""The memory for a 257 MB BenchmarkDotNet report, and how soon packed JSON that only repeats is refused."""
import gzip
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.speed.bench_bdn import one_launch
from tests.support.cli import CLRLENS, SAMPLES

REPORT_BYTES, MOST_MIB, MOST_SECONDS = 257_000_000, 300, 2.0
PACKED_BYTES = 473_000
OPENING = b'{"Title":"a","HostEnvironmentInfo":{},"Benchmarks":['
REPEATED = {"cases": (b"", b'{"Method":"a"},'), "numbers": (b'{"Method":"a","x":[', b"0,"),
            "nested lists": (b'{"Method":"a","x":[', b"[" * 20 + b"]" * 20 + b",")}


def write_report(path: Path) -> int:
    recorded = json.loads(gzip.decompress((SAMPLES / "bench/orders-before.json.gz").read_bytes()))
    draw = random.Random(1)
    count = 0
    with path.open("wb") as out:
        out.write(OPENING)
        while out.tell() < REPORT_BYTES:
            case = one_launch(recorded["Benchmarks"][0], f"Orders{count // 50}", count % 50, True, draw)
            out.write(b"," * (count > 0) + json.dumps(case, separators=(",", ":")).encode())
            count += 1
        out.write(b"]}")
    return count


def check(label: str, path: Path, code: int, words: str, most_seconds: float) -> bool:
    done = subprocess.run(["/usr/bin/time", "-f", "%e %M", CLRLENS, "bench", path], capture_output=True, text=True)
    seconds, kibibytes = map(float, done.stderr.split()[-2:])
    print(f"| {label} | {seconds:.2f} | {kibibytes / 1024:.0f} |")
    return (done.returncode == code and words in done.stdout + done.stderr
            and kibibytes / 1024 < MOST_MIB and seconds < most_seconds)


def main() -> int:
    print("| Input | Time, s | Memory, MiB |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory(prefix="clrlens-bench-") as scratch:
        path = Path(scratch, "report")
        count = write_report(path)
        met = check(f"A report of 257 MB, with {count:,} cases", path, 0, f"{count:,} cases", float("inf"))
        for name, (opening, item) in REPEATED.items():
            member = gzip.compress(item * ((32 << 20) // len(item)))
            path.write_bytes(gzip.compress(OPENING + opening) + member * -(-PACKED_BYTES // len(member)))
            met &= check(f"{path.stat().st_size // 1000} kB of gzip that repeats {name}, refused", path, 2, "limit", MOST_SECONDS)
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
