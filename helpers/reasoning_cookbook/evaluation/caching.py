"""What captured runs would have cost with prompt caching. Computed, never billed."""

import json
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from reasoning_cookbook.core import Run, Step
from reasoning_cookbook.profiles import DEFAULT_MODEL, Price, profile_of

SCOPES = ("no cache", "within a run", "across runs")


def dollars_a_run(runs: Sequence[Run], scope: str, priced_as: str = DEFAULT_MODEL) -> float:
    """The mean cost of `runs` at `priced_as`'s prices, with cache breakpoints placed as well as they can be.

    A call reads the longest run of turns that an earlier call also began with, and writes only what a later
    one will read. A prefix's tokens are estimated from its share of the prompt's characters.
    """
    price, least = profile_of(priced_as).price, profile_of(priced_as).min_cached_tokens
    if price is None or least is None or scope not in SCOPES:
        raise ValueError(f"Give a model whose cache rules are known, and a scope from: {', '.join(SCOPES)}.")
    by_run = [[step for step in run.steps if step.kind == "model"] for run in runs]
    calls = [step for steps in by_run for step in steps]
    sharing_a_cache = {"no cache": [[call] for call in calls], "within a run": by_run, "across runs": [calls]}
    return sum(_cost(group, price, least) for group in sharing_a_cache[scope]) / len(runs)


def _cost(calls: Sequence[Step], price: Price, min_tokens: int) -> float:
    prefixes = [_prefixes(call, min_tokens) for call in calls]
    still_to_come = Counter(prefix for of_call in prefixes for prefix in of_call)
    cached: set[str] = set()
    total = 0.0
    for call, tokens in zip(calls, prefixes, strict=True):
        still_to_come.subtract(tokens.keys())
        read = max((size for prefix, size in tokens.items() if prefix in cached), default=0)
        reused = max((size for prefix, size in tokens.items() if still_to_come[prefix]), default=0)
        written = max(reused - read, 0)
        total += price.cost(call.usage.input_tokens - read - written, call.usage.output_tokens, read, written)
        cached.update(tokens)
    return total


def _prefixes(call: Step, min_tokens: int) -> dict[str, float]:
    """Each prefix that ends with a turn and is long enough to cache, with its tokens."""
    texts = list(accumulate(map(json.dumps, [call.input.get("system", ""), *call.input["messages"]])))
    sizes = {text: call.usage.input_tokens * len(text) / len(texts[-1]) for text in texts}
    return {text: size for text, size in sizes.items() if size >= min_tokens}
