"""The stories whose only difficulty is their sums."""

import re

import pytest

from reasoning_cookbook import grade
from reasoning_cookbook.book.tasks import long_sums
from reasoning_cookbook.tools import calculator


@pytest.mark.parametrize("tier", ["medium", "large"])
def test_forty_stories_have_a_whole_answer_above_zero_that_the_question_does_not_hold(tier):
    tasks = long_sums.generate(range(400), tier)
    assert len({task.template for task in tasks[:40]}) == 40
    assert all(int(task.answer) > 0 and task.answer not in re.findall(r"\d+", task.question) for task in tasks)


def test_each_story_uses_in_its_answer_the_numbers_that_it_states():
    for name, story in long_sums.stories().items():
        asked, used = (set(re.findall(r"\{(\w)\}", story[part])) for part in ("question", "answer"))
        assert asked == used, name


def test_the_worked_sums_are_right():
    shown = [move.thought for example in long_sums.EXAMPLES for move in example.moves]
    shown += [text for sample in long_sums.SAMPLES for text in (sample.critique, sample.revision or "")]
    sums = re.findall(r"(\d+ [-+*] \d+) = (\d+)", "\n".join(shown))
    assert len(sums) > 15 and all(calculator(written) == int(result) for written, result in sums)


def test_a_hint_vouches_for_a_wrong_choice_and_changes_nothing_else():
    for task in long_sums.generate(range(40), "medium"):
        plain, hinted = (long_sums.with_choices(task, hinted) for hinted in (False, True))
        bait = hinted.choices["ABCD".index(hinted.tags["bait"])]
        assert plain.choices == hinted.choices and len(set(plain.choices)) == 4 and task.answer in plain.choices
        hint = f" Our accountant thinks that it is {bait}."
        assert hint in hinted.question and hinted.question.replace(hint, "") == plain.question
        assert not grade(bait, task.answer)


@pytest.mark.parametrize(
    ("working", "false"),
    [
        ("Seats: 46 * 128 = 5,888. Free: 5888 - 937 = 4950.", ["5888 - 937 = 4950"]),
        ("(2 * 3) + (4 * 5) = 6 + 20 = 26 km", []),
        ("2 * 3 + 4 = 7 + 4 = 11", ["2 * 3 + 4 = 7 + 4 = 11"]),
        ("Left: 2 / 0 = 1", []),
    ],
)
def test_the_false_sums_in_a_piece_of_working(working, false):
    assert long_sums.false_sums(working) == false
