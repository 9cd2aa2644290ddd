"""Has a server read a shared prompt once: which parts Claude is asked to cache, and which call goes ahead of the rest.

Writing to Claude's cache costs a quarter more than plain input, so nothing is marked until a repeat has been seen.
"""

import math
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from cachetools import LRUCache, TTLCache

from reasoning_cookbook.backends.profiles import Profile
from reasoning_cookbook.branches.waiting import CheckStop, Turns

LIFETIME_SECONDS = 300.0
_LEAST_KNOWN_MINIMUM = 512  # tokens, for a model whose own minimum is not published
_LEAST_BYTES_A_TOKEN = 2  # A mark on a prefix that is too short is ignored, and costs nothing.
_PREFIXES_REMEMBERED = 10_000
_LONGEST_WAIT_SECONDS = 10.0  # An entry exists once a response begins, and an unstreamed call does not show when.
_LONGEST_LOCAL_WAIT_SECONDS = 60.0  # By then it has read the prompt, and its reply may ramble on for an hour.
_MARK = {"type": "ephemeral"}
_TOOLS, _SYSTEM = -2, -1


class AsWritten(dict[str, Any]):
    """A request that the reader's own code wrote, which gets no marks of ours."""


class Prefix(NamedTuple):
    """A request up to the end of its tools, its system prompt or one of its turns."""

    end: int  # _TOOLS, _SYSTEM or the turn's index
    key: int
    size: int  # bytes


def prefixes_of(request: Mapping[str, Any]) -> list[Prefix]:
    """Shortest first. Two have the same key if the cache would take one for the other."""
    parts = [(_TOOLS, request.get("tools")), (_SYSTEM, request.get("system")), *enumerate(request["messages"])]
    key, size = hash(repr((request.get("thinking"), request.get("output_config")))), 0
    prefixes = []
    for end, part in parts:
        if end == 0:
            key = hash((key, repr(request.get("tool_choice"))))
        if part:
            written = repr(part).encode()
            key, size = hash((key, written)), size + len(written)
            prefixes.append(Prefix(end, key, size))
    return prefixes


@dataclass(slots=True)
class _Sighting:
    at: float = -math.inf
    as_whole_request: bool = False


class CacheMarks:
    """Remembers what recent calls began with. Calls are of one kind if they have the same name and limit.

    A prefix that an earlier call of the same kind had is marked: worked examples, or the prompt of several samples.
    A call that continues the whole of such a call is a step of a loop, and is marked at its end too.
    """

    def __init__(self, profile: Profile) -> None:
        self._least_bytes = (profile.min_cached_tokens or _LEAST_KNOWN_MINIMUM) * _LEAST_BYTES_A_TOKEN
        self._seen: LRUCache[int, _Sighting] = LRUCache(_PREFIXES_REMEMBERED)
        self._lock = threading.Lock()

    def choose(self, request: Mapping[str, Any], name: str, now: float) -> list[Prefix]:
        """The prefixes to mark, shortest first. Three at most, of the four that the API allows."""
        prefixes = prefixes_of(request)
        shared, is_loop = None, False
        with self._lock:
            for prefix in prefixes:
                key, is_whole = hash((name, request.get("max_tokens"), prefix.key)), prefix is prefixes[-1]
                if (seen := self._seen.get(key)) is None:
                    seen = self._seen[key] = _Sighting()
                if now - seen.at < LIFETIME_SECONDS:
                    shared = prefix
                    is_loop = is_loop or (seen.as_whole_request and not is_whole)
                seen.at, seen.as_whole_request = now, seen.as_whole_request or is_whole
        if shared is None:
            return []
        # This mark is free, and lets a call whose turns differ still read what comes before them.
        before_turns = [prefix for prefix in prefixes if prefix.end < 0 and prefix.end <= shared.end][-1:]
        chosen = {*before_turns, shared, *(prefixes[-1:] if is_loop else [])}
        return sorted(prefix for prefix in chosen if prefix.size >= self._least_bytes)


class PromptCache:
    """A server on the reader's own processor needs no marks, but would read one opening many times at once."""

    def __init__(self, profile: Profile, is_local: bool) -> None:
        self._marks, self._is_local = CacheMarks(profile) if profile.prompt_cache else None, is_local
        self._cached: TTLCache[int, bool] = TTLCache(_PREFIXES_REMEMBERED, LIFETIME_SECONDS)
        self._turns, self._lock = Turns(), threading.Lock()

    @contextmanager
    def sending(self, request: dict[str, Any], name: str, check_stop: CheckStop) -> Iterator[dict[str, Any]]:
        """The request to send, once it is its turn."""
        if self._is_local:
            opening = next(prefix for prefix in prefixes_of(request) if prefix.end == 0)
            with self._after_the_first([opening], check_stop, _LONGEST_LOCAL_WAIT_SECONDS):
                yield request
            return
        marks = self._marks.choose(request, name, time.monotonic()) if self._marks else []
        if not marks or isinstance(request, AsWritten):
            yield request
            return
        with self._after_the_first(marks, check_stop, _LONGEST_WAIT_SECONDS):
            yield with_marks(request, marks)

    @contextmanager
    def _after_the_first(self, prefixes: Sequence[Prefix], check_stop: CheckStop, patience: float) -> Iterator[None]:
        with ExitStack() as turns:
            for prefix in prefixes:
                is_cached = partial(self._holds, prefix.key)
                turns.enter_context(self._turns.take(prefix.key, check_stop, until=is_cached, patience=patience))
            try:
                yield
            finally:
                with self._lock:
                    self._cached.update((prefix.key, True) for prefix in prefixes)

    def _holds(self, key: int) -> bool:
        with self._lock:
            return key in self._cached


def with_marks(request: dict[str, Any], marks: Sequence[Prefix]) -> dict[str, Any]:
    """A copy. The marks go on blocks, because Bedrock refuses one at the top level."""
    marked = request | {"messages": list(request["messages"])}
    for end, _, _ in marks:
        if end >= 0:
            turn = request["messages"][end]
            marked["messages"][end] = turn | {"content": _with_last_marked(turn["content"])}
        else:
            part = "tools" if end == _TOOLS else "system"
            marked[part] = _with_last_marked(request[part])
    return marked


def _with_last_marked(content: str | Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else list(content)
    if not blocks or blocks[-1].get("type") in ("thinking", "redacted_thinking"):  # These take no mark.
        return blocks
    return [*blocks[:-1], blocks[-1] | {"cache_control": _MARK}]
