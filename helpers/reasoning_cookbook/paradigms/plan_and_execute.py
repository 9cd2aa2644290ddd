"""Plan-and-execute: a planner writes steps in words, and an executor with tools follows them or asks for new ones."""

from collections.abc import Callable, Sequence

from reasoning_cookbook.core import Example, Move, Problem, ToolError
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.paradigms.guards import Count, CountOrZero, paradigm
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
    ending = [f"It must change: {reason}", "", f"Plan what is still to do for: {question}"]
    return "\n".join(["The plan was:", plan, "Results:", *results, *ending])


# %% planner_examples
def plan_in_words(example: Example, round_number: int) -> str:
    thoughts = [move.thought for move in example.moves if move.tool and move.round == round_number]
    steps = example.plan if example.plan and round_number == 1 else thoughts
    return "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))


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


# %% planner
class Planner:
    """Writes the first plan, and a new one each time that the executor asks."""

    def __init__(self, problem: Problem, model: ModelHandle, max_replans: int) -> None:
        self.problem, self.model, self.replans_left = problem, model, max_replans
        self.log: list[Move] = []  # the executor's calls so far
        self.plan = self.write(problem.question, "planner")

    def write(self, prompt: str, name: str) -> str:
        system = PLANNER.format(tools=menu(self.problem.tools, examples=self.problem.examples))
        examples = [turn for example in self.problem.examples for turn in split_example(example)[0]]
        return self.model.ask([*examples, prompt], system=system, name=name)

    def replan(self, reason: str) -> str:
        """Asks for a new plan, when a result shows that this one cannot work."""
        if not self.replans_left:
            raise ToolError("No more plans can be made. Do your best without one.")
        self.plan = self.write(replan_request(self.problem.question, self.plan, self.log, reason), "replanner")
        self.replans_left -= 1
        return f"The new plan:\n{self.plan or 'Nothing is left to do. Answer from the results so far.'}"


# %% plan_and_execute
@paradigm(needs=["tools"])
def plan_and_execute(
    problem: Problem,
    model: ModelHandle,
    *,
    executor: Callable[..., str] = react,
    max_replans: CountOrZero = 2,
    max_steps: Count = 10,
) -> str:
    """`executor` is a tool loop: `react`, or `tool_loop` for native tool calls."""
    planner = Planner(problem, model, max_replans)
    tools = [*(logged(each, planner.log) for each in problem.tools), tool(planner.replan)]
    examples = [split_example(example)[1] for example in problem.examples]
    planned = Problem(with_plan(problem.question, planner.plan), tools, examples, kind=problem.kind)
    return executor(planned, model, max_steps=max_steps)
