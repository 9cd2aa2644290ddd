import json
import threading

import pytest
from hypothesis import given, strategies as st

from reasoning_cookbook import tool
from reasoning_cookbook.plans import PlanError, execute, parse_plan
from reasoning_cookbook.plans.parsing import stream_plan
from reasoning_cookbook.plans.scheduler import schedule
from samples import TOOLS

PATIENCE = 10  # Only a broken scheduler waits this long.


@tool
def kinds(items: list) -> str:
    return " ".join(type(item).__name__ for item in items)


def written(plan_format, *steps):
    """Steps are (tool, argument), with @1 for a reference."""
    if plan_format == "json":
        return json.dumps(
            [{"var": f"E{n}", "tool": name, "args": text.replace("@", "E")} for n, (name, text) in enumerate(steps, 1)]
        )
    if plan_format == "rewoo":
        return "\n".join(f"Plan: next. #E{n} = {t}[{text.replace('@', '#E')}]" for n, (t, text) in enumerate(steps, 1))
    return "\n".join(f"{n}. {name}({json.dumps(text.replace('@', '$'))})" for n, (name, text) in enumerate(steps, 1))


def last_value(text):
    result = execute(parse_plan(text, [*TOOLS, kinds]))[-1]
    assert result.error is None
    return result.value


every_format = pytest.mark.parametrize("plan_format", ["json", "rewoo", "numbered"])


@every_format
@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([*[("calculator", f"{n} * 3") for n in range(1, 13)], ("calculator", "@12 - @1")], 33),
        ([("calculator", "1 - 4"), ("calculator", "@1^2")], 9),
        ([("calculator", "120"), ("calculator", "500"), ("calculator", "max(@1,@2, 3)")], 500),
        ([("echo", "1 + 2"), ("calculator", "@1 * 2")], 6),
        ([("calculator", "1 - 4"), ("echo", "It is @1 outside")], "It is -3 outside"),
        ([("calculator", "2 - 2"), ("calculator", "@1")], 0),
        ([("calculator", "1 / 100000"), ("calculator", "@1 * 100000")], 1),
        ([("echo", "a [b] (c), d"), ("echo", "(@1)")], "(a [b] (c), d)"),
        ([("echo", "a\\1 \\g<0>"), ("echo", "@1!")], "a\\1 \\g<0>!"),
        (
            [("echo", "tea"), ("echo", "@1 in TYPE1 tins: $1.25, $1,000 or $300")],
            "tea in TYPE1 tins: $1.25, $1,000 or $300",
        ),
    ],
)
def test_references_are_whole_tokens_and_values(plan_format, steps, expected):
    assert last_value(written(plan_format, *steps)) == expected


@every_format
def test_a_step_may_use_a_later_one(plan_format):
    plan = parse_plan(written(plan_format, ("calculator", "@2 + 1"), ("calculator", "5")), TOOLS)
    assert [result.value for result in execute(plan, workers=1)] == [6, 5]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('1. calculator("2")\n2. echo("x")\n3. kinds(["$1", $2, 1.5])\n4. join()\n5. echo("late")', "int str float"),
        ('Thought: go.\n1. echo(text="a), b")<END_OF_PLAN>', "a), b"),
        ('1. echo ("a") - the first\n2. echo("$1b $1")\n3. Join()', "$1b a"),
        ("#E1 = echo['90s]\nPlan: Using #E1 = music (above).\n#E2 = echo[#E1 at Arthur's]", "'90s at Arthur's"),
        ('[{"id": 1, "tool": "echo", "args": "4"}, {"id": 2, "tool": "calculator", "args": "$1 * 2"}]', 8),
        ("1. echo(Rock, Paper and Scissors)", "Rock, Paper and Scissors"),
        ('Plan: #E2 comes later.\n**#E1** = Echo["q"]\nPlan: Use #E1.\n#E2 = echo[#E1\nagain]', "q\nagain"),
        (
            '[{"var": "sum", "tool": "calculator", "args": "1+1"}, {"tool": "echo", "args": ["sum is $sum"]}]',
            "sum is 2",
        ),
        ('Plan [v2]:\n```json\n{"steps": [{"id": 1, "tool": "echo", "args": {"text": "1. x(y)"}}]}```', "1. x(y)"),
    ],
)
def test_reads_plans_as_models_write_them(text, expected):
    assert last_value(text) == expected


