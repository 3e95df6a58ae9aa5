"""Prints the tables of error rates in docs/bench.md. Run `make test-programs` first.

usage: judge_rates.py [FILE]    a line of the file is the iterations of one launch of the same code
"""
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from tests.bench.rates import SHAPES, rates, simulated

TRIALS = 20000


def percent(launches: str, answer: str, side: int, threshold: float, factor: float = 1,
            cases: int = 1, most: bool = False) -> str:
    return f"{100 * rates(launches, side, threshold, factor, cases, TRIALS, most=most)[answer]:.1f}%"


def print_recorded(launches: str) -> None:
    print("| Launches per build | Threshold | False alarm | Unchanged called same | +10% found "
          "| +10% called same | 3× found | 3× found among 100 |")
    print("|--:" * 8 + "|")
    for side, threshold in ((1, 0.05), (2, 0.05), (3, 0.05), (5, 0.02), (5, 0.05), (10, 0.02),
                            (10, 0.05)):
        asked = (("alarm", 1, 1), ("same", 1, 1), ("slower", 1.1, 1), ("same", 1.1, 1),
                 ("slower", 3, 1), ("slower", 3, 100))
        cells = [percent(launches, answer, side, threshold, factor, cases)
                 for answer, factor, cases in asked]
        print(f"| {side} | {threshold:.0%} | {' | '.join(cells)} |")


def print_typical(launches: str) -> None:
    print("| Launches per build | +10% called same | 3× called same | 3× found |")
    print("|--:" * 4 + "|")
    for side in (3, 5, 10):
        cells = [percent(launches, answer, side, 0.05, factor, most=True)
                 for answer, factor in (("same", 1.1), ("same", 3), ("slower", 3))]
        print(f"| {side} | {' | '.join(cells)} |")


def print_simulated() -> None:
    print("| Launches | False alarm (1, 5%) | (3, 5%) | (5, 2%) | (10, 2%) "
          "| +10% found (10, 2%) | 3× found (1, 5%) |")
    print("|---" + "|--:" * 6 + "|")
    for shape in SHAPES:
        launches = simulated(shape)
        cells = [percent(launches, "alarm", side, threshold)
                 for side, threshold in ((1, 0.05), (3, 0.05), (5, 0.02), (10, 0.02))]
        cells += [percent(launches, "slower", 10, 0.02, 1.1), percent(launches, "slower", 1, 0.05, 3)]
        print(f"| {shape} | {' | '.join(cells)} |")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print_recorded(Path(sys.argv[1]).read_text())
        print()
        print_typical(Path(sys.argv[1]).read_text())
        print()
    print_simulated()
