"""A capture folder: its recordings, found by request and place, and what they cost."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from reasoning_cookbook.model.catalog import ModelFacts, usage_of
from reasoning_cookbook.model.json_lines import JsonLines
from reasoning_cookbook.model.recordings import TOO_LARGE, Charge, Key, ModelCall, Place, Recording, ToolCall, digest

_FILES: dict[Any, str] = {ModelCall: "calls.jsonl", ToolCall: "tools.jsonl", Charge: "charges.jsonl"}
_POLL_SECONDS = 0.2


class Capture:
    """Requests are most of a capture's size, so they stay on disk: `calls` and `tool_calls` hold all else."""

    def __init__(self, folder: Path, price: ModelFacts | None = None) -> None:
        self.folder, self._price = folder, price
        self.calls: dict[Key, ModelCall] = {}
        self.tool_calls: dict[Key, ToolCall] = {}
        self.tool_versions: dict[str, list[str]] = {}  # by tool, in order of first use
        self.spent, self.tokens = 0.0, 0
        self._files: dict[Any, JsonLines[Any]] = {kind: JsonLines(folder / name, kind) for kind, name in _FILES.items()}
        self._file_lock = FileLock(folder / ".lock", thread_local=False)
        self._writers, self._has_waited = 0, False
        self._turn, self._indexing = threading.Lock(), threading.Lock()
        self._catch_up()

    @contextmanager
    def writing(self, check_stop: Callable[[], None]) -> Iterator[None]:
        """Keeps other processes out while any of our threads is inside, and first reads what they have added.

        So two commands on one folder take turns. They pay for no call twice, and keep to one cap.
        """
        with self._turn:
            if not self._writers:
                self._wait_for_folder(check_stop)
            self._writers += 1
        try:
            yield
        finally:
            with self._turn:
                self._writers -= 1
                if not self._writers:
                    self._file_lock.release()

    def _wait_for_folder(self, check_stop: Callable[[], None]) -> None:
        while not self._file_lock.is_locked:
            check_stop()
            try:
                self._file_lock.acquire(timeout=_POLL_SECONDS)
            except Timeout:
                if not self._has_waited:
                    print(f"Waiting for another process that is writing to {self.folder}.", file=sys.stderr)
                self._has_waited = True
        try:
            self._catch_up()
        except BaseException:
            self._file_lock.release()
            raise

    def _catch_up(self) -> None:
        with self._indexing:
            for file in self._files.values():
                for line in file.unread():
                    self._index(line)

    def add(self, line: ModelCall | ToolCall | Charge) -> None:
        """Call this inside `writing`."""
        with self._indexing:
            self._files[type(line)].append(line)
            self._index(line if isinstance(line, Charge) else replace(line, request=dict(line.request)))

    def _index(self, line: ModelCall | ToolCall | Charge) -> None:
        """Keeps the line, and empties its request."""
        if isinstance(line, Charge):
            self.spent, self.tokens = self.spent + line.usd, self.tokens + line.tokens
            return
        if isinstance(line, ToolCall):
            self.tool_calls.setdefault(line.key, line)
            versions = self.tool_versions.setdefault(line.request["tool"], [])
            if (version := line.request.get("version", "")) not in versions:
                versions.append(version)
        else:
            if (key := line.key) not in self.calls or self.calls[key].error:  # The first finished reply counts.
                self.calls[key] = line
            if not line.error:
                usage = usage_of(self._price, line.response["usage"])
                self.spent, self.tokens = self.spent + (usage.cost_usd or 0.0), self.tokens + usage.tokens
        line.request.clear()

    def requests(self, kind: type[Recording]) -> Iterator[dict[str, Any]]:
        return (line.request for line in JsonLines(self.folder / _FILES[kind], kind).unread())

    def is_settled(self, key: Key) -> bool:
        """Whether the request got its reply: at once, or on a repeat that followed broken streams."""
        while (call := self.calls.get(key)) and call.error not in (None, TOO_LARGE):
            key = key[0], Place(call.branch, call.repeat + 1)
        return call is not None

    def fingerprint(self) -> str:
        """Changes if any reply does."""
        return digest({f"{key[0]} {key[1].branch} {key[1].repeat}": c.response for key, c in self.calls.items()})[:8]
