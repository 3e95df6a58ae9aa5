"""The judge's error rates, from tests/tools/bench_rates.c, on real or simulated launches."""
import json
import math
import random
import subprocess

from tests.support.cli import BUILD, ENVIRONMENT

ITERATIONS = 15


def rates(launches, side, threshold, factor=1.0, cases=1, trials=1500, seed=1, most=False):
    """The share of each answer; "alarm" is slower or faster. With no trials, of all pairs.

    With `most`, the factor applies to two of every three iterations."""
    done = subprocess.run([BUILD / "tests/tools/bench_rates",
                           *map(str, (side, threshold, factor, cases, trials, seed)), *["most"] * most],
                          input=launches, text=True, capture_output=True, check=True,
                          env=ENVIRONMENT)
    shares = json.loads(done.stdout)
    return {**shares, "alarm": shares["slower"] + shares["faster"]}


def _launch(draw, level):
    return [1000 * level * math.exp(draw.gauss(0, 0.01)) for _ in range(ITERATIONS)]


def _bursts(draw):
    values = _launch(draw, math.exp(draw.gauss(0, 0.02)))
    start, length = draw.randrange(ITERATIONS), draw.randrange(ITERATIONS)
    return [value * (1.8 if start <= at < start + length else 1) for at, value in enumerate(values)]


SHAPES = {
    "quiet": lambda draw: _launch(draw, math.exp(draw.gauss(0, 0.01))),
    "noisy": lambda draw: _launch(draw, math.exp(draw.gauss(0, 0.10))),
    "skewed": lambda draw: _launch(draw, 1 + draw.expovariate(1 / 0.05)),
    "two levels": lambda draw: _launch(draw, draw.choice((1, 1.15))),
    "slow launches": lambda draw: _launch(draw, math.exp(draw.gauss(0, 0.02))
                                          * (2 if draw.random() < 0.05 else 1)),
    "bursts": _bursts,
    "coarse timer": lambda draw: [round(value / 50) * 50
                                  for value in _launch(draw, math.exp(draw.gauss(0, 0.03)))],
}


def simulated(shape, count=2000, seed=1):
    draw = random.Random(seed)
    return "".join(" ".join(f"{value:.3f}" for value in SHAPES[shape](draw)) + "\n"
                   for _ in range(count))