def test_a_result_is_never_read_as_a_reference():
    @tool
    def tricky() -> str:
        return "$2"

    plan = parse_plan('1. tricky()\n2. echo("b")\n3. echo("$1 $2")', [tricky, *TOOLS])
    assert execute(plan)[-1].value == "$2 b"


@every_format
@pytest.mark.parametrize(
    ("steps", "kind"),
    [
        ([("search", "x")], "unknown tool"),
        ([("calculator", "1"), ("calculator", "@1 + @9")], "undefined reference"),
        ([("echo", "@2"), ("echo", "@1")], "dependency cycle"),
        ([("echo", "x")] * 1001, "plan too large"),
    ],
)
def test_faults_have_names_in_every_format(plan_format, steps, kind):
    with pytest.raises(PlanError, match=f"^{kind}"):
        parse_plan(written(plan_format, *steps), TOOLS)


@every_format
@pytest.mark.parametrize("lost", range(1, 12))
def test_a_plan_cut_inside_a_step_is_truncated(plan_format, lost):
    with pytest.raises(PlanError, match=r"^truncated plan"):
        parse_plan(written(plan_format, ("echo", "a"), ("calculator", "(1 + 2)"))[:-lost], TOOLS)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("First add, then halve.", "no plan found"),
        ("```json\n[ ]\n```", "empty plan"),
        ("1. join()", "empty plan"),
        ("#E1 = calculator[2 + 3] * 4", "malformed step"),
        ('1. echo("a") + echo("b")', "malformed step"),
        ('1. echo["a"]\n2. echo("b")', "malformed step"),
        ("#E1 = echo[a]\nPlan: double. **#E2** = #E1 * 2", "malformed step"),
        ("1. echo()", "missing argument"),
        ('1. echo(txt="a")', "unknown argument"),
        ("#E1 = echo[a]\n#E1 = echo[b]", "duplicate step"),
        ("#E1 = echo[a]\n#E2 = #E1 + 1\n#E3 = echo[b]", "malformed step"),
        ('1. echo("a")\n2. echo["b"]\n3. join()', "malformed step"),
        ('[{"var": "E1", "args": {}}]', "malformed step"),
    ],
)
def test_other_faults_have_names(text, kind):
    with pytest.raises(PlanError) as caught:
        parse_plan(text, TOOLS)
    assert caught.value.kind == kind


@every_format
@pytest.mark.parametrize("faulty", [("search", "x"), ("calculator", "@1 + @9"), ("echo", "@2")])
def test_unless_strict_a_faulty_step_fails_with_those_that_need_it_and_the_rest_run(plan_format, faulty):
    text = written(plan_format, ("calculator", "6"), faulty, ("echo", "@2"), ("calculator", "@1 * 7"))
    with pytest.raises(PlanError) as refusal:
        parse_plan(text, TOOLS)
    first, failed, dependent, last = execute(parse_plan(text, TOOLS, strict=False))
    assert (first.value, last.value) == (6, 42)
    assert failed.error == str(refusal.value) and "dependency failed" in dependent.error


@pytest.mark.parametrize(
    "text",
    [
        "#E1 = echo[a]\n#E2 = #E1 + 1\n#E3 = echo[b]",
        "#E1 = echo[a]\n#E2 = calculator[2 + 3] * 4\n#E3 = echo[b]",
        '1. echo("a")\n2. echo["x"]\n3. echo("b")\n4. join()',
    ],
)
def test_unless_strict_a_malformed_line_keeps_its_place_and_calls_nothing(text):
    first, failed, last = execute(parse_plan(text, TOOLS, strict=False))
    assert (first.value, last.value) == ("a", "b") and failed.error.startswith("malformed step")


