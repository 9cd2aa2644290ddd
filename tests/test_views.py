import pytest

from reasoning_cookbook import Task, compare, run
from reasoning_cookbook.evaluation.timelines import MODES, simulate_plan
from reasoning_cookbook.paradigms.react import react
from reasoning_cookbook.tasks.colony_service import remote_tools
from reasoning_cookbook.views.charts import accuracy_and_tokens, transcript_growth
from reasoning_cookbook.views.plan_pictures import timeline_chart
from reasoning_cookbook.views.trace import side_by_side
from reasoning_cookbook.views.widgets import Sliders
from samples import TASK, TOOLS, ask_once
from test_evaluation import planner

MARKUP = "<script>alert(1)</script>"


def test_text_from_models_and_users_stays_text(api, model):
    api.script(f"Action: echo[{MARKUP}]", f"Answer: {MARKUP}")
    comparison = compare({MARKUP: react}, [Task(MARKUP, f"other {MARKUP}", TOOLS)], model)
    for shown in (comparison, comparison.runs[0], side_by_side({MARKUP: comparison.runs[0]})):
        assert "&lt;script&gt;" in shown._repr_html_() and "<script>" not in shown._repr_html_()


def test_a_trace_shows_what_was_extracted_and_what_it_cost(api, model):
    api.script("Six sevens come to 41, in 1 step.\nAnswer: 41 units")
    finished = run(ask_once, TASK, model)
    assert "Extracted <b>41</b>: wrong (gold: 42)" in finished._repr_html_()
    assert f"{finished.usage.cost_usd:.5f}" in finished._repr_html_()


def test_charts_draw_the_runs_own_numbers(api, model):
    api.script("Action: echo[a]", "Answer: 42")
    comparison = compare([react], [TASK], model)
    finished = comparison.runs[0]
    _, tokens = accuracy_and_tokens(comparison).figure.axes
    assert [bar.get_width() for bar in tokens.patches] == [finished.usage.tokens]
    each, total = transcript_growth({"ReAct": finished}).figure.axes
    assert [bar.get_height() for bar in each.patches] == [step.usage.input_tokens for step in finished.named("turn")]
    assert total.lines[0].get_ydata()[-1] == finished.usage.tokens


@pytest.mark.parametrize(
    ("slider", "value", "expected"), [("workers", 1, "parallel 10.0 s"), ("delay", 1, "parallel 5.0")]
)
def test_moving_a_slider_redraws(slider, value, expected):
    def draw(workers, delay):
        return timeline_chart([simulate_plan(planner(1), remote_tools(delay), delay, m, workers) for m in MODES], "")

    widget = Sliders(draw, workers=(4, 1, 8, 1), delay=(3.0, 0.0, 5.0, 0.1))
    assert "parallel 7.0 s" in widget.view.value
    widget.sliders[slider].value = value
    assert expected in widget.view.value
