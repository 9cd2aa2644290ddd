"""A file or a DataFrame as rows of text, each with a name for its place."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

from reasoning_cookbook.text_files import NOT_TEXT, read_text

MAX_FILE_BYTES = 100_000_000
MAX_CELL_CHARS = 1_000_000


class TaskFileError(ValueError):
    """A task file that cannot be read as it stands. The message says where, and why."""


@dataclass(frozen=True)
class Unreadable:
    """A cell with no one right reading. It is an error only in a column that is used."""

    why: str


_NESTED = Unreadable("is a list or an object, and not one piece of text")
Cell = str | Unreadable
Row = tuple[str, Sequence[Cell]]


def text_rows(text: str, delimiter: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARS))
    quoting: Any = csv.QUOTE_NONE if delimiter == "\t" and not _is_quoted_tsv(text) else csv.QUOTE_MINIMAL
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            # ="007" is how an export keeps a spreadsheet from reading text as a number.
            yield f"line {line}", [re.sub(r'\A="(.*)"\Z', r"\1", cell) for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        cause = f"a cell is over {MAX_CELL_CHARS:,} characters" if "limit" in str(error) else "a quote is out of place"
        raise TaskFileError(f"line {line}: {cause} ({error}).") from None


def _is_quoted_tsv(text: str) -> bool:
    """Tab-separated files are often written with no quoting, so that a cell may simply start with a quote."""
    try:
        return all(row is not None for row in csv.reader(io.StringIO(text), delimiter="\t", strict=True))
    except csv.Error:
        return False


def text_of(path: Path) -> str:
    try:
        return re.sub(r"\r+\n|\r", "\n", read_text(path)).replace("\ufeff", "").rstrip("\x1a")
    except ValueError:
        raise TaskFileError(f"it {NOT_TEXT}") from None


def json_records(text: str) -> list[tuple[str, dict[str, Cell]]]:
    """From a list of objects, objects one after another, a list inside an object, or an object of columns."""
    values = list(_json_values(text))
    if len(values) == 1:
        values = [(f"item {number}", item) for number, item in enumerate(_items(values[0][1]), 1)]
    for place, value in values:
        if not isinstance(value, dict):
            raise TaskFileError(f'{place}: expected an object, such as {{"question": ..., "answer": ...}}.')
    return [(place, {name: _json_cell(cell) for name, cell in value.items()}) for place, value in values]


def _json_values(text: str) -> Iterator[tuple[str, Any]]:
    # Numbers stay as they were typed.
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, object_pairs_hook=_object)
    start = end = 0
    line = 1
    while found := re.compile(r"\S").search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            where = line if error.pos >= len(text.rstrip()) or not text[start:].startswith("[") else error.lineno
            raise TaskFileError(f"line {where}: this is not JSON ({error.msg}).") from None
        except RecursionError:
            raise TaskFileError(f"line {line}: the JSON is nested too deeply.") from None
        yield f"line {line}", value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for name, value in pairs:
        merged[name] = value if merged.get(name, value) == value else Unreadable("is given twice")
    return merged


def _items(value: Any) -> list[Any]:
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    lists = {name: item for name, item in value.items() if isinstance(item, list) and item}
    of_objects = [name for name, items in lists.items() if all(isinstance(item, dict) for item in items)]
    if len(of_objects) > 1:
        raise TaskFileError(f"it holds several lists of tasks ({', '.join(of_objects)}). Save the one you want.")
    if of_objects:
        return lists[of_objects[0]]
    if value and all(isinstance(column, dict) for column in value.values()):  # pandas' default
        rows = dict.fromkeys(row for column in value.values() for row in column)
        return [{name: column.get(row) for name, column in value.items()} for row in rows]
    if len(lists) == len(value) and len(set(map(len, lists.values()))) == 1:
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    return [value]


def _json_cell(value: Any) -> Cell:
    if isinstance(value, list | dict):
        return _NESTED
    return json.dumps(value) if isinstance(value, bool) else "" if value is None else value


def sheets(path: Path) -> dict[str, list[Row]]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > 5 * MAX_FILE_BYTES:
                raise TaskFileError(f"it unpacks to more than {5 * MAX_FILE_BYTES:,} bytes.")
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
        return {sheet.title: _sheet_rows(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"}
    except TaskFileError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise TaskFileError(f"it is not a readable xlsx workbook ({error}).") from None


def _sheet_rows(sheet: Any) -> list[Row]:
    sheet.reset_dimensions()  # Some programs record a wrong size, which would hide rows.
    return [(f"row {number}", list(map(_sheet_cell, cells))) for number, cells in enumerate(sheet.iter_rows(), 1)]


def _sheet_cell(cell: Any) -> Cell:
    """What was typed, as far as the cell's number format tells."""
    value, shown_as = cell.value, cell.number_format or ""
    if cell.data_type == "e":
        return Unreadable(f"is the spreadsheet error {value}")
    if isinstance(value, date | time | timedelta):
        if isinstance(value, date) and shown_as.lower().replace("\\", "").startswith("yyyy-mm-dd"):
            return plain_text(value)
        return Unreadable(f"was stored as a date or time ({value}), as happens to 1/2. Format it as text and retype it")
    if isinstance(value, int | float) and not isinstance(value, bool):
        if shown_as.endswith("%"):
            return f"{plain_text(value * 100.0)}%"
        if re.fullmatch(r"00+", shown_as):
            return plain_text(value).zfill(len(shown_as))
    return plain_text(value)


def plain_text(value: Any) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return "" if value is None else str(value)


def frame_rows(frame: Any) -> list[Row]:
    """A missing value is blank. If pandas has read "NA" as one, the task's error says how to stop it."""
    import pandas as pd

    def cell(value: Any) -> Cell:
        if not pd.api.types.is_scalar(value):
            return _NESTED
        return "" if pd.isna(value) else plain_text(value)

    body = [(f"index {index}", list(map(cell, values))) for index, *values in frame.itertuples(name=None)]
    return [("the columns", list(map(str, frame.columns))), *body]
