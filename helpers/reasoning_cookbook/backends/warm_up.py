"""Spares a local server from reading the same worked examples several times at once."""

import json
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any


class WarmUp:
    """The first request with a given opening goes alone. Those that wait for it then find that opening cached."""

    def __init__(self, needed: bool) -> None:
        self._needed = needed
        self._read: dict[str, threading.Event] = {}

    @contextmanager
    def turn_of(self, request: Mapping[str, Any]) -> Iterator[None]:
        own = threading.Event()
        if self._needed:
            opening = {"system": request.get("system"), "tools": request.get("tools"), "turn": request["messages"][0]}
            if (first := self._read.setdefault(json.dumps(opening), own)) is not own:
                first.wait()
        try:
            yield
        finally:
            own.set()
