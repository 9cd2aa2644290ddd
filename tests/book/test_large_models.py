"""The published runs against their sources' own figures, and the notebook's prose against the runs."""

import re
import shutil
from itertools import combinations
from pathlib import Path
from statistics import fmean

import nbformat
import pytest

from reasoning_cookbook import load_results
from reasoning_cookbook.book import large_models, paradigm_row, paradigm_table, published_runs as runs
from reasoning_cookbook.book.chapters import chapters
from reasoning_cookbook.book.published import reported
from reasoning_cookbook.book.published_runs import CHAINS, DIRECT, LATS, Pass, Published, Samples
from reasoning_cookbook.captures.folders import find_capture
from reasoning_cookbook.evaluation.comparison import Comparison
from reasoning_cookbook.evaluation.results import store_results
from reasoning_cookbook.evaluation.statistics import wilson

ROOT = Path(__file__).parents[2]
CELLS = nbformat.read(ROOT / "notebooks" / "17_large_models.ipynb", as_version=4).cells
PROSE = "\n".join(cell.source for cell in CELLS if cell.cell_type == "markdown")


def test_humaneval_gives_its_authors_figures():
    code = runs.humaneval()
    assert {arm: f"{code.accuracy(arm).value:.1%} ${code.usd(arm):.2f}" for arm in code.arms} == {
        "cascade": "85.0% $0.27",
        "one call": "89.6% $1.93",
        "retry": "92.0% $2.51",
        "warming retry": "93.2% $2.45",
        "Reflexion": "87.8% $3.90",
        LATS: "88.0% $134.50",
    }


def test_the_chart_puts_each_arm_where_the_table_has_it():
    code = runs.humaneval()
    (panel,) = large_models.code_chart(code).figure.axes
    drawn = [line.get_ydata()[0] for line in panel.lines if line.get_marker() == "o"]
    assert drawn == [code.accuracy(arm).value for arm in code.arms]


def solved(benchmark, arm):
    return [trial.passes[arm][0].right for trial in runs.by_trial(benchmark)]


def test_the_trials_give_the_logs_counts():
    assert solved("ALFWorld", "retry") == [84, 94, 97, 98, 100, 101, 101]
    assert solved("ALFWorld", "Reflexion") == [84, 103, 111, 113, 117, 118, 123]
    assert (solved("WebShop", "retry"), solved("WebShop", "Reflexion")) == ([33, 34, 34, 34], [33, 33, 34, 35])


def test_the_game_of_24_gives_its_authors_figures():
    game = runs.game24()
    assert [f"{game.accuracy(arm).value:.0%} ${game.usd(arm):.2f}" for arm in game.arms] == [
        "33% $13.80",
        "49% $47.05",
        "62% $74.51",
        "69% $74.51",
    ]
    shares = [fmean(runs.game24_samples(arm).any_right(k)) for arm, k in ((DIRECT, 1), (CHAINS, 1), (CHAINS, 10))]
    assert [f"{share:.1%}" for share in shares] == ["7.3%", "4.0%", "21.5%"]


def test_big_bench_hard_gives_its_authors_figures():
    kinds = runs.big_bench_hard()
    assert (len(kinds), sum(len(kind.tasks) for kind in kinds.values())) == (27, 6511)
    assert [f"{runs.pooled(arm):.1%}" for arm in (DIRECT, CHAINS)] == ["52.3%", "74.0%"]
    assert [kinds["boolean expressions"].accuracy(arm).value for arm in (DIRECT, CHAINS)] == [0.884, 0.928]


def test_the_airline_gives_its_authors_figures():
    assert [round(fmean(runs.airline().all_right(k)), 3) for k in (1, 2, 3, 4)] == [0.42, 0.273, 0.22, 0.2]
    assert [row["accuracy"] for row in runs.rows_of("tau_bench_loops")] == [0.365, 0.325, 0.42]


