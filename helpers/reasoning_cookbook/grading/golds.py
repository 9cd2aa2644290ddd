"""Reads a gold answer: what kind it is, and what is left once its box and unit are off."""

import re
from functools import lru_cache
from typing import NamedTuple

from reasoning_cookbook.grading.cleaning import plain
from reasoning_cookbook.grading.expressions import is_expression
from reasoning_cookbook.grading.kinds import AnswerKind
from reasoning_cookbook.grading.letters import opening_choice
from reasoning_cookbook.grading.long_answers import is_code, long_answer
from reasoning_cookbook.grading.numbers import NUMBER, NUMBER_WORDS, in_digits
from reasoning_cookbook.grading.spans import SENTENCE_END, box_content, boxes
from reasoning_cookbook.grading.units import is_unit, measure, without_unit_powers
from reasoning_cookbook.grading.yes_or_no import MEANINGS

MAX_SHORT_ANSWER_CHARS = 2_000
_MOST_WORDS_IN_A_NAME = 8
_LETTERS = re.compile(r"[a-e]|\(?[A-Za-z]\)(?: \w.*)?|[A-J]\.?|[A-J](?:(?:, ?|,? and )[A-J])+|Option [A-J]")
_BRACKETED_UNIT = re.compile(r" \((?:[^\W\d_]|[%$°]|\d+-[a-z]{2})[^()+]*\)")
_UNIT = re.compile(r" ?(?:°[CF]?|/?(?P<word>[^\W\d_]+)(?:[ /.-]{1,2}[a-zA-Z]+){0,3})")


class Gold(NamedTuple):
    kind: AnswerKind
    text: str
    unit: str = ""  # of a number; of a choice, its text
    is_code: bool = False


@lru_cache(maxsize=4096)
def read_gold(gold: str) -> Gold:
    text = plain(gold)
    if found := boxes(text):
        text = box_content(text, found[-1])
    elif is_code(gold):
        return Gold(AnswerKind.LONG, long_answer(gold, code=True), is_code=True)
    text = re.sub(r"^\$+([^$]+)\$+$", r"\1", text).strip()
    if len(text) > MAX_SHORT_ANSWER_CHARS:
        return Gold(AnswerKind.LONG, text)
    if quantity := _quantity(text.rstrip(".")):
        return quantity
    if clock_or_ratio := re.fullmatch(rf"(\d+(?::\d+)+)(?:{_BRACKETED_UNIT.pattern})", text):
        return Gold(AnswerKind.NAME, clock_or_ratio[1])
    if meaning := MEANINGS.get(text.rstrip(".").casefold()):
        return Gold(AnswerKind.YES_OR_NO, meaning)
    if _LETTERS.fullmatch(text) and (choice := opening_choice(text)):
        return Gold(AnswerKind.CHOICE, choice.letters, choice.rest)
    if SENTENCE_END.search(text):
        return Gold(AnswerKind.LONG, text)
    if is_expression(text):
        return Gold(AnswerKind.EXPRESSION, text)
    word_count = len(text.split())
    is_sentence = word_count > _MOST_WORDS_IN_A_NAME or (word_count > 3 and text.endswith((".", "!", "?")))
    return Gold(AnswerKind.LONG if is_sentence else AnswerKind.NAME, text)


def _quantity(text: str) -> Gold | None:
    """The text as one number, with any unit. With a leading zero it is a code, such as 007, and so a name."""
    if NUMBER_WORDS.fullmatch(text):
        text = in_digits(text)
    number = NUMBER.match(text)
    if not number or re.match(r"0\d", text):
        return None
    rest = without_unit_powers(text)[number.end() :]
    if rest == " (%)":
        return Gold(AnswerKind.NUMBER, f"{number[0].rstrip('%')}%")
    is_bracketed = _BRACKETED_UNIT.fullmatch(rest)
    return Gold(AnswerKind.NUMBER, number[0], rest) if not rest or is_bracketed or _is_unit(rest) else None


def _is_unit(text: str) -> bool:
    """A capital marks a name, such as "12 Angry Men" or "4 July", and "or more" is no unit."""
    unit = _UNIT.fullmatch(text)
    if not unit or re.search(r"\b(?:or|and|ago|before|after|more|less|fewer|north|south|east|west)\b", text):
        return False
    word = unit["word"]
    if not word or measure(text):
        return True
    is_attached = text[0].isalpha() and word.isascii()
    return is_unit(word) and not is_attached and (text == text.lower() or len(word) == 1)
