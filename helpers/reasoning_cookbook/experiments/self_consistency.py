"""A vote among samples of few-shot chain-of-thought, on chains of arithmetic."""

from functools import partial

from reasoning_cookbook.core import Exactly, Task
from reasoning_cookbook.experiments.study import Experiment, Study
from reasoning_cookbook.paradigms.self_consistency import self_consistency
from reasoning_cookbook.profiles import Profile
from reasoning_cookbook.tasks import chains

YOUR_QUESTION = "Start with 46. Multiply by 7. Subtract 85. What is the result?"
KS = (1, 3, 5, 7, 9)


def design(profile: Profile) -> Experiment:
    hard = profile.tier == "large"
    max_tokens = 4096 if hard else 150
    # One sample after another, so that a local server reads each question once. The replies are found alike.
    vote = partial(self_consistency, max_tokens=max_tokens, workers=8 if hard else 1)
    tasks = chains.generate(range(40), hard)
    studies = {
        "chains": Study({"self-consistency": vote}, tasks),
        "by k": Study({f"k = {k}": partial(vote, k=k) for k in KS}, tasks),
        "low cap": Study({"low cap": partial(vote, k=3, max_tokens=Exactly(20))}, [tasks[2]]),
        "your question": Study(
            {"self-consistency": partial(self_consistency, k=5)}, [Task(YOUR_QUESTION, examples=chains.examples())]
        ),
    }
    return Experiment(studies, max_tokens)
