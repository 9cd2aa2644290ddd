"""A spending cap that holds however many calls are in flight."""

import threading
from collections.abc import Callable

from reasoning_cookbook.core import Outcome, Stop
from reasoning_cookbook.model.captures import Capture


class Budget:
    """Each attempt reserves its worst case before it is sent, and releases it once its real cost is recorded."""

    def __init__(self, cap: float, capture: Capture) -> None:
        self.cap = cap
        self._capture = capture
        self._reservations: list[float] = []
        self._settled = threading.Condition()

    @property
    def spent(self) -> float:
        return self._capture.spent

    def reserve(self, worst_case: float, check_stop: Callable[[], None]) -> None:
        with self._settled:
            while self.spent + sum(self._reservations) + worst_case > self.cap:
                if not self._reservations:
                    raise Stop(
                        Outcome.OVER_BUDGET,
                        f"${self.spent:.4f} of the ${self.cap:g} cap is spent, and the next call could cost "
                        f"${worst_case:.4f}. Raise max_cost to go on.",
                    )
                self._settled.wait()
                check_stop()
            self._reservations.append(worst_case)

    def release(self, worst_case: float) -> None:
        with self._settled:
            self._reservations.remove(worst_case)
            self._settled.notify_all()
