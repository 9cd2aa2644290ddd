"""Intervals for an accuracy, and for the difference between two arms on the same tasks."""

from collections.abc import Sequence
from typing import NamedTuple

RESAMPLES = 20_000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def wilson(correct: int, runs: int) -> Estimate:
    """The share correct, with its 95% Wilson interval."""
    from scipy.stats import binomtest

    low, high = binomtest(correct, runs).proportion_ci(method="wilson")
    return Estimate(correct / runs, float(low), float(high))


def paired_difference(first: Sequence[bool], second: Sequence[bool]) -> Estimate:
    """First minus second, with a 95% percentile bootstrap over tasks. Seeded, so it prints the same each time."""
    import numpy as np

    gaps = np.array([int(a) - int(b) for a, b in zip(first, second, strict=True)])
    # A task's gap is -1, 0 or 1, so resampling tasks is drawing counts of those three.
    shares = [float(np.mean(gaps == gap)) for gap in (-1, 0, 1)]
    counts = np.random.RandomState(0).multinomial(len(gaps), shares, size=RESAMPLES)
    low, high = np.quantile((counts[:, 2] - counts[:, 0]) / len(gaps), [0.025, 0.975], method="inverted_cdf")
    return Estimate(float(gaps.mean()), float(low), float(high))


def chance_of_gap(first: Sequence[bool], second: Sequence[bool]) -> float:
    """McNemar's exact test: how often equally good arms would split their disagreements this unevenly."""
    from scipy.stats import binomtest

    wins = [a for a, b in zip(first, second, strict=True) if a != b]
    return float(binomtest(sum(wins), len(wins)).pvalue) if wins else 1.0
