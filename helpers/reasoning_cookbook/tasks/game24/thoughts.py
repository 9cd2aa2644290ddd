"""The Game of 24 as a space for Tree of Thoughts: the model proposes and values, and arithmetic checks each step."""

import re
from collections.abc import Hashable
from fractions import Fraction

from reasoning_cookbook.core import Problem
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.paradigms.tree_of_thoughts import Node, Space
from reasoning_cookbook.tasks.game24.puzzles import numbers_in
from reasoning_cookbook.tasks.game24.rules import TARGET, Step, expression_of, legal_step, shown

# %% game24_prompts
PROPOSE = "We want to make 24. List {} different next steps, one a line. A step combines two of the numbers."
SAMPLE_PROPOSALS = [
    "2 4 9",
    "2 * 9 = 18 (left: 4 18)\n9 - 4 = 5 (left: 2 5)\n2 + 4 = 6 (left: 6 9)\n4 * 9 = 36 (left: 2 36)",
    "3 7",
    "3 * 7 = 21 (left: 21)\n3 + 7 = 10 (left: 10)\n7 - 3 = 4 (left: 4)\n7 / 3 = 2.33 (left: 2.33)",
    "3 6 10",
    "10 - 6 = 4 (left: 3 4)\n3 * 10 = 30 (left: 6 30)\n6 / 3 = 2 (left: 2 10)\n6 + 10 = 16 (left: 3 16)",
    "6 30",
    "30 - 6 = 24 (left: 24)\n30 / 6 = 5 (left: 5)\n6 + 30 = 36 (left: 36)\n6 * 30 = 180 (left: 180)",
]
VALUE = "Can these numbers make 24? Try a little, and end with one word: sure, likely or impossible."
SAMPLE_VALUES = [
    *("5 19", "5 + 19 = 24\nsure"),
    *("2 5", "2 * 5 = 10, 2 + 5 = 7\nimpossible"),
    *("2 48", "48 / 2 = 24\nsure"),
    *("9 20", "9 + 20 = 29, 20 - 9 = 11\nimpossible"),
    *("4 5 7", "4 * 5 + 7 = 27, 4 * 7 - 5 = 23\nlikely"),
]


def read_value(reply: str) -> float:
    """The last verdict in the reply, in any case or punctuation. A reply with none is taken as doubt."""
    verdicts = re.findall(r"\b((?:not |un)?(?:sure|likely)|impossible)\b", reply.lower())
    return {"sure": 1.0, "likely": 0.6, "impossible": 0.0}.get(verdicts[-1] if verdicts else "", 0.3)


# %% game24_space
def game24_space(problem: Problem, model: ModelHandle, depth: int, max_tokens: int) -> Space:
    """A state is the numbers that are left, sorted, as exact fractions."""
    numbers = numbers_in(problem.question)
    start = tuple(sorted(map(Fraction, numbers)))

    def propose(node: Node, count: int) -> list[tuple[str, Hashable]]:
        turns, system = [*SAMPLE_PROPOSALS, shown(node.state)], PROPOSE.format(count)
        reply = model.ask(turns, system=system, max_tokens=max_tokens, name="propose", partial_ok=True)
        steps = [(line.strip(), legal_step(node.state, line)) for line in reply.splitlines() if "=" in line]
        return [(line, step.left if step else None) for line, step in steps]

    def value(node: Node) -> float:
        if len(node.state) == 1:  # Nothing is left to judge.
            return float(node.state == (TARGET,))
        turns = [*SAMPLE_VALUES, shown(node.state)]
        return read_value(model.ask(turns, system=VALUE, max_tokens=max_tokens, name="value", partial_ok=True))

    def answer(goal: Node) -> str:
        left, steps = start, list[Step]()
        for line in goal.path:
            if step := legal_step(left, line):
                left, steps = step.left, [*steps, step]
        return f"Answer: {expression_of(numbers, steps)} = {TARGET}"

    return Space(start, propose, lambda nodes: list(map(value, nodes)), lambda node: node.state == (TARGET,), answer)
