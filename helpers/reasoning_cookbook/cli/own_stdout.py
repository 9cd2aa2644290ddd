"""Keeps standard output for the command's result, whatever a reader's code or its child processes print."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout

import typer

_STDOUT, _STDERR = 1, 2


@contextmanager
def stdout_kept() -> Iterator[Callable[[str], None]]:
    """Sends everything to standard error, and gives the one function that still prints to standard output."""
    encoding = sys.stdout.encoding
    sys.stdout.flush()
    kept = os.dup(_STDOUT)  # A child process does not inherit this copy.
    os.dup2(_STDERR, _STDOUT)
    if sys.stdout is sys.__stdout__:
        # The process ends with the command. A tool that timed out may print until then, so nothing is put back.
        with (
            os.fdopen(kept, "w", encoding=encoding, errors="backslashreplace") as real,
            redirect_stdout(sys.stderr),
        ):
            yield lambda text: print(text, file=real, flush=True)
        return
    results: list[str] = []
    try:
        with redirect_stdout(sys.stderr):
            yield results.append
    finally:
        os.dup2(kept, _STDOUT)
        os.close(kept)
        for text in results:
            typer.echo(text)
