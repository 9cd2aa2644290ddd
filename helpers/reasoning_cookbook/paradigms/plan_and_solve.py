"""Plan-and-Solve prompting (Wang et al. 2023, arXiv 2305.04091). The two trigger phrases are the authors'."""

from reasoning_cookbook.core import Problem
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.paradigms.chain_of_thought import reason_then_answer
from reasoning_cookbook.paradigms.guards import paradigm

# %% triggers
PS = (
    "Let's first understand the problem and devise a plan to solve the problem. "
    "Then, let's carry out the plan to solve the problem step by step."
)
PS_PLUS = (
    "Let's first understand the problem, extract relevant variables and their corresponding "
    "numerals, and devise a plan. Then, let's carry out the plan, calculate intermediate "
    "variables (pay attention to correct numeral calculation and commonsense), solve the "
    "problem step by step, and show the answer."
)
# The paper opens the model's own reply with its trigger. The API has no such prefill, so we ask for headings.
HEADINGS = 'a "Plan" heading with short steps and no sums, and then a "Solution" heading'


# %% plan_and_solve
@paradigm
def plan_and_solve(problem: Problem, model: ModelHandle, *, plus: bool = False, trigger: str | None = None) -> str:
    """The plan and its execution are one reply. `plus` chooses PS+, and `trigger` a phrase of your own."""
    asked = f'{PS_PLUS} Write a "Variables" heading, {HEADINGS}.' if plus else f"{PS} Write {HEADINGS}."
    return reason_then_answer(problem, trigger or asked, model)
