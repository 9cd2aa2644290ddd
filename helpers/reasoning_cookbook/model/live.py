"""Makes calls within the cap, and records them."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

from reasoning_cookbook.backends.faults import Cause, Fault
from reasoning_cookbook.backends.retries import Retries
from reasoning_cookbook.branches import Lane
from reasoning_cookbook.captures.capture import Capture
from reasoning_cookbook.captures.recordings import TOO_LARGE, Charge, ModelCall, Place, Stopwatch
from reasoning_cookbook.model.budget import Budget
from reasoning_cookbook.profiles import Price, worst_case

MAX_IN_FLIGHT = 64

OnChunk = Callable[[float, str], None]


class Backend(Protocol):
    def send(self, request: dict[str, Any], on_text: Callable[[str], None] | None) -> dict[str, Any]: ...


class LiveClient:
    def __init__(self, backend: Backend, price: Price | None, capture: Capture, budget: Budget) -> None:
        self._backend, self._price, self._capture, self._budget = backend, price, capture, budget
        self._retries = Retries()
        self._in_flight = threading.BoundedSemaphore(MAX_IN_FLIGHT)

    def call(self, request: dict[str, Any], place: Place, lane: Lane, on_chunk: OnChunk | None) -> ModelCall:
        return self._retries.persist(partial(self._in_turn, request, place, lane, on_chunk), lane.check_stop)

    def _in_turn(self, request: dict[str, Any], place: Place, lane: Lane, on_chunk: OnChunk | None) -> ModelCall:
        with self._in_flight:
            return self._attempt(request, place, lane, on_chunk)

    def _attempt(self, request: dict[str, Any], place: Place, lane: Lane, on_chunk: OnChunk | None) -> ModelCall:
        worst = worst_case(self._price, request)
        lane.check_stop()
        self._budget.reserve(worst, lane.check_stop)
        accounted_for = False
        stopwatch = Stopwatch()
        chunks: list[tuple[float, str]] = []

        def receive(text: str) -> None:
            chunks.append((stopwatch.seconds(), text))
            if on_chunk:
                on_chunk(*chunks[-1])

        try:
            try:
                response, error = self._backend.send(request, receive if on_chunk else None), None
                accounted_for = True
            except Fault as fault:
                accounted_for = not chunks and not fault.maybe_billed
                if not chunks and fault.cause is not Cause.TOO_LARGE:
                    raise
                # The caller has acted on these chunks, so the broken stream is part of the run.
                response = {"content": [{"type": "text", "text": "".join(text for _, text in chunks)}]}
                error = fault.name if chunks else TOO_LARGE
            call = ModelCall(
                **stopwatch.stamp(place),
                request=request,
                response=response,
                chunks=[(seconds, len(text)) for seconds, text in chunks] if on_chunk else None,
                error=error,
            )
            return self._capture.add_call(call)
        finally:
            try:
                if not accounted_for:
                    cause: Any = "broken stream" if chunks else "no reply"
                    self._capture.add(Charge(usd=worst.cost_usd or 0.0, tokens=worst.tokens, cause=cause))
            finally:
                self._budget.release(worst)
