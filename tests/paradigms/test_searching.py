"""Self-Refine, Tree of Thoughts and LATS."""

import json
from functools import partial

import pytest

from reasoning_cookbook import Task, open_model, run, tool
from reasoning_cookbook.book.tasks import vouchers, word_problems, writing
from reasoning_cookbook.book.tasks.vouchers.thoughts import PROPOSE, read_value, voucher_space
from reasoning_cookbook.core import Checker
from reasoning_cookbook.paradigms.best_of import best_of
from reasoning_cookbook.paradigms.lats import JUDGE, Node, backpropagate, lats, select, uct
from reasoning_cookbook.paradigms.reflexion import REFLECTOR, reflexion
from reasoning_cookbook.paradigms.self_refine import Sample, is_satisfied, self_refine
from reasoning_cookbook.paradigms.tree_of_thoughts import tree_of_thoughts
from reasoning_cookbook.tools import calculator
from samples import TASK, letters


def test_self_refine_revises_with_its_history_until_the_critic_is_satisfied(api, model):
    api.script("Answer: 40", "Too low. Verdict: revise", "Answer: 41", "Still low.", "Answer: 42", "Verdict: **Good**.")
    assert run(self_refine, TASK, model).correct
    for request in api.requests[-2:]:
        assert all(earlier in json.dumps(request) for earlier in ["Answer: 40", "Too low", "Answer: 41", "Still low"])


def test_self_refine_stops_at_its_cap_and_may_spoil_a_right_draft(api, model):
    api.script("Answer: 42", "Verdict: revise", "Answer: 43")
    assert run(self_refine, TASK, model, max_revisions=1).answer == "43"


def test_the_critic_sees_every_worked_round_and_the_writer_those_with_a_revision(api, model):
    api.script("Answer: 40", "Verdict: revise", "Answer: 42")
    samples = [Sample("Q1", "bad", "Mend it.", "mended"), Sample("Q2", "fine", "Leave it.")]
    run(self_refine, TASK, model, samples=samples, max_revisions=1)
    _, critic, writer = ([turn["content"] for turn in request["messages"]] for request in api.requests)
    assert critic[1::2] == ["Mend it.", "Leave it."] and writer[1::2] == ["bad", "mended", "Answer: 40"]


def test_redrafting_never_sees_the_critique(api, model):
    api.script("Answer: 40", "Verdict: revise", "Answer: 42", "Verdict: good")
    assert run(self_refine, TASK, model, use_critique=False).correct and api.requests[2] == api.requests[0]


def test_a_separate_critic_is_on_the_same_bill(api, model, open_live, tmp_path):
    api.script("Answer: 42", "Verdict: good")
    done = run(self_refine, TASK, model, critic=open_live("claude-sonnet-5", out=tmp_path / "critic"))
    assert [request["model"] for request in api.requests] == ["claude-haiku-5-5", "claude-sonnet-5"]
    assert done.usage.calls == 2 and "haiku" in done.source and "sonnet" in done.source


@pytest.mark.parametrize("said", ["Verdict: not good", "Verdict: good? No. Verdict: revise", "good", ""])
def test_only_a_clear_verdict_stops_the_refining(said):
    assert not is_satisfied(said)


def test_the_writing_checker_names_each_broken_constraint():
    assert not any(brief.faults(f"Answer: {sentence}") for brief, sentence in writing.WORKED.items())
    brief = writing.Brief(["lamp", "river"], "Our", 3, 6)
    assert brief.faults('"Our lamps lit the river\'s edge."') == []
    assert brief.faults("The clamp fell. It sank in the river.") == ["one sentence", "length", "opening", "lamp"]


@pytest.mark.parametrize(
    ("reply", "faults"),
    [
        ('Sure! Here is a sentence:\n\n"Our lamps lit the river."\n\nIt has 5 words.', []),
        ("**Our lamps lit the river.** (5 words)\n- lamp: yes\n- river: yes", []),
        ("Answer: Our lamps lit the river. I hope that helps!", []),
        ("Draft: Our lamps are lit.\nRevised: Our lamps lit the river.", []),
        ("Our word lit lamp and river.", []),
        ("Our lamp-lit river is slow tonight.", []),
        ("Our lamps lit the road.\n\nThis sentence uses lamp and river.", ["river"]),
        ("Our lamps shone.\n\nThe river slept.", ["one sentence"]),
        ("Night fell. Our lamps lit rivers.", ["one sentence", "opening"]),
    ],
)
def test_the_writing_checker_leaves_out_remarks_about_the_draft(reply, faults):
    assert writing.Brief(["lamp", "river"], "Our", 3, 6).faults(reply) == faults


