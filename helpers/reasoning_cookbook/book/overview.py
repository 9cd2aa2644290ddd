"""The book in one table: what each paradigm did on a large model, what it did here, and when to use it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from markupsafe import Markup

from reasoning_cookbook.book import published_runs as runs, router
from reasoning_cookbook.book.published import reported
from reasoning_cookbook.book.scoreboard import with_every_chain_of_thought
from reasoning_cookbook.book.self_consistency import with_every_sample
from reasoning_cookbook.core.words import dollars
from reasoning_cookbook.evaluation.comparison import Comparison
from reasoning_cookbook.evaluation.results import load_results
from reasoning_cookbook.evaluation.statistics import Estimate
from reasoning_cookbook.views.markup import BREAK, Html, element, grid, joined, quiet, text

_HEADER = ("paradigm", "on a large model (published)", "here (captured)", "use it when")
_CAPTION = "The models and tasks differ, so compare patterns and not levels. A gap is followed by its 95% interval."


class Finding(NamedTuple):
    words: str
    source: str = ""


def _points(gap: Estimate) -> str:
    return runs.in_points(gap).replace(" (", " points (")


def _no_log(paper: str) -> Finding:
    entry = reported(paper)
    return Finding(entry["finding"], f"{entry['source']}; as reported, with no public log")


def _on_big_bench_hard() -> Finding:
    kinds = runs.big_bench_hard()
    return Finding(
        f"{runs.pooled(runs.CHAINS):.1%}, against {runs.pooled(runs.DIRECT):.1%} for a direct answer. "
        f"It scored lower on {sum(runs.gain_of(kind) < 0 for kind in kinds.values())} of {len(kinds)} kinds of task.",
        "Codex on BIG-Bench Hard",
    )


def _on_the_airline() -> Finding:
    score = {row["arm"]: row["accuracy"] for row in runs.rows_of("tau_bench_loops")}
    words = "{ReAct:.1%}, against {act-only:.1%} with no thoughts (act-only). Native tool calls got {native calls:.1%}."
    return Finding(words.format_map(score), "GPT-4o on tau-bench's airline; totals only")


def _on_humaneval(subject: str, arm: str, control: str) -> Finding:
    code = runs.humaneval()
    ours, theirs = (f"{code.accuracy(each).value:.1%} for {dollars(code.usd(each))}" for each in (arm, control))
    return Finding(f"{subject} got {ours}. {control.capitalize()} got {theirs}.", "GPT-4 Turbo on HumanEval")


def _by_the_last_trial(benchmark: str) -> Finding:
    last = runs.by_trial(benchmark)[-1]
    return Finding(f"{_points(last.difference('Reflexion', 'retry'))} against a plain retry.", f"GPT-3 on {benchmark}")


def _on_game24() -> Finding:
    game = runs.game24()
    _, chains, _, search = game.arms
    ours, theirs = (f"{game.accuracy(arm).value:.0%} for {dollars(game.usd(arm))}" for arm in (search, chains))
    return Finding(f"With a checker, the search got {ours}. The {chains} got {theirs}.", "GPT-4 on the Game of 24")


def _with_effort() -> Finding:
    none, high = (runs.rows_of("tau2_bench", effort=effort) for effort in ("none", "high"))
    gains = [100 * (more["accuracy"] - less["accuracy"]) for less, more in zip(none, high, strict=True)]
    ratios = [more["usd_a_task"] / less["usd_a_task"] for less, more in zip(none, high, strict=True)]
    return Finding(
        f"High effort added {min(gains):.0f} to {max(gains):.0f} points. "
        f"It cost {min(ratios):.1f} to {max(ratios):.1f} times as much as none.",
        "GPT-5.2 on tau2-bench; totals only",
    )


def _on_chains() -> list[Finding]:
    chains, sums = (load_results("smollm3-3b/chain_of_thought", study) for study in ("chains", "long sums"))
    arms = "chain-of-thought (few-shot)", "direct (few-shot)"
    return [_against(chains, *arms, "chains of easy steps"), _against(sums, *arms, "long sums")]


def _by_vote() -> list[Finding]:
    sums, traps = (load_results("smollm3-3b/self_consistency", study) for study in ("long sums", "word problems"))
    return [
        _against(with_every_sample(sums, "vote of 9"), "vote of 9", "one sample", "long sums"),
        _against(with_every_sample(traps, "vote of 5"), "vote of 5", "one sample", "problems with traps"),
    ]


def _on_islands() -> list[Finding]:
    islands = load_results("smollm3-3b/react", "chains")
    return [_against(islands, "ReAct (text)", control, "questions") for control in ("no tools", "act-only")]


def _planning_ahead() -> list[Finding]:
    colonies = load_results("smollm3-3b/rewoo", "questions")
    scores = _against(colonies, "ReWOO", "ReAct", "questions")
    ratio = colonies.cost("ReAct") / colonies.cost("ReWOO")
    return [scores._replace(words=f"{scores.words} ReAct used {ratio:.1f} times the tokens.")]


def _planning_again() -> list[Finding]:
    spoiled, held = (load_results("smollm3-3b/plan_and_execute", study) for study in ("spoiled", "chains"))
    return [
        _against(spoiled, "plan-and-execute", "ReAct", "questions that spoil the plan"),
        _against(held, "plan-and-execute", "ReAct", "that do not"),
    ]


def _in_code() -> list[Finding]:
    sums, colonies = (load_results("smollm3-3b/code_as_action", study) for study in ("long sums", "colonies"))
    return [
        _against(sums, "PAL", "chain-of-thought", "long sums"),
        _against(colonies, "code as action", "ReAct", "questions with tools"),
    ]


def _with_notes() -> list[Finding]:
    keys, functions = (load_results("smollm3-3b/reflexion", study) for study in ("keys", "functions"))
    return [
        _against(keys, "Reflexion (oracle)", "blind retry (oracle)", "puzzles"),
        _against(functions, "Reflexion", "test output alone", "functions"),
    ]


def _with_a_critic() -> list[Finding]:
    both = load_results("smollm3-3b/self_refine", "both")
    return [_against(both, "Self-Refine", control, "briefs and sums") for control in ("first draft", "redrafting")]


def _by_search() -> list[Finding]:
    vouchers = load_results("smollm3-3b/tree_of_thoughts", "vouchers")
    return [_against(vouchers, "Tree of Thoughts", control, "puzzles") for control in ("best of k", "random values")]


def _with_thinking() -> list[Finding]:
    problems = load_results("smollm3-3b/thinking", "word problems")
    return [
        _against(problems, "thinking (high)", "thinking off", "problems with traps"),
        Finding("With tools we give no score: the model copies our examples' one-line thoughts."),
    ]


def _routed(capture: str) -> Finding:
    results, best_single_arm = router.overview(capture), load_results(capture, "one paradigm").frontier[-1]
    scores = _against(results, "fitted router", best_single_arm, "unseen tasks")
    share = results.cost("fitted router") / results.cost(best_single_arm)
    return scores._replace(words=f"{scores.words} It used {share:.0%} of the tokens.")


def _against(results: Comparison, arm: str, control: str, what: str) -> Finding:
    """A control that was drawn more often than the arm gives its mean."""
    rows = {row["name"]: row for row in results.rows}
    right, tasks = rows[arm]["correct"], rows[arm]["graded"]
    scores = f"{right} of {tasks} {what}, against {round(rows[control]['accuracy'] * tasks, 1):g}"
    return Finding(f"{scores} for {control}: {_points(results.difference(arm, control))}.", results.source)


def _timed(capture: str) -> Finding:
    from reasoning_cookbook.book import llm_compiler as timing  # It loads matplotlib.

    results, delay = load_results(capture, "classic"), timing.DELAYS[-1]
    seconds = {each.mode: each.seconds for each in timing.recorded_timelines(capture) if each.delay == delay}
    if not seconds:
        return Finding("The plan could not run, so it was not timed.", results.source)
    joiner = timing.joiner_seconds(timing.typical(results.runs))
    in_turn, streamed = (seconds[mode] + joiner for mode in ("sequential", "streamed"))
    words = f"One plan with {delay:g} s lookups took {streamed:.1f} s. A step at a time, it took {in_turn:.1f} s."
    return Finding(words, results.source)


class _Row(NamedTuple):
    """The findings are worked out only for the rows that are shown."""

    title: str
    notebook: str
    large: Callable[[], list[Finding]]
    here: Callable[[], list[Finding]]
    when: str


_ROWS = [
    _Row(
        "Chain-of-thought",
        "01_chain_of_thought",
        lambda: [_on_big_bench_hard()],
        _on_chains,
        "The answer takes several steps, and the model is not already thinking.",
    ),
    _Row(
        "Self-consistency",
        "02_self_consistency",
        lambda: [_no_log("self_consistency")],
        _by_vote,
        "Answers are short enough to compare, and the mistakes vary from sample to sample.",
    ),
    _Row(
        "Plan-and-Solve",
        "03_plan_and_solve",
        lambda: [_no_log("plan_and_solve")],
        lambda: [_against(with_every_chain_of_thought(), "Plan-and-Solve", "chain-of-thought", "problems")],
        "Replies skip steps, and you have no worked examples.",
    ),
    _Row(
        "ReAct",
        "04_react",
        lambda: [_on_the_airline()],
        _on_islands,
        "Each result decides the next step. Try native tool calls first.",
    ),
    _Row(
        "ReWOO",
        "05_rewoo",
        lambda: [_no_log("rewoo")],
        _planning_ahead,
        "The steps follow from the question, and the tools are dependable.",
    ),
    _Row(
        "LLM Compiler",
        "06_llm_compiler",
        lambda: [_no_log("llm_compiler")],
        lambda: [_timed("smollm3-3b/llm_compiler")],
        "Someone is waiting, the tools are slow, and many calls are independent.",
    ),
    _Row(
        "Plan-and-execute",
        "07_plan_and_execute",
        lambda: [_no_log("plan_and_execute")],
        _planning_again,
        "A person should read the plan before anything runs.",
    ),
    _Row(
        "Reflexion",
        "08_reflexion",
        lambda: [*map(_by_the_last_trial, ("ALFWorld", "WebShop")), _on_humaneval("It", "Reflexion", "retry")],
        _with_notes,
        "You have a checker that you trust, and a plain retry has stopped gaining.",
    ),
    _Row(
        "Self-Refine",
        "09_self_refine",
        lambda: [_no_log("self_refine")],
        _with_a_critic,
        "The task is writing, and no program can judge the result.",
    ),
    _Row(
        "Tree of Thoughts",
        "10_tree_of_thoughts",
        lambda: [_on_game24()],
        _by_search,
        "An early step can doom the rest, and a partial solution is easy to judge.",
    ),
    _Row(
        "LATS",
        "11_lats",
        lambda: [_on_humaneval("With the hidden tests as an oracle, it", runs.LATS, "retry")],
        lambda: [_against(load_results("smollm3-3b/lats", "vouchers"), "LATS", "blind retry", "puzzles")],
        "The task is long, its state can be copied, and starting again has failed.",
    ),
    _Row(
        "Adaptive thinking",
        "12_thinking",
        lambda: [_with_effort()],
        _with_thinking,
        "The task takes several steps, and your model can think. Try it first.",
    ),
    _Row(
        "Code as action",
        "13_code_as_action",
        lambda: [_no_log("code_as_action")],
        _in_code,
        "Several tool results feed a sum, a loop or a branch, and you have a sandbox.",
    ),
    _Row(
        "The router",
        "14_router",
        lambda: [_on_humaneval("A cascade up from small models", "cascade", "one call")],
        lambda: [_routed("smollm3-3b/router")],
        "Your tasks are of several kinds, or a cheap attempt can be checked.",
    ),
]


def paradigm_table() -> Html:
    """Each paradigm: what it did on a large model, what it did in the stored studies, and when to use it."""
    return _shown(_ROWS)


def paradigm_row(name: str) -> Html:
    """One paradigm's row of that table, by its notebook's name without the number, such as "rewoo"."""
    rows = {row.notebook.partition("_")[2]: row for row in _ROWS}
    if name not in rows:
        raise ValueError(f"There is no row for {name!r}. Choose from: {', '.join(rows)}.")
    return _shown([rows[name]])


def _shown(rows: Sequence[_Row]) -> Html:
    cells, lines = [], [_CAPTION, " | ".join(_HEADER)]
    for row in rows:
        large, here = row.large(), row.here()
        link = Markup('<a href="{}.ipynb">{}</a>').format(row.notebook, row.title)
        cells.append([link, _as_markup(large), _as_markup(here), text(row.when)])
        lines.append(" | ".join([row.title, _as_text(large), _as_text(here), row.when]))
    return Html(grid(cells, quiet(_CAPTION), _HEADER, widths=(13, 35, 29, 23)), "\n".join(lines))


def _as_markup(findings: Sequence[Finding]) -> Markup:
    parts = ([words, BREAK, quiet(source)] if source else [words] for words, source in findings)
    return joined(element("div", *own, style="margin-bottom:6px") for own in parts)


def _as_text(findings: Sequence[Finding]) -> str:
    return " ".join(f"{words} [{source}]" if source else words for words, source in findings)
