"""Cuts text into the terms that a search matches. Chinese, Japanese and Korean are cut into pairs of characters."""

import re
import unicodedata

_HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_UNSPACED = f"{_HAN}\u3041-\u3096\u30a1-\u30fa\u30fc\uac00-\ud7a3"
_RUN = re.compile(f"[{_UNSPACED}]+")


def for_index(text: str) -> str:
    """The text, with each unspaced run as its characters and their pairs."""
    # A line break may have fallen inside a word.
    joined = re.sub(f"(?<=[{_UNSPACED}]) (?=[{_UNSPACED}])", "", _in_one_width(text))
    return _RUN.sub(lambda run: f" {' '.join([*run[0], *_pairs(run[0])])} ", joined)


def query_terms(text: str) -> list[str]:
    def terms(run: re.Match[str]) -> str:
        lone_kanji = re.findall(f"(?<![{_HAN}])[{_HAN}](?![{_HAN}])", run[0])  # Between kana, one is a word.
        return f" {' '.join([*_pairs(run[0]), *lone_kanji] or [run[0]])} "

    return re.findall(r"\w+", _RUN.sub(terms, _in_one_width(text).casefold()))


def _pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]


def _in_one_width(text: str) -> str:
    """Full-width letters, half-width kana and separate voicing marks, in their usual forms."""
    return re.sub("[\u3041-\u30ff\uff01-\uff9f]+", lambda run: unicodedata.normalize("NFKC", run[0]), text)
