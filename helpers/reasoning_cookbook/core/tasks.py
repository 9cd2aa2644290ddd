"""A task, and the part of it that a paradigm may see: its question, tools, worked examples and checker."""

from __future__ import annotations

import copy
import hashlib
import inspect
import json
import re
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field, is_dataclass, replace
from typing import Any

from reasoning_cookbook.core.schemas import Schema, read_schema
from reasoning_cookbook.grading import kind_of
from reasoning_cookbook.grading.choices import MAX_CHOICES, are_listed, letter_of, listed, without_labels
from reasoning_cookbook.grading.golds import AnswerKind


@dataclass(frozen=True, repr=False)
class Tool:
    """A function that a model may call. Make one with `@tool`."""

    name: str
    description: str
    schema: dict[str, Any]
    function: Callable[..., Any]
    external: bool = False
    state: Any = None  # if not None, the function's first argument
    timeout: float = 60.0  # seconds

    @property
    def parameters(self) -> list[str]:
        return list(self.schema["properties"])

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs) if self.state is None else self.function(self.state, *args, **kwargs)

    def __repr__(self) -> str:
        return f"<tool {self.name}({', '.join(self.parameters)})>"


def not_a_tool(candidate: object) -> TypeError:
    """The refusal of something that was given as a tool, such as another framework's."""
    if inspect.isroutine(candidate):
        return TypeError(f"{candidate.__name__} is not a tool. Decorate the function with @tool.")
    kind = f"{type(candidate).__module__}.{type(candidate).__name__}".removeprefix("builtins.")
    name = candidate.get("name") if isinstance(candidate, dict) else getattr(candidate, "name", None)
    return TypeError(
        f"{name or candidate!r:.80} is a {kind}, and not a tool. Call it from a function with typed parameters and a "
        "docstring, and decorate that with reasoning_cookbook's @tool: see Tools in docs/reference.md."
    )


def require_distinct_names(tools: Sequence[Tool]) -> None:
    names = [tool.name.casefold() for tool in tools]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise ValueError(f"Two of the task's tools are called {min(repeated)!r}.")


@dataclass
class Held:
    """In a run, the `state` of every tool that has one, so that `Problem.keep` can give them all another."""

    state: Any
    was_kept: bool = False


def held_by(tools: Sequence[Tool]) -> Held | None:
    return next((tool.state for tool in tools if isinstance(tool.state, Held)), None)


def copy_tools(tools: Sequence[Tool]) -> list[Tool]:
    """The tools with their own state or environment, for a trial or a branch of a search. See `Problem.keep`."""
    states = copy.deepcopy([tool.state for tool in tools])
    return [replace(tool, state=state) for tool, state in zip(tools, states, strict=True)]


@dataclass(frozen=True)
class Move:
    """One step of a worked example, in no paradigm's format.

    `#2` in `argument` stands for the result of the example's second move.
    """

    thought: str
    tool: str | None = None
    argument: str = ""
    result: str = ""
    failed: bool = False
    round: int = 1

    @property
    def observation(self) -> str:
        return f"Error: {self.result}" if self.failed else self.result

    @property
    def record(self) -> str:
        """The call and its result, on one line."""
        return f"{self.tool}[{self.argument}] -> {self.observation}"


@dataclass(frozen=True)
class Example:
    """A worked example. Each paradigm writes it out in its own format."""

    question: str
    answer: str
    moves: Sequence[Move] = ()
    plan: Sequence[str] = ()  # the steps in words, for a planner, if the thoughts tell of results that it cannot know

    @property
    def actions(self) -> list[Move]:
        """The tool calls of an agent that sees each result: references filled in, and none that rests on a failure."""
        actions, used = [], {f"#{number}": move for number, move in enumerate(self.moves, 1)}
        for move in self.moves:
            pieces = re.split(r"(#\d+)", move.argument)
            if move.tool and not any(used[piece].failed for piece in pieces if piece in used):
                argument = "".join(used[piece].result if piece in used else piece for piece in pieces)
                actions.append(replace(move, argument=argument))
        return actions

    @property
    def conclusion(self) -> str:
        """The thought that comes between the last tool call and the answer."""
        return self.moves[-1].thought if self.moves and not self.moves[-1].tool else "That answers the question."


