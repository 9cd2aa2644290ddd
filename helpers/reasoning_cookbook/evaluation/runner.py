"""Runs one paradigm on one task, and grades it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from reasoning_cookbook.branches import in_lane
from reasoning_cookbook.core import Halt, Outcome, Problem, Run, Stop, Task, copy_tools
from reasoning_cookbook.grading import extract_answer, grade
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.model.source import Model
from reasoning_cookbook.model.trace import Trace
from reasoning_cookbook.model.traced_checker import traced_checker
from reasoning_cookbook.model.traced_tools import traced_tool
from reasoning_cookbook.paradigms.registry import unwrapped

# (problem, model, **options) -> the final reply, from which the grader extracts the answer.
Paradigm = Callable[..., Any]
_NO_ANSWER = "The reply commits to no answer."


def name_of(paradigm: Paradigm) -> str:
    return getattr(unwrapped(paradigm), "__name__", type(paradigm).__name__)


def run(paradigm: Paradigm, task: Task, model: Model, **options: Any) -> Run:
    """Runs `paradigm(problem, model, **options)`. The problem is the task without its gold answer."""
    if not isinstance(task, Task):
        raise TypeError(f"run() takes a Task, as in Task(question, answer), not {type(task).__name__}.")
    if not isinstance(model, Model):
        raise TypeError(f"run() takes a model from open_model(), not {type(model).__name__}.")
    trace = Trace(task.sample)
    handle = ModelHandle(model, trace)
    tools = [traced_tool(tool, task.question, model, trace) for tool in copy_tools(task.tools)]
    checker = task.checker and traced_checker(task.checker, trace)
    problem = Problem(task.question, tools, task.examples, checker, task.kind)
    outcome, detail = Outcome.ANSWERED, ""
    try:
        with in_lane(trace.root):
            returned = paradigm(problem, handle, **options)
    except Stop as stop:
        returned, outcome, detail = stop.answer, stop.outcome, str(stop)
    except BaseException:
        trace.stop.set()  # A stream's thread may be about to retry.
        raise
    finally:
        trace.close()
    trace.raise_if_halted()

    reply = None if returned is None else str(returned)
    source = "; ".join(trace.sources)
    return graded(Run(name_of(paradigm), task, source, outcome, detail, reply, None, None, tuple(trace.steps)), task)


def is_right(reply: str | None, task: Task) -> bool | None:
    """None if the task has neither an answer nor a grader."""
    if task.grader is not None:
        try:
            return reply is not None and bool(task.grader(reply, task.answer))
        except Exception as error:
            raise Halt(
                f"The grader raised {error!r} on the reply {str(reply)[-200:]!r}. Mend it and run again: "
                "the replies are saved."
            ) from error
    return None if task.answer is None else grade(reply or "", task.answer)


def graded(finished: Run, task: Task) -> Run:
    """The run, with its reply read against `task`. This makes no call."""
    correct = is_right(finished.reply, task)
    answer = extract_answer(finished.reply or "", None if task.grader else task.answer)
    outcome, detail = finished.outcome, finished.detail
    if outcome is Outcome.ANSWERED or detail == _NO_ANSWER:
        outcome, detail = (Outcome.NO_ANSWER, _NO_ANSWER) if answer is None and not correct else (Outcome.ANSWERED, "")
    return replace(finished, task=task, outcome=outcome, detail=detail, answer=answer, correct=correct)
