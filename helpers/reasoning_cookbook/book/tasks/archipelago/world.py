"""A seeded, fictional archipelago. No model can know its facts, so it has to look them up."""

import heapq
import json
import math
from collections.abc import Collection, Iterable
from functools import cache
from itertools import combinations, product
from random import Random
from typing import Any

from reasoning_cookbook.core.bundled import DATA

Record = dict[str, Any]
ROADS = 50

_ISLANDS = "Gull Seal Thorn Ember Pine Otter Flint Heron"
_TOWN_PARTS = "Ash Cold Elm Fern Kelp Mill Oak Reed Salt Wren", "wick mouth haven port"
_FIRST_NAMES = "Ada Bo Cal Dina Ed Flo Gil Hal Ida Jo Kit Lea Max Ned Ola Pia Ray Sal Tom Una Val Wes Yan Zoe"
_SURNAMES = "Moss Reeve Pike Frost Vale Finch Rook Dunn Lark Holt Shaw Birch"
_COMPANIES = "Amber Beacon Coral Delta Echo Granite Ivory Jade"
_FERRIES = "Dawn Comet Pearl Swift Rose Storm Breeze Star Spray Maid Arrow Queen"
_JUNCTIONS = "Crow Fox Hare Wolf Stag Owl Ram Hawk"


def build(seed: int = 0) -> dict[str, Any]:
    """What data/archipelago.json holds."""
    rng = Random(f"archipelago {seed}")
    islands = [f"{name} Island" for name in _ISLANDS.split()]
    towns = rng.sample(["".join(parts) for parts in product(*map(str.split, _TOWN_PARTS))], 20)
    people = [f"{name} {rng.choice(_SURNAMES.split())}" for name in _FIRST_NAMES.split()]
    companies = [f"{name} Lines" for name in _COMPANIES.split()]
    junctions = [f"{name} Cross" for name in _JUNCTIONS.split()]
    island_of = {place: islands[at % len(islands)] for at, place in enumerate(towns + junctions)}
    records: dict[str, Record] = {}
    for name in islands:
        on_it = [town for town in towns if island_of[town] == name]
        records[name] = {"kind": "island", "area": rng.randint(40, 400), "towns": on_it}
    for name, mayor in zip(towns, rng.sample(people, len(towns)), strict=True):
        records[name] = {"kind": "town", "island": island_of[name], "population": rng.randint(210, 990), "mayor": mayor}
    for name, born in zip(people, rng.sample(range(1941, 1976), len(people)), strict=True):
        records[name] = {"kind": "person", "born": born, "home": rng.choice(towns)}
    for name, founder in zip(companies, rng.sample(people, len(companies)), strict=True):
        records[name] = {"kind": "company", "founded": rng.randint(1998, 2020), "founder": founder}
    for at, (name, captain) in enumerate(zip(_FERRIES.split(), rng.sample(people, 12), strict=True)):
        owner, ports = companies[at % len(companies)], rng.sample(towns, 2)
        facts = {"owner": owner, "captain": captain, "seats": rng.randint(40, 260), "ports": ports}
        records[f"Sea {name}"] = {"kind": "ferry", **facts}
    for name in junctions:
        records[name] = {"kind": "junction", "island": island_of[name], "height": rng.randint(15, 480)}
    return {"records": records, "roads": _roads(rng, island_of, islands)}


def _roads(rng: Random, island_of: dict[str, str], islands: list[str]) -> list[list[Any]]:
    """The shortest links that join every place, and then other short ones. Bridges carry them between islands."""
    centre = {island: (18 * (at % 4), 18 * (at // 4)) for at, island in enumerate(islands)}
    at = {place: [axis + rng.randint(-8, 8) for axis in centre[island]] for place, island in island_of.items()}
    pairs = sorted(combinations(at, 2), key=lambda pair: math.dist(at[pair[0]], at[pair[1]]))
    joined, chosen = {pairs[0][0]}, []
    while len(joined) < len(at):
        chosen.append(next(pair for pair in pairs if len(joined & set(pair)) == 1))
        joined.update(chosen[-1])
    chosen += rng.sample([pair for pair in pairs if pair not in chosen][:ROADS], ROADS - len(chosen))
    # Some roads wind so much that a way round is shorter.
    return [[a, b, 2 + round(math.dist(at[a], at[b]) * rng.choice([1, 1, 1.3, 2.5]))] for a, b in chosen]


@cache
def _stored() -> dict[str, Any]:
    stored: dict[str, Any] = json.loads((DATA / "archipelago.json").read_text(encoding="utf-8"))
    return stored


def records() -> dict[str, Record]:
    return dict(_stored()["records"])


def named(kind: str) -> list[str]:
    return [name for name, record in records().items() if record["kind"] == kind]


def trail(start: str, fields: Iterable[str]) -> list[Any]:
    """The start, and what each field in turn holds in the record before it."""
    passed = [start]
    for field in fields:
        passed.append(records()[passed[-1]][field])
    return passed


def roads_from(place: str) -> dict[str, int]:
    """The places one road away, in alphabetical order, and the kilometres to each."""
    return dict(sorted((b if a == place else a, km) for a, b, km in _stored()["roads"] if place in (a, b)))


def best_route(start: str, end: str, avoid: Collection[str] = (), fewest_roads: bool = False) -> tuple[int, list[str]]:
    """The kilometres and places of the shortest route, or of the shortest among those with the fewest roads."""
    queue, settled = [(0, 0, [start])], set(avoid)
    while queue:
        _, km, route = heapq.heappop(queue)
        if route[-1] == end:
            return km, route
        if route[-1] not in settled:
            settled.add(route[-1])
            for place, length in roads_from(route[-1]).items():
                heapq.heappush(queue, (len(route) * fewest_roads, km + length, [*route, place]))
    raise LookupError(f"No route leads from {start} to {end}.")
