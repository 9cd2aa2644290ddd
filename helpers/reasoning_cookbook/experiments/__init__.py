"""What each notebook runs, by name. The notebooks and `reasoning-cookbook capture` both read it from here."""

from importlib import import_module

from reasoning_cookbook.experiments.study import Experiment
from reasoning_cookbook.model.catalog import is_claude
from reasoning_cookbook.model.source import Model

__all__ = ["NAMES", "load_experiment"]

NAMES = ("plan_and_solve", "rewoo", "llm_compiler", "reflexion")


def load_experiment(name: str, model: Model) -> Experiment:
    """The experiment at the difficulty that suits `model`: Claude gets each generator's harder tier."""
    if name not in NAMES:
        raise ValueError(f"There is no experiment {name!r}. Choose from: {', '.join(NAMES)}.")
    experiment: Experiment = import_module(f"{__name__}.{name}").design(hard=is_claude(model.name))
    return experiment
