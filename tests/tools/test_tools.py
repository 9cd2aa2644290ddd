from fractions import Fraction

import pytest
from hypothesis import given, strategies as st

from reasoning_cookbook import Task, ToolError, tool
from reasoning_cookbook.tools import basic_calculator, calculator
from reasoning_cookbook.tools.calling import read_arguments


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("3**70", 3**70),
        ("(10**30 + 10) / 10", 10**29 + 1),
        ("0.1 + 0.2", 0.3),
        ("5 * 2^3", 40),
        ("-3^2", -9),
        ("7 × 8 ÷ 2 − 3", 25),
        ("6 x 7 =", 42),
        ("17 % 5", 2),
        ("17%5", 2),
        ("200 * 15%", 30),
        ("15% of 200", 30),
        ("50% - 10%", 0.4),
        ("$1,250,000 / 1,000", 1250),
        ("round(63,950 / 92,400 * 100, 2)", 69.21),
        ("round(1,234.567,1)", 1234.6),
        ("63950 / 92400 * 100, 2", 69.21),
        ("(2 / 3 * 100, 2)", 66.67),
        ("[5] + [2 * 3]", 11),
        ("round(2.5)", 3),
        ("round(-2.675, 2)", -2.68),
        ("max(100,200)", 200),
        ("max(100,200) + round(1.26, 1)", 201.3),
        ("max(1,500, 900)", 1500),
        ("max(abs(3), 1,500)", 1500),
        ("min(1,000,2,000)", 1000),
        ("sqrt(144) + abs(-1)", 13),
        ("\t1e3 + 007\n", 1007),
        ("1 ** (10**100)", 1),
        ("1.0001 ** 100000", 1.0001**100000),
    ],
)
def test_calculates(expression, expected):
    result = calculator(expression)
    assert (result, type(result)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("9**9**9**9", "too large"),
        ("10**3000 * 10**3000", "too large"),
        ("1e999999999", "too large"),
        ("2.5 ** 1e9", "too large"),
        ("round(1, 10**9)", "whole number of places"),
        ("1 % 0", "zero"),
        ("0 ** -1", "zero"),
        ("(-8) ^ (1/3)", "no real value"),
        ("  ", "empty"),
        ("1+" * 6000 + "1", "too long"),
        ("(" * 500 + "1" + ")" * 500, "Cannot read"),
        ("-" * 5000 + "1", "nested"),
        ("__import__(1)", "no function"),
        ("(1).real", "not arithmetic"),
        ("True + 1", "not arithmetic"),
        ("1, 2", "several values"),
        ("2 + 3, 2", "several values"),
        ("population[Juno Base] * 2", r"Call population\[Juno Base\] by itself first"),
        ('3 + lookup("Sea Comet")', r'Call lookup\("Sea Comet"\) by itself first'),
        ("5 #E1", "Cannot read"),
        ("'a' * 9", "Cannot read"),
        ("max(48,200,15,750)", "one number or several"),
        ("abs()", "does not take"),
    ],
    ids=lambda value: value[:20],
)
def test_refuses(expression, cause):
    with pytest.raises(ToolError, match=cause):
        calculator(expression)


def test_the_basic_calculator_looks_the_same_and_has_no_functions():
    assert (basic_calculator.name, basic_calculator.description) == (calculator.name, calculator.description)
    assert basic_calculator("2 ^ 5") == 32
    with pytest.raises(ToolError, match=r"no function round\(\)"):
        basic_calculator("round(1.5)")
    with pytest.raises(ToolError, match="several values"):
        basic_calculator("2 / 3, 2")


@given(st.integers(), st.integers(), st.integers(1))
def test_integer_arithmetic_is_exact(a, b, c):
    exact = Fraction(a * b, c) - a
    assert calculator(f"{a:,} × {b} / {c} - {a}") == (exact if exact.denominator == 1 else float(exact))


@given(st.lists(st.sampled_from([*"0129.,+-*/%^() ex", "round(", "max(", "sqrt("])).map("".join) | st.text())
def test_any_text_gives_a_number_or_a_tool_error(expression):
    try:
        assert type(calculator(expression)) in (int, float)
    except ToolError as error:
        assert str(error)


@tool
def repeat(schema: str, times: int = 2) -> str:
    """Repeats
    a word."""
    return schema * times


def test_a_tool_has_a_schema_and_is_still_a_function():
    assert (repeat("ab"), repeat("a", times="3"), repeat(7)) == ("abab", "aaa", "77")
    assert repeat.description == "Repeats a word."
    assert repeat.schema["required"] == ["schema"]
    assert repeat.schema["properties"]["times"]["type"] == "integer"
    with pytest.raises(ToolError, match="times='many'"):
        repeat("a", "many")


def test_what_cannot_be_a_tool_is_named():
    with pytest.raises(ValueError, match="cannot name a tool"):
        tool(lambda text: text)
    with pytest.raises(TypeError, match="plain named parameters"):
        tool(name="any")(lambda *args: args)
    with pytest.raises(TypeError, match="@tool"):
        Task("Why?", tools=[len])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"a, b", 3', {"schema": "a, b", "times": 3}),
        ("times=1, schema='it\\'s'", {"schema": "it's", "times": 1}),
        ("Arthur's Seat, 2", {"schema": "Arthur's Seat", "times": 2}),
        ("1.50", {"schema": "1.50"}),
        ('"C:\\dir"', {"schema": "C:\\dir"}),
    ],
)
def test_reads_arguments(text, expected):
    assert read_arguments(text, repeat) == expected
