"""The command `compare`."""

import json
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from reasoning_cookbook.cli import judging, own_tasks
from reasoning_cookbook.cli.options import option
from reasoning_cookbook.cli.own_tasks import CheckerName, Column, GraderName, Sheet, load_examples
from reasoning_cookbook.cli.user_code import load_function, load_module, load_tools
from reasoning_cookbook.core import Halt, Tool
from reasoning_cookbook.evaluation import sweep
from reasoning_cookbook.evaluation.comparison import Comparison, require_margin
from reasoning_cookbook.evaluation.runner import Paradigm
from reasoning_cookbook.evaluation.verdict import DEFAULT_MARGIN
from reasoning_cookbook.model.source import Model, open_model
from reasoning_cookbook.paradigms.registry import PARADIGMS
from reasoning_cookbook.paradigms.router import router
from reasoning_cookbook.tasks.files import equipped
from reasoning_cookbook.tools import calculator, folder_search
from reasoning_cookbook.views.report import write_report
from reasoning_cookbook.views.scoreboard import as_plain_text, caption, printable

_NAMED = PARADIGMS | {"router": router}
_INTERRUPTED = 130


def compare(
    file: Annotated[Path | None, typer.Argument(metavar="[TASKS]", help=own_tasks.FORMATS)] = None,
    paradigms: Annotated[
        str | None, option("Your code", "A,B", f"Your own FILE.py:NAME, or any of: {', '.join(_NAMED)}.")
    ] = None,
    tools: Annotated[Path | None, option("Your code", "FILE.py", "Its public functions become tools.")] = None,
    documents: Annotated[Path | None, option("Your code", "DIR", "Adds a search over these text files.")] = None,
    with_calculator: Annotated[bool, option("Your code", None, "Adds the calculator.", "--calculator")] = False,
    tool_timeout: Annotated[float, option("Your code", "SECONDS", "For your plain functions.")] = Tool.timeout,
    checker: CheckerName = None,
    grader: GraderName = None,
    examples: Annotated[Path | None, option("Your tasks", "FILE", "Worked examples, with a 'working' column.")] = None,
    question_column: Column = None,
    answer_column: Column = None,
    template: own_tasks.Template = None,
    system: own_tasks.System = None,
    sheet: Sheet = None,
    encoding: own_tasks.Encoding = None,
    decimal: own_tasks.Decimal = None,
    judge: judging.JudgeName = None,
    rubric: judging.Rubric = None,
    judge_url: judging.JudgeUrl = None,
    limit: Annotated[int | None, option("Your tasks", "N", "Use the first N only.", min=1)] = None,
    model: Annotated[str | None, option("The model", "ID", "To call. Without one, --out is replayed.")] = None,
    base_url: Annotated[str | None, option("The model", "URL", "A server other than Anthropic's.")] = None,
    price: Annotated[str | None, option("The model", "IN,OUT", "Dollars a million tokens, if not listed.")] = None,
    max_cost: Annotated[float, option("The model", "USD", "The cap for the output folder.", min=0)] = 1.0,
    max_total_tokens: Annotated[int | None, option("The model", "N", "A cap in tokens.", min=0)] = None,
    workers: Annotated[int, option("The model", "N", "Runs at once.", min=1)] = 8,
    forecast: Annotated[bool, option("The model", None, "Run the pilot only, and forecast.", "--forecast")] = False,
    out: Annotated[Path | None, option("Results", "DIR", "By default runs/<model>/<task file's name>.")] = None,
    margin: Annotated[float, option("Results", "POINTS", "The accuracy you would give up to save.")] = DEFAULT_MARGIN,
    as_json: Annotated[bool, option("Results", None, "Print JSON.", "--json")] = False,
) -> None:
    """Compare paradigms on your tasks; run it again to resume. With no arguments, replay the shipped scoreboard."""
    require_margin(margin)
    if file is None:
        if any([paradigms, tools, documents, model, out, checker, grader, judge, rubric, template, system]):
            raise typer.BadParameter("Give a task file too, or no arguments for the shipped scoreboard.")
        return _show_scoreboard(as_json)
    with redirect_stdout(sys.stderr):  # What the reader's code prints must not spoil the JSON.
        check, grade = (load_function(name) if name else None for name in (checker, grader))
        arms = _arms(
            paradigms or ("direct,chain_of_thought" + ",react,rewoo" * bool(tools or documents or with_calculator))
        )
        own = load_tools(tools, [*arms.values(), *filter(None, (check, grade))], tool_timeout) if tools else []
        own += [folder_search(documents)] if documents else []
        own += [calculator] if with_calculator and calculator not in own else []
        worked = load_examples(examples) if examples else getattr(load_module(tools), "EXAMPLES", ()) if tools else ()
        rules = judging.read_rubric(judge, rubric, grader)
        reading = question_column, answer_column, template, system, sheet, encoding, decimal
        read = own_tasks.read_tasks(file, *reading, has_grader=bool(grader or judge))
        loaded = equipped(read[:limit], own, worked, check, grade)
        sweep.require_needs(arms, loaded)
        caps: dict[str, Any] = {"max_cost": max_cost, "max_total_tokens": max_total_tokens, "price": _price(price)}
        opened = _open(model, out, file, base_url=base_url, **caps)
        if judge and rules:
            loaded = judging.judged(loaded, judge, rules, opened, judge_url, base_url=base_url, **caps)
        if forecast:
            expected = sweep.forecast(arms, loaded, opened, workers=workers)
        else:
            comparison, interrupted = _sweep(arms, loaded, opened, workers, margin)
    if forecast:
        return typer.echo(json.dumps({"forecast": expected.as_dict()}) if as_json else expected)
    _show(comparison, opened, as_json)
    raise typer.Exit(_INTERRUPTED if interrupted else 0 if comparison.finished else 1)


