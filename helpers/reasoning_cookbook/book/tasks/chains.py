"""Chains of arithmetic in which each step needs the one before, so that their serial depth is known."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from random import Random

from reasoning_cookbook.backends.profiles import Tier
from reasoning_cookbook.core import Example, Move, Task

_OPERATIONS = {
    "+": ("Add", operator.add),
    "-": ("Subtract", operator.sub),
    "*": ("Multiply by", operator.mul),
    "/": ("Divide by", operator.floordiv),
}
_EASY_STEPS, _HARD_STEPS = (1, 2, 4, 6, 8), (2, 4, 8, 16, 32)


@dataclass(frozen=True)
class Chain:
    start: int
    steps: Sequence[tuple[str, int]]

    def values(self) -> list[int]:
        """The running value at the start, and after each step."""
        values = [self.start]
        for sign, operand in self.steps:
            values.append(_OPERATIONS[sign][1](values[-1], operand))
        return values

    @property
    def question(self) -> str:
        steps = " ".join(f"{_OPERATIONS[sign][0]} {operand}." for sign, operand in self.steps)
        return f"Start with {self.start}. {steps} What is the result?"

    def worked(self) -> Example:
        values = self.values()
        lines = [f"{values[at]} {sign} {operand} = {values[at + 1]}" for at, (sign, operand) in enumerate(self.steps)]
        return Example(self.question, str(values[-1]), [Move(line) for line in lines])


def draw(seed: int, steps: int, tier: Tier) -> Chain:
    """Whole, positive values that never recur, and no operation twice in a row, so that no steps merge or cancel."""
    rng = Random(f"chain {seed}")
    term, factor, ceiling = (9_999, 97, 999_999) if tier == "large" else (99, 9, 999)
    chain = Chain(rng.randint(12, term), [])
    while len(chain.steps) < steps:
        sign = rng.choice(list(_OPERATIONS))
        operand = rng.randint(12, term) if sign in "+-" else rng.randint(3, factor)
        longer = Chain(chain.start, [*chain.steps, (sign, operand)])
        *earlier, value = longer.values()
        is_whole = sign != "/" or earlier[-1] % operand == 0
        highest = ceiling - 40 if sign == "-" else ceiling  # An addition must be able to follow a subtraction.
        last_sign = chain.steps[-1][0] if chain.steps else None
        if is_whole and 14 <= value <= highest and value not in earlier and sign != last_sign:
            chain = longer
    return chain


def examples(tier: Tier) -> list[Example]:
    return [draw(seed, steps, tier).worked() for seed, steps in ((2000, 3), (2001, 1), (2002, 5))]


def generate(seeds: Iterable[int], tier: Tier) -> list[Task]:
    """One task a seed. The seeds take the five lengths in turn."""
    tasks, worked = [], examples(tier)
    for seed in seeds:
        chain = draw(seed, (_HARD_STEPS if tier == "large" else _EASY_STEPS)[seed % 5], tier)
        tags = {"seed": seed, "steps": len(chain.steps), "chain": chain}
        tasks.append(Task(chain.question, str(chain.values()[-1]), examples=worked, tags=tags))
    return tasks
