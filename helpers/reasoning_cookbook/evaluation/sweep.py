"""Runs several paradigms on the same tasks."""

import math
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from random import Random

from reasoning_cookbook.branches import thread_map
from reasoning_cookbook.core import Halt, Outcome, Run, Task
from reasoning_cookbook.evaluation.comparison import Comparison, is_unfinished, require_margin
from reasoning_cookbook.evaluation.forecast import PILOT_TASKS, Forecast, extrapolate
from reasoning_cookbook.evaluation.runner import Paradigm, name_of, run
from reasoning_cookbook.evaluation.verdict import DEFAULT_MARGIN
from reasoning_cookbook.model.source import Model
from reasoning_cookbook.paradigms.registry import in_words, lacking, require_model

Arms = Sequence[Paradigm] | Mapping[str, Paradigm]


def run_all(
    jobs: Sequence[tuple[Paradigm, Task]],
    model: Model,
    workers: int,
    news: Callable[[int, Run], object | None] = lambda at, run: None,
) -> list[Run]:
    """The runs, in the order given. Live, it shows progress, what has been spent, and any `news` of a finished run."""
    if workers < 1:
        raise ValueError(f"workers must be at least 1, not {workers}.")
    if not jobs or not model.live or model.budget.closed:  # A replay waits for nothing, so threads would slow it.
        return [run(*job, model) for job in jobs]
    from tqdm import tqdm

    reporting = threading.Lock()
    with tqdm(total=len(jobs), unit="run") as progress:

        def run_one(at: int) -> Run:
            finished = run(*jobs[at], model)
            with reporting:
                if finished.outcome is Outcome.OVER_BUDGET:  # Its arm has no more runs to compare the others' with.
                    model.budget.closed = model.budget.closed or finished.detail
                if message := news(at, finished):
                    progress.write(str(message), file=sys.stderr)
                spent = f"${model.budget.spent:.4f}" if model.price else f"{model.capture.tokens:,} tokens"
                progress.set_postfix_str(f"{spent} spent", refresh=False)
                progress.update()
            return finished

        try:
            return thread_map(run_one, range(len(jobs)), workers)
        finally:
            model.budget.closed = None


def compare(
    paradigms: Arms, tasks: Iterable[Task], model: Model, *, workers: int = 8, margin: float = DEFAULT_MARGIN
) -> Comparison:
    """Runs every paradigm on every task. Pass `{name: function}` to name the arms, and `partial` to set options.

    `margin` is the accuracy, in points, that you would give up for a cheaper arm.
    """
    require_margin(margin)
    arms, tasks = _checked(paradigms, tasks, model)
    if model.live and not model.budget.closed:
        print(_spending_bound(len(arms) * len(tasks), model), file=sys.stderr)
    pilot: dict[int, Run] = {}

    def forecast_once_piloted(at: int, finished: Run) -> Forecast | None:
        if len(tasks) <= PILOT_TASKS or at >= PILOT_TASKS * len(arms) or is_unfinished(finished):
            return None
        pilot[at] = finished
        if len(pilot) < PILOT_TASKS * len(arms):
            return None
        return extrapolate(_by_task([pilot[at] for at in sorted(pilot)], arms), len(tasks), workers)

    order = _shuffled(len(tasks))
    runs = run_all(_jobs(arms, [tasks[at] for at in order]), model, workers, forecast_once_piloted)
    in_order = [own for _, own in sorted(zip(order, _by_task(runs, arms), strict=True))]
    return Comparison({arm: [own[at] for own in in_order] for at, arm in enumerate(arms)}, margin)


def forecast(paradigms: Arms, tasks: Iterable[Task], model: Model, *, workers: int = 8) -> Forecast:
    """Runs every arm on five of the tasks, and extrapolates. `compare` then reuses those calls."""
    arms, tasks = _checked(paradigms, tasks, model)
    runs = run_all(_jobs(arms, [tasks[at] for at in _shuffled(len(tasks))[:PILOT_TASKS]]), model, workers)
    if stopped := [each for each in runs if is_unfinished(each)]:
        raise Halt(f"The pilot is unfinished, so there is no forecast. {stopped[0].detail}")
    return extrapolate(_by_task(runs, arms), len(tasks), workers)


def _checked(paradigms: Arms, tasks: Iterable[Task], model: Model) -> tuple[dict[str, Paradigm], list[Task]]:
    arms = dict(paradigms) if isinstance(paradigms, Mapping) else {name_of(p): p for p in paradigms}
    if len(arms) != len(paradigms):
        raise ValueError("Two paradigms have the same name. Pass them as {name: function}.")
    tasks = list(tasks)
    if not arms or not tasks:
        raise ValueError("compare() needs at least one paradigm and one task.")
    if not isinstance(model, Model):
        raise TypeError(f"compare() takes a model from open_model(), not {type(model).__name__}.")
    require_needs(arms, tasks)
    for paradigm in arms.values():
        require_model(paradigm, model.profile)
    return arms, tasks


def require_needs(arms: Mapping[str, Paradigm], tasks: Sequence[Task]) -> None:
    """So that nothing is paid for before a sweep turns out to be impossible."""
    for number, task in enumerate(tasks, 1):
        if not isinstance(task, Task):
            raise TypeError(f"Task {number} is a {type(task).__name__}. Make tasks with Task or load_tasks.")
        for arm, paradigm in arms.items():
            if not callable(paradigm):
                raise TypeError(f"The arm {arm!r} is not a function.")
            if missing := lacking(paradigm, task):
                flags = " and ".join(f"{need}= (--{need})" for need in missing)
                raise ValueError(f"{arm} needs {in_words(missing)}, which task {number} lacks. Give {flags}.")


def _shuffled(count: int) -> list[int]:
    """A fixed random order, so that a pilot or a stopped sweep is a fair sample of a file that is sorted."""
    return Random(0).sample(range(count), count)


def _jobs(arms: Mapping[str, Paradigm], tasks: Sequence[Task]) -> list[tuple[Paradigm, Task]]:
    """Every arm on one task before the next, so that a stopped sweep has whole tasks."""
    return [(paradigm, task) for task in tasks for paradigm in arms.values()]


def _by_task(runs: Sequence[Run], arms: Mapping[str, Paradigm]) -> list[Sequence[Run]]:
    return [runs[at : at + len(arms)] for at in range(0, len(runs), len(arms))]


def _spending_bound(runs: int, model: Model) -> str:
    room = max(model.budget.cap - model.budget.spent, 0)
    bound = (
        f"at most ${room:.2f} more will be spent" if model.price else "its price is unknown, so no cap in dollars holds"
    )
    if model.budget.token_cap < math.inf:
        bound += f"; at most {max(model.budget.token_cap - model.capture.tokens, 0):,.0f} more tokens will be used"
    return f"{runs} runs on {model.manifest.label}; {bound}."
