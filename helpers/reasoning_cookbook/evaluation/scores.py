"""From runs to a score a task. Runs of one question are not independent, so together they count as one task."""

import math
from collections.abc import Mapping, Sequence

from reasoning_cookbook.core import Run

_FINEST_SCALE = 120  # The exact test's work grows with the scale.

# Whether each run of one task was right.
Marks = list[bool]


def marks_by_task(runs: Sequence[Run], excused: Sequence[bool] | None = None) -> list[Marks]:
    """A run that is `excused` counts as right."""
    marks: dict[tuple[str, str | None], Marks] = {}
    for at, run in enumerate(runs):
        if run.correct is not None:
            marks.setdefault((run.task.question, run.task.gold), []).append(
                run.correct or bool(excused and excused[at])
            )
    return list(marks.values())


def whole_scores(marks: Mapping[str, Sequence[Marks]]) -> tuple[dict[str, list[int]], int]:
    """Each task's share of right runs as a whole number, and what a full score is, however often each was run."""
    counts = {len(own) for tasks in marks.values() for own in tasks}
    full = min(math.lcm(*counts), max([_FINEST_SCALE, *counts]))
    return {arm: [round(sum(own) * full / len(own)) for own in tasks] for arm, tasks in marks.items()}, full
