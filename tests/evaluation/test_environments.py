"""Each run, trial and branch has an environment of its own, and the grader sees the one behind the reply."""

import asyncio
import itertools
import json
import sqlite3
import subprocess
import sys
import threading
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from functools import partial

import anyio
import pytest
from pydantic import BaseModel

from fake_api import Reply, calling
from reasoning_cookbook import Arm, Task, ToolError, compare, load_results, load_tasks, open_model, run, tool
from reasoning_cookbook.core import Halt, Outcome, copy_tools
from reasoning_cookbook.evaluation import attempts
from reasoning_cookbook.paradigms.best_of import best_of
from reasoning_cookbook.paradigms.cascade import cascade
from reasoning_cookbook.paradigms.code_as_action import code_as_action
from reasoning_cookbook.paradigms.direct import direct
from reasoning_cookbook.paradigms.lats import lats
from reasoning_cookbook.paradigms.llm_compiler import llm_compiler
from reasoning_cookbook.paradigms.plan_and_execute import plan_and_execute
from reasoning_cookbook.paradigms.react import react
from reasoning_cookbook.paradigms.reflexion import reflexion
from reasoning_cookbook.paradigms.rewoo import rewoo
from reasoning_cookbook.paradigms.router import router
from reasoning_cookbook.paradigms.sdk_tools import async_runner_tools
from reasoning_cookbook.paradigms.self_consistency import self_consistency
from reasoning_cookbook.paradigms.self_refine import self_refine
from reasoning_cookbook.paradigms.tool_loop import tool_loop
from reasoning_cookbook.paradigms.tree_of_thoughts import tree_of_thoughts
from released import FIXTURES

MADE = []


class Shop:
    def __init__(self):
        self.db, self.closes = sqlite3.connect(":memory:"), 0
        self.db.execute("create table refunds (id)")
        MADE.append(self)

    def refund(self, order: str) -> str:
        """Refunds an order."""
        if order == "Z9":
            raise ToolError("There is no such order.")
        self.db.execute("insert into refunds values (?)", [order])
        return "Refunded."

    @property
    def refunded(self):
        return [order for (order,) in self.db.execute("select id from refunds")]

    def close(self):
        self.db.close()
        self.closes += 1


@tool(state=[])
def refund(refunded: list, order: str) -> str:
    """Refunds an order."""
    if order == "Z9":
        raise ToolError("There is no such order.")
    refunded.append(order)
    return "Refunded."


@pytest.fixture(autouse=True)
def every_shop_is_closed_once():
    MADE.clear()
    yield
    assert [shop.closes for shop in MADE] == [1] * len(MADE)


def orders_in(environment):
    return getattr(environment, "refunded", environment)


def only_a7(run, environment):
    calls = [step.input["order"] for step in run.named("refund") if not step.error]
    return orders_in(environment) == ["A7"], json.dumps([orders_in(environment), calls])


def has_a7(environment):
    return "A7" in orders_in(environment)


def shop_task(question="Refund A7.", **parts):
    return Task(question, **{"environment": Shop, "grader": only_a7, **parts})


def acting(*orders):
    return [*(f"Action: refund[{order}]" for order in orders), "Answer: done"]


def calls_tools(problem, model, orders=("A7",)):
    model.ask(problem.question)
    for order in orders:
        problem.tools[0](order)
    return "Done."


def refunds_a7(request):
    if len(request["messages"]) > 1:
        return "Answer: done"
    return calling("refund", order="A7") if "tools" in request else "Action: refund[A7]"


def broken_plan():
    return Reply('1. refund("A7")\n2. ref', chunks=['1. refund("A7")\n2. ref'], ending="overloaded")


