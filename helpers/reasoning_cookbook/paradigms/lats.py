"""LATS (Zhou et al. 2023, arXiv 2310.04406): Monte Carlo tree search over an agent's real actions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from reasoning_cookbook.core import Check, Checker, Outcome, Problem, Stop, Tool, copy_tools
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.paradigms.asking import sample_call
from reasoning_cookbook.paradigms.judgements import read_score
from reasoning_cookbook.paradigms.react import first_action, observe, opening
from reasoning_cookbook.paradigms.reflexion import reflect, with_notes


# %% node
@dataclass(eq=False)
class Node:
    tools: Sequence[Tool]  # the environment as this node's actions have left it
    turns: tuple[str, ...] = ()  # what the model wrote, and what it observed
    path: tuple[str, ...] = ()  # the same, a line an action
    answer: str | None = None
    children: list["Node"] = field(default_factory=list)
    visits: int = 1  # The model's value counts as the first visit.
    total: float = 0.0
    exhausted: bool = False


def uct(child: Node, parent: Node, exploration: float) -> float:
    mean_value = child.total / child.visits
    bonus = math.sqrt(math.log(parent.visits) / child.visits)
    return mean_value + exploration * bonus


def select(root: Node, exploration: float) -> list[Node]:
    """The path to a leaf, choosing level by level among the children that have something left to try."""
    path = [root]
    while path[-1].children:
        parent = path[-1]
        candidates = [child for child in parent.children if not child.exhausted]
        path.append(max(candidates, key=lambda child: uct(child, parent, exploration)))
    return path


def backpropagate(path: Sequence[Node], reward: float) -> None:
    for node in reversed(path):
        node.visits += 1
        node.total += reward
        if node.children:
            node.exhausted = all(child.exhausted for child in node.children)


# %% policy
def act(node: Node, asked: str, problem: Problem, model: ModelHandle, max_tokens: int | None) -> Node:
    """One sampled action, really taken, in a copy of the node's environment."""
    system, examples = opening(problem)
    history = [*examples, asked, *node.turns]
    reply = model.ask(
        history, system=system, max_tokens=max_tokens, stop=["Observation:"], name="turn", partial_ok=True
    )
    name, argument, said = first_action(reply)
    if name.lower() == "finish":
        answer = f"Answer: {argument.strip()}"
        return Node(node.tools, path=(*node.path, answer), answer=answer)
    tools = copy_tools(node.tools)
    observation = observe(name, argument, tools, sample_call(problem))
    turns = (*node.turns, said, f"Observation: {observation}")
    return Node(tools, turns, (*node.path, f"{name}[{argument}] -> {observation}"))


# %% value
JUDGE = 'Will these actions lead to a right answer? Think briefly, and end with "Score:" and a number from 0 to 10.'
SAMPLE_SCORES = (
    "Who wrote Dune?\n\nActions:\nsearch[dunes] -> Nothing found.",
    "It has learnt nothing. Score: 2",
    "How old is Mo's sister?\n\nActions:\nlookup[Mo] -> Sister: Liv.",
    "Only her age is missing. Score: 8",
)


def value(node: Node, asked: str, sample_scores: Sequence[str], model: ModelHandle, max_tokens: int | None) -> float:
    """The model's opinion, given after it has seen what the action really did. With no score, it is a half."""
    turns = [*sample_scores, "\n".join([asked, "", "Actions:", *node.path])]
    reply = model.ask(turns, system=JUDGE, max_tokens=max_tokens, name="value", partial_ok=True)
    score = read_score(reply)
    return 0.5 if score is None else score


# %% expand
def expand(leaf: Node, play: Callable[[Node], Node], judge: Callable[[Node], float], samples: int) -> None:
    distinct = {}
    for _ in range(samples):
        child = play(leaf)
        distinct[child.path] = child  # The same action twice is one child.
    leaf.children = list(distinct.values())
    for child in leaf.children:
        # An answer needs no opinion: it goes to the front, and the checker settles it.
        child.total = 1.0 if child.answer else judge(child)


def can_go_on(node: Node, max_steps: int) -> bool:
    return node.answer is None and len(node.path) <= max_steps


def most_promising(children: Sequence[Node]) -> Node:
    answers = [child for child in children if child.answer]
    return answers[0] if answers else max(children, key=lambda child: child.total)


def roll_out(node: Node, play: Callable[[Node], Node], max_steps: int) -> Node:
    """Plays on to the end. These moves are not kept in the tree."""
    while can_go_on(node, max_steps):
        node = play(node)
    return node


# %% bookkeeping
def snapshot(node: Node) -> list[tuple[tuple[str, ...], int, float]]:
    """Each node's path, visits and mean value, for drawing the tree later."""
    entries = [(node.path, node.visits, node.total / node.visits)]
    for child in node.children:
        entries += snapshot(child)
    return entries


def checked(problem: Problem, *counts: int) -> Checker:
    """The problem's checker, or an error if the search could not run."""
    if problem.checker is None or not problem.tools:
        raise ValueError("LATS needs tools to act with, and a checker for its reward: give the Task both.")
    if min(counts) < 1:
        raise ValueError("iterations, samples and max_steps must be at least 1.")
    return problem.checker


# %% lats
def lats(
    problem: Problem, model: ModelHandle, *, iterations: int = 10, samples: int = 3, exploration: float = 1.0,
    sample_scores: Sequence[str] = SAMPLE_SCORES, max_steps: int = 10, max_calls: int = 100,
    max_tokens: int | None = None,
) -> str:  # fmt: skip
    """Searches for an answer that the task's checker accepts. No iteration starts after `max_calls` calls."""
    checker = checked(problem, iterations, samples, max_steps)
    last_call = model.usage.calls + max_calls
    root = Node(problem.tools)
    reflections: list[str] = []
    last_answer = None
    for iteration in range(1, iterations + 1):
        asked = with_notes(problem.question, reflections[-3:])
        play = partial(act, asked=asked, problem=problem, model=model, max_tokens=max_tokens)
        judge = partial(value, asked=asked, sample_scores=sample_scores, model=model, max_tokens=max_tokens)

        path = select(root, exploration)
        leaf = path[-1]
        if can_go_on(leaf, max_steps):
            expand(leaf, play, judge, samples)
            leaf = most_promising(leaf.children)
            path.append(leaf)
        leaf.exhausted = not can_go_on(leaf, max_steps)
        end = roll_out(leaf, play, max_steps)
        check = Check.of(checker.accepts(end.answer)) if end.answer else Check(False)
        reward = 1.0 if check.passed else 0.0
        backpropagate(path, reward)
        model.note("iteration", f"{iteration}: reward {reward:g}", tree=snapshot(root), chosen=leaf.path)

        if check.passed:
            return str(end.answer)
        last_answer = end.answer or last_answer
        if root.exhausted or model.usage.calls >= last_call or iteration == iterations:
            break
        reflections.append("- " + reflect(problem.question, "\n".join(end.path), model, check.reason))
    why = "The tree is exhausted." if root.exhausted else f"No accepted answer after {iteration} iterations."
    raise Stop(Outcome.STEP_LIMIT, why, answer=last_answer)
