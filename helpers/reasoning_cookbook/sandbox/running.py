"""Runs a program in a Monty process, within its limits, and makes its tool calls."""

import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from importlib.resources import files
from typing import Any, NamedTuple, Self

import pydantic_monty as monty

from reasoning_cookbook.core import ToolError
from reasoning_cookbook.sandbox import gaps
from reasoning_cookbook.sandbox.rewriting import Programs, names_bound, parse

MAX_CODE_CHARS = 100_000
MAX_ARGUMENT_ITEMS = 100_000
# A replay has to take the path that the live run took.
_FIXED: monty.OSPolicy = {"datetime": datetime(2025, 1, 1), "sleep": "zero", "random_start": {"seed": 0}}
_STUCK_SECONDS = 120
_MODULES = {
    path: files(__package__).joinpath(file).read_text("utf-8")
    for path, file in {"/_py.py": "inside.monty", "/_re.py": "regex.monty"}.items()
}
_PRELUDE = f"""
import _py, _re
all, any, enumerate, getattr, hasattr, next, reversed, zip = _py.MENDED.values()
_py.METHODS, _py.CLASS_METHODS = {gaps.METHODS}, {gaps.CLASS_METHODS}
"""


@dataclass(frozen=True)
class Limits:
    """What one program may use. Time spent waiting for a tool does not count."""

    seconds: float = 2.0
    megabytes: int = 64
    output_chars: int = 4_000
    tool_calls: int = 50
    argument_chars: int = 1_000_000  # sent to tools, in all its calls together

    def __post_init__(self) -> None:
        if not min(self.seconds, self.megabytes, self.output_chars, self.argument_chars) > 0 or self.tool_calls < 0:
            raise ValueError(f"A limit must be more than zero: {self}.")


class Execution(NamedTuple):
    output: str = ""
    value: str | None = None  # the repr of a closing expression, unless that is None
    error: str | None = None
    stopped: bool = False  # by a limit, so that the variables are as they were before
    redefined: tuple[str, ...] = ()


class _PastLimit(Exception):
    pass


class _NeedsAnotherPass(Exception):
    """A tool was called where Monty cannot wait for it. The program starts again, with the results so far."""


class Sandbox:
    """Variables last from one `run` to the next. `functions` are all that a program can reach of this process.

    A `ToolError` from one is an exception in the program. Anything else that it raises comes out of `run`.
    """

    def __init__(self, functions: Mapping[str, Callable[..., Any]] | None = None, limits: Limits | None = None) -> None:
        self._functions, self._limits = dict(functions or {}), limits or Limits()
        self._state: bytes | None = None
        self._programs = Programs()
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
        tree = parse(code)
        if tree and (refusal := gaps.refusal(tree)):
            return Execution(error=refusal)
        redefined = tuple(sorted(self._functions.keys() & set(names_bound(tree)))) if tree else ()
        program = self._programs.rewrite(code, self._limits.output_chars)
        calls = _ToolCalls(self._functions, self._limits)
        while True:
            printed = _Printed(self._limits.output_chars)
            try:
                value, error = self._one_pass(program, calls, printed)
            except _NeedsAnotherPass:
                continue
            except _PastLimit as limit:
                # How much a program prints before its time is up depends on the machine.
                output = printed.text if printed.is_cut or "time limit" not in str(limit) else ""
                return Execution(output, None, str(limit), True, redefined)
            return Execution(printed.text, value and _cut(value, self._limits.output_chars), error, False, redefined)

    def _one_pass(self, program: str, calls: "_ToolCalls", printed: "_Printed") -> tuple[str | None, str | None]:
        """A session that hit a limit cannot be trusted, so each pass starts from a copy of the last good one."""
        limits: monty.ResourceLimits = {
            "max_feed_duration_secs": self._limits.seconds,
            "max_memory": self._limits.megabytes * 10**6,
            "max_suspensions": self._limits.tool_calls + 1_000,
        }
        value = error = None
        try:
            with self._pool.checkout(limits=limits, os_policy=_FIXED) as session:
                self._prepare(session, calls)
                try:
                    value = _drive(session, program, calls, printed)
                except (monty.MontySyntaxError, monty.MontyRuntimeError) as fault:
                    error = self._in_words(fault)
                wanted, caught = session.feed_run("_py.wanted, _py.caught_errors")
                if wanted:
                    calls.make(*wanted[0])
                    raise _NeedsAnotherPass
                self._state = session.dump()
        except monty.MontyError as fault:
            if isinstance(fault, monty.MontyCrashedError) and fault.timed_out:
                raise _PastLimit(self._out_of_time) from None
            raise _PastLimit(self._out_of_memory) from None
        return value if isinstance(value, str) else None, error or _hidden_gap(caught)

    def _prepare(self, session: monty.MontySession, calls: "_ToolCalls") -> None:
        if self._state:
            session.load_session(self._state)
        else:  # Only this feed can see files, and those are in memory.
            session.feed_run(_PRELUDE, os=monty.OSAccess([monty.MemoryFile(*each) for each in _MODULES.items()]))
        # The tools are bound anew, in case one was redefined.
        tools = "".join(f"{name} = _py.tool({name!r})\n" for name in self._functions if name.isidentifier())
        session.feed_run(f"{tools}_py.start(_ask, _known)", inputs={"_ask": _ask_host, "_known": calls.results})

    def _in_words(self, fault: monty.MontySyntaxError | monty.MontyRuntimeError) -> str:
        message = _as_the_program_knows_it(fault.display("type-msg"))
        # The sandbox's own messages give the time and the bytes used, which differ from run to run.
        if message.startswith("TimeoutError") and "time limit exceeded" in message:
            raise _PastLimit(self._out_of_time)
        if message.startswith("MemoryError"):
            raise _PastLimit(self._out_of_memory)
        if message.startswith("RuntimeError: suspension limit"):
            raise _PastLimit("The program passed the limit on attempts to reach outside the sandbox.")
        frames = [frame for frame in fault.traceback() if frame.filename.startswith("<python-input")]
        words, advice = message, gaps.advice(message)
        if frames:
            last = frames[-1]
            words += f" (line {self._programs.line_as_written(last.line, last.column, last.source_line)})"
        return _cut(words, self._limits.output_chars) + (f"\n{advice}" if advice else "")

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