def test_effort_gives_the_leaderboards_figures():
    agents, code = repr(large_models.effort_on_agents()), repr(large_models.effort_on_code())
    assert re.findall(r"(\S+%) \(", agents) == ["52.5%", "83.0%", "75.0%", "81.6%", "57.2%", "89.7%"]
    assert re.findall(r"\$\S+", agents)[:2] == ["$0.054", "$0.114"]
    assert [" ".join(row) for row in re.findall(r"(\S+%) \| (\S+%) .* (\$\S+)", code)] == [
        "20.4% 56.4% $15.82",
        "25.8% 61.3% $26.58",
        "32.9% 70.7% $68.63",
        "37.3% 72.0% $65.75",
        "43.1% 81.3% $10.37",
        "49.8% 86.7% $17.69",
        "52.0% 88.0% $29.08",
    ]


@pytest.mark.parametrize("k", [1, 2, 3, 5])
def test_pass_at_k_is_the_share_of_all_the_ways_to_choose_k(k):
    samples = Samples(range(6), 5, "")
    choices = [list(combinations([at < right for at in range(5)], k)) for right in samples.right]
    assert samples.any_right(k) == pytest.approx([fmean(map(any, own)) for own in choices])
    assert samples.all_right(k) == pytest.approx([fmean(map(all, own)) for own in choices])


def test_a_pass_known_by_its_total_counts_in_the_accuracy_and_not_in_a_pairing():
    passes = {"a": [Pass.of("1100", 2), Pass(4, 4, None, 4)], "b": [Pass.of("1000", 1), Pass.of("1000", 1)]}
    both = Published(passes, "published: made up")
    assert (both.accuracy("a"), both.usd("a")) == (wilson(3, 4), 3)
    assert (both.difference("a", "b").value, both.cost_per_extra_right("a", "b")) == (0.25, 1)


def test_what_a_log_lacks_is_unknown_and_not_zero():
    last = runs.by_trial("WebShop")[-1]
    assert last.table[["calls", "input_tokens", "cost_usd", "median_seconds"]].isna().all(axis=None)
    assert "35.0%" in last._repr_html_() and not re.search("cost|tokens|calls", last._repr_html_())


def on_humaneval():
    code = runs.humaneval()
    share = {arm: code.accuracy(arm) for arm in code.arms}
    retries = min(share["retry"].value, share["warming retry"].value)
    assert retries > max(share[arm].value for arm in ("Reflexion", LATS, "one call", "cascade"))
    assert max(each.low for each in share.values()) < min(each.high for each in share.values())
    assert code.difference("warming retry", "Reflexion").low > 0
    assert {len(own) for own in code.passes.values()} == {5}
    assert sum(each.marks is not None for each in code.passes[LATS]) == 3
    headline = (
        f"retry got {share['retry'].value:.1%} right. A tree search got {share[LATS].value:.1%}, "
        f"and cost {code.usd(LATS) / code.usd('retry'):.0f} times as much"
    )
    assert headline in (ROOT / "README.md").read_text("utf-8")
    return [
        headline,
        f"asks for {len(code.tasks)} small",
        f"gave up {100 * code.difference('one call', 'cascade').value:.1f} points against one call, "
        f"for {code.usd('cascade') / code.usd('one call'):.0%} of the price",
        f"already gets {share['one call'].value:.1%}",
    ]


def on_trials():
    house, shop = runs.by_trial("ALFWorld"), runs.by_trial("WebShop")
    assert all(first.passes["retry"] == first.passes["Reflexion"] for first in (house[0], shop[0]))
    assert shop[-1].difference("Reflexion", "retry").low < 0
    retry, reflexion = solved("ALFWorld", "retry"), solved("ALFWorld", "Reflexion")
    assert reflexion[-1] > reflexion[-2]
    return [
        f"solved {retry[0]} of {len(house[0].tasks)} tasks. By trial {len(house)}, retry had solved {retry[-1]}",
        f"Reflexion had solved {reflexion[-1]}",
        f"ended on {solved('WebShop', 'retry')[-1]} of {len(shop[0].tasks)} tasks, "
        f"and Reflexion on {solved('WebShop', 'Reflexion')[-1]}",
    ]


