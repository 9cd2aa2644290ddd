"""The agent loop on the API's native tool calls. Asked for a thought before each call, it is ReAct."""

from collections.abc import Sequence

from reasoning_cookbook.core import Example, Move, Problem, Tool, ToolError
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.model.messages import Block
from reasoning_cookbook.paradigms.asking import answer_line
from reasoning_cookbook.paradigms.guards import Count, StepLimit, paradigm
from reasoning_cookbook.paradigms.react import LAST_CHANCE
from reasoning_cookbook.tools.calling import as_text, call_tool, find_tool, read_arguments

# %% native_prompt
PLAIN = "Answer the question with the tools. When you know the answer, end with {}."
NO_TOOLS = "Answer the question. End with {}."
THINK_FIRST = f'{PLAIN}\nBefore each tool call, write "Thought: ..." with what you know and what you need next.'
GO_ON = "Your reply was empty. Now call a tool, or give your answer."


def loop_prompt(problem: Problem, thoughts: bool) -> str:
    ending = answer_line(problem.kind)
    if thoughts:
        return THINK_FIRST.format(ending)
    return PLAIN.format(ending) if problem.tools else NO_TOOLS.format(ending)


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


# %% native_examples
def shown_thought(thought: str, shown_as: str | None) -> list[Block]:
    if shown_as == "thinking":
        return [{"type": "thinking", "thinking": thought, "signature": ""}]
    return [{"type": "text", "text": f"Thought: {thought}\n"}] if shown_as else []


def native_turns(
    example: Example, label: str, tools: Sequence[Tool], shown_as: str | None, parallel: bool = False
) -> list[Block]:
    turns: list[Block] = [{"role": "user", "content": example.question}]
    calls = 0
    for batch in batches(example, parallel):
        said, results = shown_thought(batch[0].thought, shown_as), []
        for move in batch:
            tool, name = find_tool(str(move.tool), tools), f"{label}_{calls}"
            calls += 1
            said += [{"type": "tool_use", "id": name, "name": tool.name, "input": read_arguments(move.argument, tool)}]
            results += [{"type": "tool_result", "tool_use_id": name, "content": move.observation}]
        turns += [{"role": "assistant", "content": said}, {"role": "user", "content": results}]
    answer = f"Answer: {example.answer}"
    if shown_as == "thinking":
        ending = [*shown_thought(example.conclusion, shown_as), {"type": "text", "text": answer}]
        return [*turns, {"role": "assistant", "content": ending}]
    return [
        *turns,
        {"role": "assistant", "content": f"Thought: {example.conclusion}\n{answer}" if shown_as else answer},
    ]


def native_opening(problem: Problem, shown_as: str | None, parallel: bool) -> list[Block]:
    """The worked examples, with their thoughts as "text", as "thinking" or left out, and then the question."""
    history: list[Block] = []
    for number, example in enumerate(problem.examples):
        history += native_turns(example, f"example{number}", problem.tools, shown_as, parallel)
    return [*history, {"role": "user", "content": problem.question}]


# %% tool_result
def tool_result(use: Block, tools: Sequence[Tool]) -> Block:
    """Every call gets a result, a bad one too: the API refuses a history in which one is missing."""
    result = {"type": "tool_result", "tool_use_id": use["id"]}
    try:
        return result | {"content": as_text(call_tool(find_tool(use["name"], tools), use["input"])) or "(empty)"}
    except ToolError as error:
        return result | {"content": f"Error: {error}", "is_error": True}


def as_step(uses: Sequence[Block], results: Sequence[Block]) -> str:
    """A turn's calls and results without their IDs, which differ even when the model repeats itself."""
    return as_text([[use["name"], use["input"], result["content"]] for use, result in zip(uses, results, strict=True)])


# %% tool_loop
@paradigm
def tool_loop(
    problem: Problem,
    model: ModelHandle,
    *,
    thoughts: bool = False,
    parallel: bool = False,
    effort: str | None = None,
    max_steps: Count = 10,
    max_repeats: int | None = 3,
) -> str:
    """`thoughts` asks for ReAct's written thoughts. `effort` turns on the model's own thinking.

    The model may always make several calls in a turn. With `parallel`, the worked examples show it doing so.
    """
    shown_as = "thinking" if model.learns_to_think_from_examples(effort) else "text" if thoughts else None
    system, history = loop_prompt(problem, thoughts), native_opening(problem, shown_as, parallel)
    schema = None if thoughts else problem.schema  # If the task asks for JSON. That leaves no room for thoughts.
    limit = StepLimit(max_steps, max_repeats)
    while not limit.is_reached:
        reply = model.converse(history, problem.tools, system=system, effort=effort, schema=schema, name="turn")
        if not reply.tool_uses and not reply.lone_thought:
            return reply.text
        if "Answer:" in (last_line := reply.lone_thought.rpartition("\n")[2]):  # It never closed its thought.
            return last_line
        results = [tool_result(use, problem.tools) for use in reply.tool_uses]
        history += [reply.turn, {"role": "user", "content": results or [{"type": "text", "text": GO_ON}]}]
        limit.count(as_step(reply.tool_uses, results))
    history[-1]["content"].append({"type": "text", "text": LAST_CHANCE})
    reply = model.converse(
        history, problem.tools, system=system, effort=effort, schema=schema, must_answer=True, name="turn"
    )
    raise limit.stop(answer=None if reply.tool_uses else reply.text)
