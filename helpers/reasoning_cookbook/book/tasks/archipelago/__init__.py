"""A world to act in, and four kinds of task: chains of facts, aggregates, routes and puzzles."""

from dataclasses import replace
from typing import Any

from reasoning_cookbook.backends.profiles import Tier
from reasoning_cookbook.book.tasks.archipelago import easy, hard, hops
from reasoning_cookbook.book.tasks.archipelago.easy import examples
from reasoning_cookbook.book.tasks.archipelago.tools import WORLD_TOOLS
from reasoning_cookbook.core import Task

__all__ = ["WORLD_TOOLS", "allowed", "examples", "hard_tasks", "limits", "questions", "task_set"]


def task_set(tier: Tier) -> list[Task]:
    """Ten easy tasks of each kind. The large tier has nine hard ones of each kind, three times over."""
    if tier != "large":
        return easy.generate(range(40))
    tasks = hard.generate(range(36))
    return [replace(task, sample=sample, examples=()) for sample in range(3) for task in tasks]


def questions(tier: Tier) -> list[Task]:
    """Forty chains of look-ups."""
    return hops.generate(range(40), tier)


def hard_tasks(tier: Tier) -> list[Task]:
    """Nine of each kind. The large tier needs no worked examples, and takes each task three times."""
    return task_set(tier) if tier == "large" else hard.generate(range(36))


def allowed(tier: Tier, is_hard: bool = False) -> dict[str, Any]:
    """What every tool loop gets: room for the longest task and some slips. A small model may ramble on."""
    if tier == "large":
        return {"max_steps": 40}
    return {"max_steps": 30 if is_hard else 8, "max_tokens": 512}


def limits(tier: Tier) -> dict[str, Any]:
    """What every tool loop in the archipelago is allowed."""
    return {"max_steps": 40} if tier == "large" else {"max_steps": 6, "max_tokens": 100}
