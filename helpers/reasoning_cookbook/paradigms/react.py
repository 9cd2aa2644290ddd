"""ReAct (Yao et al. 2022, arXiv 2210.03629): a thought, one action, a real observation, and round again."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from reasoning_cookbook.core import Example, Outcome, Problem, Stop, Tool, ToolError
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.tools.calling import as_text, call_tool, closing_bracket, find_tool, menu, read_arguments

# %% react_prompt
REACT = """Answer the question with these tools, one action a turn:
{tools}

Each turn, write "Thought: ..." and then "Action: tool[argument]", and wait for the observation.
When you know the answer, write "Answer: ..." in place of an action."""
ACT_ONLY = REACT.replace('"Thought: ..." and then ', "")


def react_turns(example: Example, thoughts: bool = True) -> list[str]:
    def said(thought: str, line: str) -> str:
        return f"Thought: {thought}\n{line}" if thoughts else line

    turns = [example.question]
    for move in example.actions:
        turns += [said(move.thought, f"Action: {move.tool}[{move.argument}]"), f"Observation: {move.observation}"]
    return [*turns, said(example.conclusion, f"Answer: {example.answer}")]


def opening(problem: Problem, thoughts: bool = True) -> tuple[str, list[str]]:
    """The system prompt, and the worked examples as turns."""
    system = (REACT if thoughts else ACT_ONLY).format(tools=menu(problem.tools))
    return system, [turn for example in problem.examples for turn in react_turns(example, thoughts)]


# %% react_actions
def first_action(reply: str) -> tuple[str, str, str]:
    """The tool, its argument, and the reply up to there. Whatever the model wrote after it is dropped."""
    found = re.search(r"Action ?\d*\W*?: *\W{0,3}([\w-]+) ?[\[(]", reply)
    answer = re.search(r"^\W*(?:final )?answer\W*?:", reply, re.IGNORECASE | re.MULTILINE)
    if answer and (not found or answer.start() < found.start()):
        return "finish", reply[answer.end() :], reply
    end = closing_bracket(reply, found.end() - 1) if found else None
    if not found or end is None:
        return "", "", reply
    return found[1], reply[found.end() : end], reply[: end + 1]


def observe(name: str, argument: str, tools: Sequence[Tool]) -> str:
    """A bad action comes back as an observation, so that the model can mend it."""
    if not name:
        return 'Error: write "Action: tool[argument]" or "Answer: ...".'
    try:
        tool = find_tool(name, tools)
        return as_text(call_tool(tool, read_arguments(argument, tool)))
    except ToolError as error:
        return f"Error: {error}"


# %% react_loop
LAST_CHANCE = 'No actions are left. Give your best answer now, as "Answer: ...".'


def act_until_answer(
    history: list[str],
    reply_to: Callable[[list[str]], str],
    tools: Sequence[Tool],
    max_steps: int,
    max_repeats: int | None,
) -> str:
    if max_steps < 1:
        raise ValueError(f"max_steps must be at least 1, not {max_steps}.")
    seen: Counter[tuple[str, str, str]] = Counter()
    outcome, why = Outcome.STEP_LIMIT, f"No answer after {max_steps} steps."
    for _ in range(max_steps):
        name, argument, said = first_action(reply_to(history))
        if name.lower() == "finish":
            return f"Answer: {argument}"
        observation = observe(name, argument, tools)
        history += [said, f"Observation: {observation}"]
        seen[name, argument, observation] += 1
        if seen[name, argument, observation] == max_repeats:
            outcome, why = Outcome.REPEATING, f"The same action gave the same observation {max_repeats} times."
            break
    history[-1] += f"\n{LAST_CHANCE}"
    name, argument, _ = first_action(reply_to(history))
    raise Stop(outcome, why, answer=f"Answer: {argument}" if name.lower() == "finish" else None)


# %% react
def react(
    problem: Problem,
    model: ModelHandle,
    *,
    max_steps: int = 10,
    max_tokens: int = 1024,
    thoughts: bool = True,
    max_repeats: int | None = 3,
) -> str:
    """`thoughts=False` is the paper's act-only control. `max_repeats=None` turns off the guard against repeats."""
    system, examples = opening(problem, thoughts)

    def reply_to(history: list[str]) -> str:  # The whole history is sent again each time.
        return model.ask(history, system=system, max_tokens=max_tokens, stop=["Observation:"], name="turn")

    return act_until_answer([*examples, problem.question], reply_to, problem.tools, max_steps, max_repeats)
