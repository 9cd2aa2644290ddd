"""The showcased plan's timelines, recorded and computed, and their pictures."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from matplotlib.patches import Patch

from reasoning_cookbook.book.tasks.colony_service import remote_tools
from reasoning_cookbook.book.timelines import MODES, Scheduler, Timeline, at_speed, simulate_plan, time_plan
from reasoning_cookbook.captures.folders import find_capture
from reasoning_cookbook.captures.json_lines import JsonLines
from reasoning_cookbook.core import Run, Step
from reasoning_cookbook.model.source import Model
from reasoning_cookbook.plans import PlanError
from reasoning_cookbook.plans.steps import PlanStep, dependency_order
from reasoning_cookbook.views.canvas import BLUE, GREEN, GREY, Picture, new_figure
from reasoning_cookbook.views.markup import Html, table

DELAYS = (0.4, 2.0)
FIRST_TOKEN_SECONDS = 0.5  # assumed of a hosted model


def typical(runs: Sequence[Run]) -> Run:
    """The run that took the middle time. The first is seldom typical, since the server has yet to read its prompts."""
    return sorted(runs, key=lambda run: max((step.end for step in run.steps), default=0))[len(runs) // 2]


def recorded_timelines(capture: str | Path) -> list[Timeline]:
    return list(JsonLines(find_capture(capture) / "timelines.jsonl", Timeline).unread())


def timelines(showcase: Run, model: Model) -> list[Timeline]:
    """The showcased plan in each mode at each delay. Live, those that are missing are measured and saved."""
    file = JsonLines(model.capture.folder / "timelines.jsonl", Timeline)
    recorded = list(file.unread())
    wanted = {(delay, mode): None for delay in DELAYS for mode in MODES}
    missing = [key for key in wanted if key not in {(timeline.delay, timeline.mode) for timeline in recorded}]
    for delay, mode in missing if model.live and showcase.named("planner") else []:
        try:
            recorded.append(time_plan(showcase.named("planner")[0], remote_tools(delay), delay, mode))
        except PlanError:  # A plan that cannot run has no timeline.
            break
        file.append(recorded[-1])
    return recorded


def retime(planner: Step, delay: float, mode: str, scheduler: Scheduler) -> Timeline:
    """The captured plan on this machine's clock, with a scheduler of the reader's."""
    return time_plan(planner, remote_tools(delay), delay, mode, scheduler)


def joiner_seconds(showcase: Run) -> float:
    """How long the first round's joiner took."""
    return sum(call.end - call.start for call in showcase.named("joiner")[:1])


def hosted(showcase: Run, delay: float, tokens_a_second: float, workers: int = 8) -> tuple[list[Timeline], float]:
    """The run's first round in each mode, and its joiner's seconds, computed for a hosted model of this speed."""
    planners, joiners = showcase.named("planner"), showcase.named("joiner")
    if not joiners:  # The plan could not run.
        return [], 0.0
    planner, joiner = (at_speed(calls[0], FIRST_TOKEN_SECONDS, tokens_a_second) for calls in (planners, joiners))
    return [simulate_plan(planner, remote_tools(delay), delay, mode, workers) for mode in MODES], joiner.end


def hosted_loop(loop: Run, delay: float, tokens_a_second: float) -> float:
    """The seconds that a tool loop's run would take there: each of its calls and lookups, one after another."""
    calls = [at_speed(step, FIRST_TOKEN_SECONDS, tokens_a_second).end for step in loop.steps if step.kind == "model"]
    return sum(calls) + delay * (len(loop.named("population")) + len(loop.named("supplier")))


