"""Tool loops: ReAct's controls, native tool calls, plan-and-execute and thinking."""

import json
import re
from dataclasses import replace
from functools import partial

import pytest

from fake_api import THINKING, Reply, calling
from reasoning_cookbook import Task, ToolError, compare, open_model, run, tool
from reasoning_cookbook.book.react import at_step_limit, is_lucky, passed_the_answer
from reasoning_cookbook.book.tasks import colonies
from reasoning_cookbook.book.tasks.archipelago import hard
from reasoning_cookbook.book.thinking import thinking_by_place
from reasoning_cookbook.captures.format_1 import RELEASED_WORDING
from reasoning_cookbook.core import Example, Move, copy_tools
from reasoning_cookbook.paradigms.plan_and_execute import plan_and_execute, replan_request, split_example
from reasoning_cookbook.paradigms.react import first_action, react, react_turns
from reasoning_cookbook.paradigms.thinking import thinking
from reasoning_cookbook.paradigms.tool_loop import GO_ON, tool_loop
from reasoning_cookbook.plans import execute, parse_plan
from reasoning_cookbook.tools import calculator


@tool
def stock(item: str) -> int:
    """How many are in stock."""
    return {"bolts": 1400}[item]


@tool(state=[])
def note(notes: list[str], text: str) -> str:
    """Adds a note, and shows them all."""
    notes.append(text)
    return " ".join(notes)


TASK = Task("How many bolts?", "1400", [stock, calculator])


def test_state_is_hidden_from_the_model_and_fresh_for_each_run(api, model):
    api.respond = lambda request: "Action: note[a]" if len(request["messages"]) < 5 else "Answer: done"
    for _ in range(2):
        assert [step.output for step in run(react, Task("Go", tools=[note]), model).named("note")] == ["a", "a a"]
    assert note.parameters == ["text"] and note.state == []


def test_a_branch_has_its_own_copy_of_the_state_and_is_still_traced(model):
    def branching(problem, model):
        (trunk,) = problem.tools
        trunk("a")
        (branch,) = copy_tools([trunk])
        return branch("b"), trunk("c")

    assert [step.output for step in run(branching, Task("Go", tools=[note]), model).steps] == ["a", "a b", "a c"]


def test_a_plan_runs_tools_with_state_in_its_own_order():
    text = "#E1 = calculator[1]\n#E2 = note[#E1]\n" + "\n".join(f"#E{n} = note[{n}]" for n in range(3, 30))
    results = execute(parse_plan(text, copy_tools([note, calculator])), workers=8)
    assert results[-1].value.split() == ["1", *map(str, range(3, 30))]


def test_an_external_tool_cannot_have_state():
    with pytest.raises(ValueError, match="state would be lost"):
        tool(lambda state: 1, name="x", external=True, state=[])


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        ("Thought 2: Next.\nAction 2: Search[Up (2009 film)]", ("Search", "Up (2009 film)")),
        ("Action 1: Search[Oslo], Search[Bergen]", ("Search", "Oslo")),
        ("Action 3: Lookup[born] on another site", ("Lookup", "born")),
        ("Action 4: Finish[NOT ENOUGH INFO]", ("Finish", "NOT ENOUGH INFO")),
        ("Action 2: Login", ("", "")),
    ],
)
def test_actions_as_models_write_them(reply, action):
    assert first_action(reply)[:2] == action


def test_act_only_shows_no_thought(api, model):
    run(react, colonies.classic(), model, thoughts=False)
    assert "Thought" not in json.dumps(api.requests) and "Action: population[" in json.dumps(api.requests)


@pytest.mark.parametrize(("loop", "reply"), [(react, "Action: stock[x]"), (tool_loop, calling("stock", item="x"))])
def test_the_guard_against_repeats_saves_calls(api, model, loop, reply):
    api.respond = lambda request: reply
    guarded, free = (run(loop, TASK, model, max_steps=6, max_repeats=repeats) for repeats in (3, None))
    assert [(done.outcome, done.usage.calls) for done in (guarded, free)] == [("repeating", 4), ("step limit", 7)]


def test_every_native_call_gets_its_result_and_a_bad_one_an_error(api, model, folder):
    calls = [("stock", {"item": "bolts"}), ("stok", {}), ("stock", {"thing": 1}), ("stock", {"item": "x"})]
    api.script(Reply(" ", "tool_use", calls=calls), "Answer: 1400")
    done = run(tool_loop, TASK, model)
    assert done.correct and [result.get("is_error", False) for result in api.last_turn()] == [False, True, True, True]
    assert run(tool_loop, TASK, open_model(capture=folder)).steps == done.steps


def test_a_cut_off_tool_call_is_never_run(api, model):
    api.script(replace(calling("stock", item="bol"), stop_reason="max_tokens"))
    done = run(tool_loop, TASK, model)
    assert done.outcome == "cut off" and not done.named("stock")


