"""`open_model`: a source of replies, replayed from a capture or made live and added to one."""

from __future__ import annotations

import itertools
import math
import os
import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reasoning_cookbook.branches import Lane
from reasoning_cookbook.bundled import CAPTURED_RUNS, workspace
from reasoning_cookbook.model.budget import Budget
from reasoning_cookbook.model.captures import Capture
from reasoning_cookbook.model.catalog import DEFAULT_MODEL, facts_about, is_claude
from reasoning_cookbook.model.endpoint import Endpoint, choose_endpoint, describe_ollama_model, is_own_server
from reasoning_cookbook.model.manifest import CaptureError, Manifest
from reasoning_cookbook.model.missing import MissingRecording
from reasoning_cookbook.model.recordings import Key, ModelCall
from reasoning_cookbook.model.warm_up import WarmUp

if TYPE_CHECKING:
    from reasoning_cookbook.model.live import LiveClient


class Model:
    """What `open_model` returns. Pass it to `run` or `compare`."""

    def __init__(
        self,
        folder: Path,
        endpoint: Endpoint | None = None,
        cap: float = math.inf,
        token_cap: float = math.inf,
        price: tuple[float, float] | None = None,
    ) -> None:
        self.manifest = Manifest.read(folder).model_copy(update={"price": price} if price else {})
        self.name, self.price = self.manifest.model, self.manifest.prices
        self.capture = Capture(folder, self.price)
        self.budget = Budget(self.capture, cap, token_cap)
        self._locks: dict[Key, threading.Lock] = {}
        self._neighbours: list[Capture] = []
        self._warm_up = WarmUp(needed=self.manifest.server is not None)
        self._client: LiveClient | None = None
        if endpoint:
            from reasoning_cookbook.model import live  # Importing the SDK takes over a second.

            self._client = live.LiveClient(endpoint, self.name, self.price, self.capture, self.budget)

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

    def draw_on(self, captures: Sequence[str]) -> None:
        """Uses the replies in these neighbouring captures too, if the same model made them under the same settings."""
        folders = [self.capture.folder.parent / name for name in captures]
        present = [folder for folder in folders if (folder / "manifest.json").exists()]
        self._neighbours = [Capture(f) for f in present if self.manifest.difference_from(Manifest.read(f)) is None]

    def call(
        self, request: dict[str, Any], key: Key, lane: Lane, on_chunk: Callable[[float, str], None] | None = None
    ) -> ModelCall:
        """The recorded reply, made first if need be. Runs that ask at the same moment share one call."""
        holder = next((each for each in [self.capture, *self._neighbours] if each.is_settled(key)), self.capture)
        if self._client and not holder.is_settled(key):
            with self._locks.setdefault(key, threading.Lock()), self.capture.writing(lane.check_stop):
                if not self.capture.is_settled(key):
                    with self._warm_up.turn_of(request):
                        return self._client.call(request, key[1], lane, on_chunk)
        if key not in holder.calls:
            raise MissingRecording(self.capture.folder.name, request, key[1], self.capture.requests(ModelCall))
        call = replace(holder.calls[key], request=request)
        if on_chunk:
            for seconds, text in call.timed_chunks():
                on_chunk(seconds, text)
        return call

    def __repr__(self) -> str:
        facts = self.manifest
        details = ", ".join(filter(None, [facts.quantisation, facts.server]))
        model = f"{facts.label} ({details})" if details else facts.label
        if self.live:
            priced = f"${self.budget.spent:.4f} of ${self.budget.cap:g} spent" if self.price else "no price"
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
    price: tuple[float, float] | None = None,
    max_total_tokens: int | None = None,
) -> Model:
    """Replays `capture`, unless `name` or COOKBOOK_MODEL names a model to call.

    Live replies are saved in `out`, by default `runs/<model>/<capture>`, and a rerun reuses them. `fresh`
    starts a new folder beside that one. `max_cost` caps the dollars spent on one folder, over all runs, and
    `max_total_tokens` its tokens. `price` is dollars a million tokens in and out, for a model that is not listed.
    """
    if price is not None and (len(price) != 2 or not all(0 <= each < math.inf for each in price)):
        raise ValueError(f"price must be dollars a million tokens in and out, such as (0.1, 0.5), not {price}.")
    name = name or os.environ.get("COOKBOOK_MODEL")
    if not name:
        if capture is None:
            raise ValueError(f'Name a model, as in open_model("{DEFAULT_MODEL}"), or a capture to replay.')
        return replay(capture, price)
    if not max_cost >= 0:
        raise ValueError(f"max_cost must be zero or more dollars, not {max_cost}.")
    if max_total_tokens is not None and not max_total_tokens >= 0:
        raise ValueError(f"max_total_tokens must be zero or more, not {max_total_tokens}.")
    base_url = base_url or os.environ.get("COOKBOOK_BASE_URL")
    has_a_cap = price or facts_about(name) or max_total_tokens is not None
    if not is_own_server(base_url) and not has_a_cap and max_cost != math.inf:
        raise ValueError(
            f"No price is known for {name!r}, so max_cost could not be kept. Give its price, or max_total_tokens. "
            "For a local model, give base_url or set COOKBOOK_BASE_URL."
        )
    endpoint = choose_endpoint(base_url, api_key)
    server_facts = {} if is_claude(name) or not endpoint.own_server else describe_ollama_model(endpoint.url, name)
    manifest = Manifest.describe(name, endpoint.own_server, price=price, **server_facts)
    folder = Path(out) if out else runs_folder(name) / Path(capture or "scratch").name
    if fresh and folder.exists():
        folder = next(path for n in itertools.count(2) if not (path := Path(f"{folder}-{n}")).exists())
    manifest.establish(folder)
    return Model(folder, endpoint, max_cost, math.inf if max_total_tokens is None else max_total_tokens)


def runs_folder(model: str) -> Path:
    return workspace() / "runs" / re.sub(r"[^\w.-]|^\.", "_", model)


def replay(capture: str | Path, price: tuple[float, float] | None = None) -> Model:
    """A replay, whatever COOKBOOK_MODEL says."""
    # A relative COOKBOOK_CAPTURES counts from the checkout, since a notebook's kernel starts in notebooks/.
    own = os.environ.get("COOKBOOK_CAPTURES")
    root = workspace() / Path(own).expanduser() if own else CAPTURED_RUNS
    for folder in [Path(capture)] if isinstance(capture, Path) else [root / capture, Path(capture)]:
        if (folder / "manifest.json").exists():
            return Model(folder, price=price)
    known = ", ".join(sorted(path.parent.name for path in root.glob("*/manifest.json"))) or "none"
    raise CaptureError(f"There is no capture called {str(capture)!r}. The captures in {root} are: {known}.")
