"""Times the views of runtime events beside TraceEvent, on a 300 MB trace of a service."""
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from tests.speed.bench_nettrace import FOLDER, measure
from tests.support import dotnet, shop
from tests.support.cli import CLRLENS, report

SIZE = int(os.environ.get("MEGABYTES", "300")) * 1_000_000
PROVIDERS = ("Microsoft-Windows-DotNETRuntime:0xC0200034019:5,Microsoft.AspNetCore.Hosting:0:4,System.Net.Http:0:4,"
             "System.Threading.Tasks.TplEventSource:0x80:4")

# What clrlens runs, and the Oracle's modes: the first does the same work, and the others less.
PAIRS = [
    (["gc"], {"gc": "GCStats, with the triggering code", "pauses": "GCStats, with no stacks"}),
    (["cost", "--measure", "alloc"], {"alloc": "allocations by method", "types": "allocations by type, with no stacks"}),
]


def service_trace() -> Path:
    """The runtime's own file, with the default's providers, while Shop allocates and throws."""
    path = FOLDER / f"service-{SIZE // 1_000_000}.nettrace"
    if path.exists():
        return path
    partial = path.with_suffix(".partial")
    with tempfile.TemporaryDirectory() as scratch, shop.serve(
            "allocation", "exceptions", TMPDIR=scratch, DOTNET_EnableEventPipe="1", DOTNET_EventPipeConfig=PROVIDERS,
            DOTNET_EventPipeOutputPath=str(partial), DOTNET_EventPipeOutputStreaming="1") as service:
        generator = service.start_load(seconds=3600, clients=16)
        while partial.stat().st_size < SIZE and generator.poll() is None:
            time.sleep(0.2)
        generator.kill()
        generator.communicate()
    return partial.rename(path)


def check_agreement(oracle: Path, trace: Path) -> None:
    theirs = json.loads(subprocess.run(["dotnet", oracle, "pauses", trace], capture_output=True, check=True).stdout)
    ours = report("gc", trace)["summary"]
    assert ours["collections"] == theirs["collections"], (ours, theirs)
    print(f"{ours['collections']:,} collections; paused {ours['pause_ms']:.1f} ms, and by TraceEvent {theirs['pause_ms']:.1f} ms")
    theirs = json.loads(subprocess.run(["dotnet", oracle, "types", trace], capture_output=True, check=True).stdout)["self"]
    ours = {row["name"]: row["self"] for row in report("cost", trace, "--measure", "alloc", "--group", "label")["rows"]}
    assert ours.keys() == theirs.keys() and all(abs(ours[name] / theirs[name] - 1) < 1e-6 for name in ours), (ours, theirs)
    print(f"{sum(ours.values()) / 1e9:.1f} GB allocated; all {len(ours)} types agree with TraceEvent\n")


def time_once(command: list[object]) -> float:
    started = time.perf_counter()
    subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def compare(trace: Path) -> None:
    oracle = dotnet.build("tests/dotnet/Oracle")
    facts = report("info", trace)["inputs"][0]
    print(f"{facts['bytes'] / 1e6:.0f} MB, {facts['events']:,} events; ", end="")
    check_agreement(oracle, trace)
    print("| Program | Time, s | Time, against clrlens |\n|---|--:|--:|")
    for arguments, modes in PAIRS:
        ours = measure([CLRLENS, arguments[0], trace, *arguments[1:]], 5)
        print(f"| clrlens {' '.join(arguments)} ({ours.mebibytes:.0f} MiB) | {ours.seconds:.3f} | 1.0 |", flush=True)
        for mode, title in modes.items():
            seconds = time_once(["dotnet", oracle, mode, trace])
            print(f"| TraceEvent: {title} | {seconds:.1f} | {seconds / ours.seconds:.1f} |", flush=True)
    for command in ("cost", "overview", "requests"):
        ours = measure([CLRLENS, command, trace], 5)
        print(f"| clrlens {command} ({ours.mebibytes:.0f} MiB) | {ours.seconds:.3f} | |", flush=True)
    Path(f"{trace}.etlx").unlink(missing_ok=True)
    trace.with_suffix(".etlx").unlink(missing_ok=True)


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    compare(service_trace())