@pytest.mark.parametrize("thoughts", [False, True])
def test_native_worked_examples_are_a_history_that_the_api_accepts(api, model, thoughts):
    for task in hard.generate(range(8)):
        assert run(tool_loop, task, model, thoughts=thoughts).outcome == "answered"
    assert ("Thought:" in json.dumps(api.requests)) == thoughts


@pytest.mark.parametrize("name", ["claude-haiku-5-5", "claude-sonnet-5-5", "claude-opus-5-5"])
@pytest.mark.parametrize("max_tokens", [2_000, 64_000])  # The larger is streamed.
def test_thinking_blocks_go_back_unchanged_to_the_last_chance(api, open_live, folder, name, max_tokens):
    last = Reply("Answer: 1400", thinking="", usage={"output_tokens_details": {"thinking_tokens": 7}})
    first = replace(calling("stock", "Look it up.", item="bolts"), text="Let me see.")
    api.script(first, calling("calculator", "Check.", expression="1"), last)
    think = partial(thinking, effort="xhigh", max_steps=2, max_tokens=max_tokens)
    done = run(think, TASK, open_live(name, max_cost=5))
    assert done.correct and done.outcome == "step limit" and done.usage.thinking_tokens == 207
    assert api.requests[-1]["tool_choice"] == {"type": "none"} and api.requests[-1]["max_tokens"] == max_tokens
    assert {request["output_config"]["effort"] for request in api.requests} == {"xhigh"}
    assert list(thinking_by_place([done]).values()) == [100, 100, 7]
    assert run(think, TASK, open_model(capture=folder)).steps == done.steps


@pytest.mark.parametrize(
    "tamper", [lambda turn: turn["content"].pop(0), lambda turn: turn["content"][0].update(thinking="")]
)
def test_the_fake_refuses_a_dropped_or_changed_thinking_block(api, model, tamper):
    def careless(problem, model):
        history = [{"role": "user", "content": problem.question}]
        reply = model.converse(history, problem.tools, effort="low")
        tamper(turn := json.loads(json.dumps(reply.turn)))
        result = {"type": "tool_result", "tool_use_id": reply.tool_uses[0]["id"], "content": "1"}
        model.converse([*history, turn, {"role": "user", "content": [result]}], problem.tools, effort="low")

    api.script(calling("stock", "Hm.", item="bolts"), "Answer: 1")
    assert "thinking block" in run(careless, TASK, model).detail


def test_thinking_that_fills_the_limit_is_a_cut_off_and_uncounted_thinking_is_unknown(api, model):
    api.script(Reply(thinking="Hm", stop_reason="max_tokens"))
    done = run(thinking, TASK, model)
    assert done.outcome == "cut off" and thinking_by_place([done]) is None


def test_a_reply_that_only_thinks_is_asked_to_go_on(api, model):
    api.script(Reply(thinking="I should look it up."), calling("stock", "Now.", item="bolts"), "Answer: 1400")
    assert run(thinking, TASK, model).correct
    assert api.requests[1]["messages"][-1]["content"][0]["text"] == GO_ON


@pytest.mark.parametrize("thought", ["I should look it up.", "Answer: 1400"])
def test_a_format_1_run_that_ended_in_a_thought_opens_as_it_ended(api, model, folder, thought):
    api.script(Reply(thinking=thought), "Answer: 1400")
    run(thinking, TASK, model)
    calls, manifest = folder / "calls.jsonl", folder / "manifest.json"
    calls.write_text(calls.read_text("utf-8").partition("\n")[0] + "\n", "utf-8")
    manifest.write_text(json.dumps(json.loads(manifest.read_text("utf-8")) | {"format": 1}), "utf-8")
    assert compare([thinking], [TASK], open_model(capture=folder)).runs[0].outcome == "no answer"


def test_a_thought_that_ends_on_the_answer_line_is_an_answer(api, model):
    api.script(
        Reply(thinking="Answer: 7, or is it?\nI should check."), Reply(thinking="It is 1400.\n**Answer: 1400**\n")
    )
    assert run(thinking, TASK, model).correct and len(api.requests) == 2


def test_replies_that_only_think_end_at_the_guard(api, model):
    api.script(*[Reply(thinking="Hm.")] * 9)
    assert run(thinking, TASK, model).outcome == "repeating" and len(api.requests) == 4


@pytest.mark.parametrize(("name", "shows"), [("smollm3-3b", True), ("claude-haiku-5-5", False)])
def test_only_a_model_that_needs_it_gets_worked_examples_that_think(api, open_live, monkeypatch, name, shows):
    monkeypatch.setitem(THINKING, "smollm3-3b", {"enabled", "disabled"})
    task = replace(TASK, examples=[Example("Nuts?", "7", [Move("I look.", "stock", "nuts", "7"), Move("Seen.")])])
    model = open_live(name)
    for effort in ("off", "low"):
        run(thinking, task, model, effort=effort)
    assert ["I look." in json.dumps(request) for request in api.requests] == [False, shows]


