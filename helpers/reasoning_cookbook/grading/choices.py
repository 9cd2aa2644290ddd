"""Writes a task's choices out for the model, and finds the letter that its answer stands for."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

MAX_CHOICES = len(ascii_uppercase)


def listed(choices: Sequence[str]) -> str:
    return "\n".join(f"{letter}) {text}" for letter, text in zip(ascii_uppercase, choices, strict=False))


def are_listed(choices: Sequence[str], question: str) -> bool:
    pairs = zip(ascii_uppercase, choices, strict=False)
    return all(any(f"{letter}{mark} {text}" in question for mark in ").:") for letter, text in pairs)


def without_labels(choices: Sequence[str]) -> list[str]:
    """The texts of "A) 3 m", "B) 6 m", if each has its own letter."""
    pairs = zip(ascii_uppercase, choices, strict=False)
    found = [re.fullmatch(rf"(?is)\(?{letter} ?[).:]\s*(\S.*)", text) for letter, text in pairs]
    texts = [each[1] for each in found if each]
    return texts if len(texts) == len(choices) else list(choices)


def by_letter(answer: str, choices: Sequence[str]) -> str | None:
    """For "b", "(B)", "Option B" or "B) its text", this is "B". For "AC" or "A and C", it is "A, C"."""
    if labelled := re.fullmatch(r"(?is)(?:option |choice )?\(?([a-z])(?:[).:]\s*(.*))?", answer):
        letters, text = [labelled[1].upper()], labelled[2]
    elif re.fullmatch(r"[A-Z](?:(?:[,;] ?| and | )?[A-Z])+", answer) and answer not in choices:
        letters, text = sorted(set(re.findall("[A-Z]", answer))), ""
    else:
        return None
    if not set(letters) <= set(ascii_uppercase[: len(choices)]) or (text and by_text(text, choices) != letters[0]):
        return None
    return ", ".join(letters)


def by_text(answer: str, choices: Sequence[str]) -> str | None:
    if answer in choices:
        return ascii_uppercase[choices.index(answer)]
    alike = [at for at, text in enumerate(choices) if text.casefold() == answer.casefold()]
    return ascii_uppercase[alike[0]] if len(alike) == 1 else None


def by_position(answer: str, choices: Sequence[str], first: int = 0) -> str | None:
    positions = [str(position) for position in range(first, first + len(choices))]
    return ascii_uppercase[positions.index(answer)] if answer in positions else None


def letter_of(answer: object, choices: Sequence[str]) -> str:
    """An answer given in Python: a letter, a choice's text, or an integer that counts from 0."""
    written = str(answer).strip()
    letter = by_letter(written, choices) or by_text(written, choices)
    if hasattr(answer, "__index__") and (position := by_position(written, choices)):
        if letter not in (None, position):
            raise ValueError(f"The answer {answer} could be choice {position} or choice {letter}. Give its letter.")
        return position
    if letter is None:
        raise ValueError(f"The answer {answer!r} is neither the letter nor the text of one of {list(choices)}.")
    return letter
