"""The world, and solvers that reach each hard task's answer through the tools alone."""

import heapq
import json
import re
from collections import Counter
from itertools import permutations

import pytest

from reasoning_cookbook import ToolError, grade, tool
from reasoning_cookbook.book.tasks.archipelago import allowed, hard_tasks, questions, tools, worked, world
from reasoning_cookbook.core import copy_tools
from reasoning_cookbook.core.bundled import DATA
from reasoning_cookbook.paradigms.rewoo import planner_turns
from reasoning_cookbook.plans import execute, parse_plan

HARD = hard_tasks("large")


class Solver:
    """Knows the question and the tools' text, and nothing else."""

    def __init__(self, task):
        self.question, self.calls, self.records = task.question, 0, {}
        self.tools = {tool.name: tool for tool in copy_tools(task.tools)}

    def use(self, name, *arguments):
        self.calls += 1
        return self.tools[name](*arguments)

    def follow(self, name, *fields):
        for field in fields:
            self.records[name] = self.records.get(name) or self.use("lookup", name)
            name = re.search(rf"{field}: (.*?)(?: square km)?\.", self.records[name])[1]
        return name

    def all_of(self, kind):
        return self.use("search", kind).rstrip(".").partition(": ")[2].split(", ")

    def solve(self):
        for pattern, method in METHODS.items():
            if found := re.search(pattern, self.question):
                return method(self, *found.groups())
        raise AssertionError(f"No solver for: {self.question}")

    def mayors_age(self, ferry, year):
        return self.use("calculate", f"{year} - {self.follow(ferry, 'Captain', 'Home', 'Mayor', 'Born')}")

    def seats_by_people(self, ferry):
        people = self.follow(ferry, "Owner", "Founder", "Home", "Population")
        return self.use("calculate", f"{self.follow(ferry, 'Seats')} * {people}")

    def area_by_age(self, company):
        area = self.follow(company, "Founder", "Home", "Island", "Area")
        years = f"{self.follow(company, 'Founded')} - {self.follow(company, 'Founder', 'Born')}"
        return self.use("calculate", f"{area} * ({years})")

    def seats(self, path, wanted):
        ferries = [ferry for ferry in self.all_of("ferry") if wanted(int(self.follow(ferry, *path)))]
        return sum(int(self.follow(ferry, "Seats")) for ferry in ferries)

    def people(self, area):
        islands = [island for island in self.all_of("island") if int(self.follow(island, "Area")) > int(area)]
        towns = [town for island in islands for town in self.follow(island, "Towns").split(", ")]
        return sum(int(self.follow(town, "Population")) for town in towns)

    def route(self, start, end, closed):
        queue, settled = [(0, start)], {closed}
        while (nearest := heapq.heappop(queue))[1] != end:
            if nearest[1] not in settled:
                settled.add(nearest[1])
                for place, km in re.findall(r"(\w[\w ]*?) (\d+) km", self.use("roads", nearest[1])):
                    heapq.heappush(queue, (nearest[0] + int(km), place))
        return nearest[0]

    def lock(self):
        possible = ["".join(code) for code in permutations("0123456789", 4)]
        while "opens" not in (said := self.use("guess", tried := possible[len(possible) // 2])):
            bulls, cows = map(int, re.findall(r"\d", said))
            possible = [code for code in possible if len(set(code) & set(tried)) == bulls + cows]
            possible = [code for code in possible if sum(map(str.__eq__, code, tried)) == bulls]
        return tried

    def coins(self):
        possible = [sign * coin for coin in range(1, 13) for sign in (1, -1)]
        for left, right in [
            ((1, 2, 3, 10), (4, 5, 6, 11)),
            ((1, 2, 3, 11), (7, 8, 9, 10)),
            ((1, 4, 7, 10), (2, 5, 8, 12)),
        ]:
            said = self.use("weigh", " ".join(map(str, left)), " ".join(map(str, right)))
            tilt = ("left" in said) - ("right" in said)
            possible = [odd for odd in possible if ((abs(odd) in left) - (abs(odd) in right)) * odd == tilt * abs(odd)]
        (odd,) = possible
        return odd


METHODS = {
    r"captain of (.*) reach in (\d+)": Solver.mayors_age,
    r"seats of (.*) by the": Solver.seats_by_people,
    r"founder of (.*) has a home": Solver.area_by_age,
    r"born before (\d+)": lambda solver, year: solver.seats(["Captain", "Born"], int(year).__gt__),
    r"founded after (\d+)": lambda solver, year: solver.seats(["Owner", "Founded"], int(year).__lt__),
    r"more than (\d+) square": Solver.people,
    r"from (\w+) to (\w+)(?: that avoids (\w+))?": Solver.route,
    r"The safe": Solver.lock,
    r"12 coins": Solver.coins,
}


def test_the_stored_world_is_the_generators():
    stored = json.loads((DATA / "archipelago.json").read_text("utf-8"))
    assert stored == world.build() != world.build(seed=1)
    assert (len(stored["records"]), len({frozenset(road[:2]) for road in stored["roads"]})) == (80, 50)


def test_the_hard_tier_is_nine_of_each_kind_three_times():
    assert set(Counter(task.question for task in HARD).values()) == {3}
    assert list(Counter((task.tags["kind"], task.sample) for task in HARD).values()) == [9] * 12


@pytest.mark.parametrize("task", HARD[:36], ids=lambda task: f"{task.tags['kind']}-{task.tags['seed']}")
def test_a_hard_task_can_be_solved_through_its_tools_within_the_step_limit(task):
    solver = Solver(task)
    assert grade(f"Answer: {solver.solve()}", task.answer) and solver.calls <= allowed("medium", True)["max_steps"]


def test_every_hard_route_has_its_trap():
    for task in [task for task in HARD[:36] if task.tags["kind"] == "route"]:
        start, end, closed = re.search(r"from (\w+) to (\w+)(?: that avoids (\w+))?", task.question).groups()
        assert world.best_route(start, end, fewest_roads=not closed)[0] != int(task.answer)


@pytest.mark.parametrize("tier", ["medium", "large"])
def test_a_chains_answer_is_where_its_words_lead_within_the_step_limit(tier):
    tasks = questions(tier)
    for task in tasks:
        start = next(name for name in world.records() if name in task.question)
        links = re.findall(r"the (captain|owner|founder|home|mayor|island)", task.question)
        asked = re.search(r"population|area|born|founded", task.question)[0]
        solver = Solver(task)
        assert solver.follow(start, *map(str.title, [*reversed(links), asked])) == task.answer
        assert solver.calls == task.tags["steps"] < allowed(tier)["max_steps"]
    assert len({task.question for task in tasks}) == 40


def test_no_task_is_a_worked_example_and_each_example_uses_its_tasks_tools():
    for task in [*questions("medium"), *hard_tasks("medium")]:
        assert task.examples and task.question not in [example.question for example in task.examples]
        used = {move.tool for example in task.examples for move in example.actions}
        assert used <= {tool.name for tool in task.tools}
    assert not any(task.examples for task in hard_tasks("large"))


def test_the_name_of_a_kind_lists_that_kind_alone_and_a_failed_search_says_so():
    assert tools.search("Island") == f"{len(world.named('island'))} found: {', '.join(world.named('island'))}."
    assert "search for one word" in tools.search("ferries captain born before 1962")


def test_a_name_may_end_a_sentence():
    assert tools.lookup("otter island.") == tools.lookup("Otter Island")


def test_the_planned_examples_reach_the_answers_of_the_loops():
    def read(prompt: str) -> str:
        """Reads a field."""
        record, field = re.fullmatch(r"(.*) (?:Who or what is its|Give the number for) (\w+).*", prompt).groups()
        return re.search(rf"{field.title()}: (\d+|[^.]+)", record)[1]

    for planned, looped in zip(worked.PLANNED_CHAINS, worked.CHAINS, strict=True):
        usable = [*tools.WORLD_TOOLS, tool(name="LLM")(read)]
        *_, last = execute(parse_plan(planner_turns(planned)[1], usable))
        assert (planned.question, last.observation) == (looped.question, looped.answer)


def test_a_failed_lookup_or_search_suggests_near_titles():
    with pytest.raises(ToolError, match="Similar: Sea Comet"):
        tools.lookup("sea comit")
    assert tools.search("Gul Iland").startswith("Nothing found. Similar: Gull Island")


def test_the_balance_refuses_a_fourth_weighing_and_a_bad_one_costs_none():
    weigh = tools.balance(tools.Coins([1, 2, 3, 4], odd=2, heavier=False, uses_left=3))
    for left, right in [("1 2", "3"), ("1", "1"), ("1", "9"), ("", "")]:
        with pytest.raises(ToolError, match="as many coins"):
            weigh(left, right)
    said = [weigh("1, 2", "3, 4"), weigh(1, 2), weigh("3", "4")]
    assert said == ["The right side is heavier.", "The left side is heavier.", "They balance."]
    with pytest.raises(ToolError, match="No weighings are left"):
        weigh("1", "2")


def test_the_lock_counts_bulls_and_cows_and_its_guesses():
    guess = tools.dial(tools.Lock("0471", uses_left=2))
    with pytest.raises(ToolError, match="4 different digits"):
        guess("1123")
    assert [guess("0714"), guess("0471")] == ["Bulls: 1. Cows: 3.", "0471 opens the lock."]
    with pytest.raises(ToolError, match="No guesses are left"):
        guess("0471")
