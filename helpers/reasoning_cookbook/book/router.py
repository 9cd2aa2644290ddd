"""Three families of task for a router to choose on, and the most that any router could get."""

from collections.abc import Sequence
from dataclasses import replace

from reasoning_cookbook.backends.profiles import Tier
from reasoning_cookbook.book.tasks import archipelago, colonies, long_sums
from reasoning_cookbook.core import Task
from reasoning_cookbook.evaluation.comparison import Comparison
from reasoning_cookbook.evaluation.results import load_results
from reasoning_cookbook.paradigms.learned_routers import cross_validated, fit_by_kind


def mixed_tasks(tier: Tier) -> list[Task]:
    """The other notebooks' tasks, each tagged with its family."""
    families = {
        "long sums": list(map(long_sums.with_calculator, long_sums.generate(range(40), tier))),
        "colonies": colonies.generate(range(40), tier),
        "look-up chains": archipelago.questions(tier),
    }
    return [replace(task, tags=task.tags | {"family": name}) for name, own in families.items() for task in own]


def overview(capture: str) -> Comparison:
    """The stored runs of the single paradigms and the cascade, beside a fitted router's choices and the ceiling."""
    single = load_results(capture, "one paradigm")
    chosen = cross_validated({arm: single[arm] for arm in single.arms}, lambda runs: fit_by_kind(runs, "family"))
    routed = Comparison({"fitted router": chosen}), load_results(capture, "cascades").only("cascade")
    return with_ceiling(single.beside(*routed), single.arms)


def with_ceiling(results: Comparison, menu: Sequence[str]) -> Comparison:
    """Adds an arm that takes, for each task, the menu's cheapest run that turned out to be right.

    Where none did and one has no grade, the ceiling is not known either, so it takes that one.
    """
    by_task = zip(*(results[arm] for arm in menu), strict=True)
    rank = {True: 0, None: 1, False: 2}
    best = [min(runs, key=lambda done: (rank[done.correct], done.usage.tokens)) for runs in by_task]
    return results.beside(Comparison({"per-task best (oracle)": best}))