def test_a_model_without_adaptive_thinking_is_not_asked_for_it(api, open_live):
    with pytest.raises(ValueError, match="no adaptive thinking"):
        run(thinking, TASK, open_live("local"))
    assert not api.requests


def test_the_replanner_sees_every_observation_and_the_plan_is_in_every_request(api, model):
    actions = ["Action: calculator[2 + 3]", "Action: stock[screws]", "Action: replan[no screws]"]
    api.script("1. Count screws.", *actions, "1. Count bolts.", "Action: stock[bolts]", "Answer: 1400")
    done = run(plan_and_execute, TASK, model)
    asked = done.named("replanner")[0].input["messages"][-1]["content"]
    assert all(part in asked for part in ["Count screws", "[2 + 3] -> 5", "[screws] -> Error", "no screws"])
    assert all("1. Count screws." in step.input["messages"][0]["content"] for step in done.named("turn"))
    assert done.correct and "1. Count bolts." in api.last_turn(-2)


def test_replans_are_capped_for_a_native_executor_too(api, model):
    api.script("1. A", calling("replan", reason="a"), "1. B", calling("replan", reason="b"), "Answer: 1400")
    done = run(plan_and_execute, TASK, model, executor=tool_loop, max_replans=1)
    assert len(done.named("replanner")) == 1 and "No more plans" in api.last_turn()[0]["content"]


def test_plan_and_execute_keeps_a_tools_state(api, model):
    api.script("1. Note.", "Action: note[a]", "Action: note[b]", "Answer: ok")
    assert run(plan_and_execute, Task("Go", tools=[note]), model).named("note")[-1].output == "a b"


def test_a_planner_is_shown_an_examples_plan_and_not_the_results_in_its_thoughts():
    moves = [Move("Nuts first.", "stock", "nuts", "7"), Move("7 nuts. Double.", "calculator", "7 * 2", "14")]
    example = Example("Twice the nuts?", "14", moves, plan=["Count the nuts.", "Double that."])
    planner_turns, for_executor = split_example(example)
    assert planner_turns == ["Twice the nuts?", "1. Count the nuts.\n2. Double that."]
    assert for_executor.question.endswith(planner_turns[1]) and for_executor.actions == moves


def test_one_worked_example_teaches_each_arm_a_recovery():
    example = colonies.spoiled([0])[0].examples[2]
    planner_turns, for_executor = split_example(example)
    assert [move.tool for move in for_executor.actions] == [
        "population",
        "population",
        "replan",
        "population",
        "calculator",
    ]
    assert "was renamed" in planner_turns[2] and "instead" in planner_turns[3]
    assert "dependency failed" not in "".join(react_turns(example))


def test_format_1_finds_a_replan_under_its_former_wording():
    asked = replan_request("Bolts?\nIn boxes.", "1. Look.\n2. Add.", [], "It moved.")
    for today, released in RELEASED_WORDING:
        asked = re.sub(today, released, asked)
    assert asked == "Bolts?\nIn boxes.\n\nThe plan was:\n1. Look.\n2. Add.\nResults:\nIt must change: It moved."


@pytest.mark.parametrize(
    ("action", "lucky"),
    [
        ("stock[bolts]", False),
        ("calculator[700 * 2]", False),
        ("calculator[1400]", True),
        ("calculator[7000 * 2]", True),
        ("calculator[0 - 1400]", True),
        ("stock[1400]", True),
    ],
)
def test_a_right_answer_that_no_observation_holds_is_lucky(api, model, action, lucky):
    api.script(f"Action: {action}", "Answer: 1,400")
    assert is_lucky(run(react, TASK, model)) == lucky


@pytest.mark.parametrize(
    ("action", "answer", "passed"),
    [("stock[bolts]", "7", True), ("stock[bolts]", "1400", False), ("calculator[7000 * 2]", "7", False)],
)
def test_a_wrong_run_that_was_shown_the_answer_has_passed_it(api, model, action, answer, passed):
    api.script(f"Action: {action}", f"Answer: {answer}")
    assert passed_the_answer(run(react, TASK, model)) == passed


def test_a_lower_step_limit_loses_the_runs_that_needed_more(api, model):
    api.script("Action: stock[x]", "Action: stock[bolts]", "Answer: 1400")
    done = run(react, TASK, model)
    assert at_step_limit([done], 2) == (1, 0, done.usage.tokens)
    assert at_step_limit([done], 1) == (0, 1, done.usage.tokens - done.steps[-1].usage.tokens)


def test_a_tool_with_state_still_checks_its_arguments():
    with pytest.raises(ToolError, match="text"):
        note()


def test_a_step_keeps_the_request_as_it_was_sent(api, model):
    def editing(problem, model):
        history = [{"role": "user", "content": [{"type": "text", "text": "First"}]}]
        model.converse(history, problem.tools)
        history[0]["content"][0]["text"] = "Second"
        model.converse(history, problem.tools)
        history.clear()

    first, second = (step.input for step in run(editing, TASK, model).steps)
    assert [first, second] == api.requests and first != second and first["tools"] is second["tools"]
