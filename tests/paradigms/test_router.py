import asyncio
import threading

import pytest

from fake_api import Reply
from reasoning_cookbook import Task, areason, compare, reason, tool
from reasoning_cookbook.book.router import overview
from reasoning_cookbook.paradigms.learned_routers import cross_validated, fit, fit_by_kind
from reasoning_cookbook.paradigms.router import KEYWORDS, classify, subtasks_in
from samples import TOOLS, ask_once


def test_every_keyword_gives_its_kind():
    assert all(classify(f"Please {word.upper()}: this") == kind for kind in KEYWORDS for word in KEYWORDS[kind])


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("Explain the planet's history to a specialist.", "unknown"),
        ("Decode the barcode", "unknown"),
        ("Write code to implement a queue", "code"),
        ("What is the formula?", "math"),
        ("Look\n up Oslo", "research"),
    ],
)
def test_keywords_are_whole_words_and_the_most_win(question, kind):
    assert classify(question) == kind


@pytest.mark.parametrize(
    ("question", "options", "strategy"),
    [
        ("Calculate 2 + 2", {}, "chain_of_thought"),
        ("Write a poem", {}, "self_refine"),
        ("Plan a trip", {}, "tree_of_thoughts"),
        ("Search for it", {"tools": TOOLS}, "react"),
        ("Search for it", {}, "chain_of_thought"),
        ("Calculate it", {"routes": {"math": "plan_and_solve"}}, "plan_and_solve"),
        ("Write a poem", {"strategy": "direct"}, "direct"),
        ("Write a poem", {"mode": "simple"}, "simple"),
    ],
)
def test_where_a_question_goes(model, question, options, strategy):
    result = reason(question, model, **options)
    assert (result.strategy, result.status, result.answer) == (strategy, "answered", "1")
    assert result.tokens == sum(step.usage.tokens for step in result.steps) > 0 < result.seconds


def test_the_result_counts_branches_actions_and_revisions(api, model):
    assert reason("Plan a trip", model).branches_explored == 3  # The fake's three samples are alike at each level.
    assert reason("Write a poem", model, options={"self_refine": {"max_revisions": 2}}).revisions == 2
    api.script("Action: echo[a]", "Answer: line one\nline two")
    result = reason("Search for it", model, tools=TOOLS)
    assert (result.actions, result.answer) == (1, "line one\nline two")


def test_a_failed_run_falls_back_and_both_are_billed(api, model):
    api.script("No plan.", "42")
    result = reason("Hello", model, tools=TOOLS, strategy="rewoo", fallback="direct")
    assert (result.strategy, result.answer, result.run.usage.calls) == ("direct", "42", 2)
    assert reason("Hello", model, tools=TOOLS, strategy="rewoo", fallback=None).status == "bad plan"


def test_a_guess_does_not_replace_what_a_loop_answered_at_its_limit(api, model):
    api.script("Action: calculator[6 * 7]", "Answer: 42", "Answer: 17")
    result = reason("Search for it", model, tools=TOOLS, options={"react": {"max_steps": 1}})
    assert (result.strategy, result.answer, result.status, len(api.requests)) == ("react", "42", "step limit", 2)


def test_a_refusal_is_not_worked_round(api, model):
    api.script(Reply(stop_reason="refusal"))
    assert reason("Write it", model).status == "refused" and len(api.requests) == 1


def test_a_strategy_can_have_its_own_model(api, model, open_live, tmp_path):
    other = open_live("claude-sonnet-5", out=tmp_path / "other")
    reason("Calculate it", model, options={"chain_of_thought": {"model": other, "max_steps": 4}})
    assert api.requests[0]["model"] == "claude-sonnet-5" and "at most 4 steps" in api.requests[0]["system"]


@pytest.mark.parametrize("options", [{"strategy": "x"}, {"routes": {"x": "react"}}, {"fallback": "x"}, {"mode": "x"}])
def test_an_unknown_name_is_refused_before_any_call(api, model, options):
    with pytest.raises(ValueError, match="'x'"):
        reason("Hello", model, **options)
    assert not api.requests


