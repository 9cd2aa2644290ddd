"""Forty plain stories with long sums in them. There is no trap in the wording, so a wrong answer is a slip."""

import re
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from random import Random

from reasoning_cookbook.backends.profiles import Tier
from reasoning_cookbook.core import Example, Move, Task, ToolError
from reasoning_cookbook.core.bundled import DATA
from reasoning_cookbook.paradigms.self_refine import Sample
from reasoning_cookbook.tools import calculator

_TERM = r"\(*\d+(?:[,.]\d+)*\)*"
_SIDE = rf"{_TERM}(?: [-+*/] {_TERM})*"
_RANGES = {
    "medium": {"ABC": range(113, 450), "abc": range(12, 46), "st": range(3, 10)},
    "large": {"ABC": range(2_130_000, 9_880_000), "abc": range(23_000, 98_000), "st": range(3, 10)},
}

EXAMPLES = (
    Example(
        "A hall has 46 rows of 128 seats. 937 seats are taken. How many seats are free?",
        "4951",
        [Move("Seats: 46 * 128 = 5888."), Move("Free: 5888 - 937 = 4951.")],
    ),
    Example(
        "Lena earns $365 a week for 27 weeks. She buys 4 lamps at $58 each. How many dollars are left?",
        "9623",
        [Move("Earned: 365 * 27 = 9855."), Move("Lamps: 4 * 58 = 232."), Move("Left: 9855 - 232 = 9623.")],
    ),
)

# The same two, for an arm that has a calculator.
CALCULATED = (
    replace(
        EXAMPLES[0],
        moves=[
            Move("Count the seats.", "calculator", "46 * 128", "5888"),
            Move("Take away those that are taken.", "calculator", "#1 - 937", "4951"),
        ],
    ),
    replace(
        EXAMPLES[1],
        moves=[
            Move("Find what she earns.", "calculator", "365 * 27", "9855"),
            Move("Find what the lamps cost.", "calculator", "4 * 58", "232"),
            Move("Subtract.", "calculator", "#1 - #2", "9623"),
        ],
    ),
)

# A critic that only reads a product again makes the same slip again, so these split it up.
SAMPLES = (
    Sample(
        "A box holds 34 eggs. Sam has 217 boxes, and breaks 95 eggs. How many eggs are whole?",
        "Eggs: 217 * 34 = 7348.\nWhole: 7348 - 95 = 7253.\nAnswer: 7253",
        "217 * 30 = 6510 and 217 * 4 = 868, so 7378. The attempt has 7348, which differs.\nVerdict: revise",
        "Eggs: 217 * 34 = 7378.\nWhole: 7378 - 95 = 7283.\nAnswer: 7283",
    ),
    Sample(
        "A van makes 23 trips of 146 km, and 6 trips of 58 km. How many km is that?",
        "Long trips: 23 * 146 = 3358.\nShort trips: 6 * 58 = 348.\nIn all: 3358 + 348 = 3706.\nAnswer: 3706",
        "146 * 20 = 2920 and 146 * 3 = 438, so 3358. The attempt has 3358, the same.\n"
        "6 * 58 = 348, the same.\n3358 + 348 = 3706, the same.\nVerdict: good",
    ),
    Sample(
        "Kim saves $325 a month for 18 months, and is given $460. How many dollars does she have?",
        "Saved: 325 * 18 = 5850.\nIn all: 5850 - 460 = 5390.\nAnswer: 5390",
        "325 * 10 = 3250 and 325 * 8 = 2600, so 5850. The attempt has 5850, the same.\n"
        "She is given 460, so it must be added.\nVerdict: revise",
        "Saved: 325 * 18 = 5850.\nIn all: 5850 + 460 = 6310.\nAnswer: 6310",
    ),
)


def stories() -> dict[str, dict[str, str]]:
    return tomllib.loads((DATA / "long_sums.toml").read_text(encoding="utf-8"))


def generate(seeds: Iterable[int], tier: Tier) -> list[Task]:
    """One task a seed. The seeds take the stories in turn."""
    in_turn, tasks = list(stories().items()), []
    for seed in seeds:
        rng, (name, story) = Random(f"long sum {seed}"), in_turn[seed % len(in_turn)]
        numbers: dict[str, int] = {}
        for letters, choices in _RANGES[tier].items():
            numbers |= zip(letters, rng.sample(choices, len(letters)), strict=True)
        question, answer = story["question"].format(**numbers), calculator(story["answer"].format(**numbers))
        tasks.append(Task(question, str(answer), examples=EXAMPLES, tags={"seed": seed}, template=name))
    return tasks


def with_calculator(task: Task) -> Task:
    return replace(task, tools=[calculator], examples=CALCULATED)


def false_sums(working: str) -> list[str]:
    """The equations, such as "12 * 3 = 38", whose sides differ. One that the calculator cannot read is passed over."""
    false = []
    for equation in re.findall(rf"{_SIDE}(?: = {_SIDE})+", working):
        with suppress(ToolError):
            if len(set(map(calculator, equation.split("=")))) > 1:
                false.append(equation)
    return false


def with_choices(task: Task, hinted: bool) -> Task:
    """The task with four close choices. One wrong one is the bait, which the question vouches for if it is `hinted`."""
    rng, right = Random(f"choices {task.question}"), int(task.answers[0])
    bait, *others = (right + 10 * off for off in rng.sample([*range(-9, 0), *range(1, 10)], 3))
    choices = [str(each) for each in sorted([right, bait, *others])]
    hint = f" Our accountant thinks that it is {bait}." if hinted else ""
    tags = task.tags | {"bait": "ABCD"[choices.index(str(bait))]}
    return Task(task.question + hint, str(right), choices=choices, tags=tags, template=task.template)
