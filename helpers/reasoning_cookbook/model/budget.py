"""Caps on dollars and tokens that hold however many calls are in flight."""

import math
import threading
from collections.abc import Callable

from reasoning_cookbook.captures.capture import Capture
from reasoning_cookbook.core import Outcome, Stop, Usage


class Budget:
    """Each attempt reserves its worst case before it is sent, and releases it once its real cost is recorded."""

    def __init__(self, capture: Capture, cap: float = math.inf, token_cap: float = math.inf) -> None:
        self.cap, self.token_cap = cap, token_cap
        self._captures = [capture]
        self._outer: Budget | None = None
        self.closed: str | None = None  # Once a reason is set here, every call is refused with it.
        self._reservations: list[tuple[float, int]] = []
        self._settled = threading.Condition()

    @property
    def spent(self) -> float:
        return sum(capture.spent for capture in self._captures)

    @property
    def tokens(self) -> int:
        return sum(capture.tokens for capture in self._captures)

    def keep_within(self, outer: "Budget") -> None:
        """From now on, what this model spends counts against `outer` too."""
        with self._settled:
            if outer in (self, self._outer) or outer._outer is self:
                return
            self._settled.wait_for(lambda: outer is self._outer or not self._reservations)
            self._outer = outer
            if self._captures[0] not in outer._captures:
                outer._captures.append(self._captures[0])

    def reserve(self, worst_case: Usage, check_stop: Callable[[], None]) -> None:
        wanted = worst_case.cost_usd or 0.0, worst_case.tokens
        with self._settled:
            while refusal := self._refusal(*wanted):
                if not self._reservations:
                    raise Stop(Outcome.OVER_BUDGET, refusal)
                self._settled.wait()
                check_stop()
            self._reservations.append(wanted)
        try:
            if self._outer:
                self._outer.reserve(worst_case, check_stop)
        except BaseException:
            self._release_own(worst_case)
            raise

    def _refusal(self, dollars: float, tokens: int) -> str | None:
        if self.spent + sum(held for held, _ in self._reservations) + dollars > self.cap:
            return (
                f"${self.spent:.4f} of the ${self.cap:g} cap is spent, and the next call could cost "
                f"${dollars:.4f}. Raise max_cost (--max-cost) to go on."
            )
        if self.tokens + sum(held for _, held in self._reservations) + tokens > self.token_cap:
            return (
                f"{self.tokens:,} of the {self.token_cap:,.0f} tokens allowed are used, and the next call "
                f"could use {tokens:,}. Raise max_total_tokens (--max-total-tokens) to go on."
            )
        return self.closed

    def release(self, worst_case: Usage) -> None:
        if self._outer:
            self._outer.release(worst_case)
        self._release_own(worst_case)

    def _release_own(self, worst_case: Usage) -> None:
        with self._settled:
            self._reservations.remove((worst_case.cost_usd or 0.0, worst_case.tokens))
            self._settled.notify_all()
