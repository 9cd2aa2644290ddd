"""Arithmetic word problems in eight shapes, with whole-number answers computed here."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from random import Random

from reasoning_cookbook.backends.profiles import Tier
from reasoning_cookbook.book.tasks import tricky_stories
from reasoning_cookbook.book.tasks.tricky_stories import NAMES
from reasoning_cookbook.core import Example, Move, Task

# A story, what its result is called, and the result.
Story = tuple[str, str, int]


# For the few-shot arms. No generated problem has one of these shapes.
EXAMPLES = (
    Example(
        "A hall has 14 rows of 9 seats. 37 seats are taken. What is the number of free seats?",
        "89",
        [Move("Seats: 14 * 9 = 126."), Move("Free: 126 - 37 = 89.")],
    ),
    Example(
        "Lena earns $60. She saves a third of it, and spends $7 on each of 4 books. What is the amount left to spend?",
        "12",
        [Move("Saved: 60 / 3 = 20."), Move("Books: 7 * 4 = 28."), Move("Left: 60 - 20 - 28 = 12.")],
    ),
)


def bakery() -> Task:
    discounted = (320 * (1 - Fraction(3, 8)) - 20) / 2
    return Task(
        "A bakery bakes 320 loaves. By noon it has sold 3/8 of them. It then donates 20 loaves. In the afternoon it "
        "sells half of the rest. It discounts the loaves that are left, and 20% of those go stale and are thrown out. "
        "How many loaves remain?",
        str(discounted * Fraction(80, 100)),
    )


def _change(rng: Random) -> Story:
    name, pens, price = rng.choice(NAMES), rng.randint(12, 19), rng.randint(3, 7)
    pads, dearer = rng.randint(3, 8), rng.randint(2, 9)
    return (
        f"{name} buys {pens} pens at ${price} each and {pads} notebooks that each cost ${dearer} more than a "
        "pen, and pays with six $50 notes.",
        f"the change in dollars that {name} gets",
        300 - pens * price - pads * (price + dearer),
    )


def _fraction_left(rng: Random) -> Story:
    parts, given, kept = rng.choice([3, 5, 7]), rng.randint(1, 6), rng.randint(4, 12)
    eggs = parts * 4 * kept
    rest = eggs - 2 * eggs // parts
    return (
        f"A farm collects {eggs} eggs. It sells 2/{parts} of them, bakes with a quarter of the rest, and then "
        f"gives {given} to each of two neighbours.",
        "the number of eggs left",
        rest - rest // 4 - 2 * given,
    )


def _comparison(rng: Random) -> Story:
    first, second, third = rng.sample(NAMES, 3)
    stamps, times, fewer = rng.randint(23, 68), rng.randint(3, 6), rng.randint(13, 39)
    return (
        f"{first} has {stamps} stamps. {second} has {times} times as many as {first}, and {fewer} fewer than {third}.",
        "the total number of stamps that the three have",
        stamps + 2 * stamps * times + fewer,
    )


def _discount(rng: Random) -> Story:
    chairs, price = rng.randint(3, 7), 20 * rng.randint(3, 12)
    percent, delivery = rng.choice([15, 25, 35, 45]), rng.randint(11, 29)
    return (
        f"A cafe orders {chairs} chairs priced at ${price} each. The shop takes {percent}% off every chair but "
        f"the first, and adds ${delivery} for delivery.",
        "the final cost in dollars",
        chairs * price - (chairs - 1) * price * percent // 100 + delivery,
    )


def _journey(rng: Random) -> Story:
    speed, faster, hours, remaining = rng.randint(41, 69), rng.randint(6, 19), rng.randint(2, 4), rng.randint(15, 95)
    return (
        f"A van has to cover {speed * hours + (speed + faster) * 2 * hours + remaining} km. It drives for "
        f"{hours} hours at {speed} km/h, and then twice as long at a speed {faster} km/h higher.",
        "the distance in km still to go",
        remaining,
    )


def _sharing(rng: Random) -> Story:
    crates, size, shops = rng.randint(13, 29), rng.choice([18, 24, 36, 48]), rng.randint(6, 9)
    each = (crates * size - rng.randint(11, 39)) // shops
    return (
        f"A grower has {crates} crates of {size} pears each. {crates * size - each * shops} pears are rotten "
        f"and thrown away. The rest are shared equally among {shops} shops.",
        "the number of pears that each shop gets",
        each,
    )


def _backwards(rng: Random) -> Story:
    name, lunch, left = rng.choice(NAMES), rng.randint(12, 29), rng.randint(18, 70)
    return (
        f"{name} spends ${lunch} on lunch, then half of what is still in the wallet on a ticket, and has ${left} left.",
        "the amount in dollars that was in the wallet at first",
        2 * left + lunch,
    )


def _distractor(rng: Random) -> Story:
    name, hours, wage = rng.choice(NAMES), rng.randint(5, 8), rng.randint(13, 24)
    days, fare = rng.randint(4, 6), rng.randint(3, 9)
    return (
        f"{name}, who is {rng.randint(19, 45)} and lives {rng.randint(4, 15)} km from work, works {hours} hours "
        f"a day for {days} days at ${wage} an hour. Each day's bus fare is ${fare}.",
        "the pay in dollars that is left after fares",
        (hours * wage - fare) * days,
    )


SHAPES: dict[str, Callable[[Random], Story]] = {
    "change": _change,
    "fraction left": _fraction_left,
    "comparison": _comparison,
    "discount": _discount,
    "journey": _journey,
    "sharing": _sharing,
    "backwards": _backwards,
    "distractor": _distractor,
}


def _hard(seed: int) -> Task:
    rng = Random(f"hard word problem {seed}")
    stories = [SHAPES[shape](rng) for shape in rng.sample(list(SHAPES), 5)]
    text = " ".join(
        f"{story} Let {letter} be {quantity}." for letter, (story, quantity, _) in zip("ABCDE", stories, strict=True)
    )
    a, b, c, d, e = (result for _, _, result in stories)
    return Task(
        f"{text} What is A × B × C − D × E?", str(a * b * c - d * e), tags={"seed": seed, "shape": "five joined"}
    )


def generate(seeds: Iterable[int], tier: Tier) -> list[Task]:
    """One task a seed: a story with a trap, or on the large tier five of the stories here, joined."""
    return list(map(_hard, seeds)) if tier == "large" else tricky_stories.generate(seeds)
