"""LATS (Zhou et al. 2023, arXiv 2310.04406): Monte Carlo tree search over an agent's real actions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from reasoning_cookbook.core import Check, Outcome, Problem, Stop, Tool, copy_tools
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.paradigms.asking import sample_call
from reasoning_cookbook.paradigms.guards import CallLimit, Count, paradigm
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
    is_terminal: bool = False  # It has answered, or is out of steps.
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
        node.exhausted = all(child.exhausted for child in node.children) if node.children else node.is_terminal


# %% policy
TRIED = "Tried from here already: {}. Take a different action."


@dataclass
class Agent:
    """What every node of one search shares."""

    problem: Problem
    model: ModelHandle
    max_steps: int
    sample_scores: Sequence[str]
    vary: bool
    reflections: list[str] = field(default_factory=list)

    @property
    def question(self) -> str:
        return with_notes(self.problem.question, self.reflections[-3:])


def act(node: Node, agent: Agent, avoid: Sequence[Node] = ()) -> Node:
    """One sampled action, really taken, in a copy of the node's environment."""
    system, examples = opening(agent.problem)
    history = [*examples, agent.question, *node.turns]
    if avoid:
        history[-1] += "\n" + TRIED.format(", ".join(child.path[-1].partition(" -> ")[0] for child in avoid))
    reply = agent.model.ask(history, system=system, stop=["Observation:"], name="turn", partial_ok=True)
    name, argument, said = first_action(reply)
    if name.lower() == "finish":
        answer = f"Answer: {argument.strip()}"
        return Node(node.tools, path=(*node.path, answer), answer=answer, is_terminal=True)
    tools = copy_tools(node.tools)
    observation = observe(name, argument, tools, sample_call(agent.problem))
    turns = (*node.turns, said, f"Observation: {observation}")
    path = (*node.path, f"{name}[{argument}] -> {observation}")
    return Node(tools, turns, path, is_terminal=len(path) > agent.max_steps)


# %% value
JUDGE = 'Will these actions lead to a right answer? Think briefly, and end with "Score:" and a number from 0 to 10.'
SAMPLE_SCORES = (
    "Who wrote Dune?\n\nActions:\nsearch[dunes] -> Nothing found.",
    "It has learnt nothing. Score: 2",
    "How old is Mo's sister?\n\nActions:\nlookup[Mo] -> Sister: Liv.",
    "Only her age is missing. Score: 8",
)


def value(node: Node, agent: Agent) -> float:
    """The model's opinion, given after it has seen what the action really did. With no score, it is a half."""
    if node.answer:  # An answer needs no opinion: it goes to the front, and the checker settles it.
        return 1.0
    turns = [*agent.sample_scores, "\n".join([agent.question, "", "Actions:", *node.path])]
    score = read_score(agent.model.ask(turns, system=JUDGE, name="value", partial_ok=True))
    return 0.5 if score is None else score


# %% expand
def expand(leaf: Node, agent: Agent, samples: int) -> Node:
    """Samples the leaf's children and values them. Gives the most promising."""
    for _ in range(samples):
        sampled = [*leaf.children, act(leaf, agent, leaf.children if agent.vary else ())]
        leaf.children = list({child.path: child for child in sampled}.values())  # The same action twice is one child.
    for child in leaf.children:
        child.total = value(child, agent)
    answers = [child for child in leaf.children if child.answer]
    return answers[0] if answers else max(leaf.children, key=lambda child: child.total)


def roll_out(node: Node, agent: Agent) -> Node:
    """Plays on to the end. These moves are not kept in the tree."""
    while not node.is_terminal:
        node = act(node, agent)
    return node


def check_of(end: Node, problem: Problem) -> Check:
    """The checker's verdict on a rollout. One that never answered has failed."""
    if not end.answer:
        return Check(False)
    problem.keep(end.tools)  # The checker and the grader see what this path did.
    return problem.check(end.answer)


# %% bookkeeping
def snapshot(node: Node) -> list[tuple[tuple[str, ...], int, float]]:
    """Each node's path, visits and mean value, for drawing the tree later."""
    entries = [(node.path, node.visits, node.total / node.visits)]
    for child in node.children:
        entries += snapshot(child)
    return entries


# %% lats
@paradigm(needs=["tools", "checker"])
def lats(
    problem: Problem,
    model: ModelHandle,
    *,
    iterations: Count = 10,
    samples: Count = 3,
    vary: bool = False,
    exploration: float = 1.0,
    sample_scores: Sequence[str] | None = None,
    max_steps: Count = 10,
    max_calls: int = 100,
) -> str:
    """Searches for an answer that the task's checker accepts. No iteration starts after `max_calls` calls.

    The paper samples a node's actions independently. With `vary`, each sample is asked to differ from those before it.
    """
    sample_scores = SAMPLE_SCORES if sample_scores is None else sample_scores
    agent, root = Agent(problem, model, max_steps, sample_scores, vary), Node(copy_tools(problem.tools))
    limit, last_answer = CallLimit(model, max_calls), None
    for iteration in range(1, iterations + 1):
        path = select(root, exploration)
        if not path[-1].is_terminal:
            path.append(expand(path[-1], agent, samples))
        end = roll_out(path[-1], agent)
        check, last_answer = check_of(end, problem), end.answer or last_answer
        reward = 1.0 if check.passed else 0.0
        backpropagate(path, reward)
        model.note("iteration", f"{iteration}: reward {reward:g}", tree=snapshot(root), chosen=path[-1].path)
        if check.passed:
            return str(end.answer)
        if root.exhausted or limit.is_reached or iteration == iterations:
            break
        agent.reflections.append("- " + reflect(problem.question, "\n".join(end.path), model, check.reason))
    why = "The tree is exhausted." if root.exhausted else f"No accepted answer after {iteration} iterations."
    raise Stop(Outcome.STEP_LIMIT, why, answer=last_answer)
