"""Times clrlens beside dotnet-trace and TraceEvent on one machine, and prints Markdown.

PARTS=ranking, peers or keys runs one part.
"""
import gzip
import os
import statistics
import subprocess
import time
from pathlib import Path
from typing import NamedTuple, Sequence

from tests.support import dotnet
from tests.support.cli import BUILD, CLRLENS, SAMPLES, report
from tests.support.nettrace import Trace, repeat
from tests.support.pty_session import PtySession

FOLDER = BUILD / "bench"
UP, DOWN, RIGHT = b"\x1bOA", b"\x1bOB", b"\x1bOC"


class Measure(NamedTuple):
    seconds: float
    mebibytes: float


def timed(command: Sequence[object]) -> Measure:
    started = time.perf_counter()
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *map(str, command)], text=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert done.returncode in (0, 1, 3), done.stderr  # a verdict is no error
    return Measure(time.perf_counter() - started, int(done.stderr.split()[-1]) / 1024)


def medians(results: Sequence[Measure]) -> Measure:
    return Measure(*map(statistics.median, zip(*results)))


def measure(command: Sequence[object], runs: int) -> Measure:
    """The medians of whole processes, after one run that warms the page cache."""
    timed(command)
    return medians([timed(command) for _ in range(runs)])


def large_trace() -> Path:
    path = FOLDER / "large.nettrace"
    if not path.exists():
        partial = path.with_suffix(".partial")
        dotnet.record(dotnet.build("samples/workloads/ManyThreads"), partial, partial, 295)
        partial.rename(path)
    return path


def many_methods() -> Path:
    trace = Trace().started().module(1, "App")
    for n in range(100_000):
        trace.listed(n + 1, f"Company.Area{n % 97}.Widget{n % 1009}.Handle{n}(int32,class System.String)", 0x10000 + 0x100 * n)
    path = FOLDER / "methods.nettrace"
    path.write_bytes(trace.rundown_done().end())
    return path


def key_times(trace: Path, steps: Sequence[tuple[str, bytes]]) -> dict[str, float]:
    """For each named key, the median ms from sending it to the last byte of the new screen."""
    times: dict[str, list[float]] = {}
    for _ in range(5):
        session = PtySession(trace)
        session.read_until(b"q quit")
        for name, keys in steps:
            started = time.monotonic()
            if session.press(keys) and name:
                times.setdefault(name, []).append(1000 * (session.last_byte - started))
        session.close()
    return {name: statistics.median(values) for name, values in times.items()}


def dotnet_trace() -> Path:
    return dotnet.tool("dotnet-trace")


def rank(large: Path) -> None:
    """In turns, since a shared machine's speed drifts."""
    facts = report("info", large)["inputs"][0]
    print(f"{facts['bytes'] / 1e6:.0f} MB, {facts['events']:,} events, {facts['samples']:,} samples\n")
    ours = {"clrlens cost": [CLRLENS, "cost", large],
            "The same on one thread": ["env", "CLRLENS_THREADS=1", CLRLENS, "cost", large],
            "clrlens overview": [CLRLENS, "overview", large],
            "Two such traces, cost --base": [CLRLENS, "cost", large, "--base", large],
            "Two on one thread": ["env", "CLRLENS_THREADS=1", CLRLENS, "cost", large, "--base", large]}
    turns: dict[str, list[Measure]] = {}
    for _ in range(2):
        for name, command in ours.items():
            turns.setdefault(name, []).append(measure(command, 5))
        turns.setdefault("dotnet-trace report topN", []).append(timed([dotnet_trace(), "report", large, "topN"]))
    results = {name: medians(found) for name, found in turns.items()}
    print("| Program | Time, s | Memory, MiB | Time, against the ranking |\n|---|--:|--:|--:|")
    for name, result in results.items():
        print(f"| {name} | {result.seconds:.3f} | {result.mebibytes:.0f} "
              f"| {result.seconds / results['clrlens cost'].seconds:.2f} |", flush=True)


