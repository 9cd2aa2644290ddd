"""A calculator that walks a syntax tree with exact fractions. Nothing is passed to `eval`."""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

from reasoning_cookbook.core import ToolError
from reasoning_cookbook.tools.calling import closing_bracket
from reasoning_cookbook.tools.definition import tool

MAX_CHARS = 10_000
MAX_DIGITS = 4_000  # Python will not print an integer much longer than this.
_MAX_BITS = int(MAX_DIGITS * math.log2(10))
_FRACTION_POWER_BITS = 512  # A longer power of a fraction ends up as a float anyway.
_TOO_LARGE = f"The result is too large: the limit is {MAX_DIGITS:,} digits."

Number = Fraction | float
_SYMBOLS = str.maketrans({"×": "*", "·": "*", "÷": "/", "−": "-", "–": "-", "^": "**", "$": "", "€": "", "£": ""})
_GROUPED = r"(?<![\w.])[1-9]\d{0,2}(?:,\d{3})+(?!\d)"
# What models write: another tool's call in place of a number, `[5] + 2`, and `7 / 3, 2` for a rounding.
_CALL = re.compile(r"(?<!\w)([A-Za-z_]\w*)[\[(][\"']?[A-Za-z][^][()]*[])]")
_SQUARE_BRACKETS = re.compile(r"(?<![\w)\]])\[([^][,]+)\]")
_ENDS_IN_PLACES = re.compile(r"([^,a-z/]*/[^,a-z]*), (\d)\)?")


def _power(base: Number, exponent: Number) -> Number:
    if base < 0 and exponent != int(exponent):
        raise ToolError("A negative number to a fractional power has no real value.")
    if isinstance(base, Fraction) and isinstance(exponent, Fraction) and exponent.denominator == 1:
        # Sized before it is computed: nothing can interrupt a huge power once it has started.
        size = math.log2(max(abs(base.numerator), base.denominator))
        if (
            size == 0
            or abs(exponent.numerator) <= (_MAX_BITS if base.denominator == 1 else _FRACTION_POWER_BITS) / size
        ):
            return base**exponent.numerator
    return math.pow(base, exponent)


def _round(value: Number, places: Number = Fraction(0)) -> Fraction:
    """Halves round away from zero, as on paper."""
    if places != int(places) or abs(int(places)) > 100:
        raise ToolError("round() takes a whole number of places, up to 100.")
    scale = Fraction(10) ** int(places)
    return math.floor(abs(Fraction(value)) * scale + Fraction(1, 2)) / scale * (-1 if value < 0 else 1)


def _sqrt(value: Number) -> Number:
    if value < 0:
        raise ToolError("A negative number has no real square root.")
    exact = Fraction(value)
    root = Fraction(math.isqrt(exact.numerator), math.isqrt(exact.denominator))
    return root if root * root == exact else math.sqrt(value)


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "round": _round,
    "abs": abs,
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "sqrt": _sqrt,
    "floor": math.floor,
    "ceil": math.ceil,
}


def _drop_separators(text: str) -> str:
    """Removes thousands separators. Within min() and max(), a comma may part the arguments instead."""
    for call in reversed(list(re.finditer(r"\b(?:min|max) ?\(", text))):
        end = closing_bracket(text, call.end() - 1) or len(text)
        arguments = text[call.end() : end]
        doubtful = [number for number in re.findall(_GROUPED, arguments) if ",0" not in number]
        if doubtful == [arguments.strip()]:  # max(100,200): nobody asks for the largest of one number.
            text = text[: call.end()] + arguments.replace(",", " ,") + text[end:]
        elif doubtful and ", " not in arguments:
            raise ToolError(f"{doubtful[0]} could be one number or several. Put a space after each argument's comma.")
    return re.sub(_GROUPED, lambda number: number[0].replace(",", ""), text)


def _as_python(expression: str) -> str:
    text = _drop_separators(" ".join(expression.translate(_SYMBOLS).split()).rstrip("= "))
    text = re.sub(r"(?<=[\d)]) ?x ?(?=[\d(])", " * ", text)
    text = re.sub(r"(?<![\w.])0+(?=\d)", "", text)
    # With no operand after it, % is a percentage; otherwise it is the remainder.
    text = re.sub(r"(?<![\w.])(\d+\.?\d*|\.\d+) ?%(?= of\b|(?! ?[\w(.]|(?<= %) ?-[\d(]))", r"(\1/100)", text)
    return text.replace(") of ", ") * ")


