"""`api="openai"`, through the real SDK, against the loopback fake."""

import json
import sys

import openai
import pytest

from fake_api import Failure, FakeApi
from fake_chat import Choice
from reasoning_cookbook import Task, compare, open_model, run, tool
from reasoning_cookbook.backends.faults import LiveError
from reasoning_cookbook.paradigms.thinking import thinking
from reasoning_cookbook.paradigms.tool_loop import tool_loop
from samples import TASK, ask_once, read_stream

WHOLE_AND_STREAMED = pytest.mark.parametrize("max_tokens", [100, 20_000])  # A long reply is streamed.
SIX_SEVENS = ("call_a", "calculator", '{"expression": "6 * 7"}')


@WHOLE_AND_STREAMED
def test_a_tool_loop_runs_and_is_captured_in_messages_form(chat, open_chat, folder, max_tokens):
    chat.script(Choice(calls=[SIX_SEVENS, ("", "echo", '{"text": "é"}')]), "Answer: 42")
    done = run(tool_loop, TASK, open_chat(), max_tokens=max_tokens)
    assert done.correct
    assert chat.requests[0]["tools"][1]["function"]["name"] == "echo"
    assert chat.requests[1]["messages"][-2:] == [
        {"role": "tool", "tool_call_id": "call_a", "content": "42"},
        {"role": "tool", "tool_call_id": "call00101", "content": "é"},
    ]
    recorded = json.loads((folder / "calls.jsonl").read_text("utf-8").splitlines()[0])["response"]
    assert (recorded["stop_reason"], recorded["content"][0]["input"]) == ("tool_use", {"expression": "6 * 7"})
    assert run(tool_loop, TASK, open_model(capture=folder), max_tokens=max_tokens) == done


def test_the_last_chance_follows_the_results_and_forbids_tools(chat, open_chat):
    chat.script(Choice(calls=[SIX_SEVENS]), "Answer: 42")
    assert run(tool_loop, TASK, open_chat(), max_steps=1).correct
    assert chat.requests[1]["tool_choice"] == "none"
    assert [message["role"] for message in chat.requests[1]["messages"]][-3:] == ["assistant", "tool", "user"]


@WHOLE_AND_STREAMED
@pytest.mark.parametrize("written", ['{"table": "a', "[1]", '{"table": NaN}', "null"])
def test_malformed_arguments_get_an_error_and_are_never_run(chat, open_chat, max_tokens, written):
    dropped = []
    drop = tool(lambda table="all": dropped.append(table), name="drop")
    chat.script(Choice(calls=[("a", "drop", written)]), "Answer: 1")
    assert run(tool_loop, Task("Tidy up.", "1", [drop]), open_chat(), max_tokens=max_tokens).correct
    assert "not a valid JSON" in chat.last_turn() and not dropped


@WHOLE_AND_STREAMED
@pytest.mark.parametrize(
    ("choice", "outcome"),
    [
        (Choice(calls=[SIX_SEVENS], finish_reason="length"), "cut off"),
        (Choice(fields={"reasoning": "Answer: 42"}, finish_reason="length"), "cut off"),
        (Choice(calls=[SIX_SEVENS], finish_reason="model_length"), "cut off"),
        (Choice(fields={"refusal": "No."}), "refused"),
        (Choice("Answer: 42", "content_filter"), "refused"),
        (Failure(400, "Too many tokens.", code="context_length_exceeded"), "API error"),
        (Failure(200, "Too many tokens.", code="context_length_exceeded"), "API error"),
        (Failure(403, "Your input was flagged by moderation."), "API error"),
    ],
)
def test_every_ending_has_a_name_and_runs_no_tool(chat, open_chat, max_tokens, choice, outcome):
    chat.script(choice)
    done = run(tool_loop, TASK, open_chat(), max_tokens=max_tokens)
    assert (done.outcome, len(chat.requests), done.named("calculator")) == (outcome, 1, []) and not done.correct


