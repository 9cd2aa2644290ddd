"""Self-Refine (Madaan et al. 2023, arXiv 2303.17651): draft, critique and revise, with no outside verdict."""

import re
from collections.abc import Sequence

from reasoning_cookbook.core import Problem
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.model.source import Model
from reasoning_cookbook.paradigms.chain_of_thought import worked_turns

# %% critic
CRITIC = (
    "Check the attempt against each thing that the task asks for. Say briefly what is wrong, if anything. "
    'End with "Verdict: good" or "Verdict: revise".'
)
REVIEW = "Task: {}\n\nAttempt:\n{}"
SAMPLE_CRITIQUES = [
    REVIEW.format("Name two fruits and a colour.", "Apple, pear and plum."),
    "It has two fruits. It has no colour. Put a colour in place of plum.\nVerdict: revise",
    REVIEW.format("A box holds 6 eggs. How many are in 4 boxes?", "6 * 4 = 24\nAnswer: 24"),
    "It multiplies, as it should, and 6 * 4 is 24.\nVerdict: good",
    REVIEW.format("Jo has 15 pens and loses 4. How many are left?", "15 + 4 = 19\nAnswer: 19"),
    "Jo loses pens, but it adds them. Subtract instead.\nVerdict: revise",
    REVIEW.format("Write a question that uses the word moon.", "Is the moon full tonight?"),
    "It is a question. It has the word moon.\nVerdict: good",
]


def critique(
    question: str, drafts: Sequence[str], critiques: Sequence[str], critic: ModelHandle, max_tokens: int
) -> str:
    """The critic sees the earlier drafts, and what it said about them."""
    turns = [REVIEW.format(question, drafts[0])]
    for said, revised in zip(critiques, drafts[1:], strict=True):
        turns += [said, f"Revised attempt:\n{revised}"]
    return critic.ask([*SAMPLE_CRITIQUES, *turns], system=CRITIC, max_tokens=max_tokens, name="critic", partial_ok=True)


def is_satisfied(said: str) -> bool:
    """Only the last verdict counts. "Not good", or no verdict at all, means revise."""
    return re.findall(r"verdict\W*(\w+)", said.lower())[-1:] == ["good"]


# %% writer
REVISE = "Feedback: {}\n\nGive the whole reply again, improved, in the same form."


def write(
    problem: Problem, drafts: Sequence[str], critiques: Sequence[str], model: ModelHandle, max_tokens: int
) -> str:
    """The first draft or, with the history of drafts and critiques, the next revision."""
    turns = [*worked_turns(problem.examples), problem.question]
    for draft, said in zip(drafts, critiques, strict=True):
        turns += [draft, REVISE.format(said)]
    return model.ask(turns, max_tokens=max_tokens, name="revision" if drafts else "draft")


# %% self_refine
def self_refine(
    problem: Problem,
    model: ModelHandle,
    *,
    max_revisions: int = 3,
    critic: Model | None = None,
    use_critique: bool = True,
    max_tokens: int = 2048,
) -> str:
    """`critic` is another model from `open_model`. `use_critique=False` is the control: it drafts afresh."""
    if max_revisions < 0:
        raise ValueError(f"max_revisions must be 0 or more, not {max_revisions}.")
    drafts, critiques = [write(problem, [], [], model, max_tokens)], list[str]()
    for _ in range(max_revisions):
        critiques.append(critique(problem.question, drafts, critiques, model.using(critic), max_tokens))
        if is_satisfied(critiques[-1]):
            return drafts[-1]
        if not use_critique:
            drafts, critiques = [], []
        drafts.append(write(problem, drafts, critiques, model, max_tokens))
    return drafts[-1]
