"""The six tools of the archipelago. `weigh` and `guess` hide a secret, and can be used only so often."""

import difflib
import re
from dataclasses import dataclass, replace

from reasoning_cookbook.book.tasks.archipelago.world import named, records, roads_from
from reasoning_cookbook.book.tasks.colonies import calculator
from reasoning_cookbook.captures import format_1
from reasoning_cookbook.core import Tool, ToolError
from reasoning_cookbook.tools import tool

_UNITS = {"area": " square km", "height": " m"}
_TO_LIST = " To list records, search for one word: island, town, person, company or ferry."


def _exact_name(name: str) -> str:
    names = {known.casefold(): known for known in records()}
    if (wanted := name.strip().removesuffix(".").casefold()) in names:
        return names[wanted]
    raise ToolError(f"Nothing is called {name}.{_similar(name)}")


def _similar(name: str) -> str:
    near = difflib.get_close_matches(name.title(), records(), n=2)
    return f" Similar: {', '.join(near)}." if near else ""


def describe(name: str) -> str:
    (_, kind), *facts = records()[name].items()
    shown = [
        f"{field.title()}: {', '.join(value) if isinstance(value, list) else value}{_UNITS.get(field, '')}."
        for field, value in facts
    ]
    return " ".join([f"{name}, {kind}.", *shown])


@tool
def search(words: str) -> str:
    """Names the records that hold all the words."""
    wanted = set(re.findall(r"\w+", words.casefold()))
    holding = [name for name in records() if wanted and wanted <= set(re.findall(r"\w+", describe(name).casefold()))]
    # Every town's record holds the word "island", so the name of a kind lists that kind alone.
    of_kind, advice = ([], "") if format_1.IS_REPLAYING.get() else (named(words.strip().casefold()), _TO_LIST)
    found = of_kind or holding
    return f"{len(found)} found: {', '.join(found)}." if found else f"Nothing found.{_similar(words) or advice}"


@tool
def lookup(name: str) -> str:
    """The record of an island, town, person, company, ferry or junction."""
    return describe(_exact_name(name))


@tool
def roads(place: str) -> str:
    """The roads from a town or junction."""
    if not (leaving := roads_from(_exact_name(place))):
        raise ToolError(f"{place} is not a town or a junction.")
    return ", ".join(f"{other} {km} km" for other, km in leaving.items()) + "."


calculate = replace(calculator, name="calculate")
WORLD_TOOLS = (search, lookup, calculate, roads)


@dataclass
class Coins:
    numbers: list[int]
    odd: int
    heavier: bool
    uses_left: int


@dataclass
class Lock:
    code: str
    uses_left: int


def _use(secret: Coins | Lock, uses: str) -> None:
    if secret.uses_left == 0:
        raise ToolError(f"No {uses} are left.")
    secret.uses_left -= 1


@tool(state=Coins([], odd=0, heavier=True, uses_left=0))
def weigh(coins: Coins, left: str, right: str) -> str:
    """Weighs coins against as many others. Give each side's numbers, with spaces between them."""
    pans = [[int(number) for number in re.findall(r"\d+", side)] for side in (left, right)]
    both = pans[0] + pans[1]
    if not both or len(pans[0]) != len(pans[1]) or len(set(both) & set(coins.numbers)) != len(both):
        raise ToolError(f"Put as many coins on each side, each once, from: {' '.join(map(str, coins.numbers))}.")
    _use(coins, "weighings")
    if coins.odd not in both:
        return "They balance."
    return f"The {'left' if (coins.odd in pans[0]) == coins.heavier else 'right'} side is heavier."


def balance(coins: Coins) -> Tool:
    return replace(weigh, state=coins)


def bulls_and_cows(code: str, tried: str) -> tuple[int, int]:
    bulls = sum(a == b for a, b in zip(code, tried, strict=True))
    return bulls, len(set(code) & set(tried)) - bulls


@tool(state=Lock("", uses_left=0))
def guess(lock: Lock, code: str) -> str:
    """Tries a code. A bull is a right digit in its place, and a cow a right digit in another place."""
    code = code.replace(" ", "")
    if not re.fullmatch("[0-9]+", code) or not len(code) == len(set(code)) == len(lock.code):
        raise ToolError(f"A code is {len(lock.code)} different digits.")
    _use(lock, "guesses")
    bulls, cows = bulls_and_cows(lock.code, code)
    return f"{code} opens the lock." if code == lock.code else f"Bulls: {bulls}. Cows: {cows}."


def dial(lock: Lock) -> Tool:
    return replace(guess, state=lock)
