"""What a sweep found: a table, paired differences and a verdict in words."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any

from reasoning_cookbook.captures.recordings import BROKEN_STREAM, Charge
from reasoning_cookbook.core import Outcome, Run, Task, Usage, as_html
from reasoning_cookbook.evaluation import export, verdict
from reasoning_cookbook.evaluation.bill import Bill, Spend, identity
from reasoning_cookbook.evaluation.mishaps import Mishaps
from reasoning_cookbook.evaluation.runner import graded
from reasoning_cookbook.evaluation.scores import marks_by_task, whole_scores
from reasoning_cookbook.evaluation.statistics import Estimate, wilson
from reasoning_cookbook.evaluation.unfinished import account_of_unfinished
from reasoning_cookbook.evaluation.unfinished import is_unfinished as is_unfinished
from reasoning_cookbook.evaluation.verdict import DEFAULT_MARGIN, Scores

if TYPE_CHECKING:
    import pandas as pd


def require_margin(margin: float) -> None:
    if not 0 <= margin <= 100:
        raise ValueError(f"The margin is in points of accuracy, from 0 to 100, not {margin}.")


class Comparison:
    """Several arms on the same tasks. `comparison["name"]` is one arm's runs, in task order.

    If the sweep is unfinished, the figures cover the tasks that every arm got through. `date` is that of the latest
    reply. `charges` are the sweep's attempts that got none, and `paid_now` is all that it paid, if the runs lack some.
    """

    def __init__(
        self,
        runs_by_arm: Mapping[str, Sequence[Run]],
        margin: float = DEFAULT_MARGIN,
        *,
        date: str | None = None,
        charges: Sequence[Charge] = (),
        paid_now: Spend | None = None,
    ) -> None:
        require_margin(margin)
        self.margin, self.date, self._charges, self._paid_now = margin, date, charges, paid_now
        self._runs = {arm: [replace(run, paradigm=arm) for run in runs] for arm, runs in runs_by_arm.items()}
        whole = [runs for runs in zip(*self._runs.values(), strict=True) if not any(map(is_unfinished, runs))]
        self._counted = {arm: [runs[at] for runs in whole] for at, arm in enumerate(self._runs)}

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
        return "; ".join(dict.fromkeys(label for run in self.runs for label in run.source.split("; ")))

    @cached_property
    def priced(self) -> bool:
        """Whether costs are in dollars. If an arm has no price, all are compared in tokens."""
        return any(self._has_price.values()) and not self.unpriced_arms

    @property
    def unpriced_arms(self) -> list[str]:
        return [arm for arm, has_price in self._has_price.items() if not has_price]

    @cached_property
    def _has_price(self) -> dict[str, bool]:
        """For each arm that made a call."""
        usage = {
            arm: self._usage[arm] if self._counted[arm] else sum((run.usage for run in self[arm]), Usage())
            for arm in self.arms
        }
        return {arm: own.cost_usd is not None for arm, own in usage.items() if own.calls}

    @cached_property
    def bill(self) -> Bill:
        """The total, and what was paid now against what was reused."""
        return Bill.of(self.runs, self._charges, self._paid_now)

    @property
    def table(self) -> pd.DataFrame:
        """A row an arm. Calls, tokens and dollars are totals, and `low` to `high` is a 95% Wilson interval."""
        import pandas as pd

        rows = [{key: math.nan if value is None else value for key, value in row.items()} for row in self.rows]
        return pd.DataFrame(rows).set_index("name").rename_axis("arm")

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The table as plain values, with None for what is unknown."""
        cheapest = min(self.arms, key=self.cost)
        return [self._row(arm, cheapest) for arm in self.arms]

    def _row(self, arm: str, cheapest: str) -> dict[str, Any]:
        runs, marks, usage = self._counted[arm], self._marks(arm), self._usage[arm]
        accuracy = self.accuracy(arm) if marks else [None] * 3
        extra = self.cost_per_extra_right(arm, cheapest)
        return {
            "name": arm,
            "runs": len(runs),
            "graded": len(marks),
            "correct": sum(marks),
            **dict(zip(("accuracy", "low", "high"), accuracy, strict=True)),
            "calls": usage.calls,
            "input_tokens": usage.input_tokens,
            "output_tokens": usage.output_tokens,
            "tokens_per_run": usage.tokens / max(len(runs), 1),
            "cost_usd": usage.cost_usd if self.priced or usage.calls else None,
            "median_seconds": median(run.seconds for run in runs) if runs else None,
            f"{'usd' if self.priced else 'tokens'}_per_extra_correct": extra,
            "outcomes": {outcome.value: count for outcome, count in self.outcomes(arm).most_common()},
        }

    def outcomes(self, arm: str) -> Counter[Outcome]:
        return Counter(run.outcome for run in self[arm])

    def accuracy(self, arm: str) -> Estimate:
        """The interval is as wide as the number of tasks warrants, however often each was run."""
        shares = [sum(marks) / len(marks) for marks in marks_by_task(self._counted.get(arm, self[arm]))]
        return wilson(math.fsum(shares), len(shares)) if shares else Estimate(math.nan, math.nan, math.nan)

    def cost(self, arm: str) -> float:
        """The arm's total: in dollars if every run has a price, else in tokens."""
        return self._usage[arm].cost_usd or 0.0 if self.priced else self._usage[arm].tokens

    def cost_per_extra_right(self, arm: str, baseline: str) -> float | None:
        """What each right answer beyond the baseline's cost, or None if there is none."""
        extra = sum(self._marks(arm)) - sum(self._marks(baseline))
        return (self.cost(arm) - self.cost(baseline)) / extra if extra > 0 else None

    @property
    def frontier(self) -> list[str]:
        """The arms that no other beats on both cost and score, cheapest first."""
        frontier: list[str] = []
        for arm in sorted(self.arms, key=lambda arm: (self.cost(arm), -sum(self._marks(arm)))):
            if not frontier or sum(self._marks(arm)) > sum(self._marks(frontier[-1])):
                frontier.append(arm)
        return frontier

    def difference(self, first: str, second: str) -> Estimate:
        """The first arm's accuracy minus the second's, with a 95% interval over tasks."""
        if not self._are_graded(first, second):
            return Estimate(math.nan, math.nan, math.nan)
        return verdict.difference(*self._scores, first, second)

    def contrast(self, first: str, second: str) -> str:
        """That difference in words: which arm is more accurate, or else how large a gap is ruled out."""
        self._are_graded(first, second)
        if unfinished := self._unfinished():
            return unfinished
        return "\n".join([verdict.contrast(*self._scores, first, second), *self._doubts([(first, second)])])

    def _doubts(self, pairs: Iterable[tuple[str, str]]) -> list[str]:
        """The mishaps of each arm that is shown to be behind, and would not be without them."""
        (scores, _), (excused, _) = self._scores, self._excused_scores
        behind = [
            other
            for pair in pairs
            for one, other in (pair, pair[::-1])
            if verdict.is_ahead(scores, one, other) and not verdict.is_ahead(excused, one, other)
        ]
        return self._mishaps.account(behind)

    def _are_graded(self, *arms: str) -> bool:
        """An unfinished sweep may have no graded run yet. In a finished one, that is an error."""
        if not (are_graded := all(list(map(self._marks, arms)))) and self.finished:
            raise ValueError("No task has an answer, so there is no accuracy to compare.")
        return are_graded and not self._ungraded()

    @property
    def verdict(self) -> str:
        """The cheapest arm shown to be within the margin of the best, or why none is; what bears on that; the gaps."""
        if undecided := self._nothing_to_decide():
            return undecided
        caveats = self._mishaps.account(self.arms)
        if len(self.arms) == 1:
            return "\n".join([self._lone_score(), *caveats])
        if self._is_withheld:
            why = "The verdict is withheld: the choice turns on runs that went wrong for a cause that can be mended."
            return "\n".join([why, *caveats])
        if self.unpriced_arms and any(self._has_price.values()):
            caveats.append(
                f"All arms are ranked by tokens, and not dollars, since there is no price for "
                f"{', '.join(self.unpriced_arms)}. Give one with price= (--price)."
            )
        return verdict.decision(*self._scores, self._costs, self.margin, caveats)

    @property
    def leader(self) -> str | None:
        """The arm that the verdict names: the one to use, or failing that the one that scored highest."""
        if self._nothing_to_decide() or len(self.arms) == 1:
            return None
        return self._chosen(self._scores) or verdict.best_arm(self._scores[0], self._costs)

    def _chosen(self, scores: tuple[Scores, int]) -> str | None:
        return verdict.cheapest_within(*scores, self._costs, self.margin)

    @property
    def _is_withheld(self) -> bool:
        """Whether an arm would be chosen, or called more accurate than all others, only through mishaps."""
        (scores, _), (excused, _) = self._scores, self._excused_scores
        if scores == excused or not any(map(any, scores.values())):
            return False
        if chosen := self._chosen(self._scores):
            return chosen != self._chosen(self._excused_scores)
        best = verdict.best_arm(scores, self._costs)
        return all(self._doubts([(best, other)]) for other in self.arms if other != best)

    @property
    def gaps(self) -> str:
        """The arm that scored highest, set against each of the others."""
        if undecided := self._nothing_to_decide():
            return undecided
        if len(self.arms) == 1:
            return self._lone_score()
        best = verdict.best_arm(self._scores[0], self._costs)
        doubts = self._doubts((best, other) for other in self.arms if other != best)
        return "\n".join([verdict.gaps_to_best(*self._scores, self._costs), *doubts])

    @property
    def _costs(self) -> dict[str, float]:
        return {arm: self.cost(arm) for arm in self.arms}

    def _nothing_to_decide(self) -> str | None:
        if unfinished := self._unfinished():
            return unfinished
        return None if self._marks(self.arms[0]) else "No task has an answer, so nothing was graded."

    def _lone_score(self) -> str:
        marks = self._marks(self.arms[0])
        return f"{self.arms[0]} got {sum(marks)} of {len(marks)} right."

    @property
    def finished(self) -> bool:
        return self._unfinished() is None

    def disagreements(self, first: str, second: str) -> list[tuple[Run, Run]]:
        """The tasks that just one of the two got right. Ungraded tasks count if the answers differ."""
        pairs = zip(self[first], self[second], strict=True)
        ran = [(a, b) for a, b in pairs if not is_unfinished(a) and not is_unfinished(b)]
        return [(a, b) for a, b in ran if a.correct != b.correct or (a.correct is None and a.answer != b.answer)]

    def where(self, **tags: object) -> Comparison:
        """The same arms on the tasks that have these tags."""
        kept = {arm: [run for run in self[arm] if tags.items() <= run.task.tags.items()] for arm in self.arms}
        if not any(kept.values()):
            raise ValueError(f"No task has the tags {tags}.")
        return Comparison(kept, self.margin, date=self.date)

    def beside(self, *others: Comparison) -> Comparison:
        """These arms and those of `others`, whose tasks must match one for one."""
        parts = [self, *others]
        runs = {arm: part[arm] for part in parts for arm in part.arms}
        if len(runs) < sum(len(part.arms) for part in parts):
            raise ValueError("Two arms have the same name.")
        if len({tuple(run.task.question for run in own) for own in runs.values()}) > 1:
            raise ValueError("Arms can be compared on the same questions only.")
        return Comparison(runs, self.margin, date=max((part.date for part in parts if part.date), default=None))

    def regrade(
        self,
        grader: Callable[[str, Any], bool] | None = None,
        *,
        tasks: Iterable[Task] = (),
        margin: float | None = None,
    ) -> Comparison:
        """The same replies under another grader or margin, or with the answers in `tasks`. It makes no call."""
        corrected = {task.question: task for task in tasks}
        if unknown := corrected.keys() - {run.task.question for run in self.runs}:
            raise ValueError(f"No run was made on the question {min(unknown)[:80]!r}.")

        def again(run: Run) -> Run:
            task = corrected.get(run.task.question, run.task)
            return graded(run, replace(run.task, answer=task.answer, grader=grader or task.grader or run.task.grader))

        is_margin_only = margin is not None and not grader and not corrected
        runs = self._runs if is_margin_only else {arm: list(map(again, self[arm])) for arm in self.arms}
        return Comparison(runs, self.margin if margin is None else margin, date=self.date, charges=self._charges)

    def to_frame(self) -> pd.DataFrame:
        """A row a run."""
        import pandas as pd

        return pd.DataFrame(export.run_rows(self._runs))

    def to_csv(self, path: str | Path) -> None:
        """A row a run. Text that a spreadsheet would take for a formula gets a leading apostrophe."""
        export.write_csv(export.run_rows(self._runs), Path(path))

    def _unfinished(self) -> str | None:
        return account_of_unfinished(self._runs, len(self._counted[self.arms[0]])) or self._ungraded()

    def _ungraded(self) -> str | None:
        if not (causes := [run.ungraded for run in self.runs if run.ungraded]):
            return None
        return (
            f"There is no verdict: {len(causes)} of {len(self.runs)} runs are ungraded. {causes[0]} "
            "Mend that and run again: the replies are saved."
        )

    @property
    def judge_usage(self) -> Usage:
        """What a judge consumed, which is in no arm's cost. Equal replies share a call."""
        calls = {identity(step): step.usage for run in self.runs for step in run.judge_steps}
        return sum(calls.values(), Usage())

    @cached_property
    def _usage(self) -> dict[str, Usage]:
        """A broken stream is the network's doing. It counts against the cap, and not against an arm."""
        calls = {
            arm: (s for run in runs for s in run.steps if s.kind == "model") for arm, runs in self._counted.items()
        }
        return {
            arm: sum((step.usage for step in own if not (step.error or "").startswith(BROKEN_STREAM)), Usage())
            for arm, own in calls.items()
        }

    def _marks(self, arm: str) -> list[bool]:
        return [run.correct for run in self._counted.get(arm, self[arm]) if run.correct is not None]

    @cached_property
    def _mishaps(self) -> Mishaps:
        return Mishaps(self._counted)

    @cached_property
    def _scores(self) -> tuple[dict[str, list[int]], int]:
        return whole_scores({arm: marks_by_task(runs) for arm, runs in self._counted.items()})

    @cached_property
    def _excused_scores(self) -> tuple[dict[str, list[int]], int]:
        """As they would be if every run that met a mishap had been right."""
        excused = self._mishaps.excused
        return whole_scores({arm: marks_by_task(runs, excused(arm)) for arm, runs in self._counted.items()})

    def __repr__(self) -> str:
        scores = ", ".join(f"{arm} {sum(self._marks(arm))}/{len(self._marks(arm))}" for arm in self.arms)
        return f"<Comparison ({self.source}): {scores}>"

    def _repr_html_(self) -> str:
        return str(as_html(self))
