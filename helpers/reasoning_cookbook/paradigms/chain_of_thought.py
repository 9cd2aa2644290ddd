"""Zero-shot chain-of-thought (Kojima et al. 2022, arXiv 2205.11916). The trigger phrase is the paper's."""

from reasoning_cookbook.core import Problem
from reasoning_cookbook.model.handle import ModelHandle

# %% chain_of_thought
STEP_BY_STEP = "Let's think step by step."
EXTRACT = "So what is the final answer? Give it alone, with no other words."


def reason_then_answer(question: str, trigger: str, model: ModelHandle, max_tokens: int) -> str:
    """One call to reason, and a second to pull the answer out of that reasoning."""
    prompt = f"{question}\n\n{trigger}"
    reasoning = model.ask(prompt, max_tokens=max_tokens, name="reasoning")
    return model.ask([prompt, reasoning, EXTRACT], max_tokens=64, name="answer")


def chain_of_thought(problem: Problem, model: ModelHandle, *, max_tokens: int = 2048) -> str:
    return reason_then_answer(problem.question, STEP_BY_STEP, model, max_tokens)
