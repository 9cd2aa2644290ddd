"""Three zero-shot triggers and a direct answer, on word problems."""

from functools import partial

from reasoning_cookbook.core import Exactly, Task
from reasoning_cookbook.experiments.study import Experiment, Study, five_times, reply_limit
from reasoning_cookbook.paradigms.chain_of_thought import chain_of_thought
from reasoning_cookbook.paradigms.direct import direct
from reasoning_cookbook.paradigms.plan_and_solve import plan_and_solve
from reasoning_cookbook.profiles import Profile
from reasoning_cookbook.tasks import word_problems

YOUR_QUESTION = "A tank holds 90 litres. A third is drained, then 12 litres are added. How many litres are in it?"
PLAN_ONLY = "Let's devise a short plan to solve the problem, without carrying it out."


def design(profile: Profile) -> Experiment:
    max_tokens = reply_limit(profile, if_small=700)
    triggers = {
        "chain-of-thought": partial(chain_of_thought, max_tokens=max_tokens),
        "Plan-and-Solve": partial(plan_and_solve, max_tokens=max_tokens),
        "PS+": partial(plan_and_solve, plus=True, max_tokens=max_tokens),
    }
    broken = {
        "low cap": partial(plan_and_solve, plus=True, max_tokens=Exactly(120)),
        "plan only": partial(plan_and_solve, trigger=PLAN_ONLY, max_tokens=max_tokens),
    }
    tasks = word_problems.for_tier(range(40), profile.tier)
    bakery = word_problems.plain_bakery() if profile.tier == "medium" else word_problems.bakery()
    studies = {
        "classic": Study({"direct": direct, **triggers}, five_times(word_problems.plain_bakery())),
        "bakery": Study({"direct": direct, **triggers, **broken}, [bakery]),
        "word problems": Study({"direct": direct, **triggers}, tasks),
        "your question": Study({"PS+": partial(plan_and_solve, plus=True)}, [Task(YOUR_QUESTION)]),
    }
    return Experiment(studies, max_tokens)
