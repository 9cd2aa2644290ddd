"""The start page's picture: every paradigm, on each family of tasks that it ran. It is drawn from stored runs."""

from reasoning_cookbook.book import router
from reasoning_cookbook.book.self_consistency import samples_in, with_every_sample
from reasoning_cookbook.evaluation.comparison import Comparison
from reasoning_cookbook.evaluation.results import load_results


def what_tokens_buy() -> dict[str, Comparison]:
    mixed = router.overview("smollm3-3b/router")
    return {
        "Long sums": _long_sums(),
        "Stories with traps": _traps(),
        "Look-ups and arithmetic": _colonies(),
        "Chains of look-ups": _chains(mixed),
        "Constrained writing": _writing(),
        "Python functions": _study("reflexion", "functions"),
        "Vouchers to spend exactly": _vouchers(),
        "Three families, mixed": mixed.only("ReAct", "ReWOO", "code as action", "cascade", "fitted router"),
    }


def _study(chapter: str, title: str) -> Comparison:
    return load_results(f"smollm3-3b/{chapter}", title)


def _renamed(results: Comparison, arm: str, name: str) -> Comparison:
    return Comparison({name: results[arm]})


def _long_sums() -> Comparison:
    votes = with_every_sample(_study("self_consistency", "long sums"), "vote of 9")
    return _renamed(_study("chain_of_thought", "long sums"), "direct (few-shot)", "direct").beside(
        _renamed(votes, "one sample", "chain-of-thought"),
        votes.only("vote of 9"),
        _study("code_as_action", "long sums").only("PAL"),
    )


def _traps() -> Comparison:
    return (
        with_every_chain_of_thought()
        .only("direct", "chain-of-thought", "Plan-and-Solve")
        .beside(
            _study("self_consistency", "word problems").only("vote of 5"),
            _study("code_as_action", "word problems").only("PAL"),
            _study("thinking", "word problems").only("thinking (high)"),
        )
    )


def _colonies() -> Comparison:
    coded = _study("code_as_action", "colonies").only("code as action")
    return _study("rewoo", "questions").beside(_study("llm_compiler", "questions"), coded)


def _chains(mixed: Comparison) -> Comparison:
    routed = mixed.where(family="look-up chains").only("ReWOO", "ReAct", "code as action")
    loops = _study("react", "chains")
    return loops.only("no tools").beside(
        routed,
        _renamed(loops, "ReAct (native)", "native calls"),
        _study("plan_and_execute", "chains").only("plan-and-execute"),
    )


def _writing() -> Comparison:
    by_critic = _study("self_refine", "both").where(kind="writing")
    return by_critic.beside(_study("self_refine", "checked by code").only("best of 3"))


def _vouchers() -> Comparison:
    acted = _study("lats", "vouchers").only("blind retry", "LATS")
    return (
        _study("tree_of_thoughts", "vouchers").only("chain-of-thought", "best of k", "Tree of Thoughts").beside(acted)
    )


def with_every_chain_of_thought() -> Comparison:
    """Plan-and-Solve's study, with all six draws of chain-of-thought: its own run, and the five samples of the vote."""
    alone = _study("plan_and_solve", "word problems")
    votes = _study("self_consistency", "word problems")["vote of 5"]
    by_task = zip(alone["chain-of-thought"], votes, strict=True)
    pooled = [run for own, vote in by_task for run in (own, *samples_in(vote))]
    return Comparison({arm: alone[arm] for arm in alone.arms} | {"chain-of-thought": pooled})
