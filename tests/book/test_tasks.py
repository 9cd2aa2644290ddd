"""Gold answers, worked out again from the questions' own words."""

import re
import sqlite3
from contextlib import closing
from fractions import Fraction
from random import Random

import pytest

from reasoning_cookbook import ToolError, grade, load_tasks
from reasoning_cookbook.book.tasks import colonies, shop, swaps, tricky_stories, word_problems
from reasoning_cookbook.book.tasks.colony_service import remote_tools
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
    for shape, tell in word_problems.SHAPES.items():
        for story, _, result in map(tell, map(Random, range(50))):
            assert FORMULAS[shape](*map(Fraction, re.findall(r"\d+", story))) == result > 0, story


@pytest.mark.parametrize("family", [word_problems, colonies, swaps])
def test_generators_are_seeded_distinct_and_have_a_harder_tier(family):
    easy, again, hard = (
        [task.question for task in family.generate(range(40), tier)] for tier in ("medium", "medium", "large")
    )
    assert easy == again
    assert len(set(easy)) == len(set(hard)) == 40
    assert len("".join(hard)) > 1.25 * len("".join(easy))


def test_colony_questions_can_be_answered_through_the_tools():
    people, supplier = colonies.population, colonies.supplier
    solvers = {
        "difference": lambda names: people(names[0]) - people(names[1]),
        "with supplier": lambda names: people(names[0]) + people(supplier(names[0])),
        "growth": lambda names: calculator(f"{people(names[0])} * 1.3"),
        "two hops": lambda names: people(supplier(supplier(names[0]))),
        "surplus": lambda names: people(names[0]) + people(names[1]) - people(names[2]),
        "supplier gap": lambda names: people(supplier(names[0])) - people(supplier(names[1])),
        "mixed total": lambda names: sum(map(people, names[:-1])) + people(supplier(names[-1])),
        "total": lambda names: sum(map(people, names)),
        "share": lambda names: calculator(f"round({sum(map(people, names[:-1]))} / {people(names[-1])} * 100, 2)"),
        "after changes": lambda names: calculator(f"{people(names[0])} * 1.2 + {people(names[1])} * 0.7"),
        "own share": lambda names: calculator(
            f"round(100 * {people(names[0])} / {people(names[0]) + people(supplier(names[0]))}, 2)"
        ),
        "largests supplier": lambda names: people(supplier(max(names, key=people))),
        "suppliers total": lambda names: sum(people(supplier(supplier(name))) for name in names),
    }
    assert colonies.classic().answer == "69.21"
    for task in (task for tier in ("medium", "large") for task in colonies.generate(range(40), tier)):
        names = re.findall("|".join(colonies.records()), task.question)
        assert grade(str(solvers[task.tags["shape"]](names)), task.answer), task.question


def test_worked_examples_show_what_the_tools_really_return():
    tools = {tool.name: tool for tool in colonies.TOOLS}
    for example in (*colonies.examples(), *colonies.spoiled([0])[0].examples):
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


def _by_simulation(shape, question):
    """Each story worked out again from its text alone, step by step."""
    numbers = [int(number) for number in re.findall(r"\d+", question)]
    if shape == "price changes":
        price, rise, cut, count, coupon, _ = numbers
        return count * price - (count * price * Fraction(100 + rise, 100) * Fraction(100 - cut, 100) - coupon)
    if shape == "parking":
        early, cheap_hours, later, hour, minute, last_hour, last_minute = numbers
        started = range(60 * hour + minute, 60 * last_hour + last_minute, 60)
        return sum(early if at < cheap_hours else later for at, _ in enumerate(started))
    if shape == "tank":
        room, pump, alone, leak = numbers
        return pump * (alone + Fraction(room - pump * alone, pump - leak))
    if shape == "ages":
        ahead, wall_then, older, times, ago = numbers
        bridge = wall_then - ahead - older
        return times * (bridge - ago) - bridge
    if shape == "transfers":
        first, second, gift = numbers
        back = Fraction(second + gift, 3 if "third" in question else 4)
        return (first - gift + back) - (second + gift - back)
    if shape == "free packs":
        guests, each, cups, size, price, paid_for = numbers
        paid = 0
        while cups < guests * each:
            paid += 1
            cups += size * (1 if paid % paid_for else 2)
        return paid * price
    if shape == "fence":
        long, short, gap, post = numbers
        return len(range(0, short + long + short + 1, gap)) * post
    if shape == "spent":
        money, extra, less = numbers
        coat = Fraction(money, 3) + extra
        return coat - ((money - coat) / 4 - less)
    if shape == "clubs":
        pupils, chess, sing, neither, one_fee, two_fee = numbers
        both = chess + sing - (pupils - neither)
        return (pupils - neither - both) * one_fee + both * two_fee
    _, stock, arriving, leaving, last_day = numbers
    return stock + sum(arriving - (leaving if day % 3 else 0) for day in range(1, last_day)) + arriving


def test_each_tricky_story_has_the_answer_that_its_text_leads_to():
    for task in tricky_stories.generate(range(200)):
        assert 0 < int(task.answer) == _by_simulation(task.tags["shape"], task.question), task.question


def test_a_key_puzzle_has_no_shortcut_and_its_working_passes_its_own_checker():
    for task in swaps.generate(range(100), "medium"):
        puzzle = task.tags["puzzle"]
        held = dict(puzzle.start)
        for first, second in puzzle.swaps:
            held[first], held[second] = held[second], held[first]
        assert held[task.answer] == puzzle.colour != puzzle.start[task.answer]
        assert puzzle.first_bad_step("\n".join(move.thought for move in puzzle.worked().moves)).startswith("Every")
    assert swaps.CLASSIC.answer == "Nadia"


def test_the_checker_names_the_first_bad_step_and_never_the_right_holder():
    working = "1. Nadia and Omar: Omar has red.\n2. Omar and Priya: **Omar** still holds the red key.\nAnswer: Omar"
    told, bare = (swaps.CLASSIC.task(names_the_step=told).checker.accepts(working) for told in (True, False))
    assert told == (False, "The first wrong step is 2: after that swap, Omar does not have red.")
    assert bare == (False, "")
    assert swaps.CLASSIC.first_bad_step("Answer: Omar") == "Step 1 does not say who has red."
    reworded = "1. The red key goes to Omar.\n2. Neither Omar nor red is in the pair, so red remains with Omar."
    assert swaps.CLASSIC.first_bad_step(reworded) == told[1]


def test_no_worked_example_has_the_shape_of_a_question():
    def shape(question):
        return re.sub("|".join(colonies.records()), "X", question)

    tasks = [*colonies.generate(range(40), "medium"), *colonies.generate(range(40), "large"), colonies.classic()]
    assert not {shape(task.question) for task in tasks} & {shape(e.question) for e in colonies.examples()}
