"""Short word problems in which the obvious next step is often the wrong one. Their amounts can be made large."""

from collections.abc import Callable
from math import ceil
from random import Random

NAMES = ["Amara", "Bruno", "Chen", "Dalia", "Emil", "Farah", "Goran", "Hana", "Ivo", "Jun"]
_LARGE = 1_000

Story = tuple[str, int]  # a question and its answer


class Dice(Random):
    """With `large`, amounts have three more digits, and the reasoning is the same."""

    def __init__(self, seed: int, large: bool) -> None:
        super().__init__(f"tricky story {seed}")
        self._last_digits = Random(f"large amounts {seed}") if large else None

    def amount(self, low: int, high: int) -> int:
        amount = self.randint(low, high)
        return amount * _LARGE + self._last_digits.randrange(_LARGE) if self._last_digits else amount


def _price_before(dice: Dice) -> Story:
    price, coupon, count = 20 * dice.amount(3, 9), dice.amount(6, 19), dice.randint(3, 6)
    rise, cut = dice.choice([(20, 25), (25, 40), (50, 30), (40, 25)])
    paid = count * price * (100 + rise) * (100 - cut) // 10_000 - coupon
    return (
        f"A shop raised the price of a lamp by {rise}%, and later cut the new price by {cut}%. {dice.choice(NAMES)} "
        f"then bought {count} lamps, used one ${coupon} coupon, and paid ${paid}. How many dollars would the "
        f"{count} lamps have cost before either change, with the same coupon?",
        count * price - coupon,
    )


def _parking(dice: Dice) -> Story:
    early, later, evening = dice.amount(2, 4), dice.amount(5, 9), dice.amount(11, 16)
    hour, minute, stay = dice.randint(8, 10), dice.choice([35, 40, 50]), 60 * dice.randint(5, 7) + dice.choice([25, 35])
    leaves, cheap_hours = 60 * hour + minute + stay, dice.randint(2, 3)
    full_price = cheap_hours * early + (ceil(stay / 60) - cheap_hours) * later
    return (
        f"A car park charges ${early} for each of the first {cheap_hours} hours, and ${later} for each further hour "
        f"or part of one. A van pays double, but only for the further hours. A car and a van both arrive at "
        f"{hour}:{minute} and leave at {leaves // 60}:{leaves % 60:02}. The van has a ${evening} voucher. How many "
        "dollars do they pay together?",
        3 * full_price - cheap_hours * early - evening,
    )


def _tank(dice: Dice) -> Story:
    first, leak, second = dice.amount(12, 19), dice.amount(3, 8), dice.amount(6, 11)
    alone, leaking, together = dice.randint(4, 9), dice.randint(3, 7), dice.randint(5, 12)
    pumped = first * (alone + leaking + together) + second * together
    held = pumped - leak * (leaking + together)
    return (
        f"A pump starts to fill an empty {held}-litre tank at {first} litres a minute. After {alone} minutes the tank "
        f"starts to leak {leak} litres a minute. {alone + leaking} minutes after the start, a second pump joins in at "
        f"{second} litres a minute. How many litres have leaked by the time the tank is full?",
        leak * (leaking + together),
    )


def _ages(dice: Dice) -> Story:
    young, older, times = dice.amount(30, 60), dice.amount(12, 25), dice.randint(2, 4)
    ago, ahead = dice.amount(4, 11), dice.amount(5, 14)
    oak = times * (young - ago) - ahead
    return (
        f"In {ahead} years, a tower will be {times} times as old as a bridge was {ago} years ago. A wall is {older} "
        f"years older than the bridge, and in {ago} years it will be {young + older + ago}. How old was the tower "
        "when the bridge was built?",
        oak - young,
    )


def _transfers(dice: Dice) -> Story:
    first, second = dice.sample(NAMES, 2)
    half, gift = 6 * dice.amount(7, 14), dice.amount(5, 17)
    part, word = dice.choice([(3, "third"), (4, "quarter")])
    second_had = half * part // (part - 1) - gift
    return (
        f"{first} and {second} have {2 * half} marbles between them. {first} gives {second} {gift} marbles. Then "
        f"{second} hands a {word} of that larger pile back, and now they have the same number. How many more marbles "
        f"did {second} have than {first} at the start?",
        second_had - (2 * half - second_had),
    )


def _free_packs(dice: Dice) -> Story:
    guests, each, size = dice.amount(23, 48), dice.randint(3, 5), dice.choice([6, 8])
    spare, price, paid_for = dice.amount(7, 19), dice.amount(4, 9), dice.randint(3, 4)
    packs = ceil((guests * each - spare) / size)
    return (
        f"A party has {guests} guests, who each need {each} cups. The host already has {spare} cups. Cups come in "
        f"packs of {size} at ${price} a pack, and after every {paid_for} packs that are paid for, the next one is "
        "free. What is the least number of dollars that the host must spend?",
        (packs - packs // (paid_for + 1)) * price,
    )


def _fence(dice: Dice) -> Story:
    gap, long, short = dice.randint(3, 6), dice.amount(9, 16), dice.amount(4, 8)
    post, dearer = dice.amount(6, 12), dice.amount(3, 8)
    return (
        f"A garden is {gap * long} m long and {gap * short} m wide. One long side is a wall, and the other three "
        f"sides get a fence, with a post every {gap} m and a post at both ends. A post costs ${post}, but one that "
        f"stands at a corner of the garden costs ${dearer} more. How many dollars do the posts cost?",
        (long + 2 * short + 1) * post + 4 * dearer,
    )


def _spent(dice: Dice) -> Story:
    name, extra, less = dice.choice(NAMES), 2 * dice.amount(2, 7), dice.amount(3, 9)
    before_shoes = 4 * dice.amount(12, 25)
    left, start = before_shoes * 3 // 4 + less, (before_shoes + extra) * 3 // 2
    return (
        f"{name} spends ${extra} more than a third of a gift of money on a coat. Shoes then cost ${less} less than a "
        f"quarter of what remains, which leaves ${left}. How many dollars did the coat cost?",
        start - before_shoes,
    )


def _clubs(dice: Dice) -> Story:
    both, chess_only, neither = dice.amount(7, 15), dice.amount(12, 24), dice.amount(5, 13)
    chess, fee, joint = both + chess_only, dice.randint(4, 9), dice.randint(2, 3)
    choir = 2 * chess - (fewer := dice.amount(3, 9))
    pupils = chess_only + choir + neither
    return (
        f"Of {pupils} pupils, {chess} play chess, {neither} are in no club, and the choir has {fewer} fewer than twice "
        f"as many as the chess club. There are no other clubs. Each club charges ${fee}, but a pupil who is in both "
        f"gets ${joint} off each fee. How many dollars do the clubs collect?",
        (chess + choir) * fee - 2 * joint * both,
    )


def _warehouse(dice: Dice) -> Story:
    arriving, leaving, days = dice.amount(31, 48), dice.amount(12, 23), dice.randint(8, 14)
    stock = dice.amount(40, 90)
    peak = stock + (days - 1) * (arriving - leaving) + arriving
    return (
        f"A store has {stock} crates. Each morning {arriving} more arrive, and each evening {leaving} are sent out. "
        f"An alarm rings the moment that the store holds more than {peak - dice.amount(1, 6)} crates. How many crates "
        "have been sent out by then?",
        (days - 1) * leaving,
    )


SHAPES: dict[str, Callable[[Dice], Story]] = {
    "price before": _price_before,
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
