"""The control for every paradigm: the question, and no room to reason."""

from reasoning_cookbook.core import Problem
from reasoning_cookbook.model.handle import ModelHandle

# %% direct
ANSWER_ONLY = "Answer with a single number or name and nothing else."


def direct(problem: Problem, model: ModelHandle, *, max_tokens: int = 32) -> str:
    return model.ask(f"{problem.question}\n\n{ANSWER_ONLY}", max_tokens=max_tokens, name="answer")


# %% few_shot_direct
def few_shot_direct(problem: Problem, model: ModelHandle, *, max_tokens: int = 32) -> str:
    """The worked examples' questions and answers, without their working."""
    turns = [turn for example in problem.examples for turn in (example.question, f"Answer: {example.answer}")]
    return model.ask([*turns, problem.question], system=ANSWER_ONLY, max_tokens=max_tokens, name="answer")
