"""Intervals for an accuracy, and for the difference between two arms on the same tasks.

A task's score is its number of right runs: True or False, or a count where each task was run several times.
"""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

RESAMPLES = 20_000
Z_95 = NormalDist().inv_cdf(0.975)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def wilson(correct: float, runs: int) -> Estimate:
    """The share correct, with its 95% Wilson interval. scipy's takes whole numbers only, and a second to import."""
    share, widening = correct / runs, Z_95**2 / runs
    centre = (share + widening / 2) / (1 + widening)
    half = math.sqrt(widening * share * (1 - share) + widening**2 / 4) / (1 + widening)
    return Estimate(share, max(centre - half, 0.0) if correct else 0.0, 1.0 if share == 1 else min(centre + half, 1.0))


def paired_difference(first: Sequence[float], second: Sequence[float]) -> Estimate:
    """First minus second, with a 95% percentile bootstrap over tasks. Seeded, so it prints the same each time."""
    import numpy as np

    gaps = np.array([a - b for a, b in zip(first, second, strict=True)], dtype=float)
    # A task's gap takes few values, so resampling tasks is drawing counts of those.
    values = np.union1d(gaps, [-1, 0, 1])
    shares = [float(np.mean(gaps == value)) for value in values]
    counts = np.random.RandomState(0).multinomial(len(gaps), shares, size=RESAMPLES)
    low, high = np.quantile(counts @ values / len(gaps), [0.025, 0.975], method="inverted_cdf")
    return Estimate(float(gaps.mean()), float(low), float(high))


def chance_of_gap(first: Sequence[int], second: Sequence[int]) -> float:
    """How often equally good arms would differ this much: an exact test in which each task's gap may change sign.

    With one run a task, this is McNemar's test.
    """
    import numpy as np

    gaps = [a - b for a, b in zip(first, second, strict=True) if a != b]
    chances = np.ones(1)  # of each total of the gaps that favour the first arm
    for size, count in Counter(map(abs, gaps)).items():
        for _ in range(count):
            chances = (np.concatenate([chances, np.zeros(size)]) + np.concatenate([np.zeros(size), chances])) / 2
    lesser = min(sum(gap for gap in gaps if gap > 0), -sum(gap for gap in gaps if gap < 0))
    return min(2 * float(chances[: lesser + 1].sum()), 1.0)
