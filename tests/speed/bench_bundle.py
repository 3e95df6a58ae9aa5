"""Measures sealing and checking 1 GB beside tar, lz4 and sha256sum, and prints Markdown.

Files are streamed, and the rows differ in how many samples there are to judge."""
import json
import os
import random
import shutil
from pathlib import Path

from tests.speed.bench_etl import pattern, write
from tests.speed.bench_nettrace import FOLDER, large_trace, measure
from tests.support.cli import CLRLENS, SAMPLES, report
from tests.support.nettrace import repeat

LAB = FOLDER / "lab"
GATE = {"command": "cost", "hypothesis": "None: it is here to be measured.", "inputs": "trace", "replicates": True}


def symbols(path: Path, mebibytes: int) -> None:
    """Half of each block is noise, so that it packs about as a PDB does."""
    draw = random.Random(1)
    with path.open("wb") as out:
        for _ in range(mebibytes):
            out.write(draw.randbytes(1 << 19) + bytes(1 << 19))


def row(label: str, attached: list[str]) -> None:
    study, bundle = LAB / "study.json", FOLDER / "lab.bundle"
    study.write_text(json.dumps({"study": 1, "attach": attached, "gates": [GATE]}))
    size = sum(file.stat().st_size for file in LAB.iterdir())
    samples = report("check", study)["inputs"][0]["samples"]
    sealed = measure(["sh", "-c", 'rm -f "$2" && exec "$0" bundle "$1" -o "$2"', CLRLENS, study, bundle], 1)
    checked = measure([CLRLENS, "check", bundle], 1)
    peer = measure(["sh", "-c", 'sha256sum "$0"/* && tar c -C "$0" . | lz4 -qf - "$1" && sync "$1"', LAB, bundle], 1)
    print(f"| {label} | {size / 1e6:,.0f} | {samples:,} | {sealed.seconds:.1f} | {sealed.mebibytes:.0f} "
          f"| {checked.seconds:.1f} | {checked.mebibytes:.0f} | {peer.seconds:.1f} |", flush=True)
    bundle.unlink()
    for file in LAB.iterdir():
        file.unlink()


def main() -> None:
    shutil.rmtree(LAB, ignore_errors=True)
    LAB.mkdir(parents=True)
    print("| Study | Input, MB | Samples | bundle, s | MiB | check, s | MiB | sha256sum, tar and lz4, s |\n|---|--:|--:|--:|--:|--:|--:|--:|")
    shutil.copy(SAMPLES / "json-default.nettrace.gz", LAB / "trace")
    symbols(LAB / "symbols", 1000)
    row("a short trace with large symbols", ["symbols"])
    sampled, unsampled = pattern(False, True), pattern(False, False)
    for label, blocks in [("a long ETL, a tenth of it sampled", [sampled] * 25 + [unsampled] * 225), ("a long ETL, all sampled", [sampled] * 250)]:
        os.replace(write("large.etl", False, blocks), LAB / "trace")
        row(label, [])
    repeat(large_trace(), 4, LAB / "trace")
    row("a long nettrace of 100 threads", [])
    LAB.rmdir()


if __name__ == "__main__":
    main()
