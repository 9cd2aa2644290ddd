"""Whether each arm did what its name says, and how often our own set-up got in its way."""

from collections.abc import Callable, Mapping

from reasoning_cookbook.core import Outcome, Run
from reasoning_cookbook.evaluation.comparison import Comparison
from reasoning_cookbook.views.markup import Html, table

Habit = Callable[[Run], object]


def called_a_tool(run: Run) -> bool:
    return any(step.kind == "tool" for step in run.steps)


def had_a_call_refused(run: Run) -> bool:
    return run.outcome == Outcome.BAD_PLAN or any(step.kind == "tool" and step.error for step in run.steps)


def met_a_limit(run: Run) -> bool:
    """A call that was cut off counts, even if the run went on without it."""
    stopped = run.outcome in (Outcome.CUT_OFF, Outcome.STEP_LIMIT)
    return stopped or any(step.error == Outcome.CUT_OFF for step in run.steps)


WITH_TOOLS: Mapping[str, Habit] = {
    "called a tool": called_a_tool,
    "had a call refused": had_a_call_refused,
    "wrong after a refusal": lambda run: run.correct is False and had_a_call_refused(run),
    "met a limit of ours": met_a_limit,
}


def conduct(results: Comparison, habits: Mapping[str, Habit] = WITH_TOOLS) -> Html:
    """How many of each arm's runs show each habit."""
    rows = []
    for arm in results.arms:
        counts = {name: sum(bool(shows(run)) for run in results[arm]) for name, shows in habits.items()}
        rows.append({"arm": arm, "runs": len(results[arm])} | counts)
    return table(rows, results.source)
