"""Compares line shares with a stopwatch, and the hottest instruction with perf's. Prints Markdown.

It needs perf and a quiet machine, and takes under a minute once its programs are built.
"""
import os
import sys
import tempfile
from pathlib import Path

from tests.source.planted import HOT, PROJECT, collect, line_shares, perfs_samples_by_offset, samples_by_offset
from tests.support import dotnet

SECONDS = float(os.environ.get("SECONDS_EACH", 8))
MOST_POINTS = 3


def main() -> int:
    jitted, native = dotnet.build(PROJECT), dotnet.build_native(PROJECT)
    worst = 0.0
    with tempfile.TemporaryDirectory() as name:
        trace = Path(name, "lines.nettrace")
        print(f"| Code, sampler | {' | '.join(HOT)} | Largest error |\n|---|---|---|---|---|")
        for title, sampler, command in (("JIT", "kernel", ["dotnet", jitted]), ("JIT", "ptrace", ["dotnet", jitted]),
                                        ("NativeAOT", "kernel", [native])):
            timed = collect(trace, "--sampler", sampler, "--", *command, "cpu", SECONDS)
            pairs = list(zip(line_shares(trace), timed))
            error = max(100 * abs(ours - true) for ours, true in pairs)
            worst = max(worst, error)
            print(f"| {title}, {sampler} | {' | '.join(f'{ours:.1%} (timed {true:.1%})' for ours, true in pairs)} | {error:.1f} points |")
        sides = {"clrlens": samples_by_offset(trace), "perf": perfs_samples_by_offset(native, Path(name), SECONDS)}
    print("\n| NativeAOT's Work | Hottest instruction | Its share |\n|---|---|---|")
    for title, samples in sides.items():
        offset, count = samples.most_common(1)[0]
        print(f"| {title} | +{offset:#x} | {count / samples.total():.1%} |")
    return int(worst > MOST_POINTS or len({samples.most_common(1)[0][0] for samples in sides.values()}) > 1)


if __name__ == "__main__":
    sys.exit(main())
