"""Reflexion and its controls, on swap puzzles."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from reasoning_cookbook.core import Checker, Problem, Task
from reasoning_cookbook.experiments.study import Experiment, Study
from reasoning_cookbook.grading import extract_answer, grade
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.paradigms.reflexion import reflexion
from reasoning_cookbook.profiles import Profile
from reasoning_cookbook.tasks import swaps

YOUR_QUESTION = "Name a five-letter word that starts with s and ends with k."


# %% self_judged
def self_judged(problem: Problem, model: ModelHandle, **options: Any) -> str:
    """Reflexion with the model itself in place of the oracle."""

    def accepts(attempt: str) -> bool:
        prompt = f"{problem.question}\n\nAn attempt:\n{attempt}\n\nIs its answer right? Reply yes or no."
        return grade(model.ask(prompt, max_tokens=model.limits.answer, name="judge", partial_ok=True), "yes")

    return reflexion(replace(problem, checker=Checker(accepts)), model, **options)


# %%
def design(profile: Profile) -> Experiment:
    hard = profile.tier == "large"
    max_tokens = 4096 if hard else 250
    full = partial(reflexion, max_tokens=max_tokens)
    arms = {
        "Reflexion (oracle)": full,
        "last attempt (oracle)": partial(full, remember="last attempt"),
        "blind retry (oracle)": partial(full, remember="nothing"),
    }
    tasks = swaps.generate(range(40), hard)
    never_satisfied = replace(tasks[0], checker=Checker(lambda reply: False))
    yours = Task(
        YOUR_QUESTION, checker=Checker(lambda reply: bool(re.search(r"\bs\w{3}k\b", extract_answer(reply) or "", re.I)))
    )
    studies = {
        "classic": Study({"Reflexion (oracle)": full}, [swaps.CLASSIC.task()]),
        "puzzles": Study(arms, tasks),
        "self-judged": Study({"self-judged": partial(self_judged, max_tokens=max_tokens)}, tasks[:10]),
        "never satisfied": Study({"Reflexion": full, "one note": partial(full, memory_size=1)}, [never_satisfied]),
        "your question": Study({"Reflexion": reflexion}, [yours]),
    }
    return Experiment(studies, max_tokens)
