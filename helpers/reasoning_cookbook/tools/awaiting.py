"""Runs `async def` tools for callers that are not async, whether or not their thread has an event loop."""

import asyncio
import threading
from collections.abc import Awaitable
from typing import Any

from reasoning_cookbook.core import ToolError
from reasoning_cookbook.tools.guard import when_abandoned

_starting = threading.Lock()
_loops: list[asyncio.AbstractEventLoop] = []


def wait_for(awaitable: Awaitable[Any]) -> Any:
    """The result. An async tool that calls another gets the awaitable back, to await it."""
    loop = _shared_loop()
    if _running_loop() is loop:
        return awaitable

    async def outcome() -> tuple[Any, BaseException | None]:
        try:
            return await awaitable, None
        except asyncio.CancelledError:
            return None, ToolError("The call was cancelled.")
        except BaseException as fault:  # A SystemExit would otherwise stop the loop for every tool.
            return None, fault

    pending = asyncio.run_coroutine_threadsafe(outcome(), loop)
    when_abandoned(pending.cancel)
    value, fault = pending.result()
    if fault:
        raise fault
    return value


def _shared_loop() -> asyncio.AbstractEventLoop:
    """One loop serves every call, since a client or a semaphore belongs to the loop that first used it."""
    with _starting:
        if not _loops:
            _loops.append(asyncio.new_event_loop())
            threading.Thread(target=_loops[0].run_forever, name="async tools", daemon=True).start()
    return _loops[0]


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None
