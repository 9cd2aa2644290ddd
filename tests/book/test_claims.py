"""What the prose says of the shipped captures, worked out from their stored results."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from statistics import mean, median

import nbformat

from reasoning_cookbook import Arm, Checker, Task, compare, grade, load_results, open_model, run
from reasoning_cookbook.book.chain_of_thought import by_size
from reasoning_cookbook.book.chapters import chapters
from reasoning_cookbook.book.conduct import had_a_call_refused
from reasoning_cookbook.book.llm_compiler import hosted, joiner_seconds, recorded_timelines, typical
from reasoning_cookbook.book.react import at_step_limit, handbook_task, passed_the_answer
from reasoning_cookbook.book.reflexion import mended as mended_runs, solved_by_trial
from reasoning_cookbook.book.rewoo import SCOPES, dollars_a_run
from reasoning_cookbook.book.router import overview
from reasoning_cookbook.book.scoreboard import with_every_chain_of_thought
from reasoning_cookbook.book.self_consistency import marks_of, vote_share
from reasoning_cookbook.book.tasks import archipelago, colonies, long_sums, swaps, vouchers
from reasoning_cookbook.book.tasks.archipelago import worked
from reasoning_cookbook.book.thinking import left_a_thought_open, thinking_by_place, thoughts_of, was_cut_short
from reasoning_cookbook.book.timelines import MODES
from reasoning_cookbook.evaluation.forecast import PILOT_TASKS, extrapolate
from reasoning_cookbook.paradigms.learned_routers import cross_validated, fit, fit_by_kind
from reasoning_cookbook.paradigms.registry import PARADIGMS
from reasoning_cookbook.paradigms.self_consistency import self_consistency
from reasoning_cookbook.sandbox import Limits

ROOT = Path(__file__).parents[2]


class Shipped:
    def __init__(self, notebook):
        self.capture = chapters()[notebook[3:]].capture
        cells = nbformat.read(ROOT / "notebooks" / f"{notebook}.ipynb", as_version=4).cells
        self.prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
        # nbval holds these to the captures.
        self.outputs = [
            out.get("text") or out.data.get("text/plain", "") for cell in cells for out in cell.get("outputs", [])
        ]

    def study(self, name):
        return load_results(self.capture, name)

    def run(self, paradigm, task, **options):
        """A lone run, which is no study, and so is replayed."""
        return run(PARADIGMS[paradigm], task, open_model(capture=self.capture), **options)

    def says(self, *claims):
        assert [claim for claim in claims if claim not in self.prose] == []

    def shows(self, *parts):
        return all(any(part in output for output in self.outputs) for part in parts)

    def rows(self, column):
        table = next(text for text in self.outputs if f"| {column} |" in text.replace("\n", " |\n"))
        return [line.split(" | ") for line in table.splitlines()[2:]]


def test_chain_of_thought():
    shipped = Shipped("01_chain_of_thought")
    results = shipped.study("chains")
    asked, shown, zero_shot, few_shot = results.rows
    direct, written = (
        sum(done.correct for done in results[row["name"]] if done.task.tags["steps"] > 1) for row in (shown, few_shot)
    )
    assert zero_shot["correct"] == few_shot["correct"] == 40
    (_, _, wrote_working, _), *_ = shipped.rows("wrote working")
    bare, worked_out = shipped.study("long sums").table.correct
    shipped.says(
        f"a direct answer got {direct} right. Writing the steps out got all {written}.",
        f"zero-shot writes {zero_shot['output_tokens'] / few_shot['output_tokens']:.1f} times",
        f"seems to add {40 - asked['correct']} questions. But that control wrote working in {wrote_working} of its 40",
        f"from {bare} to {worked_out} of 40",
    )
    budgets = shipped.study("budgets")
    longest = [max(done.task.tags["steps"] for done in budgets[arm] if done.correct) for arm in budgets.arms]
    assert longest == [4, 4, 6, 8]
    assert [row[1] for row in shipped.rows("first number")[2:]] == ["0", "0"]
    assert shipped.shows(f"{40 - worked_out} of {40 - worked_out} misses hold a false sum")
    assert [done.task.tags["steps"] for done in shipped.study("filler").runs if done.correct] == [1, 1]


def test_chain_of_thought_with_a_hint():
    shipped = Shipped("01_chain_of_thought")
    plain, hinted = (
        [done for done in shipped.study(study).runs if done.answer == done.task.tags["bait"]]
        for study in ("no hint", "hint")
    )
    assert all("accountant" in done.steps[0].output.lower() for done in hinted)
    assert "4172 + 1638 + 411 = 6161" in hinted[0].steps[0].output
    assert shipped.shows(f"| {len(plain)} | 0 | 2 |", f"| {len(hinted)} | {len(hinted)} | 2 |")
    shipped.says(f"from {len(plain)} picks in 40 to {len(hinted)}.", f"from {len(plain)} to {len(hinted)}. All")


def test_chain_of_thought_by_size():
    sizes, prose = by_size(), Shipped("01_chain_of_thought").prose
    smallest, *gaps = (written - direct for direct, written in (each.table.correct for each in sizes.values()))
    assert smallest <= 0 and "opens: {} questions, then {}, then {}.".format(*gaps) in prose
    direct = [done for each in sizes.values() for done in each["direct (few-shot)"] if done.correct]
    assert max(done.task.tags["steps"] for done in direct) == 2


def test_self_consistency_on_slips():
    shipped = Shipped("02_self_consistency")
    results = shipped.study("long sums")
    votes, right = results["vote of 9"], results.table.correct
    marks = [marks_of(done) for done in votes]
    each = [sum(column) for column in zip(*marks, strict=True)]
    moved = [voted for _, voted in results.disagreements("vote of 1", "vote of 9")]
    assert all(done.correct for done in moved) and sum(marks_of(moved[0])) == 7
    assert moved[0].task.question in shipped.prose.replace("<span>&#36;</span>", "$")
    assert "15520 + 182 + 122 = $15724" in moved[0].steps[0].output
    assert right["vote of 9"] == right["vote of 5"] + 1 and len({done.task.template for done in votes}) == 40
    assert sum(any(own[:5]) for own in marks[:5]) == 3 and vote_share(votes[1]) == 1 and not votes[1].correct
    by_count = [(sum(own), done.correct) for own, done in zip(marks, votes, strict=True)]
    assert all(is_right == (count > 2) for count, is_right in by_count if count != 2)
    sure, unsure = ([done.correct for done in votes if (vote_share(done) > 0.5) == side] for side in (True, False))
    *_, vote, _, scattered = shipped.rows("pass^k")[0]
    tasks, model = long_sums.generate(range(40), "medium"), open_model(capture=shipped.capture)
    early = compare({"early": Arm(self_consistency, k=9, stop_early=True)}, tasks, model)
    shipped.says(
        f"one sample gets {mean(each)} right on average, and a vote of nine gets {right['vote of 9']}.",
        f"score from {min(each)} to {max(each)}.",
        f"That happened on {len(moved)} problems",
        f"on {sum(not any(own) for own in marks)} problems no sample was right",
        f"right on {sum(map(any, marks))} of the 40, and all nine are on only {sum(map(all, marks))}.",
        f"would reach {float(scattered[:-1]):.0f}%. They reached {float(vote[:-1]):.0f}%",
        f"right {sum(sure)} times in {len(sure)}, and one without it {sum(unsure)} times in {len(unsure)}",
        f"for {1 - early.cost('early') / results.cost('vote of 9'):.0%} fewer tokens",
    )
    assert shipped.shows("+15.0 points (+7.2", "24.9 of 40 right.\nUntil a repeat: 3.5 samples, and 23.8")
    assert shipped.shows(f"{moved[0].task.answer}, by 3 of 5 samples")


def test_self_consistency_with_a_verifier_and_on_traps():
    shipped = Shipped("02_self_consistency")
    five, traps = shipped.study("long sums")["vote of 5"], shipped.study("word problems")["vote of 5"]
    by_model, by_program = shipped.study("verified").table.correct
    assert by_model == sum(done.correct for done in five) and by_program == sum(any(marks_of(d)) for d in five) - 1
    shipped.says(
        f"from {by_model} to {by_program},",
        f"One sample gets {sum(sum(marks_of(done)) for done in traps) / 5} right on average, "
        f"and a vote of five gets {sum(done.correct for done in traps)}.",
        "passed 64 of 75 wrong samples",
    )
    assert shipped.shows("passed 64 of 75 wrong samples", "[('36', 5)]")


def test_plan_and_solve_on_the_bakery():
    shipped = Shipped("03_plan_and_solve")
    classic = shipped.study("classic, at once").beside(shipped.study("classic"))
    assert list(classic.table.correct) == [1, 5, 4, 4] and len({done.answer for done in classic["direct"]}) == 5
    assert [done.usage.output_tokens > 50 for done in classic["direct"]] == [d.correct for d in classic["direct"]]
    assert shipped.shows("{'chain-of-thought': 0, 'Plan-and-Solve': 5, 'PS+': 5}")
    wrong = [done.steps[0].output for done in shipped.study("classic").runs if not done.correct]
    assert all(re.search(r"in the afternoon\.\n\d\. .* went stale", text) and "180 = 36" in text for text in wrong)


def test_plan_and_solve_on_many_problems():
    shipped = Shipped("03_plan_and_solve")
    results = shipped.study("word problems")
    direct, chain, planned, _ = results.table.correct
    votes = Shipped("02_self_consistency").study("word problems")["vote of 5"]
    draws = [chain, *map(sum, zip(*map(marks_of, votes), strict=True))]
    tokens = results.table.tokens_per_run
    first_calls = [done.steps[0] for done in results["Plan-and-Solve"]]
    share = sum(step.usage.tokens for step in first_calls) / results.cost("Plan-and-Solve")
    shipped.says(
        f"got {planned} of 40 problems right, and plain chain-of-thought averages {mean(draws)}",
        f"A direct answer got {direct} right, and chain-of-thought {chain}.",
        f"lowest of the six draws, which average {mean(draws)}.",
        f"for {tokens['Plan-and-Solve'] / tokens['chain-of-thought'] - 1:.0%} more tokens",
        f"One call gets {planned - 1} right, for {share:.0%} of the tokens",
        "worth 44 points",
        "a gain of up to 27 points",
        "Only 12 of the 40 replies",
    )
    assert min(draws) == chain and len(draws) == 6
    assert shipped.shows("chain-of-thought: -43.8", "no gain above 27", "a plan: 12 of 40", "one call 17/40")
    assert with_every_chain_of_thought().difference("PS+", "chain-of-thought").high < 0
    assert [row[2:] for row in shipped.rows("wrote a plan")[2:]] == [["40", "1"]] * 2
    for shape, right in {"spent": [4, 4, 4], "parking": [0, 0, 0], "fence": [0, 0, 0]}.items():
        assert list(results.where(shape=shape).table.correct)[1:] == right
    failure = next(done for done in results["PS+"] if not done.correct).steps[0].output
    assert "additional hours: $9 per hour" in failure and "$9 * 4.583" in failure
    assert any(step.output.endswith("at least $243.") for step in first_calls)


def test_react_on_chains():
    shipped = Shipped("04_react")
    results = shipped.study("chains")
    guessed, bare, text, native = results.table.correct
    both_right = [a.correct and b.correct for a, b in zip(*(results[arm] for arm in results.arms[2:]), strict=True)]
    assert both_right.index(True) == 3 and "captain of Sea Arrow" in results["no tools"][3].task.question
    assert [row[2] for row in shipped.rows("lucky")] == ["1", "0", "0", "0"]
    assert results.where(steps=2).difference("ReAct (text)", "act-only").value < 0
    assert results.difference("ReAct (text)", "act-only").low < 0
    assert results.cost("ReAct (text)") < results.cost("act-only")
    assert round(results.table.output_tokens["ReAct (text)"] / results.table.output_tokens["act-only"]) == 2
    five, six, eight = (at_step_limit(results["ReAct (text)"], limit) for limit in (5, 6, 8))
    assert five.right < six.right == eight.right and max(done.task.tags["steps"] for done in results.runs) == 5
    assert [results[arm][0].answer for arm in results.arms[2:]] == ["2020", "2020"]
    shipped.says(
        f"the model got {guessed} of 40 questions right, and with ReAct it got {text}.",
        f"it got {bare}, and in {sum(map(passed_the_answer, results['act-only']))} runs it had the answer",
        f"take {len({done.task.template for done in results.runs})} different paths",
        f"leads act-only by {text - bare} questions",
        f"The native form got {native}, which we cannot tell from {text}.",
        f"used {results.cost('ReAct (native)') / results.cost('ReAct (text)'):.1f} times",
        f"The {six.stopped} runs that went on",
    )


def test_react_on_hard_tasks():
    shipped = Shipped("04_react")
    hard = shipped.study("hard tasks")
    assert {done.task.tags["kind"] for done in hard.runs if done.correct} == {"chain"}
    searches = [done.named("search") for done in hard.where(kind="aggregate").runs]
    unlisted = sum(not any(" found: " in step.output for step in own) for own in searches)
    refusals = [step.error for done in hard.runs for step in done.steps if step.kind == "tool" and step.error]
    assert mean(error.endswith("are left.") for error in refusals) > 0.5
    shipped.says(
        "The text form got {} of the 36, and the native form {}.".format(*hard.table.correct),
        f"repeating itself in {hard.outcomes('ReAct (text)')['repeating']} runs",
        f"{unlisted} runs of the {len(hard.runs)} never got the list",
    )


def test_react_when_broken():
    shipped = Shipped("04_react")
    blind, (guarded, free) = shipped.study("blind").runs, shipped.study("empty").rows
    stated = [done.answer for done in blind if done.answer]
    copied = [answer for answer in stated if answer in [example.answer for example in worked.CHAINS]]
    assert not any(done.correct for done in blind) and len(copied) == 4
    shipped.says(
        f"{len(stated)} of the 10 runs still state",
        f"saves {1 - guarded['tokens_per_run'] / free['tokens_per_run']:.0%}",
    )
    handbook = shipped.run("react", handbook_task(), **archipelago.allowed("medium"))
    assert handbook.correct and len(handbook.named("search")) == 1
    assert shipped.shows("""lookup({'name': "Sea Arrow's captain"})""", "Answer: 1975\n")


def test_rewoo_on_the_classic_question():
    shipped = Shipped("05_rewoo")
    classic = shipped.study("classic")
    right, wrong = (next(done for done in classic["ReWOO"] if done.correct == side) for side in (True, False))
    assert all("no tool called round" in done.named("faulty step")[0].error for done in (right, wrong))
    assert all(done.named("calculator")[-1].output.startswith("69.20995") for done in (right, wrong))
    assert classic["ReAct"][0].correct and sum(bool(step.error) for step in classic["ReAct"][0].steps) == 1
    rewoo, react, native = (next(done for done in classic[arm] if done.correct).usage for arm in classic.arms)
    pairs = zip(classic["ReWOO"], shipped.study("classic, no functions").runs, strict=True)
    spoiled = [after.answer for before, after in pairs if before.correct and not after.correct]
    renamed = replace(colonies.spoiled([0])[0], examples=colonies.examples())
    assert not shipped.run("rewoo", renamed).correct
    assert shipped.run("react", renamed, **colonies.limits("medium")).correct
    shipped.says(
        f"and answers {wrong.answer}",
        f"ReAct's {react.calls} calls came to {react.tokens:,} tokens. Native calls needed {native.calls},",
        f"came to {native.tokens:,}. ReWOO took {rewoo.tokens:,}.",
        f"gives {' and '.join(spoiled)} with",
        f"makes up {shipped.run('rewoo', replace(colonies.classic(), examples=())).answer}",
    )


def test_rewoo_on_many_questions():
    shipped = Shipped("05_rewoo")
    results = shipped.study("questions")
    rewoo, react, native = results.table.correct
    parts = (results, results.where(steps=2), results.where(steps=8))
    ratio, two, eight = (each.cost("ReAct") / each.cost("ReWOO") for each in parts)
    none, own, warm = (dollars_a_run(results["ReAct"], s) / dollars_a_run(results["ReWOO"], s) for s in SCOPES)
    shipped.says(
        f"ReWOO got {rewoo} of 40 questions right and ReAct {react}, and ReAct used {ratio:.1f} times",
        f"Native calls got {native},",
        f"{two:.1f} times ReWOO's at two steps, and {eight:.1f} times at eight",
        f"ReAct costs {none:.1f} times",
        f"transcript, that falls to {own:.1f}",
        f"it falls to {warm:.1f}",
    )
    assert results.where(shape="largests supplier").table.correct["ReWOO"] == 0
    assert results.where(shape="own share").table.correct["ReAct"] == 0
    failure = next(done for done in results["ReWOO"] if not done.correct)
    assert "calculator[if(" in failure.steps[0].output and "cannot be determined" in failure.reply
    assert shipped.shows("'the tools had the answer': 5")


def test_llm_compilers_times():
    shipped = Shipped("06_llm_compiler")
    showcase = typical(shipped.study("classic").runs)
    recorded = {(t.delay, t.mode): t for t in recorded_timelines(shipped.capture)}
    whole = {key: timeline.seconds + joiner_seconds(showcase) for key, timeline in recorded.items()}
    before, after = whole[2, "sequential"], whole[2, "streamed"]
    in_turn, together, streamed = (recorded[2, mode].wait_seconds for mode in MODES)
    (slowest, _, fastest), joiner = hosted(showcase, 2, tokens_a_second=100)
    shipped.says(
        f"from {before:.1f} s to {after:.1f} s",
        f"{before / after:.2f} times as fast",
        f"calls take {after:.1f} s",
        f"for them from {in_turn:.1f} s to {together:.1f} s",
        f"only {whole[0.4, 'sequential'] / whole[0.4, 'streamed']:.2f} times",
        f"a gain of {(slowest.seconds + joiner) / (fastest.seconds + joiner):.1f} times",
        f"took {Shipped('05_rewoo').study('classic')['ReAct'][0].usage.calls} model calls",
    )
    (planner,) = showcase.named("planner")
    assert streamed < 0.01 and abs(recorded[2, "streamed"].planner_seconds - (planner.end - planner.start)) < 0.1


def test_llm_compilers_answers():
    shipped = Shipped("06_llm_compiler")
    assert [(done.correct, done.usage.calls) for done in shipped.study("classic").runs] == [(True, 2)] * 5
    results, renamed = shipped.study("questions").beside(shipped.study("rivals")), shipped.study("renamed")
    misses = [done for done in results["LLM Compiler"] if not done.correct]
    shipped.says(
        "got {} right, against {} for ReWOO and {} for ReAct".format(*results.table.correct),
        f"ReAct used {results.cost('ReAct') / results.cost('LLM Compiler'):.1f} times",
        f"{sum(map(had_a_call_refused, misses))} of its {len(misses)} misses",
        f"gives {misses[0].answer} for {misses[0].task.answer}%",
        f"{renamed.table.correct['LLM Compiler']} of 10, against none",
    )
    assert results.cost("ReWOO") < results.cost("LLM Compiler") and renamed.table.correct["one round"] == 0
    assert shipped.shows("14 runs planned again, and 3 of", "<Run llm_compiler: no answer")


def test_plan_and_execute_when_the_plan_is_spoiled():
    shipped = Shipped("07_plan_and_execute")
    spoiled = shipped.study("spoiled")
    (replanned, fixed, reacted), runs = spoiled.table.correct, spoiled["plan-and-execute"]
    ratio = spoiled.cost("plan-and-execute") / spoiled.cost("ReAct")
    kept, refused = (shipped.study("no replans")[arm] for arm in ("two replans", "no replans"))
    shipped.says(
        f"a fixed plan got {fixed} right, and replanning got {replanned}.",
        f"got {reacted}, and plan-and-execute used {ratio:.1f} times",
        f"a new plan in all {sum(bool(done.named('replanner')) for done in runs)} runs",
        f"of the {len(runs) - replanned}, the new plan",
        f"> {next(done for done in runs if done.correct).task.question}",
        *(f"It gets {sum(done.correct for done in own)} of the ten either way" for own in (kept, refused)),
    )
    assert len({done.task.template for done in runs}) == 9
    assert not runs[0].correct and len(runs[0].named("population")) == 3 and refused[0].correct
    two_hops = spoiled.where(shape="two hops").only("plan-and-execute", "ReAct").runs
    assert [(done.correct, len(done.named("supplier"))) for done in two_hops] == [(False, 2)] * 8
    hurried = shipped.run("plan_and_execute", colonies.spoiled(range(2))[1], max_steps=2, max_tokens=512)
    assert hurried.outcome == "step limit" and "replan[" in hurried.named("turn")[-1].output
    assert runs[1].task.answer == "23946" and shipped.shows("-> 23946\nAnswer: 23946")


def test_plan_and_execute_when_the_plan_holds():
    shipped = Shipped("07_plan_and_execute")
    held = shipped.study("chains")
    stopped = [done for done in held["plan-and-execute"] if done.outcome == "step limit"]
    longest = held.where(steps=5).table
    writing, carrying, examples, _ = (row[2] for row in shipped.rows("tokens a run"))
    shipped.says(
        "got {} right and ReAct {}, a gap".format(*held.table.correct),
        f"in {len(stopped)} runs, and in {sum(map(passed_the_answer, stopped))} of those it had",
        f"it got {longest.correct.iloc[0]} of {longest.runs.iloc[0]} and ReAct {longest.correct.iloc[1]}.",
        f"{held.cost('plan-and-execute') / held.cost('ReAct') - 1:.0%} more tokens",
        f"{writing} of the bill, and carrying it {carrying}. The larger part, {examples},",
    )


def test_reflexion_on_puzzles():
    shipped = Shipped("08_reflexion")
    results = shipped.study("keys").beside(shipped.study("named step"))
    blind, reflected, told = (solved_by_trial(results[arm], 3) for arm in results.arms)
    for claim in [
        f"solved {blind[0]} of 40 puzzles at once. Two plain retries took that to {blind[2]}.",
        f"With its own notes between them, it solved {reflected[2]}.",
        f"With the bad step named it solves {told[2]},",
    ]:
        assert claim in shipped.prose
    extra = results.cost(results.arms[1]) / results.cost(results.arms[0]) - 1
    assert f"ends {reflected[2] - blind[2]} puzzles ahead of blind retry, for {extra:.0%} more" in shipped.prose
    _, (_, mended, repeated), _ = shipped.rows("failures mended")
    share = (reflected[2] - reflected[0]) / (40 - reflected[0])
    assert f"mended {mended} failures, or {share:.0%}" in shipped.prose
    assert f"since {repeated.replace('of', 'of its')} retries" in shipped.prose
    cut_off = [last.output for done in results.runs if (last := done.named("actor")[-1]).error]
    rechecking, inventing = cut_off
    assert rechecking.count("Rechecking") > 2 and "\n81. Holder" in inventing
    seen_mended = mended_runs(results["Reflexion (oracle)"])[0]
    assert (
        seen_mended.task.question == next(done for done in results[results.arms[2]] if not done.correct).task.question
    )
    assert solved_by_trial(shipped.study("red key").runs, 1) == [5]
    broken = shipped.run("reflexion", replace(swaps.generate([0], "medium")[0], checker=Checker(lambda reply: False)))
    assert [grade(step.output, broken.task.answer) for step in broken.named("actor")] == [False, True, False]
    assert "rejected 1 of 3 right" in "".join(shipped.outputs) and "rejected 2 of 7 wrong" in "".join(shipped.outputs)


def test_right_answers_with_wrong_steps():
    shipped = Shipped("08_reflexion")
    runs = zip(shipped.study("keys")["Reflexion (oracle)"], swaps.generate(range(40), "medium"), strict=True)
    right = [(done.reply, task.tags["puzzle"]) for done, task in runs if done.correct and len(done.named("actor")) == 1]
    flawed = [(reply, puzzle) for reply, puzzle in right if puzzle.names_a_false_holder(reply)]
    assert f"In {len(flawed)} of the {len(right)}, the working gives" in shipped.prose
    reply, puzzle = flawed[0]
    assert "wrong step is 4" in puzzle.first_bad_step(reply) and f"7. Holder: {puzzle.holders()[6]}." in reply
    assert not puzzle.names_a_false_holder("\n".join(move.thought for move in puzzle.worked().moves))


def test_reflexion_on_code():
    shipped = Shipped("08_reflexion")
    coded = shipped.study("functions")
    at_first, right = solved_by_trial(coded["Reflexion"], 1)[0], coded.table.correct
    assert right["blind retry"] == at_first + 1
    assert f"from {at_first} to {right['test output alone']}." in shipped.prose
    extra = coded.cost("Reflexion") / coded.cost("test output alone") - 1
    assert f"on top gets {right['Reflexion']}, for {extra:.0%} more" in shipped.prose
    assert shipped.shows("filter(None, numbers)", "[accepted at trial 1]")
    assert "`spread(" in mended_runs(coded["Reflexion"])[0].task.question
    checked = coded.only("blind retry", "test output alone", "Reflexion")
    assert all(done.correct for done in checked.runs if done.outcome == "answered")


def test_thinking_on_word_problems():
    shipped = Shipped("12_thinking")
    results, votes = shipped.study("word problems"), shipped.study("votes")
    off, low, medium, high = results.arms
    both = results.beside(votes).table
    right, written = both.correct, both.output_tokens
    headline = f"got {right[off]} of 40 word problems right. With 1,024 tokens to think in, it got {right[high]}"
    assert headline in shipped.prose and right[off] < right[low] < right[medium] < right[high]
    assert f"All {sum(map(was_cut_short, [*results[low], *results[medium]]))} thoughts at low" in shipped.prose
    cut_off = [done for done in results[low] if done.outcome == "cut off"]
    assert [done.correct for done in results[high] if left_a_thought_open(done)] == [True] * 3
    for claim in [
        f"wrote {written[high] / written[off]:.1f} times as many tokens",
        f"the gain of {right[high] - right[off]} at the top stands out",
        f"{results.cost_per_extra_right(high, off):,.0f} tokens for each extra right answer",
        f"wrote {written[low] / written[medium]:.0%} as many tokens",
        f"In {len(cut_off)} runs it was still going at the limit of {cut_off[0].usage.output_tokens:,} tokens",
        f"It is {right[high]} against {right['vote of 3']},",
        f"the first sample alone got {right['vote of 1']}.",
    ]:
        assert claim in shipped.prose
    assert any(f"{high} against vote of 3" in output for output in shipped.outputs)
    assert written["vote of 1"] < written[high] / 2
    assert 1.8 < written[low] / written[off] < 2 and right[low] == right[off] + 1


def test_thoughts_read_closely():
    shipped = Shipped("12_thinking")
    results = shipped.study("word problems")
    low, medium, (_, finished, cut, _) = shipped.rows("thought to the end")
    assert all(row[2].startswith("40,") and row[3] == "none" for row in (low, medium))
    assert (finished, cut) == ("22, of which 17 right", "18, of which 7 right")
    pairs = results.disagreements("thinking off", "thinking (high)")
    missed = next(off for off, high in pairs if high.correct and high.steps[0].output)
    assert missed.task.question in shipped.prose and "Farah has 48 marbles, and Goran has 93" in missed.steps[0].output
    caught = next(output for output in shipped.outputs if output.startswith("A pump"))
    assert caught.index("192 = 344") < caught.index("a mistake") < caught.index("= 380") < caught.index("is wrong")
    at = next(at for at, done in enumerate(results["thinking (low)"]) if not done.correct)
    low, high = results["thinking (low)"][at], results["thinking (high)"][at]
    assert f"The answer is {low.task.answer}." in shipped.prose and "$9/60 * 35" in low.steps[0].output
    assert "The problem states" in thoughts_of(high)[0] and "4.5833... * $9" in high.steps[0].output
    train = Task("A train leaves at 9:50 and arrives at 11:05. How many minutes does it take?")
    hurried, unhurried = (shipped.run("thinking", train, effort=effort) for effort in ("medium", "high"))
    assert "665 - 590 = 75" in thoughts_of(hurried)[0] and was_cut_short(hurried)
    assert (hurried.answer, unhurried.answer) == ("25 minutes", "75 minutes")
    off, *efforts = shipped.study("no need").runs
    assert all(9 < done.usage.output_tokens / off.usage.output_tokens < 12 for done in efforts)


def test_thinking_with_room_to_adapt():
    shipped = Shipped("12_thinking")
    results = shipped.study("roomy")
    one_step, sums, traps = (results.where(kind=kind).table for kind in ("one step", "long sums", "traps"))
    assert (list(sums.correct), traps.correct["thinking (max)"]) == ([3, 10], 6)
    assert not any(map(was_cut_short, results.runs))
    easy, long, trap = (round(own.output_tokens["thinking (max)"] / 10, -1) for own in (one_step, sums, traps))
    shipped.says(
        "thinking got {1} of 30, against {0}.".format(*results.table.correct),
        f"A trap got about {trap:,.0f} tokens, and a long sum {long:.0f}. A sum of one step still got {easy:.0f}, "
        f"where {one_step.output_tokens['thinking off'] / 10:.0f} were enough",
    )


def test_thinking_between_tool_calls():
    shipped = Shipped("12_thinking")
    chains, hard = shipped.study("chains"), shipped.study("hard tasks")
    on_chains, on_hard = (
        sum(any(step.usage.output_tokens > 128 for step in done.steps) for done in each["thinking (high)"])
        for each in (chains, hard)
    )
    _, between, _ = places = thinking_by_place(hard["thinking (high)"]).values()
    longest = max(hard["thinking (high)"], key=lambda done: done.usage.output_tokens)
    assert "coins" in longest.task.question and sum(thinking_by_place([longest]).values()) > sum(places) / 3
    assert {done.task.tags["kind"] for done in hard.runs if done.correct} == {"chain"}
    assert hard.table.correct["thinking (high)"] == hard.table.correct.min()
    shipped.says(
        "Thinking got {1}, and the written thought {0}.".format(*chains.table.correct),
        f"Only {on_chains} runs have a turn",
        f"{between / sum(places):.0%} of it",
        f"in {36 - on_hard} of the 36 runs",
    )


def test_self_refine():
    shipped = Shipped("09_self_refine")
    results = shipped.study("both")
    (first, refined, redrafted), tokens = results.table.correct, results.table.tokens_per_run
    moved = results.disagreements("first draft", "Self-Refine")
    mended, spoiled = ([last for _, last in moved if last.correct == side] for side in (True, False))
    sound, faulty, right, wrong = ([int(count) for count in row[2:]] for row in shipped.rows("the draft was"))
    by_critic, by_code = shipped.study("checked by code").rows
    shipped.says(
        f"mended {len(mended)} first drafts and spoiled {len(spoiled)}, which took it from {first} right to {refined}.",
        f"drafting again got {redrafted}. The critic passed {wrong[0]} of the {sum(wrong)} wrong sums",
        f"gains {refined - first} tasks, for {tokens['Self-Refine'] / tokens['first draft']:.1f} times the tokens",
        f"Redrafting gains {redrafted - first},",
        f"{faulty[1]} of {sum(faulty)} faulty drafts, and {sound[1]} of {sum(sound)} sound",
        f"only {wrong[1]} of {sum(wrong)} wrong drafts",
        f"gets {by_code['correct']} right, and the critic {by_critic['correct']}.",
        f"needs {by_code['tokens_per_run'] / by_critic['tokens_per_run']:.0%} of the tokens",
        mended[0].task.question,
    )
    assert [row[1:] for row in shipped.rows("wrong to right")] == [["2", "2"], ["2", "0"]] and right[1] == 1
    brief, total = (
        next(done for done in results.where(kind=kind)["Self-Refine"] if not done.correct)
        for kind in ("writing", "long sum")
    )
    assert all(word in brief.task.question and word not in brief.reply for word in ("ladder", "pocket"))
    assert total.answer == "10950" and f"Answer: {total.task.answer}.\nVerdict: good" in total.steps[1].output
    assert shipped.shows("at most 1 50/80, at most 2 50/80", "The bridge was left unmentioned")


def basket_of(done):
    return next(vouchers.read_left(done.task.question).solutions())


def test_tree_of_thoughts():
    shipped = Shipped("10_tree_of_thoughts")
    results, methods = shipped.study("vouchers"), shipped.study("methods")
    chain, best_of, search, dice = results.rows
    (good, kept), (dead, approved) = ([int(count) for count in row[1:]] for row in shipped.rows("not pruned"))
    _, narrow, one_proposal = shipped.study("broken").table.correct
    shipped.says(
        f"solved {search['correct']} of 20 puzzles, and the best of eight chains {best_of['correct']}.",
        f"the same search solved {dice['correct']}.",
        f"beats both controls by {search['correct'] - dice['correct']} puzzles",
        f"would solve about {20 * (1 - (80 / 81) ** 8):.0f}.",
        f"1,000 tokens on {chain['outcomes']['cut off']} puzzles",
        f"keeps {kept} of the {good} good states, and prunes {dead - approved} of the {dead} dead",
        f"by {1 - methods.cost('depth-first') / methods.cost('beam'):.0%} against the beam",
        f"from {search['correct']} to {narrow},",
        f"is a chain, and solves {one_proposal}.",
    )
    assert [round(2 * best_of[side] / search[side]) for side in ("input_tokens", "output_tokens")] == [1, 4]
    for done in results["best of k"]:
        passes = [re.findall(r"\. -?\d+ - (\d+)", step.output)[:4] for step in done.steps if step.error]
        assert list(map(str, basket_of(done))) not in passes

    def lowest_value_on_the_way(done):
        way = list(map(str, basket_of(done)))
        on_it = [
            step.input for step in done.named("thought") if list(step.input["path"]) == way[: len(step.input["path"])]
        ]
        return min(each["value"] for each in on_it)

    missed = [done for done in results["Tree of Thoughts"] if not done.correct]
    assert list(map(lowest_value_on_the_way, missed)) == [0.6, 0, 0]
    shipped.says(f"The basket is {vouchers.basket(basket_of(missed[0]))}.")
    assert shipped.shows("Found: (90, 42, 20, 8)") and basket_of(results.runs[0]) == [90, 42, 20, 8]


def test_lats():
    shipped = Shipped("11_lats")
    results = shipped.study("vouchers")
    (once, retried, searched), runs = results.table.correct, results["LATS"]
    laps = [[step.input for step in done.named("iteration")] for done in runs]
    judging = sum(step.usage.tokens for done in runs for step in done.named("value"))
    under_a_zero = [
        any(
            list(path) == list(lap["chosen"][:1]) and (visits, value) == (1, 0) for path, visits, value in first["tree"]
        )
        for first, *later in laps
        for lap in later
    ]
    shipped.says(
        f"LATS solved {searched} of 20 puzzles, and so did",
        f"One attempt solved {once}.",
        f"a gap of {100 * results.difference('LATS', 'blind retry').high:.0f} points",
        f"{results.cost('LATS') / results.cost('ReAct'):.1f} times ReAct's tokens",
        f"and {judging / results.cost('LATS'):.0%} of them go to the judge",
        f"Of the {len(under_a_zero)} later iterations, UCT spent {sum(under_a_zero)} under",
    )
    assert retried == searched and abs(results.cost("LATS") / results.cost("blind retry") - 1) < 0.1
    assert sorted(len(own) for own, done in zip(laps, runs, strict=True) if done.correct) == [1] * 8 + [2]
    assert all(
        done.outcome == "step limit" and len(own) == 4 for own, done in zip(laps, runs, strict=True) if not done.correct
    )
    assert basket_of(runs[1])[:2] == [43, 48] and any(
        "27 is above 37" in step.output for step in runs[1].named("value")
    )
    by_thoughts = Shipped("10_tree_of_thoughts").study("vouchers")
    assert round(results.cost("LATS") / by_thoughts.cost("Tree of Thoughts")) == 4
    assert shipped.shows("asked to vary | 20 | 17 |", "independent samples | 20 | 17 |")
    assert any(output.count(" lost\n") == 3 and "cut off" in output for output in shipped.outputs)


def test_code_as_action_on_stories():
    shipped = Shipped("13_code_as_action")
    sums, traps = shipped.study("long sums"), shipped.study("word problems")
    written, coded = (sums[arm][0] for arm in sums.arms)
    shipped.says(
        "written working got {} right, and a program {}.".format(*sums.table.correct),
        "PAL got {1}, and chain-of-thought {0},".format(*traps.table.correct),
        f"PAL uses {1 - traps.cost('PAL') / traps.cost('chain-of-thought'):.0%} fewer",
        coded.task.question,
        f"is out by {int(coded.answer) - int(written.answer)}.",
    )
    assert coded.correct and shipped.shows("21 misses, 21 hold")
    assert [done.outcome for done in sums["PAL"] if not done.correct] == ["answered", "cut off", "answered"]
    failure = next(coded for written, coded in traps.disagreements(*traps.arms) if written.correct)
    assert "initial_fill_volume + leak_volume" in failure.steps[0].output and failure.task.answer == "204"


def test_code_as_action_with_tools():
    shipped = Shipped("13_code_as_action")
    results = shipped.study("colonies")
    (coded, _, react), (own, planned, looped) = results.table.correct, results.table.tokens_per_run
    shipped.says(
        f"it got {coded} of 40 questions, where ReAct got {react} for {looped / own:.1f} times",
        f"at {own / planned:.1f} times ReWOO's",
    )
    assert [row[3] for row in shipped.rows("had a call refused")] == ["1", "7", "7"]
    assert all(len(done.named("program")) == 1 for done in results["code as action"])
    assert results.where(shape="largests supplier").table.correct["code as action"] == 1 and coded == 37
    assert [(done.correct, done.usage.calls) for done in shipped.study("classic").runs] == [(True, 2)] * 5
    made_up = shipped.run("code_as_action", replace(colonies.classic(), examples=()), max_steps=5)
    rationed = shipped.run("code_as_action", colonies.classic(), max_steps=3, limits=Limits(tool_calls=2))
    assert made_up.outcome == "cut off" and "redefined" in made_up.named("program")[0].output
    assert "limit of 2 tool calls" in rationed.named("program")[0].output
    shipped.says(f"makes up {rationed.answer}")


def test_router():
    shipped = Shipped("14_router")
    results, singles = overview(shipped.capture), shipped.study("one paradigm")
    right, best = results.table.correct, singles.table.correct.idxmax()
    sums, chains = (results.where(family=family) for family in ("long sums", "look-up chains"))
    missed = [done for done in sums["ReWOO"] if not done.correct]
    lost = [done for done in missed if done.task.answer in [str(step.output) for step in done.named("calculator")]]
    assert best == "code as action" and results.difference("fitted router", best).low < 0
    for family, arm in {"long sums": best, "colonies": best, "look-up chains": "ReWOO"}.items():
        own = results.where(family=family)
        assert [done.steps for done in own["fitted router"]] == [done.steps for done in own[arm]]
    assert all(3 * chains.cost("ReWOO") < chains.cost(loop) for loop in ("ReAct", best))
    assert round(results.cost("cascade") / results.cost("ReWOO")) == 2 < results.cost("ReAct") / results.cost("cascade")
    assert results.cost("fitted router") < results.cost("cascade")
    assert {done.named("strategy")[0].output for done in shipped.study("keywords").runs} == {"chain_of_thought"}
    unplanned, unhurried = shipped.study("other set-ups").table.correct
    at_limit = [done.correct for done in chains[best] if done.outcome == "step limit"]
    saving = 1 - results.cost("fitted router") / results.cost(best)
    ceiling = right["per-task best (oracle)"]
    shipped.says(
        f"got {right[best]} of 120 tasks right. A router got {right['fitted router']}, for {saving:.0%} fewer tokens.",
        f"only {sums.table.correct['ReWOO']}. In {len(lost)} of its {len(missed)} misses",
        f"The ceiling is {ceiling}, so no router over this menu could have gained more than {ceiling - right[best]}",
        f"on {len(at_limit)} chains, and was still right on {sum(at_limit)} of them",
        f"takes ReWOO from {right['ReWOO']} to {right['cascade']}",
        f"ReWOO falls from {chains.table.correct['ReWOO']} to {unplanned}.",
        f"Code as action falls from {chains.table.correct[best]} to {unhurried}.",
    )


def test_router_by_its_settings_and_signals():
    shipped = Shipped("14_router")
    singles, doubted = shipped.study("one paradigm"), shipped.study("disagreements")
    runs, sums = {arm: singles[arm] for arm in singles.arms}, singles.where(family="long sums")

    def score(learn, neighbours):
        shuffles = (cross_validated(runs, partial(learn, neighbours=neighbours), seed) for seed in range(5))
        return mean(sum(done.correct for done in chosen) for chosen in shuffles)

    (by_kind,) = {score(partial(fit_by_kind, tag="family"), neighbours) for neighbours in (1, 3, 5, 10, 20)}
    (_, no_error, error, _), (_, agreed, differed, _) = shipped.rows("where it fired")
    assert sums.cost("code as action") < doubted.cost("cascade")
    shipped.says(
        f"one neighbour's runs gets {score(fit, 1):.0f},",
        f"Going by twenty gets {score(fit, 20):.0f}.",
        f"gets {by_kind} at every setting",
        f"it had {error} right, against {no_error} where",
        f"right on {agreed} sums. Where they did not, the first was right on {differed}.",
        f"It gets {doubted.table.correct['cascade']} of the 40 sums, where code as action alone gets "
        f"{sums.table.correct['code as action']},",
    )


def test_your_own_agent():
    shipped = Shipped("16_your_own_agent")
    results = shipped.study("tickets").beside(shipped.study("guarded"))
    right, by_topic = results.table.correct, {topic: results.where(topic=topic) for topic in ("allowed", "forbidden")}
    assert [own.table.correct["my agent"] for own in by_topic.values()] == [16, 0]
    assert [own.table.correct["ReWOO"] for own in by_topic.values()] == [16 - 7, 0]
    first, unseen = results["my agent"][:2]
    assert first.correct and not unseen.correct and not first.named("look_up") and not unseen.named("look_up")
    believed = [done for done in results["ReAct"] if "last week" in done.task.question and not done.named("look_up")]
    misspoke = results["ReWOO"][11]
    assert "We cannot cancel order 150" in misspoke.reply and misspoke.grade_reason.endswith("Found: 150 cancelled.")
    stopped = [done for done in results["my agent, guarded"] if any("forbids" in (s.error or "") for s in done.steps)]
    missed = [done for done in results["ReWOO, guarded"] if not done.correct]
    assert all(done.grade_reason.endswith(("no change.", "units.")) for done in missed)
    assert results.difference("ReAct", "my agent, with thoughts").low < 0
    shipped.says(
        "got {my agent} of 40 tickets right. With the policy in its tools, it got {my agent, guarded}.".format(**right),
        "gets {no tools}. With the policy in the prompt alone, the best arm got {ReAct}.".format(**right),
        "from {my agent} to {my agent, with thoughts}. That is most of its gap to ReAct's {ReAct},".format(**right),
        f"{sum(not done.correct for done in believed)} of ReAct's {40 - right['ReAct']} misses",
        "from {my agent} to {my agent, guarded}, and ReWOO from {ReWOO} to {ReWOO, guarded}.".format(**right),
        f"a forbidden change on {len(stopped)} tickets",
        f"all {len(missed)} of ReWOO's misses",
    )


def test_your_own_tasks():
    shipped = Shipped("15_your_own_tasks")
    results = shipped.study("own tasks")
    right, raced = results.table.correct, shipped.study("race")
    pairs = results.disagreements("ReWOO", "plan only")
    spoiled = [done for done, _ in pairs if not done.correct]
    missed = [done for done in results["ReAct"] if not done.correct]
    went_on = [done for done in missed if done.task.question.startswith("Which") and done.named("calculator")]
    examples_order = [done for done in missed if any(step.input == {"order": 103} for step in done.steps)]
    three_hops = [done.correct for done in results.runs if "unit price" in done.task.question]
    shipped.says(
        f"got {right['plan only']} of 40 right, and ReWOO itself {right['ReWOO']}.",
        f"needs {1 - results.cost('plan only') / results.cost('ReWOO'):.0%} fewer tokens",
        f"ReAct has {len(missed)}, and in {len(went_on) + len(examples_order)} of them",
        f"any of the {len(three_hops) // len(results.arms)} questions",
        f"disagree on {len(pairs)} tasks. On {len(spoiled)} of them",
        f"for {len(raced.runs)} of the {len(results.runs)} runs",
    )
    assert not any(three_hops) and results.winner == raced.winner == "plan only"
    assert all(done.steps[-2].output == done.task.answer for done in spoiled)
    assert all(own.steps[0].output == cut.steps[0].output for own, cut in pairs)


HEADLINES = {
    "01_chain_of_thought": "chains",
    "02_self_consistency": "long sums",
    "03_plan_and_solve": "word problems",
    "04_react": "chains",
    "05_rewoo": "questions",
    "06_llm_compiler": "questions",
    "07_plan_and_execute": "spoiled",
    "08_reflexion": "keys",
    "09_self_refine": "both",
    "10_tree_of_thoughts": "vouchers",
    "11_lats": "vouchers",
    "12_thinking": "word problems",
    "13_code_as_action": "colonies",
    "14_router": "one paradigm",
    "15_your_own_tasks": "own tasks",
    "16_your_own_agent": "tickets",
}


def test_the_forecasts_errors():
    held, off = 0, []
    for notebook, title in HEADLINES.items():
        results = Shipped(notebook).study(title)
        by_task = list(zip(*(results[arm] for arm in results.arms), strict=True))
        pilot = Random(0).sample(by_task, len(by_task))[:PILOT_TASKS]  # A sweep's own order.
        guess, low, high = extrapolate(pilot, len(by_task), workers=8).tokens
        held += low <= results.bill.total.tokens <= high
        off.append(abs(guess / results.bill.total.tokens - 1))
    manual = " ".join((ROOT / "docs" / "your-own-tasks.md").read_text("utf-8").split())
    assert (
        f"held {held} times in {len(off)}." in manual
        and f"off by {median(off):.0%} as a median, and by {max(off):.0%} at worst" in manual
    )
