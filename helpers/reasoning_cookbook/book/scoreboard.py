"""The start page's picture: the stored runs that measure a paradigm, and not our own set-up. Nothing is run."""

from dataclasses import replace
from itertools import pairwise

from reasoning_cookbook.book import router
from reasoning_cookbook.core import Outcome, Run
from reasoning_cookbook.evaluation.comparison import Comparison
from reasoning_cookbook.evaluation.results import load_results
from reasoning_cookbook.evaluation.runner import graded


def what_tokens_buy() -> dict[str, Comparison]:
    program = load_results("smollm3-3b/code_as_action", "word problems").only("PAL")
    mixed = router.overview("smollm2-1.7b-q8/router")
    return {
        "Word problems": with_every_chain_of_thought().only("direct", "chain-of-thought").beside(program),
        "Tasks with tools": mixed.only(
            "chain-of-thought", "ReWOO", "ReAct", "native calls", "cascade", "fitted router"
        ),
        "Python functions": load_results("smollm3-3b/reflexion", "functions"),
    }


def with_every_chain_of_thought() -> Comparison:
    """Plan-and-Solve's study, with all six draws of chain-of-thought: its own run, and the five samples of the vote."""
    alone = load_results("smollm3-3b/plan_and_solve", "word problems")
    votes = load_results("smollm3-3b/self_consistency", "word problems")["vote of 5"]
    by_task = zip(alone["chain-of-thought"], votes, strict=True)
    pooled = [run for own, vote in by_task for run in (own, *_samples_in(vote))]
    return Comparison({arm: alone[arm] for arm in alone.arms} | {"chain-of-thought": pooled})


def _samples_in(vote: Run) -> list[Run]:
    if vote.correct is None:  # It was stopped, so a call that failed is no wrong sample.
        return []
    calls = [step for step in vote.steps if step.kind == "model"]
    starts = [at for at, step in enumerate(calls) if step.name == "reasoning"]
    samples = []
    for number, (start, end) in enumerate(pairwise([*starts, len(calls)]), 1):
        last, task = calls[end - 1], replace(vote.task, sample=number)
        outcome, reply = (Outcome.CUT_OFF, None) if last.error else (Outcome.ANSWERED, last.output)
        samples.append(graded(replace(vote, steps=calls[start:end], outcome=outcome, detail="", reply=reply), task))
    return samples
