"""Reads one value as a model writes it: in JSON, in Python, or in a code fence. Nothing is run."""

import ast
import json
import re
import textwrap
from typing import Any

from reasoning_cookbook.tools.brackets import QUOTED, closing_bracket, split_at_commas

_MAX_DEPTH = 20
_CONSTANTS = {"True": True, "False": False, "None": None}
_FENCED = re.compile(r"```(?:[\w+-]*[ \t]*\r?\n)?((?:(?!```).)*)```|`([^`\n]+)`", re.DOTALL)
_ENTRY = re.compile(r"""("[^"]*"|'[^']*'|\w+)\s*:(.*)""", re.DOTALL)


def is_quoted(written: str) -> bool:
    quoted = QUOTED.match(written, 1 if written.startswith("r") else 0) or _FENCED.match(written)
    return quoted is not None and quoted.end() == len(written)


def bare_text(written: str) -> str:
    """Text without the space around it. An indented block keeps its shape."""
    return textwrap.dedent(written).strip() if written.lstrip(" \t\r").startswith("\n") else written.strip()


def without_fence(written: str) -> str:
    fenced = _FENCED.fullmatch(written.strip())
    return bare_text("\n" + (fenced[1] or fenced[2] or "")) if fenced else written


def literal(written: str, depth: int = 0) -> Any:
    """The value. What is none, such as a bare word or a reference, stays text."""
    if is_quoted(written):
        return _unquoted(written)
    if written in _CONSTANTS:
        return _CONSTANTS[written]
    try:
        return json.loads(written)
    except (ValueError, RecursionError):
        is_bracketed = written.startswith(("[", "{")) and closing_bracket(written, 0) == len(written) - 1
    if not is_bracketed or depth == _MAX_DEPTH:
        return written
    items = [item.strip() for item in split_at_commas(written[1:-1])]
    if not items[-1]:
        items.pop()
    if written.startswith("["):
        return [literal(item, depth + 1) for item in items]
    entries = [entry for item in items if (entry := _ENTRY.fullmatch(item))]
    if len(entries) < len(items):
        return written
    return {str(literal(entry[1])): literal(entry[2].strip(), depth + 1) for entry in entries}


def _unquoted(written: str) -> str:
    if written.startswith("`"):
        return without_fence(written)
    is_raw, written = written.startswith("r"), written.removeprefix("r")
    if len(written) >= 6 and written.startswith(('"""', "'''")):
        body = written[3:-3]
        # In a block of code, the \n of print("a\nb") belongs to the code.
        is_escaped = "\n" not in body and re.search(r"\\[n\"']", QUOTED.sub("", body))
        return bare_text(_unescaped(body) if is_escaped and not is_raw else body)
    return written[1:-1] if is_raw else _unescaped(written[1:-1])


def _unescaped(body: str) -> str:
    """Any other backslash is kept, as in C:\\dir."""
    escapes = r"""\\[\\"'nt]|\\u[0-9a-fA-F]{4}"""
    text = re.sub(escapes, lambda escape: ast.literal_eval(f'"{escape[0]}"'), body.replace("\0", ""))
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")  # JSON writes emoji in halves.
