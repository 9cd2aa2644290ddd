"""Chain-of-thought and self-consistency."""

import pytest
from hypothesis import given, strategies as st

from fake_api import Reply
from reasoning_cookbook import Task, open_model, run
from reasoning_cookbook.book.self_consistency import marks_of, simulate_vote, vote_share
from reasoning_cookbook.book.tasks import chains
from reasoning_cookbook.grading import normal_answer
from reasoning_cookbook.paradigms.chain_of_thought import few_shot_cot, within_budget
from reasoning_cookbook.paradigms.direct import few_shot_direct
from reasoning_cookbook.paradigms.self_consistency import is_decided, self_consistency, tally
from reasoning_cookbook.tools import calculator

WORKED = chains.Chain(12, [("+", 30), ("*", 3)]).worked()
TASK = Task("What is six times seven?", "42", examples=[WORKED])


def answers(*values):
    return [f"Answer: {value}" for value in values]


def test_few_shot_arms_see_the_same_example_with_and_without_its_working(api, model):
    run(few_shot_cot, TASK, model)
    run(few_shot_direct, TASK, model)
    shown = [request["messages"][1]["content"] for request in api.requests]
    assert shown == ["12 + 30 = 42\n42 * 3 = 126\nAnswer: 126", "Answer: 126"]


def test_few_shot_without_examples_says_so(model):
    with pytest.raises(ValueError, match="needs examples"):
        run(few_shot_cot, Task("What?"), model)


def test_a_budget_cuts_the_working_and_forces_an_answer(api, model):
    api.script(Reply("6 * 7 =", "max_tokens"), "Answer: 42")
    assert run(within_budget, TASK, model, budget=5).correct
    assert api.requests[0]["max_tokens"] == 5 and api.requests[1]["messages"][-2]["content"] == "6 * 7 ="


@pytest.mark.parametrize("tier", ["medium", "large"])
def test_chains_are_right_by_the_calculator_and_have_their_stated_depth(tier):
    for task in chains.generate(range(200), tier):
        lines = [move.thought.split(" = ") for move in task.tags["chain"].worked().moves]
        assert [calculator(sum_) for sum_, _ in lines] == [int(result) for _, result in lines]
        assert lines[-1][1] == task.answer and len(lines) == task.tags["steps"]


@pytest.mark.parametrize(
    "replies",
    [
        ["Answer: $1,200.00", "So she has 1200 dollars.", r"\boxed{1200}"],
        ["Answer: 0.5", "Answer: 1/2"],
        ["Answer: seven", "Answer: 7"],
        ["Answer: The Red key.", "answer: red key"],
        ["Answer: Yes, it is.", "yes"],
    ],
)
def test_equal_answers_vote_together(replies):
    assert [votes for _, votes in tally(replies)] == [len(replies)]


def test_different_answers_stay_apart_and_a_hedge_is_none():
    assert len(tally(answers("12", "-12", "1.2", "007", "7", "one of the cats", "1"))) == 7
    assert normal_answer("Answer: 3 or 4") is None


def test_no_answer_never_wins_and_a_tie_goes_to_the_earlier_sample(api, model):
    api.script("", Reply("Answer: 9", "max_tokens"), "Answer: 1 or 2", *answers(42, 41, 41, 42))
    done = run(self_consistency, TASK, model, k=7, workers=1)
    assert done.correct and done.steps[-1].output.startswith("2 of 7") and vote_share(done) == 2 / 7
    assert marks_of(done) == [False, False, False, True, False, False, True]


def test_a_zero_shot_sample_that_is_cut_off_keeps_its_place(api, model):
    api.script("Five eights.", "41", Reply("Six sev", "max_tokens"), "Six sevens.", "42")
    done = run(self_consistency, Task(TASK.question, "42"), model, k=3, workers=1)
    assert marks_of(done) == [False, False, True] and vote_share(done) == 1 / 3


def test_a_vote_with_no_answers_says_so(api, model):
    api.respond = lambda request: ""
    assert run(self_consistency, TASK, model, k=3).outcome == "no answer"


def test_a_smaller_vote_and_an_early_stop_reuse_the_same_samples(api, model, folder):
    api.script(*answers(41, 42, 42, 42, 42, 42, 40, 40, 40))
    assert run(self_consistency, TASK, model, workers=1).usage.calls == 9
    replay = open_model(capture=folder)
    early = run(self_consistency, TASK, replay, stop_early=True)
    assert (early.answer, early.usage.calls) == ("42", 6)
    assert run(self_consistency, TASK, replay, k=1).answer == "41"


def test_without_examples_it_votes_on_zero_shot_chains(api, model):
    api.respond = lambda request: "42" if len(request["messages"]) > 1 else "First, 6 sevens."
    done = run(self_consistency, Task(TASK.question, "42"), model, k=3)
    assert done.correct and done.usage.calls == 6 and vote_share(done) == 1


@given(st.lists(st.sampled_from(["", *answers(1, 2, 3)]), min_size=1, max_size=12))
def test_stopping_early_never_changes_the_winner(replies):
    for drawn in range(len(replies)):
        if is_decided(replies[:drawn], len(replies)):
            assert tally(replies[:drawn])[0][0] == tally(replies)[0][0]


def test_the_simulated_vote_agrees_with_arithmetic():
    simulated = simulate_vote([1, 41], steps=6, step_accuracy=0.8, trap=0.5)
    assert simulated.independent[0] == pytest.approx(0.8**6, abs=0.02) and simulated.independent[1] > 0.95
    assert simulated.copies == [simulated.independent[0]] * 2
    assert simulated.wrong_mode[0] == pytest.approx(0.5 * 0.8**6, abs=0.02) and simulated.wrong_mode[1] < 0.01


def test_a_votes_reply_is_one_samples_and_nothing_more(api, model):
    api.respond = lambda request: "Yes. It divides evenly."
    done = run(self_consistency, Task("Is 4 even?", "yes"), model, k=3)
    assert (done.reply, done.correct) == ("Yes. It divides evenly.", True)
    assert done.named("tally")[0].output.startswith("3 of 3 samples agree")
