"""Fuzzes each target for SECONDS of CPU time, and adds a row for it to fuzz/log.tsv in the build folder.

usage: run.py SECONDS [TARGET | FINDING]...    a FINDING is a file that an earlier run saved
"""
import os
import subprocess
import sys
from pathlib import Path

from tests.fuzz.targets import all_targets, by_format, fuzz
from tests.support.cli import BUILD, ROOT

FOLDER = BUILD / "fuzz"
LOG = FOLDER / "log.tsv"


def files_of_the_tests():
    """The tests write files with every feature that we read, so they are run once to keep them."""
    kept = FOLDER / "test-files"
    if not kept.exists():
        kept.mkdir(parents=True)
        subprocess.run([sys.executable, "-B", ROOT / "tests/run.py", "cli:"],
                       env={**os.environ, "KEEP_TEST_FILES": str(kept)})
    unsorted = [path for path in sorted(kept.iterdir()) if path.is_file()]
    for name, files in by_format(path.read_bytes() for path in unsorted).items():
        (kept / name).mkdir(exist_ok=True)
        for path in unsorted:
            if path.exists() and path.read_bytes() in files:
                path.rename(kept / name / path.name)
    for path in unsorted:
        path.unlink(missing_ok=True)
    return kept


def main(seconds, *names):
    kept = files_of_the_tests()
    targets = all_targets()
    if not LOG.exists():
        LOG.write_text("target\tcpu_seconds\texecutions\tedges\tfinding\n")
    failed = False
    for word in names or targets:
        name = Path(word).parent.name or word
        if name not in targets:
            sys.exit(f"there is no target '{name}'; there are: {' '.join(targets)}")
        targets[name].seeds += [path.read_bytes() for path in kept.glob(f"{name}/*")]
        work = [f"--cpu-seconds={seconds}", FOLDER / name / "corpus"] if name == word else [Path(word).resolve()]
        outcome = fuzz(name, targets[name], FOLDER / name, *work)
        row = f"{name}\t{outcome.cpu_seconds:.0f}\t{outcome.executions}\t{outcome.edges}\t{'yes' if outcome.finding else 'no'}"
        print(row, outcome.finding, flush=True)
        if name == word:
            with LOG.open("a") as log:
                print(row, file=log)
        failed |= bool(outcome.finding)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
