"""Ranked search over a folder of text files."""

import difflib
import re
import sqlite3
import textwrap
import threading
from collections.abc import Iterator
from pathlib import Path

from reasoning_cookbook.core import Tool
from reasoning_cookbook.text_files import read_text
from reasoning_cookbook.tools.definition import tool

SUFFIXES = (".txt", ".md", ".rst")
PASSAGE_CHARS = 1_000
_MAX_QUERY_WORDS = 64


def folder_search(folder: str | Path, results: int = 3) -> Tool:
    """A `search` tool over the .txt, .md and .rst files in `folder` and below it, ranked by BM25.

    The files are read now. What the tool returns goes to the model, and into the capture.
    """
    if results < 1:
        raise ValueError(f"results must be at least 1, not {results}.")
    index, lock = sqlite3.connect(":memory:", check_same_thread=False), threading.Lock()
    index.execute("CREATE VIRTUAL TABLE passages USING fts5(file, passage, tokenize='porter unicode61')")
    passages = list(_passages(Path(folder).expanduser()))
    index.executemany("INSERT INTO passages VALUES (?, ?)", passages)
    vocabulary = {word for _, passage in passages for word in re.findall(r"\w+", passage.casefold())}

    @tool(external=True)
    def search(words: str) -> str:
        """The passages of the documents that best match the words."""
        terms = re.findall(r"\w+", words.casefold())[:_MAX_QUERY_WORDS]
        query = " OR ".join(f'"{term}"' for term in terms) or '""'  # Quoted, so that no word is an operator.
        with lock:
            found = index.execute(
                "SELECT file, passage FROM passages WHERE passages MATCH ? ORDER BY rank, rowid LIMIT ?",
                (query, results),
            ).fetchall()
        if found:
            return "\n\n".join(f"[{file}] {passage}" for file, passage in found)
        near = [match for term in terms for match in difflib.get_close_matches(term, vocabulary, n=1, cutoff=0.75)]
        return "Nothing found." + (f" Similar: {', '.join(near)}." if near else "")

    return search


def _passages(folder: Path) -> Iterator[tuple[str, str]]:
    """Each file's paragraphs. A heading stays with the paragraph below it, and a long paragraph is split."""
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder.")
    files = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    files = [f for f in files if f.suffix.lower() in SUFFIXES and not any(part.startswith(".") for part in f.parts)]
    if not files:
        raise ValueError(f"{folder} holds no file that ends in {', '.join(SUFFIXES)}.")
    for file in files:
        text = "\n".join(read_text(folder / file).splitlines())
        for paragraph in re.split(r"\n\s*\n", re.sub(r"^#+ +(.*)\s+", r"\1: ", text, flags=re.MULTILINE)):
            for passage in textwrap.wrap(paragraph, PASSAGE_CHARS):
                yield file.as_posix(), passage
