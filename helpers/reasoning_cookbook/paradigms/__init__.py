"""One module a paradigm. A `# %% name` line starts the code that a notebook's cell of that name holds.

The names here are the parts that those cells build on.
"""

from reasoning_cookbook.model.handle import ModelHandle
from reasoning_cookbook.paradigms.asking import (
    answer_form,
    answer_limit,
    answer_line,
    call_advice,
    sample_call,
    shows_calls,
)
from reasoning_cookbook.paradigms.judgements import asks_for_new_plan
from reasoning_cookbook.tools.calling import logged, menu

__all__ = [
    "ModelHandle",
    "answer_form",
    "answer_limit",
    "answer_line",
    "asks_for_new_plan",
    "call_advice",
    "logged",
    "menu",
    "sample_call",
    "shows_calls",
]