def test_the_agent_routes_each_subtask_and_combines(api, model):
    api.script("1. Calculate the price\n2. Write a slogan", "Answer: 96", "Only 96!", "Verdict: good", "Answer: done")
    result = reason("Price it and sell it", model, mode="agent")
    assert [step.output for step in result.run.named("strategy")] == ["chain_of_thought", "self_refine"]
    assert "Answer: 96" in api.last_turn(2) and "Only 96!" in api.last_turn() and result.answer == "done"


def test_the_awaitable_twin_agrees_and_stops_when_cancelled(api, model):
    assert asyncio.run(areason("Calculate it", model)) == reason("Calculate it", model)
    asked, cancelled = threading.Event(), threading.Event()
    api.respond = lambda request: (asked.set(), cancelled.wait(5), "A draft")[-1]

    async def cancel_after_the_first_call():
        pending = asyncio.create_task(areason("Write a poem", model))
        await asyncio.to_thread(asked.wait, 5)
        pending.cancel()
        await asyncio.gather(pending, return_exceptions=True)
        cancelled.set()

    asyncio.run(cancel_after_the_first_call())
    assert len(api.requests) == 2


def test_a_fitted_router_learns_from_similar_questions_and_prefers_the_cheaper(model):
    tasks = [Task(f"add {n} apples", "1") for n in range(3)] + [Task(f"find town {n}", "1") for n in range(3)]
    runs = compare({"dear": ask_once, "cheap": lambda problem, model: int("add" in problem.question)}, tasks, model)
    choose = fit({arm: runs[arm] for arm in runs.arms}, neighbours=3)
    assert (choose("add 9 apples"), choose("find town 9")) == ("cheap", "dear")


def test_classifying_first_is_not_swayed_by_one_lucky_neighbour(model):
    tasks = [Task(f"add {fruit}", "1", tags={"kind": "sum"}) for fruit in ("apples", "pears", "plums")]
    arms = {
        "lucky": lambda problem, model: int("apples" in problem.question),
        "sound": lambda problem, model: int("apples" not in problem.question),
    }
    results = compare(arms, tasks, model)
    runs = {arm: results[arm] for arm in arms}
    assert fit(runs, neighbours=1)("add apples") == "lucky"
    assert fit_by_kind(runs, "kind", neighbours=1)("add apples") == "sound"


def test_cross_validation_routes_no_task_with_a_router_that_saw_it(model):
    tasks = [Task(f"question {letter}", "1") for letter in "abcdefg"]
    results = compare({"fresh": lambda problem, model: 1, "seen": lambda problem, model: 0}, tasks, model)

    def memorise(runs):
        seen = {done.task.question for done in runs["seen"]}
        assert len(seen) >= 5
        return lambda question: "seen" if question in seen else "fresh"

    assert cross_validated({arm: results[arm] for arm in results.arms}, memorise) == results["fresh"]


def test_the_fallback_gets_the_tools_as_they_were(api, model):
    @tool(state=["only one"])
    def take(left: list, what: str) -> str:
        """Takes one."""
        return left.pop()

    api.script("Action: take[x]", Reply("Answer:", "max_tokens"), "#E1 = take[x]", "Answer: 1")
    result = reason("Take it", model, tools=[take], strategy="react", fallback="rewoo")
    assert [step.output for step in result.run.named("take")] == ["only one"] * 2


def test_the_shipped_cascade_has_every_call_on_its_bill():
    results = overview("smollm3-3b/router")
    for cheap, dear, both in zip(results["ReWOO"], results["ReAct"], results["cascade"], strict=True):
        assert both.usage.tokens == cheap.usage.tokens + dear.usage.tokens * len(both.named("escalated"))


@pytest.mark.parametrize(
    "listed",
    [
        "1. Add them\n2. $5 off",
        "Here they are:\n\n1) Add them\n\n2) $5 off",
        "**Step 1:** Add them\n**Step 2:** $5 off",
        "Subtask 1: Add them\n\nSubtask 2: $5 off\n\nSubtask 1: \n12 + 8 = 20",
        "- Sub-task 1:\nAdd them\n- Sub-task 2:\n$5 off\n3.5 is the sum",
    ],
)
def test_subtasks_are_read_however_they_are_numbered(listed):
    assert subtasks_in(listed) == ["Add them", "$5 off"]
