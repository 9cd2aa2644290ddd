"""Small pieces of HTML. All text is escaped, and colours are see-through so that both themes work."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape

RULE = "1px solid rgba(128,128,128,0.35)"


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
    return escape(str(value)).replace("$", "<span>$</span>")


def verbatim(value: str) -> str:
    style = "white-space:pre-wrap;overflow-wrap:anywhere;margin:0;font-size:12px;line-height:1.45;background:none"
    return f'<pre style="{style}">{escape(value)}</pre>'


def quiet(value: str) -> str:
    return f'<span style="opacity:0.7">{text(value)}</span>'


def folded(title: str, markup: str) -> str:
    return f"<details><summary>{quiet(title)}</summary>{markup}</details>"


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
    markup = grid([[text(cell) for cell in row] for row in cells], quiet(caption), [text(name) for name in header])
    return Html(markup, "\n".join([caption, *(" | ".join(row) for row in [header, *cells])]))
