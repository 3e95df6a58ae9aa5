"""Times the ETL reader on large files shaped like WPR's CPU profile, and prints Markdown.

Linux cannot record an ETL, and Microsoft's readers do not run on it, so the files are written here
and there is no peer. One block of 1.7 s is written once and then repeated at later times."""
import os
import random
import struct
import zipfile
from pathlib import Path
from typing import NamedTuple

from tests.speed.bench_nettrace import FOLDER, measure
from tests.support.cli import CLRLENS, CORPUS, report
from tests.support.etl import KERNEL_BASE, RUNTIME, THREAD, Etl, wide

CPUS, THREADS, METHODS, STACKS = 8, 24, 2000, 3000
# The fourth byte of a time numbers its block. These two values occur nowhere else, so the places
# where two writings differ are the places to change, in a compressed buffer too.
MARKERS = (0xFD, 0xFE)
BASE = 200


def plain(number: int) -> int:
    """A number that grows with the given one, and has no byte that is a marker."""
    return sum(number // BASE ** place % BASE << 8 * place for place in range(4))


class Block(Etl):
    marker = 0

    def ticks(self, time: int) -> int:
        return 1 << 32 | self.marker << 24 | plain(time)


def method_start(number: int) -> int:
    return 0x7A0000000000 + (plain(number) << 8)


def busy_block(compressed: bool, sampled: bool, marker: int) -> list[bytes]:
    """Samples and context switches, both with stacks by key, among events of the runtime."""
    block, choose = Block(compressed=compressed, cpus=CPUS), random.Random(1)
    block.marker = marker
    stacks = [[method_start(choose.randrange(METHODS if depth < 8 else 3) + depth) + 16 for depth in range(30)]
              for _ in range(STACKS)]
    in_kernel = [KERNEL_BASE + plain(100 * depth) for depth in range(12)]
    for cpu in range(CPUS):
        running = 0
        for millisecond in range(1680):
            time, tid = millisecond * 4700 + cpu, 100 + cpu * 3 + choose.randrange(3)
            stack = min(choose.randrange(STACKS), choose.randrange(STACKS))
            key = KERNEL_BASE + (plain(stack + 1) << 8)
            block.switch(time, running, tid, cpu=cpu).use_key(time, time, 40, tid, KERNEL_BASE, True, cpu)
            block.use_key(time + 20, time, 40, tid, key, cpu=cpu)
            block.perfinfo(time + 40, THREAD, 50, struct.pack("<II", tid, 0), cpu)
            running = tid
            if sampled and millisecond % 2:
                block.sample(time + 900, 40, tid, stacks[stack][:1], stack=False, cpu=cpu)
                block.use_key(time + 920, time + 900, 40, tid, key, cpu=cpu)
            elif sampled:
                block.sample(time + 900, 0, 0, in_kernel[:1], stack=False, cpu=cpu)
            if millisecond % 4 == 0:
                block.modern(time + 2000, RUNTIME, 10, struct.pack("<IIHQQ", plain(choose.randrange(99999)), 0, 0, 0, key) +
                             wide(f"Game.Type{stack}") + bytes(12), 40, tid, cpu=cpu)
    for stack, frames in enumerate(stacks):
        block.define_key(7_950_000 + stack, KERNEL_BASE + (plain(stack + 1) << 8), frames, cpu=stack % CPUS)
    return block.define_key(7_990_000, KERNEL_BASE, in_kernel).buffers()


class Pattern(NamedTuple):
    data: bytearray
    places: list[int]
    buffers: int


def pattern(compressed: bool, sampled: bool) -> Pattern:
    first, second = (busy_block(compressed, sampled, marker) for marker in MARKERS)
    data = b"".join(first)
    places = [at for at, pair in enumerate(zip(data, b"".join(second), strict=True)) if pair[0] != pair[1]]
    return Pattern(bytearray(data), places, len(first))


def write(name: str, compressed: bool, blocks: list[Pattern]) -> Path:
    start = Block(compressed=compressed, cpus=CPUS).process(40, "game.exe").interval(0, 10000, "Timer")
    start.image(0, "ntoskrnl.exe", KERNEL_BASE, 1 << 24)
    for thread in range(THREADS):
        start.thread(40, 100 + thread)
    for number in range(METHODS + 30):
        start.method(0, 40, f"Game.System{number % 50}", f"Update{number}", method_start(number), 0x100)
    opening = start.buffers()
    path = FOLDER / name
    with path.open("wb") as out:
        out.write(start.first_buffer(1 + len(opening) + sum(block.buffers for block in blocks)))
        out.writelines(opening)
        for number, block in enumerate(blocks, 1):
            for at in block.places:
                block.data[at] = number
            out.write(block.data)
    return path


def row(label: str, path: Path) -> None:
    document = report("info", path)
    facts = document["inputs"][0]
    assert not facts["truncated"] and not any(w["id"].startswith("etl.") for w in document["warnings"])
    os.sync()
    result = measure([CLRLENS, "cost", path], 5)
    print(f"| {label} | {facts['bytes'] / 1e6:,.0f} | {facts['events']:,} | {facts['samples']:,} | {result.seconds:.2f} "
          f"| {facts['bytes'] / 1e6 / result.seconds:,.0f} | {result.mebibytes:.0f} |", flush=True)


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    print("| ETL | Unpacked, MB | Events | Samples | Time, s | MB/s | Memory, MiB |\n|---|--:|--:|--:|--:|--:|--:|")
    sampled, unsampled, packed = pattern(False, True), pattern(False, False), pattern(True, True)
    for label, compressed, blocks in [("plain", False, [sampled] * 25),
                                      ("ten times as long, with the same samples", False, [sampled] * 25 + [unsampled] * 225),
                                      ("ten times as long", False, [sampled] * 250),
                                      ("the same, compressed", True, [packed] * 250)]:
        path = write("large.etl", compressed, blocks)
        row(label, path)
    with zipfile.ZipFile(FOLDER / "large.etl.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.write(path, path.name)
    row("the same, compressed and zipped", FOLDER / "large.etl.zip")
    for name in ("large.etl", "large.etl.zip"):
        (FOLDER / name).unlink()
    for name in ("net.4.5.2.x64.etl.zip", "TraceLoggingTester.etl.gz") if CORPUS else ():
        row(f"real: {name}", CORPUS / "etl" / name)


if __name__ == "__main__":
    main()
