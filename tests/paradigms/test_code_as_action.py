"""The paradigm that acts by writing Python."""

from dataclasses import replace

import numpy as np
import pytest

from reasoning_cookbook import Task, open_model, run, tool
from reasoning_cookbook.book.tasks import chains, colonies, word_problems
from reasoning_cookbook.book.tasks.archipelago import WORLD_TOOLS, worked
from reasoning_cookbook.core import Example, Move
from reasoning_cookbook.paradigms.code_as_action import code_as_action, first_program
from reasoning_cookbook.paradigms.worked_programs import worked_programs
from reasoning_cookbook.sandbox import Sandbox


def block(code):
    return f"```python\n{code}\n```"


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ("I add.\n```python\nprint(1)\n```\nIt prints 5.\nAnswer: 5\n```python\nprint(2)\n```", "print(1)"),
        ("1. Run:\n   ```py\n   if 1:\n       print(1)\n   ```", "if 1:\n    print(1)"),
        ("```text\nnot code\n```\n```\nprint(1)", "print(1)"),
        ("```python\nanswer: int = 1\nprint(answer)\n```", "answer: int = 1\nprint(answer)"),
        ("<execute>print(1)</execute>", "print(1)"),
        ("x = 1\nprint(x)", "x = 1\nprint(x)"),
        ("Answer:\n```python\ndef f(): pass\n```", None),
        ("It is 5.", None),
    ],
)
def test_the_program_in_a_reply(reply, code):
    assert first_program(reply)[0] == code


def test_tool_calls_are_traced_and_a_replay_makes_none(api, model, folder):
    asked = []

    @tool(external=True, name="tide-height")
    def tide(port: str) -> float:
        asked.append(port)
        return np.float64(len(port))

    program = "heights = [tide_height(p) for p in ['Oslo', 'Bergen']]\ntide_height(harbour=1)"
    api.script(block(program) + "\nAnswer: 3", block("print(sum(heights))"), "Answer: 10")
    task = Task("What do the tides add up to?", "10", [tide])
    done = run(code_as_action, task, model)
    assert done.correct and api.last_turn() == "Observation: 10.0" and "Answer: 3" not in str(api.requests)
    assert [step.name for step in done.steps][:5] == ["turn", *["tide-height"] * 3, "program"]
    assert "tide_height(port)" in api.requests[0]["system"] and "port" in api.last_turn(1)
    assert run(code_as_action, task, open_model(capture=folder)).steps == done.steps and asked == ["Oslo", "Bergen"]


@pytest.mark.parametrize("program", ["print('Working')\nprint(6 * 7)", "6 * 7", "str(42)", "print('Answer: 42')"])
def test_with_pal_the_output_is_the_answer(api, model, program):
    api.script(block("print(nothing)"), block(program))
    done = run(code_as_action, Task("What is 6 times 7?", "42", examples=chains.examples("medium")), model, pal=True)
    assert done.correct and done.usage.calls == 2 and "NameError" in api.last_turn()


@pytest.mark.parametrize(("repeats", "outcome", "calls"), [(2, "repeating", 3), (None, "step limit", 5)])
def test_a_run_ends(api, model, repeats, outcome, calls):
    api.respond = lambda request: "Answer: 1" if "No more code" in str(request) else block("print(1)")
    done = run(code_as_action, Task("One?", "1"), model, max_steps=4, max_repeats=repeats)
    assert (done.outcome, done.usage.calls, done.correct) == (outcome, calls, True)


def test_working_becomes_variables():
    example = Example("?", "10", [Move("Boxes: 3 * 8 = 24."), Move("Half is sold."), Move("Left: 24 / 2 - 2 = 10.")])
    program = "boxes = 3 * 8\n# Half is sold.\nleft = boxes / 2 - 2\nprint(left)"
    assert worked_programs(example, []) == [(program, "10.0")]
    assert worked_programs(replace(example, answer="Mo"), [])[0][1] == "Mo"


@pytest.mark.parametrize("example", [*colonies.examples(), *chains.examples("medium"), *word_problems.EXAMPLES])
def test_a_worked_example_is_one_program_that_computes_its_answer(example):
    ((program, observation),) = worked_programs(example, colonies.TOOLS)
    assert float(observation) == float(example.answer) and example.answer not in program.splitlines()[-1]
    with Sandbox({each.name: each for each in colonies.TOOLS}) as sandbox:
        assert sandbox.run(program).output == observation


def test_an_example_stops_to_read_what_it_could_not_know():
    (_, failure), (_, total) = worked_programs(colonies.spoiled([0])[0].examples[2], colonies.TOOLS)
    assert "was renamed" in failure and total == "20750"
    chain = worked.CHAINS[-1]
    programs = worked_programs(chain, WORLD_TOOLS)
    assert [observation for _, observation in programs] == [move.result for move in chain.actions]
