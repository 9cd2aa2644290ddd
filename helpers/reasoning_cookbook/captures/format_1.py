"""Keeps format 1 open. All that is known about how it and its code differed from today's is in this file.

It holds replies and no runs. A folder that the command made has its table in runs.csv. Its traces, and any other
folder, open only by replay, so today's requests have to find its replies.
"""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reasoning_cookbook.captures.missing import MissingRecording
from reasoning_cookbook.captures.recordings import TOO_LARGE, Key, ModelCall, Place, digest
from reasoning_cookbook.core import Outcome, Run, Task, Tool
from reasoning_cookbook.core.notices import say
from reasoning_cookbook.tools.arithmetic import calculate, calculator

if TYPE_CHECKING:
    from reasoning_cookbook.captures.capture import Capture
    from reasoning_cookbook.captures.manifest import Manifest

Request = dict[str, Any]

# The limits that were built in, by the call's name.
RELEASED_LIMITS = {
    "actor": (2048,),
    "answer": (12, 32, 64, 1024, 2048),
    "combine": (2048,),
    "critic": (2048,),
    "draft": (2048,),
    "joiner": (1024,),
    "judge": (8,),
    "LLM worker": (256,),
    "model": (1024,),
    "planner": (1024,),
    "propose": (1024,),
    "reasoning": (2048,),
    "reflector": (120,),
    "replanner": (1024,),
    "revision": (2048,),
    "sample": (256,),
    "solver": (1024,),
    "split": (300,),
    "turn": (1024, 2048, 64_000),
    "value": (1024,),
    "vote": (16,),
}

_ANSWER_FORM = "(?:the letter of your choice|yes or no|a single expression|all of what was asked for)"
_SAMPLE_CALL = r"[\w-]+\[(?:\.\.\.(?:, )?)*\]"
# A pattern for today's wording, and the released wording that it stands for.
RELEASED_WORDING = [
    (r' Write a "(?:Variables|Plan)" heading.*', ""),
    (r" It cannot look anything up, so get each number first\.", ""),
    (r"is several values\. Work out .*? \+ - \* /\.", "is not arithmetic. Use numbers and + - * / % ^ only."),
    (r"(?s)\A(The plan was:\n.*)\n\nPlan what is still to do for: (.*)", r"\2\n\n\1"),
    (r"\n  Arguments: .*", ""),
    (rf'"(Action:|#E1 =) {_SAMPLE_CALL}"', r'"\1 tool[argument]"'),
    (r"\nA line looks like this: 1\. .*", ""),
    (r"\nCall any of the listed tools in that way, .*", ""),
    (rf"Answer with {_ANSWER_FORM} and nothing else", "Answer with a single number or name and nothing else"),
    (rf"Give {_ANSWER_FORM} alone, with no other words", "Give it alone, with no other words"),
    (r'Reply with "Answer:" and then the whole answer', 'Reply with one line: "Answer: ..."'),
    (r"\AAnswer the question\. End with", "Answer the question with the tools. When you know the answer, end with"),
    (r'([Ee]nd with) "Answer:" and then the whole answer', r'\1 a line "Answer: ..."'),
]

# It refused a whole plan over one faulty step, so it holds no call that follows one. A tool's words differed too.
IS_REPLAYING = ContextVar("is replaying format 1", default=False)

_RELEASED_MARGIN = 5.0  # the default. A folder does not say if another was given.
_LONGEST_CELL = 2**31 - 1
ALL_CALLS = "all calls"  # the name of the one step that a run from runs.csv has
_NO_TRACE = "(Format 1 keeps no trace. Replay the folder to see this run's calls.)"
_NEEDS_NEW_CALLS = (
    "It makes a call that the folder lacks, since its task or prompt has changed, or this version reads a reply "
    "better. Run it again with a model (--model): only the new calls are paid for."
)
_NEVER_SHOWN = (
    "These replies were made without the tasks' choices, context or system prompt, which this version shows the model. "
    "For a verdict on the whole tasks, run it again with a model (--model)."
)


def unrecorded_settings(manifest: Manifest) -> set[str]:
    """Those that a resume cannot check. It has a server's facts only from Ollama, and keeps its request defaults."""
    if manifest.format != 1:
        return set()
    of_server = set() if manifest.server else {"weights", "quantisation", "template_sha256", "sampling"}
    return {"endpoint", "request_defaults", "thinking_allowance"} | of_server


