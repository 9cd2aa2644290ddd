"""Worked examples for each kind of task. Their observations are what the tools really return."""

from collections.abc import Sequence

from reasoning_cookbook.book.tasks.archipelago import tools
from reasoning_cookbook.book.tasks.archipelago.world import named, records, roads_from
from reasoning_cookbook.core import Example, Move, Tool
from reasoning_cookbook.tools.calling import as_text, read_arguments


def _do(thought: str, tool: Tool, argument: str) -> Move:
    return Move(thought, tool.name, argument, as_text(tool(**read_arguments(argument, tool))))


def _chain(question: str, start: str, links: Sequence[str], asked: str) -> Example:
    """The first thought says where the chain leads, as in ReAct's paper, and each later one what is left of it."""
    moves, name, fields = [], start, [*links, asked]
    thought = f"From {start} I need: {', then '.join(fields)}."
    for done, field in enumerate(fields, 1):
        moves.append(_do(thought, tools.lookup, name))
        name = records()[name][field]
        thought = f"{field.title()}: {name}. Still needed: {', then '.join(fields[done:]) or 'nothing'}."
    whom = [start, *(f"that {link}" for link in links)]
    plan = [f"Look up {record}, for the field {field}." for record, field in zip(whom, fields, strict=True)]
    return Example(question.format(start), str(name), [*moves, Move(thought)], plan)


def _fares(ferry: str, dollars: int) -> Example:
    seats = records()[ferry]["seats"]
    moves = [
        _do(f"From {ferry} I need: seats, then times {dollars}.", tools.lookup, ferry),
        _do(f"Seats: {seats}. Still needed: times {dollars}.", tools.calculate, f"{seats} * {dollars}"),
        Move(f"That is {seats * dollars}. Still needed: nothing."),
    ]
    question = f"How many dollars does {ferry} take, at {dollars} for each seat?"
    plan = [f"Look up {ferry}, for the field seats.", f"Multiply by {dollars}."]
    return Example(question, str(seats * dollars), moves, plan)


def _planned(example: Example, links: Sequence[str], asked: str, *last: Move) -> Example:
    """The example as a plan, which cannot know a result. As in ReWOO's paper, a model step reads each record."""
    moves = [example.moves[0]]
    for link in links:
        moves.append(Move(f"Read the {link}.", "LLM", f"#{len(moves)} Who or what is its {link}? Give the name alone."))
        moves.append(Move(f"Look up that {link}.", tools.lookup.name, f"#{len(moves)}"))
    moves.append(Move(f"Read the number for {asked}.", "LLM", f"#{len(moves)} Give the number for {asked}, alone."))
    return Example(example.question, example.answer, [*moves, *last])


def _low_junctions(under: int) -> Example:
    moves = [_do("This is about junctions, so I list those.", tools.search, "junction")]
    kept, thought = [], "I check each."
    for junction in named("junction"):
        moves.append(_do(f"{thought} Next is {junction}.", tools.lookup, junction))
        height = records()[junction]["height"]
        kept += [height] if height < under else []
        thought = f"{height} is {'under' if height < under else 'not under'} {under}."
    moves.append(_do(f"{thought} I add the ones that count.", tools.calculate, " + ".join(map(str, kept))))
    question = f"What is the total height of the junctions that are under {under} m high?"
    plan = ["Search for the junctions.", "Look up each, for its height.", f"Add the heights under {under}."]
    return Example(question, str(sum(kept)), [*moves, Move(f"The total is {sum(kept)}.")], plan)


def _first_born(town: str) -> Example:
    people = [name for name in named("person") if records()[name]["home"] == town]
    moves = [_do(f"This is about people, so I list those of {town}.", tools.search, f"person {town}")]
    thought = "I check each."
    for person in people:
        moves.append(_do(f"{thought} Next is {person}.", tools.lookup, person))
        thought = f"Born: {records()[person]['born']}."
    year = min(records()[person]["born"] for person in people)
    question = f"In what year was the eldest person whose home is {town} born?"
    plan = [f"Search for the people of {town}.", "Look up each, for the year of birth.", "Take the earliest."]
    return Example(question, str(year), [*moves, Move(f"{thought} The earliest is {year}.")], plan)


def _shortest_route(start: str, end: str) -> Example:
    """Dijkstra's method: always go on from the nearest place that has not been tried."""
    reached, tried = {start: 0}, set()
    moves, thought, place = [], f"I need the roads from {start}.", start
    while place != end:
        moves.append(_do(thought, tools.roads, place))
        km = reached.pop(place)
        tried.add(place)
        for other, length in roads_from(place).items():
            if other not in tried:
                reached[other] = min(km + length, reached.get(other, km + length))
        place = min(reached, key=reached.__getitem__)
        thought = f"Reached: {', '.join(f'{name} {km}' for name, km in reached.items())}. The nearest is {place}."
    question = f"How many km is the shortest route by road from {start} to {end}?"
    plan = [f"Get the roads from {start}.", "Go on from the nearest place not yet tried.", f"Stop when that is {end}."]
    return Example(question, str(reached[end]), [*moves, Move(f"{thought} That is the goal.")], plan)


def _four_coins() -> Example:
    weigh = tools.balance(tools.Coins([1, 2, 3, 4], odd=2, heavier=False, uses_left=2))
    moves = [
        _do("I weigh 1 against 2.", weigh, "1, 2"),
        _do("So 1 is heavier or 2 is lighter, and 3 is true. I weigh 1 against 3.", weigh, "1, 3"),
        Move("1 is true, so 2 is lighter."),
    ]
    question = (
        "One of the coins 1 to 4 is heavier or lighter than the others. You have two weighings. "
        "Give its number, with a minus sign if it is lighter."
    )
    return Example(question, "-2", moves, ["Weigh some coins against others.", "Weigh a suspect against a true coin."])


def _two_digit_lock() -> Example:
    guess = tools.dial(tools.Lock("31", uses_left=3))
    moves = [
        _do("I start with 12.", guess, "12"),
        _do("One of 1 and 2 is there, in the other place. So it is 31 or 23.", guess, "23"),
        _do("It is not 23, which leaves 31.", guess, "31"),
        Move("31 opened the lock."),
    ]
    question = "A lock's code is two different digits out of 1, 2 and 3. You have three guesses. What is it?"
    return Example(question, "31", moves, ["Guess a code.", "Guess one that fits every result, until the lock opens."])


CHAINS = (
    _fares("Sea Queen", 7),
    _chain("What is the area in square km of the island of {}?", "Crow Cross", ["island"], "area"),
    _chain("In what year was the mayor of the home town of {} born?", "Cal Vale", ["home", "mayor"], "born"),
)
PLANNED_CHAINS = (
    _planned(CHAINS[0], [], "seats", Move("Multiply by 7.", tools.calculate.name, "#2 * 7")),
    _planned(CHAINS[1], ["island"], "area"),
    _planned(CHAINS[2], ["home", "mayor"], "born"),
)
SHOWN = {move.argument for example in CHAINS for move in example.moves}
# Shown one kind of record alone, a small model looks up that kind whatever it is asked.
AGGREGATES = (_low_junctions(150), _first_born("Reedhaven"))
ROUTES = (_shortest_route("Stag Cross", "Ashwick"),)
COINS, LOCKS = (_four_coins(),), (_two_digit_lock(),)
