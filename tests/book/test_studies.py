"""A study is declared once, in its notebook. `capture` runs it from there, and the stored results are its replay."""

import ast

import nbformat
import pytest

from fake_api import Failure, Reply
from reasoning_cookbook import load_results, open_model
from reasoning_cookbook.book.capturing import capture, run_studies
from reasoning_cookbook.book.chapters import Chapter, chapters
from reasoning_cookbook.core import Halt
from reasoning_cookbook.core.bundled import CAPTURED_RUNS
from reasoning_cookbook.evaluation.results import studies_in

STORED = sorted(path.parent for path in CAPTURED_RUNS.glob("*/*/sweeps.jsonl"))


def facts(comparison):
    return [(run.paradigm, run.task.question, run.reply, run.answer, run.correct, run.usage) for run in comparison.runs]


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: f"{folder.parent.name}/{folder.name}")
def test_the_stored_studies_are_what_a_replay_gives_today(folder):
    replayed = run_studies(chapters()[folder.name], open_model(capture=folder), studies_in(folder))
    assert replayed
    for title, comparison in replayed.items():
        assert facts(load_results(folder, title)) == facts(comparison), f"{title} is stale: run `make refresh`."


def test_each_notebook_has_all_its_studies_stored():
    for chapter in chapters().values():
        assert studies_in(CAPTURED_RUNS / chapter.capture) == chapter.studies


def test_every_shipped_capture_is_a_notebooks_own_or_in_the_study_of_size():
    own = {chapter.capture for chapter in chapters().values()}
    sizes = {f"{model.name}/chain_of_thought" for model in CAPTURED_RUNS.iterdir()}
    assert {f"{path.parent.name}/{path.name}" for path in CAPTURED_RUNS.glob("*/*")} == own | sizes


CELLS = [
    "from reasoning_cookbook import Task, compare, open_model, run, views\nmodel = open_model(capture='none/mine')",
    "def ask(problem, model):\n    return model.ask(PREFIX + problem.question)",
    "PREFIX = 'Please: '\narms = {}\narms['ask'] = ask\nrun(ask, Task('aside'), model)",
    "views.tally(compare(arms, [Task('first', '1')], model, study='first'))",
    "results = compare(arms, [Task('second', '1')], model, study='second')",
    "again = compare(arms, [Task(f'after {len(results.runs)}', '1')], model, samples=2, study='third')",
]


@pytest.fixture
def chapter(tmp_path):
    nbformat.write(
        nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS))), tmp_path / "9_mine.ipynb"
    )
    return Chapter(tmp_path / "9_mine.ipynb")


@pytest.mark.parametrize(
    ("only", "asked"),
    [
        (["second"], ["second"]),
        (["third"], ["second", "after 1", "after 1"]),
        ([], ["first", "second", "after 1", "after 1", "aside"]),
    ],
)
def test_a_capture_runs_the_named_studies_and_what_they_rest_on(chapter, only, asked, api, model, folder):
    capture(chapter, model, workers=2, only=only)
    assert [request["messages"][0]["content"] for request in api.requests] == [f"Please: {each}" for each in asked]
    assert set(only or chapter.studies) <= set(studies_in(folder))


def test_a_capture_is_unfinished_if_a_take_aways_call_fails_and_not_if_it_is_refused(api, model, tmp_path):
    code = [chapters()["chain_of_thought"].code(tag) for tag in ("take-away-client", "take-away")]
    chapter = Chapter(tmp_path / "9_mine.ipynb", list(map(nbformat.v4.new_code_cell, code)))
    api.script(Failure(401), Reply("", "refusal"))
    with pytest.raises(Halt, match="its take-away stopped"):
        capture(chapter, model, workers=1)
    capture(chapter, model, workers=1)
    assert len(api.requests) == 2


def test_no_study_rests_on_stored_results():
    """Or a first capture could never be made."""
    for chapter in chapters().values():
        assert "load_results(" not in "\n".join(map(ast.unparse, chapter.needed_for(chapter.studies))), chapter.name
