"""Finds the header among a table's rows, and the question and the answer among its columns."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from reasoning_cookbook.grading import grade
from reasoning_cookbook.tasks.files.tables import Cell, Row, TaskFileError, Unreadable

QUESTION_NAMES = ("question", "input", "prompt", "problem")
ANSWER_NAMES = ("answer", "target", "gold", "expected")
_ROWS_ABOVE_HEADER = 30

Record = tuple[str, dict[str, Cell]]


def plain_name(name: Cell) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.casefold())) or name.strip() if isinstance(name, str) else ""


@dataclass(frozen=True)
class Role:
    """The question or the answer, and the column that the reader has named for it, if any."""

    label: str
    usual: Sequence[str]
    given: str | None

    def columns(self, names: Iterable[Cell]) -> list[str]:
        names = [name for name in names if isinstance(name, str)]
        if self.given is not None:
            exact = [name for name in names if name == self.given]
            return exact or [name for name in names if plain_name(name) == plain_name(self.given)]
        return [name for name in names if plain_name(name).removesuffix("s") in self.usual]

    def missing(self, names: Iterable[Cell]) -> TaskFileError:
        wanted = repr(self.given) if self.given is not None else f"for the {self.label} ({', '.join(self.usual)})"
        found = ", ".join(repr(name[:40]) for name in islice(names, 12) if isinstance(name, str) and name) or "none"
        return TaskFileError(
            f"there is no column {wanted}. The columns are: {found}. "
            f"Name one with {self.label}= or --{self.label}-column."
        )

    def text_in(self, record: Record) -> str:
        """The cell's text. Where several columns could be meant, they have to agree."""
        place, cells = record
        values = {name: self._text(place, name, cells[name]) for name in self.columns(cells)}
        (first, text), *others = [*((name, text) for name, text in values.items() if text), ("", "")]
        for name, other in others[:-1]:
            if other != text and not (self.label == "answer" and grade(other, text) and grade(text, other)):
                raise TaskFileError(
                    f"{place}: {first!r} and {name!r} could each be the {self.label}, and they differ. "
                    f"Name one with {self.label}= or --{self.label}-column."
                )
        if not text:
            hint = " If it was NA, read the file with keep_default_na=False." * place.startswith("index")
            raise TaskFileError(f"{place}: the {self.label} is missing.{hint}")
        return text

    def _text(self, place: str, name: str, cell: Cell) -> str:
        if isinstance(cell, Unreadable):
            raise TaskFileError(f"{place}: {name!r} {cell.why}.")
        text = re.sub(r"\r\n?", "\n", cell).strip()
        after_working = re.search(r"(?:^|\s)####[ \t]*([^#\n]*)\Z", text)  # GSM8K's way to mark the answer
        return after_working[1].strip() if after_working and self.label == "answer" else text


def is_blank(cells: Iterable[Cell]) -> bool:
    return all(isinstance(cell, str) and not cell.strip() for cell in cells)


def find_header(rows: Iterable[Row], roles: Sequence[Role]) -> tuple[int, Row] | None:
    """Of the first rows, the one that names most of the roles, with how many it names. Titles may stand above it."""
    best = None
    for row in islice((row for row in rows if not is_blank(row[1])), _ROWS_ABOVE_HEADER):
        if (named := sum(bool(role.columns(row[1])) for role in roles)) > (best[0] if best else 0):
            best = named, row
        if named == len(roles):
            break
    return best


def records_of(rows: Sequence[Row], roles: Sequence[Role]) -> list[Record]:
    if (found := find_header(rows, roles)) is None:
        raise roles[0].missing(next((cells for _, cells in rows if not is_blank(cells)), []))
    header = found[1][1]
    # A name that comes twice gets a space, so that both columns are kept and have to agree.
    names = [f"{name}{' ' * header[:at].count(name)}" if plain_name(name) else "" for at, name in enumerate(header)]
    records = []
    for place, cells in rows[rows.index(found[1]) + 1 :]:
        if is_blank(cells) or list(cells) == list(header):
            continue
        if place.startswith("line") and not is_blank(cells[max(at for at, name in enumerate(names) if name) + 1 :]):
            raise TaskFileError(f"{place}: it has more cells than the header. Quote any cell that holds the separator.")
        records.append((place, {name: cell for name, cell in zip_longest(names, cells, fillvalue="") if name}))
    return records
