"""Whether a fault is tried again, ends its run, or ends the sweep."""

import random
import time
from collections.abc import Callable
from typing import TypeVar

from reasoning_cookbook.backends.faults import Cause, Fault, LiveError
from reasoning_cookbook.core import Outcome, Stop

ATTEMPTS = 10  # With a fifth of all requests failing, one call in ten million runs out of these.
ATTEMPTS_TO_CONNECT = 3  # A server that has never answered is more likely a wrong address than an outage.
REJECTIONS_IN_A_ROW = 5  # So many mean that the fault lies in no one request.
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 60.0

Result = TypeVar("Result")


class Retries:
    """One for each server, shared by all workers."""

    def __init__(self) -> None:
        self._has_connected, self._rejections = False, 0

    def persist(self, attempt: Callable[[], Result], check_stop: Callable[[], None]) -> Result:
        number = 1
        while True:
            try:
                result = attempt()
            except Fault as fault:
                self._raise_unless_passing(fault, number)
                _wait(_seconds_after(fault, number), check_stop)
                number += 1
            else:
                self._has_connected, self._rejections = True, 0
                return result

    def _raise_unless_passing(self, fault: Fault, attempt: int) -> None:
        is_last = attempt == ATTEMPTS
        gives_up_connecting = is_last or (attempt == ATTEMPTS_TO_CONNECT and not self._has_connected)
        if fault.cause is Cause.FATAL or (fault.cause is Cause.UNREACHABLE and gives_up_connecting):
            raise LiveError(fault.message) from None
        if fault.cause is Cause.REJECTED:
            self._rejections += 1
            if self._rejections >= REJECTIONS_IN_A_ROW:
                advice = "Mend this, and run again to resume"
                raise LiveError(f"The server rejects every request. {advice}: {fault}") from None
        if is_last or fault.cause in (Cause.REJECTED, Cause.UNSENDABLE):
            raise Stop(Outcome.API_ERROR, fault.message) from None


def _seconds_after(fault: Fault, attempt: int) -> float:
    backoff = FIRST_WAIT_SECONDS * 2.0 ** (attempt - 1) * random.uniform(0.75, 1)
    return min(backoff if fault.retry_after is None else fault.retry_after, LONGEST_WAIT_SECONDS)


def _wait(seconds: float, check_stop: Callable[[], None]) -> None:
    resume_at = time.monotonic() + seconds
    while (left := resume_at - time.monotonic()) > 0:
        check_stop()
        time.sleep(min(left, 0.1))
