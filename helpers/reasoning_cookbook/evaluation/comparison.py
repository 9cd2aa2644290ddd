"""What a sweep found: a table, paired differences and a verdict in words."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import median
from typing import TYPE_CHECKING, Any

from reasoning_cookbook.core import Outcome, Run, Usage, as_html
from reasoning_cookbook.evaluation.statistics import Estimate, chance_of_gap, paired_difference, wilson

if TYPE_CHECKING:
    import pandas as pd

# The cap or the API stopped these runs, so running again can finish them.
UNFINISHED = (Outcome.OVER_BUDGET, Outcome.API_ERROR)


class Comparison:
    """Several arms on the same tasks. `comparison["name"]` is one arm's runs, in task order."""

    def __init__(self, runs_by_arm: Mapping[str, Sequence[Run]]) -> None:
        self._runs = {arm: [replace(run, paradigm=arm) for run in runs] for arm, runs in runs_by_arm.items()}

    def __getitem__(self, arm: str) -> list[Run]:
        if arm not in self._runs:
            raise KeyError(f"There is no arm called {arm!r}. The arms are: {', '.join(self._runs)}.")
        return self._runs[arm]

    @property
    def arms(self) -> list[str]:
        return list(self._runs)

    @property
    def runs(self) -> list[Run]:
        return [run for runs in self._runs.values() for run in runs]

    @property
    def source(self) -> str:
        return "; ".join(dict.fromkeys(run.source for run in self.runs))

    @property
    def table(self) -> pd.DataFrame:
        """A row an arm. Calls, tokens and dollars are totals, and `low` to `high` is a 95% Wilson interval."""
        import pandas as pd

        return pd.DataFrame([self._row(arm) for arm in self.arms], index=pd.Index(self.arms, name="arm"))

    def _row(self, arm: str) -> dict[str, Any]:
        marks, usage = self._marks(arm), sum((run.usage for run in self[arm]), Usage())
        accuracy = self.accuracy(arm)
        return {
            "runs": len(self[arm]),
            "graded": len(marks),
            "correct": sum(marks),
            "accuracy": accuracy.value,
            "low": accuracy.low,
            "high": accuracy.high,
            "calls": usage.calls,
            "input_tokens": usage.input_tokens,
            "output_tokens": usage.output_tokens,
            "tokens_per_run": usage.tokens / len(self[arm]),
            "cost_usd": math.nan if usage.cost_usd is None else usage.cost_usd,
            "median_seconds": median(run.seconds for run in self[arm]),
        }

    def accuracy(self, arm: str) -> Estimate:
        """The interval is as wide as the number of tasks warrants, however often each was run."""
        marks, tasks = self._marks(arm), len(self._scores(arm))
        return wilson(sum(marks) * tasks / len(marks), tasks) if marks else Estimate(math.nan, math.nan, math.nan)

    @property
    def priced(self) -> bool:
        return all(run.usage.cost_usd is not None for run in self.runs)

    def cost(self, arm: str) -> float:
        """The arm's total: in dollars if every run has a price, else in tokens."""
        usage = sum((run.usage for run in self[arm]), Usage())
        return usage.cost_usd or 0.0 if self.priced else usage.tokens

    def cost_per_extra_right(self, arm: str, baseline: str) -> float | None:
        """What each right answer beyond the baseline's cost, or None if there is none."""
        extra = sum(self._marks(arm)) - sum(self._marks(baseline))
        return (self.cost(arm) - self.cost(baseline)) / extra if extra > 0 else None

    def beside(self, *others: Comparison) -> Comparison:
        """These arms and those of `others`, whose tasks must match one for one."""
        parts = [self, *others]
        runs = {arm: part[arm] for part in parts for arm in part.arms}
        if len(runs) < sum(len(part.arms) for part in parts):
            raise ValueError("Two arms have the same name.")
        if len({tuple(run.task.question for run in own) for own in runs.values()}) > 1:
            raise ValueError("Arms can be compared on the same questions only.")
        return Comparison(runs)

    def where(self, **tags: object) -> Comparison:
        """The same arms on the tasks that have these tags."""
        kept = {arm: [run for run in self[arm] if tags.items() <= run.task.tags.items()] for arm in self.arms}
        if not any(kept.values()):
            raise ValueError(f"No task has the tags {tags}.")
        return Comparison(kept)

    def outcomes(self, arm: str) -> Counter[Outcome]:
        return Counter(run.outcome for run in self[arm])

    def difference(self, first: str, second: str) -> Estimate:
        """The first arm's accuracy minus the second's, with a 95% paired bootstrap interval."""
        if not self._marks(first):
            raise ValueError("No task has an answer, so there is no accuracy to compare.")
        samples = len(self._marks(first)) / len(self._scores(first))
        return Estimate(*(gap / samples for gap in paired_difference(self._scores(first), self._scores(second))))

    def contrast(self, first: str, second: str) -> str:
        """That difference in words.

        The bootstrap is too sure of itself on few tasks, and the widest of many gaps is wide by luck. So a gap
        is called real only if an exact test passes too, at 5% shared among all pairs of arms.
        """
        if unfinished := self._unfinished():
            return unfinished
        gap, low, high = (100 * share for share in self.difference(first, second))
        pairs = math.comb(len(self.arms), 2)
        is_real = chance_of_gap(self._scores(first), self._scores(second)) * max(pairs, 1) < 0.05
        finding = f"{first if gap > 0 else second} is more accurate" if is_real else "too few tasks to tell"
        return f"{first} against {second}: {gap:+.1f} points ({low:+.1f} to {high:+.1f}); {finding}."

    @property
    def verdict(self) -> str:
        """The arm that scored highest, set against each of the others."""
        if unfinished := self._unfinished():
            return unfinished
        best = max(self.arms, key=lambda arm: sum(self._marks(arm)))
        marks = self._marks(best)
        if not marks:
            return "No task has an answer, so nothing was graded."
        contrasts = [self.contrast(best, other) for other in self.arms if other != best]
        return "\n".join(contrasts) or f"{best} got {sum(marks)} of {len(marks)} right."

    def _unfinished(self) -> str | None:
        stopped = [run for run in self.runs if run.outcome in UNFINISHED]
        if not stopped:
            return None
        causes = " or ".join(sorted({run.outcome.value for run in stopped}))
        return (
            f"Unfinished, so there is no verdict: {len(stopped)} of {len(self.runs)} runs ended as {causes}. "
            f"{stopped[0].detail}"
        )

    def _marks(self, arm: str) -> list[bool]:
        return [run.correct for run in self[arm] if run.correct is not None]

    def _scores(self, arm: str) -> list[int]:
        """Right runs by task. Samples of one task are not independent, so they count as one task."""
        scores: dict[tuple[str, str | None], int] = {}
        for run in self[arm]:
            if run.correct is not None:
                task = run.task.question, run.task.answer
                scores[task] = scores.get(task, 0) + run.correct
        return list(scores.values())

    def __repr__(self) -> str:
        scores = ", ".join(f"{arm} {sum(self._marks(arm))}/{len(self._marks(arm))}" for arm in self.arms)
        return f"<Comparison ({self.source}): {scores}>"

    def _repr_html_(self) -> str:
        return as_html(self)
