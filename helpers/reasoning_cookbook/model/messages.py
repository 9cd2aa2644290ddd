"""Requests and replies in the Messages API's own shapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reasoning_cookbook.backends.profiles import Profile
from reasoning_cookbook.captures import format_1
from reasoning_cookbook.captures.recordings import text_of
from reasoning_cookbook.core import Tool

EFFORTS = ("low", "medium", "high", "xhigh", "max")
NO_THINKING = "off"
EFFORT_LIMIT = 64_000  # An effort sets no bound on thinking, and only what is used is billed.

# One user turn, or turns that alternate between user and assistant and end with the user's.
Prompt = str | Sequence[str]
Block = dict[str, Any]
Request = dict[str, Any]


@dataclass(frozen=True)
class Reply:
    content: Sequence[Block]
    as_sent: Sequence[Block] | None = None  # if that differs, as it does where thinking was inline

    @property
    def text(self) -> str:
        return text_of(self.content).strip()

    @property
    def tool_uses(self) -> list[Block]:
        return [block for block in self.content if block["type"] == "tool_use"]

    @property
    def lone_thought(self) -> str:
        """The thinking of a reply that has nothing else in it. Format 1 passed it over, and holds no later turn."""
        thoughts = (block["thinking"] for block in self.content if block["type"] == "thinking")
        return "" if self.text or self.tool_uses or format_1.IS_REPLAYING.get() else "\n".join(thoughts).strip()

    @property
    def turn(self) -> Block:
        """The reply as it goes back in the history: unchanged, but for empty text, which the API rejects."""
        kept = [block for block in self.as_sent or self.content if block["type"] != "text" or block["text"].strip()]
        return {"role": "assistant", "content": kept or "(empty)"}


def text_request(prompt: Prompt, system: str, max_tokens: int, stop: Sequence[str]) -> dict[str, Any]:
    turns = [prompt] if isinstance(prompt, str) else list(prompt)
    if not all(isinstance(turn, str) for turn in turns):
        raise TypeError("A prompt is a string, or a list of strings that alternate between user and assistant.")
    if len(turns) % 2 == 0:
        raise ValueError("A prompt's turns alternate, and must start and end with the user's: the API has no prefill.")
    # The API rejects empty text, and an empty reply has to be able to go back in the history.
    messages = [
        {"role": ("user", "assistant")[index % 2], "content": turn if turn.strip() else "(empty)"}
        for index, turn in enumerate(turns)
    ]
    optional = {"system": system, "stop_sequences": [stop] if isinstance(stop, str) else list(stop)}
    return {"max_tokens": max_tokens, **{key: value for key, value in optional.items() if value}, "messages": messages}


def tool_request(
    messages: Sequence[Block], tools: Sequence[Tool], system: str, max_tokens: int, must_answer: bool
) -> dict[str, Any]:
    optional = {
        "system": system,
        "tools": [definition_of(tool) for tool in tools],
        # The tools stay in the request, since thinking blocks are bound to all that came before them.
        "tool_choice": {"type": "none"} if must_answer and tools else None,
    }
    given = {key: value for key, value in optional.items() if value}
    return {"max_tokens": max_tokens, **given, "messages": list(messages)}


def snapshot(value: Any, last: Any = None) -> Any:
    """A copy that the caller's later edits cannot reach. It shares the `last` one's parts, if unchanged or only grown.

    Each request of a loop repeats the one before, so whole copies would be most of a sweep's memory.
    """
    if not isinstance(value, (dict, list)):
        return value
    if value == last:
        return last
    if isinstance(value, dict):
        before = last if isinstance(last, dict) else {}
        return {key: part if isinstance(part, str) else snapshot(part, before.get(key)) for key, part in value.items()}
    if isinstance(last, list) and value[: len(last)] == last:
        return [*last, *map(snapshot, value[len(last) :])]
    return list(map(snapshot, value))


def definition_of(tool: Tool) -> Block:
    def untitled(schema: Block) -> Block:  # pydantic's titles repeat the names, and would be billed in every call.
        return {key: value for key, value in schema.items() if key != "title"}

    properties = {name: untitled(schema) for name, schema in tool.schema["properties"].items()}
    schema = untitled(tool.schema) | {"properties": properties}
    return {"name": tool.name, "description": tool.description, "input_schema": schema}


def thinking_settings(profile: Profile, effort: str, max_tokens: int | None = None) -> dict[str, Any]:
    """The fields of a request that turn thinking on, with a `max_tokens` that leaves room for it."""
    if effort not in EFFORTS:
        raise ValueError(f"effort must be one of {NO_THINKING}, {', '.join(EFFORTS)}, not {effort!r}.")
    if not profile.can_think:  # A local server would accept the settings, and ignore them.
        raise ValueError(f"{profile.name} has no adaptive thinking. Use Claude or smollm3-3b.")
    if profile.thinking == "budgets":
        budget = profile.thinking_budgets[effort]
        if profile.limit_must_pass_budget and max_tokens is not None and max_tokens <= budget:
            raise ValueError(f"At {effort} effort {profile.name} needs a max_tokens above {budget}, not {max_tokens}.")
        return {"thinking": {"type": "enabled", "budget_tokens": budget}, "max_tokens": budget + profile.limits.working}
    adaptive = {"type": "adaptive", "display": "summarized"}
    return {"thinking": adaptive, "output_config": {"effort": effort}, "max_tokens": EFFORT_LIMIT}


def with_thinking(request: Request, profile: Profile, effort: str, max_tokens: int | None = None) -> Request:
    settings = thinking_settings(profile, effort, max_tokens)
    if config := request.get("output_config"):
        settings["output_config"] = config | settings.get("output_config", {})
    return request | settings | {"max_tokens": max(request["max_tokens"], settings["max_tokens"])}


def without_thinking(request: Request) -> Request:
    config = {key: value for key, value in request.get("output_config", {}).items() if key != "effort"}
    rest = {key: value for key, value in request.items() if key not in ("thinking", "output_config")}
    return rest | {"output_config": config} if config else rest


def with_system(request: Request, before: str = "", after: str = "") -> Request:
    """The request, with these words round its system prompt, which may be text or blocks."""
    own = request.get("system")
    if not (before or after):
        return request
    if not isinstance(own, list):
        return request | {"system": "\n\n".join(filter(None, [before, own, after]))}
    opening, closing = ([{"type": "text", "text": text}] if text else [] for text in (before, after))
    return request | {"system": [*opening, *own, *closing]}
