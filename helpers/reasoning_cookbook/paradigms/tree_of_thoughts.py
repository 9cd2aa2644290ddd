"""Tree of Thoughts (Yao et al. 2023, arXiv 2305.10601): a search over partial solutions that the model judges."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from reasoning_cookbook.branches import thread_map
from reasoning_cookbook.core import Outcome, Problem, Stop
from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.paradigms.judgements import read_vote


# %% space
@dataclass(frozen=True)
class Node:
    path: tuple[str, ...]  # the thoughts that led here
    state: Any  # what they leave to be done; None if the last one was illegal


@dataclass(frozen=True)
class Space:
    """All that the search knows about a task."""

    root: Hashable
    propose: Callable[[Node, int], Sequence[tuple[str, Hashable]]]  # next thoughts, each with its state
    evaluate: Callable[[Sequence[Node]], Sequence[float]]  # a value from 0 to 1 for each node
    is_goal: Callable[[Node], bool]
    answer: Callable[[Node], str]


# %% grow
def grow(
    parents: Sequence[Node], space: Space, seen: set[Hashable], branching: int, model: ModelHandle
) -> list[tuple[float, Node]]:
    """The parents' legal and new children with their values, best first. No state is valued twice."""
    children: list[Node] = []
    for parent in parents:
        kept = 0
        for thought, state in space.propose(parent, branching):
            if kept == branching:
                break
            child = Node((*parent.path, thought), state)
            if state is None:
                model.note("illegal", thought, path=child.path)
            elif state in seen:
                model.note("seen before", thought, path=child.path)
            else:
                seen.add(state)
                children.append(child)
                kept += 1
    if not children:
        return []
    valued = list(zip(space.evaluate(children), children, strict=True))
    for value, child in valued:
        model.note("thought", f"{child.path[-1]}: {value:.2g}", path=child.path, value=value)
    return sorted(valued, key=lambda pair: -pair[0])


# %% tree_search
METHODS = ("breadth-first", "depth-first", "beam")


def tree_search(
    space: Space, model: ModelHandle, method: str, branching: int, depth: int, width: int, floor: float, max_calls: int
) -> Node | None:
    """The goal that it finds first, or None. Every method prunes a node whose value is under `floor`."""
    seen = {space.root}
    # Each entry is a set of nodes that are grown together: a whole level, or one node for depth-first.
    agenda = [[Node((), space.root)]]
    while agenda and model.usage.calls < max_calls:
        parents = agenda.pop()
        for parent in parents:
            model.note("expanded", " / ".join(parent.path) or "the root", path=parent.path)
        ranked = grow(parents, space, seen, branching, model)
        if goals := [node for _, node in ranked if space.is_goal(node)]:
            return goals[0]
        kept = [node for value, node in ranked if value >= floor and len(node.path) < depth]
        if method == "depth-first":
            agenda += [[node] for node in reversed(kept)]  # Coming back to these later is the backtracking.
        elif kept:
            agenda.append(kept[:width] if method == "beam" else kept)
    return None


# %% free_text
NEXT = "{}\n\nSteps so far:\n{}\n\nWrite step {} of {}, and only that step, in one or two sentences."
VOTE = '{}\n\n{}\n\nWhich choice is the most promising? Reply with its number, as "Best: ...".'
FINAL = '{}\n\nBuild on these steps:\n{}\n\nNow give the whole answer. If it is a short one, end with "Answer: ...".'


def free_text(problem: Problem, model: ModelHandle, depth: int, max_tokens: int | None, votes: int = 3) -> Space:
    """For any question: thoughts are sampled, and a node's value is its share of the votes among its rivals."""

    def propose(node: Node, count: int) -> list[tuple[str, Hashable]]:
        prompt = NEXT.format(problem.question, "\n".join(node.path) or "(none)", len(node.path) + 1, depth)
        ask = partial(model.ask, prompt, max_tokens=max_tokens, name="sample", partial_ok=True)
        thoughts = thread_map(lambda _: ask(), range(count))
        return [(thought, (*node.path, thought) if thought else None) for thought in thoughts]

    def evaluate(nodes: Sequence[Node]) -> list[float]:
        choices = "\n\n".join(f"Choice {n}:\n" + "\n".join(node.path) for n, node in enumerate(nodes, 1))
        prompt = VOTE.format(problem.question, choices)
        ask = partial(model.ask, prompt, max_tokens=model.limits.answer, name="vote", partial_ok=True)
        ballots = thread_map(lambda _: read_vote(ask()), range(votes))
        counts = [ballots.count(n) for n in range(1, len(nodes) + 1)]
        if not any(counts):  # With no vote to go by, the first choice goes on.
            counts[0] = 1
        return [count / sum(counts) for count in counts]

    def answer(node: Node) -> str:
        return model.ask(FINAL.format(problem.question, "\n".join(node.path)), max_tokens=max_tokens, name="answer")

    return Space((), propose, evaluate, lambda node: len(node.path) == depth, answer)


# %% tree_of_thoughts
def tree_of_thoughts(
    problem: Problem,
    model: ModelHandle,
    *,
    space: Callable[[Problem, ModelHandle, int, int | None], Space] = free_text,
    method: str = "breadth-first",
    branching: int = 3,
    depth: int = 3,
    width: int = 2,
    floor: float = 0.1,
    max_calls: int = 100,
    max_tokens: int | None = None,
) -> str:
    """`width` is the beam's. Once it has made `max_calls` calls it finishes the level it is on, and stops."""
    if method not in METHODS or min(branching, depth, width) < 1:
        raise ValueError(f"Give branching, depth and width of at least 1, and a method from: {', '.join(METHODS)}.")
    thoughts = space(problem, model, depth, max_tokens)
    last_call = model.usage.calls + max_calls
    goal = tree_search(thoughts, model, method, branching, depth, width, floor, last_call)
    if goal is None:
        if model.usage.calls >= last_call:
            raise Stop(Outcome.STEP_LIMIT, f"No solution within {max_calls} calls.")
        raise Stop(Outcome.NO_ANSWER, "Every branch was pruned or came to a dead end.")
    model.note("chosen", " / ".join(goal.path), path=goal.path)
    return thoughts.answer(goal)