@WHOLE_AND_STREAMED
@pytest.mark.parametrize("choice", [Choice(fields={"reasoning_content": "Answer: 42"}), Choice("Answer: 42\n</think>")])
def test_a_reply_that_only_thinks_gives_its_answer_line(chat, open_chat, max_tokens, choice):
    chat.script(choice)
    done = run(tool_loop, TASK, open_chat(), max_tokens=max_tokens)
    assert (done.correct, done.steps[0].output, len(chat.requests)) == (True, "", 1)


@pytest.mark.parametrize(
    "fields",
    [
        {"reasoning_content": "Multiply."},
        {"reasoning": "Multiply."},
        {"reasoning": "Multiply.", "reasoning_details": [{"type": "reasoning.encrypted", "data": "abc"}]},
    ],
)
def test_reasoning_is_a_thinking_block_and_goes_back_as_it_came(chat, open_chat, fields):
    chat.script(Choice(calls=[SIX_SEVENS], fields=fields), "Answer: 42")
    done = run(thinking, TASK, open_chat(), effort="low")
    assert done.correct and done.steps[0].blocks[0]["thinking"] == "Multiply."
    assert chat.requests[0]["reasoning_effort"] == "low"
    assert chat.requests[1]["messages"][-2].items() >= fields.items()


def test_a_thinking_budget_goes_in_llama_cpps_fields(chat, open_chat):
    chat.flavour = "llama.cpp"
    chat.pages["/props"] = {"build_info": "b1"}
    model = open_chat("smollm3-3b")
    run(thinking, TASK, model, effort="low")
    assert model.manifest.server == "llama.cpp b1"
    assert chat.requests[0]["thinking_budget_tokens"] == 128
    assert chat.requests[0]["chat_template_kwargs"] == {"enable_thinking": True}


def test_ollama_is_sent_the_sampling_that_the_manifest_records(chat, open_chat):
    chat.pages |= {"/api/version": {"version": "0.24.0"}, "/api/show": {"parameters": "temperature    0.7"}}
    run(ask_once, TASK, open_chat())
    assert (chat.requests[0]["temperature"], chat.requests[0]["max_tokens"]) == (0.7, 100)


@pytest.mark.parametrize("paradigm", [ask_once, read_stream])
def test_cached_tokens_are_counted_once_and_missing_details_are_unknown(chat, open_chat, paradigm):
    details = {"prompt_tokens_details": {"cached_tokens": 900}, "completion_tokens_details": {"reasoning_tokens": 30}}
    chat.script(Choice("42", usage={"prompt_tokens": 1000, "completion_tokens": 40, **details}), "42")
    model = open_chat(price=(1, 5))
    usage = run(paradigm, TASK, model).usage
    assert (usage.input_tokens, usage.cache_read_tokens, usage.output_tokens, usage.thinking_tokens) == (
        1000,
        900,
        40,
        30,
    )
    assert usage.cost_usd == pytest.approx(1200 / 1e6)
    assert run(paradigm, Task("Another?"), model).usage.thinking_tokens is None


def test_fields_that_a_model_refuses_are_learnt_once_and_the_text_is_cut_here(chat, open_chat):
    chat.flavour, model = "reasoning", open_chat()
    chat.respond = lambda request: "Answer: 1\nObservation: made up"

    def stopping(problem, model):
        return model.ask(problem.question, stop=["Observation:"], max_tokens=100)

    assert [run(stopping, Task(question), model).reply for question in "ab"] == ["Answer: 1"] * 2
    assert len(chat.requests) == 4 and chat.requests[-1]["max_completion_tokens"] == 100


def test_reasoning_is_off_where_it_can_be_and_an_effort_is_never_dropped(chat, open_chat):
    chat.flavour, model = "no reasoning", open_chat()
    assert run(ask_once, TASK, model).outcome == "answered"
    assert [request.get("reasoning_effort") for request in chat.requests] == ["none", None]
    assert "reasoning_effort" in run(thinking, TASK, model).detail