LATS = Arm(lats, samples=2, iterations=2)
ROUTER = Arm(router, strategy="react", options={"react": {"max_steps": 1}})
SCRIPTS = {
    "react": (react, acting("A7"), ["A7"]),
    "native calls": (tool_loop, [calling("refund", order="A7"), "Done."], ["A7"]),
    "rewoo": (rewoo, ["Plan: Do it.\n#E1 = refund[A7]", "Answer: done"], ["A7"]),
    "a parallel plan": (llm_compiler, ['1. refund("B2")\n2. refund("A7")\n3. join()', "Answer: done"], ["B2", "A7"]),
    "a broken stream": (llm_compiler, [broken_plan(), '1. refund("A7")\n2. join()', "Answer: done"], ["A7"]),
    "a planner": (plan_and_execute, ["1. Refund it.", *acting("A7")], ["A7"]),
    "code": (code_as_action, ['```python\nrefund("A7")\n```', "Answer: done"], ["A7"]),
    "no tools": (direct, ["Done."], []),
    "a second trial": (reflexion, [*acting("B2"), "Wrong order.", *acting("A7")], ["A7"]),
    "a last trial that does nothing": (Arm(reflexion, trials=2), [*acting("B2"), "Hm.", *acting()], []),
    "a search": (
        LATS,
        ["Action: refund[A7]", "Action: refund[B2]", "Score: 9", "Score: 1", *acting("C3")],
        ["A7", "C3"],
    ),
    "a search whose last path has no answer": (
        Arm(lats, samples=2, iterations=2, max_steps=1),
        [
            *("Action: refund[B2]", "Action: refund[C3]", "Score: 9", "Score: 8", "Answer: done", "Hm."),
            *("Action: refund[D4]", "Action: refund[D4]", "Score: 1"),
        ],
        ["B2"],
    ),
    "a cascade that holds": (cascade, ["#E1 = refund[A7]", "Answer: done"], ["A7"]),
    "a cascade that escalates": (cascade, ["#E1 = refund[B2]\n#E2 = refund[Z9]", "Answer: no", *acting("A7")], ["A7"]),
    "an escalation that does nothing": (cascade, ["#E1 = refund[B2]\n#E2 = refund[Z9]", "Answer: no", *acting()], []),
    "a cascade of trials": (Arm(cascade, cheap=reflexion), [*acting("B2"), "Hm.", *acting("A7")], ["A7"]),
    "a fallback": (Arm(ROUTER, fallback="rewoo"), [*acting("B2"), "#E1 = refund[A7]", "Answer: done"], ["A7"]),
    "a fallback with no tools": (Arm(ROUTER, fallback="direct"), [*acting("B2"), "Answer: done"], []),
    "a fallback that fails": (Arm(ROUTER, fallback="rewoo"), [*acting("B2"), "#E1 = refund[A7]", ""], ["B2"]),
}


@pytest.mark.parametrize("held", [{"environment": Shop}, {"tools": [refund]}], ids=["environment", "state"])
@pytest.mark.parametrize(("arm", "script", "orders"), SCRIPTS.values(), ids=SCRIPTS)
def test_the_grader_sees_the_attempt_behind_the_reply_live_resumed_replayed_and_regraded(
    api, open_live, folder, held, arm, script, orders
):
    api.script(*script)
    tasks = [Task("Refund A7.", grader=only_a7, checker=has_a7, **held)]
    sweeps = [compare([arm], tasks, opened) for opened in (open_live(), open_live())]
    sweeps += [compare([arm], tasks, open_model(capture=folder)), load_results(folder).regrade(tasks=tasks)]
    for results in [*sweeps, sweeps[0].regrade()]:
        (done,) = results.runs
        assert (done.ungraded, done.grade_reason) == ("", json.dumps([orders, orders]))
        assert done.correct is (orders == ["A7"])
    assert len(api.requests) == len(script)


def test_runs_at_once_and_a_vote_among_attempts_share_nothing(api, model):
    api.respond = refunds_a7
    arms = [react, tool_loop, Arm(cascade, cheap=react, k=3)]
    results = compare(arms, [shop_task(f"Refund A7, ticket {n}.") for n in range(6)], model, samples=2)
    assert [done.correct for done in results.runs] == [True] * 36
    assert len(results.runs[-1].named("refund")) == 3 and len(results.runs[-1].discarded) == 2


def test_an_async_agent_on_the_sdk_acts_on_its_own(api, model, folder):
    async def mine(problem, model):
        asked = {"model": model.name, "max_tokens": 50, "messages": [{"role": "user", "content": problem.question}]}
        runner = model.async_sdk().beta.messages.tool_runner(**asked, tools=async_runner_tools(problem.tools))
        return await runner.until_done()

    api.respond = refunds_a7
    tasks = [shop_task(f"Refund A7, ticket {n}.", environment=(Shop, Awaited)[n % 2]) for n in range(6)]
    for results in compare([mine], tasks, model), compare([mine], tasks, open_model(capture=folder)):
        assert [done.correct for done in results.runs] == [True] * 6


