"""Decides whether a tool is called, and which result a run sees, so that a rerun takes the path that was paid for."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from reasoning_cookbook.branches import Lane
from reasoning_cookbook.captures.missing import MissingRecording
from reasoning_cookbook.captures.recordings import Key, Stopwatch, ToolCall
from reasoning_cookbook.core import Outcome, Stop, Tool
from reasoning_cookbook.model.source import Model
from reasoning_cookbook.tools.fingerprints import digest_of, fingerprint, is_ours
from reasoning_cookbook.tools.guard import Result, guarded_call, result_of
from reasoning_cookbook.tools.results import as_json, as_text

_POLL_SECONDS = 0.1


class Call(NamedTuple):
    tool: Tool
    arguments: dict[str, Any]
    request: dict[str, Any]
    key: Key
    lane: Lane


@dataclass
class _Shared:
    """What the runs on one model have in common."""

    in_flight: set[Key] = field(default_factory=set)
    announced: set[str] = field(default_factory=set)
    changes: threading.Condition = field(default_factory=threading.Condition)


_shared: WeakKeyDictionary[Model, _Shared] = WeakKeyDictionary()


def external_result(call: Call, model: Model) -> Result:
    """The recorded result, made first if need be. Runs that ask at the same moment share one call."""
    capture = model.capture
    if call.key not in capture.tool_calls:
        if not model.live:
            raise MissingRecording(capture.folder.name, call.request, call.key[1], capture.requests(ToolCall))
        with _alone(call, model), capture.writing(call.lane.check_stop):
            if call.key not in capture.tool_calls:
                if model.budget.closed:
                    raise Stop(Outcome.OVER_BUDGET, model.budget.closed)
                stopwatch = Stopwatch()
                value, error, _ = guarded_call(call.tool, call.arguments, call.lane.check_stop)
                stamp = stopwatch.stamp(call.key[1])
                capture.add(ToolCall(**stamp, request=call.request, result=as_json(value), error=error))
    recorded = capture.tool_calls[call.key]  # The live run sees exactly what a replay will.
    return Result(recorded.result, recorded.error)


def plain_result(call: Call, model: Model, history: str) -> Result:
    """Calls the tool, since a later call may rest on what this one does. `history` is what led up to it."""
    capture, tool = model.capture, call.tool
    recorded = capture.tool_calls.get(call.key)
    if recorded and recorded.error:
        return Result(error=recorded.error, timed_out=True)
    same_call = None
    if not is_ours(tool):
        same_call = call.request | {"code": fingerprint(tool), "after": digest_of([history, tool.state])}
        if recorded and not capture.is_shipped:
            advice = " If it has side effects, mark it @tool(external=True)." if tool.state is None else ""
            _announce(model, f"The tool {tool.name} is called again on every rerun and replay.{advice}")
    stopwatch = Stopwatch()
    if recorded and not model.live:  # It is known to return, and a thread would double a replay's time.
        result = result_of(tool, call.arguments)
    else:
        result = guarded_call(tool, call.arguments, call.lane.check_stop)
    line = ToolCall(**stopwatch.stamp(call.key[1]), request=call.request)
    first = recorded or _first_of(replace(line, error=result.error if result.timed_out else None), call.key, model)
    if first and first.error:  # Another arm made the same call meanwhile, and it timed out.
        return Result(error=first.error, timed_out=True)
    if same_call is None:
        return result
    is_old_folder = recorded is not None and capture.manifest.format == 1  # Resuming one adds nothing needless.
    line = replace(line, request=same_call, result=_storable(result.value), error=result.error)
    return _as_first_seen(result, line, model, may_add=not is_old_folder)


def _as_first_seen(result: Result, line: ToolCall, model: Model, may_add: bool) -> Result:
    key = line.key
    first = _first_of(line, key, model) if may_add else model.capture.tool_calls.get(key)
    if first is None or (as_text(first.result), first.error) == (as_text(line.result), line.error):
        return result
    _announce(
        model,
        f"The tool {line.request['tool']} gave another result than it did before. The recorded one is used, so that "
        "no reply is paid for twice. For new results, start a fresh folder.",
    )
    return Result(first.result, first.error)


def _first_of(line: ToolCall, key: Key, model: Model) -> ToolCall | None:
    """The recording under this key. If there is none and the model is live, `line` becomes it."""
    if model.live and key not in model.capture.tool_calls:
        with model.capture.writing(lambda: None), _shared_by(model).changes:
            if key not in model.capture.tool_calls:
                model.capture.add(line)
    return model.capture.tool_calls.get(key)


def _storable(value: Any) -> Any:
    """JSON that a model would read just as it read the value."""
    stored, text = as_json(value), as_text(value)
    return stored if as_text(stored) == text else text


@contextmanager
def _alone(call: Call, model: Model) -> Iterator[None]:
    shared = _shared_by(model)
    with shared.changes:
        while call.key in shared.in_flight:
            call.lane.check_stop()
            shared.changes.wait(_POLL_SECONDS)
        shared.in_flight.add(call.key)
    try:
        yield
    finally:
        with shared.changes:
            shared.in_flight.remove(call.key)
            shared.changes.notify_all()


def _announce(model: Model, message: str) -> None:
    shared = _shared_by(model)
    with shared.changes:
        if message not in shared.announced:
            shared.announced.add(message)
            print(message, file=sys.stderr)


def _shared_by(model: Model) -> _Shared:
    return _shared.get(model) or _shared.setdefault(model, _Shared())