class Check(int):
    """A checker's finding, with its reason. As a bool does, it counts as 1 if the reply passed, and else as 0."""

    reason: str
    score: float

    def __new__(cls, passed: bool, reason: str = "", score: float = 0.0) -> Check:
        check = super().__new__(cls, bool(passed))
        check.reason, check.score = reason, 1.0 if passed else score
        return check

    @classmethod
    def of(cls, found: Any) -> Check:
        """What a checker returned: a truth value, `(ok, reason)` or a `Check`."""
        if isinstance(found, Check):
            return found
        return cls(bool(found[0]), str(found[1] or "")) if isinstance(found, tuple) else cls(bool(found))

    @property
    def passed(self) -> bool:
        return bool(self)


@dataclass(frozen=True)
class Checker:
    """Says whether a reply is good enough: `accepts(reply)` returns a truth value, or `(ok, reason)`.

    It may be async, and may also take `task` and `environment`.
    An oracle decides by looking at the gold answer. The checker that a paradigm is handed returns a `Check`.
    """

    accepts: Callable[..., Any]
    oracle: bool = False

    def check(self, reply: str, tools: Sequence[Tool]) -> Check:
        """In a run, `tools` say which attempt's environment it is shown."""
        return Check.of(self.accepts(reply))


@dataclass(frozen=True)
class Problem:
    """All that a paradigm may see."""

    question: str
    tools: Sequence[Tool] = ()
    examples: Sequence[Example] = ()
    checker: Checker | None = None
    kind: AnswerKind = AnswerKind.UNKNOWN
    choices: Sequence[str] = ()  # The question lists them already, lettered from A.
    schema: Schema | None = None  # of an answer in JSON. The question shows it already.

    def check(self, reply: str) -> Check:
        """What the checker makes of a reply."""
        if self.checker is None:
            raise ValueError("The task has no checker.")
        return self.checker.check(reply, self.tools)

    def keep(self, tools: Sequence[Tool]) -> None:
        """Gives the problem's tools the state of these, from `copy_tools`. A checker and the grader then see it."""
        if (own := held_by(self.tools)) and (other := held_by(tools)):
            own.state, own.was_kept = other.state, True


