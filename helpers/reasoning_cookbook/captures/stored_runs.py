"""A line of runs.jsonl: a run whose model calls are references to lines of a calls.jsonl."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

from reasoning_cookbook.core import Outcome, Run, Step, Task, Usage

# Far enough for a neighbouring capture or another model's. A longer way would name folders on the reader's machine.
_MOST_FOLDERS_UP = _MOST_FOLDERS_DOWN = 2


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredTask:
    question: str
    answer: str | list[str] | None = None
    choices: list[str] = field(default_factory=list)
    system: str = ""
    tags: dict[str, Any] = field(default_factory=dict)
    sample: int = 0
    file: str = ""
    own_grader: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredStep:
    kind: Literal["model", "tool", "check", "note"]
    name: str
    start: float
    end: float
    error: str | None = None
    usage: Usage = field(default_factory=Usage)
    call: str | None = None
    folder: str | None = None  # the way to the call's capture from this one, "." included
    input: dict[str, Any] = field(default_factory=dict)
    output: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredRun:
    id: str = ""
    arm: str
    task: StoredTask
    source: str
    outcome: Outcome
    detail: str = ""
    reply: str | None
    answer: str | None
    correct: bool | None
    grade_reason: str = ""
    ungraded: str = ""
    usage: Usage
    steps: list[StoredStep]
    judge_steps: list[StoredStep] = field(default_factory=list)


def stored_run(run: Run, home: Path, as_json: Callable[[Any], Any]) -> StoredRun:
    """`home` is the folder that will hold it, resolved. `as_json` makes a reader's own values plain."""

    def stored_step(step: Step) -> StoredStep:
        timing: dict[str, Any] = {"kind": step.kind, "name": step.name, "start": step.start, "end": step.end}
        if step.kind != "model":
            # A search's notes each hold its whole tree, which would not grow in step with the run.
            given = {} if step.kind == "note" else {name: as_json(value) for name, value in step.input.items()}
            return StoredStep(**timing, error=step.error, input=given, output=step.output)
        call: dict[str, Any] = {"error": step.error, "usage": step.usage, "call": step.call_id}
        if way := step.folder and _way(home, step.folder):
            return StoredStep(**timing, **call, folder=way)
        return StoredStep(**timing, **call, input={"messages": step.input["messages"][-1:]}, output=step.output)

    steps = list(run.steps)
    return StoredRun(
        arm=run.paradigm,
        task=_stored_task(run.task, as_json),
        source=run.source,
        outcome=run.outcome,
        detail=run.detail,
        reply=run.reply,
        answer=run.answer,
        correct=run.correct,
        grade_reason=run.grade_reason,
        ungraded=run.ungraded,
        usage=sum((step.usage for step in steps), Usage()),
        steps=list(map(stored_step, steps)),
        judge_steps=list(map(stored_step, run.judge_steps)),
    )


def _stored_task(task: Task, as_json: Callable[[Any], Any]) -> StoredTask:
    return StoredTask(
        question=task.question,
        answer=task.answer if task.answer is None or isinstance(task.answer, str) else list(task.answer),
        choices=list(task.choices),
        system=task.system,
        tags={str(name): as_json(value) for name, value in task.tags.items()},
        sample=task.sample,
        file=task.file,
        own_grader=task.grader is not None,
    )


@cache
def _way(home: Path, folder: Path) -> str | None:
    if home.anchor != folder.anchor:
        return None
    way = Path(os.path.relpath(folder, home))
    up = way.parts.count("..")
    return way.as_posix() if up <= _MOST_FOLDERS_UP and len(way.parts) - up <= _MOST_FOLDERS_DOWN else None
