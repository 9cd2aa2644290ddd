"""The fake server and the sweep that the benchmarks share."""

import gc
import io
import multiprocessing
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

from fake_api import FakeApi, calling
from fake_limits import FakeLimits
from reasoning_cookbook import Task, compare, open_model, tool
from reasoning_cookbook.model.source import Model
from reasoning_cookbook.paradigms.tool_loop import tool_loop

MODEL, LOOPS, CALLS_A_LOOP, AT_ONCE = "claude-haiku-5-5", 200, 5, 64
SPAWN = multiprocessing.get_context("spawn")


@tool
def stock(shelf: int) -> str:
    """What is on a shelf."""
    return f"Shelf {shelf} holds bolts, nuts and washers, and was last counted on a Monday."


def serve(delay: float, limits: dict[str, Any] | None, urls: Any) -> None:
    def respond(request: dict[str, Any]) -> Any:
        time.sleep(delay)
        api.requests.clear()
        api.headers.clear()
        api.as_sent.clear()
        turn = len(request["messages"]) // 2 + 1
        return "Answer: 1" if turn == CALLS_A_LOOP else calling("stock", shelf=turn)

    api = FakeApi()
    api.respond, api.limits = respond, FakeLimits(**limits) if limits else None
    urls.put(api.url)
    while True:
        time.sleep(60)


@contextmanager
def fake_server(delay: float, limits: dict[str, Any] | None = None) -> Iterator[str]:
    """In a process of its own, so that its work is not counted as the client's."""
    server = SPAWN.Process(target=serve, args=(delay, limits, urls := SPAWN.Queue()), daemon=True)
    server.start()
    try:
        yield urls.get()
    finally:
        server.terminate()


def tasks(count: int) -> list[Task]:
    return [Task(f"What is in warehouse {number}?", "1", [stock]) for number in range(count)]


def sweep(url: str | None, folder: str, count: int = LOOPS) -> Model:
    """Live if there is a URL, and else a replay."""
    live = {"base_url": url, "api_key": "dummy", "out": folder, "max_cost": 1e6}
    model = open_model(MODEL, **live) if url else open_model(capture=Path(folder))
    with redirect_stderr(io.StringIO()):
        (row,) = compare([tool_loop], tasks(count), model, workers=AT_ONCE).rows
    if (row["correct"], row["calls"]) != (count, count * CALLS_A_LOOP):
        raise RuntimeError(f"The sweep did not do the work: {row}")
    return model


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, float]:
    gc.collect()  # Or one piece of work would pay for clearing up after the last.
    wall, cpu = time.perf_counter(), time.process_time()
    work(*arguments, **options)
    return time.perf_counter() - wall, time.process_time() - cpu
