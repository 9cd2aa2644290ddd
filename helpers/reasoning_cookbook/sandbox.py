"""Runs Python that a model wrote, in `pydantic-monty`: another process, with no files, network or environment."""

import ast
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple, Self

import pydantic_monty as monty

from reasoning_cookbook.core import ToolError

MAX_CODE_CHARS = 100_000
MAX_ARGUMENT_ITEMS = 100_000
# A replay has to take the path that the live run took.
_FIXED: monty.OSPolicy = {"datetime": datetime(2025, 1, 1), "sleep": "zero", "random_start": {"seed": 0}}
_STUCK_SECONDS = 120
# Monty makes a list of a generator expression, on which the common `next(x for x in ...)` would fail.
_PRELUDE = """
def next(items, *default, _next=next):
    if not isinstance(items, list):
        return _next(items, *default)
    return items.pop(0) if items else _next(iter([]), *default)
"""


@dataclass(frozen=True)
class Limits:
    """What one program may use. Time spent waiting for a tool does not count."""

    seconds: float = 2.0
    megabytes: int = 64
    output_chars: int = 4_000
    tool_calls: int = 50

    def __post_init__(self) -> None:
        if not min(self.seconds, self.megabytes, self.output_chars) > 0 or self.tool_calls < 0:
            raise ValueError(f"A limit must be more than zero: {self}.")


class Execution(NamedTuple):
    output: str = ""
    value: str | None = None  # the repr of a closing expression, unless that is None
    error: str | None = None
    stopped: bool = False  # by a limit, so that the variables are as they were before
    redefined: tuple[str, ...] = ()


class _PastLimit(Exception):
    pass


class Sandbox:
    """Variables last from one `run` to the next. `functions` are all that a program can reach of this process.

    A `ToolError` from one is an exception in the program. Anything else that it raises comes out of `run`.
    """

    def __init__(self, functions: Mapping[str, Callable[..., Any]] | None = None, limits: Limits | None = None) -> None:
        self._functions, self._limits = dict(functions or {}), limits or Limits()
        self._state: bytes | None = None
        self._open = ExitStack()

    def __enter__(self) -> Self:
        # Processor time does not depend on what else the machine is doing. Only Linux offers it.
        pool = monty.Monty(request_timeout=_STUCK_SECONDS, execution_clock="cpu" if sys.platform == "linux" else "wall")
        self._pool = self._open.enter_context(pool)
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def run(self, code: str) -> Execution:
        if len(code) > MAX_CODE_CHARS:
            return Execution(error=f"The program is over the limit of {MAX_CODE_CHARS:,} characters.", stopped=True)
        tree, printed = _outline(code), _Printed(self._limits.output_chars)
        redefined = tuple(sorted(self._functions.keys() & set(_names_bound(tree)))) if tree else ()
        try:
            value, error = self._execute(_showing_last_value(code, tree, self._limits.output_chars), printed)
        except _PastLimit as limit:
            # How much a program prints before its time is up depends on the machine.
            output = printed.text if printed.is_cut or "time limit" not in str(limit) else ""
            return Execution(output, None, str(limit), True, redefined)
        return Execution(printed.text, value and _cut(value, self._limits.output_chars), error, False, redefined)

    def _execute(self, code: str, printed: "_Printed") -> tuple[str | None, str | None]:
        """A session that hit a limit cannot be trusted, so each program starts from a copy of the last good one."""
        limits: monty.ResourceLimits = {
            "max_feed_duration_secs": self._limits.seconds,
            "max_memory": self._limits.megabytes * 10**6,
            "max_suspensions": self._limits.tool_calls + 1_000,
        }
        value = error = None
        try:
            with self._pool.checkout(limits=limits, os_policy=_FIXED) as session:
                if self._state:
                    session.load_session(self._state)
                else:
                    session.feed_run(_PRELUDE, print_callback=printed.add)
                try:
                    value = self._drive(session, code, printed)
                except (monty.MontySyntaxError, monty.MontyRuntimeError) as fault:
                    error = _cut(self._in_words(fault), self._limits.output_chars)
                self._state = session.dump()
        except monty.MontyError as fault:
            if isinstance(fault, monty.MontyCrashedError) and fault.timed_out:
                raise _PastLimit(self._out_of_time) from None
            raise _PastLimit(self._out_of_memory) from None
        return value if isinstance(value, str) else None, error

    def _drive(self, session: monty.MontySession, code: str, printed: "_Printed") -> Any:
        stand_ins = {name: _stand_in(name) for name in self._functions}  # Bound anew, in case one was redefined.
        paused = session.feed_start(code, inputs=stand_ins, external_lookup={}, print_callback=printed.add)
        calls = 0
        while not isinstance(paused, monty.MontyComplete):
            if (
                not isinstance(paused, monty.FunctionSnapshot)
                or paused.is_os_function
                or paused.function_name not in stand_ins
            ):
                paused = paused.resume_auto()  # An unknown name, a file or the environment: each is refused.
                continue
            calls += 1
            if calls > self._limits.tool_calls:
                raise _PastLimit(f"The program passed the limit of {self._limits.tool_calls} tool calls.")
            try:
                args, kwargs = _portable([paused.args, paused.kwargs])
                result = _portable(self._functions[paused.function_name](*args, **kwargs))
            except ToolError as error:
                paused = paused.resume({"exception": RuntimeError(str(error))})
            else:
                paused = paused.resume({"return_value": result})
        return paused.output

    def _in_words(self, fault: monty.MontySyntaxError | monty.MontyRuntimeError) -> str:
        message = fault.display("type-msg")
        # The sandbox's own messages give the time and the bytes used, which differ from run to run.
        if message.startswith("TimeoutError") and "time limit exceeded" in message:
            raise _PastLimit(self._out_of_time)
        if message.startswith("MemoryError"):
            raise _PastLimit(self._out_of_memory)
        if message.startswith("RuntimeError: suspension limit"):
            raise _PastLimit("The program passed the limit on attempts to reach outside the sandbox.")
        frames = [frame for frame in fault.traceback() if frame.function_name != "next"]
        return f"{message} (line {frames[-1].line})" if frames else message

    @property
    def _out_of_time(self) -> str:
        return f"The program passed the time limit of {self._limits.seconds:g} s."

    @property
    def _out_of_memory(self) -> str:
        return f"The program passed the memory limit of {self._limits.megabytes} MB."


