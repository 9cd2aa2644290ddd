"""How one step's argument names another step's result: `#E1`, `E1`, `$1`, `${1}`, or a placeholder."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from reasoning_cookbook.tools.calling import as_text

Format = Literal["json", "rewoo", "numbered"]
Found = tuple[re.Match[str], str]  # a reference in the text, and the step that it names

# `$1.50` and `$1,200` are prices, whatever steps there are.
_NUMBERED = re.compile(r"\$\{(?P<braced>\d+)\}|\$(?P<name>\d+)(?!\w|\.\d|,\d{3}\b)")
_NAMED = re.compile(r"\$?\{#?(?P<braced>[A-Za-z]\w*)\}|(?:(?P<sigil>[#$])|(?<!\w))(?P<name>[A-Za-z]\w*)")

# Models bring spellings from other formats and from templates. Each names a step by its number.
_RESULT = r"(?:result|output|value|answer|evidence)"
_STEP = rf"""(?:(?:the\ )?{_RESULT}[ _](?:of|from)[ _])?[\#$]?
    (?:E|(?:step|task|{_RESULT})[ _-]?\#?E?)\d{{1,4}}(?:(?:[._ ]|'s\ ){_RESULT})?"""
_FOREIGN = re.compile(
    rf"""\$?\{{\{{\ *(?:{_STEP}|[\#$]?\d{{1,4}})\ *\}}\}} | \$\{{\d{{1,4}}\}} | \{{[\#$]\d{{1,4}}\}}
    | \$?\{{\ ?{_STEP}\ ?\}} | <<{_STEP}>> | <(?!\#E\d+>){_STEP}> | (?<![\w\])])\[(?![\#$]E){_STEP}\] | %{_STEP}%
    | (?<!\w)[\#$@](?-i:E|[Ss]tep_?)\d{{1,4}}(?:\.{_RESULT})?(?!\w) | \$\d{{1,4}}\.{_RESULT}\b""",
    re.VERBOSE | re.IGNORECASE,
)
# These are ordinary text, as in "the #1 hit", except where nothing but a value can stand.
_FOREIGN_VALUE = re.compile(
    rf"""{_FOREIGN.pattern} | \{{\d\d?\}} | <\d\d?> | [\#$]\d\d?(?!\w|\.\d|,\d{{3}}\b)
    | (?<![\w.])(?-i:E|[Ss]tep_?)\d{{1,4}}(?:[._]{_RESULT})?(?!\w)
    | (?:the\ )?{_RESULT}[ _](?:of|from)[ _]step[ _]?\d{{1,4}}(?!\w)""",
    re.VERBOSE | re.IGNORECASE,
)
_WRAPPED_NAME = re.compile(
    r"\$?\{\{ *[#$]?(?P<braced>[A-Za-z]\w*)(?:\.(?:result|output))? *\}\}|<(?P<angled>[A-Za-z]\w*)>"
)
_NAMELESS = re.compile(
    rf"""\{{\{{\ *(?:{_RESULT}|previous|prev)\ *\}}\}}
    | (?:\{{\{{?|<)\ ?(?:(?:previous|prev|last)[ _.](?:step[ _.]?)?{_RESULT}?
      | {_RESULT}[ _](?:of|from)[ _][a-z_ ]{{1,40}})\ ?(?:\}}\}}?|>)""",
    re.VERBOSE | re.IGNORECASE,
)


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
    """The number in every `$n` or placeholder that might turn out to be a step."""
    own = {match["braced"] or match["name"] for match in _NUMBERED.finditer(text)}
    return own | {_number_in(match[0]) for match in _FOREIGN_VALUE.finditer(text)}


def nameless_placeholder(text: str) -> str | None:
    """A placeholder such as `<previous result>`, which does not say which step it stands for."""
    found = _NAMELESS.search(text)
    return found[0] if found else None


def cut_at_references(text: str, plan_format: Format, defined: Collection[str], is_expression: bool) -> Template | str:
    if all(name.isdigit() for name in defined):  # JSON steps may have numbers for names too.
        plan_format = "numbered"
    found = [*_placeholders(text, defined, is_expression), *_own_references(text, plan_format, defined, is_expression)]
    parts: list[str | Reference] = []
    end = 0
    for match, name in sorted(found, key=lambda pair: (pair[0].start(), -pair[0].end())):
        if match.start() >= end:  # Of two that overlap, the outer one counts.
            parts += [text[end : match.start()], Reference(name)]
            end = match.end()
    if not parts:
        return text
    return Template(tuple(part for part in [*parts, text[end:]] if part), is_expression)


def _own_references(text: str, plan_format: Format, defined: Collection[str], is_expression: bool) -> Iterator[Found]:
    whole = text.strip()
    for match in (_NUMBERED if plan_format == "numbered" else _NAMED).finditer(text):
        if _is_reference(match, plan_format, defined, stands_for_value=is_expression or match[0] == whole):
            yield match, match["braced"] or match["name"]


def _placeholders(text: str, defined: Collection[str], is_expression: bool) -> Iterator[Found]:
    for match in _WRAPPED_NAME.finditer(text):
        if (name := match["braced"] or match["angled"]) in defined:
            yield match, name
    stands_for_value = is_expression or _FOREIGN_VALUE.fullmatch(text.strip())
    for match in (_FOREIGN_VALUE if stands_for_value else _FOREIGN).finditer(text):
        number = _number_in(match[0])
        spellings = [match[0].strip("#$@{}<>[]% "), f"E{number}", number, f"step{number}", f"step_{number}"]
        name = next((spelling for spelling in spellings if spelling in defined), None)
        may_be_price = re.fullmatch(r"[#$]\d+", match[0])
        if name or not may_be_price:
            yield match, name or spellings[0]


def _number_in(placeholder: str) -> str:
    return str(re.findall(r"\d+", placeholder)[0])


def _is_reference(match: re.Match[str], plan_format: Format, defined: Collection[str], stands_for_value: bool) -> bool:
    name = match["braced"] or match["name"]
    if plan_format == "numbered":
        # With no such step, "$175" is a price. A small one where a value belongs is a slip in the plan.
        return bool(match["braced"]) or name in defined or (stands_for_value and len(name) < 3)
    looks_like_step = re.fullmatch(r"E\d+", name) is not None
    if match["braced"] or match["sigil"] or stands_for_value:
        return name in defined or looks_like_step
    return plan_format == "json" and name in defined and name[-1].isdigit()
