"""Vouchers that only one basket spends exactly. The checker knows the rules, and no solution."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from random import Random

from reasoning_cookbook.backends.profiles import Tier
from reasoning_cookbook.book.tasks.vouchers.rules import Left, read_left
from reasoning_cookbook.core import Checker, Example, Move, Task, Tool, ToolError
from reasoning_cookbook.grading.reading import parsed
from reasoning_cookbook.tools import tool

# The dearest price on each shelf. Dear things come first, so an early choice can leave too much or too little.
_DEAREST = {"medium": (99, 50, 25, 12), "large": (9999, 7000, 5000, 3000, 2000, 1000, 500, 300)}


def question(left: Left) -> str:
    return f"Spend a voucher exactly, on one price from each shelf. A bar parts the shelves.\n{left}"


def basket(prices: Iterable[object]) -> str:
    return " + ".join(map(str, prices))


@dataclass
class Till:
    left: Left
    bought: list[int] = field(default_factory=list)


@tool(state=Till(Left(0, ())))
def buy(till: Till, price: int) -> str:
    """Buys the item of that price from the next shelf. It cannot be undone."""
    if (rest := till.left.after(price)) is None:
        raise ToolError(f"The next shelf has no such price. Left: {till.left}.")
    till.left = rest
    till.bought.append(price)
    return f"Left: {rest}." if rest.shelves else f"Done: {basket(till.bought)}, with ${rest.dollars} left."


def till_tool(left: Left) -> Tool:
    return replace(buy, state=Till(left))


def draw(seed: int, dearest: Iterable[int]) -> Left:
    rng = Random(f"voucher {seed}")
    while True:
        shelves = tuple(tuple(sorted(rng.sample(range(most // 6, most + 1), 3))) for most in dearest)
        left = Left(sum(map(rng.choice, shelves)), shelves)
        if len(list(left.solutions())) == 1:
            return left


def worked(left: Left) -> Example:
    prices, till, moves, rest = next(left.solutions()), till_tool(left), [], left
    for price in prices:
        before, rest = rest, Left(rest.dollars - price, rest.shelves[1:])
        shelf = " or ".join(map(str, before.shelves[0]))
        thought = f"Next shelf: {shelf}. {before.dollars} - {price} = {rest.dollars}."
        moves.append(Move(thought, till.name, str(price), till(price)))
    return Example(question(left), basket(prices), moves)


EXAMPLES = tuple(worked(draw(seed, _DEAREST["medium"])) for seed in (2000, 2001))


def task(puzzle: str, **tags: object) -> Task:
    """From a line such as "$12 for 3 or 5 | 4 or 7"."""
    left = read_left(puzzle)

    def keeps_the_rules(reply: str) -> bool:
        prices = list(map(int, re.findall(r"\d{1,9}", parsed(reply).span.text.partition("=")[0])))
        one_a_shelf = len(prices) == len(left.shelves) and all(map(tuple.__contains__, left.shelves, prices))
        return one_a_shelf and sum(prices) == left.dollars

    tools, checker = [till_tool(left)], Checker(keeps_the_rules)
    return Task(question(left), None, tools, examples=EXAMPLES, checker=checker, grader=keeps_the_rules, tags=tags)


def generate(seeds: Iterable[int], tier: Tier) -> list[Task]:
    """Four shelves of three prices, or on the large tier eight."""
    return [task(str(draw(seed, _DEAREST[tier])), seed=seed) for seed in seeds]
