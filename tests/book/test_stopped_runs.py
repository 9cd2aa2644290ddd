"""A live run that was stopped has no grade, and the book's figures do not count it as wrong."""

from dataclasses import replace

from reasoning_cookbook import Comparison, load_results
from reasoning_cookbook.book.lats import solved_within_budget
from reasoning_cookbook.book.react import at_step_limit
from reasoning_cookbook.book.reflexion import solved_curves
from reasoning_cookbook.book.router import with_ceiling
from reasoning_cookbook.book.self_consistency import vote_and_ceiling
from reasoning_cookbook.core import Outcome
from reasoning_cookbook.paradigms.learned_routers import best_arm


def stopped(run):
    return replace(run, outcome=Outcome.API_ERROR, reply=None, answer=None, correct=None, steps=run.steps[:1])


def stopped_and_shortened(results, finished=10):
    """The study with its last arm stopped after so many tasks, and the study of those tasks alone."""
    runs, last = {arm: results[arm] for arm in results.arms}, results.arms[-1]
    runs[last] = [*runs[last][:finished], *map(stopped, runs[last][finished:])]
    return Comparison(runs), Comparison({arm: own[:finished] for arm, own in runs.items()})


def test_a_chart_covers_the_tasks_that_every_arm_finished():
    charts = {
        ("smollm3-3b/reflexion", "keys"): lambda results: solved_curves(results, trials=3, choices=6),
        ("smollm3-3b/lats", "vouchers"): solved_within_budget,
        ("smollm3-3b/self_consistency", "word problems"): vote_and_ceiling,
    }
    for study, draw in charts.items():
        unfinished, shorter = stopped_and_shortened(load_results(*study))
        assert repr(draw(unfinished)) == repr(draw(shorter))


def test_a_step_limit_is_worked_out_from_the_finished_runs():
    runs = load_results("smollm3-3b/react", "chains")["ReAct (text)"]
    assert at_step_limit([*runs[:10], *map(stopped, runs[10:])], 2) == at_step_limit(runs[:10], 2)


def right_and_wrong():
    runs = load_results("smollm3-3b/react", "chains")["ReAct (text)"]
    right = next(run for run in runs if run.correct)
    return right, replace(right, correct=False, steps=())


def test_the_ceiling_is_unknown_where_only_a_stopped_run_could_have_been_right():
    right, wrong = right_and_wrong()
    for other, ceiling in [(wrong, None), (right, True)]:
        results = with_ceiling(Comparison({"one": [other], "two": [stopped(right)]}), ["one", "two"])
        assert [run.correct for run in results["per-task best (oracle)"]] == [ceiling]


def test_a_router_holds_no_stopped_run_against_its_arm():
    right, wrong = right_and_wrong()
    assert best_arm({"one": [wrong, right, right], "two": [right, stopped(right), stopped(right)]}, range(3)) == "two"
