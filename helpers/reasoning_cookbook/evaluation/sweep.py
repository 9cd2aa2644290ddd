"""Runs several paradigms on the same tasks."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from random import Random

from reasoning_cookbook.branches import thread_map
from reasoning_cookbook.core import Halt, Run, Task
from reasoning_cookbook.evaluation.comparison import UNFINISHED, Comparison
from reasoning_cookbook.evaluation.forecast import PILOT_TASKS, Forecast, extrapolate
from reasoning_cookbook.evaluation.runner import Paradigm, name_of, run
from reasoning_cookbook.model.catalog import facts_about
from reasoning_cookbook.model.source import Model

Arms = Sequence[Paradigm] | Mapping[str, Paradigm]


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


def compare(paradigms: Arms, tasks: Iterable[Task], model: Model, *, workers: int = 8) -> Comparison:
    """Runs every paradigm on every task. Pass `{name: function}` to name the arms, and `partial` to set options."""
    arms, tasks = _checked(paradigms, tasks, model)
    order = _shuffled(len(tasks))
    pilot_size = PILOT_TASKS if model.live and len(tasks) > PILOT_TASKS else 0
    if model.live:
        print(_spending_bound(len(arms) * len(tasks), model), file=sys.stderr)
    by_task = _task_by_task(arms, [tasks[at] for at in order[:pilot_size]], model, workers)
    if by_task and not _unfinished(by_task):
        print(extrapolate(by_task, len(tasks), workers), file=sys.stderr)
    by_task += _task_by_task(arms, [tasks[at] for at in order[pilot_size:]], model, workers)
    in_order = [runs for _, runs in sorted(zip(order, by_task, strict=True))]
    return Comparison({arm: [runs[at] for runs in in_order] for at, arm in enumerate(arms)})


def forecast(paradigms: Arms, tasks: Iterable[Task], model: Model, *, workers: int = 8) -> Forecast:
    """Runs every arm on five of the tasks, and extrapolates. `compare` then reuses those calls."""
    arms, tasks = _checked(paradigms, tasks, model)
    pilot = _task_by_task(arms, [tasks[at] for at in _shuffled(len(tasks))[:PILOT_TASKS]], model, workers)
    if stopped := _unfinished(pilot):
        raise Halt(f"The pilot is unfinished, so there is no forecast. {stopped[0].detail}")
    return extrapolate(pilot, len(tasks), workers)


def _checked(paradigms: Arms, tasks: Iterable[Task], model: Model) -> tuple[dict[str, Paradigm], list[Task]]:
    arms = dict(paradigms) if isinstance(paradigms, Mapping) else {name_of(p): p for p in paradigms}
    if len(arms) != len(paradigms):
        raise ValueError("Two paradigms have the same name. Pass them as {name: function}.")
    tasks = list(tasks)
    if not arms or not tasks:
        raise ValueError("compare() needs at least one paradigm and one task.")
    if not isinstance(model, Model):
        raise TypeError(f"compare() takes a model from open_model(), not {type(model).__name__}.")
    return arms, tasks


def _shuffled(count: int) -> list[int]:
    """A fixed random order, so that a pilot or a stopped sweep is a fair sample of a file that is sorted."""
    return Random(0).sample(range(count), count)


def _task_by_task(arms: Mapping[str, Paradigm], tasks: Sequence[Task], model: Model, workers: int) -> list[list[Run]]:
    """Every arm on one task before the next, so that a stopped sweep has whole tasks."""
    jobs = [(paradigm, task) for task in tasks for paradigm in arms.values()]
    runs = iter(run_all(jobs, model, workers) if jobs else [])
    return [[next(runs) for _ in arms] for _ in tasks]


def _unfinished(by_task: Sequence[Sequence[Run]]) -> list[Run]:
    return [run for runs in by_task for run in runs if run.outcome in UNFINISHED]


def _spending_bound(runs: int, model: Model) -> str:
    room = model.budget.cap - model.budget.spent
    bound = f"at most ${room:.2f} more will be spent" if facts_about(model.name) else "no price is known for it"
    return f"{runs} runs on {model.manifest.label}; {bound}."
