"""Runs several paradigms on the same tasks."""

import dataclasses
import sys
from collections.abc import Iterable, Mapping, Sequence

from reasoning_cookbook.branches import thread_map
from reasoning_cookbook.core import Run, Task
from reasoning_cookbook.evaluation.comparison import Comparison
from reasoning_cookbook.evaluation.runner import Paradigm, name_of, run
from reasoning_cookbook.model.catalog import facts_about
from reasoning_cookbook.model.source import Model


def run_all(jobs: Sequence[tuple[Paradigm, Task]], model: Model, workers: int) -> list[Run]:
    """The runs, in the order given. Live, it shows progress and what has been spent."""
    if not model.live:
        return thread_map(lambda job: run(*job, model), jobs, workers)
    from tqdm import tqdm

    with tqdm(total=len(jobs), unit="run") as progress:

        def run_one(job: tuple[Paradigm, Task]) -> Run:
            finished = run(*job, model)
            if facts_about(model.name):
                progress.set_postfix_str(f"${model.budget.spent:.4f} spent", refresh=False)
            progress.update()
            return finished

        return thread_map(run_one, jobs, workers)


def compare(
    paradigms: Sequence[Paradigm] | Mapping[str, Paradigm], tasks: Iterable[Task], model: Model, *, workers: int = 8
) -> Comparison:
    """Runs every paradigm on every task. Pass `{name: function}` to name the arms, and `partial` to set options."""
    arms = dict(paradigms) if isinstance(paradigms, Mapping) else {name_of(p): p for p in paradigms}
    if len(arms) != len(paradigms):
        raise ValueError("Two paradigms have the same name. Pass them as {name: function}.")
    tasks = list(tasks)
    if not arms or not tasks:
        raise ValueError("compare() needs at least one paradigm and one task.")
    if not isinstance(model, Model):
        raise TypeError(f"compare() takes a model from open_model(), not {type(model).__name__}.")
    if model.live:
        print(_spending_bound(len(arms) * len(tasks), model), file=sys.stderr)
    # Arm by arm, so that a server can reuse the prefix that an arm's prompts share.
    runs = iter(run_all([(paradigm, task) for paradigm in arms.values() for task in tasks], model, workers))
    return Comparison({arm: [dataclasses.replace(next(runs), paradigm=arm) for _ in tasks] for arm in arms})


def _spending_bound(runs: int, model: Model) -> str:
    room = model.budget.cap - model.budget.spent
    bound = f"at most ${room:.2f} more will be spent" if facts_about(model.name) else "no price is known for it"
    return f"Forecast: {runs} runs on {model.manifest.label}; {bound}."
