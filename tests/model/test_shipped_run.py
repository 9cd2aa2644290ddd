"""A live model in the place of a shipped capture."""

import shutil

import pytest

from reasoning_cookbook import compare, load_results, open_model, run
from reasoning_cookbook.captures.folders import find_capture
from reasoning_cookbook.core import Halt, Outcome
from reasoning_cookbook.core.words import dollars
from reasoning_cookbook.model import source
from reasoning_cookbook.model.shipped_run import CapReached
from samples import TASK, ask_once

SHIPPED = "smollm3-3b/plan_and_solve"


def test_it_first_says_the_likely_cost_the_cap_and_whose_prose_it_is(api, open_live):
    calls = open_model(capture=SHIPPED).capture.calls.values()
    tokens = sum(count or 0 for call in calls for name, count in call.response["usage"].items() if "tokens" in name)
    said = str(open_live("local", capture=SHIPPED, price=(10, 10), max_cost=3))
    assert f"{tokens:,} tokens" in said and f"{dollars(tokens / 100_000)} at this model's prices" in said
    assert "cap of $3" in said and "COOKBOOK_MAX_COST" in said and "describes the shipped run, on smollm3-3b" in said
    assert not api.requests


def test_the_forecast_counts_the_calls_that_other_captures_hold(open_live):
    router = "smollm3-3b/router"
    needed = {(step.folder, step.call_id) for done in load_results(router).runs for step in done.steps if step.call_id}
    said = int(str(open_live(capture=router)).partition("about ")[2].split()[0].replace(",", ""))
    assert said >= len(needed) > len(open_model(capture=router).capture.calls)


def test_a_replay_of_the_readers_own_capture_says_whose_prose_it_is(tmp_path, monkeypatch):
    assert "prose" not in str(open_model(capture=SHIPPED))
    shutil.copytree(find_capture(SHIPPED), tmp_path / "plan_and_solve")
    monkeypatch.setenv("COOKBOOK_CAPTURES", str(tmp_path))
    assert "prose describes the shipped run" in str(open_model(capture=SHIPPED))


def test_the_environment_sets_the_cap_only_where_none_is_given(open_live, monkeypatch):
    assert open_live().budget.cap == 1
    monkeypatch.setenv("COOKBOOK_MAX_COST", "$2.5")
    assert (open_live().budget.cap, open_live(max_cost=0).budget.cap) == (2.5, 0)
    monkeypatch.setenv("COOKBOOK_MAX_COST", "2,5")
    with pytest.raises(Halt, match="COOKBOOK_MAX_COST"):
        open_live()


def test_only_a_notebook_of_the_book_is_stopped_by_the_cap(open_live, monkeypatch):
    assert run(ask_once, TASK, open_live(capture=SHIPPED, max_cost=0)).outcome is Outcome.OVER_BUDGET
    monkeypatch.setattr(source, "in_notebook", lambda: True)
    assert run(ask_once, TASK, open_live(capture="mine", max_cost=0)).outcome is Outcome.OVER_BUDGET
    with pytest.raises(CapReached, match="max_cost"):
        compare([ask_once], [TASK], open_live(capture=SHIPPED, max_cost=0))
    assert compare([ask_once], [TASK], open_live(capture=SHIPPED, max_cost=1)).finished
