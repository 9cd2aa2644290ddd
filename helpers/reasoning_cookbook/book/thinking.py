"""What a model thought, what more thinking bought, and where it was spent."""

import json
import re
from collections.abc import Mapping, Sequence

from matplotlib.ticker import StrMethodFormatter

from reasoning_cookbook.backends.servers import OUT_OF_THINKING
from reasoning_cookbook.core import Run, Step
from reasoning_cookbook.evaluation.comparison import Comparison
from reasoning_cookbook.model.messages import Reply
from reasoning_cookbook.views.canvas import Picture, colours, literal, new_figure, rule_in_percent
from reasoning_cookbook.views.markup import RULE, Html, element, joined, quiet, table, verbatim
from reasoning_cookbook.views.trace import heading_of, result_of

THINKING_PLACES = ("before the first tool call", "between tool calls", "after the last")


def thoughts_of(run: Run) -> list[str]:
    """The text of each thinking block that has any. Claude's is a summary."""
    blocks = [block for step in run.steps for block in step.blocks if block["type"] == "thinking"]
    return [block["thinking"].strip() for block in blocks if block["thinking"].strip()]


def was_cut_short(run: Run) -> bool:
    """Whether our local server ended a thought at its budget. Adaptive thinking has none."""
    return any(thought.endswith(OUT_OF_THINKING.strip()) for thought in thoughts_of(run))


def left_a_thought_open(run: Run) -> bool:
    """Whether some reply held nothing but thinking."""
    return any(Reply(step.blocks).lone_thought for step in run.steps)


def thinking_by_place(runs: Sequence[Run]) -> dict[str, int] | None:
    """Thinking tokens by where they fell, or None if some were not counted. With no tool call, all are after."""
    totals = dict.fromkeys(THINKING_PLACES, 0)
    for run in runs:
        tool_calls = [at for at, step in enumerate(run.steps) if step.kind == "tool"]
        for at, step in enumerate(run.steps):
            if (tokens := _thinking_tokens(step)) is None:
                return None
            place = 2 if not tool_calls or at > tool_calls[-1] else 0 if at < tool_calls[0] else 1
            totals[THINKING_PLACES[place]] += tokens
    return totals


def _thinking_tokens(step: Step) -> int | None:
    """From `usage`, and never from Claude's summary, which is signed, and shorter than what was billed.

    Our local server gives no count, but shows the whole thought. That gets its share of the reply, by characters.
    """
    thoughts = [block for block in step.blocks if block["type"] in ("thinking", "redacted_thinking")]
    if step.usage.thinking_tokens is not None or not thoughts:
        return step.usage.thinking_tokens or 0
    if any(block.get("signature") != "" for block in thoughts):
        return None
    thought = sum(len(block["thinking"]) for block in thoughts)
    calls = [{"name": block["name"], "arguments": block["input"]} for block in step.blocks if "input" in block]
    said = len(step.output) + sum(len(json.dumps(call)) for call in calls)
    return round(step.usage.output_tokens * thought / max(thought + said, 1))


def thoughts(run: Run, highlight: str | None = None) -> Html:
    """A run's thinking and reply, laid out to be read. Sentences that match the pattern `highlight` stand out."""
    thinking = "\n\n".join(thoughts_of(run)) or "(no thinking to show)"
    sentences = []
    for sentence in re.split(r"(?<=[.?!])(?=\s)", thinking):
        stands_out = highlight and re.search(highlight, sentence, re.IGNORECASE)
        sentences.append(element("mark", sentence) if stands_out else sentence)
    style = f"white-space:pre-wrap;overflow-wrap:anywhere;margin:8px 0;padding-left:12px;border-left:{RULE}"
    reply = element("div", quiet("Its reply"), verbatim(run.reply or "(none)"))
    markup = joined([element("div", heading_of(run)), element("div", *sentences, style=style), reply, result_of(run)])
    return Html(markup, f"{run.task.question}\n\n{thinking}\n\n{run.reply}\n\n{run!r}")


def where_thinking_fell(comparison: Comparison) -> Html:
    rows: list[dict[str, str]] = []
    for arm in comparison.arms:
        if (by_place := thinking_by_place(comparison[arm])) is None:
            rows.append({"arm": arm} | dict.fromkeys(["thinking tokens a run", *THINKING_PLACES], "unknown"))
        elif total := sum(by_place.values()):
            shares = {place: f"{tokens / total:.0%}" for place, tokens in by_place.items()}
            rows.append({"arm": arm, "thinking tokens a run": f"{total / len(comparison[arm]):,.0f}"} | shares)
    return table(rows or [{"arm": "none thought"}], comparison.source)


def accuracy_by_output(ways: Mapping[str, Comparison]) -> Picture:
    """A line for each way of spending tokens, through the arms of its comparison."""
    first, colour = next(iter(ways.values())), colours(list(ways))
    title = f"Accuracy against tokens written, on {first.rows[0]['runs']} tasks"
    figure, (panel,) = new_figure(title, first.source, height=4)
    described = []
    for index, (way, comparison) in enumerate(ways.items()):
        rows = comparison.table.assign(written=lambda table: table.output_tokens / table.runs).sort_values("written")
        panel.vlines(rows.written, rows.low, rows.high, color=colour[way], alpha=0.25)
        panel.plot(rows.written, rows.accuracy, marker="os"[index % 2], color=colour[way], label=literal(way))
        # The lines may cross, so one's labels go below its points, and the next one's above.
        offset = (4, 12 if index % 2 else -14)
        for row in rows.itertuples():
            level = str(row.Index).removeprefix(way).strip(" ()")
            point = (row.written, row.accuracy)
            panel.annotate(literal(level), point, offset, textcoords="offset points", color=colour[way], fontsize=8)
            described.append(f"{row.Index} {row.correct} right at {row.written:,.0f}")
    panel.margins(x=0.12)
    panel.set(xlabel="output tokens a run, thinking included", ylabel="right, with 95% interval")
    panel.set(xlim=(0, None), ylim=(0, 1.02))
    panel.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    rule_in_percent(panel)
    panel.legend(frameon=False, loc="upper left", fontsize=9)
    return Picture(figure, f"{title}: {'; '.join(described)}")
