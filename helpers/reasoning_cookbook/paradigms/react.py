"""ReAct (Yao et al. 2022, arXiv 2210.03629): a thought, one action, a real observation, and round again."""

from collections import Counter
from collections.abc import Callable, Sequence

from reasoning_cookbook.core import Example, Outcome, Problem, Stop, Tool, ToolError
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.paradigms.actions import find_action, find_answer
from reasoning_cookbook.paradigms.asking import ANY_CALL, call_advice, sample_call
from reasoning_cookbook.tools.calling import as_text, call_tool, find_tool, menu, read_arguments

# %% react_prompt
REACT = """Answer the question with these tools, one action a turn:
{tools}

Each turn, write "Thought: ..." and then "Action: {call}", and wait for the observation.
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
    tools = menu(problem.tools, examples=problem.examples)
    system = (REACT if thoughts else ACT_ONLY).format(tools=tools, call=sample_call(problem)) + call_advice(problem)
    return system, [turn for example in problem.examples for turn in react_turns(example, thoughts)]


# %% react_actions
def first_action(reply: str) -> tuple[str, str, str]:
    """The tool, its argument, and the reply up to there. Whatever the model wrote after it is dropped."""
    action = find_action(reply)
    answer = find_answer(reply, in_a_line=action is None)  # Beside an action, only a line of its own is an answer.
    if answer and (action is None or answer.start < action.start):
        return "finish", answer.text, reply
    if action is None or action.end is None:
        return "", "", reply
    return action.name, action.argument, reply[: action.end]


def observe(name: str, argument: str, tools: Sequence[Tool], call: str = ANY_CALL) -> str:
    """A bad action comes back as an observation, so that the model can mend it."""
    if not name:
        return f'Error: write "Action: {call}" or "Answer: ...".'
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
    call: str = ANY_CALL,
) -> str:
    if max_steps < 1:
        raise ValueError(f"max_steps must be at least 1, not {max_steps}.")
    seen: Counter[tuple[str, str, str]] = Counter()
    outcome, why = Outcome.STEP_LIMIT, f"No answer after {max_steps} steps."
    for _ in range(max_steps):
        name, argument, said = first_action(reply_to(history))
        if name.lower() == "finish":
            return f"Answer: {argument}"
        observation = observe(name, argument, tools, call)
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
    max_tokens: int | None = None,
    thoughts: bool = True,
    max_repeats: int | None = 3,
) -> str:
    """`thoughts=False` is the paper's act-only control. `max_repeats=None` turns off the guard against repeats."""
    system, examples = opening(problem, thoughts)

    def reply_to(history: list[str]) -> str:  # The whole history is sent again each time.
        return model.ask(history, system=system, max_tokens=max_tokens, stop=["Observation:"], name="turn")

    history = [*examples, problem.question]
    return act_until_answer(history, reply_to, problem.tools, max_steps, max_repeats, sample_call(problem))
