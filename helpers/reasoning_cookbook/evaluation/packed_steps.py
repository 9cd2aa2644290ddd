"""A run's steps, compressed. They are most of a sweep's memory, and are seldom read."""

import pickle
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from reasoning_cookbook.core import Run, Step


class PackedSteps(Sequence[Step]):
    """Reads as the tuple that it was made from. The bytes never leave this process."""

    __slots__ = ("_packed",)

    def __init__(self, steps: Sequence[Step]) -> None:
        self._packed = zlib.compress(pickle.dumps(tuple(steps)), level=1)

    def _unpacked(self) -> tuple[Step, ...]:
        steps: tuple[Step, ...] = pickle.loads(zlib.decompress(self._packed))
        return steps

    def __getitem__(self, at: Any) -> Any:
        return self._unpacked()[at]

    def __iter__(self) -> Iterator[Step]:
        return iter(self._unpacked())

    def __reversed__(self) -> Iterator[Step]:
        return reversed(self._unpacked())

    def __len__(self) -> int:
        return len(self._unpacked())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._unpacked() == tuple(other)

    def __repr__(self) -> str:
        return repr(self._unpacked())


def packed(run: Run) -> Run:
    """The run as it is, if a note or a tool's argument holds a reader's object, which a copy might not equal."""
    try:
        is_plain = all(step.kind == "model" or _is_plain(step.input) for step in run.steps)
        return replace(run, steps=PackedSteps(run.steps)) if is_plain else run
    except RecursionError:
        return run


def _is_plain(value: Any) -> bool:
    if type(value) is dict:
        return all(map(_is_plain, value)) and all(map(_is_plain, value.values()))
    if type(value) in (list, tuple):
        return all(map(_is_plain, value))
    return value is None or type(value) in (str, int, float, bool)
