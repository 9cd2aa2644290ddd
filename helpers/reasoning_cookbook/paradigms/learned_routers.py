"""Two routers that go by evidence and not by keywords."""

import re
from collections.abc import Callable, Mapping, Sequence
from statistics import mean
from typing import Any

from reasoning_cookbook.branches import thread_map
from reasoning_cookbook.core import Problem, Run
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.paradigms.self_consistency import sample, tally


# %% fit
def fit(runs: Mapping[str, Sequence[Run]], neighbours: int = 10) -> Callable[[str], str]:
    """From each arm's runs on the same tasks, a function that names the best arm for a new question.

    The best is the most accurate on the most similar questions, and of equals, the one with fewest tokens.
    """
    known = [_words(run.task.question) for run in next(iter(runs.values()))]

    def choose(question: str) -> str:
        words = _words(question)
        nearest = sorted(range(len(known)), key=lambda at: -len(words & known[at]) / (len(words | known[at]) or 1))
        similar = {arm: [own[at] for at in nearest[:neighbours]] for arm, own in runs.items()}
        return max(similar, key=lambda arm: _merit(similar[arm]))

    return choose


def _words(question: str) -> set[str]:
    return set(re.findall(r"[^\W\d]+", question.casefold()))


def _merit(runs: Sequence[Run]) -> tuple[int, float]:
    return sum(bool(run.correct) for run in runs), -mean(run.usage.tokens for run in runs)


# %% cascade
def cascade(
    problem: Problem, model: ModelHandle, *, escalate: Callable[..., Any], k: int = 3, max_tokens: int | None = None
) -> str:
    """Takes k cheap samples if they all agree, and otherwise pays for `escalate` as well."""
    replies = thread_map(lambda _: sample(problem, model, max_tokens), range(k))
    if [votes for _, votes in tally(replies, problem)] == [k]:
        return replies[0]
    model.note("escalated", "The samples disagree.")
    return str(escalate(problem, model))
