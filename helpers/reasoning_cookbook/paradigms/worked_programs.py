"""Writes a worked example out as Python, with the output that this Python really gives."""

import json
import keyword
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from reasoning_cookbook.core import Example, Move, Tool, ToolError
from reasoning_cookbook.paradigms.programs import function_name, report
from reasoning_cookbook.sandbox import Sandbox
from reasoning_cookbook.tools.calling import read_arguments

_NUMBER = r"\d+(?:\.\d+)?"
_SUM = re.compile(rf"(?<![\w.,])(-?\(*{_NUMBER}\)*(?: ?[-+*/] ?\(*-?{_NUMBER}\)*)+) ?= ?(-?{_NUMBER})")
_ARITHMETIC = re.compile(r"(?:[\d .+*/()#-]|, |round|abs|min|max)+")


def worked_programs(example: Example, tools: Sequence[Tool]) -> list[tuple[str, str]]:
    """Each program of the example, and its observation. The tools are not called: the example has their results."""
    if not example.actions:
        return _from_working(example.answer, tuple(move.thought for move in example.moves))
    programs, calls = _from_calls(example, {tool.name: tool for tool in tools})
    return list(zip(programs, _observations(tuple(programs), tuple(calls)), strict=True))


def _from_working(answer: str, thoughts: tuple[str, ...]) -> list[tuple[str, str]]:
    """The thought "Seats: 14 * 9 = 126." becomes `seats = 14 * 9`, and a later 126 becomes `seats`."""
    lines: list[str] = []
    holding: dict[str, str] = {}  # a number, and the variable that has it
    for thought in thoughts:
        plain = re.sub(r"\$|(?<=\d),(?=\d{3})", "", thought).replace("×", "*").replace("÷", "/")
        sums = _SUM.findall(plain)
        label = re.match(r"([A-Za-z][A-Za-z ]{0,30}):", plain) if len(sums) == 1 else None
        if not label and not _SUM.fullmatch(plain.rstrip(".")):
            lines.append(_comment(thought))
        for expression, value in sums:
            name = "_".join(label[1].lower().split()) if label else f"step{len(holding) + 1}"
            name += "_" if keyword.iskeyword(name) or name == "print" else ""
            pieces = re.split(f"({_NUMBER})", expression)
            lines.append(f"{name} = {''.join(holding.get(piece, piece) for piece in pieces)}")
            holding = {number: held for number, held in holding.items() if held != name} | {value: name}
    result = holding.get(answer.replace(",", "").strip("$%"))
    if result is None:  # Its working is not arithmetic.
        lines, result = list(map(_comment, thoughts)), _quoted(answer)
    program = "\n".join([*lines, f"print({result})"])
    return [(program, _observations((program,), ())[0])]


def _from_calls(example: Example, tools: dict[str, Tool]) -> tuple[list[str], list[Move]]:
    """The programs, and the moves that stay tool calls. A calculator's sum is done in Python itself."""
    moves = dict(enumerate(example.moves, 1))
    programs, calls = [], []
    for stage in _stages(example):
        lines, used = [], {number for move in stage.values() for number in _references(move)}
        for number, move in stage.items():
            tool = tools.get(str(move.tool))
            on_numbers = all(isinstance(_value(moves[n]), int | float) for n in _references(move) if n in moves)
            is_sum = tool and tool.parameters == ["expression"] and _ARITHMETIC.fullmatch(move.argument)
            if is_sum and on_numbers and not move.failed:
                expression = move.argument.replace("#", "result")
            else:
                expression = _call(move, tool, len(moves))
                calls.append(move)
            lines += [_comment(move.thought)] if move.thought else []
            lines.append(f"result{number} = {expression}")
        shown = [number for number in stage if number not in used]
        programs.append("\n".join([*lines, *(f"print(result{number})" for number in shown)]))
    return programs, calls


def _stages(example: Example) -> list[dict[int, Move]]:
    """The numbered calls, parted wherever the example had to read a result before it could write the next call."""
    stages: list[dict[int, Move]] = [{}]
    failed: set[int] = set()
    for number, move in enumerate(example.moves, 1):
        if not move.tool or failed & _references(move):
            failed.add(number)
            continue
        new_words = _words(re.sub(r"#\d+", "", move.argument)) - _words(example.question)
        earlier = stages[-1].values()
        if any(done.failed or done.round != move.round or new_words & _words(done.result) for done in earlier):
            stages.append({})
        stages[-1][number] = move
        if move.failed:
            failed.add(number)
    return stages


def _call(move: Move, tool: Tool | None, move_count: int) -> str:
    def written(value: Any) -> str:
        if not isinstance(value, str):
            return repr(value)
        pieces = [piece for piece in re.split(r"(#\d+)", value) if piece]
        names = {f"#{number}": f"result{number}" for number in range(1, move_count + 1)}
        if len(pieces) == 1 and pieces[0] in names:
            return names[pieces[0]]
        return " + ".join(f"str({names[piece]})" if piece in names else _quoted(piece) for piece in pieces) or '""'

    try:
        arguments = read_arguments(move.argument, tool) if tool else None
    except ToolError:  # The example shows a bad call.
        arguments = None
    if tool is None or arguments is None:
        return f"{function_name(str(move.tool))}({written(move.argument)})"
    in_order = list(arguments) == tool.parameters[: len(arguments)]
    parts = [written(value) if in_order else f"{name}={written(value)}" for name, value in arguments.items()]
    return f"{function_name(tool.name)}({', '.join(parts)})"


@lru_cache(maxsize=256)
def _observations(programs: tuple[str, ...], calls: tuple[Move, ...]) -> list[str]:
    remaining = iter(calls)

    def next_result(*_: Any, **__: Any) -> Any:
        move = next(remaining)
        if move.failed:
            raise ToolError(move.result)
        return _value(move)

    with Sandbox({function_name(str(move.tool)): next_result for move in calls}) as sandbox:
        return [report(sandbox.run(program)) for program in programs]


def _value(move: Move) -> Any:
    try:
        return json.loads(move.result)
    except ValueError:
        return move.result


def _references(move: Move) -> set[int]:
    return {int(number) for number in re.findall(r"#(\d+)", move.argument)}


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _comment(thought: str) -> str:
    return "\n".join(f"# {line}" for line in thought.splitlines())


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
