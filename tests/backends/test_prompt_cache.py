"""Prompt caching, against a fake that bills by the documented rules."""

import json
import threading
import time

import pytest

from fake_api import THINKING, Reply, calling
from fake_cache import FakeCache
from reasoning_cookbook import Task, compare, open_model, run
from reasoning_cookbook.backends.profiles import profile_of
from reasoning_cookbook.backends.prompt_cache import LIFETIME_SECONDS, CacheMarks
from reasoning_cookbook.book.rewoo import dollars_a_run
from reasoning_cookbook.core import Example
from reasoning_cookbook.paradigms.chain_of_thought import chain_of_thought, few_shot_cot
from reasoning_cookbook.paradigms.direct import direct
from reasoning_cookbook.paradigms.react import react
from reasoning_cookbook.paradigms.self_consistency import self_consistency
from reasoning_cookbook.paradigms.thinking import thinking
from reasoning_cookbook.paradigms.tool_loop import tool_loop
from samples import TOOLS, ask_once

LONG = "word " * 1600  # 2,000 tokens
EXAMPLES = [Example(LONG, "1")]


@pytest.fixture(autouse=True)
def billing(api):
    api.cache = FakeCache()


def share_of_uncached(runs):
    price = profile_of("claude-haiku-5-5").price
    uncached = sum(price.cost(done.usage.input_tokens, done.usage.output_tokens) for done in runs)
    return sum(done.usage.cost_usd for done in runs) / uncached


def ten_steps(request):
    step = len(request["messages"]) // 2 + 1
    if step >= 10:
        return "Answer: 1"
    said = f"{step} {'bolt ' * 40}"
    if "tools" not in request:
        return f"Action: echo[{said}]"
    return calling("echo", "Hmm." if request["thinking"]["type"] == "adaptive" else None, text=said)


@pytest.mark.parametrize(("paradigm", "most"), [(tool_loop, 0.4), (react, 0.4), (thinking, 0.5)])
def test_a_ten_step_loop_costs_far_less_and_is_recorded_without_marks(api, model, folder, paradigm, most):
    api.respond, task = ten_steps, Task(LONG, "1", TOOLS)
    done = run(paradigm, task, model)
    assert done.correct and done.usage.calls == 10 and share_of_uncached([done]) <= most
    assert "cache_control" not in (folder / "calls.jsonl").read_text("utf-8")
    assert not any("cache_control" in sent for sent in api.as_sent)
    assert run(paradigm, task, open_model(capture=folder)) == done


@pytest.mark.parametrize("paradigm", [ask_once, direct, chain_of_thought, few_shot_cot, tool_loop, react])
def test_a_one_off_prompt_costs_no_more_than_without_a_cache(api, model, paradigm):
    assert share_of_uncached([run(paradigm, Task(LONG, "1", TOOLS, examples=EXAMPLES), model)]) == pytest.approx(1)


def test_long_prompts_with_nothing_in_common_are_never_written(api, model):
    results = compare([direct, chain_of_thought], [Task(f"{n} {LONG}", "1") for n in range(6)], model)
    assert share_of_uncached(results.runs) == pytest.approx(1)


def test_shared_examples_are_written_once_however_many_runs_start_together(api, model):
    api.respond = lambda request: time.sleep(0.02) or "Answer: 1"
    tasks = [Task(f"Question {n}", "1", examples=EXAMPLES) for n in range(16)]
    usages = [done.usage for done in compare([few_shot_cot], tasks, model, workers=16).runs]
    assert sum(usage.cache_write_tokens > 0 for usage in usages) == 1
    assert sum(usage.cache_read_tokens >= 2000 for usage in usages) == 14


def test_samples_of_one_prompt_share_an_entry(api, model):
    done = run(self_consistency, Task(LONG, "1", examples=[Example("One?", "1")]), model, k=9)
    assert sum(step.usage.cache_read_tokens > 0 for step in done.steps) == 7


def test_a_step_with_more_blocks_than_the_cache_looks_back_still_reads(api, model):
    many = Reply(stop_reason="tool_use", calls=[("echo", {"text": str(n)}) for n in range(15)])
    api.script(calling("echo", text="a"), many, "Answer: 1")
    _, second, third = run(tool_loop, Task(LONG, "1", TOOLS), model).named("turn")
    assert third.usage.cache_read_tokens == second.usage.input_tokens