def test_the_writing_samples_end_with_no_word_missing():
    for sample in writing.SAMPLES:
        words = sample.question.rstrip(".").partition("use: ")[2].split(", ")
        assert all(word in (sample.revision or sample.draft) for word in words)
        assert is_satisfied(sample.critique) == (not sample.revision)


def test_the_word_problems_worked_examples_add_up():
    sums = [move.thought.partition(": ")[2].rstrip(".") for each in word_problems.EXAMPLES for move in each.moves]
    assert all(calculator(left) == int(right) for left, right in (each.split(" = ") for each in sums))


VOUCHER = vouchers.task("$12 for 3 or 5 | 4 or 7")


def test_values_ignore_case_and_punctuation():
    replies = ["Sure.", "likely!", "I am not sure", "Sure, let me see.\nImpossible."]
    assert list(map(read_value, replies)) == [1, 0.6, 0.3, 0]


@pytest.mark.parametrize(
    ("options", "expanded", "found"),
    [
        ({"method": "breadth-first"}, ["", "a", "b", "ba", "aa", "ab", "bb"], True),
        ({"method": "depth-first"}, ["", "a", "aa", "ab", "b", "ba"], True),
        ({"method": "beam", "width": 2}, ["", "a", "b", "ba", "aa"], True),
        ({"method": "beam", "width": 1}, ["", "a", "aa"], False),
        ({"branching": 1}, ["", "a", "aa"], False),
        ({"depth": 2}, ["", "a", "b"], False),
    ],
)
def test_each_method_expands_the_nodes_that_it_should(model, options, expanded, found):
    done = run(tree_of_thoughts, Task("Spell it", "bab"), model, space=letters, **options)
    assert ["".join(step.input["path"]) for step in done.named("expanded")] == expanded and done.correct == found


def test_the_search_drops_illegal_steps_and_values_equal_states_once(api, model):
    proposals = {"$12 for 3 or 5 | 4 or 7": "9, 5, 05, 3", "$7 for 4 or 7": "6, 7"}

    def respond(request):
        state = request["messages"][-1]["content"]
        if request["system"] == PROPOSE.format(3):
            return proposals[state]
        return "Sure." if state in proposals else "impossible"

    api.respond = respond
    done = run(tree_of_thoughts, VOUCHER, model, space=voucher_space, method="beam")
    assert done.correct and done.reply == "Answer: 5 + 7"
    assert [len(done.named(name)) for name in ("illegal", "seen before", "value", "propose")] == [2, 1, 2, 2]


def test_free_text_follows_the_votes_and_replays(api, model, folder):
    api.script("train", "bus", "Best: 2", "Best: 2", "Best: 1", "Take the bus.")
    search = partial(tree_of_thoughts, branching=2, depth=1)
    done = run(search, Task("Plan a trip."), model)
    first, second = (step.output for step in done.named("sample"))
    assert done.named("chosen")[0].output == second and first not in api.last_turn()
    assert run(search, Task("Plan a trip."), open_model(capture=folder)) == done


def test_the_search_stops_at_its_cap_on_calls(api, model):
    done = run(tree_of_thoughts, Task("Plan."), model, max_calls=5)
    assert (done.outcome, done.usage.calls) == ("step limit", 6)


def test_best_of_k_stops_at_the_first_sample_that_the_checker_accepts(api, model):
    api.script("Answer: 3 + 7", "Answer: 5 + 7")
    assert run(best_of, VOUCHER, model, k=5).correct and len(api.requests) == 2


