"""Runs that never got to an answer, through no fault of their arm. They are neither right nor wrong."""

from statistics import mode
from typing import NamedTuple

from reasoning_cookbook.core import Outcome, Run, Task
from reasoning_cookbook.evaluation.pairing import RunsByArm, numbered
from reasoning_cookbook.model.handle import PROMPT_TOO_LONG

# Running again, live, can finish these.
_UNFINISHED = (Outcome.OVER_BUDGET, Outcome.API_ERROR, Outcome.INTERRUPTED, Outcome.NOT_RECORDED)
_MOST_NAMED = 5


def is_unfinished(run: Run) -> bool:
    """A run whose request is too large is wrong on this server as it is. The next live run asks again."""
    return run.outcome in _UNFINISHED and run.detail != PROMPT_TOO_LONG


def is_final(run: Run) -> bool:
    """Whether it got to its end, and no grader or checker failed on it."""
    return not is_unfinished(run) and not run.ungraded


def never_finished(arm: str, task: Task, source: str, outcome: Outcome, detail: str) -> Run:
    return Run(arm, task, source, outcome, detail, None, None, None, ())


class Stoppage(NamedTuple):
    """What stopped a sweep and what its figures cover, and then how to go on."""

    facts: str
    advice: str

    @property
    def without_verdict(self) -> str:
        return f"Unfinished, so there is no verdict: {self.facts} {self.advice}"


def stoppage_of(runs_by_arm: RunsByArm, counted: RunsByArm, is_race: bool) -> Stoppage | None:
    stopped = [(number, run) for _, number, run in numbered(runs_by_arm) if is_unfinished(run)]
    if not stopped:
        return None
    share = f"{len(stopped)} of {sum(map(len, runs_by_arm.values()))} runs"
    causes = sorted({run.outcome.value for _, run in stopped})
    what = f"{share} ended as {' or '.join(causes)}"
    if causes == [Outcome.NOT_RECORDED]:
        named = [f"{run.paradigm} on task {number}" for number, run in stopped[:_MOST_NAMED]]
        more = ", and more" if len(stopped) > _MOST_NAMED else ""
        what = f"{share} {'needs' if len(stopped) == 1 else 'need'} new calls ({', '.join(named)}{more})"
    done, tasks = (max(map(len, runs.values())) for runs in (counted, runs_by_arm))
    which = "so far that every arm still in the race" if is_race else "that every arm"
    covered = f"The figures cover the {done} of {tasks} tasks {which} got through."
    advice = " Run it again to resume." if Outcome.API_ERROR in causes else ""
    # The first few calls of an outage are lost before it is known to be one, so the first run may not name the cause.
    return Stoppage(f"{what}. {covered}", f"{mode(run.detail for _, run in stopped)}{advice}")
