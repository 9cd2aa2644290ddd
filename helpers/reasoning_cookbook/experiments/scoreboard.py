"""Every paradigm's headline runs, by family of task. They are always replayed, so they cost nothing."""

from collections.abc import Iterable, Sequence

from reasoning_cookbook.evaluation.comparison import Comparison
from reasoning_cookbook.evaluation.sweep import compare
from reasoning_cookbook.experiments import SHIPPED, load_experiment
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

# The two sets of tasks that several notebooks share, with the arms that are drawn from each (experiment, study).
_SHARED_TASKS = {
    "Word problems": {
        ("plan_and_solve", "word problems"): ["direct", "chain-of-thought", "Plan-and-Solve", "PS+"],
        ("self_consistency", "word problems"): ["vote of 5"],
        ("code_as_action", "word problems"): ["PAL"],
        ("thinking", "word problems"): ["thinking off", "thinking (low)", "thinking (medium)", "thinking (high)"],
    },
    "Colony questions": {
        ("rewoo", "questions"): ["ReWOO", "ReAct"],
        ("rewoo", "native"): ["native calls"],
        ("llm_compiler", "questions"): ["LLM Compiler"],
        ("code_as_action", "colonies"): ["code as action"],
    },
}


def scoreboard() -> dict[str, Comparison]:
    """Every family, on SmolLM2."""
    return {family: _joined(_replay(name, study) for name, study in studies) for family, studies in FAMILIES.items()}


def what_tokens_buy() -> dict[str, Comparison]:
    """The start page's picture, on the models that the notebooks replay."""
    return {
        family: _joined(_replay_arms(name, study, arms) for (name, study), arms in studies.items())
        for family, studies in _SHARED_TASKS.items()
    }


def _replay(name: str, study: str) -> Comparison:
    model = replay(name)
    return load_experiment(name, model).compare(study, model)


def _replay_arms(name: str, study: str, arms: Sequence[str]) -> Comparison:
    model = replay(SHIPPED[name])
    design = load_experiment(name, model).studies[study]
    return compare({arm: design.arms[arm] for arm in arms}, design.tasks, model)


def _joined(parts: Iterable[Comparison]) -> Comparison:
    return Comparison({arm: part[arm] for part in parts for arm in part.arms})
