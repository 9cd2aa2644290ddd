"""Questions about fictional space colonies. No model can know the facts, so it has to look them up."""

import difflib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import islice
from random import Random
from typing import Any

from reasoning_cookbook.backends.profiles import Tier
from reasoning_cookbook.captures import format_1
from reasoning_cookbook.core import Example, Move, Task, Tool, ToolError
from reasoning_cookbook.core.bundled import DATA
from reasoning_cookbook.tools import calculator as plain_calculator, tool


@cache
def records() -> dict[str, dict[str, Any]]:
    colonies: dict[str, dict[str, Any]] = json.loads((DATA / "colonies.json").read_text(encoding="utf-8"))
    return colonies


def _record(colony: str) -> dict[str, Any]:
    wanted = colony.strip().casefold()
    for name, record in records().items():
        if name.casefold() == wanted:
            return record
        if record.get("former_name", "").casefold() == wanted != "":
            raise ToolError(f"{record['former_name']} was renamed {name}.")
    if re.search(r"[\[(]|^[\d.]+$", wanted) and not format_1.IS_REPLAYING.get():
        raise ToolError(f"Give a colony's name, and not {colony}. Make one call at a time.")
    near = difflib.get_close_matches(colony, records(), n=2)
    raise ToolError(f"There is no colony called {colony}." + (f" Similar: {', '.join(near)}." if near else ""))


@tool
def population(colony: str) -> int:
    """How many people live in a colony."""
    return int(_record(colony)["population"])


@tool
def supplier(colony: str) -> str:
    """The name of the colony that supplies this one."""
    return str(_record(colony)["supplier"])


# Without the second sentence, the model keeps writing a look-up inside a sum.
calculator = replace(
    plain_calculator,
    description=f"{plain_calculator.description} It cannot look anything up, so get each number first.",
)
TOOLS = (population, supplier, calculator)

# A question, its answer, and the fewest tool calls that the worked examples' method needs.
Question = tuple[str, str, int]
Shape = Callable[[Sequence[str]], Question]


def _people(name: str) -> int:
    return int(records()[name]["population"])


def _supplier_of(name: str) -> str:
    return str(records()[name]["supplier"])


def _listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}"


def _percent(part: int, whole: int) -> str:
    hundredths = int(Fraction(10_000 * part, whole) + Fraction(1, 2))
    return f"{hundredths // 100}.{hundredths % 100:02}"


def _difference(names: Sequence[str]) -> Question:
    small, large = sorted(names[:2], key=_people)
    return f"How many more people live in {large} than in {small}?", str(_people(large) - _people(small)), 3


def _with_supplier(names: Sequence[str]) -> Question:
    total = _people(names[0]) + _people(_supplier_of(names[0]))
    return f"How many people live in {names[0]} and the colony that supplies it, together?", str(total), 4


def _total(names: Sequence[str]) -> Question:
    return f"What is the total population of {_listed(names)}?", str(sum(map(_people, names))), len(names) + 1


def _share(names: Sequence[str]) -> Question:
    *parts, whole = names
    return (
        f"What is the combined population of {_listed(parts)} as a percentage of {whole}'s, to two decimal places?",
        _percent(sum(map(_people, parts)), _people(whole)),
        len(names) + 2,
    )


def _suppliers_total(names: Sequence[str]) -> Question:
    total = sum(_people(_supplier_of(_supplier_of(name))) for name in names)
    question = f"For each of {_listed(names)}, take the population of its supplier's supplier. What is the sum?"
    return question, str(total), 3 * len(names) + 1


