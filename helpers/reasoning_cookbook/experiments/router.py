"""Three paradigms on three families of task, for routers to choose among. Most of the calls are other notebooks'."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from reasoning_cookbook.core import Problem, Task
from reasoning_cookbook.evaluation.comparison import Comparison
from reasoning_cookbook.evaluation.reasoning import simple
from reasoning_cookbook.evaluation.runner import Paradigm
from reasoning_cookbook.evaluation.sweep import compare
from reasoning_cookbook.experiments import react as in_archipelago
from reasoning_cookbook.experiments import rewoo as in_colonies
from reasoning_cookbook.experiments import self_consistency as on_chains
from reasoning_cookbook.experiments.study import Experiment, Study
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.model.source import Model
from reasoning_cookbook.paradigms.learned_routers import cascade, fit
from reasoning_cookbook.paradigms.router import agent, router
from reasoning_cookbook.profiles import Profile
from reasoning_cookbook.tasks import colonies
from reasoning_cookbook.tools import calculator

YOUR_QUESTION = "Calculate 15% of 240."
RESEARCH = "Look up the population of Frost Haven."
TWO_PARTS = "Calculate 12 times 8, and write a one-line slogan with that number in it."


# %% routed
def routed(experiment: Experiment, model: Model) -> Comparison:
    arms, fitting = experiment.studies["fitting"].arms, experiment.compare("fitting", model)
    choose = fit({arm: fitting[arm] for arm in arms})
    captured = {"chain_of_thought": arms["chain-of-thought"], "react": arms["ReAct"]}
    routers: dict[str, Callable[..., Any]] = {
        "keyword router": partial(router, strategies=captured),
        "fitted router": lambda problem, handle: arms[choose(problem.question)](problem, handle),
        "cascade": partial(cascade, escalate=arms["ReAct"], max_tokens=experiment.max_tokens),
    }
    results = compare({**arms, **routers}, experiment.tasks("held out"), model)
    by_task = zip(*(results[arm] for arm in arms), strict=True)
    best = [min(runs, key=lambda done: (not done.correct, done.usage.tokens)) for runs in by_task]
    return results.beside(Comparison({"per-task best (oracle)": best}))


# %%
def _with_calculator(task: Task) -> Task:
    """Each line of a chain's worked example becomes a tool call too. Chain-of-thought sees the same prompt."""
    examples = []
    for example in task.examples:
        sums = [move.thought.split(" = ") for move in example.moves]
        moves = [
            replace(m, tool="calculator", argument=a, result=r) for m, (a, r) in zip(example.moves, sums, strict=True)
        ]
        examples.append(replace(example, moves=moves))
    return replace(task, tools=[calculator], examples=examples)


def design(profile: Profile) -> Experiment:
    chains = on_chains.design(profile)
    questions = in_colonies.design(profile).studies["questions"]
    archipelago = in_archipelago.design(profile).studies["archipelago"]
    families = {
        "chains": [_with_calculator(task) for task in chains.tasks("chains")],
        "colonies": questions.tasks,
        "archipelago": [task for task in archipelago.tasks if not task.sample],
    }
    tasks = [replace(task, tags=task.tags | {"family": name}) for name, own in families.items() for task in own]

    def act(problem: Problem, model: ModelHandle) -> str:
        """ReAct under the limits of the notebook that captured it."""
        is_archipelago = any(tool.name == "roads" for tool in problem.tools)
        return str((archipelago.arms["ReAct (text)"] if is_archipelago else questions.arms["ReAct"])(problem, model))

    vote = chains.studies["chains"].arms["self-consistency"]
    arms: dict[str, Paradigm] = {
        "chain-of-thought": partial(vote, k=1),
        "self-consistency": partial(vote, k=3),
        "ReAct": act,
    }
    studies = {
        "fitting": Study(arms, [task for task in tasks if task.tags["seed"] < 16]),
        "held out": Study(arms, [task for task in tasks if task.tags["seed"] >= 16]),
        "research": Study({"router": router}, [Task(RESEARCH, tools=colonies.TOOLS, examples=colonies.examples())]),
        "no tools": Study({"router": router}, [Task(RESEARCH)]),
        "modes": Study({"agent": partial(agent, max_subtasks=2), "simple": simple}, [Task(TWO_PARTS)]),
        "your question": Study({"router": router}, [Task(YOUR_QUESTION)]),
    }
    measured = Experiment(studies, chains.max_tokens, draws_on=["self_consistency", "rewoo", "react"])
    return replace(measured, measure=partial(routed, measured))
