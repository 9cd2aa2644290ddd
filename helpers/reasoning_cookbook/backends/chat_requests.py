"""Writes a Messages request as a Chat Completions request."""

import json
from collections.abc import Mapping
from typing import Any

from reasoning_cookbook.backends.faults import Cause, Fault

Json = dict[str, Any]

MOST_STOPS = 4
_TOOL_CHOICES = {"auto": "auto", "none": "none", "any": "required"}


def chat_request(request: Mapping[str, Any]) -> Json:
    system = [{"role": "system", "content": _text_of(request["system"])}] if request.get("system") else []
    turns = [message for turn in request["messages"] for message in _messages_of(turn)]
    chat = {"model": request["model"], "messages": system + turns, "max_tokens": request["max_tokens"]}
    if stops := request.get("stop_sequences"):
        chat["stop"] = stops[:MOST_STOPS]
    if tools := request.get("tools"):
        chat["tools"] = list(map(_function, tools))
    if choice := request.get("tool_choice"):
        named = {"type": "function", "function": {"name": choice.get("name")}}
        chat["tool_choice"] = _TOOL_CHOICES.get(choice["type"], named)
        if choice.get("disable_parallel_tool_use"):
            chat["parallel_tool_calls"] = False
    if form := request.get("output_config", {}).get("format"):
        chat["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": form["schema"]}}
    return chat | _reasoning(request)


def _reasoning(request: Mapping[str, Any]) -> Json:
    match request.get("thinking"):
        case {"type": "enabled", "budget_tokens": budget}:  # llama.cpp's fields. Chat Completions has no budget.
            return {"thinking_budget_tokens": budget, "chat_template_kwargs": {"enable_thinking": True}}
        case {"type": "adaptive"}:
            return {"reasoning_effort": request.get("output_config", {}).get("effort", "medium")}
        case {"type": "disabled" | "between_tools"}:
            return {"reasoning_effort": "none"}
    return {}


def _function(tool: Json) -> Json:
    described = {"name": tool["name"], "description": tool.get("description", ""), "parameters": tool["input_schema"]}
    return {"type": "function", "function": described}


def _messages_of(turn: Json) -> list[Json]:
    if isinstance(blocks := turn["content"], str):
        return [{"role": turn["role"], "content": blocks}]
    if turn["role"] == "assistant":
        return [_assistants(blocks)]
    messages = [_result(block) for block in blocks if block["type"] == "tool_result"]
    if rest := [block for block in blocks if block["type"] != "tool_result"]:
        messages.append({"role": "user", "content": _text_of(rest)})
    return messages


def _assistants(blocks: list[Json]) -> Json:
    message: Json = {"role": "assistant", "content": "".join(b["text"] for b in blocks if b["type"] == "text")}
    for block in blocks:
        if block["type"] == "thinking":
            message |= _thinking_as_it_came(block)
        elif block["type"] == "tool_use":
            function = {"name": block["name"], "arguments": json.dumps(block["input"], ensure_ascii=False)}
            message.setdefault("tool_calls", []).append({"id": block["id"], "type": "function", "function": function})
    return message


def _thinking_as_it_came(block: Json) -> Json:
    """`chat_replies` keeps in the signature whatever the server wants back."""
    signature = block.get("signature") or ""
    kept = json.loads(signature) if signature.startswith("{") else {}
    field = kept.pop("field", "reasoning_content")
    return ({field: block["thinking"]} if block["thinking"] else {}) | kept


def _result(block: Json) -> Json:
    text = _text_of(block.get("content", ""))
    if block.get("is_error") and not text.startswith("Error"):  # There is no flag for it.
        text = f"Error: {text}"
    return {"role": "tool", "tool_call_id": block["tool_use_id"], "content": text}


def _text_of(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    if others := [block["type"] for block in content if block["type"] != "text"]:
        raise Fault(
            Cause.UNSENDABLE, f'With api="openai" a prompt is text, and has no {others[0]} block.', "Unsendable"
        )
    return "\n".join(block["text"] for block in content)