def test_a_forced_answer_still_reads_the_system_prompt(api, model):
    api.script(calling("echo", text="a"), calling("echo", text="b"), "Answer: 1")
    last = run(tool_loop, Task("What?", "1", TOOLS, system=LONG), model, max_steps=2).steps[-1].usage
    assert last.cache_read_tokens >= 2000 and not last.cache_write_tokens


def test_a_model_with_no_such_cache_is_sent_no_mark(api, open_live):
    compare([few_shot_cot], [Task(str(n), examples=EXAMPLES) for n in range(3)], open_live("local"))
    assert len(api.as_sent) == 3 and "cache_control" not in json.dumps(api.as_sent)


def test_the_readers_own_marks_are_left_alone(api, model):
    system = [{"type": "text", "text": LONG, "cache_control": {"type": "ephemeral"}}] * 4
    client, turns = model.sdk(), [{"role": "user", "content": "Hi"}]
    for _ in range(2):
        client.messages.create(model=model.name, max_tokens=9, system=system, messages=turns)
    assert api.as_sent[0] == api.as_sent[1]


def test_a_repeat_after_the_entry_would_have_expired_is_a_one_off():
    marks, request = CacheMarks(profile_of("claude-haiku-5-5")), {"messages": [{"role": "user", "content": LONG}]}
    times = [0, LIFETIME_SECONDS + 1, LIFETIME_SECONDS + 2]
    assert [len(marks.choose(request, "answer", now)) for now in times] == [0, 0, 1]


def test_the_cap_allows_for_the_dearer_write(api, open_live):
    def every_byte_a_token(request):
        kind = "cache_creation_input_tokens" if "cache_control" in json.dumps(api.as_sent[-1]) else "input_tokens"
        return Reply("1", usage={"input_tokens": 0, kind: len(LONG), "output_tokens": 100})

    api.respond = every_byte_a_token
    model = open_live(max_cost=0.0018)  # Room for two plain calls, and not for a plain one and a write.
    results = compare([ask_once], [Task(LONG, sample=n) for n in range(3)], model, workers=1)
    assert not results.finished and 0 < model.budget.spent <= 0.0018


@pytest.mark.parametrize("paradigm", [react, tool_loop])
def test_the_computed_cost_is_what_a_live_sweep_is_billed(api, model, paradigm):
    api.respond = ten_steps
    runs = [run(paradigm, Task(f"Question {n}", "1", TOOLS, examples=EXAMPLES), model) for n in range(3)]
    billed = sum(done.usage.cost_usd for done in runs) / len(runs)
    assert dollars_a_run(runs, "across runs") == pytest.approx(billed, rel=0.05)
    assert dollars_a_run(runs, "no cache") == pytest.approx(billed / share_of_uncached(runs))
    assert billed < dollars_a_run(runs, "within a run") < dollars_a_run(runs, "no cache")
    assert dollars_a_run(runs, "across runs", "claude-haiku-4-5") == dollars_a_run(runs, "no cache", "claude-haiku-4-5")


def test_a_local_server_reads_a_shared_opening_once_and_then_takes_the_rest_together(api, open_live):
    api.pages["/props"] = {"build_info": "b1"}
    together, seen_by_the_first = threading.Barrier(5, timeout=30), []

    def respond(request):
        if request is api.requests[0]:
            time.sleep(0.05)
            seen_by_the_first.append(len(api.requests))
        else:
            together.wait()
        return "Answer: 1"

    api.respond = respond
    tasks = [Task(f"Question {n}", "1", examples=EXAMPLES) for n in range(6)]
    assert compare([few_shot_cot], tasks, open_live("local")).rows[0]["correct"] == 6 and seen_by_the_first == [1]


def test_a_long_first_reply_from_a_local_server_does_not_hold_the_rest_up(api, open_live, monkeypatch):
    monkeypatch.setattr("reasoning_cookbook.backends.prompt_cache._LONGEST_LOCAL_WAIT_SECONDS", 0.01)
    monkeypatch.setitem(THINKING, "smollm3-3b", {"disabled"})
    api.pages["/props"] = {"build_info": "b1"}
    together = threading.Barrier(3, timeout=30)

    def respond(request):
        together.wait()
        return "Answer: 1"

    api.respond = respond
    tasks = [Task(f"Question {n}", "1", examples=EXAMPLES) for n in range(3)]
    assert compare([few_shot_cot], tasks, open_live("smollm3-3b")).rows[0]["correct"] == 3