def _evaluate(node: ast.expr, source: bytes, functions: Mapping[str, Callable[..., Any]]) -> Number:
    def value_of(child: ast.expr) -> Number:
        return _evaluate(child, source, functions)

    written = source[node.col_offset : node.end_col_offset].decode()
    match node:
        case ast.Constant(value) if type(value) is int:
            result: Any = value
        case ast.Constant(float()):
            if abs(Decimal(written).adjusted()) > MAX_DIGITS:
                raise ToolError(_TOO_LARGE)
            result = Fraction(Decimal(written))
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            result = _OPERATORS[type(op)](value_of(operand))
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            result = _OPERATORS[type(op)](_evaluate(left, source, functions), value_of(right))
        case ast.Call(ast.Name(name), arguments, []):
            if name not in functions:
                known = f"It has {', '.join(functions)}." if functions else "It has operators only."
                raise ToolError(f"This calculator has no function {name}(). {known}")
            try:
                result = functions[name](*map(value_of, arguments))
            except (TypeError, ValueError):
                raise ToolError(f"{name}() does not take {len(arguments)} arguments.") from None
        case ast.Tuple():
            raise ToolError(f"{written[:60]} is several values. Work out one at a time, or join them with + - * /.")
        case _:
            raise ToolError(f"{written[:60]} is not arithmetic. Use numbers and + - * / % ^ only.")
    return _bounded(result)


def _bounded(result: Number | int) -> Number:
    if isinstance(result, float):
        if not math.isfinite(result):
            raise ToolError(_TOO_LARGE)
        return result
    exact = Fraction(result)
    if max(exact.numerator.bit_length(), exact.denominator.bit_length()) > _MAX_BITS:
        return float(exact)  # Overflows if the value is huge, and not merely long.
    return exact


def _as_meant(expression: str, functions: Mapping[str, Callable[..., Any]]) -> str:
    """As Python, with the liberties that models take put right."""
    if looked_up := next((call for call in _CALL.finditer(expression) if call[1] not in functions), None):
        raise ToolError(f"Only numbers go here. Call {looked_up[0][:80]} by itself first, and then use its result.")
    source = _SQUARE_BRACKETS.sub(r"(\1)", _as_python(expression))
    if "round" in functions and (rounding := _ENDS_IN_PLACES.fullmatch(source)):
        value, places = rounding.groups()
        return f"round({value.removeprefix('(') if value.count('(') > value.count(')') else value}, {places})"
    return source


def calculate(
    expression: str, functions: Mapping[str, Callable[..., Any]] = _FUNCTIONS, *, strict: bool = False
) -> int | float:
    if not expression.strip():
        raise ToolError("The expression is empty.")
    if len(expression) > MAX_CHARS:
        raise ToolError(f"The expression is too long: the limit is {MAX_CHARS:,} characters.")
    source = _as_python(expression) if strict else _as_meant(expression, functions)
    try:
        # Python would read "#E1" as a comment, and warns of "1if" and of escapes in quotes.
        if re.search(r"""[#'"\\]|\d(?![eE][-+]?\d)\.?[a-zA-Z]""", source):
            raise SyntaxError
        result = _evaluate(ast.parse(source, mode="eval").body, source.encode(), functions)
        return int(result) if isinstance(result, Fraction) and result.denominator == 1 else float(result)
    except (SyntaxError, ValueError):
        raise ToolError(f"Cannot read {expression.strip()[:80]!r} as arithmetic.") from None
    except ZeroDivisionError:
        raise ToolError("Division by zero.") from None
    except ArithmeticError:
        raise ToolError(_TOO_LARGE) from None
    except (RecursionError, MemoryError):
        raise ToolError("The expression is nested too deeply.") from None


@tool
def calculator(expression: str) -> int | float:
    """Works out an arithmetic expression."""
    return calculate(expression)


# No functions, under the same name and description, so a planner cannot tell that round() will fail.
@tool(name="calculator")
def basic_calculator(expression: str) -> int | float:
    """Works out an arithmetic expression."""
    return calculate(expression, {})
