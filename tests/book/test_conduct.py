from dataclasses import replace

from reasoning_cookbook import Arm, compare, run
from reasoning_cookbook.book import conduct
from reasoning_cookbook.book.conduct import met_a_limit
from reasoning_cookbook.core import Outcome
from reasoning_cookbook.paradigms.react import react
from samples import TASK


def test_it_counts_calls_refusals_and_limits_apart(api, model):
    api.script("Answer: 42", "Action: calculator[6 *]", "Answer: 41", "Action: calculator[6 * 7]", "Answer: 42")
    arms = {"at once": react, "refused": Arm(react, max_tokens=90), "hurried": Arm(react, max_steps=1, max_tokens=80)}
    first, *rest = (compare({name: arm}, [TASK], model) for name, arm in arms.items())
    assert repr(conduct(first.beside(*rest))).splitlines()[2:] == [
        "at once | 1 | 0 | 0 | 0 | 0",
        "refused | 1 | 1 | 1 | 1 | 0",
        "hurried | 1 | 1 | 0 | 0 | 1",
    ]


def test_a_cut_counts_whether_the_run_or_only_a_call_shows_it(api, model):
    api.script("Answer: 42")
    whole = run(react, TASK, model)
    cut_prompt = replace(whole, outcome=Outcome.CUT_OFF)
    went_on = replace(whole, steps=[replace(whole.steps[0], error="cut off")])
    assert list(map(met_a_limit, (whole, cut_prompt, went_on))) == [False, True, True]
