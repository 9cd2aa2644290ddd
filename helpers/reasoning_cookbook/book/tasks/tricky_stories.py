"""Short word problems in which the obvious next step is often the wrong one."""

from collections.abc import Callable, Iterable
from math import ceil
from random import Random

from reasoning_cookbook.core import Task

NAMES = ["Amara", "Bruno", "Chen", "Dalia", "Emil", "Farah", "Goran", "Hana", "Ivo", "Jun"]

Story = tuple[str, int]  # a question and its answer


def _price_changes(dice: Random) -> Story:
    price, coupon, count = 20 * dice.randint(3, 9), dice.randint(6, 19), dice.randint(3, 6)
    rise, cut = dice.choice([(20, 25), (25, 40), (50, 40), (10, 50)])
    now = price * (100 + rise) * (100 - cut) // 10_000
    return (
        f"A lamp cost ${price}. The shop raised its price by {rise}%, and later cut the new price by {cut}%. "
        f"{dice.choice(NAMES)} now buys {count} lamps with one ${coupon} coupon. How many dollars less is that than "
        f"{count} lamps cost at first?",
        count * (price - now) + coupon,
    )


def _parking(dice: Random) -> Story:
    early, later, cheap_hours = dice.randint(2, 4), dice.randint(5, 9), dice.randint(2, 3)
    hour, minute, stay = dice.randint(8, 10), dice.choice([35, 40, 50]), 60 * dice.randint(5, 7) + dice.choice([25, 35])
    leaves = 60 * hour + minute + stay
    return (
        f"A car park charges ${early} for each of the first {cheap_hours} hours, and ${later} for each further hour "
        f"or part of an hour. A car arrives at {hour}:{minute} and leaves at {leaves // 60}:{leaves % 60:02}. How many "
        "dollars does it pay?",
        cheap_hours * early + (ceil(stay / 60) - cheap_hours) * later,
    )


def _tank(dice: Random) -> Story:
    pump, leak, alone, leaking = dice.randint(12, 19), dice.randint(3, 8), dice.randint(4, 9), dice.randint(6, 15)
    return (
        f"A pump starts to fill an empty {pump * alone + (pump - leak) * leaking}-litre tank at {pump} litres a "
        f"minute. After {alone} minutes the tank starts to leak {leak} litres a minute. How many litres has the pump "
        "delivered by the time the tank is full?",
        pump * (alone + leaking),
    )


def _ages(dice: Random) -> Story:
    bridge, older, times = dice.randint(30, 60), dice.randint(12, 25), dice.randint(2, 4)
    ago, ahead = dice.randint(4, 11), dice.randint(12, 18)
    return (
        f"In {ahead} years a wall will be {bridge + older + ahead} years old. It is {older} years older than a bridge. "
        f"A tower is now {times} times as old as the bridge was {ago} years ago. How old was the tower when the bridge "
        "was built?",
        times * (bridge - ago) - bridge,
    )


def _transfers(dice: Random) -> Story:
    first, second = dice.sample(NAMES, 2)
    has, pile, gift = dice.randint(90, 130), 12 * dice.randint(4, 7), dice.randint(5, 17)
    part, word = dice.choice([(3, "third"), (4, "quarter")])
    return (
        f"{first} has {has} marbles, and {second} has {pile - gift}. {first} gives {second} {gift} marbles, and then "
        f"{second} hands back a {word} of all that {second} has. How many marbles must {first} now lose, so as to have "
        f"just as many as {second}?",
        has - gift + pile // part - (pile - pile // part),
    )


def _free_packs(dice: Random) -> Story:
    guests, each, size = dice.randint(23, 48), dice.randint(3, 5), dice.choice([6, 8])
    spare, price, paid_for = dice.randint(7, 19), dice.randint(4, 9), dice.randint(3, 4)
    packs = ceil((guests * each - spare) / size)
    return (
        f"A party has {guests} guests, who each need {each} cups. The host already has {spare} cups. Cups come in "
        f"packs of {size} at ${price} a pack, and after every {paid_for} packs that are paid for, the next one is "
        "free. What is the least number of dollars that the host must spend?",
        (packs - packs // (paid_for + 1)) * price,
    )


def _fence(dice: Random) -> Story:
    gap, long, short, post = dice.randint(3, 6), dice.randint(9, 16), dice.randint(4, 8), dice.randint(6, 12)
    return (
        f"A garden is {gap * long} m long and {gap * short} m wide. One unbroken fence runs along both short sides and "
        f"one long side, with a post every {gap} m and a post at each of its two ends. A post costs ${post}. How many "
        "dollars do the posts cost?",
        (long + 2 * short + 1) * post,
    )


def _spent(dice: Random) -> Story:
    name, extra, less = dice.choice(NAMES), 2 * dice.randint(2, 7), dice.randint(3, 9)
    before_shoes = 4 * dice.randint(12, 25)
    start = (before_shoes + extra) * 3 // 2
    return (
        f"{name} has ${start}, and spends ${extra} more than a third of it on a coat. Shoes then cost ${less} less "
        "than a quarter of what remains. How many dollars more did the coat cost than the shoes?",
        start - before_shoes - (before_shoes // 4 - less),
    )


def _clubs(dice: Random) -> Story:
    both, chess_only, choir_only = dice.randint(7, 15), dice.randint(12, 24), dice.randint(16, 31)
    neither, one_fee, two_fee = dice.randint(5, 13), dice.randint(5, 7), dice.randint(8, 9)
    return (
        f"Of {both + chess_only + choir_only + neither} pupils, {both + chess_only} play chess, {both + choir_only} "
        f"sing, and {neither} do neither. A pupil who does just one of the two pays ${one_fee}, and one who does both "
        f"pays ${two_fee}. How many dollars do they pay in all?",
        (chess_only + choir_only) * one_fee + both * two_fee,
    )


def _warehouse(dice: Random) -> Story:
    arriving, leaving, days, stock = (
        dice.randint(31, 48),
        dice.randint(12, 23),
        dice.randint(8, 14),
        dice.randint(40, 90),
    )
    return (
        f"Before day 1, a store has {stock} crates. Each morning {arriving} more arrive. Each evening {leaving} are "
        f"sent out, except on every third day, when none are. How many crates are in the store at noon on day {days}?",
        stock + days * arriving - (days - 1 - (days - 1) // 3) * leaving,
    )


SHAPES: dict[str, Callable[[Random], Story]] = {
    "price changes": _price_changes,
    "parking": _parking,
    "tank": _tank,
    "ages": _ages,
    "transfers": _transfers,
    "free packs": _free_packs,
    "fence": _fence,
    "spent": _spent,
    "clubs": _clubs,
    "warehouse": _warehouse,
}


def generate(seeds: Iterable[int]) -> list[Task]:
    """One task a seed. The seeds take the shapes in turn."""
    tasks = []
    for seed in seeds:
        shape = list(SHAPES)[seed % len(SHAPES)]
        question, answer = SHAPES[shape](Random(f"tricky story {seed}"))
        tasks.append(Task(question, str(answer), tags={"seed": seed, "shape": shape}, template=shape))
    return tasks
