"""Finds where brackets close and commas part, in text that may hold quotes, code or plain prose."""

import re

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
QUOTED = re.compile(
    r"""\"\"\"(?:[^\\]|\\.)*?\"\"\"(?!")|'''(?:[^\\]|\\.)*?'''(?!')|"(?:[^"\\]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'""",
    re.DOTALL,
)
_FENCED = re.compile(r"```.*?```", re.DOTALL)
# A string in the midst of code, as in `x + "]"`. The quotes in `Arthur's` and `12" pipe` open nothing.
_STRING_IN_CODE = re.compile(r"""(?:(?<![\w\\])|(?<=\b[rfb]))(["'])(?:(?!\1)[^\\\n]|\\.)*+\1(?!\w)""")
_SIGNIFICANT = re.compile(r"""[][(){},"'`]""")


def closing_bracket(text: str, opening: int) -> int | None:
    """Where the bracket at `opening` closes, past nested brackets and quoted text."""
    return _closing(text, opening, may_be_code=True) or _closing(text, opening, may_be_code=False)


def _closing(text: str, opening: int, may_be_code: bool) -> int | None:
    opener, depth, at = text[opening], 0, opening
    while found := _SIGNIFICANT.search(text, at):
        at = _past_quotes(text, found.start(), may_be_code)
        if found[0] == opener:
            depth += 1
        elif found[0] == _CLOSERS[opener]:
            depth -= 1
        if depth == 0:
            return found.start()
    return None


def _past_quotes(text: str, at: int, may_be_code: bool) -> int:
    """The end of the quoted text that opens at `at`. If none does, the next character."""
    quoted = None
    if text[at] == "`" and may_be_code:
        quoted = _FENCED.match(text, at)
    elif text[at] in "\"'":
        value_can_start = text[max(at - 8, 0) : at].rstrip()[-1:] in "([{,=:"
        if value_can_start:
            quoted = QUOTED.match(text, at)
        elif may_be_code:
            quoted = _STRING_IN_CODE.match(text, at)
    return quoted.end() if quoted else at + 1


def split_at_commas(text: str) -> list[str]:
    """The pieces between the commas that are in no bracket or quote. Joined by commas, they are the text again."""
    pieces, start, at = [], 0, 0
    while found := _SIGNIFICANT.search(text, at):
        at = _past_quotes(text, found.start(), may_be_code=True)
        if found[0] in _CLOSERS:
            at = (_closing(text, found.start(), may_be_code=True) or len(text)) + 1
        elif found[0] == ",":
            pieces.append(text[start : found.start()])
            start = at
    return [*pieces, text[start:]]
