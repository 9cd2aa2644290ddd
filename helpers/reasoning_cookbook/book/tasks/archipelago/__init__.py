"""A world to act in, and four kinds of task: chains of facts, aggregates, routes and puzzles."""

from dataclasses import replace
from typing import Any

from reasoning_cookbook.backends.profiles import Tier
from reasoning_cookbook.book.tasks.archipelago import hard, hops
from reasoning_cookbook.book.tasks.archipelago.tools import WORLD_TOOLS
from reasoning_cookbook.book.tasks.archipelago.worked import CHAINS, PLANNED_CHAINS
from reasoning_cookbook.core import Task

__all__ = ["CHAINS", "PLANNED_CHAINS", "WORLD_TOOLS", "allowed", "hard_tasks", "questions"]


def questions(tier: Tier) -> list[Task]:
    """Forty chains of look-ups."""
    return hops.generate(range(40), tier)


def hard_tasks(tier: Tier) -> list[Task]:
    """Nine of each kind. The large tier needs no worked examples, and takes each task three times."""
    tasks = hard.generate(range(36))
    if tier != "large":
        return tasks
    return [replace(task, sample=sample, examples=()) for sample in range(3) for task in tasks]


def allowed(tier: Tier, is_hard: bool = False) -> dict[str, Any]:
    """What every tool loop gets: room for the longest task and some slips. A small model may ramble on."""
    if tier == "large":
        return {"max_steps": 40}
    return {"max_steps": 30 if is_hard else 8, "max_tokens": 512}
