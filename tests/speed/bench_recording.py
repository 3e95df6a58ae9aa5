"""Times how much collect's default slows the JSON endpoints of Shop. Prints Markdown.

It needs wrk and a quiet machine. RECORDINGS='--profile gc;--sampler none' times other options.
"""
import os
import re
import signal
import statistics
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator, NamedTuple

from tests.speed.bench_sampler import running
from tests.support import shop
from tests.support.cli import CLRLENS

ROUNDS = int(os.environ.get("ROUNDS", 12))
RECORDINGS = os.environ.get("RECORDINGS", "--profile default").split(";")
ENDPOINTS = os.environ.get("ENDPOINTS", "/search?q=oak /products/17").split()
WARMUP, WINDOW = 6, 2


class Window(NamedTuple):
    seconds: float  # these two are for each request
    cpu_seconds: float


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def load(service: shop.Shop, endpoint: str, seconds: int) -> Window:
    """Enough clients to keep every core busy, so that the recorder's own work counts too."""
    before = cpu_seconds(service.pid)
    output = subprocess.run(["wrk", "-t1", "-c16", f"-d{seconds}s", service.address + endpoint],
                            capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in output, output
    return Window(1 / float(re.search(r"Requests/sec: *(\S+)", output)[1]),
                  (cpu_seconds(service.pid) - before) / int(re.search(r"(\d+) requests in", output)[1]))


@contextmanager
def recording(service: shop.Shop, options: str, folder: Path) -> Iterator[None]:
    trace = folder / "timed.nettrace"
    with running([CLRLENS, "collect", "--pid", service.pid, "-o", trace, *options.split()], stop=signal.SIGINT,
                 stderr=subprocess.DEVNULL) as recorder:
        while not any(path.stat().st_size for path in folder.glob("timed.nettrace*")):
            assert recorder.poll() is None, options
            time.sleep(0.01)
        time.sleep(0.2)
        yield
    trace.unlink()


def print_row(service: shop.Shop, endpoint: str, options: str, folder: Path) -> None:
    """Each recorded window lies between two that are not, since the machine's speed drifts."""
    with recording(service, options, folder):  # the code that writes events must be optimised too
        load(service, endpoint, WARMUP)
    load(service, endpoint, WINDOW)
    plain, slowdowns, added = [load(service, endpoint, WINDOW)], [], []
    for _ in range(ROUNDS):
        with recording(service, options, folder):
            during = load(service, endpoint, WINDOW)
        plain.append(load(service, endpoint, WINDOW))
        around = Window(*map(statistics.mean, zip(*plain[-2:])))
        slowdowns.append(during.seconds / around.seconds - 1)
        added.append(during.cpu_seconds - around.cpu_seconds)
    low, median, high = statistics.quantiles(slowdowns)
    print(f"| {endpoint} | {options} | {1e6 * statistics.median(window.cpu_seconds for window in plain):.0f} "
          f"| {1e6 * statistics.median(added):.1f} | {median:.1%} ({low:.1%} to {high:.1%}) |", flush=True)


if __name__ == "__main__":
    print("| Endpoint | Recording | CPU a request, us | Added, us | Slowdown: median (quartiles) |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory(prefix="clrlens-bench-") as scratch:
        os.environ.update(TMPDIR=scratch, CLRLENS_SOCKET_DIR=scratch)
        with shop.serve() as served:
            for path in ENDPOINTS:
                for chosen in RECORDINGS:
                    print_row(served, path, chosen, Path(scratch))
