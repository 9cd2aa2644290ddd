"""The hard tasks: long chains, whole sets, routes with a trap, and the two classic puzzles."""

from collections.abc import Callable, Iterable, Sequence
from random import Random

from reasoning_cookbook.book.tasks.archipelago import tools, worked
from reasoning_cookbook.book.tasks.archipelago.world import best_route, named, trail
from reasoning_cookbook.core import Task, Tool

# A question, its answer, and the tools that it needs beyond the four of the world.
Question = tuple[str, object, Sequence[Tool]]


def _follow(name: str, *fields: str) -> int:
    return int(trail(name, fields)[-1])


def _mayors_age(rng: Random) -> Question:
    ferry, year = rng.choice(named("ferry")), rng.randint(2001, 2024)
    question = f"What age did the mayor of the home town of the captain of {ferry} reach in {year}?"
    return question, year - _follow(ferry, "captain", "home", "mayor", "born"), ()


def _seats_by_people(rng: Random) -> Question:
    ferry = rng.choice(named("ferry"))
    question = f"Multiply the seats of {ferry} by the population of the home town of its owner's founder."
    return question, _follow(ferry, "seats") * _follow(ferry, "owner", "founder", "home", "population"), ()


def _area_by_age(rng: Random) -> Question:
    company = rng.choice(named("company"))
    question = (
        f"Take the area in square km of the island on which the founder of {company} has a home. Multiply it "
        "by the years from that founder's birth to the company's founding."
    )
    years = _follow(company, "founded") - _follow(company, "founder", "born")
    return question, _follow(company, "founder", "home", "island", "area") * years, ()


def _seats_of_elders(rng: Random) -> Question:
    born = {ferry: _follow(ferry, "captain", "born") for ferry in named("ferry")}
    year = rng.choice(sorted(born.values())[4:10])
    question = f"How many seats are there on all the ferries whose captain was born before {year}?"
    return question, sum(_follow(ferry, "seats") for ferry in born if born[ferry] < year), ()


def _people_on_large_islands(rng: Random) -> Question:
    area = rng.choice(sorted(_follow(island, "area") for island in named("island"))[1:6])
    towns = [town for town in named("town") if _follow(town, "island", "area") > area]
    question = f"What is the total population of the towns on islands of more than {area} square km?"
    return question, sum(_follow(town, "population") for town in towns), ()


def _seats_of_new_companies(rng: Random) -> Question:
    year = rng.choice(sorted(_follow(company, "founded") for company in named("company"))[1:6])
    ferries = [ferry for ferry in named("ferry") if _follow(ferry, "owner", "founded") > year]
    question = f"How many seats are there on all the ferries of companies founded after {year}?"
    return question, sum(_follow(ferry, "seats") for ferry in ferries), ()


def _trap(rng: Random) -> Question:
    while True:
        start, end = rng.sample(named("town"), 2)
        (km, _), (direct_km, direct) = best_route(start, end), best_route(start, end, fewest_roads=True)
        if km < direct_km and len(direct) > 3:
            return f"How many km is the shortest route by road from {start} to {end}?", km, ()


def _detour(rng: Random) -> Question:
    while True:
        start, end, closed = rng.sample(named("town"), 3)
        km, route = best_route(start, end)
        try:
            detour_km, _ = best_route(start, end, avoid=[closed])
        except LookupError:
            continue
        if km < detour_km and len(route) > 3:
            return (
                f"How many km is the shortest route by road from {start} to {end} that avoids {closed}?",
                detour_km,
                (),
            )


def _twelve_coins(rng: Random) -> Question:
    coins = tools.Coins(list(range(1, 13)), rng.randint(1, 12), rng.random() < 0.5, uses_left=3)
    question = (
        f"{rng.choice(named('person'))} has 12 coins, numbered 1 to 12. One is heavier or lighter than the others. "
        "You have three weighings. Give its number, with a minus sign if it is lighter."
    )
    return question, coins.odd if coins.heavier else -coins.odd, [tools.balance(coins)]


def _four_digit_lock(rng: Random) -> Question:
    code = "".join(rng.sample("0123456789", 4))
    question = f"The safe of {rng.choice(named('person'))} has a code of four different digits. You have eight guesses."
    return f"{question} What is the code?", code, [tools.dial(tools.Lock(code, uses_left=8))]


SHAPES: dict[str, Sequence[Callable[[Random], Question]]] = {
    "chain": (_mayors_age, _seats_by_people, _area_by_age),
    "aggregate": (_seats_of_elders, _people_on_large_islands, _seats_of_new_companies),
    "route": (_trap, _detour),
    "puzzle": (_four_digit_lock, _twelve_coins),
}
_EXAMPLES = {
    "chain": worked.CHAINS,
    "aggregate": worked.AGGREGATES,
    "route": worked.ROUTES,
    "puzzle 0": worked.LOCKS,
    "puzzle 1": worked.COINS,
}


def generate(seeds: Iterable[int]) -> list[Task]:
    """One task a seed, with no question twice. The seeds take the four kinds in turn."""
    tasks: dict[str, Task] = {}
    for seed in seeds:
        kind, rng = list(SHAPES)[seed % 4], Random(f"hard archipelago {seed}")
        variant = seed // 4 % len(SHAPES[kind])
        shape, template = SHAPES[kind][variant], f"{kind} {variant}"
        for question, answer, extra in (shape(rng) for _ in range(100)):
            if question not in tasks:
                given, examples = [*tools.WORLD_TOOLS, *extra], _EXAMPLES.get(kind) or _EXAMPLES[template]
                tags = {"seed": seed, "kind": kind}
                tasks[question] = Task(question, str(answer), given, examples=examples, tags=tags, template=template)
                break
        else:
            raise ValueError(f"The archipelago allows no more than {len(tasks)} distinct questions in one set.")
    return list(tasks.values())
