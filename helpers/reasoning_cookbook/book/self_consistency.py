"""What a vote among samples shows, and a simulation of one that needs no model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from random import Random
from statistics import fmean, mean
from typing import NamedTuple

from reasoning_cookbook.core import Outcome, Problem, Run
from reasoning_cookbook.evaluation.comparison import Comparison
from reasoning_cookbook.evaluation.runner import graded
from reasoning_cookbook.evaluation.unfinished import is_unfinished
from reasoning_cookbook.paradigms.self_consistency import tally
from reasoning_cookbook.views.canvas import (
    CHARCOAL,
    GREY,
    INDIGO,
    RED,
    SKY,
    Picture,
    legend_beside,
    new_figure,
    rule_in_percent,
)

_SIMULATED_QUESTIONS = 4_000
_WAYS_TO_SLIP = 20
_ORDERS = 200


def samples_in(vote: Run) -> list[Run]:
    """Each sample as a run of its own. A stopped vote has none, since a call that failed is no wrong sample."""
    if is_unfinished(vote):
        return []
    calls = [step for step in vote.steps if step.kind == "model"]
    starts = [at for at, step in enumerate(calls) if step.name == "reasoning"]
    samples = []
    for number, (start, end) in enumerate(pairwise([*starts, len(calls)]), 1):
        last, task = calls[end - 1], replace(vote.task, sample=number)
        outcome, reply = (Outcome.CUT_OFF, None) if last.error else (Outcome.ANSWERED, last.output)
        samples.append(graded(replace(vote, steps=calls[start:end], outcome=outcome, detail="", reply=reply), task))
    return samples


def samples_of(vote: Run) -> list[str]:
    """Each sample's reply, or "" if it was cut off."""
    return [sample.reply or "" for sample in samples_in(vote)]


def marks_of(vote: Run) -> list[bool]:
    return [bool(sample.correct) for sample in samples_in(vote)]


def with_every_sample(results: Comparison, vote: str) -> Comparison:
    """That arm, beside all the samples that it drew, as the arm "one sample"."""
    samples = [sample for run in results[vote] for sample in samples_in(run)]
    return results.only(vote).beside(Comparison({"one sample": samples}))


def vote_share(run: Run, tally: Callable[..., list[tuple[str, int]]] = tally) -> float:
    """The winner's share of all samples, those without an answer included. The notebook gives its own `tally`."""
    samples = samples_of(run)
    problem = Problem(run.task.question, kind=run.task.kind, choices=run.task.choices)
    return max((votes / len(samples) for _, votes in tally(samples, problem)), default=0.0)


Answers = Sequence[str | None]


def in_many_orders(
    runs: Sequence[Run], rule: Callable[[Answers], tuple[int, str | None]], vote_of: Callable[[str], str | None]
) -> tuple[float, float]:
    """The mean samples drawn, and the share of runs right. A `rule` gives how many answers it read, and its choice."""
    drawn, right = [], []
    for run in runs:
        samples = samples_in(run)
        answers = [vote_of(sample.reply or "") for sample in samples]
        right_answers = {answer for answer, sample in zip(answers, samples, strict=True) if sample.correct}
        for count, answer in map(rule, _orders(answers)):
            drawn.append(count)
            right.append(answer in right_answers)
    return fmean(drawn), fmean(right)


def _orders(answers: Answers) -> list[Answers]:
    rng = Random(0)
    return [rng.sample(answers, len(answers)) for _ in range(_ORDERS)]


class SimulatedVote(NamedTuple):
    independent: list[float]
    copies: list[float]
    wrong_mode: list[float]


