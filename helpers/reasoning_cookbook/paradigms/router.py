"""A router: it picks a paradigm from the question alone, and falls back when that one visibly fails."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from reasoning_cookbook.core import AnswerKind, Outcome, Problem, Stop, copy_tools
from reasoning_cookbook.grading import extract_answer
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.paradigms.chain_of_thought import worked_turns
from reasoning_cookbook.paradigms.guards import Count, in_words, lacking, paradigm, require_known
from reasoning_cookbook.paradigms.registry import PARADIGMS

# %% classify
KEYWORDS = {
    "math": ["calculate", "compute", "solve", "equation", "formula"],
    "code": ["code", "program", "function", "implement", "debug"],
    "research": ["search", "find information", "look up", "research"],
    "planning": ["plan", "design", "strategy", "organize", "roadmap"],
    "creative": ["write", "create", "compose", "draft", "story", "poem"],
    "analytical": ["analyze", "compare", "evaluate", "assess", "review"],
    "simple": ["what is", "who is", "when did", "define", "list"],
}
ROUTES = dict.fromkeys([*KEYWORDS, "unknown"], "chain_of_thought") | {
    "code": "self_refine",
    "research": "react",
    "planning": "tree_of_thoughts",
    "creative": "self_refine",
}


def classify(question: str) -> str:
    """The kind with most keywords in the question, as whole words. A tie goes to the kind that is listed first."""
    words = " " + " ".join(re.findall(r"\w+", question.casefold())) + " "
    hits = {kind: sum(f" {keyword} " in words for keyword in keywords) for kind, keywords in KEYWORDS.items()}
    return max(hits, key=lambda kind: hits[kind]) if any(hits.values()) else "unknown"


# %% strategies
IN_STEPS = 'Think step by step, in at most {} steps. Then write "Answer:" and your whole answer.'


@paradigm
def reason_in_steps(problem: Problem, model: ModelHandle, *, max_steps: Count = 10) -> str:
    """Chain-of-thought in one call, as the answer may be a page of text. It is few-shot if there are examples."""
    turns = [*worked_turns(problem.examples), problem.question]
    return model.ask(turns, system=IN_STEPS.format(max_steps), name="reasoning")


Strategies = Mapping[str, Callable[..., Any]]
STRATEGIES: Strategies = PARADIGMS | {"chain_of_thought": reason_in_steps}


def attempt(name: str, problem: Problem, model: ModelHandle, strategies: Strategies, options: Mapping[str, Any]) -> str:
    """Runs one strategy. A failure that shows without the gold is raised as a `Stop`."""
    model.note("strategy", name)
    if missing := lacking(strategies[name], problem):
        raise Stop(Outcome.NO_ANSWER, f"{name} needs {in_words(missing)}.")
    settings = dict(options.get(name, {}))
    own_model = model.using(settings.pop("model", None))
    reply = str(strategies[name](problem, own_model, **settings) or "")
    trails_off = re.search(r"answer\W*$", reply, re.IGNORECASE) and extract_answer(reply) is None
    if not reply.strip() or trails_off:
        raise Stop(Outcome.NO_ANSWER, f"{name} gave no answer.")
    return reply


# %% router
# A refusal is not to be worked round, and another strategy has the same money, checker and environment as this one.
NO_WAY_ROUND = (Outcome.REFUSED, Outcome.OVER_BUDGET, Outcome.CHECKER_FAILED, Outcome.ENVIRONMENT_FAILED)


@paradigm
def router(
    problem: Problem,
    model: ModelHandle,
    *,
    strategy: str | None = None,
    routes: Mapping[str, str] | None = None,
    fallback: str | None = "chain_of_thought",
    options: Mapping[str, Mapping[str, Any]] | None = None,
    strategies: Strategies | None = None,
) -> str:
    """`routes` and `strategies` add to the defaults. `options` has each strategy's settings, `model` among them."""
    routes = {**ROUTES, **(routes or {})}
    strategies = {**STRATEGIES, **(strategies or {})}
    options = options or {}
    require_known("kind of question", routes, ROUTES)
    require_known("strategy", [strategy, fallback, *routes.values(), *options], strategies)
    chosen = strategy or routes[classify(problem.question)]
    untouched = copy_tools(problem.tools)
    try:
        return attempt(chosen, problem, model, strategies, options)
    except Stop as failure:
        if not fallback or fallback == chosen or failure.outcome in NO_WAY_ROUND:
            raise
        if failure.answer and problem.tools and fallback == "chain_of_thought":
            raise  # It has no tools, so it would put a guess in place of an answer that came from them.
        model.note("fallback", f"{chosen} ended as {failure.outcome}. {failure}")
        try:
            reply = attempt(fallback, replace(problem, tools=untouched), model, strategies, options)
        except Stop as second:
            problem.keep(untouched if second.answer else problem.tools)  # The grader sees the state behind the answer.
            raise Stop(second.outcome, str(second), second.answer or failure.answer) from None
        problem.keep(untouched)
        return reply


# %% agent
SPLIT = "Split the task into at most {} subtasks, in the order they must be done. Write one numbered subtask a line."
COMBINE = '{}\n\nThe subtasks gave:\n{}\n\nCombine these. Write "Answer:" and your whole answer.'


def subtasks_in(listed: str) -> list[str]:
    """The lines that start like "1." or "Subtask 1:". A model may go on to solve them, under the same numbers."""
    numbered = re.findall(r"^\W*(?:[a-z-]+ )?(\d+)[.):](?!\d)[\s*_]*(\S.*)", listed, re.MULTILINE | re.IGNORECASE)
    subtasks: dict[str, str] = {}
    for number, subtask in numbered:
        subtasks.setdefault(number, subtask)
    return list(subtasks.values())


@paradigm
def agent(problem: Problem, model: ModelHandle, *, max_subtasks: Count = 4, **routing: Any) -> str:
    """Splits the task, routes each subtask by its own words, and combines the results."""
    listed = model.ask(problem.question, system=SPLIT.format(max_subtasks), name="split", partial_ok=True)
    subtasks = subtasks_in(listed)[:max_subtasks] or [problem.question]
    routes = {**ROUTES, **(routing.get("routes") or {})}
    done: list[str] = []
    for subtask in subtasks:
        asked = "\n\n".join([f"The whole task: {problem.question}", *done, f"Do only this part: {subtask}"])
        settings = routing | {"strategy": routing.get("strategy") or routes[classify(subtask)]}
        try:
            part = replace(problem, question=asked, checker=None, kind=AnswerKind.UNKNOWN, choices=(), schema=None)
            result = router(part, model, **settings)
        except Stop as failure:
            if failure.outcome in NO_WAY_ROUND:
                raise
            result = f"This failed: {failure}" + (f" Its last reply: {failure.answer}" if failure.answer else "")
        done.append(f"{subtask}\n{result}")
    return model.ask(COMBINE.format(problem.question, "\n\n".join(done)), name="combine")
