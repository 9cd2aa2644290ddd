"""The control for every paradigm: the question, and no room to reason."""

from reasoning_cookbook.core import Problem
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.paradigms.asking import answer_form, answer_limit

# %% direct
ANSWER_ONLY = "Answer with {} and nothing else."


def direct(problem: Problem, model: ModelHandle, *, max_tokens: int | None = None) -> str:
    instruction = ANSWER_ONLY.format(answer_form(problem.kind))  # such as "a single number or name"
    limit = answer_limit(problem.kind, model) if max_tokens is None else max_tokens
    return model.ask(f"{problem.question}\n\n{instruction}", max_tokens=limit, name="answer")


# %% few_shot_direct
def few_shot_direct(problem: Problem, model: ModelHandle, *, max_tokens: int | None = None) -> str:
    """The worked examples' questions and answers, without their working."""
    turns = [turn for example in problem.examples for turn in (example.question, f"Answer: {example.answer}")]
    instruction = ANSWER_ONLY.format(answer_form(problem.kind))
    limit = answer_limit(problem.kind, model) if max_tokens is None else max_tokens
    return model.ask([*turns, problem.question], system=instruction, max_tokens=limit, name="answer")
