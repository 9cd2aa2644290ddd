"""Code as action: PAL (Gao et al. 2022, arXiv 2211.10435) and CodeAct (Wang et al. 2024, arXiv 2402.01030)."""

from collections.abc import Sequence
from dataclasses import replace

from reasoning_cookbook.core import Problem
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.paradigms.actions import find_answer
from reasoning_cookbook.paradigms.guards import Count, StepLimit, paradigm
from reasoning_cookbook.paradigms.programs import (
    as_functions,
    function_name,
    printed_answer,
    programs_in,
    report,
)
from reasoning_cookbook.paradigms.worked_programs import worked_programs
from reasoning_cookbook.sandbox import Limits, Sandbox
from reasoning_cookbook.tools.calling import menu

# %% code_prompt
WRITE_CODE = """Answer the question by writing Python. Write one ```python block, and stop. It is run for you.
You may import math, re, json, itertools, functools, collections, datetime, decimal and statistics, and nothing else.
There is no yield, and a class can have no base and no decorators."""
CODE_ACT = """Print what you need to know, and wait for the observation. Variables last from one block to the next.
When you know the answer, write "Answer: ..." in place of code."""
PAL = (
    "Work through the problem in the program, one step a line. Above each step, write a comment that says what the "
    "question tells you about it. Leave every sum to Python.\nThe program must print the answer, and nothing else."
)
FUNCTIONS = "These functions exist already. Call them to get facts. Never define them, and never make up a value:"
LAST_CHANCE = 'No more code can be run. Give your best answer now, as "Answer: ...".'


def code_opening(problem: Problem, pal: bool) -> tuple[str, list[str]]:
    """The system prompt, and the worked examples as turns."""
    system = f"{WRITE_CODE}\n{PAL if pal else CODE_ACT}"
    if problem.tools:
        functions = [replace(tool, name=function_name(tool.name)) for tool in problem.tools]
        system += f"\n\n{FUNCTIONS}\n{menu(functions, '()', problem.examples)}"
    turns = []
    for example in problem.examples:
        turns.append(example.question)
        for program, observation in worked_programs(example, problem.tools):
            turns += [f"```python\n{program}\n```", f"Observation: {observation}"]
        if pal:
            turns.pop()  # The last output is the answer, so the model never reads it.
        else:
            turns.append(f"Answer: {example.answer}")
    return system, turns


# %% first_program
def first_program(reply: str) -> tuple[str | None, str]:
    """The code to run, and the reply up to there. An output that the model went on to imagine is dropped."""
    programs, answer = programs_in(reply), find_answer(reply)
    if programs and (answer is None or programs[0].start <= answer.start):
        return programs[0].code, reply[: programs[0].end]
    is_bare_code = not answer and any(line.startswith("print(") for line in reply.splitlines())
    return (reply if is_bare_code else None), reply


def next_program(history: Sequence[str], system: str, model: ModelHandle) -> tuple[str | None, str]:
    return first_program(model.ask(history, system=system, stop=["\nObservation:"], name="turn"))


def last_chance(history: Sequence[str], system: str, model: ModelHandle) -> str | None:
    """A run that is out of steps may still know the answer, so it gets one more turn."""
    code, said = next_program([*history[:-1], f"{history[-1]}\n{LAST_CHANCE}"], system, model)
    return said if code is None else None


# %% code_as_action
@paradigm
def code_as_action(
    problem: Problem,
    model: ModelHandle,
    *,
    pal: bool = False,
    max_steps: Count = 10,
    max_repeats: int | None = 3,
    limits: Limits | None = None,
) -> str:
    """The model acts by writing Python, in which the tools are functions. With `pal`, what it prints is the answer."""
    system, examples = code_opening(problem, pal)
    history = [*examples, problem.question]
    limit = StepLimit(max_steps, max_repeats)
    with Sandbox(as_functions(problem.tools), limits) as sandbox:
        while not limit.is_reached:
            code, said = next_program(history, system, model)
            if code is None:
                return said
            ran = sandbox.run(code)
            observation = report(ran)
            model.note("program", observation, code=code)
            if pal and (answer := printed_answer(ran, problem.kind)):
                return answer
            history += [said, f"Observation: {observation}"]
            limit.count(code, observation)
    raise limit.stop(answer=last_chance(history, system, model))
