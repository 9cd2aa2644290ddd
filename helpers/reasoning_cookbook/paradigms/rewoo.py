"""ReWOO (Xu et al. 2023, arXiv 2305.18323): plan every tool call first, run them, then solve."""

from collections.abc import Sequence

from reasoning_cookbook.core import Example, Outcome, Problem, Stop, Tool, ToolError
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.paradigms.asking import call_advice, sample_call
from reasoning_cookbook.paradigms.guards import paradigm
from reasoning_cookbook.plans import execute, faults_of, parse_plan
from reasoning_cookbook.plans.steps import StepResult
from reasoning_cookbook.tools import tool
from reasoning_cookbook.tools.calling import menu

# %% rewoo_planner
PLANNER = """Plan how to answer the question with these tools:
{tools}

For each step, write "Plan: ..." and then "#E1 = {call}", numbering them #E1, #E2 and so on.
An argument may use an earlier result by its name. Write the whole plan, and nothing else."""


def planner_turns(example: Example) -> list[str]:
    moves = [move for move in example.moves if move.tool and move.round == 1]
    steps = [
        f"Plan: {move.thought}\n#E{number} = {move.tool}[{move.argument.replace('#', '#E')}]"
        for number, move in enumerate(moves, 1)
    ]
    return [example.question, "\n".join(steps)] if steps else []


def write_plan(problem: Problem, tools: Sequence[Tool], model: ModelHandle) -> str:
    turns = [turn for example in problem.examples for turn in planner_turns(example)]
    system = PLANNER.format(tools=menu(tools, examples=problem.examples), call=sample_call(problem))
    system += call_advice(problem)
    return model.ask([*turns, problem.question], system=system, name="planner")


# %% rewoo_worker
WORKER = "Reply in as few words as you can."


def llm_worker(model: ModelHandle) -> Tool:
    """The model itself as a tool, for steps that need reading. Its calls are on the bill like any other."""

    @tool(name="LLM")
    def ask(prompt: str) -> str:
        """Asks a language model, for a step that no other tool can do."""
        try:
            return model.ask(prompt, system=WORKER, max_tokens=model.limits.working, name="LLM worker")
        except Stop as stop:
            if stop.outcome is Outcome.CUT_OFF:  # This step has failed; the others need not.
                raise ToolError(str(stop)) from None
            raise

    return ask


# %% rewoo_solver
SOLVER = """A plan was carried out to answer a question. Use its evidence to answer.
A step may have failed. Reply with {}."""


def solve(problem: Problem, results: Sequence[StepResult], model: ModelHandle) -> str:
    evidence = "\n".join(
        f"Plan: {result.step.note or result.step.text}\nEvidence: {result.observation}" for result in results
    )
    form = '"Answer:" and then the whole answer' if problem.kind.may_be_long else 'one line: "Answer: ..."'
    return model.ask(f"{evidence}\n\nQuestion: {problem.question}", system=SOLVER.format(form), name="solver")


# %% rewoo
@paradigm(needs=["tools"])
def rewoo(problem: Problem, model: ModelHandle, *, strict: bool = False) -> str:
    """A faulty step fails alone, and the solver is told. With `strict`, no step of such a plan is run."""
    tools = [*problem.tools, llm_worker(model)]
    plan = parse_plan(write_plan(problem, tools, model), tools, strict=strict)
    results = execute(plan, workers=1)  # One step after another, as in the paper.
    model.note_faults(faults_of(results))
    return solve(problem, results, model)