@pytest.mark.parametrize("paradigm", [ask_once, read_stream])
@pytest.mark.parametrize(
    "fault",
    [
        Failure(429),
        Failure(503),
        Failure(200, "The provider is down.", code=502),
        Failure(200, body=b"{}"),
        Failure(200, body=b"[]"),
        Failure(200, body=b"<html>", headers={"Content-Type": "text/html"}),
        Choice(finish_reason="error"),
        Choice(finish_reason="abort"),
        Choice(finish_reason=None),
    ],
)
def test_a_passing_fault_is_retried(chat, open_chat, paradigm, fault):
    chat.script(fault, "Answer: 42")
    assert run(paradigm, TASK, open_chat()).correct and len(chat.requests) == 2


@pytest.mark.parametrize("ending", ["early", "error"])
def test_a_broken_stream_is_never_taken_for_a_reply(chat, open_chat, ending):
    chat.script(Choice("Answer: 42\n", ending=ending))
    model = open_chat("smollm3-3b", price=(1, 5))
    broken = run(read_stream, TASK, model)
    assert broken.outcome == "API error" and broken.usage.cost_usd == model.budget.spent > 0


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        (Failure(429, "Check your plan.", code="insufficient_quota"), "Check your plan"),
        (Failure(429, code="project_spend_limit_exceeded"), "spend limit"),
        (Failure(429, code="billing_not_active"), "on hold"),
        (Failure(402, "Buy credits."), "Buy credits"),
        (Choice("42", usage=None), "no token counts"),
    ],
)
def test_a_permanent_fault_stops_the_sweep_at_once(chat, open_chat, fault, advice):
    chat.respond = lambda request: fault
    with pytest.raises(LiveError, match=advice):
        compare([ask_once], [Task(str(n)) for n in range(9)], open_chat(), workers=1)
    assert len(chat.requests) == 1


def test_the_server_gets_no_key_header_or_proxy_from_the_environment(chat, open_chat, monkeypatch):
    with FakeApi() as proxy:
        for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_API_KEY"):
            monkeypatch.setenv(name, "dummy-secret")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer dummy-secret\nX-Team: dummy-secret")
        for name in ("HTTP_PROXY", "http_proxy", "OPENAI_BASE_URL"):
            monkeypatch.setenv(name, proxy.url)
        run(ask_once, TASK, open_chat(api_key="dummy-own"))
        proxy.shutdown()
    assert chat.headers[0]["authorization"] == "Bearer dummy-own" and "dummy-secret" not in json.dumps(chat.headers)


@pytest.mark.parametrize("path", ["", "/", "/v1/", "/v1/chat/completions"])
def test_any_usual_form_of_the_base_url_works(chat, open_chat, path):
    assert run(ask_once, TASK, open_chat(base_url=chat.url + path)).outcome == "answered"


def test_claude_behind_this_api_gets_no_cache_marks_and_keeps_its_price(chat, open_chat):
    model = open_chat("anthropic/claude-haiku-5.5")
    compare([ask_once], [Task("word " * 999, sample=n) for n in range(3)], model)
    assert model.budget.spent > 0 and "cache_control" not in json.dumps(chat.requests)


def test_the_readers_own_openai_client_is_used(chat, folder):
    client = openai.OpenAI(base_url=f"{chat.url}/v1", api_key="dummy-own")
    assert run(ask_once, TASK, open_model("qwen3", client=client, price=(1, 1), out=folder)).outcome == "answered"
    assert chat.headers[0]["authorization"] == "Bearer dummy-own"


def test_a_missing_extra_is_named_and_no_folder_is_made(open_chat, folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    monkeypatch.delitem(sys.modules, "reasoning_cookbook.backends.chat_api", raising=False)
    with pytest.raises(LiveError, match="pip install"):
        open_chat()
    assert not folder.exists()
