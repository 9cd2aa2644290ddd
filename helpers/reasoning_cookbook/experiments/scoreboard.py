"""Every paradigm's headline runs, gathered by family of task."""

from reasoning_cookbook.core import Run
from reasoning_cookbook.evaluation.comparison import Comparison
from reasoning_cookbook.experiments import load_experiment
from reasoning_cookbook.model.source import replay

# Each family's studies, as (experiment, study). They share one set of tasks.
FAMILIES = {
    "Arithmetic chains": [("chain_of_thought", "chains"), ("self_consistency", "chains")],
    "Word problems": [("plan_and_solve", "word problems")],
    "Colony questions": [("rewoo", "questions"), ("llm_compiler", "questions"), ("plan_and_execute", "questions")],
    "The archipelago": [("react", "archipelago")],
    "Swap puzzles": [("reflexion", "puzzles")],
}


def scoreboard() -> dict[str, Comparison]:
    """Always a replay: of the shipped captures, or of those that COOKBOOK_CAPTURES names."""
    families = {}
    for family, studies in FAMILIES.items():
        runs: dict[str, list[Run]] = {}
        for name, study in studies:
            model = replay(name)
            comparison = load_experiment(name, model).compare(study, model)
            runs |= {arm: comparison[arm] for arm in comparison.arms}
        families[family] = Comparison(runs)
    return families
