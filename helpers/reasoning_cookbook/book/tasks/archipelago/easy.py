"""The easy tier: two shapes of each kind, each solved in one to five tool calls."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import permutations
from random import Random

from reasoning_cookbook.book.tasks.archipelago import tools
from reasoning_cookbook.book.tasks.archipelago.world import named, records, roads_from
from reasoning_cookbook.core import Example, Move, Task, Tool
from reasoning_cookbook.tools import calculator
from reasoning_cookbook.tools.calling import as_text, read_arguments

# The captures of these tasks have the calculator's plain description.
_TOOLS = (tools.search, tools.lookup, replace(calculator, name="calculate"), tools.roads)

# A question with its worked solution, and the tools that it needs beyond the four of the world.
Solved = tuple[Example, Sequence[Tool]]


def _do(thought: str, tool: Tool, argument: str) -> Move:
    return Move(thought, tool.name, argument, as_text(tool(**read_arguments(argument, tool))))


def _solved(question: str, answer: object, moves: Sequence[Move], conclusion: str, *extra: Tool) -> Solved:
    return Example(question, str(answer), [*moves, Move(conclusion)]), extra


def _captains_town(rng: Random) -> Solved:
    ferry = rng.choice(named("ferry"))
    captain = records()[ferry]["captain"]
    home = records()[captain]["home"]
    moves = [
        _do(f"I need the captain of {ferry}.", tools.lookup, ferry),
        _do(f"The captain is {captain}. I need the home town.", tools.lookup, captain),
        _do(f"The home town is {home}. I need its population.", tools.lookup, home),
    ]
    people = records()[home]["population"]
    question = f"What is the population of the home town of the captain of {ferry}?"
    return _solved(question, people, moves, f"The population is {people}.")


def _founders_age(rng: Random) -> Solved:
    company = rng.choice(named("company"))
    founder, founded = records()[company]["founder"], records()[company]["founded"]
    born = records()[founder]["born"]
    moves = [
        _do(f"I need the founder of {company}.", tools.lookup, company),
        _do(f"The founder is {founder}. I need the year of birth.", tools.lookup, founder),
        _do(f"Founded in {founded}, born in {born}. I subtract.", tools.calculate, f"{founded} - {born}"),
    ]
    question = f"How many years after its founder's birth was {company} founded?"
    return _solved(question, founded - born, moves, f"That is {founded - born} years.")


def _island_population(rng: Random) -> Solved:
    island = rng.choice(named("island"))
    towns = records()[island]["towns"]
    people = [records()[town]["population"] for town in towns]
    moves = [_do(f"I need the towns of {island}.", tools.lookup, island)]
    moves += [_do(f"Still to look up: {', '.join(towns[at:])}.", tools.lookup, town) for at, town in enumerate(towns)]
    moves += [_do("I have every town. I add them.", tools.calculate, " + ".join(map(str, people)))]
    question = f"What is the total population of the towns of {island}?"
    return _solved(question, sum(people), moves, f"The total is {sum(people)}.")


def _residents(rng: Random) -> Solved:
    homes = [records()[person]["home"] for person in named("person")]
    town = rng.choice(homes)
    moves = [_do(f"I need every person whose home is {town}.", tools.search, f"person {town}")]
    question = f"How many people in the records have their home in {town}?"
    return _solved(question, homes.count(town), moves, f"The search found {homes.count(town)}.")


def _nearest(rng: Random) -> Solved:
    town = rng.choice([town for town in named("town") if len(roads_from(town)) > 2])
    lengths = list(roads_from(town).values())
    moves = [_do(f"I need the roads from {town}.", tools.roads, town)]
    question = f"How many km is the shortest drive from {town} to any other place?"
    return _solved(question, min(lengths), moves, f"The least of {', '.join(map(str, lengths))} is {min(lengths)}.")


def _by_way_of(rng: Random) -> Solved:
    middle = rng.choice([place for place in named("junction") if len(roads_from(place)) > 2])
    (start, first), (end, second) = sorted(rng.sample(list(roads_from(middle).items()), 2))
    moves = [
        _do(f"Both roads meet at {middle}.", tools.roads, middle),
        _do(f"{start} is {first} km and {end} is {second} km. I add them.", tools.calculate, f"{first} + {second}"),
    ]
    question = f"How many km is it from {start} to {middle} and straight on to {end}?"
    return _solved(question, first + second, moves, f"That is {first + second} km.")


def _three_coins(rng: Random) -> Solved:
    a, b, c = numbers = sorted(rng.sample(range(1, 10), 3))
    odd = rng.choice(numbers)
    question = f"One of the coins {a}, {b} and {c} is heavier than the others. You have one weighing. Which is it?"
    weigh, unused = (tools.balance(tools.Coins(numbers, odd, True, 1)) for _ in range(2))
    plan = f"Left heavier means {a}, right heavier means {b}, balance means {c}."
    seen = {a: "The left is heavier", b: "The right is heavier", c: "They balance"}[odd]
    return _solved(question, odd, [_do(plan, weigh, f"{a}, {b}")], f"{seen}, so it is {odd}.", unused)


def _small_lock(rng: Random) -> Solved:
    a, b, c = sorted(rng.sample("123456789", 3))
    possible = ["".join(digits) for digits in permutations((a, b, c), 2)]
    code = rng.choice(possible[1:])
    moves: list[Move] = []
    guess, unused = (tools.dial(tools.Lock(code, 3)) for _ in range(2))
    while not moves or moves[-1].argument != code:
        tried = possible[0]
        moves.append(_do(f"The code can be {' or '.join(possible)}.", guess, tried))
        possible = [
            other for other in possible if tools.bulls_and_cows(other, tried) == tools.bulls_and_cows(code, tried)
        ]
    question = f"A lock's code is two different digits out of {a}, {b} and {c}. You have three guesses. What is it?"
    return _solved(question, code, moves, f"{code} opened the lock.", unused)


Shape = Callable[[Random], Solved]
SHAPES: dict[str, tuple[Shape, Shape]] = {
    "chain": (_captains_town, _founders_age),
    "aggregate": (_island_population, _residents),
    "route": (_nearest, _by_way_of),
    "puzzle": (_three_coins, _small_lock),
}


@cache
def examples(kind: str, variant: int = 0) -> tuple[Example, ...]:
    """An example of each shape of the kind. A puzzle has only its own tool, so it gets two of its own shape."""
    shapes = [SHAPES[kind][variant]] * 2 if kind == "puzzle" else SHAPES[kind]
    return tuple(shape(Random(f"archipelago {2000 + at}"))[0] for at, shape in enumerate(shapes))


def generate(seeds: Iterable[int]) -> list[Task]:
    """One task a seed, with no question twice and none whose facts a worked example gives away."""
    tasks: dict[str, Task] = {}
    for seed in seeds:
        kind, variant = list(SHAPES)[seed % 4], seed // 4 % 2
        shape, worked, rng = SHAPES[kind][variant], examples(kind, variant), Random(f"archipelago {seed}")
        shown = {(move.tool, move.argument) for example in worked for move in example.actions}
        for solution, extra in (shape(rng) for _ in range(1_000)):
            if solution.question not in tasks and not shown & {(m.tool, m.argument) for m in solution.actions}:
                tags = {"seed": seed, "kind": kind, "steps": len(solution.actions)}
                given = [*_TOOLS, *extra]
                tasks[solution.question] = Task(
                    solution.question, solution.answer, given, examples=worked, tags=tags, template=f"{kind} {variant}"
                )
                break
        else:
            raise ValueError(f"The easy tier allows no more than {len(tasks)} distinct questions in one set.")
    return list(tasks.values())
