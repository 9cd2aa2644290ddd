"""Tells a unit from a variable, and one unit of measure from another."""

import re

# Each group spells one unit. A plural in -s need not be listed.
_MEASURES = """
    mm millimeter millimetre, cm centimeter centimetre, m meter metre, km kilometer kilometre, in inch inches,
    ft foot feet, yd yard, mi mile, mg milligram, g gram, kg kilogram kilo, oz ounce, lb pound, ton tonne,
    ml milliliter millilitre, l liter litre, gal gallon, qt quart, pt pint, ms millisecond, s sec second, min minute,
    h hr hour, day, wk week, month, yr year, am a.m, pm p.m, dollar usd, cent, euro eur, mph, kph,
    kb kilobyte, mb megabyte, gb gigabyte, hz hertz, kw kilowatt, kwh, kj kilojoule
"""
_UNIT_OF = {spelling: group.split()[0] for group in _MEASURES.split(",") for spelling in group.split()}
_ALSO_UNITS = {"st", "nd", "rd", "th", "sq", "cc", "ea", "V", "W", "J", "N", "K", "C", "F"}
_FIRST_WORD = re.compile(r" ?\(?(?:(?:square|sq\.?|cubic) )?([ap]\.m|[^\W\d_]+)")
FUNCTIONS = frozenset("pi sqrt sin cos tan cot sec csc log ln exp abs inf infinity theta".split())  # noqa: SIM905


def is_unit(word: str) -> bool:
    """Whether a word that follows a number names what is counted, as "cm" and "eggs" do, and "y" and "pi" do not."""
    if word.lower() in _UNIT_OF or word in _ALSO_UNITS:
        return True
    if not word.isascii():
        return not re.fullmatch("[\u0370-\u03ff]+", word)  # Greek
    return len(word) > 2 and word.lower() not in FUNCTIONS and word not in ("xyz", "abc")


def measure(text: str) -> str | None:
    """The unit of measure with which the text opens, in one spelling."""
    if not (found := _FIRST_WORD.match(text)):
        return None
    word = found[1].lower()
    if word == "in" and re.match(r" \w", text[found.end() :]):  # "26 in all"
        return None
    return _UNIT_OF.get(word) or _UNIT_OF.get(word.removesuffix("s"))


def without_unit_powers(text: str) -> str:
    """The 2 of "48 m^2" is no part of any number."""
    return re.sub(r"(?:(?<=[a-z]{2})|(?<=\d m)|(?<=[/(]m)|(?<=/s))\^(?:[23]|\{[23]\})", "", text)