def plan_graph(plan: Sequence[PlanStep], source: str) -> Picture:
    """Steps in one column need nothing from each other."""
    depth: dict[str, int] = {}
    for step in dependency_order(plan):
        depth[step.name] = 1 + max((depth[name] for name in step.needs), default=-1)
    columns = [[step for step in plan if depth[step.name] == at] for at in range(max(depth.values(), default=0) + 1)]
    tallest = max(map(len, columns))
    figure, (panel,) = new_figure("The plan as a graph", source, height=1 + 0.62 * tallest)
    panel.set(xlim=(-0.5, len(columns) - 0.5), ylim=(tallest / 2, -tallest / 2))
    panel.axis("off")
    boxes = {}
    for x, column in enumerate(columns):
        for row, step in enumerate(column):
            label = textwrap.fill(f"{step.name}. {step.text}", max(80 // len(columns), 12))
            y = row - (len(column) - 1) / 2 - 0.5 * (x % 2 == 1 and len(column) < tallest - 1)  # Clear of long arrows.
            box = {
                "boxstyle": "round,pad=0.45",
                "facecolor": "white",
                "edgecolor": BLUE if step.tool.external else GREY,
            }
            boxes[step.name] = panel.text(x, y, label, ha="center", va="center", size=9, bbox=box, parse_math=False)
    for step in plan:
        for name in step.needs:
            arrow = {"arrowstyle": "->", "color": GREY, "shrinkA": 6, "shrinkB": 6}
            panel.annotate("", (0, 0.5), (1, 0.5), xycoords=boxes[step.name], textcoords=boxes[name], arrowprops=arrow)
    needs = "; ".join(f"{step.name} needs {', '.join(step.needs) or 'nothing'}" for step in plan)
    return Picture(figure, f"The plan as a graph: {needs}")


def timeline_chart(timelines: Sequence[Timeline], source: str, joiner_seconds: float = 0) -> Picture:
    """With `joiner_seconds`, each panel is a whole run. Without, it ends with the last tool."""
    title = "One plan, run three ways" + "".join(f", at {t.delay:g} s a lookup" for t in timelines[:1])
    rows = max((len(timeline.spans) for timeline in timelines), default=0) + (2 if joiner_seconds else 1)
    ends = [timeline.seconds + joiner_seconds for timeline in timelines]
    figure, panels = new_figure(title, source, len(timelines) or 1, 1.9 + 0.24 * rows, sharex=True, sharey=True)
    for panel, timeline, end in zip(panels, timelines, ends, strict=False):
        panel.barh(0, timeline.planner_seconds, 0.6, color=GREEN)
        for row, span in enumerate(timeline.spans, 1):
            # The edge keeps an instant step visible.
            panel.barh(row, span.end - span.start, 0.6, span.start, color=BLUE, edgecolor=BLUE, linewidth=1.2)
        panel.axvline(end, color=GREY, linestyle=":")
        panel.set_title(f"{timeline.mode}: {end:.1f} s", fontsize=10)
        panel.set(xlabel="seconds", ylim=(rows - 0.4, -0.6), xlim=(0, 1.05 * max(ends) or 1))
        labels = ["planner", *(f"{span.step}. {span.text.partition('(')[0]}" for span in timeline.spans)]
        if joiner_seconds:
            panel.barh(len(labels), joiner_seconds, 0.6, timeline.seconds, color=GREEN)
            labels.append("joiner")
        panel.set_yticks(range(len(labels)), labels)
    legend = [Patch(color=GREEN, label="model call"), Patch(color=BLUE, label="tool running")]
    figure.legend(handles=legend, loc="upper right", ncols=2, frameon=False, fontsize=9)
    data = ", ".join(f"{timeline.mode} {end:.1f} s" for timeline, end in zip(timelines, ends, strict=True))
    return Picture(figure, f"{title}: {data}")


def whole_run_table(timelines: Sequence[Timeline], joiner_seconds: float, source: str) -> Html:
    """The tool phase is the wait between the planner's last word and the joiner's call."""
    in_turn = {t.delay: t.seconds + joiner_seconds for t in timelines if t.mode == "sequential"}
    rows = [
        {
            "a lookup takes": f"{timeline.delay:g} s",
            "mode": timeline.mode,
            "planner": f"{timeline.planner_seconds:.1f} s",
            "tool phase": f"{timeline.wait_seconds:.2f} s",
            "joiner": f"{joiner_seconds:.1f} s",
            "whole run": f"{timeline.seconds + joiner_seconds:.1f} s",
            "speed-up": f"{in_turn[timeline.delay] / (timeline.seconds + joiner_seconds):.2f}×",
        }
        for timeline in timelines
    ]
    return table(rows, source)
