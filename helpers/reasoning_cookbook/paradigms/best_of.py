"""The control for every method that searches: plain samples, until the checker accepts one."""

from reasoning_cookbook.core import Check, Outcome, Problem, Stop
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.paradigms.self_consistency import sample


# %% best_of
def best_of(problem: Problem, model: ModelHandle, *, k: int = 9, max_tokens: int | None = None) -> str:
    if problem.checker is None:
        raise ValueError("Best of k needs a checker to choose with: give the Task one.")
    if k < 1:
        raise ValueError(f"k must be at least 1, not {k}.")
    for _ in range(k):
        reply = sample(problem, model, max_tokens)
        if Check.of(problem.checker.accepts(reply)).passed:
            return reply
    raise Stop(Outcome.STEP_LIMIT, f"The checker rejected all {k} samples.", answer=reply)
