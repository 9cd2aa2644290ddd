"""What a whole sweep will take, going by a few of its tasks."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import mean, stdev

from reasoning_cookbook.core import Run
from reasoning_cookbook.evaluation.statistics import Estimate

PILOT_TASKS = 5
_T_90 = 2.132  # Student's t for a 90% interval from five values


@dataclass(frozen=True, repr=False)
class Forecast:
    """Totals for the sweep, its pilot included. `dollars` is None where the model has no price."""

    tasks: int
    pilot_tasks: int
    calls: Estimate
    tokens: Estimate
    dollars: Estimate | None
    minutes: Estimate

    def as_dict(self) -> dict[str, object]:
        return {name: value._asdict() if isinstance(value, Estimate) else value for name, value in vars(self).items()}

    def __repr__(self) -> str:
        def span(estimate: Estimate, form: str) -> str:
            low, high = form.format(estimate.low), form.format(estimate.high)
            return low if low == high else f"{low} to {high}"

        dollars = "no known price"
        if self.dollars:
            dollars = span(self.dollars, "${:,.2f}" if self.dollars.low >= 0.1 else "${:.4f}")
        return (
            f"Forecast for {self.tasks:,} tasks, from a pilot of {self.pilot_tasks}:\n{span(self.calls, '{:,.0f}')} "
            f"calls, {span(self.tokens, '{:,.0f}')} tokens, {dollars}, {span(self.minutes, '{:,.1f}')} minutes."
        )


def extrapolate(pilot: Sequence[Sequence[Run]], tasks: int, workers: int) -> Forecast:
    """`pilot` holds each pilot task's runs, one for each arm."""

    def total(measure: Callable[[Run], float]) -> Estimate:
        return _total([sum(map(measure, runs)) for runs in pilot], tasks)

    at_once = min(workers, tasks * len(pilot[0]))
    priced = all(run.usage.cost_usd is not None for runs in pilot for run in runs)
    return Forecast(
        tasks,
        len(pilot),
        total(lambda run: run.usage.calls),
        total(lambda run: run.usage.tokens),
        total(lambda run: run.usage.cost_usd or 0.0) if priced else None,
        total(lambda run: run.seconds / 60 / at_once),
    )


def _total(seen: Sequence[float], tasks: int) -> Estimate:
    """What was seen, plus a t interval for the rest. It is a ratio either way, as costs have a long upper tail."""
    unseen, typical = tasks - len(seen), mean(seen)
    if not unseen or not typical:
        return Estimate(sum(seen), sum(seen), sum(seen))
    error = stdev(seen) * math.sqrt(1 / len(seen) + 1 / unseen) / typical
    factor = math.exp(_T_90 * error)
    return Estimate(*(sum(seen) + unseen * typical * scale for scale in (1, 1 / factor, factor)))
