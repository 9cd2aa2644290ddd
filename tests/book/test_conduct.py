from reasoning_cookbook import Arm, compare
from reasoning_cookbook.book import conduct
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
