"""Makes an experiment's capture, and says beforehand what that should take."""

from collections.abc import Sequence

from reasoning_cookbook.bundled import CAPTURED_RUNS
from reasoning_cookbook.captures.capture import Capture
from reasoning_cookbook.captures.folders import BARE_NAME_MODEL
from reasoning_cookbook.core import Run, Task, Usage
from reasoning_cookbook.evaluation.comparison import is_unfinished
from reasoning_cookbook.evaluation.runner import Paradigm
from reasoning_cookbook.evaluation.sweep import run_all
from reasoning_cookbook.experiments import load_experiment
from reasoning_cookbook.experiments.storing import store_studies
from reasoning_cookbook.model.source import Model
from reasoning_cookbook.profiles import profile_of, usage_of


def forecast(names: Sequence[str], model: str) -> str:
    """The shipped captures' calls and tokens, at `model`'s prices."""
    calls = [
        call
        for name in names
        for call in Capture(CAPTURED_RUNS / BARE_NAME_MODEL / name).calls.values()
        if not call.error
    ]
    usage = sum((usage_of(profile_of(model).price, call.response["usage"]) for call in calls), Usage())
    subject = names[0] if len(names) == 1 else f"{len(names)} experiments"
    size = f"Forecast for {subject}, going by what is shipped: {usage.calls:,} calls, {usage.tokens:,} tokens"
    if profile_of(model).price is None:
        return f"{size}; {model} has no price."
    return f"{size}, ${usage.cost_usd:.2f} on {model}. Claude gets harder tasks, so expect several times that."


def capture_experiment(name: str, model: Model, workers: int) -> list[Run]:
    """Makes every call that is not yet recorded. Returns the runs that the cap or the API stopped."""
    experiment = load_experiment(name, model)
    jobs: dict[bool, list[tuple[Paradigm, Task]]] = {True: [], False: []}
    for study in experiment.studies.values():
        # Tasks that share their worked examples go together, while a local server has those cached.
        tasks = sorted(study.tasks, key=lambda task: [example.question for example in task.examples])
        jobs[study.timed] += [(arm, task) for arm in study.arms.values() for task in tasks]
    runs = run_all(jobs[True], model, workers=1) + run_all(jobs[False], model, workers)
    store_studies(experiment.studies, [*jobs[True], *jobs[False]], runs, model)
    unfinished = [run for run in runs if is_unfinished(run)]
    if experiment.measure and not unfinished:
        experiment.measure(model)
    return unfinished