def test_a_bare_name_at_the_end_is_a_cut_only_if_strict():
    with pytest.raises(PlanError, match=r"^truncated plan"):
        parse_plan(text := "#E1 = echo[a]\nPlan: Return it.\n#E1", TOOLS)
    assert [result.value for result in execute(parse_plan(text, TOOLS, strict=False))] == ["a"]


PIECES = [*"[](){}\"',\n\\", "1. echo(", "#E1 = echo[", "$1", "#E2", '[{"tool":', '"echo"']


@given(st.lists(st.sampled_from(PIECES)), st.booleans())
def test_any_text_gives_a_plan_or_a_plan_error(pieces, strict):
    try:
        plan = parse_plan("".join(pieces), TOOLS, strict=strict)
    except PlanError as error:
        assert str(error).startswith(error.kind)
    else:
        assert len(execute(plan)) == len(plan) > 0


@pytest.mark.parametrize("workers", [1, 2, 8])
def test_a_failed_step_fails_its_dependents_only(workers):
    @tool
    def crash() -> str:
        raise KeyError("boom")

    plan = parse_plan('1. crash()\n2. echo("$1")\n3. echo("$2")\n4. echo("fine")', [crash, *TOOLS])
    results = execute(plan, workers)
    assert [result.error and result.error.split(":")[0] for result in results] == [
        "KeyError",
        "dependency failed",
        "dependency failed",
        None,
    ]


def handshake():
    """`hold` finishes with True only if `release` runs meanwhile."""
    released = threading.Event()
    hold = tool(name="hold")(lambda: released.wait(PATIENCE))
    return released, [hold, tool(name="release")(lambda after="": released.set()), *TOOLS]


def test_steps_do_not_run_in_waves_and_waiting_takes_no_worker():
    _, tools = handshake()
    plan = parse_plan('1. hold()\n2. echo("$1 ")\n3. echo("a")\n4. release("$3")', tools)
    assert execute(plan, workers=2)[0].value is True


def test_a_step_starts_while_the_plan_is_still_arriving():
    released, tools = handshake()

    def lines():
        yield "1. release()"
        yield f'2. echo("{released.wait(PATIENCE)}")'

    assert schedule(stream_plan(lines(), tools))[-1].value == "True"


def test_no_more_steps_run_at_once_than_there_are_workers():
    running, peaks, three = [], [], threading.Barrier(3, timeout=PATIENCE)

    @tool
    def work() -> None:
        running.append(1)
        three.wait()
        peaks.append(len(running))
        three.wait()
        running.pop()

    execute(parse_plan("\n".join(f"{n}. work()" for n in range(1, 13)), [work]), workers=3)
    assert peaks == [3] * 12


@given(st.lists(st.sets(st.integers(0, 20), max_size=3), min_size=1, max_size=15), st.integers(1, 5))
def test_any_graph_gives_the_sequential_result(picks, workers):
    needs = [sorted({pick % n for pick in of_step}) if n else [] for n, of_step in enumerate(picks)]
    expected = []
    for of_step in needs:
        expected.append(1 + sum(expected[n] for n in of_step))
    text = written("numbered", *[("calculator", "1" + "".join(f" + @{n + 1}" for n in of_step)) for of_step in needs])
    assert [result.value for result in execute(parse_plan(text, TOOLS), workers)] == expected


@pytest.mark.parametrize("depth", [51, 600, 950, 5000])
def test_arguments_nested_past_the_limit_are_refused(depth):
    def nested(depth):
        return f'[{{"var": "E1", "tool": "echo", "args": {{"text": {"[" * depth}1{"]" * depth}}}}}]'

    assert len(parse_plan(nested(50), TOOLS)) == 1
    with pytest.raises(PlanError):
        parse_plan(nested(depth), TOOLS)
