"""Calls a tool so that nothing it does can end a sweep: not an exception, a hang or a flood of text."""

import contextvars
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from typing import Any, NamedTuple

from reasoning_cookbook.core import Tool, ToolError
from reasoning_cookbook.tools.calling import as_text, call_tool

MAX_RESULT_CHARS = 20_000
_POLL_SECONDS = 0.1
_cancellations: contextvars.ContextVar[list[Callable[[], object]]] = contextvars.ContextVar("cancellations")


class Result(NamedTuple):
    value: Any = None
    error: str | None = None
    timed_out: bool = False


def guarded_call(tool: Tool, arguments: Mapping[str, Any], check_stop: Callable[[], None]) -> Result:
    """A call that outlasts the tool's timeout is abandoned. Unless it is async, it may run on."""
    pending: Future[Result] = Future()
    cancellations: list[Callable[[], object]] = []

    def work() -> None:
        _cancellations.set(cancellations)
        try:
            pending.set_result(result_of(tool, arguments))
        except BaseException as fault:
            pending.set_exception(fault)

    deadline = time.monotonic() + tool.timeout
    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    try:
        while not wait([pending], min(_POLL_SECONDS, max(deadline - time.monotonic(), 0))).done:
            check_stop()
            if time.monotonic() >= deadline:
                return Result(error=f"{tool.name} did not answer within {tool.timeout:g} s.", timed_out=True)
    finally:
        for cancel in cancellations:
            cancel()
    return pending.result()


def when_abandoned(cancel: Callable[[], object]) -> None:
    """Has `cancel` called once nobody waits for the guarded call that this thread is making."""
    _cancellations.get([]).append(cancel)


def result_of(tool: Tool, arguments: Mapping[str, Any]) -> Result:
    """The call itself, with no limit on its time."""
    try:
        value = call_tool(tool, arguments)
        text = as_text(value)
    except (ToolError, ValueError, RecursionError) as error:  # The last two: a value that cannot be written out.
        return Result(error=_sendable(str(error)) or "It failed, and did not say why.")
    return Result(value if _sendable(text) == text else _sendable(text))


def _sendable(text: str) -> str:
    """Short enough for a prompt, and without the lone surrogates that UTF-8 cannot carry."""
    if len(text) > MAX_RESULT_CHARS:
        text = f"{text[:MAX_RESULT_CHARS]}\n[Cut: this is the first {MAX_RESULT_CHARS:,} of {len(text):,} characters.]"
    return text.encode(errors="replace").decode()
