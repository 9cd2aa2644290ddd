"""Reads a yes or a no, which may be written as true or false."""

import re

from reasoning_cookbook.grading.clauses import NEGATION, UNSURE, claims
from reasoning_cookbook.grading.spans import ALTERNATIVE, Span

MEANINGS = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}
OPENING = re.compile(
    r"\W{0,2}(yes|no|true|false)(?:[,.;:!\n*\"]| [-(—]|—| (?:it|s?he|they|there|the|that|this|because|since|as)\b|$)",
    re.IGNORECASE,
)


def stated_verdict(text: str, span: Span) -> str | None:
    """The word, as the reply wrote it. Unlike other answers, a yes or no tends to come first."""
    if UNSURE.search(span.text):
        return None
    is_labelled = span.boxed or (span.marked and re.search(r"answer ?:", text, re.IGNORECASE))
    for candidate in [span.text] if is_labelled else [text, span.text]:
        if opening := OPENING.match(candidate):
            is_hedged = re.match(r" ?(?:or|and) (?:yes|no|true|false)\b", candidate[opening.end() :], re.IGNORECASE)
            return None if is_hedged else opening[1]
    if NEGATION.search(re.sub(r"(?i)\bno\W*$", "", span.text)) or ALTERNATIVE.search(span.text):
        return None
    words = (claim.strip(" .!*\"'") for claim in claims(span.text))  # "So the statement is false."
    return next((word for word in words if word.casefold() in MEANINGS), None)
