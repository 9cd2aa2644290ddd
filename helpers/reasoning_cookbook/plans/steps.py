"""A plan's steps, their results, and what can be wrong with them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import Any, NoReturn

from reasoning_cookbook.branches import current_lane
from reasoning_cookbook.core import Outcome, Stop, Tool, ToolError
from reasoning_cookbook.plans.references import (
    Format,
    Reference,
    Template,
    cut_at_references,
    map_leaves,
    nameless_placeholder,
)
from reasoning_cookbook.tools.arguments import takes_code
from reasoning_cookbook.tools.calling import as_text, call_tool, find_tool, read_arguments

MAX_NESTING = 50


class PlanError(Stop):
    """A plan that cannot run. `kind` names the fault, and the message starts with it."""

    def __init__(self, kind: str, detail: str) -> None:
        super().__init__(Outcome.BAD_PLAN, f"{kind}: {detail}")
        self.kind = kind


@dataclass(frozen=True)
class WrittenStep:
    """A step as the planner wrote it, not yet checked."""

    position: int
    name: str
    tool: str
    arguments: str | dict[str, Any]
    text: str
    note: str = ""
    fault: PlanError | None = None  # if its line is not one whole call


@dataclass(frozen=True)
class PlanStep:
    position: int = field(repr=False)
    name: str
    text: str
    needs: tuple[str, ...]
    note: str = field(repr=False)
    tool: Tool = field(repr=False)
    arguments: dict[str, Any] = field(repr=False)
    given: Mapping[str, Any] = field(repr=False)  # results of earlier rounds
    fault: str = field(default="", repr=False)  # why it calls nothing, if it is faulty


@dataclass(frozen=True)
class StepResult:
    step: PlanStep
    value: Any = None
    error: str | None = None

    @property
    def observation(self) -> str:
        return as_text(self.value) if self.error is None else f"Error: {self.error}"


def failing_step(written: WrittenStep, fault: PlanError) -> PlanStep:
    """A step that calls nothing, and whose result says what is wrong with it."""

    def fail() -> NoReturn:
        raise ToolError(str(fault))

    refusal = Tool(written.tool, "", {"properties": {}}, fail)
    return PlanStep(written.position, written.name, written.text, (), written.note, refusal, {}, {}, str(fault))


def faults_of(results: Iterable[StepResult]) -> dict[str, str]:
    """What was wrong with each faulty step, by its text."""
    return {result.step.text: result.step.fault for result in results if result.step.fault}


def check_step(
    written: WrittenStep, tools: Sequence[Tool], plan_format: Format, names: Collection[str], given: Mapping[str, Any]
) -> PlanStep:
    if written.fault:
        raise written.fault
    try:
        tool = find_tool(written.tool, tools)
    except ToolError as error:
        raise PlanError("unknown tool", f"step {written.name}: {error}") from None
    arguments = _named_arguments(written, tool)
    defined = {*names, *given}
    mentioned: list[str] = []

    def cut(leaf: Any, parameter: str) -> Any:
        if not isinstance(leaf, str):
            return leaf
        if not takes_code(tool, parameter) and (placeholder := nameless_placeholder(leaf)):
            raise PlanError("undefined reference", f"step {written.name} uses {placeholder}, which names no step.")
        template = cut_at_references(leaf, plan_format, defined, is_expression=parameter == "expression")
        if isinstance(template, Template):
            mentioned.extend(part.name for part in template.parts if isinstance(part, Reference))
        return template

    arguments = {key: map_leaves(value, partial(cut, parameter=key)) for key, value in arguments.items()}
    if undefined := [name for name in mentioned if name not in defined]:
        raise PlanError("undefined reference", f"step {written.name} uses {undefined[0]}, which no step gives.")
    needs = tuple(name for name in dict.fromkeys(mentioned) if name not in given)
    if written.name in needs:
        raise PlanError("dependency cycle", f"{written.name} needs {written.name}")
    return PlanStep(written.position, written.name, written.text, needs, written.note, tool, arguments, dict(given))


def _named_arguments(written: WrittenStep, tool: Tool) -> dict[str, Any]:
    try:
        arguments = read_arguments(written.arguments, tool) if isinstance(written.arguments, str) else written.arguments
    except ToolError as error:
        raise PlanError("unknown argument", f"step {written.name}: {error}") from None
    if missing := [name for name in tool.schema.get("required", []) if name not in arguments]:
        raise PlanError("missing argument", f"step {written.name} gives {tool.name} no {missing[0]}.")
    if unknown := [name for name in arguments if name not in tool.parameters]:
        raise PlanError("unknown argument", f"step {written.name}: {tool.name} has no argument called {unknown[0]}.")
    if _is_too_deep(list(arguments.values())):
        raise PlanError("plan too large", f"step {written.name} nests its arguments over {MAX_NESTING} deep.")
    return arguments


def _is_too_deep(values: list[Any]) -> bool:
    for _ in range(MAX_NESTING + 1):
        nests = [value for value in values if isinstance(value, list | dict)]
        if not nests:
            return False
        values = [item for nest in nests for item in (nest.values() if isinstance(nest, dict) else nest)]
    return True


def dependency_order(steps: Sequence[PlanStep]) -> list[PlanStep]:
    """The steps as written, except that none comes before a step it needs."""
    waiting = {step.name: step for step in steps}
    try:
        TopologicalSorter({step.name: step.needs for step in steps}).prepare()
    except CycleError as error:
        raise PlanError("dependency cycle", " needs ".join(reversed(error.args[1]))) from None
    ordered = []
    while waiting:
        ready = next(name for name, step in waiting.items() if not any(need in waiting for need in step.needs))
        ordered.append(waiting.pop(ready))
    return ordered


def run_step(step: PlanStep, inputs: Sequence[StepResult]) -> StepResult:
    """Calls the step's tool on the results it needs. A failure is a result too, so nothing waits forever."""
    current_lane().check_stop()
    if failed := [result.step.name for result in inputs if result.error is not None]:
        return StepResult(step, error=f"dependency failed: step {failed[0]} has no result.")
    values = {**step.given, **{result.step.name: result.value for result in inputs}}
    arguments = map_leaves(step.arguments, lambda leaf: leaf.fill(values) if isinstance(leaf, Template) else leaf)
    try:
        return StepResult(step, value=call_tool(step.tool, arguments))
    except ToolError as error:
        return StepResult(step, error=str(error))
