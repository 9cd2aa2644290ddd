"""Sentences to write under constraints that code can check."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from random import Random

from reasoning_cookbook.backends.profiles import Tier
from reasoning_cookbook.book.tasks.drafts import draft_in
from reasoning_cookbook.core import Checker, Example, Task
from reasoning_cookbook.paradigms.self_refine import Sample

_WORDS = "bread river lamp horse garden ticket winter ladder doctor window candle market bridge pocket letter mirror"
_OPENINGS = ["Yesterday", "Nobody", "Every", "When", "Our"]


@dataclass(frozen=True)
class Brief:
    words: Sequence[str]
    opening: str
    fewest: int
    most: int

    @property
    def question(self) -> str:
        length = f"exactly {self.most}" if self.fewest == self.most else f"{self.fewest} to {self.most}"
        return (
            f'Write one sentence of {length} words. Start it with "{self.opening}", and use: {", ".join(self.words)}.'
        )

    def faults(self, reply: str) -> list[str]:
        """The constraints that the reply breaks. What the model says about its sentence does not count."""
        sentence = draft_in(reply, self.opening)
        words = re.findall(r"\w+(?:['’-]\w+)*", sentence.casefold())
        parts = re.findall(r"\w+", sentence.casefold())  # "Bread-filled" is one word long, and it uses "bread".
        kept = {
            "one sentence": not re.search(r"[.!?]\W+\w|\n\s*\w", sentence),
            "length": self.fewest <= len(words) <= self.most,
            "opening": parts[:1] == [self.opening.casefold()],
        } | {word: word in parts or f"{word}s" in parts for word in self.words}
        return [name for name, is_kept in kept.items() if not is_kept]

    def task(self, **tags: object) -> Task:
        return Task(
            self.question,
            examples=EXAMPLES,
            checker=Checker(lambda reply: not self.faults(reply)),
            grader=lambda reply, _: not self.faults(reply),
            tags={**tags, "brief": self},
        )


WORKED = {
    Brief(("cat", "piano", "rain"), "Today", 8, 25): "Today the cat slept on the piano through the rain.",
    Brief(("apple", "boat", "king", "rope"), "Some", 8, 25): "Some king tied his boat with rope and ate an apple.",
}
EXAMPLES = tuple(Example(brief.question, sentence) for brief, sentence in WORKED.items())


def _sample(words: str, opening: str, draft: str, revision: str = "") -> Sample:
    """A critique that goes word by word. It stops at the first fault, which a small model would go on to forget."""
    brief, lines, ending = Brief(words.split(), opening, 8, 25), [], "Verdict: good"
    for word in brief.words:
        if not (seen := re.search(rf"\w+ {word}", draft)):
            ending = f"{word}: no, it is missing. Verdict: revise"
            break
        lines.append(f'{word}: yes, "{seen[0]}"')
    critique = "\n".join([*lines, ending])
    return Sample(brief.question, f"Answer: {draft}", critique, revision and f"Answer: {revision}")


SAMPLES = (
    _sample(
        "dog spoon moon hill gate",
        "Tonight",
        "Tonight a dog at the gate saw the moon over the hill.",
        "Tonight a dog at the gate dropped a spoon and saw the moon over the hill.",
    ),
    _sample("coat snow key door owl", "Then", "Then an owl saw my key fall from my coat into the snow by the door."),
    _sample(
        "farm bell cart goat sun",
        "Each",
        "Each morning the bell on the farm calls us to the cart as the sun rises.",
        "Each morning the bell on the farm calls the goat to the cart as the sun rises.",
    ),
)


def generate(seeds: Iterable[int], tier: Tier) -> list[Task]:
    """Five words in 8 to 25, or on the large tier ten words in an exact length."""
    tasks = []
    for seed in seeds:
        rng = Random(f"writing {seed}")
        lengths = [rng.randint(24, 34)] * 2 if tier == "large" else [8, 25]
        words = tuple(rng.sample(_WORDS.split(), 10 if tier == "large" else 5))
        tasks.append(Brief(words, rng.choice(_OPENINGS), *lengths).task(seed=seed))
    return tasks
