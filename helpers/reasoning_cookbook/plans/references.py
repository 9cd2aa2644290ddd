"""How one step's argument names another step's result: `#E1`, `E1`, `$1` or `${1}`."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from reasoning_cookbook.tools.calling import as_text

Format = Literal["json", "rewoo", "numbered"]

# `$1.50` and `$1,200` are prices, whatever steps there are.
_NUMBERED = re.compile(r"\$\{(?P<braced>\d+)\}|\$(?P<name>\d+)(?!\w|\.\d|,\d{3}\b)")
_NAMED = re.compile(r"\$?\{#?(?P<braced>[A-Za-z]\w*)\}|(?:(?P<sigil>[#$])|(?<!\w))(?P<name>[A-Za-z]\w*)")


@dataclass(frozen=True)
class Reference:
    name: str


@dataclass(frozen=True)
class Template:
    """A text argument, cut at its references."""

    parts: tuple[str | Reference, ...]
    is_expression: bool

    def fill(self, values: Mapping[str, Any]) -> Any:
        """One pass, so nothing inside a result is ever read as a reference."""
        if len(self.parts) == 1 and isinstance(self.parts[0], Reference):
            return values[self.parts[0].name]
        pieces = [part if isinstance(part, str) else as_text(values[part.name]) for part in self.parts]
        for at, part in enumerate(self.parts):
            under_power = "".join(pieces[at + 1 : at + 2]).lstrip().startswith(("**", "^"))
            is_operand = isinstance(part, Reference) and (self.is_expression or under_power)
            # A result is one value: -7 squared is 49, and 120 and 500 around a comma are not 120,500.
            is_compound = re.fullmatch(r"[\d.eE ]*(?:[-+*/,][\d.eE ]+)+", pieces[at])
            joins_digits = "".join(pieces[:at]).endswith(",") or re.match(r",\d", "".join(pieces[at + 1 :]))
            if is_operand and (is_compound or joins_digits):
                pieces[at] = f"({pieces[at]})"
        return "".join(pieces)


def map_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {key: map_leaves(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_leaves(item, change) for item in value]
    return change(value)


def numbers_mentioned(text: str) -> set[str]:
    """Every `$n` that might turn out to be a step."""
    return {match["braced"] or match["name"] for match in _NUMBERED.finditer(text)}


def cut_at_references(text: str, plan_format: Format, defined: Collection[str], is_expression: bool) -> Template | str:
    if all(name.isdigit() for name in defined):  # JSON steps may have numbers for names too.
        plan_format = "numbered"
    parts: list[str | Reference] = []
    end = 0
    for match in (_NUMBERED if plan_format == "numbered" else _NAMED).finditer(text):
        stands_for_value = is_expression or match[0] == text.strip()
        if _is_reference(match, plan_format, defined, stands_for_value):
            parts += [text[end : match.start()], Reference(match["braced"] or match["name"])]
            end = match.end()
    if not parts:
        return text
    return Template(tuple(part for part in [*parts, text[end:]] if part), is_expression)


def _is_reference(match: re.Match[str], plan_format: Format, defined: Collection[str], stands_for_value: bool) -> bool:
    name = match["braced"] or match["name"]
    if plan_format == "numbered":
        # With no such step, "$175" is a price. A small one where a value belongs is a slip in the plan.
        return bool(match["braced"]) or name in defined or (stands_for_value and len(name) < 3)
    looks_like_step = re.fullmatch(r"E\d+", name) is not None
    if match["braced"] or match["sigil"] or stands_for_value:
        return name in defined or looks_like_step
    return plan_format == "json" and name in defined and name[-1].isdigit()
