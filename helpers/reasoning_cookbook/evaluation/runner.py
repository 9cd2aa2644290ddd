"""Runs one paradigm on one task, and grades it."""

from collections.abc import Callable
from typing import Any

from reasoning_cookbook.branches import in_lane
from reasoning_cookbook.core import Outcome, Problem, Run, Stop, Task, copy_tools
from reasoning_cookbook.grading import extract_answer, grade
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.model.source import Model
from reasoning_cookbook.model.trace import Trace
from reasoning_cookbook.model.traced_tools import traced_checker, traced_tool

# (problem, model, **options) -> the final reply, from which the grader extracts the answer.
Paradigm = Callable[..., Any]


def name_of(paradigm: Paradigm) -> str:
    return getattr(getattr(paradigm, "func", paradigm), "__name__", type(paradigm).__name__)


def run(paradigm: Paradigm, task: Task, model: Model, **options: Any) -> Run:
    """Runs `paradigm(problem, model, **options)`. The problem is the task without its gold answer."""
    if not isinstance(task, Task):
        raise TypeError(f"run() takes a Task, as in Task(question, answer), not {type(task).__name__}.")
    if not isinstance(model, Model):
        raise TypeError(f"run() takes a model from open_model(), not {type(model).__name__}.")
    trace = Trace(task.sample)
    handle = ModelHandle(model, trace)
    tools = [traced_tool(tool, task.question, model, trace) for tool in copy_tools(task.tools)]
    problem = Problem(task.question, tools, task.examples, task.checker and traced_checker(task.checker, trace))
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
        handle.close()
    trace.raise_if_halted()

    reply = None if returned is None else str(returned)
    answer = extract_answer(reply or "", task.answer)
    if answer is None and outcome is Outcome.ANSWERED:
        outcome, detail = Outcome.NO_ANSWER, "The reply commits to no answer."
    correct = None if task.answer is None else grade(reply or "", task.answer)
    return Run(name_of(paradigm), task, model.label, outcome, detail, reply, answer, correct, tuple(trace.steps))
