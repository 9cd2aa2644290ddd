"""Plan-and-execute: a planner writes steps in words, and an executor with tools follows them or asks for new ones."""

from collections.abc import Callable, Sequence

from reasoning_cookbook.core import Example, Move, Problem, ToolError
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.paradigms.react import react
from reasoning_cookbook.tools import tool
from reasoning_cookbook.tools.calling import logged, menu

# %% planner_prompts
PLANNER = """Plan how to answer the question. Someone else will carry out the plan, with these tools:
{tools}

Write a few short numbered steps, and nothing else. If results are shown, plan only what is still to do."""


def with_plan(question: str, plan: str) -> str:
    """What the executor is asked. It stays in every request that the executor makes."""
    return f"{question}\n\nFollow this plan:\n{plan}"


def replan_request(question: str, plan: str, log: Sequence[Move], reason: str) -> str:
    results = [move.record for move in log]
    return "\n".join([question, "", "The plan was:", plan, "Results:", *results, f"It must change: {reason}"])


# %% planner_examples
def plan_in_words(example: Example, round_number: int) -> str:
    thoughts = [move.thought for move in example.moves if move.tool and move.round == round_number]
    return "\n".join(f"{number}. {thought}" for number, thought in enumerate(thoughts, 1))


def split_example(example: Example) -> tuple[list[str], Example]:
    """A worked example as the planner's earlier turns, and as the executor's example."""
    plan = first_plan = plan_in_words(example, 1)
    if not plan:
        return [], example
    turns = [example.question, plan]
    moves: list[Move] = []
    for done, move in enumerate(example.actions):
        if moves and move.round > moves[-1].round:  # The last result spoiled the plan.
            reason = moves[-1].result
            turns.append(replan_request(example.question, plan, example.actions[:done], reason))
            plan = plan_in_words(example, move.round)
            turns.append(plan)
            moves.append(Move("The plan cannot work.", "replan", reason, f"The new plan:\n{plan}"))
        moves.append(move)
    return turns, Example(with_plan(example.question, first_plan), example.answer, [*moves, Move(example.conclusion)])


# %% plan_and_execute
def plan_and_execute(
    problem: Problem,
    model: ModelHandle,
    *,
    executor: Callable[..., str] = react,
    max_replans: int = 2,
    max_steps: int = 10,
    max_tokens: int | None = None,
) -> str:
    """`executor` is a tool loop: `react`, or `tool_loop` for native tool calls."""
    split = [split_example(example) for example in problem.examples]
    system = PLANNER.format(tools=menu(problem.tools, examples=problem.examples))
    planner_turns = [turn for turns, _ in split for turn in turns]

    def write_plan(prompt: str, name: str) -> str:
        return model.ask([*planner_turns, prompt], system=system, max_tokens=max_tokens, name=name)

    plans = [write_plan(problem.question, "planner")]
    log: list[Move] = []

    @tool
    def replan(reason: str) -> str:
        """Asks for a new plan, when a result shows that this one cannot work."""
        if len(plans) > max_replans:
            raise ToolError("No more plans can be made. Do your best without one.")
        plans.append(write_plan(replan_request(problem.question, plans[-1], log, reason), "replanner"))
        return f"The new plan:\n{plans[-1] or 'Nothing is left to do. Answer from the results so far.'}"

    tools = [logged(each, log) for each in problem.tools] + [replan]
    examples = [example for _, example in split]
    task = Problem(with_plan(problem.question, plans[0]), tools, examples, kind=problem.kind)
    return executor(task, model, max_steps=max_steps, max_tokens=max_tokens)
