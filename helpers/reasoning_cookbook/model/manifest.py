"""Says what made a capture, and under which settings."""

import json
import os
import platform
import re
from datetime import date
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from reasoning_cookbook.core import Halt
from reasoning_cookbook.model.catalog import ModelFacts, facts_about, is_claude

FORMAT = 1
THINKING_ALLOWANCE = 8_000
# A capture is one model under one set of these. The server's version, date and hardware may differ on a resume.
_SETTINGS = (
    "model",
    "own_server",
    "weights",
    "quantisation",
    "template_sha256",
    "sampling",
    "context_length",
    "request_defaults",
    "thinking_allowance",
)


class CaptureError(Halt):
    """A capture that cannot be read, or cannot be added to."""


class Manifest(BaseModel, frozen=True):
    format: int = FORMAT
    model: str
    own_server: bool  # True if the calls went to a base URL of the reader's, and not to Anthropic's API
    weights: str | None = None
    quantisation: str | None = None
    server: str | None = None
    template_sha256: str | None = None
    sampling: dict[str, Any] = {}
    context_length: int | None = None
    request_defaults: dict[str, Any] = {}
    thinking_allowance: int = 0  # added to max_tokens where thinking cannot be turned off
    price: tuple[float, float] | None = None  # dollars a million tokens in and out, if the reader gave them
    date: str
    hardware: str | None = None

    @classmethod
    def describe(cls, model: str, own_server: bool, **server_facts: Any) -> Self:
        """The manifest of a capture that starts now. Baselines run with thinking off, where it can be."""
        facts = facts_about(model)
        thinking_off = facts.thinking_off if facts else "impossible" if is_claude(model) else "default"
        has_switch = thinking_off in ("disabled", "between_tools")
        return cls(
            model=model,
            own_server=own_server,
            request_defaults={"thinking": {"type": thinking_off}} if has_switch else {},
            thinking_allowance=THINKING_ALLOWANCE if thinking_off == "impossible" else 0,
            date=date.today().isoformat(),
            hardware=_hardware(),
            **server_facts,
        )

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / "manifest.json"
        try:
            stored = json.loads(path.read_text(encoding="utf-8"))
            if isinstance(version := stored["format"], int) and version > FORMAT:
                raise CaptureError(f"{folder} is in capture format {version}; this version reads {FORMAT}. Upgrade.")
            return cls.model_validate(stored)
        except (OSError, ValueError, KeyError, TypeError, ValidationError) as error:
            raise CaptureError(f"{path} cannot be read: {error}") from None

    def write(self, folder: Path) -> None:
        draft = folder / f"manifest.{os.getpid()}.tmp"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            draft.write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8", newline="\n")
            draft.replace(folder / "manifest.json")
        except OSError as error:
            raise CaptureError(f"Cannot write to {folder}: {error.strerror}.") from None

    def establish(self, folder: Path) -> None:
        """Starts a capture in `folder`, or checks that the one there was made under the same settings."""
        if not (folder / "manifest.json").exists():
            return self.write(folder)
        existing = Manifest.read(folder)
        if setting := self.difference_from(existing):
            raise CaptureError(
                f"{folder} was captured with {setting} {getattr(existing, setting)!r}, and this run has "
                f"{getattr(self, setting)!r}. Choose another output folder, or pass fresh=True."
            )
        if self.price and self.price != existing.price:
            existing.model_copy(update={"price": self.price}).write(folder)

    def difference_from(self, other: "Manifest") -> str | None:
        """The first setting in which the two differ."""
        return next((setting for setting in _SETTINGS if getattr(self, setting) != getattr(other, setting)), None)

    @property
    def prices(self) -> ModelFacts | None:
        """The reader's price, with no discount for a cache, or else the listed one for this model's ID."""
        if self.price is None:
            return facts_about(self.model)
        return ModelFacts(input=self.price[0], output=self.price[1], cache_read=self.price[0], thinking_off="default")

    @property
    def label(self) -> str:
        """The model's name. Only Anthropic's own API gets to be called Claude without a remark."""
        return (
            f"{self.model} (as named by a custom server)" if self.own_server and is_claude(self.model) else self.model
        )


def _hardware() -> str:
    cpu_info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpu_info.read_text(encoding="utf-8")) if cpu_info.exists() else None
    return f"{named[1] if named else platform.processor()}, {platform.machine()}, {os.cpu_count()} cores"
