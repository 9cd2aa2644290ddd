"""The puzzles for the searches."""

from itertools import product

import pytest

from reasoning_cookbook import ToolError
from reasoning_cookbook.book.tasks import vouchers
from reasoning_cookbook.book.tasks.vouchers.thoughts import SAMPLE_VALUES, read_value
from reasoning_cookbook.core import copy_tools

PUZZLE = vouchers.task("$12 for 3 or 5 | 4 or 7")


@pytest.mark.parametrize(("tier", "shelves"), [("medium", 4), ("large", 8)])
def test_one_basket_of_all_spends_a_voucher(tier, shelves):
    for task in vouchers.generate(range(8), tier):
        left = vouchers.read_left(task.question)
        (basket,) = (prices for prices in product(*left.shelves) if sum(prices) == left.dollars)
        assert len(basket) == shelves and task.grader(f"Answer: {vouchers.basket(basket)}")


@pytest.mark.parametrize(
    ("answer", "right"),
    [("5 + 7", True), ("$5 + $7 = $12", True), ("7 + 5", False), ("3 + 7", False), ("12", False), ("5 + 4 + 3", False)],
)
def test_a_basket_has_one_price_from_each_shelf(answer, right):
    assert PUZZLE.grader(f"Answer: {answer}") is right


def test_the_till_sells_only_from_the_next_shelf():
    (buy,) = copy_tools(PUZZLE.tools)
    with pytest.raises(ToolError, match="no such price"):
        buy(7)
    assert [buy(3), buy(7)] == ["Left: $9 for 4 or 7.", "Done: 3 + 7, with $2 left."]


def test_no_worked_value_prunes_a_state_that_can_be_spent_or_is_sure_of_one_that_cannot():
    for state, verdict in zip(SAMPLE_VALUES[::2], SAMPLE_VALUES[1::2], strict=True):
        assert read_value(verdict) != (0 if any(vouchers.read_left(state).solutions()) else 1)
