"""Compares short texts word by word."""

import re

from reasoning_cookbook.grading.clauses import ASIDE, NEGATION, claims

_WORD = re.compile(
    r"""(?<!\w)-?\d+(?:[.:/]\d+)*(?!\w)
    | (?:(?<!\S)-)?\w+(?:'\w+)?(?:[+#]+|(?<=\b[abo])-(?!\w))?  # C++ is not C, nor is O- the blood group O
    | [+=<>^≤≥≠] | (?<=\ )[*/](?=\ )""",
    re.VERBOSE,
)
_ARTICLES = ("the", "a", "an")
_COLOURS = frozenset("red blue green yellow black white pink orange brown purple grey gray".split())  # noqa: SIM905


def words_of(text: str) -> list[str]:
    """The words, without case, articles or punctuation. The A of "vitamin A" is no article."""
    words = _WORD.findall(text.casefold())
    return [word for word in words[:-1] if word not in _ARTICLES] + words[-1:] or text.split()


def same_name(answer: str, gold: str) -> bool:
    expected = words_of(gold)
    if words_of(answer) == expected:
        return bool(expected)
    if NEGATION.search(ASIDE.sub("", answer)) and not NEGATION.search(gold):
        return False
    return any(_names(words_of(claim), expected) for claim in claims(answer))


def _names(words: list[str], expected: list[str]) -> bool:
    """Exactly the gold; a colour may also be followed by the thing that has it."""
    is_coloured_thing = len(words) == 2 and words[0] in _COLOURS and words[1] not in _COLOURS
    return words == expected or (is_coloured_thing and words[:1] == expected)
