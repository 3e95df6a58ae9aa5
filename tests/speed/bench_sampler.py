"""Compares collect's samplers with perf, and times how much they slow a program. Prints Markdown.

It needs root, perf, wrk and a quiet machine. PARTS=overlap or PARTS=slowdown runs one half.
"""
import contextlib
import os
import re
import signal
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Callable, Iterator, Sequence

from tests.speed.bench_nettrace import dotnet_trace
from tests.support import dotnet
from tests.support.cli import CLRLENS, report
from tests.support.sampling import without_root

SECONDS = float(os.environ.get("SECONDS_EACH", 6))
ROUNDS = int(os.environ.get("ROUNDS", 7))
WARMUP, WINDOW = 5, 1
# perf reads a perf map only for code that is mapped once.
FOR_PERF = {"DOTNET_PerfMapEnabled": "3", "DOTNET_EnableWriteXorExecute": "0"}


@contextlib.contextmanager
def running(command: Sequence[object], env: dict[str, str] | None = None, stop: int = signal.SIGKILL,
            **options: object) -> Iterator[subprocess.Popen]:
    with subprocess.Popen(list(map(str, command)), env={**os.environ, **(env or {})}, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(stop)
            process.communicate()
            for name in ("perf", "perfinfo") if env == FOR_PERF else ():
                Path(f"/tmp/{name}-{process.pid}.map").unlink(missing_ok=True)


def load_command(server: subprocess.Popen) -> Callable[[float], list[str]]:
    url = server.stdout.readline().split()[1]
    return lambda seconds: ["wrk", "-t1", "-c8", f"-d{seconds:.0f}s", f"{url}/prices/50"]


def self_shares(trace: Path) -> Counter:
    """perf spells parameters otherwise, picks other aliases in the C library, and tells stubs apart."""
    shares: Counter = Counter()
    for row in report("cost", trace, "--top", 0)["rows"]:
        name = "libc" if row["module"] == "libc.so.6" else re.sub(r"\(.*|(?<=^stub) .*|unresolved in ", "", row["name"])
        shares[name] += row["self_share"]
    return shares


def by_perf(pid: int, folder: Path, *scope: str) -> tuple[Counter, Counter]:
    """With the kernel's functions, and with their time given to the code that entered the kernel."""
    data, whole, folded = folder / "perf.data", folder / "whole.txt", folder / "folded.txt"
    subprocess.run(["perf", "record", "-q", "-N", "-g", "-e", "cpu-clock", "-F", "999", *scope, "-o", data,
                    "--", "sleep", str(SECONDS)], check=True)
    text = subprocess.run(["perf", "script", "-f", "--no-inline", "--pid", str(pid), "-i", data], check=True,
                          capture_output=True).stdout
    whole.write_bytes(text)
    folded.write_bytes(re.sub(rb"(?m)^\tffff[0-9a-f]{12} .*\n", b"", text))
    return self_shares(whole), self_shares(folded)


def by_clrlens(pid: int, folder: Path, sampler: str, clrlens: Path = CLRLENS, seconds: float = SECONDS,
               profile: str = "cpu", **options: object) -> Counter:
    trace = folder / f"{sampler}.nettrace"
    trace.unlink(missing_ok=True)
    subprocess.run([clrlens, "collect", "--pid", str(pid), "--sampler", sampler, "--duration", f"{seconds}s",
                    "--profile", profile, "-o", trace], check=True, capture_output=True, **options)
    return self_shares(trace)


def print_overlaps(name: str, pid: int, folder: Path, clrlens: Path = CLRLENS, **options: object) -> None:
    """All recordings are of one process, in turns, so that the JIT's choices are the same. The reference is `perf -a`,
    since the timers of `perf -p` add time to each thread switch."""
    time.sleep(1)
    by_clrlens(pid, folder, "kernel", clrlens, WARMUP, "default", **options)  # a first session makes the runtime compile code
    first = by_perf(pid, folder, "-a")
    kernel, ptrace = (by_clrlens(pid, folder, sampler, clrlens, **options) for sampler in ("kernel", "ptrace"))
    usual = by_clrlens(pid, folder, "kernel", clrlens, profile="default", **options)
    second = by_perf(pid, folder, "-a")
    of_threads, _ = by_perf(pid, folder, "-p", str(pid))
    runtime = by_clrlens(pid, folder, "runtime", clrlens, 2, **options)

    def with_perf(shares: Counter, form: int) -> float:
        return statistics.mean(sum((shares & perf[form]).values()) for perf in (first, second))
    overlaps = [sum((first[0] & second[0]).values()), with_perf(of_threads, 0), with_perf(kernel, 0), with_perf(usual, 0),
                sum((first[1] & second[1]).values()), with_perf(ptrace, 1), with_perf(runtime, 1)]
    print(f"| {name} | " + " | ".join(f"{overlap:.1%}" for overlap in overlaps) + " |", flush=True)


def overlap(folder: Path) -> None:
    sampled, orders, web = map(dotnet.build, ("tests/dotnet/Sampled", "samples/workloads/JsonOrders", "tests/dotnet/StockWeb"))
    print("| Overlap with perf -a | perf -a again | perf -p | kernel | kernel, default events | perf -a again, no kernel frames "
          "| ptrace | runtime |\n|---|--:|--:|--:|--:|--:|--:|--:|")
    with running(["dotnet", sampled, "mixed", 600], FOR_PERF) as target:
        print_overlaps("Finely mixed methods", target.pid, folder)
    clrlens, program, options = without_root(folder, sampled)
    with running(["dotnet", program, "mixed", 600], FOR_PERF, **options) as target:
        print_overlaps("The same, without root", target.pid, folder, clrlens, **options)
    with running(["dotnet", orders, 600], FOR_PERF) as target:
        print_overlaps("JsonOrders", target.pid, folder)
    with running(["dotnet", web], FOR_PERF, cwd=web.parent) as server, running(load_command(server)(600)):
        time.sleep(WARMUP)
        print_overlaps("ASP.NET Core service", server.pid, folder)


def print_slowdowns(name: str, pid: int, folder: Path, rate: Callable[[], float], clrlens: Path, user: dict) -> None:
    """Each recorder's window lies between two without one, since the machine's speed drifts."""
    trace = folder / "timed.nettrace"

    def collect(sampler: str, profile: str = "cpu") -> list[object]:
        return [clrlens, "collect", "--pid", pid, "--sampler", sampler, "--profile", profile, "-o", trace]
    perf = ["perf", "record", "-q", "-N", "-B", "-g", "-e", "cpu-clock", "-F", 999, "-o", trace]
    recorders = [(collect("kernel"), {}), (collect("kernel"), user), (collect("ptrace"), {}), (collect("kernel", "default"), {}),
                 ([*perf, "-a"], {}), ([*perf, "-p", pid], {}), ([dotnet_trace(), "collect", "--process-id", pid, "-o", trace], {})]
    slowdowns: list[list[float]] = [[] for _ in recorders]
    before = rate()
    for _ in range(ROUNDS):
        for (command, options), found in zip(recorders, slowdowns):
            trace.unlink(missing_ok=True)
            with running(command, stop=signal.SIGINT, stderr=subprocess.DEVNULL, **options) as recorder:
                while not any(folder.glob("timed.nettrace*")):
                    assert recorder.poll() is None, command
                    time.sleep(0.01)
                time.sleep(0.3)
                during = rate()
            after = rate()
            found.append((before + after) / 2 / during - 1)
            before = after
    quartiles = [statistics.quantiles(found) for found in slowdowns]
    print(f"| {name} | " + " | ".join(f"{median:.1%} ({low:.1%} to {high:.1%})" for low, median, high in quartiles) + " |", flush=True)


def rounds_per_second(target: subprocess.Popen) -> float:
    def ask() -> tuple[int, float]:
        print(file=target.stdin, flush=True)
        return int(target.stdout.readline()), time.perf_counter()
    rounds, started = ask()
    time.sleep(WINDOW / 2)
    later_rounds, ended = ask()
    return (later_rounds - rounds) / (ended - started)


def requests_per_second(command: list[str]) -> float:
    return float(re.search(r"Requests/sec: *(\S+)", subprocess.run(command, capture_output=True, text=True).stdout)[1])


def slowdown(folder: Path) -> None:
    sampled, web = map(dotnet.build, ("tests/dotnet/Sampled", "tests/dotnet/StockWeb"))
    print("\n| Slowdown: median (quartiles) | kernel | kernel, no root | ptrace | kernel, default events | perf -a | perf -p "
          "| dotnet-trace |\n|---|--:|--:|--:|--:|--:|--:|--:|")
    clrlens, program, user = without_root(folder, sampled)
    with running(["dotnet", program, "json", 600, "ask"], **user) as target:
        target.stdout.readline()
        time.sleep(WARMUP)
        print_slowdowns("JSON on one thread", target.pid, folder, lambda: rounds_per_second(target), clrlens, user)
    clrlens, program, user = without_root(folder, web)
    with running(["dotnet", program], **{**user, "cwd": program.parent}) as server:
        load = load_command(server)
        requests_per_second(load(2 * WARMUP))
        print_slowdowns("ASP.NET Core service, every core busy", server.pid, folder,
                        lambda: requests_per_second(load(3 * WINDOW)), clrlens, user)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="clrlens-bench-") as scratch:
        os.environ.update(TMPDIR=scratch, CLRLENS_SOCKET_DIR=scratch)
        for part in (overlap, slowdown):
            if part.__name__ in os.environ.get("PARTS", part.__name__):
                part(Path(scratch))
