"""Reads a plan in any of three formats: JSON steps, `#E1 = tool[arg]` and `1. tool("arg")`."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from reasoning_cookbook.captures import format_1
from reasoning_cookbook.core import Tool
from reasoning_cookbook.plans.references import Format, numbers_mentioned
from reasoning_cookbook.plans.steps import PlanError, PlanStep, WrittenStep, check_step, dependency_order, failing_step
from reasoning_cookbook.tools.calling import closing_bracket

MAX_STEPS = 1_000
MAX_CHARS = 500_000
MAX_STEP_LINES = 200

_JSON_START = re.compile(r'\[\s*\{\s*(?:"|$)|\{\s*"(?:steps|plan|var|id|tool)"')
_REWOO_STEP = re.compile(r"#(E\d+)[*`]* ?=[ *`]*(?:([\w-]+)[*`]{0,3}(?: ?\[|\()|[\w-]*\s*\Z)")
_NUMBERED_STEP = re.compile(
    r"^[ \t*`>#-]*+(?:[Ss]tep )?(\d+)[*`]{0,3}[.):][ *`]*([A-Za-z_][\w-]*)[*`]{0,3}(?:\(| \((?=[\"'$]))", re.MULTILINE
)
_PLAN_END = re.compile(r"\W*(?:(?:(?:step )?\d+[*`]*[.):][ *`]*)?join[*`]*\(|END_OF_PLAN)", re.IGNORECASE)
_MORE_ARITHMETIC = re.compile(r" *[-+*/×÷^] *(?:[\d#$]|\(\d|[\w-]+[\[(]).*")


def parse_plan(text: str, tools: Sequence[Tool], *, strict: bool = True) -> list[PlanStep]:
    """The checked steps of the plan in `text`, in the order written. Raises `PlanError`.

    Unless `strict`, a faulty step does not spoil the plan. It fails when it is run, as do the steps that need it.
    """
    if len(text) > MAX_CHARS:
        raise PlanError("plan too large", f"the limit is {MAX_CHARS:,} characters.")
    patterns: dict[Format, re.Pattern[str]] = {"json": _JSON_START, "rewoo": _REWOO_STEP, "numbered": _NUMBERED_STEP}
    starts = {name: found.start() for name, pattern in patterns.items() if (found := pattern.search(text))}
    if not starts:
        if re.search(r"^[ \t]*\[\s*\][ \t\r]*$", text, re.MULTILINE) or not text.strip():
            raise PlanError("empty plan", "it has no steps.")
        if text.rstrip().endswith("["):
            raise PlanError("truncated plan", "it stops before its first step.")
        raise PlanError("no plan found", f"no step in {text.strip()[:80]!r}.")
    plan_format = min(starts, key=lambda name: starts[name])
    if plan_format == "numbered":
        return sorted(stream_plan(text.split("\n"), tools, strict=strict), key=lambda step: step.position)
    written = list(_distinct(_json_steps(text, starts["json"]) if plan_format == "json" else _rewoo_steps(text)))
    # A whole plan may also end on a bare name, to point at its result.
    if _is_strict(strict) and plan_format == "rewoo" and re.search(r"^#E?\d*\s*\Z", text, re.MULTILINE):
        raise PlanError("truncated plan", "it stops inside a step's name.")
    names = {step.name for step in written}
    written.sort(key=lambda step: step.position)
    plan = [_checked(step, tools, plan_format, names, {}, strict) for step in written]
    dependency_order(plan)
    return plan


def stream_plan(
    lines: Iterable[str], tools: Sequence[Tool], earlier: Mapping[str, Any] | None = None, *, strict: bool = True
) -> Iterator[PlanStep]:
    """Yields each step of a numbered plan as soon as its line, and those of the steps it needs, are complete.

    `earlier` holds results of earlier rounds, which a step may use too.
    """
    given = dict(earlier or {})
    released: set[str] = set()
    held: list[WrittenStep] = []
    for written in _distinct(_numbered_steps(lines)):
        held.append(written)
        # Until the plan ends, nobody knows whether "$9" is a later step or a price.
        while ready := next((w for w in held if numbers_mentioned(w.text) <= released | given.keys()), None):
            held.remove(ready)
            yield _checked(ready, tools, "numbered", released, given, strict)
            released.add(ready.name)
            given.pop(ready.name, None)
    names = released | {written.name for written in held}
    given = {name: value for name, value in given.items() if name not in names}
    yield from dependency_order([_checked(written, tools, "numbered", names, given, strict) for written in held])


def _is_strict(asked: bool) -> bool:
    return asked or format_1.IS_REPLAYING.get()


def _checked(
    written: WrittenStep,
    tools: Sequence[Tool],
    plan_format: Format,
    names: Collection[str],
    given: Mapping[str, Any],
    strict: bool,
) -> PlanStep:
    try:
        return check_step(written, tools, plan_format, names, given)
    except PlanError as fault:
        if _is_strict(strict):
            raise
        return failing_step(written, fault)


def _distinct(steps: Iterable[WrittenStep]) -> Iterator[WrittenStep]:
    names: set[str] = set()
    for step in steps:
        if step.name in names:
            raise PlanError("duplicate step", f"two steps are called {step.name}.")
        if len(names) == MAX_STEPS:
            raise PlanError("plan too large", f"the limit is {MAX_STEPS:,} steps.")
        names.add(step.name)
        yield step
    if not names:
        raise PlanError("empty plan", "it has no steps.")


def _call_at(text: str, match: re.Match[str], position: int, note: str = "") -> tuple[WrittenStep, int]:
    """The step whose opening bracket ends `match`, and where it ends."""
    end = closing_bracket(text, match.end() - 1) if match[2] else None
    if end is None:
        line = text[match.start() :].partition("\n")[0]
        fault = PlanError("truncated plan", f"step {match[1]} is not closed: {line[:80]!r}.")
        return WrittenStep(position, match[1], "", "", line, note, fault), match.start() + len(line)
    step = WrittenStep(position, match[1], match[2], text[match.end() : end], text[match.start(2) : end + 1], note)
    if rest := _MORE_ARITHMETIC.match(text, end + 1):
        fault = PlanError("malformed step", f"step {match[1]} must be one call, and goes on with {rest[0][:80]!r}.")
        return replace(step, fault=fault), rest.end()
    return step, end


def _numbered_steps(lines: Iterable[str]) -> Iterator[WrittenStep]:
    position, ended, last = 0, False, ""
    remaining = iter(lines)
    for line in remaining:  # Read to the end even after join(): a stream may yet turn out to have failed.
        ended = ended or _PLAN_END.match(line) is not None
        last = line.strip() or last
        if not ended and (match := _NUMBERED_STEP.match(line)):
            line = _whole_call(line, match.end() - 1, remaining)
            yield _call_at(line, match, position)[0]
            position += 1
            ended = "END_OF_PLAN" in line
        elif not ended and re.match(rf"\s*{position + 1}\. {'.*' if position else '[^ ]+'}[(\[]", line):
            fault = PlanError("malformed step", f'{line.strip()[:80]!r} is not of the form 1. tool("argument").')
            yield WrittenStep(position, str(position + 1), "", "", line.partition(". ")[2], fault=fault)
            position += 1
    if not ended and re.fullmatch(r"\d+\.? ?[\w-]*", last):
        raise PlanError("truncated plan", f"it stops at {last!r}.")


def _whole_call(text: str, opening: int, remaining: Iterator[str]) -> str:
    """A step's line, with the further lines that its arguments take up."""
    for _ in range(MAX_STEP_LINES):
        in_block = any(text.count(quotes) % 2 for quotes in ('"""', "'''", "```"))
        is_closed = closing_bracket(text, opening) is not None
        opens_block = re.search(r"[(,=]\s*(?:\"{3}|'{3}|`{3})", text[opening:]) is not None
        if is_closed and not (in_block and opens_block):
            return text
        line = next(remaining, None)
        if line is None or (not in_block and _NUMBERED_STEP.match(line)):
            return text
        text += f"\n{line}"
    raise PlanError("plan too large", f"the limit on a step is {MAX_STEP_LINES} lines.")


