"""The agent loop on the API's native tool calls. Asked for a thought before each call, it is ReAct."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from reasoning_cookbook.core import Example, Move, Outcome, Problem, Stop, Tool, ToolError
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.model.messages import Block
from reasoning_cookbook.paradigms.asking import answer_line
from reasoning_cookbook.paradigms.react import LAST_CHANCE
from reasoning_cookbook.tools.calling import as_text, call_tool, find_tool, read_arguments

# %% native_prompt
PLAIN = "Answer the question with the tools. When you know the answer, end with {}."
NO_TOOLS = "Answer the question. End with {}."
THINK_FIRST = f'{PLAIN}\nBefore each tool call, write "Thought: ..." with what you know and what you need next.'


def loop_prompt(problem: Problem, thoughts: bool) -> str:
    ending = answer_line(problem.kind)
    if thoughts:
        return THINK_FIRST.format(ending)
    return PLAIN.format(ending) if problem.tools else NO_TOOLS.format(ending)


# %% native_examples
def batches(example: Example, parallel: bool) -> list[list[Move]]:
    """The example's calls, by turn. In parallel, a call joins the turn before unless it uses an earlier result."""
    written = {(move.tool, move.argument) for move in example.moves}  # A reference makes an action differ from these.
    turns: list[list[Move]] = []
    for move in example.actions:
        is_independent = (move.tool, move.argument) in written
        if parallel and turns and is_independent and move.round == turns[-1][-1].round:
            turns[-1].append(move)
        else:
            turns.append([move])
    return turns


def native_turns(
    example: Example, label: str, tools: Sequence[Tool], thoughts: bool, parallel: bool = False
) -> list[Block]:
    turns: list[Block] = [{"role": "user", "content": example.question}]
    calls = 0
    for batch in batches(example, parallel):
        said: list[Block] = [{"type": "text", "text": f"Thought: {batch[0].thought}\n"}] if thoughts else []
        results = []
        for move in batch:
            tool, name = find_tool(str(move.tool), tools), f"{label}_{calls}"
            calls += 1
            said += [{"type": "tool_use", "id": name, "name": tool.name, "input": read_arguments(move.argument, tool)}]
            results += [{"type": "tool_result", "tool_use_id": name, "content": move.observation}]
        turns += [{"role": "assistant", "content": said}, {"role": "user", "content": results}]
    conclusion = f"Thought: {example.conclusion}\n" if thoughts else ""
    return [*turns, {"role": "assistant", "content": f"{conclusion}Answer: {example.answer}"}]


# %% tool_result
def tool_result(use: Block, tools: Sequence[Tool]) -> Block:
    """Every call gets a result, a bad one too: the API refuses a history in which one is missing."""
    result = {"type": "tool_result", "tool_use_id": use["id"]}
    try:
        return result | {"content": as_text(call_tool(find_tool(use["name"], tools), use["input"])) or "(empty)"}
    except ToolError as error:
        return result | {"content": f"Error: {error}", "is_error": True}


# %% tool_loop
def tool_loop(
    problem: Problem,
    model: ModelHandle,
    *,
    thoughts: bool = False,
    parallel: bool = False,
    effort: str | None = None,
    max_steps: int = 10,
    max_repeats: int | None = 3,
    max_tokens: int | None = None,
) -> str:
    """`thoughts` asks for ReAct's written thoughts. `effort` turns on the model's own thinking.

    The model may always make several calls in a turn. With `parallel`, the worked examples show it doing so.
    """
    if max_steps < 1:
        raise ValueError(f"max_steps must be at least 1, not {max_steps}.")
    tools, system = problem.tools, loop_prompt(problem, thoughts)
    history: list[Block] = []
    for number, example in enumerate(problem.examples):
        history += native_turns(example, f"example{number}", tools, thoughts, parallel)
    history.append({"role": "user", "content": problem.question})
    ask = partial(model.converse, history, tools, system=system, effort=effort, max_tokens=max_tokens, name="turn")
    seen: Counter[str] = Counter()
    outcome, why = Outcome.STEP_LIMIT, f"No answer after {max_steps} steps."
    for _ in range(max_steps):
        reply = ask()
        if not reply.tool_uses:
            return reply.text
        results = [tool_result(use, tools) for use in reply.tool_uses]
        history += [reply.turn, {"role": "user", "content": results}]  # Thinking blocks go back unchanged.
        calls = [[use["name"], use["input"]] for use in reply.tool_uses]
        step = as_text([calls, [result["content"] for result in results]])
        seen[step] += 1
        if seen[step] == max_repeats:
            outcome, why = Outcome.REPEATING, f"The same calls gave the same results {max_repeats} times."
            break
    results.append({"type": "text", "text": LAST_CHANCE})
    reply = ask(must_answer=True)
    raise Stop(outcome, why, answer=None if reply.tool_uses else reply.text)
