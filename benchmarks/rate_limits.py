"""How near a sweep comes to the least time that a rate limit allows."""

import tempfile
from typing import Any

from rig import CALLS_A_LOOP, LOOPS, fake_server, sweep, timed

DELAY = 0.2
# Each is enforced by the second: its bucket holds one second's refill.
LIMITS: dict[str, dict[str, Any]] = {
    "3,000 requests a minute": {"requests": 3000},
    "The same with retry-after alone": {"requests": 3000, "headers": False},
    "500,000 input tokens a minute": {"input_tokens": 500_000},
}


def limits() -> None:
    with fake_server(0) as url, tempfile.TemporaryDirectory() as folder:  # This also pays for the imports.
        calls = list(sweep(url, folder).capture.calls.values())
    work = {
        "requests": LOOPS * CALLS_A_LOOP,
        "input_tokens": sum(call.response["usage"]["input_tokens"] for call in calls),
    }
    for label, limit in LIMITS.items():
        with fake_server(DELAY, limit) as url, tempfile.TemporaryDirectory() as folder:
            seconds, _ = timed(sweep, url, folder)  # It raises if a run is lost.
        # The bucket starts full, and the last call to be let in still has to be answered.
        least = max(amount * 60 / limit[kind] for kind, amount in work.items() if kind in limit) - 1 + DELAY
        print(f"{label}: no run lost, {seconds:.1f} s against at least {least:.1f} s, {seconds / least:.2f}x")
