"""Runs the unit programs and the Python tests, two or more files at a time.

usage: run.py [--no-live] [--fuzz] [WORD...]    a WORD keeps the files whose kind or path
holds it, as in "screen:tests/pgo/test_screen.py"
"""
import io
import os
import subprocess
import sys
import time
import unittest
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))
from tests.support.cli import BUILD

# These judge where the time of a recording went, which other tests' load would change.
NEED_QUIET = {"tests/explain/test_live.py", "tests/explain/test_live_service.py", "tests/findings/test_live.py"}


def kind_of(source):
    """What a test needs. Its name says, as in test_live_ssh.py; "cli" needs only the program."""
    word = source.stem.split("_")[1]
    return word if word in ("unit", "screen", "corpus", "live", "fuzz") else "cli"


def run_unit_program(source):
    program = BUILD / source.relative_to(ROOT).with_suffix("")
    done = subprocess.run([program], cwd=ROOT, text=True, errors="replace",
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          env={**os.environ, "CMOCKA_MESSAGE_OUTPUT": "TAP"})
    lines = done.stdout.splitlines()
    passed = sum(line.startswith("ok ") for line in lines)
    failed = sum(line.startswith("not ok ") for line in lines)
    failed = failed or int(done.returncode != 0 or not passed)
    return passed, failed, [], done.stdout if failed else ""


def run_python_file(source):
    name = ".".join(source.relative_to(ROOT).with_suffix("").parts)
    output = io.StringIO()
    result = unittest.TextTestRunner(output).run(unittest.defaultTestLoader.loadTestsFromName(name))
    failures = [getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors]
    failed = len(set(failures))
    passed = max(result.testsRun - failed - len(result.skipped), 0)
    return passed, failed, [why for _, why in result.skipped], output.getvalue() if failed else ""


def run_file(source):
    started = time.monotonic()
    outcome = (run_unit_program if source.suffix == ".c" else run_python_file)(source)
    return (*outcome, time.monotonic() - started)


def run_all(sources):
    """Each file with its outcome."""
    alone = [path for path in sources if path.relative_to(ROOT).as_posix() in NEED_QUIET]
    together = [path for path in sources if path not in alone]
    # One more than the cores, since many tests spend their time waiting.
    for group, workers in (together, (os.cpu_count() or 1) + 1), (alone, 1):
        with ProcessPoolExecutor(workers) as pool:
            yield from zip(group, pool.map(run_file, group))


def main(arguments):
    words = [word for word in arguments if not word.startswith("--")]
    sources = [path for path in sorted(ROOT.glob("tests/*/test_*"))
               if path.suffix in (".c", ".py")
               and not ("--no-live" in arguments and kind_of(path) == "live")
               and ("--fuzz" in arguments or kind_of(path) != "fuzz")
               and (not words or any(word in f"{kind_of(path)}:{path.relative_to(ROOT)}" for word in words))]
    # The long ones first, so that none is left to run alone at the end.
    sources.sort(key=lambda path: kind_of(path) not in ("live", "fuzz"))
    passed = failed = skipped = 0
    for source, (good, bad, skips, output, seconds) in run_all(sources):
        print(f"{'FAIL' if bad else 'ok  '} {source.relative_to(ROOT)}: {good} passed"
              f" in {seconds:.1f} s", flush=True)
        for why in sorted(set(skips)):
            print(f"     skipped {skips.count(why)}: {why}")
        print(output, end="")
        passed, failed, skipped = passed + good, failed + bad, skipped + len(skips)
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    return int(failed > 0 or not sources or bool(skipped and os.environ.get("FAIL_ON_SKIP")))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
