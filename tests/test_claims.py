"""What the prose says of the shipped captures, worked out from those captures."""

from pathlib import Path

import nbformat

from reasoning_cookbook import grade, open_model
from reasoning_cookbook.analysis.acting import at_step_limit
from reasoning_cookbook.analysis.caching import SCOPES, dollars_a_run
from reasoning_cookbook.analysis.timelines import MODES
from reasoning_cookbook.analysis.trials import solved_by_trial
from reasoning_cookbook.analysis.voting import samples_of, vote_share
from reasoning_cookbook.experiments import load_experiment
from reasoning_cookbook.experiments.forecast_errors import forecast_errors
from reasoning_cookbook.experiments.llm_compiler import timelines
from reasoning_cookbook.experiments.router import routed
from reasoning_cookbook.experiments.scoreboard import scoreboard

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text("utf-8")


class Shipped:
    def __init__(self, notebook):
        self.model = open_model(capture=notebook[3:])
        self.experiment = load_experiment(notebook[3:], self.model)
        cells = nbformat.read(ROOT / "notebooks" / f"{notebook}.ipynb", as_version=4).cells
        self.prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
        # nbval holds these to the captures.
        self.outputs = [out.get("text") or out.data["text/plain"] for cell in cells for out in cell.get("outputs", [])]

    def study(self, name):
        return self.experiment.compare(name, self.model)

    def rows(self, column):
        table = next(text for text in self.outputs if f"| {column} |" in text.replace("\n", " |\n"))
        return [line.split(" | ") for line in table.splitlines()[2:]]


def test_chain_of_thought():
    shipped = Shipped("01_chain_of_thought")
    results = shipped.study("chains")
    direct, shown, zero_shot, few_shot = (results[arm] for arm in results.arms)

    def right(runs, deep=True):
        return sum(done.correct for done in runs if (done.task.tags["steps"] > 1) == deep)

    headline = (
        f"step: {right(direct + shown)} of 32. On those same questions, asking for the steps got {right(zero_shot)}"
    )
    assert headline in shipped.prose and headline in README
    *_, zero, few = results.rows
    assert f"{zero['correct']} against {few['correct']}" in shipped.prose
    assert f"wrote {zero['output_tokens'] / few['output_tokens']:.1f} times" in shipped.prose
    assert f"missed {8 - right(zero_shot, deep=False)} of the 8" in shipped.prose
    budgets = shipped.study("budgets")
    assert [max(done.task.tags["steps"] for done in budgets[arm] if done.correct) for arm in budgets.arms] == [1, 2, 4]
    assert all(done.answer in done.steps[0].output for done in budgets.runs if done.correct)
    assert [(row[1], row[2] == row[3]) for row in shipped.rows("first number")[2:]] == [("0", True)] * 2
    short = [done.reply.count("=") < done.task.tags["steps"] for done in few_shot if not done.correct]
    assert short[0] and f"{sum(short)} of few-shot's {len(short)} misses" in shipped.prose
    assert [done.task.tags["steps"] for done in shipped.study("filler").runs if done.correct] == [1, 1]


def test_self_consistency():
    shipped = Shipped("02_self_consistency")
    results = shipped.study("by k")
    one, nine = results.table.correct[["k = 1", "k = 9"]]
    assert all(f"got {nine} of 40 right, against {one} for one" in text for text in (shipped.prose, README))
    votes = results["k = 9"]
    assert f"On {sum(len(set(samples_of(done))) == 1 for done in votes)} of 40 tasks" in shipped.prose
    split, agreed = ([done.correct for done in votes if (vote_share(done) > 0.8) == side] for side in (False, True))
    assert f"only {sum(split)} of those {len(split)}" in shipped.prose
    assert f"{agreed.count(False)} of the {len(agreed)} near-unanimous" in shipped.prose
    wrong = [done for done in votes if not done.correct]
    hopeless = sum(not any(grade(reply, done.task.answer) for reply in samples_of(done)) for done in wrong)
    assert f"In {hopeless} of the {len(wrong)} wrong votes" in shipped.prose


