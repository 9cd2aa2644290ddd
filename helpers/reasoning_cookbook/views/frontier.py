"""Accuracy against cost, with the arms that nothing beats on both."""

import math
from collections.abc import Mapping
from itertools import pairwise

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, PercentFormatter

from reasoning_cookbook.evaluation.comparison import Comparison
from reasoning_cookbook.views.canvas import GREY, Picture, colours, literal, new_figure, rule_in_logs
from reasoning_cookbook.views.labels import MARKER_SIZE, Labels, Point
from reasoning_cookbook.views.markup import shortened
from reasoning_cookbook.views.scoreboard import axis_label, tasks_shown

_KEY = "dotted: the frontier"
_LONGEST_NAME = 80


def frontier_chart(comparison: Comparison, title: str = "Accuracy against cost", ceiling: str | None = None) -> Picture:
    """`ceiling` names an arm that nobody could run. It is drawn, and has no part in the frontier."""
    figure, (panel,) = new_figure(title, f"{_KEY}; {comparison.source}", height=_height(comparison) + 0.8)
    real = comparison.only(*(arm for arm in comparison.arms if arm != ceiling)) if ceiling else comparison
    return Picture(figure, f"{title}: {_draw(panel, comparison, real.frontier)}")


def scoreboard_chart(families: Mapping[str, Comparison]) -> Picture:
    """A panel a family, all on one scale. If they ran on different models, each panel names its own."""
    title = "Accuracy against cost, by family of tasks"
    sources = {comparison.source for comparison in families.values()}
    footer = f"{_KEY}; {min(sources)}" if len(sources) == 1 else _KEY
    height, rows = max(map(_height, families.values())), math.ceil(len(families) / 2)
    figure, panels = new_figure(title, footer, panels=2, height=rows * height + 0.4, rows=rows)
    if len(families) % 2:
        panels.pop().remove()
    described = []
    for panel, (family, comparison) in zip(panels, families.items(), strict=True):
        own_source = "" if len(sources) == 1 else f"; {literal(comparison.source)}"
        heading = f"{family} ({tasks_shown(comparison)}{own_source})"
        panel.set_title(heading, fontsize=10, fontweight="bold", loc="left")
        described.append(f"{family}: {_draw(panel, comparison, comparison.frontier)}")
    lows, highs = zip(*(panel.get_xlim() for panel in panels), strict=True)
    for at, panel in enumerate(panels):
        panel.set_xlim(min(lows), max(highs))
        panel.xaxis.set_major_locator(LogLocator(subs=(1, 3)))  # There is half the room for them.
        if at % 2:
            panel.set_ylabel("")
    return Picture(figure, "\n".join([title, *described]))


def _height(comparison: Comparison) -> float:
    """In inches: enough for every name to have a line of its own."""
    return max(2.7, 0.8 + 0.27 * len(comparison.arms))


def _draw(panel: Axes, comparison: Comparison, unbeaten: list[str]) -> str:
    graded: Mapping[str, dict[str, float]] = {row["name"]: row for row in comparison.rows if row["graded"]}
    rows = {arm: row for arm, row in graded.items() if arm not in comparison.unmetered_arms}
    scale = 1000 if comparison.priced else 1
    cost = {arm: scale * comparison.cost_per_run(arm) for arm in rows}
    frontier, colour = [arm for arm in unbeaten if arm in rows], colours(list(graded))
    labelled = []
    for arm, row in rows.items():
        panel.vlines(cost[arm], row["low"], row["high"], color=colour[arm], alpha=0.45)
        panel.plot(cost[arm], row["score"], "o", color=colour[arm], mec="white", ms=MARKER_SIZE, clip_on=False)
        name = shortened(arm, _LONGEST_NAME)
        if dropped_after := row.get("dropped_after"):
            name += f" (dropped after {dropped_after:,})"
        labelled.append(Point(name, colour[arm], cost[arm], row["score"], row["low"], row["high"]))
    # The line runs on to the dearest arm, or a frontier of one arm would not show.
    steps = [(cost[arm], rows[arm]["score"]) for arm in frontier]
    steps += [(max(cost.values()), score) for _, score in steps[-1:]]
    corners = [corner for (x, y), (next_x, _) in pairwise(steps) for corner in ((x, y), (next_x, y))]
    panel.plot(*zip(*corners, strict=True), linestyle=":", color=GREY, zorder=0)
    panel.add_artist(Labels(panel, labelled, corners))
    unknown = {arm: row["score"] for arm, row in graded.items() if arm not in rows}
    for arm, score in unknown.items():  # It could be anywhere along this line.
        name = f"{literal(shortened(arm, _LONGEST_NAME))} (cost unknown)"
        panel.axhline(score, color=colour[arm], linestyle="--", linewidth=1, label=name)
    if unknown:
        panel.legend(fontsize=9, frameon=False)
    if rows and min(cost.values()) > 0:
        rule_in_logs(panel)
        panel.set_xlim(min(cost.values()) / 1.6, max(cost.values()) * 1.6)
    unit = "dollars for 1,000 runs" if comparison.priced else "tokens a run, in and out"
    panel.set(xlabel=unit, ylabel=axis_label(comparison), ylim=(-0.02, 1.02))
    panel.yaxis.set_major_formatter(PercentFormatter(1))
    panel.grid(alpha=0.25)
    points = [f"{arm} {row['score']:.0%} at {cost[arm]:,.5g}" for arm, row in rows.items()]
    points += [f"{arm} {score:.0%} at an unknown cost" for arm, score in unknown.items()]
    return f"{'; '.join(points)} ({unit}). On the frontier: {', '.join(frontier) or 'no arm'}."
