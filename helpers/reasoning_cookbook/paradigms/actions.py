"""Finds the action and the answer in a turn, however a model dresses them. Each search is linear in its length."""

import json
import re
from typing import NamedTuple

from reasoning_cookbook.tools.brackets import QUOTED, closing_bracket
from reasoning_cookbook.tools.literals import literal

_LINE_START = r"^[^\w\n]*+(?:\d{1,2}[.)][^\w\n]*+)?"
_ACTION = re.compile(
    rf"""(?:Action|{_LINE_START}(?i:action))\ ?\d{{0,4}}[^\w\n:]{{0,8}}?[:\uff1a]
    | ^[\#*][\#* ]{{0,8}}(?i:action)\ ?\d{{0,4}}[* \r]{{0,4}}$""",
    re.VERBOSE | re.MULTILINE,
)
_DRESS = re.compile(r"(?:```[a-z]{0,12}\r?\n|__(?=\s)|[^\w{]){0,24}+")
_NAME = re.compile(r"(Final Answer|(?:[\w-]|\\_){1,80}+)[*`\"']{0,3} ?")
_INPUT = re.compile(
    r"\W{0,16}?(?:action[ _])?(?:input|arguments?|args) ?\d{0,4}[*`]{0,3} ?:(?:\*\*|\*(?=\s))?[ \t]*", re.IGNORECASE
)
_NEXT_LABEL = re.compile(
    rf"{_LINE_START}(?:Thought|Action|Observation|(?:Final )?Answer) ?\d{{0,4}}\**:|^[*#> -]++\Z", re.MULTILINE
)
_ANSWER = re.compile(
    rf"""{_LINE_START}(?:final\ )?answer[^\w\n:]{{0,8}}?[:\uff1a]
    | ^[\#*][\#* ]{{0,8}}(?:final\ )?answer[* \r]{{0,4}}$""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_ANSWER_IN_A_LINE = re.compile(r"(?<![\w\"'`])(?:\*\*)?(?:(?i:final answer)|Answer|ANSWER|(?<=[.!?] )answer)\**:")


class Action(NamedTuple):
    name: str
    argument: str
    start: int
    end: int | None  # None if the call is never closed


class Answer(NamedTuple):
    text: str
    start: int


def find_answer(reply: str, in_a_line: bool = False) -> Answer | None:
    """All that follows the first "Answer:" that opens a line, or with `in_a_line`, failing that, any other."""
    label = _ANSWER.search(reply) or (_ANSWER_IN_A_LINE.search(reply) if in_a_line else None)
    if label is None:
        return None
    text = reply[label.end() :]
    if label[0].count("**") == 1:  # The bold closes after the label, or after the answer.
        text = text.replace("**", "", 1)
    return Answer(text, label.start())


def find_action(reply: str) -> Action | None:
    """The first call under an "Action:" label: `tool[argument]`, a name and an "Action Input:", or a JSON object."""
    for label in _ACTION.finditer(reply):
        at = _DRESS.match(reply, label.end()).end()  # type: ignore[union-attr]
        if reply.startswith("{", at):
            return _json_action(reply, label.start(), at)
        if not (named := _NAME.match(reply, at)):
            continue
        name, at = named[1].replace("\\_", "_").replace("Final Answer", "finish"), named.end()
        if reply.startswith(("[]", "()"), at) and _INPUT.match(reply, at):
            at += 2
        if reply.startswith(("[", "(", "{"), at):
            end = closing_bracket(reply, at)
            if end is None:
                return Action(name, "", label.start(), None)
            argument = reply[at : end + 1] if reply[at] == "{" else reply[at + 1 : end]
            return Action(name, argument, label.start(), _past_fence(reply, label.end(), end + 1))
        if given := _INPUT.match(reply, at):
            end = _end_of_input(reply, given.end())
            argument = reply[given.end() : end]
            is_in_bold = given[0].rpartition("\n")[2].count("**") == 1
            return Action(name, argument.removesuffix("**") if is_in_bold else argument, label.start(), end)
    return None


def _past_fence(reply: str, label_end: int, call_end: int) -> int:
    """A call in a code fence keeps the end of the fence, or the history would hold half of one."""
    closing = re.compile(r"\s{0,8}```").match(reply, call_end)
    return closing.end() if closing and reply.count("```\n", label_end, call_end) else call_end


def _end_of_input(reply: str, start: int) -> int:
    """An input ends with its bracket, fence or quote, or else at the next label."""
    opening = len(reply) - len(reply[start:].lstrip())
    if reply.startswith("```", opening) and (fence := reply.find("```", opening + 3)) > 0:
        return fence + 3
    if reply.startswith("{", opening) and (bracket := closing_bracket(reply, opening)):
        return bracket + 1
    if (quoted := QUOTED.match(reply, opening)) and reply.startswith(("\n\n", "\r\n\r\n"), quoted.end()):
        is_docstring = quoted[0].startswith(('"""', "'''"))
        if not is_docstring:
            return quoted.end()
    label = _NEXT_LABEL.search(reply, start)
    written = reply[start : label.start() if label else None].rstrip()
    if reply.count("```", 0, start) % 2:  # The whole turn is in a fence.
        written = written.partition("```")[0].rstrip()
    return start + len(written)


def _json_action(reply: str, start: int, opening: int) -> Action | None:
    end = closing_bracket(reply, opening)
    call = literal(reply[opening : end + 1]) if end else None
    if end is None or not isinstance(call, dict):
        return None
    name = next((call[key] for key in ("action", "tool", "name") if key in call), None)
    given: object = next((call[key] for key in ("action_input", "input", "arguments", "args") if key in call), {})
    if not isinstance(name, str):
        return None
    if name == "Final Answer":
        return Action("finish", str(given), start, end + 1)
    return Action(name, json.dumps(given, ensure_ascii=False), start, end + 1)
