"""Rate limits, by their documented rules, for the fake Messages API."""

import math
import threading
import time
from datetime import UTC, datetime, timedelta


class FakeLimits:
    """Token buckets with limits for a minute, as in `requests=600`. Each holds `burst` seconds of its refill."""

    def __init__(self, burst=1.0, headers=True, retry_after=True, clock=time.monotonic, **limits):
        self._limits = {kind.replace("_", "-"): limit for kind, limit in limits.items()}
        self._levels = {kind: limit / 60 * burst for kind, limit in self._limits.items()}
        self._burst, self._headers, self._retry_after, self._clock = burst, headers, retry_after, clock
        self._at, self._lock = clock(), threading.Lock()
        self.admitted, self.refused = 0, 0

    def admit(self, input_tokens):
        """The error code if the request is refused, and the response's headers."""
        # Output is counted as it is made, so a request needs only that the bucket is not empty.
        wanted = {"requests": 1, "input-tokens": input_tokens, "output-tokens": 0}
        with self._lock:
            self._refill()
            wait = max((wanted[kind] - level) * 60 / self._limits[kind] for kind, level in self._levels.items())
            if wait > 0:
                self.refused += 1
                asked = {"retry-after": str(math.ceil(wait))} if self._retry_after else {}
                return "rate_limit_exceeded", self._report() | asked
            self.admitted += 1
            self._levels = {kind: level - wanted[kind] for kind, level in self._levels.items()}
            return None, self._report()

    def take_output(self, tokens):
        with self._lock:
            self._refill()
            if "output-tokens" in self._levels:
                self._levels["output-tokens"] -= tokens

    def _refill(self):
        now = self._clock()
        for kind, limit in self._limits.items():
            self._levels[kind] = min(self._levels[kind] + limit / 60 * (now - self._at), limit / 60 * self._burst)
        self._at = now

    def _report(self):
        headers = {}
        for kind, limit in self._limits.items() if self._headers else ():
            level = max(self._levels[kind], 0)
            full_at = datetime.now(UTC) + timedelta(seconds=math.ceil(self._burst - level * 60 / limit))
            left = int(level) if kind == "requests" else int(round(level, -3))
            facts = {"limit": limit, "remaining": left, "reset": f"{full_at:%Y-%m-%dT%H:%M:%SZ}"}
            headers |= {f"anthropic-ratelimit-{kind}-{name}": str(value) for name, value in facts.items()}
        return headers