def test_a_run_that_the_cap_stopped_resumes_to_the_same_state(api, open_live):
    api.script(Reply("Action: refund[A7]", usage={"output_tokens": 10_000}), "Answer: done")
    stopped = run(react, shop_task(), open_live(max_cost=0.005))
    assert (stopped.outcome, stopped.correct, len(stopped.named("refund"))) == (Outcome.OVER_BUDGET, None, 1)
    assert run(react, shop_task(), open_live()).correct and len(api.requests) == 2


def test_a_search_keeps_few_open_and_makes_a_closed_one_again(model, monkeypatch):
    monkeypatch.setattr(attempts, "MOST_OPEN", 3)

    def many(problem, model):
        copies = [copy_tools(problem.tools) for _ in range(6)]
        for tools, order in zip(copies, ["A7", *"BCDEF"], strict=True):
            tools[0](order)
            assert sum(not shop.closes for shop in MADE) <= 3
        problem.keep(copies[0])
        return "Done."

    assert run(many, shop_task(), model).correct


def test_a_paradigm_that_does_not_say_which_copy_it_kept_is_ungraded(model):
    def forgets(problem, model):
        return copy_tools(problem.tools)[0]("A7")

    done = run(forgets, shop_task(), model)
    assert done.correct is None and "problem.keep(tools)" in done.ungraded


def test_an_agent_that_only_acts_is_graded_unless_it_was_stopped(api, model):
    assert run(lambda problem, model: problem.tools[0]("A7") and None, shop_task(), model).correct
    api.script("Action: refund[A7]", Reply("Well", "max_tokens"))
    assert run(react, shop_task(), model).correct is False


@pytest.mark.parametrize("fault", [ZeroDivisionError, KeyboardInterrupt, Halt])
def test_it_is_closed_when_the_paradigm_raises(model, fault):
    def raises(problem, model):
        copy_tools(problem.tools)[0]("A7")
        raise fault

    with pytest.raises(fault):
        run(raises, shop_task(), model)
    assert len(MADE) == 2


