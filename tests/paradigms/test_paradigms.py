"""Each paradigm's mechanisms, on scripted replies."""

import threading
from dataclasses import replace

import pytest

from fake_api import Reply
from reasoning_cookbook import Checker, Task, grade, open_model, run, tool
from reasoning_cookbook.book.tasks import colonies
from reasoning_cookbook.paradigms.cascade import cascade
from reasoning_cookbook.paradigms.direct import direct
from reasoning_cookbook.paradigms.llm_compiler import MUST_FINISH, example_turns, llm_compiler
from reasoning_cookbook.paradigms.plan_and_solve import HEADINGS, PS, PS_PLUS, plan_and_solve
from reasoning_cookbook.paradigms.react import LAST_CHANCE, react
from reasoning_cookbook.paradigms.reflexion import reflexion
from reasoning_cookbook.paradigms.rewoo import rewoo
from samples import TASK


def names(finished):
    return [step.name for step in finished.steps]


def test_a_paradigm_never_sees_the_gold(model):
    seen = run(lambda problem, model: repr(vars(problem)), Task("Guess.", "marmalade"), model).reply
    assert "Guess." in seen and "marmalade" not in seen


def test_a_task_without_an_answer_is_shown_and_not_graded(model):
    finished = run(direct, Task("Anything?"), model)
    assert (finished.answer, finished.correct) == ("1", None)


@pytest.mark.parametrize(
    ("plus", "trigger"),
    [(False, f"{PS} Write {HEADINGS}."), (True, f'{PS_PLUS} Write a "Variables" heading, {HEADINGS}.')],
)
def test_plan_and_solve_is_one_prompt_and_then_extraction(api, model, plus, trigger):
    api.script("Plan: multiply. It comes to 42, from 6 and 7.", "42")
    assert run(plan_and_solve, TASK, model, plus=plus).correct
    assert [turn["content"] for turn in api.requests[0]["messages"]] == [f"{TASK.question}\n\n{trigger}"]
    assert api.requests[1]["messages"][1]["content"].startswith("Plan: multiply.")


def test_react_keeps_one_action_and_the_real_observation(api, model):
    api.script("Thought: go.\nAction: calculator[6 * 7]\nResult: 13\nAction: echo[x]\nAnswer: 13", "Answer: 42")
    finished = run(react, TASK, model)
    assert finished.correct and names(finished) == ["turn", "calculator", "turn"]
    assert [turn["content"] for turn in api.requests[1]["messages"]] == [
        TASK.question,
        "Thought: go.\nAction: calculator[6 * 7]",
        "Observation: 42",
    ]


@pytest.mark.parametrize(
    ("reply", "observation"),
    [
        ("Action: search[x]", "no tool called search"),
        ("Action: calculator[1/0]", "zero"),
        ("Hm.", "write"),
        ("", "write"),
    ],
)
def test_react_gets_a_bad_action_back_as_an_observation(api, model, reply, observation):
    api.script(reply, "Action: Finish[42]")
    assert run(react, TASK, model).correct
    assert observation in api.last_turn()


@pytest.mark.parametrize(("arguments", "outcome"), [("abcd", "step limit"), ("aaa", "repeating")])
def test_react_gets_a_last_chance_when_it_is_stopped(api, model, arguments, outcome):
    api.script(*[f"Action: echo[{argument}]" for argument in arguments], "Answer: 42")
    finished = run(react, TASK, model, max_steps=4)
    assert (finished.outcome, finished.correct) == (outcome, True)
    assert api.last_turn().endswith(LAST_CHANCE)


def test_rewoo_makes_two_calls_and_its_solver_sees_failures(api, model):
    api.script("Plan: a\n#E1 = calculator[1/0]\nPlan: b\n#E2 = echo[#E1]\nPlan: c\n#E3 = calculator[6*7]", "Answer: 42")
    finished = run(rewoo, TASK, model)
    assert finished.correct and finished.usage.calls == 2
    assert all(seen in api.last_turn() for seen in ("Division by zero", "dependency failed", "Evidence: 42"))


def test_rewoos_llm_worker_is_on_the_bill(api, model):
    api.script("#E1 = echo[six]\n#E2 = LLM[Write #E1 as a digit]\n#E3 = calculator[#E2 * 7]", "6", "Answer: 42")
    finished = run(rewoo, TASK, model)
    assert finished.usage.calls == 3 and finished.named("calculator")[0].output == "42"
    assert api.last_turn(1) == "Write six as a digit"


def test_a_cut_off_llm_worker_fails_only_its_step(api, model):
    api.script("#E1 = LLM[Ramble]\n#E2 = calculator[6 * 7]", Reply("And so", "max_tokens"), "Answer: 42")
    assert run(rewoo, TASK, model).correct
    assert "reached its limit" in api.last_turn() and "Evidence: 42" in api.last_turn()


FAULTY_PLAN = '1. search("x")\n2. echo("sound")\n3. join()'


@pytest.mark.parametrize("paradigm", [rewoo, llm_compiler])
def test_the_last_call_sees_a_faulty_step_and_the_sound_ones(api, model, paradigm):
    api.script(FAULTY_PLAN, "Answer: 42")
    finished = run(paradigm, TASK, model)
    assert finished.correct and [step.output for step in finished.named("echo")] == ["sound"]
    assert "unknown tool" in api.last_turn() and "sound" in api.last_turn()
    assert [(step.kind, step.input) for step in finished.steps if step.error] == [("tool", {"text": 'search("x")'})]


