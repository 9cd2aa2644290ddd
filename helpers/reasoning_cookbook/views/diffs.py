"""Each revision of a draft, as what was struck out and what was put in."""

import difflib
import re

from reasoning_cookbook.core import Run
from reasoning_cookbook.evaluation.runner import is_right
from reasoning_cookbook.views.markup import Html, grid, quiet, text, verbatim
from reasoning_cookbook.views.trace import MARKS

_STRUCK = '<del style="background-color:rgba(213,94,0,0.25)">{}</del>'
_ADDED = '<ins style="background-color:rgba(0,158,115,0.25)">{}</ins>'


def word_diff(before: str, after: str) -> str:
    old, new = (re.findall(r"\s*\S+", each) for each in (before, after))
    pieces = []
    for change, old_from, old_to, new_from, new_to in difflib.SequenceMatcher(None, old, new).get_opcodes():
        struck, added = text("".join(old[old_from:old_to])), text("".join(new[new_from:new_to]))
        pieces.append(
            added if change == "equal" else _STRUCK.format(struck) * bool(struck) + _ADDED.format(added) * bool(added)
        )
    return f'<div style="white-space:pre-wrap;overflow-wrap:anywhere">{"".join(pieces)}</div>'


def revisions(run: Run) -> Html:
    """The grades in the margin are for the reader. The model never sees them."""
    rows, marks, previous = [], [], None
    for step in [step for step in run.steps if step.kind == "model"]:
        if step.name == "critic":
            rows.append([quiet("critic"), verbatim(step.output)])
        else:
            marks.append(MARKS[is_right(step.output, run.task)])
            rows.append(
                [f"<b>{text(step.name)}</b><br>{quiet(marks[-1])}", word_diff(previous or step.output, step.output)]
            )
            previous = step.output
    caption = quiet(run.source) + verbatim(run.task.question)
    return Html(grid(rows, caption, widths=[14, 86]), f"Drafts: {', '.join(marks)}")
