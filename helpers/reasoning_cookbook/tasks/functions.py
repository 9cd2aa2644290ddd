"""Small Python functions to write, and run in the sandbox. Visible tests give feedback. The grade adds hidden ones."""

import ast
import re
import textwrap
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from reasoning_cookbook.core import Check, Checker, Example, Task
from reasoning_cookbook.core.bundled import DATA
from reasoning_cookbook.paradigms.programs import programs_in
from reasoning_cookbook.sandbox import Limits, Sandbox

Test = Sequence[str]  # a call's arguments, and its result
_LIMITS = Limits(seconds=1, output_chars=300)
_FAILURES_SHOWN = 3


@dataclass(frozen=True)
class Function:
    signature: str
    spec: str
    visible: Sequence[Test]
    hidden: Sequence[Test] = ()
    pilot: bool = False

    @property
    def name(self) -> str:
        return self.signature.partition("(")[0]

    @property
    def question(self) -> str:
        arguments, result = self.visible[0]
        return (
            f"Write the Python function `{self.signature}`. {self.spec}\n"
            f"For example, {self.name}({arguments}) returns {result}.\n"
            "Give only the function, with no imports, comments or tests."
        )

    def task(self) -> Task:
        return Task(
            self.question,
            examples=[Example(_MIDDLE.question, _MIDDLE_SOLVED)],
            checker=Checker(self.check),
            grader=lambda reply, _: not self.failures(reply, [*self.visible, *self.hidden]),
            tags={"function": self.name},
        )

    def check(self, reply: str) -> Check:
        failures = self.failures(reply, self.visible)
        return Check(not failures, "\n".join(failures[:_FAILURES_SHOWN]))

    def failures(self, reply: str, tests: Sequence[Test]) -> list[str]:
        """What a test runner would print about the function in the reply. If it passes, nothing."""
        code = self._code_in(reply)
        if code is None:
            return [f"The reply defines no function called {self.name}."]
        failures = []
        with Sandbox(limits=_LIMITS) as sandbox:
            loaded = sandbox.run(code)
            # A slip in a demonstration below the function is not a fault of the function.
            if loaded.error and sandbox.run(self.name).error:
                return [f"The code does not run. {loaded.error}"]
            for arguments, expected in tests:
                call = f"{self.name}({arguments})"
                ran = sandbox.run(call)
                if ran.error:
                    failures.append(f"{call} should return {expected}, but failed. {ran.error}")
                elif not _is_same(str(ran.value), expected):
                    failures.append(f"{call} should return {expected}, but returned {ran.value}.")
                if ran.stopped:
                    break
        return failures

    def _code_in(self, reply: str) -> str | None:
        """The last block that defines the function. With no block, the lines that look like its code."""
        defines = rf"\bdef {self.name} ?\("
        if blocks := [program for program in programs_in(reply) if re.search(defines, program.code)]:
            # A reply that was cut off in the middle of a rewrite is judged by its last whole version.
            return ([block for block in blocks if block.is_closed] or blocks)[-1].code
        unlabelled = re.sub(r"(?im)^[*# ]*answer\**:\** *", "", reply)
        bare = re.findall(r"^(?:def|import|from \w+ import) .*(?:\n(?:[ \t].*|\r?$))*", unlabelled, re.MULTILINE)
        code = textwrap.dedent("\n".join(bare))
        return code if re.search(defines, code) else None


def _is_same(returned: str, expected: str) -> bool:
    """Compared as data out here, where the function has no say in what is equal."""
    try:
        return bool(ast.literal_eval(returned) == ast.literal_eval(expected))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return False


_MIDDLE = Function(
    "middle(items)", "Return the middle item, or the earlier of two. With no items, return None.", [("[4, 5, 6]", "5")]
)
_MIDDLE_SOLVED = """
```python
def middle(items):
    if not items:
        return None
    return items[(len(items) - 1) // 2]
```"""


@cache
def functions(hard: bool = False) -> tuple[Function, ...]:
    file = DATA / ("hard_functions.toml" if hard else "functions.toml")
    entries = tomllib.loads(file.read_text("utf-8"))["functions"]
    return tuple(Function(**entry) for entry in entries)


def tasks(hard: bool = False, pilot: bool = False) -> list[Task]:
    """The twenty that are measured, or eight more easy ones that are for trying out prompts."""
    return [function.task() for function in functions(hard) if function.pilot == pilot]
