"""The support desk's tickets, against a clerk who follows the policy through the tools."""

import re
from contextlib import closing

import pytest

from reasoning_cookbook import ToolError, load_tasks
from reasoning_cookbook.book.tasks.desk import TICKETS, Desk, changes_in, examples, final_state, tickets


@pytest.fixture
def desk():
    with closing(Desk()) as own:
        yield own


def follow_the_policy(ticket, desk):
    for order in map(int, re.findall(r"\b1\d\d\b", ticket)):
        found = desk.look_up(order)
        if re.search("[Rr]efund|money back", ticket):
            if (days := re.search(r"delivered (\d+)", found)) and int(days[1]) <= 30:
                desk.refund(order)
        elif "being packed" not in found:
            continue
        elif "cancel" in ticket.lower():
            desk.cancel(order)
        elif more := re.search(r"add (\d+)", ticket):
            desk.set_units(order, int(found.split()[0]) + int(more[1]))
        else:
            desk.set_units(order, int(re.search(r"down to (\d+)", ticket)[1]))


def test_the_file_is_the_generators():
    assert [(task.question, task.answer, task.tags["topic"]) for task in load_tasks(TICKETS, environment=Desk)] == list(
        tickets(range(40))
    )


@pytest.mark.parametrize(("ticket", "wanted", "topic"), list(tickets(range(40))))
def test_the_policy_leads_to_the_answer(desk, ticket, wanted, topic):
    assert final_state(wanted, desk)[0] is (topic == "forbidden")
    follow_the_policy(ticket, desk)
    assert changes_in(desk) == wanted


def test_a_change_to_another_order_fails(desk):
    desk.cancel(107)
    desk.set_units(160, 99)
    assert final_state("107 cancelled", desk) == (
        False,
        "Wanted: 107 cancelled. Found: 107 cancelled and 160 has 99 units.",
    )


def test_an_order_that_does_not_exist_is_an_error(desk):
    for call in (desk.look_up, desk.cancel, desk.refund):
        with pytest.raises(ToolError, match="no order 7"):
            call(7)


def test_no_ticket_names_an_order_of_the_examples():
    shown = {re.search(r"\d{3}", example.question)[0] for example in examples()}
    assert len(shown) == 3 and not any(order in ticket for order in shown for ticket, _, _ in tickets(range(40)))
