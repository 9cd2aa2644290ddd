"""The options that say how to read a task file, and the command `tasks`, which shows what was read."""

import json
from pathlib import Path
from typing import Annotated

import typer

from reasoning_cookbook.cli.options import option
from reasoning_cookbook.core import Example, Move
from reasoning_cookbook.tasks.files import load_tasks

Column = Annotated[str | None, option("Your tasks", "NAME", "The column, if it has none of the usual names.")]
Sheet = Annotated[str | None, option("Your tasks", "NAME", "The workbook's sheet, if several hold tasks.")]
CheckerName = Annotated[str | None, option("Your code", "FILE.py:NAME", "(question, reply): whether to accept.")]
GraderName = Annotated[str | None, option("Your code", "FILE.py:NAME", "(reply, answer): whether it is right.")]


def tasks(file: Path, question_column: Column = None, answer_column: Column = None, sheet: Sheet = None) -> None:
    """Show what is read from a task file, as JSON Lines."""
    for task in load_tasks(file, question=question_column, answer=answer_column, sheet=sheet):
        typer.echo(json.dumps({"question": task.question, "answer": task.answer}))


def load_examples(file: Path) -> list[Example]:
    examples = []
    for task in load_tasks(file):
        working = next((text for name, text in task.tags.items() if name.strip().casefold() == "working"), "")
        examples.append(Example(task.question, str(task.answer), [Move(line) for line in working.splitlines()]))
    return examples
