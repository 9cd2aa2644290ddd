"""`load_tasks`: a reader's own questions and answers."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from reasoning_cookbook.core import Checker, Example, Task, Tool
from reasoning_cookbook.tasks.files import tables
from reasoning_cookbook.tasks.files.columns import ANSWER_NAMES, QUESTION_NAMES, Record, Role, find_header, records_of
from reasoning_cookbook.tasks.files.tables import TaskFileError
from reasoning_cookbook.tools import tool

__all__ = ["load_tasks"]


def load_tasks(
    source: Any,
    *,
    question: str | None = None,
    answer: str | None = None,
    sheet: str | None = None,
    tools: Sequence[Callable[..., Any]] = (),
    examples: Sequence[Example] = (),
    checker: Callable[[str, str], bool] | None = None,
    grader: Callable[[str, Any], bool] | None = None,
) -> list[Task]:
    """Tasks from a DataFrame, or from a CSV, TSV, JSON, JSON Lines or xlsx file. Other columns become tags.

    `question` and `answer` name the columns, where the usual names will not do. `tools` may be plain typed
    functions. `checker(question, reply)` tells a paradigm whether to try again. `grader(reply, answer)` stands in
    for `grade`, and with one the answer column is optional.
    """
    asked, gold = Role("question", QUESTION_NAMES, question), Role("answer", ANSWER_NAMES, answer)
    is_file = isinstance(source, str | PathLike)
    if not is_file and not hasattr(source, "itertuples"):
        raise TypeError(f"load_tasks() takes a path or a DataFrame, not {type(source).__name__}.")
    given = [each if isinstance(each, Tool) else tool(each) for each in tools]
    tasks: list[Task] = []
    try:
        records = (
            _read(Path(source), [asked, gold], sheet) if is_file else records_of(tables.frame_rows(source), [asked])
        )
        if not records:
            raise TaskFileError("it holds no tasks.")
        names = list(dict.fromkeys(name for _, cells in records for name in cells))
        for role in [asked, gold] if grader is None or answer is not None else [asked]:
            if not role.columns(names):
                raise role.missing(names)
        used, first_seen = {*asked.columns(names), *gold.columns(names)}, dict[str, tuple[str, str | None]]()
        for place, cells in records:
            text = asked.text_in((place, cells))
            expected = gold.text_in((place, cells)) if gold.columns(names) else None
            if (earlier := first_seen.setdefault(text, (place, expected)))[1] != expected:
                raise TaskFileError(f"{place}: {earlier[0]} has the same question with another answer.")
            tags = {name: cell for name, cell in cells.items() if name not in used and isinstance(cell, str)}
            check = Checker(partial(checker, text)) if checker else None
            tasks.append(Task(text, expected, given, examples=examples, checker=check, grader=grader, tags=tags))
    except TaskFileError as error:
        raise TaskFileError(f"{source if is_file else 'The DataFrame'}: {error}") from None
    return tasks


def _read(path: Path, roles: Sequence[Role], sheet: str | None) -> list[Record]:
    try:
        with path.expanduser().open("rb") as file:
            opening, size = file.read(8), file.seek(0, 2)
    except OSError as error:
        raise TaskFileError(f"it cannot be read ({error.strerror}).") from None
    if size > tables.MAX_FILE_BYTES:
        raise TaskFileError(f"it has {size:,} bytes, and the limit is {tables.MAX_FILE_BYTES:,}.")
    if opening.startswith(b"\xd0\xcf\x11\xe0"):
        raise TaskFileError("it is an old or password-protected workbook. Save it as a plain xlsx or CSV.")
    if opening.startswith(b"PK\x03\x04"):
        return _read_workbook(path.expanduser(), roles, sheet)
    text, suffix = tables.text_of(path.expanduser()), path.suffix.lower()
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(?:\[\s*)?\{\s*"', text):
        return tables.json_records(text)
    return records_of(list(tables.text_rows(text, _delimiter(text, suffix, roles))), roles)


def _read_workbook(path: Path, roles: Sequence[Role], sheet: str | None) -> list[Record]:
    sheets = tables.sheets(path)
    if sheet is None:
        named = {name: (find_header(rows, roles) or [0])[0] for name, rows in sheets.items()}
        best = [name for name, count in named.items() if count == max(named.values())]
        if len(best) > 1 and named[best[0]]:
            raise TaskFileError(f"several sheets hold tasks ({', '.join(best)}). Name one with sheet= or --sheet.")
        sheet = next(iter(best), "")
    if sheet not in sheets:
        raise TaskFileError(f"there is no sheet {sheet!r}. The sheets are: {', '.join(sheets)}.")
    return records_of(sheets[sheet], roles)


def _delimiter(text: str, suffix: str, roles: Sequence[Role]) -> str:
    """The one under which some row reads as the header. Counting characters would be fooled by the questions."""

    def merit(delimiter: str) -> tuple[int, int]:
        rows = []
        with suppress(TaskFileError):  # Under the right one, the error comes again when the file is read.
            for _, row in zip(range(100), tables.text_rows(text, delimiter), strict=False):
                rows.append(row)
        header = find_header(rows, roles)
        return (header[0], len(header[1][1])) if header else (0, len(rows[0][1]) if rows else 0)

    return max("\t,;|" if suffix in (".tsv", ".tab", ".txt") else ",;\t|", key=merit)
