"""Between a model's text and a tool: the menu, reading arguments, and making the call."""

import ast
import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from reasoning_cookbook.core import Halt, Move, Stop, Tool, ToolError

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\\n]|\\.)*\'""", re.DOTALL)
_KEYWORD = re.compile(r"(\w+) *=(?!=)(.*)", re.DOTALL)


def menu(tools: Sequence[Tool], brackets: str = "[]") -> str:
    """One line a tool, for a prompt."""
    return "\n".join(f"{t.name}{brackets[0]}{', '.join(t.parameters)}{brackets[1]}: {t.description}" for t in tools)


def find_tool(name: str, tools: Sequence[Tool]) -> Tool:
    matches = [t for t in tools if t.name == name] or [t for t in tools if t.name.casefold() == name.casefold()]
    if not matches:
        raise ToolError(f"There is no tool called {name}. The tools are: {', '.join(t.name for t in tools)}.")
    return matches[0]


def call_tool(tool: Tool, arguments: Mapping[str, Any]) -> Any:
    """Whatever goes wrong inside the tool comes out as a `ToolError`."""
    try:
        return tool(**arguments)
    except (ToolError, Halt, Stop):
        raise
    except (Exception, SystemExit) as error:
        raise ToolError(f"{type(error).__name__}: {error}") from error


def logged(original: Tool, log: list[Move]) -> Tool:
    """The same tool, with each call and its result written to `log`."""

    def call(**arguments: Any) -> Any:
        move = Move("", original.name, ", ".join(map(as_text, arguments.values())))
        try:
            value = call_tool(original, arguments)
        except ToolError as error:
            log.append(replace(move, result=str(error), failed=True))
            raise
        log.append(replace(move, result=as_text(value)))
        return value

    return replace(original, function=call, state=None)


def as_text(value: Any) -> str:
    """A tool's result as the model reads it."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return format(Decimal(repr(value)), "f") if 1e-12 < abs(value) < 1e16 else repr(value)
    try:
        return json.dumps(value, ensure_ascii=False, default=str)
    except TypeError:
        return str(value)


def closing_bracket(text: str, opening: int) -> int | None:
    """Where the bracket at `opening` closes, past nested brackets and quoted text."""
    opener, depth, at = text[opening], 0, opening
    while at < len(text):
        if quoted := _quoted_at(text, at):
            at = quoted.end()
            continue
        depth += (text[at] == opener) - (text[at] == _CLOSERS[opener])
        if depth == 0:
            return at
        at += 1
    return None


def _quoted_at(text: str, at: int) -> re.Match[str] | None:
    # A quote opens only where a value can start; the one in "Arthur's" does not.
    if text[at] not in "\"'" or text[max(at - 8, 0) : at].rstrip()[-1:] not in "([{,=:":
        return None
    return _QUOTED.match(text, at)


def read_arguments(text: str, tool: Tool) -> dict[str, Any]:
    """Names the arguments in `"a", n=2`. Unquoted text, commas and all, is one argument if the tool takes one."""
    parts = _split(text)
    keywords = [_KEYWORD.fullmatch(part) for part in parts]
    named = {k[1]: _literal(k[2].strip()) for k in keywords if k and k[1] in tool.parameters}
    positional = [part for part, k in zip(parts, keywords, strict=True) if not (k and k[1] in named)]
    for keyword in keywords:
        if keyword and keyword[1] not in named and _QUOTED.fullmatch(keyword[2].strip()):
            raise ToolError(f"{tool.name} has no argument called {keyword[1]}.")
    free = [name for name in tool.parameters if name not in named]
    if len(positional) > len(free):
        if len(free) != 1 or any(_QUOTED.fullmatch(part) for part in positional):
            raise ToolError(f"{tool.name} takes {len(tool.parameters)} argument(s), and got {len(parts)}.")
        return {free[0]: ", ".join(positional) if named else text.strip(), **named}
    arguments = dict(zip(free, positional, strict=False))
    return {name: _value(part, tool.schema["properties"][name]) for name, part in arguments.items()} | named


def _value(part: str, schema: dict[str, Any]) -> Any:
    # Where text is wanted, 1.50 stays as it was typed.
    return part if schema.get("type") == "string" and not _QUOTED.fullmatch(part) else _literal(part)


def _split(text: str) -> list[str]:
    parts, start, at = [], 0, 0
    while at < len(text):
        if quoted := _quoted_at(text, at):
            at = quoted.end() - 1
        elif text[at] in _CLOSERS:
            at = closing_bracket(text, at) or len(text)
        elif text[at] == ",":
            parts.append(text[start:at].strip())
            start = at + 1
        at += 1
    last = text[start:].strip()
    return [*parts, last] if last else parts


def _literal(part: str, depth: int = 0) -> Any:
    if _QUOTED.fullmatch(part):
        # Doubling the backslash of an unknown escape keeps it, without Python's warning.
        escaped = re.sub(r"\\(u[0-9a-fA-F]{4}|[\\\"'nt])|\\", lambda m: m[0] if m[1] else r"\\", part)
        return ast.literal_eval(escaped.replace("\n", r"\n").replace("\r", r"\r").replace("\0", ""))
    if part in ("True", "False", "None"):
        return ast.literal_eval(part)
    try:
        return json.loads(part)
    except (ValueError, RecursionError):
        if part.startswith("[") and closing_bracket(part, 0) == len(part) - 1 and depth < 20:
            return [_literal(item, depth + 1) for item in _split(part[1:-1])]
        return part
