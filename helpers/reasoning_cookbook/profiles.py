"""What a model costs, what it can do, and how hard its tasks should be. The facts are in data/models.json."""

import json
import re
from collections.abc import Mapping
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel

from reasoning_cookbook.bundled import DATA
from reasoning_cookbook.core import Usage

DEFAULT_MODEL = "claude-haiku-5-5"
CACHE_WRITE_FACTOR = 1.25
_HOUR_CACHE_WRITE_FACTOR = 2.0

Tier = Literal["small", "medium", "large"]


class Price(BaseModel, frozen=True):
    """Dollars a million tokens."""

    input: float
    output: float
    cache_read: float
    long_prompt_tokens: int | None = None
    long_prompt_factor: float = 1

    def cost(self, fresh: float, output: float, cache_read: float = 0, cache_write: float = 0) -> float:
        """Dollars for one call. `fresh` is the input that no cache touched."""
        dollars = (fresh + cache_write * CACHE_WRITE_FACTOR) * self.input
        dollars += cache_read * self.cache_read + output * self.output
        is_long = self.long_prompt_tokens is not None and fresh + cache_read + cache_write > self.long_prompt_tokens
        return dollars * (self.long_prompt_factor if is_long else 1) / 1e6


class Limits(BaseModel, frozen=True):
    """The most tokens in a reply. They stop a runaway, and should never cut a sound reply short."""

    answer: int = 4096  # An unlisted model may think aloud even before a bare answer.
    working: int = 4096


class Profile(BaseModel, frozen=True):
    """The defaults are those of a model that is not listed."""

    name: str
    price: Price | None = None
    tier: Tier = "medium"
    limits: Limits = Limits()
    context: int | None = None
    min_cached_tokens: int | None = None
    thinking: Literal["none", "efforts", "budgets"] = "none"
    thinking_budgets: dict[str, int] = {}  # tokens, by effort
    thinking_off: Literal["disabled", "between_tools", "default", "impossible"] = "default"

    @property
    def can_think(self) -> bool:
        return self.thinking != "none"


@cache
def profile_of(model: str) -> Profile:
    """The model's own facts, over those of its family. So an unlisted Claude is taken to be like the newest."""
    listed = json.loads((DATA / "models.json").read_text(encoding="utf-8"))
    families = [facts for prefix, facts in listed["families"].items() if model.startswith(prefix)]
    family = families[0] if families else {}
    own = listed["models"].get(re.sub(r"-\d{8}$", "", model), {})
    return Profile(name=model, **(family | own))


def worst_case(price: Price | None, request: Mapping[str, Any]) -> Usage:
    """The most that a request can consume: a token holds at least a byte, and the API adds some of its own."""
    text = json.dumps(request, ensure_ascii=False)
    bound = len(text.encode(errors="replace")) + (1_000 if request.get("tools") else 50)
    factor = _HOUR_CACHE_WRITE_FACTOR if '"cache_control"' in text else 1
    cost = price.cost(bound * factor, request["max_tokens"]) if price else None
    return Usage(1, bound, request["max_tokens"], cost_usd=cost)


def usage_of(price: Price | None, reported: Mapping[str, Any]) -> Usage:
    """One call's `usage`, in tokens and dollars. With no price its cost is unknown, not zero."""
    read, written = reported.get("cache_read_input_tokens") or 0, reported.get("cache_creation_input_tokens") or 0
    fresh, output = reported["input_tokens"], reported["output_tokens"]
    cost = price.cost(fresh, output, read, written) if price else None
    thinking = (reported.get("output_tokens_details") or {}).get("thinking_tokens")
    return Usage(1, fresh + read + written, output, read, written, cost, thinking)
