"""Prints the lines that the tests ran, by folder, and the files with the most that they did not.

usage: line_coverage.py BUILD    after the tests have run on that instrumented build
"""
import collections
import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ("model", "loaders", "views", "tui", "lab", "cli")


def main(build):
    merged = build / "lines.profdata"
    subprocess.run(["llvm-profdata", "merge", "--failure-mode=all", "-o", merged, *build.glob("profiles/*")], check=True)
    program = [build / "clrlens", f"-instr-profile={merged}"]
    with (build / "lines.txt").open("w") as listing:
        subprocess.run(["llvm-cov", "show", *program], stdout=listing, check=True)
    files = json.loads(subprocess.check_output(["llvm-cov", "export", "-summary-only", *program]))["data"][0]["files"]
    lines, missed = collections.Counter(), collections.Counter()
    for file in files:
        name, counts = Path(file["filename"]).resolve(), file["summary"]["lines"]
        if ROOT in name.parents and (name := name.relative_to(ROOT)).parts[0] in FOLDERS:
            for key in "all", name.parts[0], str(name):
                lines[key] += counts["count"]
                missed[key] += counts["count"] - counts["covered"]
    worst = [name for name, _ in missed.most_common() if "/" in name][:10]
    print("| Code | Lines | Run by a test |\n|---|--:|--:|")
    for key in ("all", *FOLDERS, *worst):
        print(f"| {key} | {lines[key]:,} | {1 - missed[key] / lines[key]:.1%} |")
    print(f"\n{build / 'lines.txt'} has every line with its count.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
