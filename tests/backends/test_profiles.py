"""A model's profile decides its limits, its thinking and its tasks."""

from itertools import pairwise

import pytest
from hypothesis import given, strategies as st
from typer.testing import CliRunner

import fake_api
from fake_api import Reply
from reasoning_cookbook import Task, run
from reasoning_cookbook.backends.inline_thinking import after_thinking
from reasoning_cookbook.backends.profiles import profile_of
from reasoning_cookbook.book.tasks import word_problems
from reasoning_cookbook.cli import app
from reasoning_cookbook.core import Exactly
from reasoning_cookbook.paradigms.thinking import thinking
from reasoning_cookbook.paradigms.tool_loop import tool_loop
from samples import TASK, ask_once, read_stream


def test_the_tier_and_not_the_name_decides_how_hard_the_tasks_are():
    def question(profile):
        return word_problems.generate([0], profile.tier)[0].question

    medium, large = map(profile_of, ("smollm3-3b", "claude-haiku-5-5"))
    assert question(large.model_copy(update={"tier": "medium"})) == question(medium) != question(large)


def test_an_exact_limit_gets_no_allowance_for_thinking(api, open_live):
    model = open_live("claude-opus-5-5")
    for limit in (100, Exactly(100)):
        run(lambda problem, model, limit: model.ask(problem.question, max_tokens=limit), TASK, model, limit=limit)
    assert [request["max_tokens"] for request in api.requests] == [8_100, 100]


def test_an_effort_is_a_token_budget_on_smollm3(api, open_live, monkeypatch):
    monkeypatch.setitem(fake_api.THINKING, "smollm3-3b", {"enabled"})
    monkeypatch.setattr(fake_api, "FIELDS", fake_api.FIELDS | {"chat_template_kwargs"})
    api.pages["/props"] = {"build_info": "b1"}
    model = open_live("smollm3-3b")
    for effort in ("medium", "off"):
        run(thinking, Task("What is 6 times 7?", "42"), model, effort=effort)
    on, off = api.requests
    assert (on["thinking"], on["max_tokens"]) == ({"type": "enabled", "budget_tokens": 384}, 384 + 2048)
    assert on["chat_template_kwargs"] == {"enable_thinking": True} and "tools" not in on["system"]
    assert not {"thinking", "chat_template_kwargs"} & off.keys()
    assert on["system"].startswith(f"{off['system']}\n\nStart every turn with <think>")


def test_a_capture_that_the_model_cannot_finish_is_refused_before_any_call(api, tmp_path):
    options = ["--model", "smollm2-1.7b-q8", "--base-url", api.url, "--out", str(tmp_path)]
    result = CliRunner().invoke(app, ["capture", "rewoo", "thinking", *options])
    assert "has no thinking of its own" in str(result.exception) and not api.requests


@pytest.mark.parametrize(
    ("said", "text", "thought"),
    [
        ("<think>\nAnswer: 7?\n</think>\n\nAnswer: 42", "Answer: 42", "Answer: 7?"),
        ("Answer: 7?\n</think>\nAnswer: 42", "Answer: 42", "Answer: 7?"),
        ("Answer: 7?</think>Answer: 42", "Answer: 42", "Answer: 7?"),
        ("End with `</think>`, or a bare </think> tag.", "End with `</think>`, or a bare </think> tag.", None),
        ("<think>The answer is 42", "", "The answer is 42"),
        ("Use <think> and </think> as tags.", "Use <think> and </think> as tags.", None),
    ],
)
def test_inline_thinking_becomes_a_block_before_a_paradigm_sees_it(api, model, said, text, thought):
    api.script(said)
    done = run(ask_once, TASK, model)
    assert (done.reply, done.steps[0].blocks[0].get("thinking")) == (text, thought)


def test_inline_thinking_is_not_streamed_and_goes_back_as_it_came(api, model):
    said = "<think>\nAnswer: 7?\n</think>\nAnswer: 42"
    api.script(said, Reply(said, "tool_use", calls=[("echo", {"text": "x"})]), "Answer: 42")
    assert run(read_stream, TASK, model).reply.strip() == "Answer: 42"
    assert run(tool_loop, TASK, model).correct
    assert api.requests[-1]["messages"][1]["content"][0]["text"] == said


@given(st.sampled_from(["", "<think>a</b></think>", " <think></think>"]), st.lists(st.integers(0, 30), max_size=6))
def test_where_a_stream_is_cut_into_chunks_does_not_matter(thought, cuts):
    whole, edges = f"{thought}<b>1. f()", sorted([0, *cuts, 99])
    assert "".join(after_thinking(whole[start:end] for start, end in pairwise(edges))) == "<b>1. f()"
