import re
from functools import partial

import pytest

from fake_api import Reply, calling
from reasoning_cookbook import Arm, Task, compare, run
from reasoning_cookbook.backends.servers import OUT_OF_THINKING
from reasoning_cookbook.book.llm_compiler import timeline_chart
from reasoning_cookbook.book.rewoo import transcript_growth
from reasoning_cookbook.book.self_consistency import vote_and_ceiling
from reasoning_cookbook.book.self_refine import word_diff
from reasoning_cookbook.book.tasks.archipelago import hard_tasks
from reasoning_cookbook.book.tasks.colony_service import remote_tools
from reasoning_cookbook.book.thinking import (
    accuracy_by_output,
    thoughts,
    thoughts_of,
    was_cut_short,
    where_thinking_fell,
)
from reasoning_cookbook.book.timelines import MODES, simulate_plan
from reasoning_cookbook.core import Example
from reasoning_cookbook.paradigms.react import react
from reasoning_cookbook.paradigms.registry import PARADIGMS
from reasoning_cookbook.paradigms.self_consistency import self_consistency
from reasoning_cookbook.paradigms.thinking import thinking
from reasoning_cookbook.paradigms.tree_of_thoughts import tree_of_thoughts
from reasoning_cookbook.views.breakdowns import accuracy_by, accuracy_by_model
from reasoning_cookbook.views.markup import abridged
from reasoning_cookbook.views.summaries import accuracy_and_tokens
from reasoning_cookbook.views.trace import side_by_side
from reasoning_cookbook.views.trees import thought_tree
from reasoning_cookbook.views.widgets import Sliders
from samples import TASK, TOOLS, ask_once, letters, planner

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


def test_the_thinking_report_on_claudes_seven_arms(api, model):
    def respond(request):
        effort = request.get("output_config", {}).get("effort")
        if "tools" not in request:
            return "1. Look it up."
        if len(request["messages"]) == 1:
            return calling("lookup", "Which first?" if effort else None, name="Sea Dawn")
        if effort == "xhigh":
            return Reply(
                thinking="", stop_reason="max_tokens", usage={"output_tokens_details": {"thinking_tokens": 300}}
            )
        return f"Answer: {task.answer if effort else 0}"

    loop = PARADIGMS["tool_loop"]
    arms = {
        "plain loop": loop,
        "ReAct": Arm(loop, thoughts=True),
        "planned": Arm(PARADIGMS["plan_and_execute"], executor=loop),
    }
    arms |= {f"thinking ({effort})": Arm(loop, effort=effort) for effort in ("low", "medium", "high", "xhigh")}
    api.respond, task = respond, hard_tasks("large")[0]
    results = compare(arms, [task], model)
    assert list(results.table.correct) == [0, 0, 0, 1, 1, 1, 0] and results.outcomes("thinking (xhigh)")["cut off"] == 1
    assert repr(where_thinking_fell(results)).splitlines()[-1] == "thinking (xhigh) | 400 | 25% | 0% | 75%"
    assert "summary of 100 thinking tokens" in results["thinking (low)"][0]._repr_html_()
    assert {request["thinking"]["type"] for request in api.requests if "output_config" not in request} == {"disabled"}


def test_a_breakdown_draws_each_groups_share(model):
    tasks = [Task(f"Question {n}", str(n % 2), tags={"steps": 8 if n < 3 else 2}) for n in range(4)]
    (panel,) = accuracy_by(compare([ask_once], tasks, model), "steps", "steps").figure.axes
    assert list(panel.lines[0].get_ydata()) == pytest.approx([1, 1 / 3])


def test_each_model_is_a_point_in_the_order_given(model):
    scores = {name: compare([ask_once], [Task("What?", gold)], model) for name, gold in [("tiny", "0"), ("big", "1")]}
    (panel,) = accuracy_by_model(scores).figure.axes
    assert [label.get_text() for label in panel.get_xticklabels()] == ["tiny", "big"]
    assert list(panel.lines[0].get_ydata()) == [0, 1]


def test_a_vote_is_drawn_between_one_sample_and_the_ceiling(api, model):
    api.script("Answer: 41", "Answer: 42", "Answer: 42")
    task = Task(TASK.question, "42", examples=[Example("What is 1 + 1?", "2")])
    arms = {f"vote of {k}": partial(self_consistency, k=k, workers=1) for k in (3, 2, 1)}
    (panel,) = vote_and_ceiling(compare(arms, [task], model, workers=1)).figure.axes
    assert [list(line.get_ydata()) for line in panel.lines] == [[0, 1, 1], [0, 0, 1], [2 / 3] * 3]


def test_spending_is_drawn_by_the_tokens_written_and_not_by_the_setting(api, model):
    api.script(Reply("Answer: 42", usage={"output_tokens": 900}), Reply("Answer: 41", usage={"output_tokens": 30}))
    arms = {effort: partial(thinking, effort=effort) for effort in ("low", "high")}
    (panel,) = accuracy_by_output({"thinking": compare(arms, [TASK], model, workers=1)}).figure.axes
    assert panel.lines[0].get_xydata().tolist() == [[30, 0], [900, 1]]


@pytest.mark.parametrize(
    ("thought", "count", "cut"), [("Six sevens.", 1, False), (f"Six{OUT_OF_THINKING}", 1, True), ("\n", 0, False)]
)
def test_a_thought_is_counted_if_it_has_text_and_is_cut_if_the_server_closed_it(api, model, thought, count, cut):
    api.script(Reply("Answer: 42", thinking=thought))
    done = run(thinking, TASK, model)
    assert (len(thoughts_of(done)), was_cut_short(done)) == (count, cut)


def test_a_thought_is_shown_as_text_with_the_matching_sentence_marked(api, model):
    api.script(Reply("Answer: 42", thinking=f"It is 4.1. Wait, {MARKUP} is a MISTAKE. It is 42."))
    done = run(thinking, TASK, model)
    shown = thoughts(done, highlight="mistake")._repr_html_()
    assert "4.1.<mark> Wait, &lt;script&gt;alert(1)&lt;/script&gt; is a MISTAKE.</mark> It is 42." in shown
    assert "<mark>" not in thoughts(done)._repr_html_()


def test_the_tree_grows_with_its_slider(model):
    done = run(tree_of_thoughts, Task("Spell it", "bab"), model, space=letters, method="beam")
    sizes = [len(thought_tree(done, expansions).figure.axes[0].texts) for expansions in (0, 1, 3, None)]
    assert sizes == [1, 4, 10, 16] and repr(thought_tree(done)).count("the winning path") == 3


def test_a_diff_marks_what_changed_and_escapes_it():
    marked = re.sub(r" style=\"[^\"]*\"", "", word_diff("a red door", "a <b> door"))
    assert marked == "<div>a<del> red</del><ins> &lt;b&gt;</ins> door</div>"


@pytest.mark.parametrize("count", [0, 24, 25, 100])
def test_a_long_reply_is_folded_and_nothing_is_lost(count):
    shown = abridged(range(count), lambda numbers: "".join(f"[{number}]" for number in numbers), "lines")
    assert re.findall(r"\[(\d+)\]", shown) == list(map(str, range(count)))
    assert (f"{count - 15} more lines" in shown) == (count > 24)