def test_plan_and_solve():
    shipped = Shipped("03_plan_and_solve")
    results, bakery = shipped.study("word problems"), shipped.study("bakery")
    scores = "a direct answer got {} right, chain-of-thought {}, Plan-and-Solve {} and PS+ {}"
    assert scores.format(*results.table.correct) in shipped.prose
    assert scores.format(*results.table.correct) in README
    tokens = results.table.tokens_per_run
    assert f"PS+ spent {tokens['PS+'] / tokens['chain-of-thought'] - 1:.0%} more tokens" in shipped.prose
    assert not any(done.correct for done in bakery.runs)
    assert f"the {bakery['chain-of-thought'][0].answer} stale loaves" in shipped.prose
    wrong, slipped = (sum(int(row[at]) for row in shipped.rows("with a wrong sum")) for at in (1, 2))
    assert f"only {slipped} of the {wrong} wrong runs" in shipped.prose
    assert "= $96." in next(done for done in results["PS+"] if not done.correct).steps[0].output
    assert "one call gets 15 right against 14" in shipped.prose
    assert any("PS+ 14/40, PS+, one call 15/40" in text for text in shipped.outputs)


def test_react():
    shipped = Shipped("04_react")
    results = shipped.study("archipelago")
    scores = "got {} right without tools, {} with tools but no written thoughts, {} with ReAct in text, and {} with"
    assert all(scores.format(*results.table.correct) in text for text in (shipped.prose, README))
    assert f"used {results.cost('ReAct (native)') / results.cost('ReAct (text)'):.1f} times" in shipped.prose
    assert [row[2] for row in shipped.rows("lucky")] == ["2", "0", "0", "1"]
    four, five, six = (at_step_limit(results["ReAct (text)"], limit) for limit in (4, 5, 6))
    assert four.right < five.right == six.right and f"The {five.stopped} runs that went on" in shipped.prose
    assert max(done.task.tags["steps"] for done in results.runs) == 5
    blind = [done for done in shipped.study("blind").runs if done.answer]
    assert f"{len(blind)} of the 10 runs still state" in shipped.prose and not any(done.correct for done in blind)
    assert sum(done.answer in [example.answer for example in done.task.examples] for done in blind) == 2
    guarded, free = shipped.study("empty").rows
    assert (
        f"after {guarded['calls'] / 10} calls on average, where the step limit takes {free['calls'] // 10},"
        in shipped.prose
    )
    assert f"saves {1 - guarded['tokens_per_run'] / free['tokens_per_run']:.0%}" in shipped.prose
    assert shipped.study("no tool needed").runs[0].usage.calls == 1
    (handbook,) = shipped.study("handbook").runs
    assert "30 days" in handbook.named("search")[0].output and not handbook.correct


def test_rewoo():
    shipped = Shipped("05_rewoo")
    results, colonies = shipped.study("questions"), shipped.study("colonies").table.tokens_per_run
    tokens, right = results.table.tokens_per_run, results.table.correct
    ratio = f"ReAct used {tokens['ReAct'] / tokens['ReWOO']:.1f} times as many tokens"
    assert ratio in shipped.prose and ratio in README
    assert f"got {right['ReAct']} of 40 questions right against ReWOO's {right['ReWOO']}" in shipped.prose
    assert f"ReAct spent {colonies['ReAct']:,.0f} tokens and ReWOO {colonies['ReWOO']:,.0f}" in shipped.prose

    def tokens_at(arm, steps):
        return sum(done.usage.tokens for done in results[arm] if done.task.tags["steps"] == steps)

    two, six = (tokens_at("ReAct", steps) / tokens_at("ReWOO", steps) for steps in (2, 6))
    assert f"from {two:.1f} at two steps to {six:.1f} at six" in shipped.prose
    none, own, warm = (dollars_a_run(results["ReAct"], s) / dollars_a_run(results["ReWOO"], s) for s in SCOPES)
    assert (
        f"{none:.1f} with no cache, {own:.1f} when each run caches its own transcript, and {warm:.1f}" in shipped.prose
    )
    assert f"only {warm:.1f} times as much" in README
    stuck = shipped.study("no functions")["ReWOO"][0]
    assert "round()" in stuck.named("calculator")[-1].error and f'"{stuck.answer}"' in shipped.prose
    assert list(shipped.study("renamed").table.correct) == [0, 1]
    assert shipped.study("no examples").runs[0].detail.startswith("unknown tool")