def simulate_vote(ks: Sequence[int], steps: int, step_accuracy: float, trap: float) -> SimulatedVote:
    """The share of questions that a vote of each size gets right, under three conditions.

    A path is right if all its steps are. A wrong path ends at one of 20 wrong answers for each step that could
    be its first slip. With a wrong mode, a share `trap` of the paths misread the question and agree on one answer.
    """
    import numpy as np

    if not ks or min(ks) < 1 or steps < 1 or not (0 <= step_accuracy <= 1 and 0 <= trap <= 1):
        raise ValueError("Give at least one sample and one step, and chances between 0 and 1.")
    random, shape = np.random.RandomState(0), (_SIMULATED_QUESTIONS, max(ks))
    slips = random.random_sample((*shape, steps)) >= step_accuracy
    wrong = 2 + slips.argmax(axis=2) * _WAYS_TO_SLIP + random.randint(_WAYS_TO_SLIP, size=shape)
    answers = np.where(slips.any(axis=2), wrong, 0)  # 0 is the right answer, and 1 the trap's.
    trapped = np.where(random.random_sample(shape) < trap, 1, answers)

    def right(samples: np.ndarray) -> list[float]:
        agreeing = samples[:, :, None] == samples[:, None, :]
        # argmax takes the earliest of the tied samples, as the real vote does.
        winners = [samples[np.arange(len(samples)), agreeing[:, :k, :k].sum(axis=2).argmax(axis=1)] for k in ks]
        return [float(np.mean(winner == 0)) for winner in winners]

    return SimulatedVote(right(answers), right(np.repeat(answers[:, :1], max(ks), axis=1)), right(trapped))


def vote_and_ceiling(comparison: Comparison) -> Picture:
    """The comparison has an arm "vote of k" for each k from 1 up, and all share their samples."""
    ks = range(1, len(comparison.arms) + 1)
    votes = comparison.table.loc[[f"vote of {k}" for k in ks]]
    marks = [marks_of(run) for run in comparison.findings.counted[f"vote of {ks[-1]}"]]
    any_right = [mean(any(own[:k]) for own in marks) for k in ks]
    one_sample = mean(sum(own) / ks[-1] for own in marks)
    lines = {
        "any sample is right (oracle)": (any_right, CHARCOAL, "^:"),
        "the vote, with 95% interval": (list(votes.accuracy), INDIGO, "o-"),
        "one sample, on average": ([one_sample] * len(ks), SKY, "--"),
    }
    title = f"A vote of k samples, on {len(marks)} tasks"
    figure, (panel,) = new_figure(title, comparison.source, height=3.6)
    panel.fill_between(ks, votes.low, votes.high, color=INDIGO, alpha=0.1, linewidth=0)
    for label, (shares, colour, style) in lines.items():
        panel.plot(ks, shares, style, color=colour, label=label)
    panel.set(xlabel="samples, k", ylabel="right", xticks=ks, ylim=(0, 1.02))
    rule_in_percent(panel)
    legend_beside(panel)
    data = [f"{label}: {', '.join(f'{share:.1%}' for share in shares)}" for label, (shares, *_) in lines.items()]
    return Picture(figure, "\n".join([title, *data]))


def simulated_curves(ks: Sequence[int], simulated: SimulatedVote, settings: str) -> Picture:
    title = "When a vote helps, and when it cannot"
    figure, (panel,) = new_figure(title, f"simulated, with no model: {settings}")
    lines = {
        "independent paths": (simulated.independent, INDIGO, "-"),
        "k copies of one path": (simulated.copies, GREY, "--"),
        "a wrong mode": (simulated.wrong_mode, RED, "-."),
    }
    for label, (shares, colour, style) in lines.items():
        panel.plot(ks, shares, style, color=colour, label=label)
    panel.set(xlabel="samples, k", ylabel="votes that are right", ylim=(0, 1.02), xlim=(min(ks), max(ks)))
    rule_in_percent(panel)
    legend_beside(panel)
    data = "; ".join(f"{label} {shares[0]:.0%} to {shares[-1]:.0%}" for label, (shares, *_) in lines.items())
    return Picture(figure, f"{title}, from k = {ks[0]} to {ks[-1]} (simulated): {data}")
