"""Every sample and fixture, for the tests that treat them all alike."""
import re

from tests.support.cli import ROOT, SAMPLES

FIXTURES = ROOT / "tests/fixtures"
FINDINGS = FIXTURES / "fuzz"


def every_file():
    return [path for path in sorted([*SAMPLES.rglob("*"), *FIXTURES.rglob("*")])
            if path.is_file() and path.suffix not in (".md", ".log")
            and not {SAMPLES / "workloads", FINDINGS} & set(path.parents)]


def one_of_each_series():
    """Files whose paths differ only in their numbers are repeats of one recording."""
    return list({re.sub(r"\d+", "", str(path)): path for path in every_file()}.values())
