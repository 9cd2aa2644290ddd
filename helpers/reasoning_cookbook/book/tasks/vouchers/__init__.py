"""Vouchers: choose one price from each shelf, so that they add up to a given sum."""

from reasoning_cookbook.book.tasks.vouchers.puzzles import basket, generate, task
from reasoning_cookbook.book.tasks.vouchers.rules import Left, read_left
from reasoning_cookbook.book.tasks.vouchers.thoughts import VOUCHER_SCORES

__all__ = ["VOUCHER_SCORES", "Left", "basket", "generate", "read_left", "task"]
