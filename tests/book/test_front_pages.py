"""Every figure in the README's table and on the start page, worked out from stored runs."""

import re
from pathlib import Path

import nbformat

from reasoning_cookbook import load_results
from reasoning_cookbook.book import published_runs, router
from reasoning_cookbook.book.chapters import chapters
from reasoning_cookbook.book.llm_compiler import joiner_seconds, recorded_timelines, typical
from reasoning_cookbook.book.reflexion import solved_by_trial
from reasoning_cookbook.book.scoreboard import what_tokens_buy, with_every_chain_of_thought
from reasoning_cookbook.book.self_consistency import marks_of

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text("utf-8")
SHOWN = dict(re.findall(r"(?m)^\| \[.*?\]\(notebooks/\d\d_(\w+)\.ipynb\) \|.*\| (.*) \|$", README))


def study(chapter, title):
    return load_results(chapters()[chapter].capture, title)


def figures():
    chains = study("chain_of_thought", "chains")
    direct, stepwise = (
        [done.correct for done in chains[arm] if done.task.tags["steps"] > 1]
        for arm in ("direct (few-shot)", "chain-of-thought (few-shot)")
    )
    islands, keys = study("react", "chains").table, study("reflexion", "keys")
    blind, reflected = (solved_by_trial(keys[arm], 3) for arm in keys.arms)
    joiner = joiner_seconds(typical(study("llm_compiler", "classic").runs))
    timed = {t.mode: t.seconds for t in recorded_timelines(chapters()["llm_compiler"].capture) if t.delay == 2}
    drafts = study("self_refine", "both").table
    drafted, refined, redrafted = drafts.correct
    routed = router.overview(chapters()["router"].capture)
    best_single = study("router", "one paradigm").table.correct.idxmax()
    saved = round(100 * (1 - routed.cost("fitted router") / routed.cost(best_single)))
    shop, code = study("your_own_tasks", "own tasks").table, published_runs.humaneval()
    colonies, sums = study("rewoo", "questions"), study("code_as_action", "long sums").table
    ahead, looped, _ = colonies.table.correct
    planned = with_every_chain_of_thought().table
    spoiled = study("plan_and_execute", "spoiled").table
    votes = study("self_consistency", "long sums")["vote of 9"]
    searched = study("tree_of_thoughts", "vouchers").table
    assert searched.correct["best of k"] == searched.correct["random values"]
    desk = study("your_own_agent", "tickets").beside(study("your_own_agent", "guarded")).table
    acted = study("lats", "vouchers").table
    efforts = study("thinking", "word problems").table
    return {
        "chain_of_thought": [len(direct), sum(direct), sum(stepwise)],
        "self_consistency": [len(votes), sum(sum(marks_of(done)) for done in votes) / 9, sum(d.correct for d in votes)],
        "plan_and_solve": [planned.correct["Plan-and-Solve"], 40, 40 * planned.accuracy["chain-of-thought"]],
        "react": [islands.correct["no tools"], islands.runs["no tools"], islands.correct["ReAct (text)"]],
        "rewoo": [ahead, len(colonies["ReWOO"]), looped, round(colonies.cost("ReAct") / colonies.cost("ReWOO"), 1)],
        "plan_and_execute": [spoiled.runs["ReAct"], spoiled.correct["plan-and-execute"], spoiled.correct["ReAct"]],
        "code_as_action": [sums.correct["chain-of-thought"], sums.runs["PAL"], sums.correct["PAL"]],
        "llm_compiler": [2, *(round(timed[mode] + joiner, 1) for mode in ("sequential", "streamed"))],
        "reflexion": [blind[0], keys.rows[0]["runs"], blind[2], reflected[2]],
        "self_refine": [drafted, drafts.runs["first draft"], refined, redrafted],
        "tree_of_thoughts": [searched.correct["Tree of Thoughts"], 20, searched.correct["best of k"]],
        "lats": [acted.correct["LATS"], acted.runs["LATS"], acted.correct["blind retry"]],
        "thinking": [efforts.correct["thinking off"], efforts.runs["thinking off"], efforts.correct["thinking (high)"]],
        "router": [routed.table.correct[best_single], 120, routed.table.correct["fitted router"], saved],
        "your_own_tasks": [shop.correct["plan only"], shop.runs["plan only"], shop.correct["ReWOO"]],
        "your_own_agent": [desk.correct["my agent"], desk.runs["my agent"], desk.correct["my agent, guarded"]],
        "large_models": [
            *(round(100 * code.accuracy(arm).value, 1) for arm in ("retry", published_runs.LATS)),
            round(code.usd(published_runs.LATS) / code.usd("retry")),
        ],
    }


