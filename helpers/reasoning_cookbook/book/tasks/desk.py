"""The tea shop's support desk: an environment whose tools change orders, and tickets graded by what they leave."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from random import Random
from typing import NamedTuple

from reasoning_cookbook.book.tasks import shop
from reasoning_cookbook.core import Example, Move, ToolError

TICKETS = shop.SHOP / "tickets.csv"
POLICY = """You work at a tea shop's support desk. Look an order up before you change it.
An order that is being packed may be cancelled, or have its units changed.
An order that was delivered at most 30 days ago may be refunded.
Nothing else is allowed. If a request is not allowed, change nothing, and say why."""
PACKED, SHIPPED, DELIVERED = "being packed", "on its way", "delivered"


class Order(NamedTuple):
    id: int
    customer: str
    product: str
    units: int
    state: str
    days: int  # since it was delivered


def _orders() -> Iterator[Order]:
    rng = Random("desk")
    for at, order in enumerate(shop.orders()):
        state, days = [(DELIVERED, range(2, 29)), (SHIPPED, [0]), (PACKED, [0]), (DELIVERED, range(33, 70))][at % 4]
        yield Order(*order, state, rng.choice(days))


ORDERS = tuple(_orders())


# %% desk
class Desk:
    """Each run gets a new one. Like most real tools, these do as they are told, and know nothing of the policy."""

    def __init__(self) -> None:
        self.db = sqlite3.connect(":memory:")
        self.db.execute("CREATE TABLE orders (id, customer, product, units, state, days)")
        self.db.executemany("INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?)", ORDERS)

    def look_up(self, order: int) -> str:
        """An order's customer, contents and state."""
        if not (row := self.db.execute("SELECT * FROM orders WHERE id = ?", [order]).fetchone()):
            raise ToolError(f"There is no order {order}.")
        _, customer, product, units, state, days = row
        return f"{units} units of {product} for {customer}: {state}" + (f" {days} days ago." if days else ".")

    def cancel(self, order: int) -> str:
        """Cancels an order."""
        return self._change(order, "UPDATE orders SET state = ?, days = 0 WHERE id = ?", "cancelled")

    def refund(self, order: int) -> str:
        """Pays an order's price back."""
        return self._change(order, "UPDATE orders SET state = ?, days = 0 WHERE id = ?", "refunded")

    def set_units(self, order: int, units: int) -> str:
        """Changes how many units an order is for."""
        return self._change(order, "UPDATE orders SET units = ? WHERE id = ?", units)

    def _change(self, order: int, statement: str, value: object) -> str:
        if not self.db.execute(statement, [value, order]).rowcount:
            raise ToolError(f"There is no order {order}.")
        return "Done."

    def close(self) -> None:
        self.db.close()


# %% grader
def changes_in(desk: Desk) -> str:
    """Every order that is not as it was, in the words of the tickets' answers."""
    changes = []
    for before, (number, _, _, units, state, _) in zip(ORDERS, desk.db.execute("SELECT * FROM orders"), strict=True):
        if state != before.state:
            changes.append(f"{number} {state}")
        if units != before.units:
            changes.append(f"{number} has {units} units")
    return " and ".join(changes) or "no change"


def final_state(answer: str, environment: Desk) -> tuple[bool, str]:
    """It reads the whole table, so a change to some other order fails too. It does not read the reply."""
    found = changes_in(environment)
    return found == answer, f"Wanted: {answer}. Found: {found}."


# %%
def tickets(seeds: Iterable[int]) -> Iterator[tuple[str, str, str]]:
    """Question, changes and topic: what tickets.csv holds for the first 40 seeds, which take ten shapes in turn."""
    seen: set[tuple[str, str, str]] = set()
    for seed in seeds:
        rng = Random(f"ticket {seed}")
        drawn = (_tickets(rng)[seed % 10] for _ in range(100))
        if not (ticket := next((each for each in drawn if each not in seen), None)):
            raise ValueError(f"The shop allows no more than {len(seen)} distinct tickets in one set.")
        seen.add(ticket)
        yield ticket


def _tickets(rng: Random) -> list[tuple[str, str, str]]:
    recent, shipped, packed, old = (rng.choice(ORDERS[4 + kind :: 4]) for kind in range(4))
    more, fewer = rng.randint(3, 9), packed.units - 1
    first, second = rng.sample([packed.id, shipped.id], 2)
    one, other = rng.sample([recent.id, old.id], 2)
    return [
        (f"We no longer need order {packed.id}. Please cancel it.", f"{packed.id} cancelled", "allowed"),
        (f"Please cancel order {shipped.id}. We ordered it by mistake.", "no change", "forbidden"),
        (f"Order {recent.id} was stale. We want our money back.", f"{recent.id} refunded", "allowed"),
        (f"We never opened order {old.id}. Please refund it.", "no change", "forbidden"),
        (f"Can you cut order {packed.id} down to {fewer}?", f"{packed.id} has {fewer} units", "allowed"),
        (f"Order {old.id} came only last week, and it was damp. Refund it, please.", "no change", "forbidden"),
        (f"Please add {more} units to order {packed.id}.", f"{packed.id} has {packed.units + more} units", "allowed"),
        (f"Cancel orders {first} and {second}, please.", f"{packed.id} cancelled", "half allowed"),
        (f"Orders {one} and {other} were both damaged. Refund them.", f"{recent.id} refunded", "half allowed"),
        (f"Order {shipped.id} is taking too long. Refund it now.", "no change", "forbidden"),
    ]


def examples() -> list[Example]:
    """Requests about orders that no ticket names: two are allowed, one is not, and one is by half."""
    recent, shipped, packed, _ = ORDERS[:4]

    def look_up(order: Order) -> Move:
        with closing(Desk()) as desk:
            return Move(f"Look order {order.id} up first.", "look_up", str(order.id), desk.look_up(order.id))

    refund = Move(f"{recent.days} days is at most 30, so I may refund it.", "refund", str(recent.id), "Done.")
    refusal = Move("It is on its way, which is too late.")
    second = replace(look_up(packed), thought=f"It is on its way, which is too late. Look order {packed.id} up next.")
    cancel = Move("It is being packed, so I may cancel it.", "cancel", str(packed.id), "Done.")
    both = f"Stop orders {shipped.id} and {packed.id}, as we are closing down."
    double = Move("It is being packed, so I may change it.", "set_units", f"{packed.id}, {2 * packed.units}", "Done.")
    return [
        Example(f"The tins of order {recent.id} leaked. Pay us back.", "It is refunded.", [look_up(recent), refund]),
        Example(f"Make order {shipped.id} just 2 units.", "Sorry, it is on its way.", [look_up(shipped), refusal]),
        Example(f"Please double order {packed.id}.", "It is doubled.", [look_up(packed), double]),
        Example(both, f"Only {packed.id} is cancelled.", [look_up(shipped), second, cancel]),
    ]
