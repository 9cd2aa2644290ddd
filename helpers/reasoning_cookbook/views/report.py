"""The tasks on which arms disagree, and a whole comparison as one HTML file."""

from itertools import combinations
from pathlib import Path
from textwrap import shorten

from reasoning_cookbook.core import Run, as_html
from reasoning_cookbook.evaluation.comparison import Comparison
from reasoning_cookbook.views.markup import Html, folded, grid, quiet, text
from reasoning_cookbook.views.scoreboard import score_table

_REPORTED_TASKS = 100
_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Which paradigm to use</title>
<style>
:root {{ color-scheme: light dark }}
body {{ font: 15px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }}
table {{ border-collapse: collapse }} td, th {{ padding: 4px 10px }} summary {{ cursor: pointer }}
</style></head>
<body><h1>Which paradigm to use</h1>{}</body></html>
"""


def disagreements(comparison: Comparison, first: str, second: str, limit: int = 20) -> Html:
    """Each task that just one of the two arms got right, folded, with the two traces side by side."""
    pairs = comparison.disagreements(first, second)
    only_first = sum(bool(run.correct) for run, _ in pairs)
    only_second = sum(bool(run.correct) for _, run in pairs)
    summary = (
        f"They disagree on {len(pairs)} tasks. Only {first} is right on {only_first}, only {second} on {only_second}."
    )
    more = f" The first {limit} are shown." * (len(pairs) > limit)
    items = [folded(_title(pair), grid([list(map(as_html, pair))], "", widths=[50, 50])) for pair in pairs[:limit]]
    return Html(f"<p>{text(summary + more)}</p>{''.join(items)}", summary)


def _title(runs: tuple[Run, ...]) -> str:
    right = ", ".join(run.paradigm for run in runs if run.correct) or "none"
    return f"{shorten(runs[0].task.question, 110, placeholder='...')} (right: {right})"


def write_report(comparison: Comparison, path: str | Path) -> None:
    """One HTML file with no scripts, which loads nothing from anywhere. It holds your questions and the replies."""
    from reasoning_cookbook.views.frontier import frontier_chart  # Importing matplotlib takes half a second.

    decision, *gaps = comparison.verdict.splitlines()
    parts = [
        f"<p><b>{text(decision)}</b></p>",
        *(f"<p>{text(line)}</p>" for line in gaps),
        score_table(comparison).markup,
    ]
    parts += [frontier_chart(comparison).as_img(), "<h2>Where the arms disagree</h2>"]
    split = {id(a) for pair in combinations(comparison.arms, 2) for a, _ in comparison.disagreements(*pair)}
    by_task = zip(*(comparison[arm] for arm in comparison.arms), strict=True)
    disputed = [runs for runs in by_task if any(id(run) in split for run in runs)]
    parts.append(f"<p>{quiet(f'{len(disputed)} tasks, of which {min(len(disputed), _REPORTED_TASKS)} are shown.')}</p>")
    for runs in disputed[:_REPORTED_TASKS]:
        rows = [list(map(as_html, runs[at : at + 2])) for at in range(0, len(runs), 2)]
        parts.append(folded(_title(runs), grid(rows, "", widths=[50, 50])))
    Path(path).write_text(_PAGE.format("\n".join(parts)), encoding="utf-8", errors="replace")
