"""No cell may assume an outcome: each notebook runs live to its end, whatever the model says.

It takes minutes, so only `make test-any-model` runs it. The notebooks take the three fakes in turn. With EVERY_FAKE=1,
each meets all three.
"""

import hashlib
import json
import os
from functools import cache
from itertools import cycle, product
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from fake_api import Reply
from reasoning_cookbook import load_tasks
from reasoning_cookbook.book.tasks import (
    archipelago,
    chains,
    colonies,
    long_sums,
    shop,
    swaps,
    vouchers,
    word_problems,
    writing,
)
from reasoning_cookbook.book.tasks.vouchers.thoughts import PROPOSE

NOTEBOOKS = sorted(Path(__file__).parents[1].glob("notebooks/*.ipynb"))
NONSENSE = [
    "",
    "<script>alert(1)</script> $\\frac{ $ \ud7ff",
    "Action: [",
    "#E1 = #E1[#E1]\n1. $1($1",
    "Replan: Answer: Answer:",
    "9" * 5000,
    Reply("Thought: well", "max_tokens"),
    Reply(stop_reason="refusal"),
    Reply(stop_reason="tool_use", calls=[("nothing", {"x": None})]),
]


@cache
def gold_answers():
    generated = [
        family.generate(range(40), "large") for family in (chains, colonies, swaps, vouchers, word_problems, writing)
    ]
    generated += [
        archipelago.hard_tasks("large"),
        archipelago.questions("large"),
        colonies.spoiled(range(40)),
        long_sums.generate(range(40), "large"),
    ]
    generated += [
        [colonies.classic(), swaps.CLASSIC.task(), word_problems.bakery()],
        load_tasks(shop.SHOP / "questions.csv"),
    ]
    return {task.question: gold for tasks in generated for task in tasks if (gold := answer_to(task))}


def answer_to(task):
    """The vouchers and the writing have a grader and no gold."""
    if brief := task.tags.get("brief"):
        return " ".join([brief.opening, *brief.words, *["so"] * (brief.most - len(brief.words) - 1)])
    if task.question.startswith("Spend a voucher"):
        return vouchers.basket(next(vouchers.read_left(task.question).solutions()))
    return task.answer


def answering(answer, request):
    """The answer, in the form that the request asks for."""
    system = request.get("system", "")
    if "#E1" in system:
        return f"#E1 = calculator[{answer}]"
    return f'1. calculator("{answer}")\n2. join()' if "join()" in system else f"Answer: {answer}"


def right(request):
    turns = [turn["content"] for turn in reversed(request["messages"]) if isinstance(turn["content"], str)]
    if request.get("system", "").startswith(PROPOSE[:18]):
        return str(next(vouchers.read_left(turns[0]).solutions(), [0])[0])
    golds = (gold for turn in turns for question, gold in gold_answers().items() if question in turn)
    return answering(next(golds, "1"), request)


def wrong(request):
    return answering("-123456", request)


def nonsense(request):
    return NONSENSE[hashlib.sha256(json.dumps(request).encode()).digest()[0] % len(NONSENSE)]


FAKES = [right, wrong, nonsense]
CASES = list(product(NOTEBOOKS, FAKES) if os.environ.get("EVERY_FAKE") else zip(NOTEBOOKS, cycle(FAKES)))


@pytest.mark.parametrize(("path", "respond"), CASES, ids=lambda part: getattr(part, "stem", None))
def test_a_notebook_runs_live_to_its_end(path, respond, api, tmp_path):
    api.respond = respond
    live = os.environ | {"COOKBOOK_MODEL": "claude-haiku-5-5", "COOKBOOK_BASE_URL": api.url}
    notebook = NotebookClient(nbformat.read(path, as_version=4), timeout=300).execute(cwd=tmp_path, env=live)
    assert bool(api.requests) == (path.stem not in ("00_start_here", "17_large_models"))  # Those only read.
    assert "<script>" not in json.dumps(
        [out.get("data", {}).get("text/html") for cell in notebook.cells for out in cell.get("outputs", [])]
    )