def test_the_readmes_table_has_these_figures_and_no_other():
    stated = {name: [float(figure) for figure in re.findall(r"\d+(?:\.\d+)?", cell)] for name, cell in SHOWN.items()}
    assert len(stated) == len(list(ROOT.glob("notebooks/*.ipynb")))
    assert {name: own for name, own in stated.items() if own} == figures()


def test_the_picture_has_every_paradigm_on_the_one_model():
    families = what_tokens_buy().values()
    assert {each.source for each in families} == {"captured: smollm3-3b"}
    drawn = {arm for each in families for arm in each.arms}
    assert drawn >= {
        *("chain-of-thought", "vote of 9", "Plan-and-Solve", "thinking (high)", "ReAct", "ReWOO", "LLM Compiler"),
        *("plan-and-execute", "code as action", "Reflexion", "Self-Refine", "Tree of Thoughts", "LATS"),
        *("fitted router", "cascade"),
    }


def test_what_both_say_of_the_picture():
    sums, traps, colonies, chains, writing, functions, vouchers, mixed = what_tokens_buy().values()

    def leads(results, arm, *others):
        return [results.difference(arm, other).low > 0 for other in others]

    def dearer(results, arm, other):
        return results.cost_per_run(arm) / results.cost_per_run(other)

    assert all([*leads(sums, "chain-of-thought", "direct"), *leads(sums, "vote of 9", "chain-of-thought")])
    assert all(leads(sums, "PAL", "vote of 9", "chain-of-thought")) and dearer(sums, "vote of 9", "PAL") > 6
    assert not any(leads(traps, arm, "chain-of-thought")[0] for arm in ("vote of 5", "Plan-and-Solve", "PAL"))
    assert traps.table.accuracy.idxmax() == "thinking (high)"
    assert all(dearer(colonies, "ReAct", arm) > 3 for arm in ("ReWOO", "LLM Compiler", "code as action"))
    with_tools = chains.arms[1:]
    assert not any(any(leads(chains, arm, *set(with_tools) - {arm})) for arm in with_tools)
    assert all(dearer(chains, loop, "ReWOO") > 3 for loop in with_tools[1:])
    assert not any(leads(writing, "Self-Refine", "redrafting"))
    assert writing.table.correct.idxmax() == "best of 3" and all(leads(writing, "best of 3", "Self-Refine"))
    assert functions.table.correct["test output alone"] == functions.table.correct["Reflexion"] - 1
    assert all(leads(vouchers, "Tree of Thoughts", "best of k")) and not any(leads(vouchers, "LATS", "blind retry"))
    assert mixed.table.correct.idxmax() == "fitted router"
    assert round(dearer(mixed, "code as action", "fitted router")) == 2


def test_the_picture_pools_every_draw_of_chain_of_thought():
    pooled = with_every_chain_of_thought().only("chain-of-thought")
    votes = study("self_consistency", "word problems")["vote of 5"]
    alone = study("plan_and_solve", "word problems")["chain-of-thought"]
    marks = [[own.correct, *marks_of(vote)] for own, vote in zip(alone, votes, strict=True)]
    assert [done.correct for done in pooled.runs] == [mark for own in marks for mark in own] and len(marks[0]) == 6
    assert sum(done.usage.tokens for done in pooled.runs) == sum(done.usage.tokens for done in [*alone, *votes])


def test_the_start_pages_one_question():
    cells = nbformat.read(ROOT / "notebooks" / "00_start_here.ipynb", as_version=4).cells
    colonies = study("router", "one paradigm").where(family="colonies")
    at = next(at for at, done in enumerate(colonies["ReAct"]) if done.task.tags["steps"] >= 4)
    chain, react, rewoo = (colonies[arm][at] for arm in ("chain-of-thought", "ReAct", "ReWOO"))
    totals = "ReAct gets {ReAct} right and ReWOO {ReWOO}.".format(**colonies.table.correct)
    assert any(f"The answer is {rewoo.task.answer}." in cell.source and totals in cell.source for cell in cells)
    assert not chain.correct and all(step.kind != "tool" for step in chain.steps)
    assert not react.correct and len(react.named("population")) == 2
    assert not any("+" in step.input["expression"] for step in react.named("calculator"))
    assert rewoo.correct and rewoo.usage.calls == 2 and sum(step.kind == "tool" for step in rewoo.steps) == 5
    assert round(react.usage.tokens / rewoo.usage.tokens) == 5
