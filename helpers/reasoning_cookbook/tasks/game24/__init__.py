"""The Game of 24: combine the numbers, each once, with + - * and /, to make 24."""

from reasoning_cookbook.tasks.game24.puzzles import generate, task
from reasoning_cookbook.tasks.game24.rules import check, legal_step

__all__ = ["check", "generate", "legal_step", "task"]