def compare(large: Path) -> None:
    tool = dotnet_trace()
    small = FOLDER / "small.nettrace"
    small.write_bytes(gzip.decompress((SAMPLES / "json-default.nettrace.gz").read_bytes()))
    oracle = dotnet.build("tests/dotnet/Oracle")

    print("\n| Trace | Program | Time, s | Memory, MiB | Time, against clrlens |\n|---|---|--:|--:|--:|")
    ours = {}
    for trace in (large, small):
        facts = report("info", trace)["inputs"][0]
        label = f"{facts['bytes'] / 1e6:.1f} MB, {facts['events']:,} events, {facts['samples']:,} samples"
        ours[trace] = measure([CLRLENS, "cost", trace], 9)
        results = {"clrlens cost": ours[trace], "TraceEvent, bare pass": measure(["dotnet", oracle, "count", trace], 3)}
        if trace == small:
            results["dotnet-trace report topN"] = measure([tool, "report", trace, "topN"], 3)
        for name, result in results.items():
            print(f"| {label} | {name} | {result.seconds:.3f} | {result.mebibytes:.0f} "
                  f"| {result.seconds / ours[trace].seconds:.1f} |", flush=True)
            label = ""
    huge = repeat(large, 10, FOLDER / "tenfold.nettrace")
    os.sync()
    # In turns, since a shared machine's speed drifts by more than the margin that is looked for.
    turns = [(measure([CLRLENS, "cost", large], 5), measure([CLRLENS, "cost", huge], 1)) for _ in range(5)]
    seconds = statistics.median(ten.seconds for _, ten in turns)
    ratio = statistics.median(ten.seconds / one.seconds for one, ten in turns)
    print(f"| the first, ten times over | clrlens cost | {seconds:.3f} | {turns[0][1].mebibytes:.0f} "
          f"| {ratio:.1f} |")
    huge.unlink()


def cancel_time(large: Path) -> float:
    """The most ms from Esc to the screen of before, while all events are being grouped."""
    times = []
    for wait in (0.02, 0.15, 0.3, 0.45, 0.6):
        session = PtySession(large)
        session.read_until(b"q quit")
        session.press(b"7athread")
        os.write(session.master, b"\r")
        time.sleep(wait)
        started = time.monotonic()
        os.write(session.master, b"\x1b")
        session.read_until(b"Cancelled")
        times.append(1000 * (session.last_byte - started))
        session.close()
    return max(times)


def explore(large: Path) -> None:
    print("\n| Screen | Key | To the redrawn screen, ms |\n|---|---|--:|")
    cost = [("open Cost", b"3"), ("raw samples", b"r"), ("cursor down", DOWN), ("callers", b"c"),
            ("top-down tree", b"t"), ("hottest path", b"e"), ("bottom-up tree", b"U"), ("flame graph", b"f"),
            ("walk the flame graph", UP), ("", b"T"), ("move the time range", RIGHT), ("", b"\r"),
            ("back to the list", b"f"), ("group", b"a"), ("open Coverage", b"2")]
    methods = [("open Coverage", b"2"), ("page down", b" "), ("", b"\\"), ("filter, each letter", b"w"),
               ("filter, each letter", b"i"), ("filter, each letter", b"d"), ("", b"\r"), ("sort", b"<")]
    events = [("", b"7"), ("list all events", b"."), ("filter them", b":filter north\r"),
              ("a filter that keeps most", b":filter exception\r")]
    print(f"| all its events | Esc, at worst | {cancel_time(large):.0f} |")
    for label, trace, steps in [("", large, events), ("the large trace", large, cost),
                                ("100,000 methods", many_methods(), methods)]:
        for name, milliseconds in key_times(trace, steps).items():
            print(f"| {label} | {name} | {milliseconds:.0f} |", flush=True)
            label = ""


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    for part, run_part in {"ranking": rank, "peers": compare, "keys": explore}.items():
        if part in os.environ.get("PARTS", part):
            run_part(large_trace())
