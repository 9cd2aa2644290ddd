"""Reads one written number, and compares two by exact value."""

import re
from fractions import Fraction

_DIGITS = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+"
NUMBER = re.compile(
    rf"""(?<![a-z\d_.])(?P<sign>(?<![)%])-)?[$€£¥₹]?(?P<late_sign>(?<=[$€£¥₹])-)?
    (?:(?P<whole>\d+)\ (?=\d{{1,2}}/\d))?
    (?P<digits>{_DIGITS})
    (?:(?:e|\ ?[×x*]\ ?10\^\{{?)(?P<exponent>[-+]?\d{{1,3}})(?!\d)\}}?)?
    (?:\ ?/\ ?(?P<denominator>0*[1-9]\d{{0,2}}(?:,\d{{3}})+|0*[1-9]\d*)(?!\d|\.\d))?
    (?:\ (?P<scale>thousand|million|billion)\b)?
    (?P<percent>\ ?(?:%|per\ ?cent\b))?""",
    re.VERBOSE | re.IGNORECASE,
)
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
_BELOW_TWENTY = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORD_VALUES = {word: value for value, word in enumerate(_BELOW_TWENTY.split())} | {
    word: 20 + 10 * place for place, word in enumerate(_TENS.split())
}
_ANY_NUMBER_WORD = "|".join([*_WORD_VALUES, "hundred", *_SCALES])
NUMBER_WORDS = re.compile(
    rf"\b(?:{'|'.join(_WORD_VALUES)})(?:(?:[- ]|(?<=hundred) and )(?:{_ANY_NUMBER_WORD}))*\b", re.IGNORECASE
)

Number = re.Match[str]


def in_digits(text: str) -> str:
    """The text with "seventy-two" as "72"."""
    return NUMBER_WORDS.sub(lambda words: str(_spelled_value(words[0])), text)


def _spelled_value(words: str) -> int:
    total = group = 0
    for word in re.findall(r"\w+", words.casefold()):
        if word in _SCALES:
            total, group = total + group * _SCALES[word], 0
        elif word == "hundred":
            group *= 100
        else:
            group += _WORD_VALUES.get(word, 0)
    return total + group


def value_of(number: Number) -> Fraction:
    value = Fraction(f"{number['digits'].replace(',', '')}e{number['exponent'] or 0}")
    value = value / int((number["denominator"] or "1").replace(",", "")) + int(number["whole"] or 0)
    value *= _SCALES.get((number["scale"] or "").casefold(), 1)
    return -value if number["sign"] or number["late_sign"] else value


def same_number(stated: Number, expected: Number) -> bool:
    if stated[0] == expected[0]:
        return True
    value, gold = value_of(stated), value_of(expected)
    candidates = [value]
    if bool(stated["percent"]) != bool(expected["percent"]):
        candidates.append(value / 100 if stated["percent"] else value * 100)
    # Binary floating point leaves tails such as 93.60000000000001.
    tolerance = abs(gold) / 10**12 if len(stated["digits"].partition(".")[2]) > 8 else 0
    return any(abs(candidate - gold) <= tolerance for candidate in candidates)
