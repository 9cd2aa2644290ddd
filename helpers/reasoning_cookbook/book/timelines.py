"""When a plan's steps run: measured on the wall clock, or simulated."""

import heapq
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from reasoning_cookbook.core import Step, Tool
from reasoning_cookbook.model.handle import complete_lines
from reasoning_cookbook.plans.parsing import stream_plan
from reasoning_cookbook.plans.scheduler import schedule
from reasoning_cookbook.plans.steps import PlanStep

MODES = ("sequential", "parallel", "streamed")
Scheduler = Callable[[Iterable[PlanStep], int], object]


class Span(BaseModel, frozen=True):
    step: str
    text: str
    start: float
    end: float


class Timeline(BaseModel, frozen=True):
    """Times are seconds from the planner's request."""

    mode: str
    delay: float
    planner_seconds: float
    spans: list[Span]

    @property
    def seconds(self) -> float:
        return max([self.planner_seconds, *(span.end for span in self.spans)])

    @property
    def wait_seconds(self) -> float:
        """How long the joiner still waits for tools once the plan is written."""
        return self.seconds - self.planner_seconds


def time_plan(
    planner: Step, tools: Sequence[Tool], delay: float, mode: str, scheduler: Scheduler = schedule, workers: int = 8
) -> Timeline:
    """Plays a captured planner call at its recorded pace, and really runs its steps. `delay` labels the result."""
    workers = _workers_in(mode, workers)
    origin = time.perf_counter()
    spans: dict[int, Span] = {}
    written_at = 0.0

    def now() -> float:
        return round(time.perf_counter() - origin, 4)

    def paced() -> Iterator[str]:
        nonlocal written_at
        for due, text in [*planner.chunks, (planner.end - planner.start, "")]:
            time.sleep(max(due - now(), 0))
            yield text
        written_at = now()

    def timed(step: PlanStep) -> PlanStep:
        def call(**arguments: Any) -> Any:
            start = now()
            try:
                return step.tool(**arguments)
            finally:
                spans[step.position] = Span(step=step.name, text=step.text, start=start, end=now())

        return replace(step, tool=replace(step.tool, function=call))

    steps = map(timed, stream_plan(complete_lines(paced()), tools, strict=False))
    scheduler(steps if mode == "streamed" else list(steps), workers)
    return Timeline(mode=mode, delay=delay, planner_seconds=written_at, spans=[spans[at] for at in sorted(spans)])


def simulate_plan(planner: Step, tools: Sequence[Tool], delay: float, mode: str, workers: int = 8) -> Timeline:
    """The same timeline by arithmetic: an external tool takes `delay`, any other no time, and none fails."""
    planner_seconds, clock = planner.end - planner.start, 0.0

    def clocked() -> Iterator[str]:
        nonlocal clock
        for clock, text in [*planner.chunks, (planner_seconds, "")]:  # noqa: B007 (read as each step is parsed)
            yield text

    waiting = [
        (step, clock if mode == "streamed" else planner_seconds)
        for step in stream_plan(complete_lines(clocked()), tools, strict=False)
    ]
    free_at = [0.0] * _workers_in(mode, workers)
    ends: dict[str, float] = {}
    spans: dict[int, Span] = {}
    while waiting:
        candidates = waiting[:1] if len(free_at) == 1 else waiting  # One worker keeps the order.
        ready_at, index = min(
            (max([written, *(ends[name] for name in step.needs)]), index)
            for index, (step, written) in enumerate(candidates)
            if all(name in ends for name in step.needs)
        )
        step, _ = waiting.pop(index)
        start = max(ready_at, free_at[0])
        ends[step.name] = start + (delay if step.tool.external else 0.0)
        heapq.heapreplace(free_at, ends[step.name])
        spans[step.position] = Span(step=step.name, text=step.text, start=start, end=ends[step.name])
    return Timeline(mode=mode, delay=delay, planner_seconds=planner_seconds, spans=[spans[at] for at in sorted(spans)])


def at_speed(call: Step, first_token_seconds: float, tokens_a_second: float) -> Step:
    """The same call from a model of another speed, which writes its text at an even pace."""
    seconds_a_character = call.usage.output_tokens / tokens_a_second / max(len(call.output), 1)
    clock, chunks = first_token_seconds, []
    for line in call.output.splitlines(keepends=True):
        clock += len(line) * seconds_a_character
        chunks.append((clock, line))
    return replace(call, start=0.0, end=clock, chunks=tuple(chunks))


def _workers_in(mode: str, workers: int) -> int:
    if mode not in MODES or workers < 1:
        raise ValueError(f"Give at least one worker, and a mode from: {', '.join(MODES)}.")
    return 1 if mode == "sequential" else workers
