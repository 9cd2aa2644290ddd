"""What the charts share: colours, a figure's frame, and the picture that a notebook shows."""

import base64
import io
import re
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter
from PIL import Image

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#777777",
)
# From Paul Tol's muted scheme, which was made with the same aim.
INDIGO, WINE, SAND = "#332288", "#882255", "#C9B458"
FOREST, VIOLET, OLIVE = "#117733", "#AA4499", "#999933"
# Chosen to stay apart, for such readers, from the colours that share a chart with them.
BROWN, CHARCOAL, LAVENDER, TEAL = "#6B3D08", "#222222", "#B9AEEA", "#14C0D0"
# A hue is one paradigm's, under each name that it goes by. Controls are grey, sand or charcoal.
_NAMES = {
    SKY: ["chain-of-thought", "few_shot_cot"],
    INDIGO: ["self-consistency", "vote of 5", "vote of 9"],
    ORANGE: ["Plan-and-Solve", "PS+"],
    RED: ["ReAct"],
    BLUE: ["ReWOO"],
    GREEN: ["LLM Compiler"],
    LAVENDER: ["plan-and-execute"],
    PURPLE: ["Reflexion"],
    TEAL: ["Self-Refine"],
    FOREST: ["Tree of Thoughts"],
    WINE: ["LATS"],
    VIOLET: ["thinking"],
    OLIVE: ["code as action", "PAL"],
    BROWN: ["router", "keyword router", "fitted router", "cascade"],
    GREY: ["direct", "few_shot_direct", "no tools", "first draft", "random values", "thinking off", "one call"],
    SAND: ["act-only", "redrafting", "best of k", "best of 3", "best_of", "blind retry", "retry"],
    CHARCOAL: ["last attempt", "test output alone", "per-task best", "plain loop", "native calls", "tool_loop"],
}
_DPI = 144
_SHOWN_DPI = 96


def _plain(arm: str) -> str:
    return re.sub(r"[-_]", " ", arm.partition(" (")[0].casefold())


def colours(arms: list[str]) -> dict[str, str]:
    """A paradigm keeps its colour in every chart. A reader's own arms take the ones left, the controls' first."""
    by_name = {_plain(name): colour for colour, names in _NAMES.items() for name in names}
    known = {arm: by_name.get(_plain(arm)) for arm in arms}
    spare = cycle([colour for colour in reversed(_NAMES) if colour not in known.values()] or [GREY])
    return {arm: colour or next(spare) for arm, colour in known.items()}


@dataclass(frozen=True, repr=False)
class Picture:
    """A figure, and its data in words for screen readers and for nbval, which cannot see images."""

    figure: Figure
    description: str

    def _repr_png_(self) -> tuple[bytes, dict[str, Any]]:
        drawn, image = io.BytesIO(), io.BytesIO()
        self.figure.savefig(drawn, format="png", dpi=_DPI, facecolor="white")
        # A palette makes a chart a third of the size, and notebooks are mostly charts.
        Image.open(drawn).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(image, format="png")
        return image.getvalue(), {"width": round(self.figure.get_figwidth() * _SHOWN_DPI)}

    def as_img(self) -> Markup:
        image, size = self._repr_png_()
        source = f"data:image/png;base64,{base64.b64encode(image).decode()}"
        tag = Markup('<img src="{}" width="{}" style="max-width:100%" alt="{}">')
        return tag.format(source, size["width"], self.description)

    def __repr__(self) -> str:
        return self.description


def literal(text: str) -> str:
    """A reader's text as a label: matplotlib would read what lies between two dollar signs as mathematics."""
    return text.replace("$", r"\$")


def new_figure(
    title: str, source: str, panels: int = 1, height: float = 3.3, rows: int = 1, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """`source` says whether the data is captured, simulated or published."""
    figure = Figure(figsize=(8, height))
    figure.set_layout_engine("constrained", h_pad=0.08, w_pad=0.08)
    figure.suptitle(title, x=0.01, ha="left", fontsize=11, fontweight="bold")
    figure.supxlabel(literal(source), x=0.99, ha="right", fontsize=8, color="#555555")
    axes = list(figure.subplots(rows, panels, squeeze=False, **shared).flat)
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.tick_params(labelsize=9)
        panel.set_axisbelow(True)
    return figure, axes


def rule_in_percent(panel: Axes) -> None:
    """For a panel whose heights are shares of 1."""
    panel.yaxis.set_major_formatter(PercentFormatter(1))
    panel.grid(axis="y", alpha=0.25)


def rule_in_logs(panel: Axes) -> None:
    """For a panel whose costs run from left to right, on a log scale."""
    panel.set_xscale("log")
    panel.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    panel.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    panel.xaxis.set_minor_formatter(NullFormatter())


def legend_beside(panel: Axes) -> None:
    panel.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5), fontsize=9)
