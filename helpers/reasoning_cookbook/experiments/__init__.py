"""What each notebook runs, by name. The notebooks and `reasoning-cookbook capture` both read it from here."""

from importlib import import_module

from reasoning_cookbook.experiments.study import Experiment
from reasoning_cookbook.model.source import Model
from reasoning_cookbook.profiles import Profile

__all__ = ["NAMES", "load_experiment"]

NAMES = (
    "chain_of_thought",
    "self_consistency",
    "plan_and_solve",
    "react",
    "rewoo",
    "llm_compiler",
    "plan_and_execute",
    "reflexion",
    "self_refine",
    "tree_of_thoughts",
    "lats",
    "thinking",
    "router",
    "your_own_tasks",
)


def require_experiment(name: str) -> None:
    if name not in NAMES:
        raise ValueError(f"There is no experiment {name!r}. Choose from: {', '.join(NAMES)}.")


def design_experiment(name: str, profile: Profile) -> Experiment:
    require_experiment(name)
    experiment: Experiment = import_module(f"{__name__}.{name}").design(profile)
    return experiment


def load_experiment(name: str, model: Model) -> Experiment:
    """The experiment at the difficulty that suits `model`, which its profile gives.

    From here on, `model` also finds replies in the captures that the experiment draws on.
    """
    experiment = design_experiment(name, model.profile)
    model.draw_on(experiment.draws_on)
    return experiment