def _growth(names: Sequence[str]) -> Question:
    people = _people(names[0])  # Every population is a multiple of ten.
    return f"How many people would live in {names[0]} if it grew by 30%?", str(people * 13 // 10), 2


def _two_hops(names: Sequence[str]) -> Question:
    far = _supplier_of(_supplier_of(names[0]))
    return f"What is the population of the supplier of {names[0]}'s supplier?", str(_people(far)), 3


def _surplus(names: Sequence[str]) -> Question:
    small, *pair = sorted(names, key=_people)
    question = f"How many more people live in {_listed(pair)} together than in {small}?"
    return question, str(sum(map(_people, pair)) - _people(small)), 4


def _supplier_gap(names: Sequence[str]) -> Question:
    first, second = sorted(names, key=lambda name: -_people(_supplier_of(name)))
    gap = _people(_supplier_of(first)) - _people(_supplier_of(second))
    return f"How many more people live in {first}'s supplier than in {second}'s supplier?", str(gap), 5


def _mixed_total(names: Sequence[str]) -> Question:
    *own, last = names
    total = sum(map(_people, [*own, _supplier_of(last)]))
    return f"What is the total population of {_listed([*own, f'the supplier of {last}'])}?", str(total), len(names) + 2


def _own_share(names: Sequence[str]) -> Question:
    pair = [names[0], _supplier_of(names[0])]
    question = (
        f"Of all the people in {names[0]} and its supplier, what percentage live in {names[0]}, to two decimal places?"
    )
    return question, _percent(_people(names[0]), sum(map(_people, pair))), 4


def _after_changes(names: Sequence[str]) -> Question:
    first, second = names
    total = _people(first) * 12 // 10 + _people(second) * 7 // 10
    return (
        f"If {first} grew by 20% and {second} shrank by 30%, how many people would the two have in all?",
        str(total),
        3,
    )


def _largests_supplier(names: Sequence[str]) -> Question:
    """Which lookup comes next depends on a result, so a plan cannot name it in advance."""
    question = f"Take whichever of {_listed(names)} has the most people. How many people live in its supplier?"
    return question, str(_people(_supplier_of(max(names, key=_people)))), len(names) + 2


def _average(names: Sequence[str]) -> Question:
    question = f"What is the average population of {_listed(names)}, to two decimal places?"
    return question, _percent(sum(map(_people, names)), 100 * len(names)), len(names) + 1


# Each shape with the number of colonies that it names.
_HARD = [(_share, 4), (_suppliers_total, 2), (_total, 7), (_share, 7), (_total, 8)]
_MEDIUM = [(_growth, 1), (_two_hops, 1), (_after_changes, 2), (_own_share, 1), (_surplus, 3)]
_MEDIUM += [(_supplier_gap, 2), (_largests_supplier, 3), (_mixed_total, 4), (_suppliers_total, 2), (_share, 6)]
_SPOILED = [(_total, 3), (_growth, 1), (_surplus, 3), (_two_hops, 1), (_after_changes, 2)]
_SPOILED += [(_supplier_gap, 2), (_difference, 2), (_mixed_total, 3), (_with_supplier, 1), (_total, 4)]


def _look_up(name: str, written: str | None = None) -> Move:
    return Move(f"Find the population of {name}.", "population", written or name, str(_people(name)))


def examples() -> tuple[Example, ...]:
    """Three worked examples, about colonies that no generated question names."""
    a, b, c, d, e, f, g = (name for name, record in records().items() if record.get("in_examples"))
    average, paired, gap = _average([a, b, c]), _with_supplier([d]), _difference([f, g])
    average_moves = [
        *map(_look_up, [a, b, c]),
        Move("Take the average.", "calculator", "round((#1 + #2 + #3) / 3, 2)", average[1]),
    ]
    paired_moves = [
        _look_up(d),
        Move(f"Find who supplies {d}.", "supplier", d, e),
        Move("Find the supplier's population.", "population", "#2", str(_people(e))),
        Move("Add them.", "calculator", "#1 + #3", paired[1]),
    ]
    gap_moves = [_look_up(f), _look_up(g), Move("Subtract.", "calculator", "#1 - #2", gap[1])]
    worked = [(average, average_moves), (paired, paired_moves), (gap, gap_moves)]
    return tuple(Example(question, answer, moves) for (question, answer, _), moves in worked)


def _renamed_example() -> Example:
    first, renamed = [name for name, record in records().items() if record.get("in_examples")][:2]
    old, (question, answer, _) = records()[renamed]["former_name"], _total([first, renamed])
    moves = [
        _look_up(first),
        Move(f"Find the population of {old}.", "population", old, f"{old} was renamed {renamed}.", failed=True),
        Move("Add them.", "calculator", "#1 + #2", _no_result(2), failed=True),
        Move(f"Look up {renamed} instead.", "population", renamed, str(_people(renamed)), round=2),
        Move("Add them.", "calculator", f"#4 + {_people(first)}", answer, round=2),
    ]
    return Example(question.replace(renamed, old), answer, moves)


def _renamed_first_example() -> Example:
    """Its first step fails, so the new plan has to keep all the later ones."""
    renamed = [name for name, record in records().items() if record.get("in_examples")][3]
    old, source = records()[renamed]["former_name"], _supplier_of(renamed)
    answer = str(_people(source) // 2)
    moves = [
        Move(f"Find who supplies {old}.", "supplier", old, f"{old} was renamed {renamed}.", failed=True),
        Move("Find the supplier's population.", "population", "#1", _no_result(1), failed=True),
        Move("Halve it.", "calculator", "#2 / 2", _no_result(2), failed=True),
        Move(f"Find who supplies {renamed}.", "supplier", renamed, source, round=2),
        Move("Find the supplier's population.", "population", "#4", str(_people(source)), round=2),
        Move("Halve it.", "calculator", "#5 / 2", answer, round=2),
    ]
    return Example(f"What is half the population of the colony that supplies {old}?", answer, moves)


def _no_result(step: int) -> str:
    return f"dependency failed: step {step} has no result."


def _task(question: Question, tools: Sequence[Tool], **tags: Any) -> Task:
    text, answer, steps = question
    return Task(text, answer, tools, examples=examples(), tags={**tags, "steps": steps})


def _askable() -> list[str]:
    return [name for name, record in records().items() if not record.get("in_examples")]


def classic(tools: Sequence[Tool] = TOOLS) -> Task:
    return _task(_share(["Meridian Station", "Halcyon Outpost", "Kepler Reach"]), tools)


def generate(seeds: Iterable[int], tier: Tier, tools: Sequence[Tool] = TOOLS) -> list[Task]:
    """Questions of two to eight tool steps, or on the large tier six to nine. None has a worked example's shape."""
    return _drawn(seeds, _HARD if tier == "large" else _MEDIUM, tools)


def limits(tier: Tier) -> dict[str, Any]:
    """What every tool loop is allowed: room for the longest question and some slips. A small model may ramble on."""
    return {"max_steps": 16, "max_tokens": None if tier == "large" else 512}


def _about_any(shape: Shape, count: int, seed: int) -> Iterator[Question]:
    rng = Random(f"colonies {seed}")
    while True:
        yield shape(rng.sample(_askable(), count))


def _about_a_renamed(shape: Shape, count: int, seed: int) -> Iterator[Question]:
    rng = Random(f"spoiled {seed}")
    while True:
        renamed = rng.choice([name for name in _askable() if "former_name" in records()[name]])
        names = [renamed, *rng.sample([name for name in _askable() if name != renamed], count - 1)]
        rng.shuffle(names)
        question, answer, steps = shape(names)
        yield question.replace(renamed, records()[renamed]["former_name"]), answer, steps


def _drawn(
    seeds: Iterable[int],
    shapes: Sequence[tuple[Shape, int]],
    tools: Sequence[Tool],
    questions: Callable[[Shape, int, int], Iterator[Question]] = _about_any,
) -> list[Task]:
    """No question comes twice in one set."""
    tasks: dict[str, Task] = {}
    for seed in seeds:
        shape, count = shapes[seed % len(shapes)]
        question = next((each for each in islice(questions(shape, count, seed), 1_000) if each[0] not in tasks), None)
        if question is None:
            raise ValueError(f"The colonies allow no more than {len(tasks)} distinct questions in one set.")
        name = shape.__name__.strip("_").replace("_", " ")
        tasks[question[0]] = replace(_task(question, tools, seed=seed, shape=name), template=name)
    return list(tasks.values())


def spoiled(seeds: Iterable[int], tools: Sequence[Tool] = TOOLS) -> list[Task]:
    """Questions that use a colony's former name. Only a failed lookup reveals the new one.

    Two more worked examples show a recovery, and no question has the shape of either.
    """
    worked = (*examples()[1:], _renamed_example(), _renamed_first_example())
    return [replace(task, examples=worked) for task in _drawn(seeds, _SPOILED, tools, _about_a_renamed)]