def test_llm_compiler():
    shipped = Shipped("06_llm_compiler")
    showcase = shipped.study("colonies").runs[-1]
    recorded = {(t.delay, t.mode): t for t in timelines(showcase, shipped.model)}
    times = "{:.1f} s step by step, {:.1f} s in parallel and {:.1f} s streamed"
    assert all(times.format(*(recorded[2, mode].seconds for mode in MODES)) in text for text in (shipped.prose, README))
    assert recorded[2, "streamed"].wait_seconds < 0.01
    first, _, third = (span.start for span in recorded[0.4, "streamed"].spans[:3])
    assert f"about {(third - first) / 2:.1f} s" in shipped.prose
    slowest = recorded[0.4, "sequential"]
    assert f"planner is {slowest.planner_seconds / slowest.seconds:.0%}" in shipped.prose

    ours, rewoo = shipped.study("questions"), Shipped("05_rewoo").study("questions")
    row, rival = ours.table.loc["LLM Compiler"], rewoo.table.loc["ReWOO"]
    assert f"got {row.correct:.0f} right and ReWOO {rival.correct:.0f}" in shipped.prose
    assert f"{row.tokens_per_run:,.0f} a run against {rival.tokens_per_run:.0f}" in shipped.prose
    bad = [done.detail for done in ours.runs if done.outcome == "bad plan"]
    misses = f"{len(bad)} of the {40 - row.correct:.0f} misses, against {rewoo.outcomes('ReWOO')['bad plan']}"
    assert misses in shipped.prose and f"{sum('cycle' in detail for detail in bad)} of those" in shipped.prose

    renamed = shipped.study("renamed")["LLM Compiler"]
    assert all(done.task.answer in [step.output for step in done.named("calculator")] for done in renamed)
    again = sum(len(done.named("planner")) == 3 for done in renamed)
    assert f"only {sum(done.correct for done in renamed)} end with it. In {again}," in shipped.prose
    assert f"makes up {shipped.study('outage').runs[0].answer}" in shipped.prose


def test_plan_and_execute():
    shipped = Shipped("07_plan_and_execute")
    held, spoiled = shipped.study("questions"), shipped.study("spoiled")
    (planned, rewoo, react), (replanned, _, reacted) = held.table.correct, spoiled.table.correct
    scores = f"{planned} of 40 to ReWOO's {rewoo}. Where a result spoiled the plan, it got {replanned} of 20"
    assert all(f"{scores} to ReAct's {reacted}" in text for text in (shipped.prose, README))
    assert planned - react == 5 and held.where(steps=6).rows[0]["correct"] == 0
    assert f"{held.cost('plan-and-execute') / held.cost('ReAct') - 1:.0%} more tokens" in shipped.prose
    writing, carrying, examples, _ = (row[2] for row in shipped.rows("tokens a run"))
    assert f"{writing} of the bill, and carrying it {carrying}. The larger part, {examples}," in shipped.prose
    runs = spoiled["plan-and-execute"]
    assert all(done.named("replanner") and done.correct != bool(done.named("population")[0].error) for done in runs)
    assert f"all {20 - replanned} misses" in shipped.prose
    (refused,) = shipped.study("no replans").rows
    before, repeating = sum(done.correct for done in runs[:10]), refused["outcomes"]["repeating"]
    assert f"takes {before} right answers of 10 down to {refused['correct']}, and {repeating} runs" in shipped.prose


