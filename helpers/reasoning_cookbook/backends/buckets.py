"""Our copy of a server's token buckets, kept in step by its rate-limit headers. Times are monotonic seconds."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

_RESERVE_SECONDS = 0.1  # So much refill is left in a bucket, since requests do not arrive quite as they were sent.
_TOKEN_ROUNDING = 500  # Tokens left are reported to the nearest thousand.


class Load(NamedTuple):
    """What a call takes from each kind of bucket."""

    requests: float = 0
    input_tokens: float = 0
    output_tokens: float = 0

    def of(self, kind: str) -> float:
        return self.input_tokens + self.output_tokens if kind == "tokens" else float(getattr(self, kind))

    def minus(self, other: Self) -> "Load":
        return Load(*(own - others for own, others in zip(self, other, strict=True)))


_KINDS = ("requests", "input_tokens", "output_tokens", "tokens")
_HEADERS = {kind: f"anthropic-ratelimit-{kind.replace('_', '-')}-{{}}" for kind in _KINDS}
_OPENAI_HEADERS = {kind: f"x-ratelimit-{{}}-{kind}" for kind in ("requests", "tokens")}


@dataclass
class _Bucket:
    rate: float  # a second
    level: float
    at: float
    # A limit for a minute may be enforced by the second, so a bucket holds only as much as it has been seen to.
    capacity: float = 0

    def refill(self, now: float) -> None:
        self.level, self.at = min(self.level + self.rate * (now - self.at), self.capacity), now

    def seconds_until(self, amount: float) -> float:
        needed = min(amount + self.rate * _RESERVE_SECONDS, self.capacity)
        return (needed - self.level) / self.rate


class Buckets:
    """Empty until a reply has such headers. The caller holds a lock."""

    def __init__(self) -> None:
        self._buckets: dict[str, _Bucket] = {}
        self._taken = Load()
        self._heard_of = -math.inf  # when the latest request to be answered was sent

    def seconds_until(self, load: Load, now: float) -> float:
        for bucket in self._buckets.values():
            bucket.refill(now)
        return max((bucket.seconds_until(load.of(kind)) for kind, bucket in self._buckets.items()), default=0)

    def take(self, load: Load) -> Load:
        """Returns all that has been taken so far."""
        self._adjust(load)
        self._taken = Load(*map(sum, zip(self._taken, load, strict=True)))
        return self._taken

    def settle(self, expected: Load, real: Load) -> None:
        self._adjust(real.minus(expected))

    def _adjust(self, load: Load) -> None:
        for kind, bucket in self._buckets.items():
            bucket.level -= load.of(kind)

    def hear(self, headers: Mapping[str, str], real: Load, sent_at: float, taken_then: Load, now: float) -> None:
        """The headers tell of the moment when their request arrived. Others have been sent since."""
        is_latest = sent_at > self._heard_of
        self._heard_of = max(self._heard_of, sent_at)
        taken_since = self._taken.minus(taken_then)
        for kind, (limit, left) in _reported(headers).items():
            doubt = 0 if kind == "requests" else _TOKEN_ROUNDING
            level = left - taken_since.of(kind) + limit / 60 * (now - sent_at)
            bucket = self._buckets.setdefault(kind, _Bucket(limit / 60, level, now))
            bucket.rate = limit / 60
            least_capacity = max(left - doubt + real.of(kind), bucket.rate * _RESERVE_SECONDS * 2)
            bucket.capacity = min(max(bucket.capacity, least_capacity), limit)
            bucket.refill(now)
            if is_latest:  # A count of requests is rounded down.
                bucket.level = min(max(bucket.level, level - doubt), level + (doubt or 1), bucket.capacity)


def _reported(headers: Mapping[str, str]) -> dict[str, tuple[float, float]]:
    """Each bucket's limit for a minute, and what is left in it."""
    named = {name.lower(): value for name, value in headers.items() if "ratelimit" in name.lower()}
    found: dict[str, tuple[float, float]] = {}
    for kind, pattern in (*_HEADERS.items(), *_OPENAI_HEADERS.items()) if named else ():
        limit, left = (named.get(pattern.format(part), "") for part in ("limit", "remaining"))
        if limit.isdecimal() and left.isdecimal() and int(limit):
            found[kind] = int(limit), int(left)
    if "input_tokens" in found:  # Anthropic's "tokens" repeats whichever of its other limits is the tightest.
        found.pop("tokens", None)
    return found