def on_the_game_of_24():
    game, chains = runs.game24(), runs.game24_samples(CHAINS)
    _, best, top, finalists = (f"{game.accuracy(arm).value:.0%}" for arm in game.arms)
    k, hoped = large_models.best_of_k_at(chains, game.usd(game.arms[-1]))
    solved_by_one_chain_alone = list(chains.right).count(1) / len(chains.right)
    assert hoped == pytest.approx(0.49 + solved_by_one_chain_alone * (k - 100) / 100)
    paper = {arm: figure.partition(";")[0] for arm, figure in reported("tree_of_thoughts")["figures"].items()}
    return [
        f"from {paper['chain-of-thought']} to {paper['Tree of Thoughts']}",
        f"One chain solves {fmean(chains.any_right(1)):.0%}",
        f"The best of {chains.drawn} solves {best}",
        f"the search solves {finalists}",
        f"would buy {k} chains",
        f"It reaches {hoped:.0%}",
        f"top pick solves {top}",
    ]


def on_big_bench_hard():
    gaps = {name: kind.difference(CHAINS, DIRECT) for name, kind in runs.big_bench_hard().items()}
    first, *_, worst = gaps
    assert [name.split()[0] for name in gaps][:4] == ["tracking", "tracking", "object", "multistep"]
    assert gaps["snarks"].value < 0
    return [
        f"has {len(gaps)} kinds",
        f"gains {100 * gaps[first].value:.0f} points",
        f"On {sum(gap.value < 0 for gap in gaps.values())} kinds the steps scored lower",
        f"Only {sum(gap.high < 0 for gap in gaps.values())} of those",
        f"is {worst}, which lost {-100 * gaps[worst].value:.0f} points",
    ]


def on_the_airline():
    airline = runs.airline()
    mixed = sum(0 < right < airline.drawn for right in airline.right)
    assert airline.drawn == 4 and mixed > list(airline.right).count(4)
    loops = sorted(runs.rows_of("tau_bench_loops"), key=lambda row: row["accuracy"])
    assert [row["arm"] for row in loops] == ["ReAct", "act-only", "native calls"]
    return [
        f"handle {len(airline.right)} requests",
        f"right {fmean(airline.any_right(1)):.0%} of the time",
        f"solves {fmean(airline.any_right(4)):.0%} of the tasks at least once",
        f"only {fmean(airline.all_right(4)):.0%} every time",
        f"So {mixed} of the {len(airline.right)} tasks",
    ]


def on_effort():
    pairs = list(zip(*(runs.rows_of("tau2_bench", effort=effort) for effort in ("none", "high")), strict=True))
    gains = [100 * (high["accuracy"] - none["accuracy"]) for none, high in pairs]
    ratios = [high["usd_a_task"] / none["usd_a_task"] for none, high in pairs]
    assert all(high["all_four"] > none["all_four"] for none, high in pairs)
    none, high = runs.rows_of("tau2_bench", domain="airline")
    plain, thinking = runs.rows_of("aider", model="Claude Sonnet 4")
    _, medium, most = runs.rows_of("aider", model="GPT-5")
    tasks, board = plain["tasks"], runs.rows_of("aider")
    assert wilson(plain["right"], tasks).high > thinking["right"] / tasks
    second_try = min(row["right"] - row["right_at_once"] for row in board)
    assert all(
        abs(a["right"] - b["right"]) < second_try / 3 for a, b in combinations(board, 2) if a["model"] == b["model"]
    )
    return [
        f"the {tasks} exercises",
        f"added {min(gains):.0f} to {max(gains):.0f} points",
        f"cost {min(ratios):.1f} to {max(ratios):.1f} times",
        f"pass^4 went from {none['all_four']:.0%} to {high['all_four']:.0%}",
        f"Sonnet 4 another {100 * (thinking['right'] - plain['right']) / tasks:.1f} points",
        f"added {100 * (most['right'] - medium['right']) / tasks:.1f} points",
        f"the bill by {most['usd'] / medium['usd'] - 1:.0%}",
        f"more than {100 * second_try // tasks} points",
    ]