def test_reflexion():
    shipped = Shipped("08_reflexion")
    results = shipped.study("puzzles")
    reflected, _, blind = (solved_by_trial(results[arm], 3) for arm in results.arms)
    scores = f"took Reflexion from {reflected[0]} to {reflected[2]}, and blind retry also to {blind[2]}"
    assert scores in shipped.prose and scores in README
    assert f"{results.cost(results.arms[0]) / results.cost(results.arms[2]) - 1:.0%} more tokens" in shipped.prose
    notes, last, none = shipped.rows("retries")
    assert (
        f"{notes[2]} of Reflexion's {notes[1]} retries repeat a rejected answer, against {none[2]} of {none[1]}"
        in shipped.prose
    )
    assert f"with {last[2]} of {last[1]}" in shipped.prose and f"{notes[3]} of its retries were cut" in shipped.prose
    assert [step.error for step in shipped.study("classic").runs[0].named("actor")] == ["cut off"] * 3
    before, after = solved_by_trial(results.runs[:10], 1)[0], shipped.study("self-judged").table.correct.item()
    assert f"take {before} right answers of 10 down to {after}" in shipped.prose
    assert list(shipped.study("never satisfied").table.correct) == [0, 1]


def test_thinking():
    shipped = Shipped("12_thinking")
    results = shipped.study("levels")
    alone, *levels = results.arms
    right, tokens = results.table.correct, results.table.tokens_per_run
    headline = "alone got {} right, and thinking for at most 4, 12 and 48 tokens got {}, {} and {}".format(*right)
    assert headline in shipped.prose and headline in README
    assert f"for {tokens[levels[-1]] / tokens[alone]:.1f} times the tokens" in shipped.prose
    _, some, none = ([bool(s.error) for done in results[arm] for s in done.named("thinking")] for arm in levels)
    assert not any(none) and f"{len(none)} thoughts was cut, against {sum(some)} of {len(some)} at" in shipped.prose
    base, lowest, _, highest = ([int(cell.split()[0]) for cell in row[1:]] for row in shipped.rows("aggregate"))
    assert sum(map(int.__eq__, base, highest)) == 3 and all(map(int.__lt__, lowest, base))
    assert f"{shipped.rows('between tool calls')[-1][3]} falls between calls" in shipped.prose
    failure = next(done for done in results[levels[-1]][1:] if not done.correct)
    assert failure.named("thinking")[1].output.endswith(f"is {failure.task.answer}.")


def test_self_refine():
    shipped = Shipped("09_self_refine")
    results = shipped.study("both")
    writing, sums = results.where(kind="writing"), results.where(kind="word problem")
    assert "from {} of 20 to {}, and".format(*writing.table.correct) in shipped.prose
    assert "from {} of 20 to {}, and".format(*writing.table.correct) in README
    assert all("{} of 20 became {}".format(*sums.table.correct) in text for text in (shipped.prose, README))
    first, refined, redrafted = results.table.tokens_per_run
    assert f"{refined / first:.1f} times the tokens" in shipped.prose
    assert f"{1 - redrafted / refined:.0%} fewer tokens" in shipped.prose
    moved = [row[2:] for row in shipped.rows("wrong to right") if row[1] == "Self-Refine"]
    assert f"mended {sum(int(mended) for mended, _ in moved)} drafts" in shipped.prose
    assert {spoiled for _, spoiled in moved} == {"0"}
    sound, faulty, right, wrong = ([int(count) for count in row[2:]] for row in shipped.rows("the draft was"))
    assert f"{faulty[1]} of {sum(faulty)} faulty drafts, and {sound[1]} of {sum(sound)} sound" in shipped.prose
    assert f"sent back {right[1] + wrong[1]} of 20" in shipped.prose and right == [0, 1]
    failure = next(done for done in results["Self-Refine"] if not done.correct)
    assert "market" in failure.task.question and not any("market" in step.output for step in failure.steps)
    zero_shot = Shipped("03_plan_and_solve").study("word problems")["chain-of-thought"][:20]
    assert [done.task.question for done in zero_shot] == [done.task.question for done in sums["Self-Refine"]]
    assert f"gets {sum(done.correct for done in zero_shot)} of the same 20" in shipped.prose
    (by_code,) = shipped.study("checked by code").rows
    share = by_code["tokens_per_run"] / writing.table.tokens_per_run["Self-Refine"]
    assert f"{by_code['correct']} of 20 to the critic's 12, for {share:.0%} of the tokens" in shipped.prose
    assert any("at most 2 14/40, at most 3 14/40" in output for output in shipped.outputs)