def test_uct_and_backpropagation_match_the_sums_on_paper():
    often, seldom = Node([], visits=6, total=3.6), Node([], visits=2, total=0.8)
    root = Node([], children=[often, seldom], visits=8, total=4)
    # ln 8 = 2.0794: 0.6 + sqrt(2.0794 / 6) = 1.1887, and 0.4 + sqrt(2.0794 / 2) = 1.4197.
    assert [uct(child, root, 1) for child in root.children] == pytest.approx([1.1887, 1.4197], abs=1e-4)
    assert select(root, exploration=0) == [root, often]
    seldom.children = [leaf := Node([], total=0.9), Node([], total=0.1)]
    path = select(root, exploration=1)
    assert path == [root, seldom, leaf]
    backpropagate(path, 1.0)
    assert [(node.visits, node.total) for node in [*path, often]] == [(9, 5), (3, 1.8), (2, 1.9), (6, 3.6)]


def playing(actions, scores):
    """Replies with each state's actions in turn."""
    remaining = {state: iter(moves) for state, moves in actions.items()}

    def respond(request):
        last = request["messages"][-1]["content"]
        if request["system"] == REFLECTOR:
            return "Do not buy the cheapest."
        if request["system"] == JUDGE:
            return next((f"Score: {score}" for seen, score in scores.items() if last.endswith(seen)), "no idea")
        return next(next(moves for state, moves in remaining.items() if state in last))

    return respond


def test_lats_backs_up_keeps_each_branchs_state_and_learns_from_failure(api, model, folder):
    actions = {
        "$12 for": ["Action: buy[3]", "Action: buy[5]"],
        "Left: $9": ["Action: buy[7]"],
        "Done: 3 + 7": ["Answer: 3 + 7"],
        "Left: $7": ["Action: buy[7]"] * 2,
        "Done: 5 + 7": ["Answer: 5 + 7"],
    }
    api.respond = playing(actions, {"$9 for 4 or 7.": 9, "$7 for 4 or 7.": 6})
    done = run(lats, VOUCHER, model, samples=2)
    first, second = (step.input["tree"] for step in done.named("iteration"))
    assert done.correct and [node[1:] for node in first] == [(2, 0), (2, 0.45), (1, 0.6)]
    assert [node[1] for node in second] == [3, 2, 2, 2]
    assert all("Do not buy the cheapest." in json.dumps(done.named(name)[-1].input) for name in ("turn", "value"))
    assert run(lats, VOUCHER, open_model(capture=folder), samples=2).steps == done.steps


@pytest.mark.parametrize("vary", [False, True])
def test_lats_names_the_actions_already_sampled_only_if_asked_to_vary(api, model, vary):
    api.script("Action: buy[3]", "Action: buy[3]", "Action: buy[5]", "Score: 0", "Score: 9", "Answer: 5 + 7")
    done = run(lats, VOUCHER, model, vary=vary)
    told = ["Tried from here already: buy[3]. " in json.dumps(step.input) for step in done.named("turn")]
    assert done.correct and told == [False, vary, vary, False]


def test_lats_checks_an_answer_before_a_move_with_full_marks(api, model):
    api.script("Action: buy[5]", "Answer: 5 + 7", "Score: 10")
    done = run(lats, VOUCHER, model, samples=2)
    assert done.correct and done.usage.calls == 3


@pytest.mark.parametrize("reply", ["Answer: 1", "Action: noop[]"])
def test_lats_ends_when_its_tree_is_exhausted(api, model, reply):
    api.respond = lambda request: reply
    task = Task("Go", "2", [tool(lambda: "ok", name="noop")], checker=Checker(lambda reply: False))
    assert run(lats, task, model, max_steps=1, iterations=50).detail == "The tree is exhausted."


def test_reflexion_resets_the_environment_for_each_trial(api, model):
    api.script("Action: buy[3]", "Answer: 3 + 7", "Spend more.", "Action: buy[5]", "Answer: 5 + 7")
    done = run(reflexion, VOUCHER, model)
    assert done.correct and not any(step.error for step in done.steps)
    assert "buy[3] -> Left: $9" in api.last_turn(2)


def test_reflexions_checker_and_grader_see_the_reply_and_its_reflector_the_actions(api, model):
    api.script("Action: calculator[6 * 7]", "Answer: 5", "I misread it.", "Answer: 6")
    task = Task("Six sevens?", "42", [calculator], checker=Checker(lambda reply: "42" in reply))
    assert run(reflexion, task, model, trials=2).reply.split() == ["Answer:", "6"]
    assert "calculator[6 * 7] -> 42" in api.last_turn(2)
