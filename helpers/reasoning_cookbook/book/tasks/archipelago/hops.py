"""Questions that follow a chain of records, so that each look-up says what to look up next."""

from collections.abc import Iterable, Iterator
from random import Random

from reasoning_cookbook.backends.profiles import Tier
from reasoning_cookbook.book.tasks.archipelago import tools, worked
from reasoning_cookbook.book.tasks.archipelago.world import named, records, trail
from reasoning_cookbook.core import Task

# The fields of each kind of record that name another, and the kind that they name.
_LINKS = {
    "ferry": {"captain": "person", "owner": "company"},
    "company": {"founder": "person"},
    "person": {"home": "town"},
    "town": {"mayor": "person", "island": "island"},
    "island": {},
}
_ASKED = {
    "company": ("founded", "In what year was {} founded?"),
    "person": ("born", "In what year was {} born?"),
    "town": ("population", "What is the population of {}?"),
    "island": ("area", "What is the area in square km of {}?"),
}
_HOPS = {"medium": range(1, 5), "large": range(5, 9)}
_IN_THE_EXAMPLES = ("person", "home", "mayor")


def _paths(kind: str, hops: int) -> Iterator[tuple[str, ...]]:
    if not hops:
        yield ()
        return
    for field, linked in _LINKS[kind].items():
        yield from ((field, *rest) for rest in _paths(linked, hops - 1))


def generate(seeds: Iterable[int], tier: Tier) -> list[Task]:
    """One task a seed, with no question twice. The seeds take the paths in turn, and none is a worked example's."""
    paths = [(kind, *path) for hops in _HOPS[tier] for kind in _LINKS for path in _paths(kind, hops)]
    paths = [path for path in paths if path != _IN_THE_EXAMPLES]
    Random("hops").shuffle(paths)
    tasks: dict[str, Task] = {}
    for seed in seeds:
        kind, *fields = paths[seed % len(paths)]
        for start in Random(f"hops {seed}").sample(named(kind), len(named(kind))):
            names = trail(start, fields)
            field, asking = _ASKED[records()[names[-1]]["kind"]]
            links = "".join(f"the {link.replace('home', 'home town')} of " for link in reversed(fields))
            question = asking.format(links + start)
            if question not in tasks and len(set(names)) == len(names) and not worked.SHOWN & set(names):
                answer, tags = str(records()[names[-1]][field]), {"seed": seed, "steps": len(names)}
                template = " ".join([kind, *fields])
                tasks[question] = Task(
                    question, answer, tools.WORLD_TOOLS, examples=worked.CHAINS, tags=tags, template=template
                )
                break
        else:
            raise ValueError(f"The archipelago allows no more than {len(tasks)} such questions in one set.")
    return list(tasks.values())
