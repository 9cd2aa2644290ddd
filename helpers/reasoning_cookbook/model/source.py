"""`open_model`: a source of replies, replayed from a capture or made live and added to one."""

from __future__ import annotations

import itertools
import math
import os
import re
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reasoning_cookbook.branches import Lane
from reasoning_cookbook.bundled import CAPTURED_RUNS, workspace
from reasoning_cookbook.model.budget import Budget
from reasoning_cookbook.model.captures import Capture, Key, ModelCall, Place, digest
from reasoning_cookbook.model.catalog import DEFAULT_MODEL, facts_about, is_claude
from reasoning_cookbook.model.endpoint import Endpoint, choose_endpoint, describe_ollama_model, is_own_server
from reasoning_cookbook.model.manifest import CaptureError, Manifest
from reasoning_cookbook.model.missing import MissingRecording
from reasoning_cookbook.model.warm_up import WarmUp

if TYPE_CHECKING:
    from reasoning_cookbook.model.live import LiveClient


class Model:
    """What `open_model` returns. Pass it to `run` or `compare`."""

    def __init__(self, folder: Path, endpoint: Endpoint | None = None, max_cost: float = math.inf) -> None:
        self.manifest = Manifest.read(folder)
        self.capture = Capture(folder)
        self.name = self.manifest.model
        self.budget = Budget(max_cost, self.capture)
        self._locks: dict[Key, threading.Lock] = {}
        self._endpoint = endpoint
        self._warm_up = WarmUp(needed=self.manifest.server is not None)
        self._client: LiveClient | None = None
        if endpoint:
            from reasoning_cookbook.model import live  # Importing the SDK takes over a second.

            self._client = live.LiveClient(endpoint, self.name, self.capture, self.budget)

    @property
    def live(self) -> bool:
        return self._client is not None

    @property
    def label(self) -> str:
        return f"captured: {self.manifest.label}"

    def wire_request(self, asked: dict[str, Any]) -> dict[str, Any]:
        request = {"model": self.name, **self.manifest.request_defaults, **asked}
        allowance = 0 if "thinking" in asked else self.manifest.thinking_allowance
        return request | {"max_tokens": asked["max_tokens"] + allowance}

    def sibling(self, capture: str) -> Model:
        """The same model on another experiment's capture, which lies beside this one."""
        folder = self.capture.folder.parent / capture
        if self._endpoint:
            self.manifest.establish(folder)
        return Model(folder, self._endpoint, self.budget.cap)

    def call(
        self, request: dict[str, Any], place: Place, lane: Lane, on_chunk: Callable[[float, str], None] | None = None
    ) -> ModelCall:
        """The recorded reply, made first if need be. Runs that ask at the same moment share one call."""
        key = digest(request), place
        if self._client and not self.capture.is_settled(key):
            with self._locks.setdefault(key, threading.Lock()):
                self.capture.catch_up()
                if not self.capture.is_settled(key):
                    with self._warm_up.turn_of(request):
                        return self._client.call(request, place, lane, on_chunk)
        if key not in self.capture.calls:
            raise MissingRecording(self.capture.folder.name, request, place, self.capture.calls.values())
        call = self.capture.calls[key]
        if on_chunk:
            for seconds, text in call.timed_chunks():
                on_chunk(seconds, text)
        return call

    def __repr__(self) -> str:
        facts = self.manifest
        details = ", ".join(filter(None, [facts.quantisation, facts.server]))
        model = f"{facts.label} ({details})" if details else facts.label
        if self.live:
            priced = f"${self.budget.spent:.4f} of ${self.budget.cap:g} spent" if facts_about(self.name) else "no price"
            return f"Live on {model}; {priced}. Replies are saved as they arrive, and reused."
        calls = f"{len(self.capture.calls):,} calls, fingerprint {self.capture.fingerprint()}"
        return f"Replaying {model}, captured {facts.date}; {calls}."


def open_model(
    name: str | None = None,
    *,
    capture: str | Path | None = None,
    base_url: str | None = None,
    api_key: str | None = None,
    max_cost: float = 1.0,
    out: str | Path | None = None,
    fresh: bool = False,
) -> Model:
    """Replays `capture`, unless `name` or COOKBOOK_MODEL names a model to call.

    Live replies are saved in `out`, by default `runs/<model>/<capture>`, and a rerun reuses them. `fresh`
    starts a new folder beside that one. `max_cost` caps the dollars spent on one folder, over all runs.
    """
    name = name or os.environ.get("COOKBOOK_MODEL")
    if not name:
        if capture is None:
            raise ValueError(f'Name a model, as in open_model("{DEFAULT_MODEL}"), or a capture to replay.')
        return Model(_find_capture(capture))
    if not max_cost >= 0:
        raise ValueError(f"max_cost must be zero or more dollars, not {max_cost}.")
    base_url = base_url or os.environ.get("COOKBOOK_BASE_URL")
    if not is_own_server(base_url) and facts_about(name) is None and max_cost != math.inf:
        raise ValueError(
            f"No price is known for {name!r}, so max_cost could not be kept. For a local model, give base_url "
            'or set COOKBOOK_BASE_URL. To run a new Claude model with no cap, pass max_cost=float("inf").'
        )
    endpoint = choose_endpoint(base_url, api_key)
    server_facts = {} if is_claude(name) or not endpoint.own_server else describe_ollama_model(endpoint.url, name)
    manifest = Manifest.describe(name, endpoint.own_server, **server_facts)
    folder = Path(out) if out else runs_folder(name) / Path(capture or "scratch").name
    if fresh and folder.exists():
        folder = next(path for n in itertools.count(2) if not (path := Path(f"{folder}-{n}")).exists())
    manifest.establish(folder)
    return Model(folder, endpoint, max_cost)


def runs_folder(model: str) -> Path:
    return workspace() / "runs" / re.sub(r"[^\w.-]|^\.", "_", model)


def _find_capture(capture: str | Path) -> Path:
    # A relative COOKBOOK_CAPTURES counts from the checkout, since a notebook's kernel starts in notebooks/.
    own = os.environ.get("COOKBOOK_CAPTURES")
    root = workspace() / Path(own).expanduser() if own else CAPTURED_RUNS
    for folder in [Path(capture)] if isinstance(capture, Path) else [root / capture, Path(capture)]:
        if (folder / "manifest.json").exists():
            return folder
    known = ", ".join(sorted(path.parent.name for path in root.glob("*/manifest.json"))) or "none"
    raise CaptureError(f"There is no capture called {str(capture)!r}. The captures in {root} are: {known}.")