def _rewoo_steps(text: str) -> Iterator[WrittenStep]:
    names: list[str] = []
    end = -1
    while match := _REWOO_STEP.search(text, end + 1):
        note = " ".join(text[end + 1 : match.start()].rpartition("Plan:")[2].split())
        step, end = _call_at(text, match, match.start(), note)
        names.append(step.name)
        yield step
    for assigned in re.finditer(r"#(E\d+)[*`]* ?=.*?(?=#E\d+ ?=|$)", text, re.MULTILINE):
        if assigned[1] not in names:
            fault = PlanError("malformed step", f"{assigned[0][:80]!r} is not of the form #E1 = tool[argument].")
            yield WrittenStep(assigned.start(), assigned[1], "", "", assigned[0], fault=fault)


def _json_steps(text: str, start: int) -> Iterator[WrittenStep]:
    try:
        steps, _ = json.JSONDecoder(strict=False).raw_decode(text, start)
    except (ValueError, RecursionError) as error:
        kind = "truncated plan" if closing_bracket(text, start) is None else "malformed step"
        raise PlanError(kind, f"the JSON cannot be read: {error}.") from None
    if isinstance(steps, dict):
        steps = steps.get("steps", steps.get("plan", [steps]))
    for position, step in enumerate(steps if isinstance(steps, list) else [steps]):
        if not isinstance(step, dict) or not isinstance(step.get("tool"), str):
            raise PlanError("malformed step", f"step {position + 1} is not an object that names a tool.")
        name = str(step.get("var", step.get("id", f"E{position + 1}"))).lstrip("#$")
        arguments = step.get("args", step.get("arguments", step.get("input", {})))
        written = json.dumps(arguments, ensure_ascii=False)
        if not isinstance(arguments, dict):
            arguments = written[1:-1] if isinstance(arguments, list) else written
        yield WrittenStep(position, name, step["tool"], arguments, f"{step['tool']}({written})")
