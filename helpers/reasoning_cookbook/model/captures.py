"""A capture folder's JSON Lines: one line a call, appended as the call ends."""

import hashlib
import json
import threading
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from reasoning_cookbook.model.catalog import usage_of
from reasoning_cookbook.model.manifest import CaptureError


class Place(NamedTuple):
    """Where a request stands in its run: its branch, and how many identical ones came before it there."""

    branch: str
    repeat: int


Key = tuple[str, Place]


def digest(request: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(request, sort_keys=True, default=str).encode()).hexdigest()


class Stopwatch:
    """Times a call. Its start is the wall clock's, and its length comes from a clock that cannot jump."""

    def __init__(self) -> None:
        self._started_at, self._start = time.time(), time.perf_counter()

    def seconds(self) -> float:
        return round(time.perf_counter() - self._start, 4)

    def stamp(self, place: Place) -> dict[str, Any]:
        """The fields that say where and when a recording was made."""
        times = {"started_at": round(self._started_at, 4), "ended_at": round(self._started_at + self.seconds(), 4)}
        return place._asdict() | times


class Recording(BaseModel, frozen=True):
    branch: str
    repeat: int
    started_at: float
    ended_at: float
    error: str | None = None
    request: dict[str, Any]

    @property
    def key(self) -> Key:
        return digest(self.request), Place(self.branch, self.repeat)

    @property
    def seconds(self) -> float:
        return round(self.ended_at - self.started_at, 6)


class ModelCall(Recording, frozen=True):
    """With an `error`, this is a stream that broke, and `response` holds only the text that had arrived."""

    response: dict[str, Any]
    chunks: list[tuple[float, int]] | None = None  # (seconds into the call, characters of text)

    @property
    def text(self) -> str:
        return "".join(block["text"] for block in self.response["content"] if block["type"] == "text")

    def timed_chunks(self) -> Iterator[tuple[float, str]]:
        text, at = self.text, 0
        for seconds, length in self.chunks or []:
            yield seconds, text[at : at + length]
            at += length
        if text[at:]:
            yield self.seconds, text[at:]


class ToolCall(Recording, frozen=True):
    """`result` is kept for external tools only. The others run again at replay."""

    result: Any = None


class Charge(BaseModel, frozen=True):
    """An attempt that may have been billed, though no `usage` came back."""

    usd: float
    cause: Literal["no reply", "broken stream"]


Line = TypeVar("Line", bound=BaseModel)


def read_lines(path: Path, kind: type[Line]) -> list[Line]:
    if not path.exists():
        return []
    *complete, unterminated = path.read_bytes().split(b"\n")
    lines = []
    for number, raw in enumerate([*complete, unterminated], 1):
        try:
            lines += [kind.model_validate(json.loads(raw))] if raw.strip() else []
        except (ValueError, ValidationError) as error:
            if number <= len(complete):  # Otherwise an interruption tore the last line, and its call is made again.
                raise CaptureError(f"Line {number} of {path} is damaged: {error}") from None
    return lines


def append_line(path: Path, line: BaseModel) -> int:
    """Returns the number of bytes written."""
    encoded = json.dumps(line.model_dump(exclude_defaults=True)).encode() + b"\n"
    try:
        with path.open("a+b") as file:
            if size := file.tell():
                file.seek(size - 1)
                if file.read(1) != b"\n":
                    _mend_tail(path)
            return file.write(encoded)
    except OSError as error:
        raise CaptureError(f"Cannot write to {path}: {error.strerror}. What was recorded before is intact.") from None


def _mend_tail(path: Path) -> None:
    with path.open("r+b") as file:
        content = file.read()
        start = content.rfind(b"\n") + 1
        try:
            json.loads(content[start:])
        except ValueError:
            file.truncate(start)
        else:
            file.write(b"\n")


_FILES: dict[type[BaseModel], str] = {ModelCall: "calls.jsonl", ToolCall: "tools.jsonl", Charge: "charges.jsonl"}


class Capture:
    """The recordings of one folder, found by request and place, and the dollars that they cost."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.calls: dict[Key, ModelCall] = {}
        self.tool_calls: dict[Key, ToolCall] = {}
        self.spent = 0.0
        self._lock = threading.Lock()
        self._bytes_known = 0
        self.catch_up()

    def catch_up(self) -> None:
        """Reads the files again if something else, such as another cell's model, has added to them."""
        with self._lock:
            paths = {kind: self.folder / name for kind, name in _FILES.items()}
            size = sum(path.stat().st_size for path in paths.values() if path.exists())
            if size != self._bytes_known:
                self.spent = sum(self._index(line) for kind, path in paths.items() for line in read_lines(path, kind))
                self._bytes_known = size

    def add(self, line: ModelCall | ToolCall | Charge) -> None:
        with self._lock:
            self._bytes_known += append_line(self.folder / _FILES[type(line)], line)
            self.spent += self._index(line)

    def _index(self, line: BaseModel) -> float:
        """Returns the line's cost. If a call was made twice, the first finished reply counts."""
        if isinstance(line, ModelCall):
            if (key := line.key) not in self.calls or self.calls[key].error:
                self.calls[key] = line
            return 0.0 if line.error else usage_of(line.request["model"], line.response["usage"]).cost_usd or 0.0
        if isinstance(line, ToolCall):
            self.tool_calls.setdefault(line.key, line)
        return line.usd if isinstance(line, Charge) else 0.0

    def is_settled(self, key: Key) -> bool:
        """Whether the request got its reply: at once, or on a repeat that followed broken streams."""
        while (call := self.calls.get(key)) and call.error:
            key = key[0], Place(call.branch, call.repeat + 1)
        return call is not None

    def fingerprint(self) -> str:
        """Changes if any reply does."""
        return digest({f"{key[0]} {key[1].branch} {key[1].repeat}": c.response for key, c in self.calls.items()})[:8]
