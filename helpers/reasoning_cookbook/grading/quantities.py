"""Picks the number that a span gives as its answer."""

import re
from itertools import pairwise

from reasoning_cookbook.grading.clauses import ASIDE, CIRCUMSTANCE, VERB
from reasoning_cookbook.grading.numbers import NUMBER, Number, in_digits, same_number
from reasoning_cookbook.grading.spans import Span
from reasoning_cookbook.grading.units import FUNCTIONS, is_unit, without_unit_powers

_PRECISION = re.compile(r"(?:rounded )?to (?:the nearest \w+|\w+ (?:decimal places?|d\.?p\b\.?))", re.IGNORECASE)
_CLOSING_RESULT = re.compile(
    r""",?\ which\ (?:is|was|equals|makes|gives|leaves|comes\ to)(?:\ (?:about|exactly|equal\ to))?
    (?P<result>\ [-$€£]*\d[\d,./]*%?(?:\ (?!more|less|fewer|times|dozen|each|per)[a-z]+){0,3})\.?$""",
    re.VERBOSE | re.IGNORECASE,
)
# "$68 less than the price of 5 lamps" states 68. Straight after "than", a number may be a bound, so that is left.
_COMPARED_WITH = re.compile(
    rf"(\d%?(?: [a-z]+)? (?:more|less|[a-z]+er)(?: [a-z]+){{0,2}}) than (?![$€£]?\d|.*(?:=|{VERB.pattern}\W*\d)).*"
)
_NOT_EXACTLY = re.compile(r"(?:\b(?:not|never|more than|less than|fewer than|at least|at most)|n't|[<>≠≤≥]) ?$", re.I)
_LIST_GAP = re.compile(r" ?(?:,|;|-|to|,? ?and) ?", re.IGNORECASE)
_MATHS_BEFORE = re.compile(
    rf"""(?:(?:\b[a-zA-Z]|\d[a-z]|[)}}π|]|\bpi)\ ?[-+*/×÷]\ ?  # x - 4
    | [\^√±∛] | [a-z]_ | \\[a-zA-Z]+\ ? | \}}(?={{) | \b(?:{"|".join(FUNCTIONS)}|root\ of)\ ?  # a power, a root
    | \b[a-z](?=\() | -(?=\() )[({{\[]*$""",
    re.VERBOSE,
)
_MATHS_AFTER = re.compile(
    r"""\ ?(?:[\^√π∛±]|\\[a-zA-Z]|(?:(?:times\ )?pi|sqrt|sin|cos|tan|log|ln|squared|cubed|factorial)\b)
    | _[\d{] | \([\da-z][-+)]  # 6√5, 2(x+1)
    | [)}]*\ ?[-+*/×÷]\ ?(?:[\\(√π]|(?:pi|sqrt)\b|(?!(?<=/)[hsgm])[a-z]\b(?!\ [a-z]{2}))  # 4 - x
    | \ [b-fijknp-rt-z]\b(?![-.]\w|\ [\w$])""",
    re.VERBOSE,
)


def stated_number(span: Span) -> Number | None:
    """None if there is no number, or it is part of a list, a range or an expression."""
    *working, text = re.split(r"[=≈]", _main_clause(span))
    numbers = list(NUMBER.finditer(text))
    if not numbers:
        return None
    if working or (span.marked and not re.search(r"[a-z]{2} ", text[: numbers[0].start()], re.IGNORECASE)):
        chosen = numbers[0]
    else:
        # In a sentence, the value follows the last verb that has one: "Of 200, the share is 35% after 3 days".
        verbs = [verb for verb in VERB.finditer(text) if verb.end() <= numbers[-1].start()]
        chosen = next(n for n in numbers if n.start() >= verbs[-1].end()) if verbs else numbers[-1]
    is_factorial = span.boxed and text.startswith("!", chosen.end())
    if is_factorial or _NOT_EXACTLY.search(text[: chosen.start()]) or _is_in_expression(chosen):
        return None
    return None if _has_rival(chosen, numbers) else chosen


def _main_clause(span: Span) -> str:
    """The span without the parts whose numbers are not the answer."""
    text = without_unit_powers(_PRECISION.sub("", span.text))
    if span.marked:
        text = _without_reason(text)
    elif closing := _CLOSING_RESULT.search(text):
        return closing["result"]
    if not NUMBER.search(text):
        text = in_digits(text)
    if NUMBER.search(without_asides := ASIDE.sub("", text)):
        text = without_asides
    text = _COMPARED_WITH.sub(r"\1", text)
    main_clause = CIRCUMSTANCE.sub("", text)
    if "=" not in text and re.search(rf"{VERB.pattern}.*\d|\d.* remain", main_clause):
        text = main_clause
    return re.sub(r"(\d%?(?: [a-z]+)?) (?:out )?of (?:the )?(?:\$?\d[\d,]*)", r"\1", text)  # "72 of the 320"


def _without_reason(text: str) -> str:
    claim = re.split(r", as |,? (?:because|since) ", text, maxsplit=1, flags=re.IGNORECASE)[0]
    return text if claim.lower() in ("so", "thus", "hence", "therefore") else claim


def _is_in_expression(number: Number) -> bool:
    before, after = number.string[: number.start()][-20:], number.string[number.end() :]
    if number["sign"] and re.search(r"\b[b-z] $", before):  # x -4
        return True
    letters = re.match(r"[^\W\d_]+", after)
    return bool(_MATHS_BEFORE.search(before) or _MATHS_AFTER.match(after) or (letters and not is_unit(letters[0])))


def _has_rival(chosen: Number, numbers: list[Number]) -> bool:
    """Whether the number is one of a list, a range or a sum that was never worked out."""
    text, place = chosen.string, numbers.index(chosen)
    for left, right in pairwise(numbers[max(place - 1, 0) : place + 2]):
        gap = text[left.end() : right.start()]
        if unit := re.match(r" [a-z]+", text[right.end() :]):  # "72 loaves, 80 loaves"
            gap = gap.removeprefix(unit[0]) or gap
        if gap.strip(" ()") in {*"+-*×x÷/^"}:
            return True
        if (_LIST_GAP.fullmatch(gap) or gap.strip() in (":", "")) and not same_number(left, right):
            return True
        if gap.strip() == "," and text[: left.start()].rstrip().endswith(("(", "[")):  # the point (2, 2)
            return True
    return False
