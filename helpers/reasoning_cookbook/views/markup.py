"""Small pieces of HTML. All text is escaped, and colours are see-through so that both themes work."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import TypeVar

from reasoning_cookbook.surrogates import without_surrogates

Item = TypeVar("Item")
RULE = "1px solid rgba(128,128,128,0.35)"
_UNFOLDED, _FIRST, _LAST = 24, 10, 5
_UNBROKEN_CHARS = 18


@dataclass(frozen=True, repr=False)
class Html:
    markup: str
    summary: str

    def _repr_html_(self) -> str:
        return self.markup

    def __repr__(self) -> str:
        return self.summary


def text(value: object) -> str:
    # MathJax would typeset whatever lies between two dollar signs, unless an element parts them.
    return escape(without_surrogates(str(value))).replace("$", "<span>$</span>")


def verbatim(value: str) -> str:
    shown = escape(without_surrogates(value))
    wrapping = "white-space:pre-wrap;word-break:normal;overflow-wrap:anywhere"
    return f'<pre style="{wrapping};margin:0;font-size:12px;line-height:1.45;background:none">{shown}</pre>'


def quiet(value: str) -> str:
    return f'<span style="opacity:0.7">{text(value)}</span>'


def shortened(value: str, width: int) -> str:
    """On one line, and cut at any character, since Japanese and Chinese have no spaces to cut at."""
    line = " ".join(value.split())
    return line if len(line) <= width else f"{line[: width - 3].rstrip()}..."


def folded(title: str, markup: str) -> str:
    return f"<details><summary>{quiet(title)}</summary>{markup}</details>"


def abridged(items: Sequence[Item], show: Callable[[Sequence[Item]], str], what: str) -> str:
    """All the items, with the middle of a long run of them folded away."""
    if len(items) <= _UNFOLDED:
        return show(items)
    first, middle, last = items[:_FIRST], items[_FIRST:-_LAST], items[-_LAST:]
    return show(first) + folded(f"{len(middle)} more {what}", show(middle)) + show(last)


def grid(rows: Iterable[Sequence[str]], caption: str, header: Sequence[str] = (), widths: Sequence[int] = ()) -> str:
    """A table of cells that are markup already. `widths` are percentages of the page."""
    head = "".join(f'<th style="text-align:left">{cell}</th>' for cell in header)
    sizes = [f";width:{width}%" for width in widths]
    body = "".join(
        f'<tr style="background:none;border-top:{RULE}">'
        + "".join(
            f'<td style="text-align:left;vertical-align:top{"".join(sizes[at : at + 1])}">{cell}</td>'
            for at, cell in enumerate(row)
        )
        + "</tr>"
        for row in rows
    )
    return (
        f'<div style="margin:4px 0">{caption}</div>'
        f'<table style="margin:0 0 8px 0;font-size:13px{";width:100%" if widths else ""}">'
        f"{f'<thead><tr>{head}</tr></thead>' if head else ''}<tbody>{body}</tbody></table>"
    )


def table(rows: Iterable[Mapping[str, object]], caption: str) -> Html:
    """Rows of plain values. The caption says whether they are captured, simulated or published."""
    rows = list(rows)
    header = list(rows[0]) if rows else []
    cells = [[str(row.get(column, "")) for column in header] for row in rows]
    markup = grid([list(map(_cell, row)) for row in cells], quiet(caption), [text(name) for name in header])
    return Html(markup, "\n".join([caption, *(" | ".join(row) for row in [header, *cells])]))


def _cell(value: str) -> str:
    return f'<span style="white-space:nowrap">{text(value)}</span>' if len(value) <= _UNBROKEN_CHARS else text(value)
