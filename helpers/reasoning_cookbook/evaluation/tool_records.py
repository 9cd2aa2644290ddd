"""A live run calls the tool and records what it saw. A replay reads that record, run by run."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from reasoning_cookbook.branches import Lane
from reasoning_cookbook.branches.timer import Timer
from reasoning_cookbook.captures import format_1
from reasoning_cookbook.captures.missing import MissingRecording
from reasoning_cookbook.captures.recordings import Key, Place, ToolCall, digest
from reasoning_cookbook.captures.tool_calls import tool_request
from reasoning_cookbook.core import Halt, Outcome, Stop, Task, Tool
from reasoning_cookbook.model.source import Model
from reasoning_cookbook.model.trace import Trace
from reasoning_cookbook.tools.guard import Result, guarded_call, result_of
from reasoning_cookbook.tools.results import as_json, as_text
from reasoning_cookbook.tools.stored_values import restored, stored

# These have no side effects and always give the same result, so only their time is recorded.
_PURE_MODULES = ("reasoning_cookbook.book.", "reasoning_cookbook.tools.arithmetic")
_JITTER_SECONDS = 0.25  # An arm's own time is recorded anew only if it has changed by more.


class Call(NamedTuple):
    tool: Tool
    ready: Callable[[], Tool]  # gives the tool with its real state, for when it is really called
    arguments: dict[str, Any]
    request: dict[str, Any]
    key: Key
    lane: Lane
    run: str  # a digest of the run's name
    after: str  # a digest of how the run opened, and of the calls that led up to this one


class Seen(NamedTuple):
    result: Result
    seconds: float
    has_changed: bool = False  # since this run was last made


def result_for(call: Call, model: Model) -> Seen:
    if not model.live:
        return _replayed(call, model)
    return _external(call, model) if call.tool.external else _called(call, model)


def own_seconds(task: Task, trace: Trace, model: Model) -> float:
    """What the arm's own code took between its calls. It is recorded as the call of a tool that has no name."""
    request, place = tool_request(task.question, "", False, trace.run), Place("/".join(trace.root.path), 0)
    lines = model.capture.tool_calls[digest(request), place]
    recorded, measured = lines[-1].seconds if lines else 0.0, trace.timer.seconds_alone
    if not model.live or abs(measured - recorded) < max(_JITTER_SECONDS, recorded / 4):
        return recorded
    _record(line := _line_of(request, place, measured), model)
    return line.seconds


def _line_of(request: dict[str, Any], place: Place, seconds: float) -> ToolCall:
    """For what has just ended."""
    now = time.time()
    return ToolCall(**place._asdict(), started_at=round(now - seconds, 4), ended_at=round(now, 4), request=request)


def _timed(tool: Tool, call: Call) -> tuple[Result, ToolCall]:
    with (timer := Timer()).running():
        result = guarded_call(tool, call.arguments, call.lane.check_stop)
    return result, _line_of(call.request, call.key[1], timer.seconds)


def _called(call: Call, model: Model) -> Seen:
    result, line = _timed(call.ready(), call)
    lines = model.capture.tool_calls[call.key]
    own = _own(call, lines)
    if is_pure(call.tool) and own is None and not result.timed_out:
        if not lines:
            _record(line, model)
        return Seen(result, model.capture.tool_calls[call.key][0].seconds)
    written = stored(result.value)
    if own and (own.result, own.error) == (written, result.error):
        return Seen(result, own.seconds)
    line.run, line.after, line.result, line.error = call.run, call.after, written, result.error
    before = own or _from_before_runs_were_named(call, lines)
    is_as_before = before is not None and _reads_the_same(result, before)
    if before and is_as_before:
        line.started_at, line.ended_at = before.started_at, before.ended_at
    _record(line, model)
    return Seen(result, line.seconds, has_changed=before is not None and not is_as_before)


def _external(call: Call, model: Model) -> Seen:
    """A result is shared by all runs, which wait for one call. A failure belongs to the run that met it."""
    capture, check_stop = model.capture, call.lane.check_stop
    lines = capture.tool_calls[call.key]
    before = _own(call, lines) or _from_before_runs_were_named(call, lines)
    if (line := _success(lines)) is None:
        with model.turns.take(call.key, check_stop), capture.writing(check_stop):
            line = _success(capture.tool_calls[call.key]) or _asked_outside(call, model)
    result = _result_in(line)  # The live run sees exactly what a replay will.
    if (own := _own(call, capture.tool_calls[call.key])) and not _reads_the_same(result, own):
        _record(replace(line, request=call.request, run=call.run, after=call.after, result=stored(result.value)), model)
    return Seen(result, line.seconds, has_changed=before is not None and not _reads_the_same(result, before))


