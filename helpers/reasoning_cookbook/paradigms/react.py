"""ReAct (Yao et al. 2022, arXiv 2210.03629): a thought, one action, a real observation, and round again."""

import re
from collections import Counter
from collections.abc import Sequence

from reasoning_cookbook.core import Example, Outcome, Problem, Stop, Tool, ToolError
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.tools.calling import as_text, call_tool, closing_bracket, find_tool, menu, read_arguments

# %% react_prompt
REACT = """Answer the question with these tools, one action a turn:
{tools}

Each turn, write "Thought: ..." and then "Action: tool[argument]", and wait for the observation.
When you know the answer, write "Answer: ..." in place of an action."""
LAST_CHANCE = 'No actions are left. Give your best answer now, as "Answer: ...".'


def react_turns(example: Example) -> list[str]:
    turns = [example.question]
    for move in example.moves:
        argument = re.sub(r"#(\d+)", lambda used: example.moves[int(used[1]) - 1].result, move.argument)
        result = f"Error: {move.result}" if move.failed else move.result
        if move.tool:
            turns += [f"Thought: {move.thought}\nAction: {move.tool}[{argument}]", f"Observation: {result}"]
    return [*turns, f"Thought: That answers the question.\nAnswer: {example.answer}"]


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


# %% react
def react(problem: Problem, model: ModelHandle, *, max_steps: int = 10, max_tokens: int = 1024) -> str:
    if max_steps < 1:
        raise ValueError(f"max_steps must be at least 1, not {max_steps}.")
    system = REACT.format(tools=menu(problem.tools))
    history = [turn for example in problem.examples for turn in react_turns(example)] + [problem.question]
    seen: Counter[tuple[str, str, str]] = Counter()
    outcome, why = Outcome.STEP_LIMIT, f"No answer after {max_steps} steps."

    def next_turn() -> tuple[str, str, str]:  # The whole history is sent again each time.
        reply = model.ask(history, system=system, max_tokens=max_tokens, stop=["Observation:"], name="turn")
        return first_action(reply)

    for _ in range(max_steps):
        name, argument, said = next_turn()
        if name.lower() == "finish":
            return f"Answer: {argument}"
        observation = observe(name, argument, problem.tools)
        history += [said, f"Observation: {observation}"]
        seen[name, argument, observation] += 1
        if seen[name, argument, observation] == 3:
            outcome, why = Outcome.REPEATING, "The same action gave the same observation three times."
            break
    history[-1] += f"\n{LAST_CHANCE}"
    name, argument, _ = next_turn()
    raise Stop(outcome, why, answer=f"Answer: {argument}" if name.lower() == "finish" else None)
