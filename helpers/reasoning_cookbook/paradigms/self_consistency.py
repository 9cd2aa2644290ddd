"""Self-consistency (Wang et al. 2022, arXiv 2203.11171): sample several chains of thought, and vote."""

from collections import Counter
from collections.abc import Sequence

from reasoning_cookbook.branches import thread_map
from reasoning_cookbook.core import Outcome, Problem, Stop
from reasoning_cookbook.grading import normal_answer
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.paradigms.chain_of_thought import chain_of_thought, few_shot_cot


# %% sample
def sample(problem: Problem, model: ModelHandle, max_tokens: int | None) -> str:
    """One chain of thought, few-shot if there are examples. One that is cut off has no answer."""
    reason = few_shot_cot if problem.examples else chain_of_thought
    try:
        return reason(problem, model, max_tokens=max_tokens)
    except Stop as stop:
        if stop.outcome is not Outcome.CUT_OFF:
            raise
        return ""


# %% vote
def vote_of(reply: str, problem: Problem | None = None) -> str | None:
    """Given the problem, a choice's letter votes with its text, and a long answer is read whole."""
    return normal_answer(reply, problem.kind, problem.choices) if problem else normal_answer(reply)


def tally(replies: Sequence[str], problem: Problem | None = None) -> list[tuple[str, int]]:
    """Answers and their votes, most first. A tie goes to the earlier sample, and "no answer" is no vote."""
    answers = [vote_of(reply, problem) for reply in replies]
    return Counter(answer for answer in answers if answer is not None).most_common()


def is_decided(replies: Sequence[str], k: int, problem: Problem | None = None) -> bool:
    """Whether the leader would win even if every sample still to come went to its nearest rival."""
    counts = [votes for _, votes in tally(replies, problem)]
    leader = counts[0] if counts else 0
    rival = counts[1] if len(counts) > 1 else 0
    still_to_come = k - len(replies)
    return leader > rival + still_to_come


# %% self_consistency
def self_consistency(
    problem: Problem,
    model: ModelHandle,
    *,
    k: int = 9,
    stop_early: bool = False,
    workers: int = 8,
    max_tokens: int | None = None,
) -> str:
    if k < 1:
        raise ValueError(f"k must be at least 1, not {k}.")
    replies: list[str] = []
    while len(replies) < k and not is_decided(replies, k, problem):
        # No vote is decided before half of its samples are in, so those can be drawn together.
        wanted = max(k // 2 + 1 - len(replies), 1) if stop_early else k
        replies += thread_map(lambda _: sample(problem, model, max_tokens), range(wanted), workers, first=len(replies))
    votes = tally(replies, problem)
    if not votes:
        raise Stop(Outcome.NO_ANSWER, f"None of the {k} samples gave an answer.")
    winner, count = votes[0]
    model.note("tally", f"{count} of {len(replies)} samples agree on {winner}.")
    return next(reply for reply in replies if vote_of(reply, problem) == winner)
