"""ReWOO against ReAct, on questions about the colonies."""

from dataclasses import replace
from functools import partial

from reasoning_cookbook.core import Task
from reasoning_cookbook.experiments.study import Experiment, Study
from reasoning_cookbook.paradigms.react import react
from reasoning_cookbook.paradigms.rewoo import rewoo
from reasoning_cookbook.profiles import Profile
from reasoning_cookbook.tasks import colonies
from reasoning_cookbook.tools import basic_calculator

YOUR_QUESTION = "How many people would Frost Haven have if its population doubled?"


def design(profile: Profile) -> Experiment:
    hard = profile.tier == "large"
    max_tokens = 1024 if hard else 300
    arms = {"ReWOO": partial(rewoo, max_tokens=max_tokens), "ReAct": partial(react, max_tokens=max_tokens)}
    no_functions = colonies.classic([colonies.population, colonies.supplier, basic_calculator])
    studies = {
        "colonies": Study(arms, [colonies.classic()]),
        "questions": Study(arms, colonies.generate(range(40), hard)),
        "no functions": Study(arms, [no_functions]),
        "renamed": Study(arms, [replace(colonies.generate_renamed([0])[0], examples=no_functions.examples)]),
        "no examples": Study({"ReWOO": arms["ReWOO"]}, [replace(colonies.classic(), examples=())]),
        "few steps": Study({"ReAct": partial(react, max_steps=2, max_tokens=max_tokens)}, [colonies.classic()]),
        "your question": Study(
            {"ReWOO": rewoo}, [Task(YOUR_QUESTION, None, colonies.TOOLS, examples=colonies.examples())]
        ),
    }
    return Experiment(studies, max_tokens)