def test_tree_of_thoughts():
    shipped = Shipped("10_tree_of_thoughts")
    results = shipped.study("puzzles")
    chain, best_of, search, dice = results.table.correct
    headline = f"one chain solved {chain}, best of five chains {best_of}, the search with random values {dice}, "
    assert all(f"{headline}and the search with the model's values {search}" in text for text in (shipped.prose, README))
    tokens = results.table.tokens_per_run
    assert f"{tokens['Tree of Thoughts'] / tokens['chain-of-thought']:.1f} times the tokens" in shipped.prose
    assert round(tokens["random values"] / tokens["Tree of Thoughts"], 1) == 0.5
    (_, good, kept), (_, _, approved) = shipped.rows("not pruned")
    assert f"threw away {int(good) - int(kept)} of the {good} states" in shipped.prose and approved == "0"
    assert any("On 27 of 40 puzzles" in output for output in shipped.outputs) and "on 13 puzzles" in shipped.prose
    assert all(row[1] == "True" and f"akes {row[2]}" in shipped.prose for row in shipped.rows("expanded, in order"))
    assert any("as above 2/10, width 1 2/10, no floor 3/10" in output for output in shipped.outputs)


def test_lats():
    shipped = Shipped("11_lats")
    results = shipped.study("puzzles")
    headline = "ReAct solved {0}, Reflexion {2}, LATS {3} and blind retry {1}".format(*results.table.correct)
    assert headline in shipped.prose and headline in README
    assert f"{results.cost('LATS') / results.cost('ReAct'):.1f} times ReAct's" in shipped.prose
    assert max(results.arms, key=results.cost) == "LATS"
    judging = sum(step.usage.tokens for done in results["LATS"] for step in done.named("value"))
    assert f"{judging / results.cost('LATS'):.0%} of its tokens go to the judge" in shipped.prose
    _, blind, _, searched = ([int(count) for count in row[1:]] for row in shipped.rows("2,500 tokens"))
    assert all(map(int.__le__, searched, blind))
    assert any("On 8 of 20" in output and "solved 7 of" in output for output in shipped.outputs)
    assert "7 of the 8" in shipped.prose
    assert [len(set(row[1].split(", "))) for row in shipped.rows("first move, by iteration")] == [2, 1, 1]


def test_router():
    shipped = Shipped("13_router")
    results = routed(shipped.experiment, shipped.model)
    right = results.table.correct
    fitted, cascade = (1 - results.cost(arm) / results.cost("ReAct") for arm in ("fitted router", "cascade"))
    headline = (
        f"Of {len(results['ReAct'])} held-out tasks, always using ReAct got {right['ReAct']} right, the fitted router "
        f"{right['fitted router']} for {fitted:.0%} fewer tokens, and the keyword router only {right['keyword router']}"
    )
    assert headline in shipped.prose and headline in README
    assert right["per-task best (oracle)"] == right["ReAct"] + 1
    escalated = sum(bool(done.named("escalated")) for done in results["cascade"])
    assert f"escalates {escalated} of the 72" in shipped.prose and f"saves only {cascade:.0%}" in shipped.prose
    chosen = [done.named("strategy")[0].output for done in results["keyword router"]]
    assert "react" not in chosen and chosen.count("self_refine") == 3
    assert any("0 right if fitted on chains alone" in output for output in shipped.outputs)