@dataclass(frozen=True)
class Task:
    """A question and its gold answer, or a list of accepted ones. With no answer, a run is shown but not graded.

    `system`, `context` and `choices` are written into `question`, which is then all that the model sees of the task.
    With `choices`, give the answer as a letter, a choice's text or a position from 0. It is kept as the letter.

    `environment` is a class. Each run gets a new one, whose public methods are its tools.
    `schema` asks for an answer in JSON. It is a JSON Schema, or a pydantic model or dataclass, kept as its schema.

    `grader` stands in for `grade`, and needs no answer if it can tell without one. It asks by name for any of `reply`,
    `answer`, `task`, `run` and `environment`, and returns a bool or a share from 0 to 1, alone or with a reason.
    To run one task several times, give each copy its own `sample`. Otherwise they share their replies.
    Tasks that name the same `template` tend to fail together, so they count as one in an interval.
    """

    question: str
    answer: str | Sequence[str] | None = None
    tools: Sequence[Tool] = ()
    choices: Sequence[str] = field(default=(), repr=False, kw_only=True)
    context: str = field(default="", repr=False, kw_only=True)
    system: str = field(default="", repr=False, kw_only=True)
    examples: Sequence[Example] = field(default=(), repr=False, kw_only=True)
    checker: Checker | None = field(default=None, repr=False, kw_only=True)
    grader: Callable[..., Any] | None = field(default=None, repr=False, kw_only=True)
    environment: Callable[..., Any] | None = field(default=None, repr=False, kw_only=True)
    schema: Any = field(default=None, repr=False, kw_only=True)
    tags: dict[str, Any] = field(default_factory=dict, kw_only=True)
    template: str = field(default="", repr=False, kw_only=True)
    sample: int = field(default=0, repr=False, kw_only=True)
    file: str = field(default="", repr=False, compare=False, kw_only=True)  # the name of the one it was read from
    # With an environment, a digest of the tags that it is made from. Tasks that differ in it are different tasks.
    start: str = field(default="", repr=False, compare=False, kw_only=True)
    # What was written before and after the question, so that `dataclasses.replace` does not write it twice.
    _frame: tuple[str, str] | None = field(default=None, repr=False, compare=False, kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.question, str) or not self.question.strip():
            raise ValueError(f"A task's question must be text that is not blank, not {self.question!r}.")
        if not isinstance(self.context, str) or not isinstance(self.system, str):
            raise TypeError("A task's context and system prompt must be text.")
        if callable(self.checker):
            object.__setattr__(self, "checker", Checker(self.checker))
        if self.environment is not None and not callable(self.environment):
            raise TypeError(
                "Each run gets a new environment, so give its class, or a function that makes one, and not "
                f"{self.environment!r:.80}."
            )
        if self.environment is not None:
            tags = ascii(sorted(map(repr, self.tags.items())))
            object.__setattr__(self, "start", hashlib.sha256(tags.encode()).hexdigest()[:12])
        if self.schema is not None:
            if self.choices:
                raise ValueError("A task has choices or a schema, and not both.")
            object.__setattr__(self, "schema", read_schema(self.schema))
        self._read_choices()
        self._read_answer()
        self._frame_question()
        for candidate in self.tools:
            if not isinstance(candidate, Tool):
                raise not_a_tool(candidate)
        require_distinct_names(self.tools)

    def _read_choices(self) -> None:
        if isinstance(self.choices, str | Mapping | Set):
            raise TypeError(f"A task's choices are a list of texts, not {self.choices!r}.")
        choices = [str(choice).strip() for choice in self.choices]
        if len(choices) == 1 or len(choices) > MAX_CHOICES or not all(choices):
            raise ValueError(f"A task has from 2 to {MAX_CHOICES} choices, none of them blank, not {choices}.")
        object.__setattr__(self, "choices", tuple(without_labels(choices)))

    def _read_answer(self) -> None:
        if self.answer is None:
            return
        given = self.answer if isinstance(self.answer, list | tuple) else [self.answer]
        answers = tuple(dict.fromkeys(letter_of(each, self.choices) if self.choices else _text(each) for each in given))
        if not answers:
            raise ValueError("A task's list of accepted answers is empty. For a task with no answer, give None.")
        object.__setattr__(self, "answer", answers if len(answers) > 1 else answers[0])

    def _frame_question(self) -> None:
        before = "".join(f"{part}\n\n" for part in (self.system, self.context) if part)
        after = f"\n\n{listed(self.choices)}" if self.choices else ""
        if self.schema is not None:
            after = f"\n\nGive the answer as JSON that fits this schema:\n{json.dumps(self.schema, ensure_ascii=False)}"
        old_before, old_after = self._frame or (before, after)
        asked = self.question.removeprefix(old_before).removesuffix(old_after)
        if self.choices and are_listed(self.choices, asked):
            after = ""
        object.__setattr__(self, "question", f"{before}{asked}{after}")
        object.__setattr__(self, "_frame", (before, after))

    @property
    def user_turn(self) -> str:
        """The question without the system prompt, which is sent in its own place."""
        return self.question.removeprefix(f"{self.system}\n\n") if self.system else self.question

    @property
    def answers(self) -> Sequence[str]:
        """Every accepted answer."""
        return (self.answer,) if isinstance(self.answer, str) else self.answer or ()

    @property
    def gold(self) -> str | None:
        """The accepted answers as one text, to be shown."""
        return None if self.answer is None else " | ".join(self.answers)

    @property
    def kind(self) -> AnswerKind:
        if self.choices:
            return AnswerKind.CHOICE
        if self.schema is not None:
            return AnswerKind.LONG
        if self.answer is None or self.grader:
            return AnswerKind.UNKNOWN
        kinds = {kind_of(answer) for answer in self.answers}
        if len(kinds) == 1:
            return kinds.pop()
        return AnswerKind.LONG if AnswerKind.LONG in kinds else AnswerKind.NAME


def _text(answer: Any) -> str:
    """A dict, a dataclass or a pydantic model is written as JSON."""
    if not (isinstance(answer, dict) or is_dataclass(answer) or hasattr(answer, "model_dump")):
        return str(answer)
    from pydantic_core import to_jsonable_python

    return json.dumps(to_jsonable_python(answer), ensure_ascii=False)
