"""LLM Compiler (Kim et al. 2024, arXiv 2312.04511): a streamed graph of tool calls, and a joiner."""

import json
from collections.abc import Sequence

from reasoning_cookbook.core import Example, Move, Outcome, Problem, Stop
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.paradigms.asking import call_advice, sample_call, shows_calls
from reasoning_cookbook.paradigms.guards import Count, despite_broken_streams, paradigm
from reasoning_cookbook.paradigms.judgements import asks_for_new_plan
from reasoning_cookbook.plans.parsing import stream_plan
from reasoning_cookbook.plans.scheduler import schedule
from reasoning_cookbook.plans.steps import PlanError, StepResult, faults_of
from reasoning_cookbook.tools.calling import menu

# %% compiler_prompts
PLANNER = """Plan the tool calls that answer the question. The tools:
{tools}
join(): Ends the plan.

Write one numbered call a line, and nothing else. $1 stands for the result of step 1.
Steps that do not need each other run at the same time.
If results are shown, plan only what is still missing, and go on numbering from there."""
JOINER = """Tool calls were run to answer a question. If their results settle it, reply "Answer: ...".
If a step failed or something is missing, reply "Replan: ..." and say what to do next."""
MUST_FINISH = 'No more tools can be run. Give your best answer now, as "Answer: ...".'
NOTHING_TO_ADD = "The planner found nothing more to run."


def planner_prompt(problem: Problem) -> str:
    system = PLANNER.format(tools=menu(problem.tools, "()", problem.examples))
    if shows_calls(problem):
        return system
    call = sample_call(problem, "()", blank='"..."')
    return f"{system}\nA line looks like this: 1. {call}{call_advice(problem)}"


def report(question: str, log: Sequence[str]) -> str:
    """What the joiner reads, and the planner too when it replans."""
    return "\n".join([question, *log])


# %% compiler_examples
def rounds_of(example: Example) -> list[dict[int, Move]]:
    """Each plan's tool calls, by their step number."""
    rounds: dict[int, dict[int, Move]] = {}
    for number, move in enumerate(example.moves, 1):
        if move.tool:
            rounds.setdefault(move.round, {})[number] = move
    return list(rounds.values())


def example_turns(examples: Sequence[Example]) -> tuple[list[str], list[str]]:
    """The worked examples as the planner's earlier turns, and as the joiner's."""
    planner: list[str] = []
    joiner: list[str] = []
    for example in examples:
        log: list[str] = []
        for moves in rounds_of(example):
            if log:  # The joiner's last word was not the answer, then, but a request for this round.
                request = f"Replan: {moves[min(moves)].thought}"
                joiner[-1] = request
                planner.append(report(example.question, [*log, request]))
            else:
                planner.append(example.question)
            calls = []
            for number, move in moves.items():
                argument = json.dumps(move.argument.replace("#", "$"))
                calls.append(f"{number}. {move.tool}({argument})")
                log.append(f"{calls[-1]} -> {move.observation}")
            planner.append("\n".join([*calls, f"{max(moves) + 1}. join()"]))
            joiner += [report(example.question, log), f"Answer: {example.answer}"]
    return planner, joiner


# %% compiler_round
def plan_and_run(
    problem: Problem,
    model: ModelHandle,
    log: Sequence[str],
    earlier: Sequence[StepResult],
    streamed: bool,
    workers: int,
) -> list[StepResult]:
    examples, _ = example_turns(problem.examples)
    prompt = [*examples, report(problem.question, log)]
    known = {result.step.name: result.value for result in earlier if result.error is None}

    def attempt() -> list[StepResult]:
        lines = model.stream_lines(prompt, system=planner_prompt(problem), name="planner")
        steps = stream_plan(lines, problem.tools, known, strict=False)
        return schedule(steps if streamed else list(steps), workers)  # list() waits for the whole plan.

    try:
        return despite_broken_streams(attempt, problem)  # Half a plan is no plan, so such a round starts again.
    except PlanError as error:
        if earlier and error.kind == "empty plan":  # The results so far may be enough.
            return []
        raise


def as_lines(results: Sequence[StepResult]) -> list[str]:
    lines = [f"{result.step.name}. {result.step.text} -> {result.observation}" for result in results]
    return lines or [NOTHING_TO_ADD]


def join(problem: Problem, model: ModelHandle, log: Sequence[str], must_finish: bool) -> str:
    _, examples = example_turns(problem.examples)
    shown = [*log, MUST_FINISH] if must_finish else log
    return model.ask([*examples, report(problem.question, shown)], system=JOINER, name="joiner")


# %% llm_compiler
@paradigm(needs=["tools"])
def llm_compiler(
    problem: Problem, model: ModelHandle, *, max_rounds: Count = 3, workers: Count = 8, streamed: bool = True
) -> str:
    results: list[StepResult] = []
    log: list[str] = []
    feedback: list[str] = []
    for round_number in range(1, max_rounds + 1):
        new = plan_and_run(problem, model, log + feedback, results, streamed, workers)
        model.note_faults(faults_of(new))
        results += new
        log += as_lines(new)
        decision = join(problem, model, log, must_finish=round_number == max_rounds)
        if not asks_for_new_plan(decision):
            return decision
        feedback = [decision]
    raise Stop(Outcome.STEP_LIMIT, f"The joiner still wanted a new plan after round {max_rounds}.")
