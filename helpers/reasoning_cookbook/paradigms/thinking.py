"""Adaptive thinking in a tool loop, and an analogue of it for a model that cannot think natively."""

from reasoning_cookbook.core import Exactly, Example, Problem
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.paradigms.asking import call_advice, sample_call
from reasoning_cookbook.paradigms.react import LAST_CHANCE, act_until_answer
from reasoning_cookbook.paradigms.tool_loop import tool_loop
from reasoning_cookbook.tools.calling import menu


# %% thinking
def thinking(
    problem: Problem, model: ModelHandle, *, effort: str = "medium", max_steps: int = 10, max_tokens: int | None = None
) -> str:
    """The model's own thinking: an effort on Claude, and on SmolLM3 the token budget that its profile gives the effort.

    `max_tokens` covers the thinking too. Left out, it leaves room for it.
    """
    return tool_loop(problem, model, effort=effort, max_steps=max_steps, max_tokens=max_tokens)


# %%
THINK_THEN_ACT = """Answer the question with these tools:
{tools}

First think. Then write one line: "Answer: ..." if you know the answer, or else "Action: {call}"."""
DECIDE = "Go on."


def thinking_turns(example: Example) -> list[str]:
    turns = [example.question]
    for move in example.actions:
        turns += [move.thought, DECIDE, f"Action: {move.tool}[{move.argument}]", f"Observation: {move.observation}"]
    return [*turns, f"I can answer. {example.conclusion}", DECIDE, f"Answer: {example.answer}"]


def think_within_budget(
    problem: Problem, model: ModelHandle, *, budget: int, max_steps: int = 10, max_tokens: int | None = None
) -> str:
    """Before each action the model reasons for at most `budget` tokens. Then an action or an answer is forced."""
    tools, call = menu(problem.tools, examples=problem.examples), sample_call(problem)
    system = THINK_THEN_ACT.format(tools=tools, call=call) + call_advice(problem)
    examples = [turn for example in problem.examples for turn in thinking_turns(example)]

    def reply_to(history: list[str]) -> str:
        thought = model.ask(history, system=system, max_tokens=Exactly(budget), name="thinking", partial_ok=True)
        history += [thought, LAST_CHANCE if history[-1].endswith(LAST_CHANCE) else DECIDE]
        return model.ask(history, system=system, max_tokens=max_tokens, stop=["Observation:"], name="turn")

    return act_until_answer([*examples, problem.question], reply_to, problem.tools, max_steps, max_repeats=3, call=call)
