"""Says when each call may start. All workers that call one model on one server share one limiter."""

import itertools
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from reasoning_cookbook.backends.buckets import Buckets, Load

MAX_IN_FLIGHT = 64
FIRST_IN_FLIGHT = 8  # A sudden burst can be refused even below the limits.
_MORE_A_REPLY = 4
_MORE_A_SECOND = 8  # so that slow replies do not hold the ramp back
_IDLE_SECONDS = 60.0  # After so long with no call, the ramp starts again.
_POLL_SECONDS = 0.1
_WEIGHT_OF_LATEST = 0.2


@dataclass(frozen=True)
class Permit:
    size: int
    expected: Load
    sent_at: float
    taken_then: Load


class Limiter:
    """Calls start in order of their first attempt, once there is no pause, a free place, and room in every bucket."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tickets = itertools.count()
        self._waiting: dict[int, threading.Event] = {}
        self._buckets = Buckets()
        self._places: float = FIRST_IN_FLIGHT
        self._paused_until = self._active_at = self._grown_at = time.monotonic()
        self._tokens_a_byte, self._output_tokens = 0.25, 0.0
        self.in_flight = 0

    def ticket(self) -> int:
        """A call keeps its ticket over its attempts, so one that was refused is not overtaken."""
        return next(self._tickets)

    def admit(self, ticket: int, size: int, check_stop: Callable[[], None]) -> Permit:
        """Waits for the turn of a request of `size` bytes. Every permit goes back to `release`."""
        woken = threading.Event()
        with self._lock:
            if not self._waiting:
                self._start_queue()
            self._waiting[ticket] = woken
        try:
            while True:
                with self._lock:
                    now, expected = time.monotonic(), Load(1, size * self._tokens_a_byte, self._output_tokens)
                    wait = self._seconds_until(expected, now) if ticket == min(self._waiting) else _POLL_SECONDS
                    if wait <= 0:
                        self.in_flight += 1
                        return Permit(size, expected, now, self._buckets.take(expected))
                    woken.clear()
                woken.wait(min(wait, _POLL_SECONDS))
                check_stop()
        finally:
            with self._lock:
                del self._waiting[ticket]
                self._wake_first()

    def _start_queue(self) -> None:
        self._grown_at = time.monotonic()
        if not self.in_flight and self._grown_at - self._active_at > _IDLE_SECONDS:
            self._places = FIRST_IN_FLIGHT

    def _seconds_until(self, expected: Load, now: float) -> float:
        waited, self._grown_at = now - max(self._grown_at, self._paused_until), now
        if now < self._paused_until:
            return self._paused_until - now
        if self.in_flight + 1 > self._places:
            self._add_places(waited * _MORE_A_SECOND)
        if self.in_flight + 1 > self._places:
            return _POLL_SECONDS
        return self._buckets.seconds_until(expected, now)

    def _add_places(self, count: float) -> None:
        self._places = min(max(self._places + count, 1), MAX_IN_FLIGHT)

    def _wake_first(self) -> None:
        if self._waiting:
            self._waiting[min(self._waiting)].set()

    def hold_back(self, seconds: float) -> None:
        """No call starts for so long, and then one fewer is in flight."""
        with self._lock:
            self._paused_until = max(self._paused_until, time.monotonic() + seconds)
            self._add_places(-1)

    def release(self, permit: Permit, headers: Mapping[str, str], usage: Mapping[str, Any] | None) -> None:
        """`usage` is None if the call got no reply."""
        with self._lock:
            self.in_flight -= 1
            self._active_at = now = time.monotonic()
            real = Load()
            if usage is not None:  # Reading from the cache does not count against a limit.
                written = usage.get("cache_creation_input_tokens") or 0
                real = Load(1, usage["input_tokens"] + written, usage["output_tokens"])
                self._tokens_a_byte += _WEIGHT_OF_LATEST * (real.input_tokens / permit.size - self._tokens_a_byte)
                self._output_tokens += _WEIGHT_OF_LATEST * (real.output_tokens - self._output_tokens)
                self._add_places(_MORE_A_REPLY)
            self._buckets.settle(permit.expected, real)
            self._buckets.hear(headers, real, permit.sent_at, permit.taken_then, now)
            self._wake_first()


_LIMITERS: WeakValueDictionary[tuple[str, str], Limiter] = WeakValueDictionary()


def limiter_for(server: str, model: str) -> Limiter:
    return _LIMITERS.setdefault((server, model), Limiter())
