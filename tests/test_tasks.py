"""Gold answers, worked out again from the questions' own words."""

import re
import sqlite3
from contextlib import closing
from fractions import Fraction

import pytest

from reasoning_cookbook import ToolError, grade, load_tasks
from reasoning_cookbook.tasks import colonies, shop, swaps, word_problems
from reasoning_cookbook.tasks.colony_service import remote_tools
from reasoning_cookbook.tools import calculator

FORMULAS = {
    "change": lambda pens, price, pads, extra, note: 6 * note - pens * price - pads * (price + extra),
    "fraction left": lambda eggs, top, bottom, gift: eggs * (1 - top / bottom) * 3 / 4 - 2 * gift,
    "comparison": lambda first, times, fewer: first + first * times + (first * times + fewer),
    "discount": lambda chairs, price, off, fee: price + (chairs - 1) * price * (1 - off / 100) + fee,
    "journey": lambda total, hours, speed, faster: total - hours * speed - 2 * hours * (speed + faster),
    "sharing": lambda crates, size, rotten, shops: (crates * size - rotten) / shops,
    "backwards": lambda lunch, left: left * 2 + lunch,
    "distractor": lambda age, km, hours, days, wage, fare: hours * days * wage - days * fare,
}


def test_word_problems():
    assert word_problems.bakery().answer == "72"
    for task in word_problems.generate(range(400)):
        numbers = map(Fraction, re.findall(r"\d+", task.question))
        assert FORMULAS[task.tags["shape"]](*numbers) == int(task.answer) > 0, task.question


@pytest.mark.parametrize("family", [word_problems, colonies, swaps])
def test_generators_are_seeded_distinct_and_have_a_harder_tier(family):
    easy, again, hard = ([task.question for task in family.generate(range(40), hard)] for hard in (False, False, True))
    assert easy == again
    assert len(set(easy)) == len(set(hard)) == 40
    assert len("".join(hard)) > 1.5 * len("".join(easy))


@pytest.mark.parametrize("hard", [False, True])
def test_no_shortcut_solves_a_swap_puzzle(hard):
    for task in swaps.generate(range(100), hard):
        held = dict(re.findall(r"(\w+) has (?!one)(\w+)", task.question))
        asked = re.search(r"(\w+)'s key", task.question)[1]
        assert held[asked] != task.answer
        for first, second in re.findall(r"(\w+) and (\w+) swap", task.question):
            held[first], held[second] = held[second], held[first]
        assert held[asked] == task.answer
        assert len(held) - 2 > 3  # Three trials cannot cover the colours, even without the two shortcuts'.


def test_the_classic_swap_puzzle_has_the_flaw():
    assert swaps.CLASSIC.answer == swaps.CLASSIC.start["Nadia"] == "red"
    assert len(swaps.CLASSIC.swaps) == 9


def test_colony_questions_can_be_answered_through_the_tools():
    people, supplier = colonies.population, colonies.supplier
    solvers = {
        "supplier size": lambda names: people(supplier(names[0])),
        "difference": lambda names: people(names[0]) - people(names[1]),
        "with supplier": lambda names: people(names[0]) + people(supplier(names[0])),
        "growth": lambda names: calculator(f"{people(names[0])} * 1.3"),
        "two hops": lambda names: people(supplier(supplier(names[0]))),
        "surplus": lambda names: people(names[0]) + people(names[1]) - people(names[2]),
        "supplier gap": lambda names: people(supplier(names[0])) - people(supplier(names[1])),
        "mixed total": lambda names: sum(map(people, names[:-1])) + people(supplier(names[-1])),
        "total": lambda names: sum(map(people, names)),
        "share": lambda names: calculator(f"round({sum(map(people, names[:-1]))} / {people(names[-1])} * 100, 2)"),
        "suppliers total": lambda names: sum(people(supplier(supplier(name))) for name in names),
    }
    assert colonies.classic().answer == "69.21"
    for task in colonies.generate(range(40)) + colonies.generate(range(40), hard=True):
        names = re.findall("|".join(colonies.records()), task.question)
        assert grade(str(solvers[task.tags["shape"]](names)), task.answer), task.question


def test_worked_examples_show_what_the_tools_really_return():
    tools = {tool.name: tool for tool in colonies.TOOLS}
    for example in colonies.generate_renamed([0])[0].examples:
        for move in [move for move in example.moves if not move.failed]:
            argument = move.argument
            for number, earlier in enumerate(example.moves, 1):
                argument = argument.replace(f"#{number}", earlier.result)
            assert str(tools[move.tool](argument)) == move.result
        assert example.moves[-1].result == example.answer


@pytest.mark.parametrize("population", [colonies.population, remote_tools(0)[0]])
def test_lookups_in_process_and_over_http(population):
    assert population("kepler reach") == 92_400
    with pytest.raises(ToolError, match="Similar: Kepler Reach"):
        population("Kepler")
    with pytest.raises(ToolError, match="renamed Amber Basin"):
        population("Fort Lowell")


def test_the_shops_files_are_its_generators_and_its_tools_agree_with_its_answers(tmp_path):
    def dump(path):
        with closing(sqlite3.connect(path)) as database:
            return list(database.iterdump())

    shop.write_database(tmp_path / "orders.sqlite")
    assert dump(tmp_path / "orders.sqlite") == dump(shop.SHOP / "orders.sqlite")
    tasks = load_tasks(shop.SHOP / "questions.csv")
    assert [(t.question, t.answer) for t in tasks] == [(q, str(a)) for q, a, _ in shop.questions()] and len(tasks) == 40
    assert tasks[4].answer == str(shop.price(shop.product(shop.last_order("blue cafe"))))
    with pytest.raises(ToolError, match="We sell no"):
        shop.price("x' OR '1' = '1")