class _Printed:
    def __init__(self, limit: int) -> None:
        self._limit, self._kept = limit, ""

    def add(self, _stream: str, text: str) -> None:
        self._kept += text[: self._limit + 1 - len(self._kept)]

    @property
    def is_cut(self) -> bool:
        return len(self._kept) > self._limit

    @property
    def text(self) -> str:
        return _cut(self._kept, self._limit).rstrip()


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}\n[Cut: the output limit is {limit:,} characters.]"


def _stand_in(name: str) -> Callable[..., Any]:
    """The sandbox knows a function by its name, and pauses when it is called."""

    def function() -> None: ...

    function.__name__ = name
    return function


def _portable(value: Any) -> Any:
    """Plain data, of a bounded size and in a fixed order, for crossing into or out of the sandbox."""
    room = MAX_ARGUMENT_ITEMS

    def copy(item: Any, depth: int) -> Any:
        nonlocal room
        room -= 1
        if room < 0 or depth > 50:
            raise ToolError(f"A tool's arguments or result may hold {MAX_ARGUMENT_ITEMS:,} items, nested 50 deep.")
        if isinstance(item, dict):
            return {copy(key, depth + 1): copy(part, depth + 1) for key, part in item.items()}
        if isinstance(item, set | frozenset):
            members = [copy(part, depth + 1) for part in item]
            return tuple(sorted(members, key=repr))
        if isinstance(item, list | tuple):
            parts = [copy(part, depth + 1) for part in item]
            return parts if isinstance(item, list) else tuple(parts)
        is_plain = type(item) in (str, int, float, bool, bytes, Decimal, date, datetime, timedelta)
        return item if item is None or is_plain else str(item)

    return copy(value, 0)


def _outline(code: str) -> ast.Module | None:
    """The program's syntax tree, which is read here and never run. The sandbox reports a syntax error."""
    # Python warns of an escape that it does not know, such as \d.
    quiet = re.sub(r"\\(.)", lambda escape: escape[0] if escape[1] in "\\\"'" else f"_{escape[1]}", code)
    try:
        return ast.parse(quiet)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _names_bound(tree: ast.Module) -> Iterator[str]:
    """Global names that the program assigns or imports, and the names of its functions at any depth."""
    own_scope = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, ast.comprehension)
    waiting: list[tuple[ast.AST, bool]] = [(tree, True)]
    while waiting:
        node, is_global = waiting.pop()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif is_global and isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif is_global and isinstance(node, ast.alias):
            yield node.asname or node.name
        waiting += [(child, is_global and not isinstance(node, own_scope)) for child in ast.iter_child_nodes(node)]


def _showing_last_value(code: str, tree: ast.Module | None, limit: int) -> str:
    """Has a closing expression turned to text inside the sandbox, where the limits hold."""
    if tree is None or not tree.body or not isinstance(last := tree.body[-1], ast.Expr):
        return f"{code}\nNone" if tree is None else code
    lines = code.encode().splitlines(keepends=True)
    start = sum(map(len, lines[: last.lineno - 1])) + last.col_offset
    end = sum(map(len, lines[: (last.end_lineno or 1) - 1])) + (last.end_col_offset or 0)
    source = b"".join(lines)
    shown = f"(lambda value: None if value is None else f'{{value!r}}'[:{limit + 1}])"
    return f"{source[:start].decode()}{shown}(({source[start:end].decode()}))"
