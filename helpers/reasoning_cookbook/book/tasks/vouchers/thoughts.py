"""What the searches need for a voucher: the model proposes and values, and the rules check each step."""

import re
from collections.abc import Hashable

from reasoning_cookbook.book.tasks.vouchers.puzzles import basket, question, till_tool
from reasoning_cookbook.book.tasks.vouchers.rules import read_left
from reasoning_cookbook.core import Problem
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.paradigms.tree_of_thoughts import Node, Space

# %% voucher_prompts
PROPOSE = "We buy one price from each shelf. List up to {} prices to try from the first shelf, and nothing else."
SAMPLE_PROPOSALS = [
    *("$61 for 14 or 30 or 45 | 6 or 11 or 20 | 3 or 5 or 9", "45, 30, 14"),
    *("$17 for 6 or 11 or 20 | 3 or 6 or 9", "11, 6, 20"),
    *("$8 for 2 or 8 or 10", "8, 10, 2"),
]
VALUE = "Can one price from each shelf spend the money exactly? End with one word: sure, likely or impossible."
SAMPLE_VALUES = [
    *("$31 for 6 or 11 or 20 | 3 or 5 or 9", "Least: 6 + 3 = 9. Most: 20 + 9 = 29. 31 is above 29: impossible"),
    *("$22 for 8 or 15 or 19 | 2 or 7 or 10", "Least: 8 + 2 = 10. Most: 19 + 10 = 29. 22 is between: likely"),
    *("$7 for 2 or 8 or 10", "7 is not on the shelf: impossible"),
    *("$19 for 14 or 30 or 45 | 6 or 9 or 20 | 3 or 5 or 9", "Least: 14 + 6 + 3 = 23. 19 is below 23: impossible"),
    *("$4 for 4 or 6 or 11", "4 is on the shelf: sure"),
    "$52 for 12 or 27 or 38 | 5 or 13 or 21 | 2 or 4 or 11",
    "Least: 12 + 5 + 2 = 19. Most: 38 + 21 + 11 = 70. 52 is between: likely",
]


def read_value(reply: str) -> float:
    """The last verdict in the reply, in any case or punctuation. A reply with none is taken as doubt."""
    verdicts = re.findall(r"\b((?:not |un)?(?:sure|likely)|impossible)\b", reply.lower())
    return {"sure": 1.0, "likely": 0.6, "impossible": 0.0}.get(verdicts[-1] if verdicts else "", 0.3)


# %% voucher_space
def voucher_space(problem: Problem, model: ModelHandle, depth: int, max_tokens: int | None) -> Space:
    """A state is the money that is left, and the shelves that are still to come."""

    def propose(node: Node, count: int) -> list[tuple[str, Hashable]]:
        turns, system = [*SAMPLE_PROPOSALS, str(node.state)], PROPOSE.format(count)
        reply = model.ask(turns, system=system, stop=["|"], max_tokens=max_tokens, name="propose", partial_ok=True)
        return [(price, node.state.after(int(price))) for price in re.findall(r"\d{1,9}", reply)]

    def value(node: Node) -> float:
        if not node.state.shelves:  # Nothing is left to judge.
            return 1.0 if node.state.is_spent else 0.0
        turns = [*SAMPLE_VALUES, str(node.state)]
        return read_value(model.ask(turns, system=VALUE, max_tokens=max_tokens, name="value", partial_ok=True))

    return Space(
        root=read_left(problem.question),
        propose=propose,
        evaluate=lambda nodes: list(map(value, nodes)),
        is_goal=lambda node: node.state.is_spent,
        answer=lambda goal: f"Answer: {basket(goal.path)}",
    )


# %%
def _scored(*prices: int) -> str:
    left = read_left("$76 for 14 or 30 or 65 | 6 or 27 or 38 | 5 or 13 or 21 | 3 or 6 or 9")
    buy = till_tool(left)
    return "\n".join([question(left), "", "Actions:", *(f"buy[{price}] -> {buy(price)}" for price in prices)])


# LATS's judge gets worked examples of the task, as in its paper.
VOUCHER_SCORES = [
    *(_scored(65), "Least: 6 + 5 + 3 = 14. 11 is below 14. Score: 0"),
    *(_scored(30, 27), "Least: 5 + 3 = 8. Most: 21 + 9 = 30. 19 is between. Score: 8"),
    *(_scored(30, 6), "Least: 5 + 3 = 8. Most: 21 + 9 = 30. 40 is above 30. Score: 0"),
    *(_scored(30, 27, 13), "6 is on the shelf. Score: 10"),
    *(_scored(30, 27, 5), "14 is not on the shelf. Score: 0"),
    *(_scored(30), "Least: 6 + 5 + 3 = 14. Most: 38 + 21 + 9 = 68. 46 is between. Score: 8"),
]