def test_a_cascade_escalates_when_the_cheap_plan_had_a_faulty_step(api, model):
    api.script(FAULTY_PLAN, "Answer: 41", "Answer: 42")
    assert run(cascade, TASK, model).correct


def test_strict_rewoo_runs_no_step_of_a_faulty_plan(api, model):
    api.script(FAULTY_PLAN)
    finished = run(rewoo, TASK, model, strict=True)
    assert (finished.outcome, len(finished.steps)) == ("bad plan", 1)


@pytest.mark.parametrize("paradigm", [rewoo, llm_compiler])
def test_a_bad_plan_is_an_outcome_and_is_billed(api, model, folder, paradigm):
    api.script('1. echo("$2")\n2. echo("$1")\n3. join()')
    finished = run(paradigm, TASK, model)
    assert (finished.outcome, finished.usage.calls) == ("bad plan", 1)
    assert run(paradigm, TASK, open_model(capture=folder)) == finished


def test_the_compiler_runs_complete_lines_while_the_planner_streams(api, model):
    both_ran, ran, waited = threading.Event(), [], []

    @tool
    def mark(text: str) -> None:
        ran.append(text)
        if len(ran) == 2:
            both_ran.set()

    chunks = ['1. mark("a")\n2. mark("b")\n3. mark("c', lambda: waited.append(both_ran.wait(10)), 'd")\n4. join()']
    api.script(Reply(chunks=chunks), "Answer: 42")
    assert run(llm_compiler, replace(TASK, tools=[mark]), model).correct
    assert waited == [True] and sorted(ran) == ["a", "b", "cd"]


def test_the_compiler_never_runs_a_cut_off_line(api, model):
    api.script(Reply('1. echo("a")\n2. echo("b")', "max_tokens"))
    finished = run(llm_compiler, TASK, model)
    assert (finished.outcome, names(finished)) == ("cut off", ["planner", "echo"])


def test_a_broken_stream_discards_the_round_and_keeps_its_tool_calls(api, model, folder):
    api.script(Reply('1. echo("lost")\n2. ec', ending="dropped"), '1. calculator("6*7")\n2. join()', "Answer: 42")
    finished = run(llm_compiler, TASK, model)
    assert finished.correct and names(finished) == ["planner", "echo", "planner", "calculator", "joiner"]
    assert "lost" not in api.last_turn()
    assert run(llm_compiler, TASK, model) == finished and len(api.requests) == 3
    assert run(llm_compiler, TASK, open_model(capture=folder)) == finished


@pytest.mark.parametrize(
    "second_plan", ['3. echo("7")\n4. calculator("$1 * $3")', '1. echo("7")\n2. calculator("6 * $1")']
)
def test_the_compiler_replans_from_every_result(api, model, second_plan):
    api.script('1. echo("6")\n2. calculator("1/0")\n3. join()', "Replan: avoid zero.", second_plan, "Answer: 42")
    finished = run(llm_compiler, TASK, model)
    assert finished.correct and finished.named("calculator")[-1].output == "42"
    assert all(seen in api.last_turn(2) for seen in ("-> 6", "Division by zero", "avoid zero"))


def test_the_compilers_last_round_must_finish(api, model):
    api.script('1. echo("a")', "Replan: more.", '2. echo("b")', "Replan: more.")
    assert run(llm_compiler, TASK, model, max_rounds=2).outcome == "step limit"
    assert [MUST_FINISH in api.last_turn(index) for index in (1, 3)] == [False, True]


def test_a_worked_example_with_two_rounds_shows_the_joiner_a_replan():
    planner, joiner = example_turns(colonies.spoiled([0])[0].examples[2:3])
    assert [turn.split(":")[0] for turn in joiner[1::2]] == ["Replan", "Answer"]
    assert planner[2].endswith(joiner[1]) and planner[3].startswith("4. ")


CLASSIC = Task("Which key does Nadia hold?", "red", checker=Checker(lambda reply: grade(reply, "red"), oracle=True))


def test_reflexion_keeps_a_bounded_memory_and_starts_each_trial_clean(api, model):
    api.script("Answer: blue", "note 1", "Answer: green", "note 2", "Answer: blue", "note 3", "Answer: red")
    finished = run(reflexion, CLASSIC, model, trials=4, memory_size=2)
    assert finished.correct and len(finished.named("oracle checker")) == 4
    assert "- note 2\n- note 3" in api.last_turn() and "note 1" not in api.last_turn()
    assert len(api.requests[-1]["messages"]) == len(api.requests[0]["messages"])


def test_reflexions_controls(api, model):
    api.script("Answer: blue", "Answer: green", "Answer: red", "Answer: red")
    assert run(reflexion, CLASSIC, model, remember="nothing").usage.calls == 3
    assert api.requests[0] == api.requests[1] == api.requests[2]
    assert run(reflexion, CLASSIC, model, remember="last attempt").usage.calls == 2
    assert "Answer: blue\nThat answer was wrong." in api.last_turn()


def test_reflexion_gives_its_last_attempt_when_the_trials_run_out(api, model):
    api.script(Reply("In swap 9", "max_tokens"), "note", "Answer: green")
    finished = run(reflexion, CLASSIC, model, trials=2)
    assert (finished.outcome, finished.answer, finished.usage.calls) == ("step limit", "green", 3)


def test_reflexion_without_a_checker_says_so_before_any_call(api, model):
    with pytest.raises(ValueError, match="needs a checker"):
        run(reflexion, TASK, model)
    assert not api.requests
