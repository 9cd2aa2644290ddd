"""Names the arguments that a model wrote between a tool's brackets."""

import re
from typing import Any

from reasoning_cookbook.core import Tool, ToolError
from reasoning_cookbook.tools.brackets import split_at_commas
from reasoning_cookbook.tools.literals import bare_text, is_quoted, literal, without_fence
from reasoning_cookbook.tools.schemas import alternatives, types_of

_KEYWORD = re.compile(r"(\w+)( *)=(?!=)(.*)", re.DOTALL)
_CODE_PARAMETER = re.compile(r"(?:^|_)(?:code|script|program|snippet|python|sql|statement|command|cmd|src)(?:_|$)")
_CODE_DESCRIPTION = re.compile(r"\b(?:runs?|executes?|evaluates?)\b.{0,40}\b(?:code|python|sql|script|program)\b", re.I)


def read_arguments(text: str, tool: Tool) -> dict[str, Any]:
    """Names the arguments in `"a", n=2` or `{"n": 2}`. Unquoted text or code, commas and all, is one argument."""
    if (by_name := _object_of_arguments(text, tool)) is not None:
        return by_name
    pieces = split_at_commas(text)
    if _opens_with_code(pieces[0], tool):
        return _code_and_options(pieces, tool)
    if not pieces[-1].strip():
        pieces.pop()
    if (fields := _fields_of_only_parameter(pieces, tool)) is not None:
        return {tool.parameters[0]: fields}
    named: dict[str, Any] = {}
    positional = []
    for piece in pieces:
        keyword = _KEYWORD.fullmatch(piece.strip())
        if keyword and keyword[1] in tool.parameters:
            named[keyword[1]] = _named_value(keyword[3], tool, keyword[1])
        elif keyword and is_quoted(keyword[3].strip()):
            raise ToolError(f"{tool.name} has no argument called {keyword[1]}.")
        else:
            positional.append(piece)
    return _in_order(positional, [name for name in tool.parameters if name not in named], tool) | named


def takes_code(tool: Tool, parameter: str) -> bool:
    is_first = parameter == tool.parameters[0]
    says_so = _CODE_PARAMETER.search(parameter.lower()) or (is_first and _CODE_DESCRIPTION.search(tool.description))
    return bool(says_so) and _types(tool, parameter) <= {"string", "null"}


def _types(tool: Tool, parameter: str) -> set[str]:
    return types_of(tool.schema["properties"][parameter], tool.schema)


def _needs_only(tool: Tool, parameter: str, free: list[str]) -> bool:
    return all(name == parameter or name not in free for name in tool.schema.get("required", []))


def _object_of_arguments(text: str, tool: Tool) -> dict[str, Any] | None:
    """The arguments of `{"name": "Oslo"}`, unless that object is itself the first argument."""
    written = without_fence(text).strip()
    given = literal(written) if written.startswith("{") else None
    if not isinstance(given, dict):
        return None
    if not tool.parameters:
        return given
    first = tool.parameters[0]
    if "object" in _types(tool, first):
        return given if isinstance(given.get(first), dict) and given.keys() <= set(tool.parameters) else None
    if not given:
        return None if first in tool.schema.get("required", []) else given
    unknown = [name for name in given if name not in tool.parameters]
    if not unknown:
        return given
    if len(tool.parameters) > 1 and len(unknown) < len(given):
        raise ToolError(f"{tool.name} has no argument called {unknown[0]}.")
    return None


def _opens_with_code(piece: str, tool: Tool) -> bool:
    """Whether the text starts as a program, in which `=`, commas and quotes are not those of a call."""
    opening = piece.strip()
    if not opening or not tool.parameters or is_quoted(opening):
        return False
    first = tool.parameters[0]
    if not _types(tool, first) <= {"string", "null"} or not _needs_only(tool, first, tool.parameters):
        return False
    keyword = _KEYWORD.fullmatch(opening)
    if keyword and keyword[1] in tool.parameters:
        value = keyword[3].strip()
        return not is_quoted(value) and takes_code(tool, first) and bool(keyword[2] or re.search(r"[\n;]", value))
    is_assignment = keyword is not None and bool(keyword[2] or re.search(r"[\"'][ \t]*[\n;]", opening))
    has_code_in_it = len(tool.parameters) == 1 and re.search(r" = |\w\([\"']|[:;]\n", opening) is not None
    return is_assignment or has_code_in_it or takes_code(tool, first)


def _code_and_options(pieces: list[str], tool: Tool) -> dict[str, Any]:
    first, *others = tool.parameters
    options = {}
    while len(pieces) > 1 and (keyword := _KEYWORD.fullmatch(pieces[-1].strip())):
        if keyword[1] not in others or keyword[2] or "\n" in keyword[3]:
            break
        options[keyword[1]] = _named_value(keyword[3], tool, keyword[1])
        pieces.pop()
    return {first: bare_text(",".join(pieces)), **options}


def _fields_of_only_parameter(pieces: list[str], tool: Tool) -> dict[str, Any] | None:
    """`area[width=2, height=7]`, for a tool that takes one object with those fields."""
    if len(tool.parameters) != 1 or not pieces:
        return None
    shapes = alternatives(tool.schema["properties"][tool.parameters[0]], tool.schema)
    fields = {name for shape in shapes for name in shape.get("properties", {})}
    keywords = [found for piece in pieces if (found := _KEYWORD.fullmatch(piece.strip())) and found[1] in fields]
    return {keyword[1]: literal(keyword[3].strip()) for keyword in keywords} if len(keywords) == len(pieces) else None


def _in_order(pieces: list[str], free: list[str], tool: Tool) -> dict[str, Any]:
    is_prose = not any(is_quoted(piece.strip()) for piece in pieces)
    if len(pieces) > 1 and free and is_prose and _needs_only(tool, free[0], free):
        fits = len(pieces) <= len(free) and all(_could_be(p, tool, n) for p, n in zip(pieces, free, strict=False))
        if not fits and (len(free) == 1 or "string" in _types(tool, free[0])):
            return {free[0]: bare_text(",".join(pieces))}  # "Paris, France" is one place.
    if len(pieces) > len(free):
        given = len(pieces) + len(tool.parameters) - len(free)
        raise ToolError(f"{tool.name} takes {len(tool.parameters)} argument(s), and got {given}.")
    return {name: _value(piece, tool, name) for name, piece in zip(free, pieces, strict=False)}


def _could_be(piece: str, tool: Tool, parameter: str) -> bool:
    """Words are not a number. A digit may be one, or a step's name."""
    types = _types(tool, parameter)
    wants_number = bool(types) and types <= {"integer", "number", "null"}
    return not wants_number or re.search(r"\d|[#$]|None|null", piece) is not None


def _value(piece: str, tool: Tool, parameter: str) -> Any:
    written, types = piece.strip(), _types(tool, parameter)
    if types == {"string"} and not is_quoted(written):
        return bare_text(piece)  # Where text is wanted, 1.50 stays as it was typed.
    if "string" not in types and written.startswith("`"):
        written = without_fence(written)
    if "array" in types and "string" not in types and written.startswith("(") and written.endswith(")"):
        written = f"[{written[1:-1]}]"
    value = literal(written)
    return written if types == {"string", "null"} and isinstance(value, float | list | dict) else value


def _named_value(piece: str, tool: Tool, parameter: str) -> Any:
    """A whole number stays one, and the tool makes text of it if it wants text."""
    is_whole_number = re.fullmatch(r"[1-9]\d{0,17}|0", piece.strip())
    return int(piece) if is_whole_number else _value(piece, tool, parameter)
