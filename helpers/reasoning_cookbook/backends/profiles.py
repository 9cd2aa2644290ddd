"""What a model costs, what it can do, and how hard its tasks should be. The facts are in data/models.json."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel

from reasoning_cookbook.captures.manifest import Api, Manifest
from reasoning_cookbook.captures.recordings import canonical
from reasoning_cookbook.core import Usage
from reasoning_cookbook.core.bundled import DATA

THINKING_ALLOWANCE = 8_000  # tokens added to a limit, where thinking cannot be turned off
CACHE_WRITE_FACTOR = 1.25
_HOUR_CACHE_WRITE_FACTOR = 2.0
# A refusal with no output is free, but for these. The last is our word for a Chat Completions server's.
_BILLED_REFUSALS = ("reasoning_extraction", "bio", "frontier_llm", "content_filter")
# Bedrock's, Vertex's and gateways' IDs, such as "us.anthropic.claude-haiku-4-5-20251001-v1:0".
_CLAUDE_ID = re.compile(r"(?:.*/)?(?:(?:[a-z-]+\.)?anthropic\.)?(claude-.+?)(?:[-@]\d{8})?(?:-v\d+(?::\w+)*)?")

Tier = Literal["medium", "large"]


class Price(BaseModel, frozen=True):
    """Dollars a million tokens."""

    input: float
    output: float
    cache_read: float
    long_prompt_tokens: int | None = None
    long_prompt_factor: float = 1

    def cost(
        self, fresh: float, output: float, cache_read: float = 0, cache_write: float = 0, for_an_hour: float = 0
    ) -> float:
        """Dollars for one call. `fresh` is the input that no cache touched. `for_an_hour` is part of `cache_write`."""
        written = (cache_write - for_an_hour) * CACHE_WRITE_FACTOR + for_an_hour * _HOUR_CACHE_WRITE_FACTOR
        dollars = (fresh + written) * self.input
        dollars += cache_read * self.cache_read + output * self.output
        is_long = self.long_prompt_tokens is not None and fresh + cache_read + cache_write > self.long_prompt_tokens
        return dollars * (self.long_prompt_factor if is_long else 1) / 1e6

    def times(self, factor: float) -> "Price":
        rates = {name: getattr(self, name) * factor for name in ("input", "output", "cache_read")}
        return self.model_copy(update=rates)


class Limits(BaseModel, frozen=True):
    """The most tokens in a reply. They stop a runaway, and should never cut a sound reply short."""

    answer: int = 4096  # An unlisted model may think aloud even before a bare answer.
    working: int = 4096


class Profile(BaseModel, frozen=True):
    """The defaults are those of a model that is not listed."""

    name: str
    is_listed: bool = False
    price: Price | None = None
    tier: Tier = "medium"
    limits: Limits = Limits()
    context: int | None = None
    prompt_cache: bool = False  # whether it caches a prompt only when asked to
    min_cached_tokens: int | None = None
    structured_output: Literal["none", "without tools", "with tools"] = "none"  # an API that holds text to a schema
    thinking: Literal["none", "efforts", "budgets"] = "none"
    thinking_budgets: dict[str, int] = {}  # tokens, by effort
    thinking_prompt: str = ""  # for a model that skips its thinking under a system prompt that does not ask for it
    limit_must_pass_budget: bool = False  # Otherwise a lower limit just cuts the thinking off.
    thinking_off: Literal["disabled", "between_tools", "default", "impossible"] = "default"

    @property
    def can_think(self) -> bool:
        return self.thinking != "none"


@cache
def profile_of(model: str, api: Api = "anthropic") -> Profile:
    """The model's own facts, over those of its family. So an unlisted Claude is taken to be like the newest."""
    listed = json.loads((DATA / "models.json").read_text(encoding="utf-8"))
    claude = _CLAUDE_ID.fullmatch(model)
    name = claude[1].replace(".", "-") if claude else model
    families = [facts for prefix, facts in listed["families"].items() if name.startswith(prefix)]
    facts = (families[0] if families else {}) | listed["models"].get(name, {})
    is_listed = bool(facts)
    if api == "openai":  # It has no cache marks, and one switch for any model's reasoning.
        facts = (facts or {"thinking": "efforts", "thinking_off": "disabled"}) | {"prompt_cache": False}
        facts["structured_output"] = "without tools"  # Beside tools, a server's grammar may rule out calling them.
    return Profile(name=model, is_listed=is_listed, **facts)


def price_of(manifest: Manifest) -> Price | None:
    """The reader's price, or else the listed one. Only a listed model's cache is known to cost less."""
    listed = profile_of(manifest.model, manifest.api).price
    if manifest.price is None:
        return listed and listed.times(manifest.price_factor)
    share = listed.cache_read / listed.input if listed else 1
    return Price(input=manifest.price[0], output=manifest.price[1], cache_read=manifest.price[0] * share)


def worst_cases(price: Price | None, request: Mapping[str, Any]) -> Callable[[int], Usage]:
    """The most that a request can consume, given its output: a token holds at least a byte, and the API adds some."""
    text = canonical(request)
    bound = len(text) + (1_000 if request.get("tools") else 50)
    written = bound if b'"cache_control"' in text else 0
    for_an_hour = written if b'"1h"' in text else 0

    def with_output(output: int) -> Usage:
        cost = price.cost(bound - written, output, 0, written, for_an_hour) if price else None
        return Usage(1, bound, output, cost_usd=cost)

    return with_output


def usage_of(price: Price | None, reported: Mapping[str, Any]) -> Usage:
    """One call's `usage`, in tokens and dollars. With no price its cost is unknown, not zero."""
    read, written = reported.get("cache_read_input_tokens") or 0, reported.get("cache_creation_input_tokens") or 0
    fresh, output = reported["input_tokens"], reported["output_tokens"]
    for_an_hour = (reported.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0
    cost = price.cost(fresh, output, read, written, for_an_hour) if price else None
    thinking = (reported.get("output_tokens_details") or {}).get("thinking_tokens")
    return Usage(1, fresh + read + written, output, read, written, cost, thinking)


def usage_of_reply(price: Price | None, response: Mapping[str, Any]) -> Usage:
    """What a finished reply is billed."""
    usage = usage_of(price, response["usage"])
    return replace(usage, cost_usd=0.0) if price and _is_free_refusal(response) else usage


def _is_free_refusal(response: Mapping[str, Any]) -> bool:
    if response["stop_reason"] != "refusal" or any(block.get("text") != "" for block in response["content"]):
        return False
    return (response.get("stop_details") or {}).get("category") not in _BILLED_REFUSALS