def _asked_outside(call: Call, model: Model) -> ToolCall:
    if model.budget.closed:
        raise Stop(Outcome.OVER_BUDGET, model.budget.closed)
    (value, error, _), line = _timed(call.tool, call)
    own = _own(call, model.capture.tool_calls[call.key])
    if own and error is not None and own.error == error:
        return own
    line.run, line.after, line.result, line.error = call.run, call.after, stored(as_json(value)), error
    model.capture.add(line)
    return line


def _replayed(call: Call, model: Model) -> Seen:
    capture = model.capture
    if capture.manifest.format == 1 and is_pure(call.tool):
        ready = call.ready
        call = call._replace(ready=lambda: format_1.released_tool(ready()))
    lines = capture.tool_calls[call.key]
    line = _own(call, lines)
    if line is None and call.tool.external and lines:
        line = _success(lines) or lines[-1]
    if line is None and not is_pure(call.tool):
        line = _from_before_runs_were_named(call, lines) or _of_runs_alike(call, lines)
    if line:
        return Seen(_result_in(line), line.seconds)
    if lines and lines[0].run is None:
        return Seen(_called_as_it_once_was(call, lines), lines[0].seconds)
    records_no_results = is_pure(call.tool) or capture.is_shipped or capture.manifest.format == 1
    if call.tool.external or not records_no_results:
        raise MissingRecording(capture.folder.name, call.request, call.key[1], capture.requests(ToolCall))
    return Seen(guarded_call(call.ready(), call.arguments, call.lane.check_stop), 0.0)


def _own(call: Call, lines: Sequence[ToolCall]) -> ToolCall | None:
    return next((line for line in reversed(lines) if (line.run, line.after) == (call.run, call.after)), None)


def _success(lines: Sequence[ToolCall]) -> ToolCall | None:
    return next((line for line in reversed(lines) if line.error is None), None)


def _of_runs_alike(call: Call, lines: Sequence[ToolCall]) -> ToolCall | None:
    """For an arm that has been renamed, or is run alone: what the runs that came the same way all saw."""
    latest = list({line.run: line for line in lines if line.after == call.after}.values())
    if latest and not _agree(latest):
        raise Halt(
            f"Several recorded runs made this call of {call.tool.name}, and had different results. "
            "Replay with the arms' names as they were, or run it live."
        )
    return latest[-1] if latest else None


def _from_before_runs_were_named(call: Call, lines: Sequence[ToolCall]) -> ToolCall | None:
    """Such a line has a `context` that ends in `after`, or stands for every run."""
    old = [line for line in lines if line.run is None and not line.is_time_alone]
    if alike := [line for line in old if line.context and line.context.endswith(call.after)]:
        return alike[-1] if _agree(alike) else None
    return next((line for line in reversed(old) if line.context is None), None)


def _called_as_it_once_was(call: Call, lines: Sequence[ToolCall]) -> Result:
    """The lines hold no result, or do not say which is this run's. The call is known to return."""
    result = result_of(call.ready(), call.arguments)
    known = [line for line in lines if line.run is None and line.context]
    return _result_in(known[0]) if known and not any(_reads_the_same(result, line) for line in known) else result


def _record(line: ToolCall, model: Model) -> None:
    with model.capture.writing(lambda: None):  # The tool has acted, so its result is kept even if the run is stopping.
        model.capture.add(line)


def is_defined_in(function: object, modules: str | tuple[str, ...]) -> bool:
    return str(getattr(function, "__module__", "")).startswith(modules)


def is_pure(tool: Tool) -> bool:
    return not tool.external and is_defined_in(tool.function, _PURE_MODULES)


def _result_in(line: ToolCall) -> Result:
    return Result(restored(line.result) if line.run else line.result, line.error)


def _reads_the_same(result: Result, line: ToolCall) -> bool:
    return (as_text(result.value), result.error) == (as_text(_result_in(line).value), line.error)


def _agree(lines: Sequence[ToolCall]) -> bool:
    return all(_reads_the_same(_result_in(lines[0]), line) for line in lines)