def _arms(listed: str) -> dict[str, Paradigm]:
    arms: dict[str, Paradigm] = {}
    for written in filter(None, map(str.strip, listed.split(","))):
        name = written.rpartition(":")[2] if ":" in written else written.lower().replace("-", "_")
        if ":" not in written and name not in _NAMED:
            raise ValueError(f"There is no paradigm {written!r}. Give FILE.py:NAME, or one of: {', '.join(_NAMED)}.")
        if name in arms:
            raise ValueError(f"Two of the paradigms are called {name!r}.")
        arms[name] = load_function(written) if ":" in written else _NAMED[name]
    return arms


def _price(written: str | None) -> tuple[float, float] | None:
    if written is None:
        return None
    try:
        tokens_in, tokens_out = map(float, written.split(","))
    except ValueError:
        raise ValueError(
            f"--price takes dollars a million tokens in and out, as in 0.1,0.5, not {written!r}."
        ) from None
    return tokens_in, tokens_out


def _open(name: str | None, out: Path | None, file: Path, **settings: Any) -> Model:
    if name or os.environ.get("COOKBOOK_MODEL"):
        return open_model(name, capture=file.stem, out=out, **settings)
    if out is None or not (out / "manifest.json").exists():
        raise ValueError("Name a model to call with --model, or a folder of earlier runs to replay with --out.")
    return open_model(capture=out, price=settings["price"])


def _sweep(arms: sweep.Arms, loaded: list[Any], model: Model, workers: int, margin: float) -> tuple[Comparison, bool]:
    try:
        return sweep.compare(arms, loaded, model, workers=workers, margin=margin), False
    except KeyboardInterrupt:
        if not model.live:
            raise Halt("Stopped.") from None
        print("Stopped. Every reply so far is saved, and the same command resumes.", file=sys.stderr)
        model.budget.closed = "It was interrupted."  # What was paid for is still there to be compared.
        return sweep.compare(arms, loaded, model, workers=workers, margin=margin), True


def _show(comparison: Comparison, model: Model, as_json: bool) -> None:
    if as_json:
        spent = {"spent_usd": model.budget.spent if model.price else None, "spent_tokens": model.budget.tokens}
        if (judged := comparison.judge_usage).calls:
            spent |= {"judge_calls": judged.calls, "judge_tokens": judged.tokens, "judge_cost_usd": judged.cost_usd}
        facts = {"source": comparison.source, "finished": comparison.finished, "verdict": comparison.verdict}
        typer.echo(json.dumps({"arms": comparison.rows, **facts, **spent}))
    else:
        typer.echo(printable(f"{caption(comparison)}\n\n{as_plain_text(comparison)}\n\n{comparison.verdict}"))
    folder = model.capture.folder
    comparison.to_csv(folder / "runs.csv")
    write_report(comparison, folder / "report.html")
    typer.echo(f"The replies, runs.csv and report.html are in {folder}", err=True)


def _show_scoreboard(as_json: bool) -> None:
    from reasoning_cookbook.experiments.scoreboard import scoreboard

    families = scoreboard()
    if as_json:
        arms = [{"family": family, **row} for family, comparison in families.items() for row in comparison.rows]
        return typer.echo(json.dumps({"arms": arms, "source": next(iter(families.values())).source}))
    for family, comparison in families.items():
        typer.echo(f"{family} ({comparison.source})\n{as_plain_text(comparison, full=False)}\n")
    typer.echo("Tokens are means a run. For your own tasks: reasoning-cookbook compare --help")
