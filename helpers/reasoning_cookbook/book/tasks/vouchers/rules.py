"""The rules: buy one item from each shelf, in order, and spend the voucher to the last dollar."""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Left(NamedTuple):
    dollars: int
    shelves: tuple[tuple[int, ...], ...]

    def __str__(self) -> str:
        listed = " | ".join(" or ".join(map(str, shelf)) for shelf in self.shelves)
        return f"${self.dollars} for {listed or 'nothing'}"

    def after(self, price: int) -> "Left | None":
        """What is left once that item is bought, or None if the next shelf has no such item."""
        return Left(self.dollars - price, self.shelves[1:]) if self.shelves and price in self.shelves[0] else None

    @property
    def is_spent(self) -> bool:
        return not self.dollars and not self.shelves

    def solutions(self) -> Iterator[list[int]]:
        if self.is_spent:
            yield []
        for price in self.shelves[0] if self.shelves else ():
            yield from ([price, *later] for later in Left(self.dollars - price, self.shelves[1:]).solutions())


def read_left(text: str) -> Left:
    """From a question, or any other text that holds a `Left`."""
    if not (found := re.search(r"\$(-?\d+) for (\d+(?: (?:or|\|) \d+)*)", text)):
        raise ValueError(f'{text[:80]!r} holds no puzzle, such as "$12 for 3 or 5 | 4 or 7".')
    return Left(int(found[1]), tuple(tuple(map(int, shelf.split(" or "))) for shelf in found[2].split(" | ")))
