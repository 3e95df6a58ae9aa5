"""Runs every loader and analysis at a usual size and at ten times that, and prints Markdown.

usage: bench_scale.py [WORD]    only the rows that hold the word"""
import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Callable, NamedTuple, Union

from tests.speed import scale_inputs as inputs
from tests.speed.bench_nettrace import FOLDER, large_trace, measure
from tests.support.cli import BUILD, CLRLENS, report
from tests.support.nettrace import repeat

LAB = FOLDER / "scale"
Writer = Callable[..., Union[str, bytes]]


@functools.cache
def file_of(writer: Writer, count: int, *seed: int) -> Path:
    path = LAB / "-".join(map(str, (writer.__name__, count, *seed)))
    if not path.exists():
        content = writer(count, *seed)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


class Case(NamedTuple):
    label: str
    count: int
    unit: str
    words: Callable[[int], list[object]]


def one(command: str, writer: Writer) -> Callable[[int], list[object]]:
    return lambda count: [*command.split(), file_of(writer, count)]


def pair(command: str, writer: Writer) -> Callable[[int], list[object]]:
    return lambda count: [*command.split(), file_of(writer, count, 1), "--base", file_of(writer, count)]


def many(command: str, writer: Writer, size: int) -> Callable[[int], list[object]]:
    return lambda count: [*command.split(), *(file_of(writer, size, seed) for seed in range(count))]


def two_sides(count: int) -> list[object]:
    paths = many("", inputs.trace, 1000)(count)
    return ["explain", *paths[1::2], *(word for path in paths[::2] for word in ("--base", path))]


CASES = [
    Case("nettrace, `cost`", 20_000, "stacks", one("cost", inputs.trace)),
    Case("The overview", 20_000, "stacks", one("overview", inputs.trace)),
    Case("`coverage --base`", 20_000, "stacks", pair("coverage", inputs.trace)),
    Case("`cost --base`", 20_000, "stacks", pair("cost", inputs.trace)),
    Case("`explain`", 20_000, "stacks", pair("explain", inputs.trace)),
    Case("`method`", 20_000, "stacks", pair("method Step1(", inputs.trace)),
    Case("`events`, all listed", 20_000, "events", one("events --event * --top 0", inputs.trace)),
    Case("`cost --interval`", 10_000, "intervals", one("cost --interval Frame", inputs.marks)),
    Case("`heap`", 100_000, "objects", one("heap", inputs.heap)),
    Case("`counters`", 10_000, "values", one("counters", inputs.counters)),
    Case("Folded, `cost`", 100_000, "stacks", one("cost", inputs.folded)),
    Case("`cost --tree`, all as JSON", 100_000, "stacks", one("cost --tree --format json", inputs.folded)),
    Case("`cost --callers`", 100_000, "stacks", one("cost --callers Step1", inputs.folded)),
    Case("`cost --format pprof`", 100_000, "stacks", one("cost --format pprof", inputs.folded)),
    Case("perf script", 20_000, "samples", one("cost", inputs.perf_script)),
    Case("`hardware`", 20_000, "samples", one("hardware", inputs.perf_script)),
    Case("PerfView XML", 20_000, "samples", one("cost", inputs.perfview_xml)),
    Case("PerfView JSON", 20_000, "samples", one("cost", inputs.perfview_json)),
    Case("PerfView CSV", 20_000, "rows", one("cost", inputs.perfview_csv)),
    Case("xperf dump", 20_000, "samples", one("cost", inputs.xperf_dumper)),
    Case("xperf profile", 20_000, "rows", one("cost", inputs.xperf_profile)),
    Case("WPA", 20_000, "rows", one("cost", inputs.wpa)),
    Case("instructions-retired-explorer", 10_000, "rows", one("cost", inputs.instructions_retired)),
    Case("Linker map, `symbols`", 50_000, "symbols", one("symbols", inputs.linker_map)),
    Case("`bench --base`", 500, "cases", pair("bench", inputs.report)),
    Case("`pgo --base`, text dumps", 10_000, "methods", pair("pgo", inputs.profile)),
    Case("`cse`", 10_000, "experiments", one("cse", inputs.search)),
    Case("Timings", 10_000, "rows", one("info", inputs.timings)),
    Case("The overview", 50, "traces", many("overview", inputs.trace, 1000)),
    Case("`cost --replicates`", 50, "traces", many("cost --replicates", inputs.trace, 1000)),
    Case("`explain`", 50, "traces", two_sides),
    Case("`method`", 50, "traces", many("method Step1(", inputs.trace, 1000)),
    Case("`bench --history`", 50, "reports", many("bench --history", inputs.report, 20)),
    Case("`pgo`", 50, "profiles", many("pgo", inputs.profile, 200)),
]


def row(case: Case) -> None:
    usual, large = (measure([CLRLENS, *case.words(count)], 2) for count in (case.count, 10 * case.count))
    print(f"| {case.label} | {case.count:,} {case.unit} | {usual.seconds:.2f} | {large.seconds:.2f} "
          f"| {usual.mebibytes:.0f} | {large.mebibytes:.0f} | {cancel_delay(case)} |", flush=True)


def cancel_delay(case: Case) -> str:
    """The ms of processor time that the page takes, and the most that pass between Esc and its end."""
    words = [word for word in map(str, case.words(10 * case.count)) if word not in ("--format", "json", "pprof")]
    done = subprocess.run([BUILD / "tests/tools/cancel", "delay", *words], capture_output=True, text=True, check=True)
    return " | ".join(done.stdout.split())


def past_four_gigabytes() -> None:
    """Its counts must be whole multiples of those of the trace that it repeats."""
    times = 15
    path = repeat(large_trace(), times, LAB / "huge.nettrace")
    os.sync()
    facts, part = (report("info", trace)["inputs"][0] for trace in (path, large_trace()))
    assert facts["bytes"] > 2 ** 32 and all(facts[key] == times * part[key] for key in ("events", "samples"))
    result = measure([CLRLENS, "cost", path], 1)
    print(f"\n`cost` on a nettrace of {facts['bytes'] / 1e9:.2f} GB with {facts['samples']:,} samples: "
          f"{result.seconds:.1f} s and {result.mebibytes:.0f} MiB.")
    path.unlink()


def main(word: str = "") -> None:
    LAB.mkdir(parents=True, exist_ok=True)
    print("| Job | Usual size | Time, s | Tenfold | Memory, MiB | Tenfold | Its page, ms | Esc, ms |\n"
          "|---|--:|--:|--:|--:|--:|--:|--:|")
    for case in CASES:
        if word in f"{case.label} {case.unit}":
            row(case)
    if not word:
        past_four_gigabytes()
        shutil.rmtree(LAB)


if __name__ == "__main__":
    main(*sys.argv[1:])
