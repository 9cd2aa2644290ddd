"""The shape of an experiment."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from reasoning_cookbook.core import Task
from reasoning_cookbook.evaluation.comparison import Comparison
from reasoning_cookbook.evaluation.runner import Paradigm
from reasoning_cookbook.evaluation.sweep import compare
from reasoning_cookbook.model.source import Model


@dataclass(frozen=True)
class Study:
    """Every arm runs on every task. A `timed` study is captured one run at a time.

    `borrowed` names, for an arm that another experiment runs too, the capture that holds its replies.
    """

    arms: Mapping[str, Paradigm]
    tasks: Sequence[Task]
    timed: bool = False
    borrowed: Mapping[str, str] = field(default_factory=dict)

    @property
    def own_arms(self) -> dict[str, Paradigm]:
        return {name: arm for name, arm in self.arms.items() if name not in self.borrowed}


@dataclass(frozen=True)
class Experiment:
    """All that one notebook asks of the model."""

    studies: Mapping[str, Study]
    max_tokens: int  # the limit on a reply, which the compared arms share
    measure: Callable[[Model], object] | None = None  # records what is not a model call, once those are done

    def tasks(self, study: str) -> list[Task]:
        return list(self.studies[study].tasks)

    def compare(self, study: str, model: Model, arms: Mapping[str, Paradigm] | None = None) -> Comparison:
        """The study as packaged, or on `arms` of the same names that a notebook has defined."""
        chosen = self.studies[study]
        arms = arms or chosen.arms
        own = {name: arm for name, arm in arms.items() if name not in chosen.borrowed}
        parts = [compare(own, chosen.tasks, model)] if own else []
        for name in [name for name in arms if name not in own]:
            parts.append(compare({name: arms[name]}, chosen.tasks, model.sibling(chosen.borrowed[name])))
        runs = {name: part[name] for part in parts for name in part.arms}
        return Comparison({name: runs[name] for name in arms})