def _as_the_program_knows_it(error: object) -> str:
    return str(error).replace("'_re'", "'re'").replace(" (/_re.py)", "")


def _hidden_gap(caught: list[str]) -> str | None:
    """An error that the program caught, and that CPython would not have raised."""
    for error in map(_as_the_program_knows_it, caught):
        if advice := gaps.advice(error):
            return f"The program caught {error}, so its results may be wrong.\n{advice}"
    return None


def _ask_host() -> None:
    """The sandbox knows this function by its name, and pauses when it is called."""


def _drive(session: monty.MontySession, code: str, calls: "_ToolCalls", printed: _Printed) -> Any:
    paused = session.feed_start(code, external_lookup={}, print_callback=printed.add)
    while not isinstance(paused, monty.MontyComplete):
        if isinstance(paused, monty.FunctionSnapshot) and paused.function_name == _ask_host.__name__:
            paused = paused.resume({"return_value": calls.make(*paused.args)})
        else:
            paused = paused.resume_auto()  # An unknown name, a file or the environment: each is refused.
    return paused.output


class _ToolCalls:
    """The calls of one program. Each is made once, however many passes the program takes."""

    def __init__(self, functions: Mapping[str, Callable[..., Any]], limits: Limits) -> None:
        self._functions, self._limits = functions, limits
        self._sent = 0
        self.results: list[tuple[Any, str | None]] = []  # a value, or an error

    def make(self, *call: Any) -> tuple[Any, str | None]:
        if len(self.results) >= self._limits.tool_calls:
            raise _PastLimit(f"The program passed the limit of {self._limits.tool_calls} tool calls.")
        try:
            self.results.append((_portable(self._call(_portable(call))), None))
        except ToolError as error:
            self.results.append((None, str(error)))
        return self.results[-1]

    def _call(self, call: tuple[Any, ...]) -> Any:
        match call:
            case (str(name), tuple(args), dict(kwargs)) if name in self._functions:
                self._sent += _size(args) + _size(kwargs)
                if self._sent > (limit := self._limits.argument_chars):
                    raise _PastLimit(f"The program passed the limit of {limit:,} characters sent to tools.")
                return self._functions[name](*args, **kwargs)
        raise ToolError("There is no such tool.")


def _size(value: Any) -> int:
    """About how many characters portable data takes to write."""
    if isinstance(value, dict):
        return _size(list(value.items()))
    if isinstance(value, list | tuple):
        return sum(map(_size, value))
    if isinstance(value, int):
        return value.bit_length() // 3 + 1
    return len(value if isinstance(value, str | bytes) else str(value))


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
