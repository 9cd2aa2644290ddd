"""Swap puzzles that follow one key from hand to hand, so that a checker can name the first step that is wrong."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from random import Random

from reasoning_cookbook.backends.profiles import Tier
from reasoning_cookbook.core import Checker, Example, Move, Task
from reasoning_cookbook.grading import grade

PEOPLE = ["Ana", "Ben", "Carl", "Dana", "Eli", "Fay", "Gus", "Hugo", "Iris", "Jack"]
COLOURS = ["red", "blue", "green", "yellow", "black", "white", "pink", "orange", "brown", "purple"]
# People and swaps. More people than trials, so that elimination cannot finish the job.
SIZES: dict[Tier, tuple[int, int]] = {"medium": (6, 8), "large": (10, 40)}
_LEAST_HANDOVERS = 3


@dataclass(frozen=True)
class KeyPuzzle:
    start: dict[str, str]  # each person's colour
    swaps: Sequence[tuple[str, str]]
    colour: str

    def holders(self) -> list[str]:
        """Who holds the key at the start, and after each swap."""
        holders = [person for person, colour in self.start.items() if colour == self.colour]
        for first, second in self.swaps:
            holders.append({first: second, second: first}.get(holders[-1], holders[-1]))
        return holders

    @property
    def answer(self) -> str:
        return self.holders()[-1]

    @property
    def question(self) -> str:
        keys = ", ".join(f"{person} {colour}" for person, colour in self.start.items())
        swaps = "\n".join(f"{number}. {first} and {second}" for number, (first, second) in enumerate(self.swaps, 1))
        asked = f"Who holds the {self.colour} key at the end?"
        return f"Each person holds one key: {keys}. These pairs swap keys, in order:\n{swaps}\n{asked}"

    def worked(self) -> Example:
        holder, *later = self.holders()
        lines = [f"Start: {holder} has {self.colour}."]
        for number, (pair, after) in enumerate(zip(self.swaps, later, strict=True), 1):
            # The holder comes before the pair, or a small model takes one of the pair for the holder.
            result = f"is in the pair, so {after} now" if holder in pair else f"is not in the pair, so {holder} still"
            both = " and ".join(pair)
            lines.append(f"{number}. Holder: {holder}. Pair: {both}. {holder} {result} has {self.colour}.")
            holder = after
        return Example(self.question, self.answer, [Move(line) for line in lines])

    def _stated_holder(self, reply: str, step: int) -> str | None:
        someone_has_it = rf"(\w+)\W+(?:now |still )?(?:has|holds|keeps) (?:the )?\W*{self.colour}"
        it_is_with_someone = rf"{self.colour}(?: key)?\W+(?:(?:stays|remains|is now) with|(?:goes|passes) to)\W+(\w+)"
        claim = rf"^\W*(?:swap |step )?{step}\b.*?(?:{someone_has_it}|{it_is_with_someone})"
        stated = re.findall(claim, reply, re.IGNORECASE | re.MULTILINE)
        return "".join(stated[-1]) if stated else None

    def names_a_false_holder(self, reply: str) -> bool:
        steps = enumerate(self.holders()[1:], 1)
        return any(self._stated_holder(reply, step) not in (holder, None) for step, holder in steps)

    def first_bad_step(self, reply: str) -> str:
        """Where the working first goes wrong, in words that do not give the right holder."""
        for number, holder in enumerate(self.holders()[1:], 1):
            stated = self._stated_holder(reply, number)
            if stated is None:
                return f"Step {number} does not say who has {self.colour}."
            if stated != holder:
                return f"The first wrong step is {number}: after that swap, {stated} does not have {self.colour}."
        return "Every step is right, but the answer does not follow from the last one."

    def task(self, *, names_the_step: bool = False, **tags: object) -> Task:
        def accepts(reply: str) -> tuple[bool, str]:
            is_right = grade(reply, self.answer)
            return is_right, self.first_bad_step(reply) if names_the_step and not is_right else ""

        tags |= {"keys": len(self.start), "swaps": len(self.swaps), "puzzle": self}
        return Task(self.question, self.answer, examples=EXAMPLES, checker=Checker(accepts, oracle=True), tags=tags)


def draw(seed: int, people: int, swaps: int, least_handovers: int = _LEAST_HANDOVERS) -> KeyPuzzle:
    """A puzzle whose key changes hands often, and ends with neither its first holder nor its second."""
    rng = Random(f"key swaps {seed}")
    for _ in range(10_000):
        names = sorted(rng.sample(PEOPLE, people))
        start = dict(zip(names, rng.sample(COLOURS, people), strict=True))
        pairs = [(first, second) for first, second in (rng.sample(names, 2) for _ in range(swaps))]
        puzzle = KeyPuzzle(start, pairs, start[rng.choice(names)])
        receivers = [after for before, after in pairwise(puzzle.holders()) if after != before]
        if len(receivers) >= least_handovers and puzzle.answer not in (puzzle.holders()[0], receivers[0]):
            return puzzle
    raise ValueError(f"{people} people and {swaps} swaps are too few for a puzzle with no shortcut.")


EXAMPLES = (draw(2000, 4, 4, least_handovers=2).worked(), draw(2001, 5, 5).worked())

CLASSIC = KeyPuzzle(
    {"Nadia": "red", "Omar": "blue", "Priya": "green"},
    [("Nadia", "Omar"), ("Omar", "Priya"), ("Nadia", "Priya")] * 3,
    "red",
)


def generate(seeds: Iterable[int], tier: Tier, names_the_step: bool = False) -> list[Task]:
    return [draw(seed, *SIZES[tier]).task(names_the_step=names_the_step, seed=seed) for seed in seeds]