def test_every_figure_in_the_prose_comes_from_the_data():
    rest = PROSE
    for section in (on_humaneval, on_trials, on_the_game_of_24, on_big_bench_hard, on_the_airline, on_effort):
        for claim in section():
            assert claim in rest
            rest = rest.replace(claim, "")
    names = r"\]\(.*?\)|GPT-[\d.]+|Llama 3|Claude 4|tau2|(?:Game of|make) 24|temperature 0"
    assert not re.findall(r".{0,20}\d.{0,20}", re.sub(names, "", rest))


def test_every_table_and_chart_says_that_it_is_published():
    shown = [output.data for cell in CELLS for output in cell.get("outputs", []) if "data" in output]
    tables = [data["text/html"] for data in shown if "text/html" in data]
    assert tables and all("published" in html for html in tables)
    charts = [
        large_models.code_chart(runs.humaneval()),
        large_models.trial_chart({"WebShop": runs.by_trial("WebShop")}),
        large_models.search_chart(),
        large_models.gain_chart(runs.big_bench_hard()),
        large_models.reliability_chart(runs.airline()),
        large_models.effort_chart(),
    ]
    assert len(charts) + len(tables) == len(shown)
    assert all("published: " in chart.figure.get_supxlabel() for chart in charts)


@pytest.fixture(scope="module")
def rows():
    """Each paradigm's cells: its title, on a large model, here, and when to use it."""
    names = [name for name in chapters() if "your_own" not in name]
    return {name: repr(paradigm_row(name)).splitlines()[-1].split(" | ") for name in names}


def test_the_table_is_every_paradigms_row_with_a_link_to_its_notebook(rows):
    whole = paradigm_table()
    assert repr(whole).splitlines()[2:] == [" | ".join(cells) for cells in rows.values()]
    assert re.findall(r'href="(.*?)"', whole.markup) == [chapters()[name].notebook.name for name in rows]
    with pytest.raises(ValueError, match="Choose from: chain_of_thought, "):
        paradigm_row("ReWOO")


def test_the_prose_names_the_paradigms_that_have_no_public_log(rows):
    named = re.split(", | or ", re.search(r"no public log for (.*?)\.", PROSE)[1].lower())
    assert named == [title.lower() for title, large, *_ in rows.values() if "no public log" in large]


def test_a_row_has_captured_figures(rows):
    assert all("[captured: " in here and re.search(r"\d", here) for _, _, here, _ in rows.values())


def test_a_row_follows_the_stored_study(tmp_path, monkeypatch):
    capture, arm, control = "smollm3-3b/chain_of_thought", "chain-of-thought (few-shot)", "direct (few-shot)"
    stored, row = load_results(capture, "chains"), "{} of 40 chains of easy steps, against {} for direct (few-shot): {}"
    ours, direct = (sum(run.correct for run in stored[each]) for each in (arm, control))
    assert row.format(ours, direct, "+") in repr(paradigm_row("chain_of_thought"))
    folder = shutil.copytree(find_capture(capture), tmp_path / "chain_of_thought")
    own = load_results(folder, "chains")
    store_results(Comparison({arm: own[control], control: own[arm]}), folder, study="chains")
    monkeypatch.setenv("COOKBOOK_CAPTURES", str(tmp_path))
    assert row.format(direct, ours, "-") in repr(paradigm_row("chain_of_thought"))
