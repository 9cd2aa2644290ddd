"""Every paradigm's headline runs, by family of task. They are always replayed, so they cost nothing."""

from reasoning_cookbook.core import Run
from reasoning_cookbook.evaluation.comparison import Comparison
from reasoning_cookbook.experiments import load_experiment
from reasoning_cookbook.model.source import replay

# Each family's studies, as (experiment, study). They share one set of tasks.
FAMILIES = {
    "Arithmetic chains": [("chain_of_thought", "chains"), ("self_consistency", "chains")],
    "Word problems": [("plan_and_solve", "word problems")],
    "Colony questions": [("rewoo", "questions"), ("llm_compiler", "questions"), ("plan_and_execute", "questions")],
    "The archipelago": [("react", "archipelago"), ("thinking", "levels")],
    "Swap puzzles": [("reflexion", "puzzles")],
    "Writing and word problems": [("self_refine", "both")],
    "The Game of 24": [("tree_of_thoughts", "puzzles")],
    "The Game of 24, by tool": [("lats", "puzzles")],
}


def scoreboard() -> dict[str, Comparison]:
    families = {}
    for family, studies in FAMILIES.items():
        runs: dict[str, list[Run]] = {}
        for name, study in studies:
            model = replay(name)
            comparison = load_experiment(name, model).compare(study, model)
            runs |= {arm: comparison[arm] for arm in comparison.arms}
        families[family] = Comparison(runs)
    return families
