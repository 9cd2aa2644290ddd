"""Adaptive thinking against prompted reasoning on Claude, or thinking budgets as an analogue on any other model."""

from functools import partial

from reasoning_cookbook.core import Exactly, Task
from reasoning_cookbook.evaluation.runner import Paradigm
from reasoning_cookbook.experiments.react import limits
from reasoning_cookbook.experiments.study import Experiment, Study
from reasoning_cookbook.paradigms.plan_and_execute import plan_and_execute
from reasoning_cookbook.paradigms.react import react
from reasoning_cookbook.paradigms.thinking import think_within_budget, thinking
from reasoning_cookbook.paradigms.tool_loop import tool_loop
from reasoning_cookbook.profiles import Profile
from reasoning_cookbook.tasks.archipelago import easy, task_set
from reasoning_cookbook.tasks.archipelago.tools import WORLD_TOOLS

YOUR_QUESTION = "In which year was the captain of Sea Comet born?"
EFFORTS = ("low", "medium", "high", "xhigh")
BUDGETS = (4, 12, 48)


def design(profile: Profile) -> Experiment:
    hard = profile.tier == "large"
    shared, tasks = limits(hard), task_set(hard)
    arms: dict[str, Paradigm]
    if hard:
        think = partial(thinking, max_steps=shared["max_steps"])
        arms = {
            "plain loop": partial(tool_loop, **shared),
            "ReAct (native)": partial(tool_loop, thoughts=True, **shared),
            "plan-and-execute": partial(plan_and_execute, executor=tool_loop, **shared),
        } | {f"thinking ({effort})": partial(think, effort=effort) for effort in EFFORTS}
        low_cap, yours = partial(think, effort=EFFORTS[-1], max_tokens=Exactly(200)), partial(thinking)
    else:
        budgeted = partial(think_within_budget, **shared)
        arms = {"act-only": partial(react, thoughts=False, **shared)}
        arms |= {f"thinking ({budget} tokens)": partial(budgeted, budget=budget) for budget in BUDGETS}
        low_cap = partial(budgeted, budget=BUDGETS[-1], max_tokens=Exactly(3))
        yours = partial(think_within_budget, budget=BUDGETS[-1])
    studies = {
        "levels": Study(arms, tasks),
        "low cap": Study({"low cap": low_cap}, tasks[:1]),
        "your question": Study(
            {"thinking": yours},
            [Task(YOUR_QUESTION, tools=WORLD_TOOLS, examples=() if hard else easy.examples("chain"))],
        ),
    }
    return Experiment(studies, shared["max_tokens"], draws_on=["react"])
