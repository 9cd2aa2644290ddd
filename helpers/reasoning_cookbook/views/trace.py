"""A run, step by step, and several runs side by side."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from reasoning_cookbook.core import Run, Step, as_html
from reasoning_cookbook.evaluation.bill import Bill
from reasoning_cookbook.tools.calling import as_text
from reasoning_cookbook.views.markup import Html, abridged, folded, grid, quiet, text, verbatim

MARKS = {True: "right", False: "wrong", None: "not graded"}
_TINTS = {"right": "0,158,115", "wrong": "213,94,0", "not graded": "128,128,128"}


@as_html.register
def _trace(run: Run) -> str:
    caption = f"<b>{text(run.paradigm)}</b> {quiet(f'({run.source})')}{verbatim(run.task.question)}"
    steps = abridged(run.steps, lambda steps: grid(map(step_row, steps), "", widths=[18, 82]), "steps")
    return f"<div>{caption}</div>{steps}{result_of(run)}"


def side_by_side(runs: Mapping[str, Run]) -> Html:
    """Each run's replies and tool results in a column of its own."""
    first = next(iter(runs.values()))
    replies = ["".join(map(_in_column, run.steps)) for run in runs.values()]
    rows = [[result_of(run) for run in runs.values()], replies]
    markup = grid(rows, quiet(first.source), [text(name) for name in runs], [100 // len(runs)] * len(runs))
    return Html(markup, "\n".join(map(repr, runs.values())))


def _in_column(step: Step) -> str:
    if step.kind == "model":
        return quiet(step.name) + reply_of(step)
    return f'<div style="border-left:3px solid rgba(128,128,128,0.5);padding-left:6px">{step_row(step)[1]}</div>'


def prompts_side_by_side(runs: Mapping[str, Run]) -> Html:
    """Each run's first request, in full."""
    requests = [next((step.input for step in run.steps if step.kind == "model"), {}) for run in runs.values()]
    columns = [_prompt(request) for request in requests]
    markup = grid([columns], quiet("the first request"), [text(name) for name in runs], [100 // len(runs)] * len(runs))
    return Html(markup, f"The first requests of: {', '.join(runs)}")


def _prompt(request: Mapping[str, Any]) -> str:
    system = [{"role": "system", "content": request["system"]}] if "system" in request else []
    turns = system + request.get("messages", [])
    return "".join(quiet(turn["role"]) + verbatim(turn_text(turn)) for turn in turns)


def turn_text(turn: Mapping[str, Any]) -> str:
    content = turn["content"]
    return content if isinstance(content, str) else "\n".join(map(_block_text, content))


def _block_text(block: Mapping[str, Any]) -> str:
    if block["type"] == "tool_use":
        return f"[tool_use] {block['name']} {as_text(block['input'])}"
    if block["type"] == "text":
        return str(block["text"])
    return f"[{block['type']}] {as_text(block.get('content') or block.get('thinking') or '')}"


def step_row(step: Step) -> list[str]:
    label = f"<b>{text(step.name)}</b>"
    if step.kind in ("check", "note"):
        return [label, text(step.output)]
    if step.kind == "tool":
        arguments = ", ".join(map(as_text, step.input.values()))
        return [quiet("tool"), verbatim(f"{step.name}({arguments}) → {'Error: ' if step.error else ''}{step.output}")]
    turns = step.input["messages"]
    prompt = folded(f"last prompt turn, of {len(turns)}", verbatim(turn_text(turns[-1])))
    label += "<br>" + quiet(f"{step.usage.input_tokens:,} in, {step.usage.output_tokens:,} out")
    return [label, prompt + reply_of(step)]


def reply_of(step: Step) -> str:
    parts = []
    for block in step.blocks:
        if block["type"] in ("text", "tool_use"):
            parts.append(abridged(_block_text(block).split("\n"), lambda lines: verbatim("\n".join(lines)), "lines"))
        elif block["type"] in ("thinking", "redacted_thinking"):
            count = "an unknown number of" if step.usage.thinking_tokens is None else f"{step.usage.thinking_tokens:,}"
            parts.append(
                folded(f"summary of {count} thinking tokens", verbatim(block.get("thinking") or "(not shown)"))
            )
    return "".join(parts) + (f"<div><b>[{text(step.error)}]</b></div>" if step.error else "")


def mark_of(run: Run) -> str:
    return MARKS[run.correct]


def result_of(run: Run) -> str:
    mark = mark_of(run)
    extracted = "No answer" if run.answer is None else f"Extracted <b>{text(run.answer)}</b>"
    gold = f" (gold: {text(run.task.gold)})" if mark == "wrong" and run.task.answer is not None else ""
    grading = run.grade_reason or run.ungraded.removeprefix(run.detail)
    usage = run.usage
    price = Bill.of([replace(run, judge_steps=())]).in_brief()
    bill = f"{usage.calls} call{'s' * (usage.calls != 1)}, {usage.tokens:,} tokens, {price}."
    return (
        f'<div style="padding:6px 8px;background-color:rgba({_TINTS[mark]},0.16)">{extracted}: {mark}{gold}. '
        f"{quiet(f'{bill} Outcome: {run.outcome}. {run.detail} {grading}'.strip())}</div>"
    )
