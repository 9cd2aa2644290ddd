"""What a tool loop's runs say about their evidence and their step limit, and a task that searches documents."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from reasoning_cookbook.core import Example, Move, Run, Task
from reasoning_cookbook.core.bundled import DATA
from reasoning_cookbook.grading import grade
from reasoning_cookbook.tools import folder_search
from reasoning_cookbook.tools.calling import as_text


def is_supported(run: Run) -> bool:
    """Whether some observation holds the run's answer. An error, or a tool that echoes its input, is no evidence."""
    if run.answer is None:
        return False
    observations = [
        step.output
        for step in run.steps
        if step.kind == "tool" and not step.error and [step.output] != [as_text(v).strip() for v in step.input.values()]
    ]
    words = re.compile(rf"(?<![\w.-]){re.escape(run.answer)}(?!\w|[.,]\d)", re.IGNORECASE)
    numbers = [number for seen in observations for number in re.findall(r"(?<![\w.])-?\d(?:[\d,.]*\d)?", seen)]
    return any(map(words.search, observations)) or any(grade(number, run.answer) for number in numbers)


def is_lucky(run: Run) -> bool:
    return bool(run.correct) and not is_supported(run)


def passed_the_answer(run: Run) -> bool:
    """Whether a wrong run had been shown the right answer."""
    return run.correct is False and is_supported(replace(run, answer=run.task.gold))


class AtLimit(NamedTuple):
    right: int
    stopped: int
    tokens: int


def at_step_limit(runs: Sequence[Run], limit: int) -> AtLimit:
    """What the runs come to with `limit` actions and one more turn each. A longer one counts as wrong."""
    runs = [run for run in runs if run.correct is not None]
    turns = [run.named("turn") for run in runs]
    return AtLimit(
        sum(bool(run.correct) and len(own) <= limit + 1 for run, own in zip(runs, turns, strict=True)),
        sum(len(own) > limit + 1 for own in turns),
        sum(step.usage.tokens for own in turns for step in own[: limit + 1]),
    )


def handbook_task() -> Task:
    search, words = folder_search(DATA / "shop" / "handbook", results=1), "gift card expire"
    moves = [Move("I need the rule on gift cards.", "search", words, search(words)), Move("It says 24 months.")]
    example = Example("After how many months does a gift card expire?", "24", moves)
    return Task("Within how many days can a customer return an unopened tin?", "30", [search], examples=[example])