def former_profile(model: str) -> dict[str, str]:
    """Where the model's profile then differed: only Claude thought, and no model by a budget."""
    return {} if model.startswith("claude") and not model.startswith("claude-haiku-4-5") else {"thinking": "none"}


def released_tool(tool: Tool) -> Tool:
    """It keeps no results of our own tools, so in a replay they have to refuse what they did, in the same words."""
    function = partial(calculate, strict=True) if tool.function is calculator.function else tool.function
    return replace(tool, function=_as_released()(function))


@contextmanager
def _as_released() -> Iterator[None]:
    replaying = IS_REPLAYING.set(True)
    try:
        yield
    finally:
        IS_REPLAYING.reset(replaying)


class NearMatches:
    """Finds a reply whose request differs from today's only in its limit, or in wording that has since changed."""

    def __init__(self, manifest: Manifest) -> None:
        self._allowance = manifest.thinking_allowance
        self._by_request: dict[Key, list[tuple[int, ModelCall]]] = {}  # each with its limit

    def add(self, request: Request, call: ModelCall) -> None:
        key = _without_limit(request), Place(call.branch, call.repeat)
        self._by_request.setdefault(key, []).append((request["max_tokens"], call))

    def find(self, request: Request, place: Place, name: str, exact: bool) -> tuple[Request, ModelCall] | None:
        """The request as it was really sent, and its call. An `exact` limit is an experiment's, so it has to match."""
        limit = request["max_tokens"]
        for worded in _wordings(request):
            recorded = self._by_request.get((_without_limit(worded), place), [])
            finished_first = sorted(recorded, key=lambda each: each[1].error is not None)
            for suits in (self._is_same,) if exact else (self._is_same, self._was_built_in, self._fits):
                for released, call in finished_first:
                    if suits(limit, released, call, name):
                        return worded | {"max_tokens": released}, call
        return None

    def _is_same(self, limit: int, released: int, call: ModelCall, name: str) -> bool:
        return released in (limit, limit + self._allowance)  # Even an exact limit used to get the allowance.

    def _was_built_in(self, limit: int, released: int, call: ModelCall, name: str) -> bool:
        built_in = RELEASED_LIMITS.get(name, ())
        if name == "sample":  # A thought of Tree of Thoughts had a quarter of the limit.
            built_in += ((limit - self._allowance) // 4,)
        return released - self._allowance in built_in

    def _fits(self, limit: int, released: int, call: ModelCall, name: str) -> bool:
        if call.error or call.response["stop_reason"] == "max_tokens":
            return False
        return bool(call.response["usage"]["output_tokens"] < min(limit, released))


def _without_limit(request: Mapping[str, Any]) -> str:
    return digest({field: value for field, value in request.items() if field != "max_tokens"})


def _wordings(request: Request) -> Iterator[Request]:
    yield request
    if (released := _reworded(request)) != request:
        yield released


def _reworded(value: Any) -> Any:
    if isinstance(value, dict):
        return {field: _reworded(part) for field, part in value.items()}
    if isinstance(value, list):
        return list(map(_reworded, value))
    return _reworded_text(value) if isinstance(value, str) else value


@lru_cache(maxsize=1024)  # Each turn of a loop sends its history and examples again.
def _reworded_text(text: str) -> str:
    for today, released in RELEASED_WORDING:
        text = re.sub(today, released, text)
    return text


def may_replay_in_part(capture: Capture) -> bool:
    return capture.manifest.format == 1 and not capture.is_shipped


def replay_what_opens(
    attempts: Sequence[Callable[[Task], Run]], tasks: Sequence[Task], graded: Callable[[Run, Task], Run]
) -> list[Run]:
    """Each attempt on its task. A run that leaves the record ends as needing new calls, unless every run does."""
    results = list(map(_replayed, attempts, tasks))
    # The released reader of task files left out choices, context and system prompts.
    bare = [replace(task, choices=(), context="", system="") for task in tasks]
    if _misses(results) and any(task.question != own.question for task, own in zip(tasks, bare, strict=True)):
        on_bare = list(map(_replayed, attempts, bare))
        if _misses(on_bare) < _misses(results):
            say(_NEVER_SHOWN)
            results = [  # The choices still say which reply is right.
                replace(graded(result, task), task=result.task) if isinstance(result, Run) else result
                for result, task in zip(on_bare, tasks, strict=True)
            ]
            tasks = bare
    opened = [result for result in results if isinstance(result, Run)]
    if not opened:
        raise next(result for result in results if isinstance(result, MissingRecording))
    unmade = Run("", tasks[0], opened[0].source, Outcome.NOT_RECORDED, _NEEDS_NEW_CALLS, None, None, None, ())
    return [
        result if isinstance(result, Run) else replace(unmade, task=task)
        for result, task in zip(results, tasks, strict=True)
    ]


def _replayed(attempt: Callable[[Task], Run], task: Task) -> Run | MissingRecording:
    try:
        with _as_released():
            return attempt(task)
    except MissingRecording as missing:
        return missing


def _misses(results: Sequence[Run | MissingRecording]) -> int:
    return sum(isinstance(result, MissingRecording) for result in results)


def _manifest_in(folder: Path) -> dict[str, Any] | None:
    """None unless the folder is in format 1."""
    try:
        manifest: dict[str, Any] = json.loads((folder / "manifest.json").read_bytes())
        return manifest if manifest["format"] == 1 else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def how_to_replay(folder: Path) -> str | None:
    if not _manifest_in(folder):
        return None
    return (
        f"{folder} is in capture format 1, and holds replies alone. Replay it, at no cost, with the tasks and "
        f"paradigms that made it: `reasoning-cookbook compare TASKS --paradigms A,B --out {folder}` with no --model, "
        f"or compare(paradigms, tasks, open_model(capture={str(folder)!r}))."
    )


def exported_sweep(folder: Path) -> dict[str, Any] | None:
    """The sweep in its runs.csv, if there is one, as a line of sweeps.jsonl would have it."""
    manifest, table = _manifest_in(folder), folder / "runs.csv"
    if not manifest or not table.is_file():
        return None
    arms: dict[str, list[dict[str, Any]]] = {}
    usual_limit = csv.field_size_limit(_LONGEST_CELL)
    try:
        with table.open(encoding="utf-8-sig", newline="") as file:
            for run in map(_run_line, csv.DictReader(file, restval="")):
                arms.setdefault(run["arm"], []).append(run)
    except (KeyError, ValueError, TypeError):
        return None  # It is a file of the reader's, or was saved again in another shape.
    finally:
        csv.field_size_limit(usual_limit)
    if len(set(map(len, arms.values()))) != 1:
        return None
    return {"date": manifest["date"], "margin": _RELEASED_MARGIN, "arms": arms}


def _run_line(written: Mapping[str, str]) -> dict[str, Any]:
    """One step stands for all of the run's calls."""
    # The export put an apostrophe before text that a spreadsheet would take for a formula.
    row = {
        column: re.sub(r"\A'(?=[\t\r\n]|\s*[-=+@\uff1d\uff0b\uff0d\uff20])", "", cell)
        for column, cell in written.items()
    }
    usage: dict[str, Any] = {count: int(row[count]) for count in ("calls", "input_tokens", "output_tokens")}
    usage |= {"cost_usd": float(row["cost_usd"]) if row["cost_usd"] else None, "thinking_tokens": None}
    calls = {"kind": "model", "name": ALL_CALLS, "start": 0, "end": float(row["seconds"]), "usage": usage}
    calls |= {"input": {"messages": [{"role": "user", "content": _NO_TRACE}]}, "output": row["reply"]}
    correct = {"true": True, "false": False, "": None}[row["correct"].lower()]
    if row["detail"].endswith("the prompt is too long."):
        calls["error"] = TOO_LARGE
    elif row["outcome"] in (Outcome.OVER_BUDGET, Outcome.API_ERROR):
        correct = None  # The release counted these as wrong.
    tags = {column.removeprefix("tag_"): cell for column, cell in row.items() if column.startswith("tag_") and cell}
    task = {"question": row["question"], "answer": row["gold"] or None, "tags": tags}
    line: dict[str, Any] = {column: row[column] for column in ("arm", "source", "outcome", "detail")}
    line |= {column: row[column] or None for column in ("reply", "answer")}
    return line | {"task": task, "correct": correct, "steps": [calls] if usage["calls"] or "error" in calls else []}
