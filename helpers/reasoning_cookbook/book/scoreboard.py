"""The start page's picture: the stored runs that measure a paradigm, and not our own set-up. Nothing is run."""

from reasoning_cookbook.book import router
from reasoning_cookbook.book.self_consistency import samples_in
from reasoning_cookbook.evaluation.comparison import Comparison
from reasoning_cookbook.evaluation.results import load_results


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
    pooled = [run for own, vote in by_task for run in (own, *samples_in(vote))]
    return Comparison({arm: alone[arm] for arm in alone.arms} | {"chain-of-thought": pooled})
