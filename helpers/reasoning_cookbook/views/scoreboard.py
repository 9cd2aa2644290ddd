"""A comparison as a table."""

from typing import Any

from reasoning_cookbook.core import as_html
from reasoning_cookbook.evaluation.comparison import Comparison
from reasoning_cookbook.views.markup import Html, table


def score_rows(comparison: Comparison, full: bool) -> list[dict[str, str]]:
    """`full` adds latency, and what each right answer beyond the cheapest arm's cost."""
    parts = [_shown, *[_dollars] * comparison.priced, *[_more] * full, _outcomes]
    return [{column: cell for part in parts for column, cell in part(row).items()} for row in comparison.rows]


def _shown(row: dict[str, Any]) -> dict[str, str]:
    runs = max(row["runs"], 1)
    accuracy = "{accuracy:.0%} ({low:.0%} to {high:.0%})".format(**row) if row["graded"] else "not graded"
    return {
        "arm": row["name"],
        "right": f"{row['correct']} of {row['graded']}",
        "accuracy (95% interval)": accuracy,
        "calls a run": f"{row['calls'] / runs:.1f}",
        "tokens in": f"{row['input_tokens'] / runs:,.0f}",
        "tokens out": f"{row['output_tokens'] / runs:,.0f}",
    }


def _dollars(row: dict[str, Any]) -> dict[str, str]:
    return {"dollars a run": f"{row['cost_usd'] / max(row['runs'], 1):.5f}"}


def _more(row: dict[str, Any]) -> dict[str, str]:
    dollars, tokens = row.get("usd_per_extra_correct"), row.get("tokens_per_extra_correct")
    extra = f"${dollars:.5f}" if dollars is not None else f"{tokens:,.0f} tokens" if tokens is not None else "-"
    return {"median latency": f"{row['median_seconds'] or 0:.1f} s", "an extra right answer": extra}


def _outcomes(row: dict[str, Any]) -> dict[str, str]:
    return {"outcomes": ", ".join(f"{count} {outcome}" for outcome, count in row["outcomes"].items())}


def caption(comparison: Comparison, full: bool = True) -> str:
    extra = "; an extra right answer is one beyond the cheapest arm's" if full else ""
    if (judged := comparison.judge_usage).calls:
        bill = f"${judged.cost_usd:.4f}" if judged.cost_usd is not None else f"{judged.tokens:,} tokens"
        extra += f"; the judge's {judged.calls:,} call{'s' * (judged.calls != 1)} took {bill}, in no arm's cost"
    return f"{comparison.source}; tokens are means a run{extra}"


def score_table(comparison: Comparison, full: bool = True) -> Html:
    return table(score_rows(comparison, full), caption(comparison, full))


@as_html.register
def _scoreboard(comparison: Comparison) -> str:
    # A local server's latency is mostly that of the other runs which shared it.
    return score_table(comparison, full=comparison.priced).markup


def as_plain_text(comparison: Comparison, full: bool = True) -> str:
    rows = score_rows(comparison, full)
    cells = [list(rows[0]), *(list(map(printable, row.values())) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in cells)


def printable(text: str) -> str:
    """Without the control characters that would steer a terminal."""
    return "".join(character if character.isprintable() or character == "\n" else " " for character in text)