def test_one_that_ctrl_c_leaves_behind_is_closed_at_exit():
    program = """
from reasoning_cookbook import Task
from reasoning_cookbook.tools.environments import Environment
class Shop:
    def refund(self): ...
    def close(self): print("closed")
Environment(Task("Q", environment=Shop))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True, timeout=120) == "closed\n"


class Entered(Shop):
    def __enter__(self):
        return self.db

    def __exit__(self, *error):
        self.close()


class Awaited(Shop):
    async def __aenter__(self):
        self._scope, self.loop = anyio.CancelScope().__enter__(), asyncio.get_running_loop()
        return self

    async def __aexit__(self, *error):
        self._scope.__exit__(*error)  # It raises in any other task.
        self.close()

    async def refund(self, order: str) -> str:
        """Refunds an order."""
        assert asyncio.get_running_loop() is self.loop
        return super().refund(order)


class OwnLoop(Shop):
    def refund(self, order: str) -> str:
        """Refunds an order."""
        return asyncio.run(asyncio.sleep(0, super().refund(order)))


@contextmanager
def yielded():
    yield (shop := Shop())
    shop.close()


@asynccontextmanager
async def yielded_later(task):
    with yielded() as shop:
        yield shop


async def only_a7_later(environment):
    await asyncio.sleep(0)
    return environment.refunded == ["A7"]


@pytest.mark.parametrize("grader", [only_a7, only_a7_later])
@pytest.mark.parametrize("make", [Entered, Awaited, OwnLoop, yielded, yielded_later, lambda: Shop(), partial(Shop)])
def test_any_way_to_make_one_keeps_sqlite_on_its_thread(model, make, grader):
    done = run(calls_tools, shop_task(environment=make, grader=grader), model)
    assert (done.correct, done.ungraded, len(MADE)) == (True, "", 1)


def test_its_tools_are_its_public_methods_in_order(api, model):
    class Desk(BaseModel):
        closed: list = []

        def close(self, ticket: int) -> str:
            """Closes a ticket."""
            self.closed.append(ticket)
            return self._said()

        @staticmethod
        def hours(day: str) -> str:
            return f"{day}: 9 to 5"

        @classmethod
        def from_file(cls, path): ...

        def _said(self):
            return "Closed."

    api.script(Reply(stop_reason="tool_use", calls=[("close", {"ticket": "4"}), ("hours", {"day": "Mon"})]), "Done.")
    done = run(
        tool_loop,
        Task("Q", tools=[refund], environment=Desk, grader=lambda environment: environment.closed == [4]),
        model,
    )
    assert done.correct and [step.output for step in done.steps if step.kind == "tool"] == ["Closed.", "Mon: 9 to 5"]
    first, *others = api.requests[0]["tools"]
    assert (first["description"], first["input_schema"]["required"]) == ("Closes a ticket.", ["ticket"])
    assert [each["name"] for each in others] == ["hours", "refund"]


def test_it_is_given_its_task_with_tags_of_its_own(model, saved):
    class Cart:
        def __init__(self, task):
            self.items = task.tags["items"]

        def add(self, item: str) -> int:
            self.items.append(item)
            return len(self.items)

    def has_them(environment, answer):
        return " ".join(environment.items) == answer

    rows = [{"question": "Add A7.", "items": [item], "answer": f"{item} A7"} for item in ("nut", "bolt")]
    tasks = load_tasks(saved(json.dumps(rows), "tasks.json"), environment=Cart, grader=has_them)
    results = compare([calls_tools], tasks, model, samples=2)
    assert [done.correct for each in (results, results.regrade(tasks=tasks)) for done in each.runs] == [True] * 8


def test_several_states_are_shown_by_their_tools_names(model):
    other = tool(lambda seen, text: seen.add(text), name="see", state={"x"})
    task = Task("Q", tools=[refund, other], grader=lambda environment: environment == {"refund": ["A7"], "see": {"x"}})
    assert run(calls_tools, task, model).correct and refund.state == []


def test_a_replay_calls_no_method_unless_the_grader_asks_for_the_environment(model, folder):
    class Sealed(Shop):
        def refund(self, order: str) -> str:
            raise AssertionError

    run(calls_tools, shop_task(), model)
    task = shop_task(environment=Sealed, grader=lambda run: run.named("refund")[0].output == "Refunded.")
    assert run(calls_tools, task, open_model(capture=folder)).correct


def test_one_that_answers_differently_each_time_is_graded_live_and_says_why_not_otherwise(api, model, folder):
    numbers = itertools.count()

    class Numbered(Shop):
        def refund(self, order: str) -> str:
            return f"{super().refund(order)} Receipt {next(numbers)}."

    task = shop_task(environment=Numbered, checker=has_a7)
    api.script(*acting("B2"), "Hm.", *acting("A7"), "Action: refund[A7]", "Score: 9", "Action: refund[B2]")
    live = compare([reflexion], [task], model)
    assert live.runs[0].correct and load_results(folder).runs[0].correct
    again = [compare([reflexion], [task], open_model(capture=folder)).runs[0], live.regrade().runs[0]]
    for done in [*again, run(lats, shop_task("Again.", environment=Numbered, checker=has_a7), model, samples=1)]:
        assert (
            done.correct is None and "Numbered cannot be brought back" in done.ungraded and "Receipt" in done.ungraded
        )


def test_a_regrade_of_a_folder_names_what_it_lacks(model, folder):
    compare([calls_tools], [shop_task()], model)
    opened = load_results(folder)
    assert opened.regrade(lambda run: len(run.named("refund")) / 4).runs[0].score == 0.25
    with pytest.raises(ValueError, match=r"asks for `environment`.*tasks="):
        opened.regrade(only_a7)
    other = type("Other", (), {"pay": lambda self: None})
    assert "there is no tool refund" in opened.regrade(tasks=[shop_task(environment=other)]).runs[0].ungraded


def test_a_regrade_says_what_an_earlier_release_did_not_store():
    table = load_results(FIXTURES / "folders/by_readers/in_format_1").regrade(lambda run: not run.named("refund"))
    assert all(done.correct is None and "holds no steps" in done.ungraded for done in table.runs)
    opened = load_results(FIXTURES / "folders/by_readers/with_tools")
    tasks = [replace(done.task, tools=[refund]) for done in opened.runs]
    again = opened.regrade(has_a7, tasks=tasks)
    assert all(done.correct is None and "an earlier release" in done.ungraded for done in again.runs)


def test_a_call_that_hangs_leaves_its_run_ungraded_and_closing_ends_it(model):
    class Hung:
        def __init__(self):
            self._released = threading.Event()
            made.append(self)

        @tool(timeout=0.05)
        def wait(self, order: str) -> str:
            started.append(order)
            self._released.wait()

        def close(self):
            self._released.set()

    def waits(problem, model):
        for order in "AB":
            with pytest.raises(ToolError, match="did not answer"):
                problem.tools[0](order)

    made, started = [], []
    done = run(waits, Task("Q", environment=Hung, grader=lambda environment: True), model)
    assert done.correct is None and "still busy" in done.ungraded
    assert made[0]._released.is_set() and "B" not in started


class NoTools:
    def _hidden(self): ...


class NeedsPath(Shop):
    def __init__(self, path): ...


class Unnamed:
    def refund(self, *orders): ...


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"environment": NoTools}, "NoTools could not be made.*no public method"),
        ({"environment": NeedsPath}, "NeedsPath could not be made.*'path'"),
        ({"environment": lambda: sys.exit(2)}, "The environment could not be made. SystemExit"),
        ({"environment": Unnamed}, "'refund' needs plain named parameters"),
        ({"tools": [refund]}, "Two of the task's tools are called 'refund'"),
        ({"grader": lambda reply, env: True}, "asks for `env`.*reply, answer, task, run, environment"),
        ({"grader": lambda answer, task: True}, "asks for nothing that a run did"),
        ({"checker": lambda reply, run: True}, "asks for `run`"),
        ({"environment": None, "tools": [refund], "grader": lambda run, trace: True}, "asks for `trace`"),
        ({"environment": None}, "asks for `environment`, and the task has neither"),
    ],
)
def test_bad_input_is_refused_before_any_call(api, model, parts, message):
    fine = [Task(f"Q{n}", "1") for n in range(9)]
    with pytest.raises(ValueError, match=message):
        compare([direct], [*fine, shop_task(**parts)], model)
    with pytest.raises(ValueError, match=message):
        run(direct, shop_task(**parts), model)
    assert not api.requests


def test_an_instance_is_refused():
    with pytest.raises(TypeError, match="give its class"):
        Task("Q", environment=NoTools())


@pytest.mark.parametrize("paradigm", [best_of, Arm(self_consistency, k=3), tree_of_thoughts, self_refine])
def test_a_paradigm_that_only_chooses_among_words_is_refused_before_any_call(api, model, paradigm):
    task = shop_task(checker=has_a7)
    for attempt in partial(compare, [react, paradigm], [task]), partial(run, paradigm, task):
        with pytest.raises(ValueError, match="cannot act on an environment"):
            attempt(model)
    assert not api.requests


@pytest.mark.parametrize("when", ["made", "closed", "graded"])
def test_one_that_fails_mid_sweep_is_ungraded_and_loses_no_paid_call(api, open_live, folder, when):
    class Flaky(Shop):
        def __init__(self, task):
            self.fails = is_down and task.question.endswith("2")
            if self.fails and when == "made":
                raise OSError("disk full")
            super().__init__()

        def close(self):
            super().close()
            if self.fails and when == "closed":
                raise OSError("disk full")

    def grader(environment):
        if environment.fails and when == "graded":
            raise OSError("disk full")
        return has_a7(environment)

    api.respond, is_down = refunds_a7, True
    tasks = [shop_task(f"Refund A7, ticket {n}", environment=Flaky, grader=grader) for n in range(4)]
    for results in compare([react], tasks, open_live()), load_results(folder):
        assert [done.correct for done in results.runs] == [True, True, None, True]
        assert "disk full" in results.verdict and not results.finished
    is_down = False
    assert all(done.correct for done in compare([react], tasks, open_live()).runs) and len(api.requests) == 8


def test_a_failure_that_the_paradigm_catches_still_leaves_the_run_ungraded(model):
    def once():
        if MADE:
            raise OSError("no more")
        return Shop()

    def careless(problem, model):
        problem.tools[0]("A7")
        with pytest.raises(Exception, match="no more"):
            copy_tools(problem.tools)[0]("B2")
        return "Done."

    done = run(careless, shop_task(environment=once), model)
    assert (done.outcome, done.correct) == ("environment failed", None) and "once could not be made" in done.ungraded
