"""A run, step by step, and several runs side by side."""

from collections.abc import Mapping
from typing import Any

from reasoning_cookbook.core import Run, Step, as_html
from reasoning_cookbook.tools.calling import as_text
from reasoning_cookbook.views.markup import Html, folded, grid, quiet, text, verbatim

_TINTS = {"right": "0,158,115", "wrong": "213,94,0", "not graded": "128,128,128"}


@as_html.register
def _trace(run: Run) -> str:
    caption = f"<b>{text(run.paradigm)}</b> {quiet(f'({run.source})')}{verbatim(run.task.question)}"
    return grid(map(_step_row, run.steps), caption, widths=[18, 82]) + _result(run)


def side_by_side(runs: Mapping[str, Run]) -> Html:
    """Each run's replies in a column of its own."""
    first = next(iter(runs.values()))
    replies = [
        "".join(quiet(step.name) + _reply(step) for step in run.steps if step.kind == "model") for run in runs.values()
    ]
    rows = [[_result(run) for run in runs.values()], replies]
    markup = grid(rows, quiet(first.source), [text(name) for name in runs], [100 // len(runs)] * len(runs))
    return Html(markup, "\n".join(map(repr, runs.values())))


def prompts_side_by_side(runs: Mapping[str, Run]) -> Html:
    """Each run's first request, in full."""
    requests = [next((step.input for step in run.steps if step.kind == "model"), {}) for run in runs.values()]
    columns = [_prompt(request) for request in requests]
    markup = grid([columns], quiet("the first request"), [text(name) for name in runs], [100 // len(runs)] * len(runs))
    return Html(markup, f"The first requests of: {', '.join(runs)}")


def _prompt(request: Mapping[str, Any]) -> str:
    system = [{"role": "system", "content": request["system"]}] if "system" in request else []
    turns = system + request.get("messages", [])
    return "".join(quiet(turn["role"]) + verbatim(as_text(turn["content"])) for turn in turns)


def _step_row(step: Step) -> list[str]:
    label = f"<b>{text(step.name)}</b>"
    if step.kind in ("check", "note"):
        return [label, text(step.output)]
    if step.kind == "tool":
        arguments = ", ".join(map(as_text, step.input.values()))
        return [quiet("tool"), verbatim(f"{step.name}({arguments}) → {'Error: ' if step.error else ''}{step.output}")]
    turns = step.input["messages"]
    prompt = folded(f"last prompt turn, of {len(turns)}", verbatim(as_text(turns[-1]["content"])))
    label += "<br>" + quiet(f"{step.usage.input_tokens:,} in, {step.usage.output_tokens:,} out")
    return [label, prompt + _reply(step) + (f"<b>[{text(step.error)}]</b>" if step.error else "")]


def _reply(step: Step) -> str:
    parts = []
    for block in step.blocks:
        if block["type"] == "text":
            parts.append(verbatim(block["text"]))
        elif block["type"] == "tool_use":
            parts.append(verbatim(f"[tool_use] {block['name']} {as_text(block['input'])}"))
        elif block["type"] in ("thinking", "redacted_thinking"):
            count = "an unknown number of" if step.usage.thinking_tokens is None else f"{step.usage.thinking_tokens:,}"
            parts.append(
                folded(f"summary of {count} thinking tokens", verbatim(block.get("thinking") or "(not shown)"))
            )
    return "".join(parts)


def _result(run: Run) -> str:
    mark = "not graded" if run.correct is None else "right" if run.correct else "wrong"
    extracted = "No answer" if run.answer is None else f"Extracted <b>{text(run.answer)}</b>"
    gold = f" (gold: {text(run.task.answer)})" if mark == "wrong" and run.task.answer is not None else ""
    usage = run.usage
    price = "no price" if usage.cost_usd is None else f"${usage.cost_usd:.5f}"
    bill = f"{usage.calls} call{'s' * (usage.calls != 1)}, {usage.tokens:,} tokens, {price}."
    return (
        f'<div style="padding:6px 8px;background-color:rgba({_TINTS[mark]},0.16)">{extracted}: {mark}{gold}. '
        f"{quiet(f'Outcome: {run.outcome}. {run.detail} {bill}')}</div>"
    )
