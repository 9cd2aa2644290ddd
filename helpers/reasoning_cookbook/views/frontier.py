"""Accuracy against cost, with the arms that nothing beats on both."""

import math
from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from reasoning_cookbook.evaluation.comparison import Comparison
from reasoning_cookbook.views.canvas import GREY, Picture, colours, literal, new_figure

_KEY = "dotted: the frontier"


def frontier_chart(comparison: Comparison, title: str = "Accuracy against cost", ceiling: str | None = None) -> Picture:
    """`ceiling` names an arm that nobody could run. It is drawn, and has no part in the frontier."""
    figure, (panel,) = new_figure(title, f"{_KEY}; {comparison.source}", height=3.6)
    real = Comparison({arm: comparison[arm] for arm in comparison.arms if arm != ceiling}) if ceiling else comparison
    described = _draw(panel, comparison, real.frontier, loc="center left", bbox_to_anchor=(1, 0.5))
    return Picture(figure, f"{title}: {described}")


def scoreboard_chart(families: Mapping[str, Comparison]) -> Picture:
    """A panel a family, all on one scale. If they ran on different models, each panel names its own."""
    title, rows = "Accuracy against cost, by family of tasks", math.ceil(len(families) / 2)
    sources = {comparison.source for comparison in families.values()}
    footer = f"{_KEY}; {min(sources)}" if len(sources) == 1 else _KEY
    figure, panels = new_figure(title, footer, 2, 3.2 * rows + 0.6, rows=rows)
    below = {"loc": "upper center", "bbox_to_anchor": (0.45, -0.27), "ncols": 2, "prop": {"size": 8}}
    below |= {"columnspacing": 0.6, "handletextpad": 0.1}
    described = []
    for panel, (family, comparison) in zip(panels, families.items(), strict=False):
        own_source = "" if len(sources) == 1 else f"\n{literal(comparison.source)}"
        heading = f"{family} ({comparison.rows[0]['runs']} tasks){own_source}"
        panel.set_title(heading, fontsize=10, fontweight="bold", loc="left")
        described.append(f"{family}: {_draw(panel, comparison, comparison.frontier, **below)}")
    lows, highs = zip(*(panel.get_xlim() for panel in panels[: len(families)]), strict=True)
    for at, panel in enumerate(panels):
        panel.set(xlim=(min(lows), max(highs)), visible=at < len(families))
        panel.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    return Picture(figure, "\n".join([title, *described]))


def _draw(panel: Axes, comparison: Comparison, unbeaten: list[str], **legend: Any) -> str:
    rows: Mapping[str, dict[str, float]] = {row["name"]: row for row in comparison.rows if row["graded"]}
    scale = 1000 if comparison.priced else 1
    cost = {arm: scale * comparison.cost(arm) / row["runs"] for arm, row in rows.items()}
    frontier, colour = [arm for arm in unbeaten if arm in rows], colours(list(rows))
    handles = []
    for index, (arm, row) in enumerate(rows.items()):
        panel.vlines(cost[arm], row["low"], row["high"], color=colour[arm], alpha=0.45)
        marker = "osD^vP*X"[index % 8]
        handles += panel.plot(cost[arm], row["accuracy"], marker, color=colour[arm], markersize=8, clip_on=False)
    # The line runs on to the dearest arm, or a frontier of one arm would not show.
    steps = [(cost[arm], rows[arm]["accuracy"]) for arm in frontier]
    steps += [(max(cost.values()), accuracy) for _, accuracy in steps[-1:]]
    panel.plot(*zip(*steps, strict=True), linestyle=":", drawstyle="steps-post", color=GREY, zorder=0)
    if rows and min(cost.values()) > 0:
        panel.set_xscale("log")
        panel.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        panel.xaxis.set_minor_formatter(NullFormatter())
        panel.set_xlim(min(cost.values()) / 1.6, max(cost.values()) * 1.6)
    panel.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    unit = "dollars for 1,000 runs" if comparison.priced else "tokens a run, in and out"
    panel.set(xlabel=unit, ylabel="right, with 95% interval", ylim=(-0.02, 1.02))
    panel.yaxis.set_major_formatter(PercentFormatter(1))
    panel.grid(alpha=0.25)
    panel.legend(handles, list(map(literal, rows)), frameon=False, fontsize=9, **legend)
    points = "; ".join(f"{arm} {row['accuracy']:.0%} at {cost[arm]:,.5g}" for arm, row in rows.items())
    return f"{points} ({unit}). On the frontier: {', '.join(frontier)}."