def test_your_own_tasks():
    shipped = Shipped("14_your_own_tasks")
    results = shipped.study("orders")
    headline = "got {3} of 40 right, against {2} for ReWOO and {1} for ReAct".format(*results.table.correct)
    assert headline in shipped.prose and headline in README and results.verdict.startswith("Use plan only")
    errors = [list(row.values()) for row in forecast_errors()]
    missed = [int(row[4].rstrip("%")) for row in errors if row[3] == "no"]
    assert f"{len(errors) - len(missed)} times in {len(errors)}" in shipped.prose
    assert len(missed) == 3 and sum(off < 0 for off in missed) == 2
    off = sorted(abs(int(row[4].rstrip("%"))) for row in errors)
    assert f"within {off[8]}% nine times, and off by {off[9]}% to {off[11]}%" in shipped.prose
    gained = [done for done in results["ReWOO"] if not done.correct and done.task.answer in (done.reply or "")]
    assert [done.task.answer for done in gained].count("Assam") == len(gained) - 1 == 2
    pairs = results.disagreements("ReWOO", "plan only")
    lost = [done for done, _ in pairs if not done.correct]
    assert f"disagree on {len(pairs)} tasks, and ReWOO wins {len(pairs) - len(lost)}" in shipped.prose
    spoiled = sum(done.steps[-2].output == done.task.answer for done in lost if done.named("solver"))
    assert f"in {spoiled} of its {len(lost)} losses" in shipped.prose


def test_the_start_page():
    start = (ROOT / "notebooks" / "00_start_here.ipynb").read_text("utf-8")
    families = scoreboard()
    chains, _, colonies, archipelago, swaps, _, game, by_tool = (each.table.correct for each in families.values())
    for claim in [
        f"{chains['chain-of-thought (zero-shot)']} of 40, against {chains['direct']} for a direct",
        f"nine samples got {chains['self-consistency']} of 40",
        f"{archipelago['ReAct (native)']} of 40 with native tool calls, against {archipelago['no tools']} with",
        f"{colonies['ReWOO']} of 40 to ReAct's {colonies['ReAct']}",
        f"tied Reflexion at {swaps['blind retry (oracle)']} of 40",
        f"from {by_tool['ReAct']} to {by_tool['blind retry']} of 20, against LATS's {by_tool['LATS']}",
        f"{game['Tree of Thoughts']} of 40, against {game['best of k']} for best",
    ]:
        assert claim in start
    # The rest repeat figures that the tests above hold to the captures.
    for here, in_readme in [
        ("13.6 s in place of 19.6", "19.6 s step by step, 15.6 s in parallel and 13.6 s"),
        ("20 of 20, against 9", "9 of 20 to ReAct's 20"),
        ("6 of 20 became 12; on word problems, 1 became 2", "from 6 of 20 to 12"),
        ("34 of 72 to ReAct's 35, for 28% fewer tokens", "got 35 right, the fitted router 34 for 28% fewer"),
    ]:
        assert here in start and in_readme in README
    runs = families["Colony questions"]
    at = next(at for at, done in enumerate(runs["ReAct"]) if done.task.tags["steps"] >= 4)
    react, rewoo, planned = (runs[arm][at] for arm in ("ReAct", "ReWOO", "plan-and-execute"))
    assert [react.correct, rewoo.correct, planned.correct] == [False, True, True] and not react.named("calculator")
    assert f"{planned.usage.tokens / rewoo.usage.tokens:.1f} times ReWOO's tokens" in start
