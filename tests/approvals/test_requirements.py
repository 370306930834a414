from dataclasses import replace

from django.db import connection
from django.db.models import TextField, Value
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts.models import User
from approvals.models import ApprovalRequest
from approvals.requirements import ApprovalRequirements
from approvals.seats import Seat
from core import jsontext
from policy import Approver, Choice
from tests.support.cast import Person

FINANCE = Seat(teams=("finance",), escalate_to=("legal",))
SUPPORT = Seat(role=Approver.SUPERVISOR, teams=("support",), count=2)
BOTH = ApprovalRequirements(
    seats=(FINANCE, SUPPORT), independent=True, excluded=(98, 99), confirm=True, offered=(Choice.REJECT,)
)


def awaiting(person):
    return list(ApprovalRequest.objects.awaiting(person, timezone.now()))


def test_several_seats_are_stored_and_admit_whoever_can_fill_one(agent):
    agent.ask()
    row = ApprovalRequest.objects.get()
    row.set_requirements(BOTH)
    row.save()
    row = ApprovalRequest.objects.get()
    assert (row.requirements, row.approvals_needed) == (BOTH, 3)

    assert awaiting(Person("a", "reviewer", teams=["finance"]).model) == [row]
    assert awaiting(Person("b", "supervisor", teams=["support"]).model) == [row]
    junior = Person("c", "reviewer", teams=["support"]).model
    assert (awaiting(junior), list(ApprovalRequest.objects.visible_to(junior))) == ([], [row])


def test_without_a_seat_nobody_can_approve(supervisor):
    assert ApprovalRequirements().reason_cannot_approve(supervisor.model, escalated=True)


def test_inbox_finds_requirements_however_their_json_is_spelled(agent, reviewer):
    agent.ask()
    row = ApprovalRequest.objects.get()
    ApprovalRequest.objects.update(
        requirements=Value(jsontext.pretty(row.requirements.to_json()), TextField())
    )
    assert awaiting(reviewer.model) == [row]


def test_inbox_takes_three_queries_however_many_requirements_differ(agent, reviewer):
    for number in range(5):
        row = ApprovalRequest.objects.get(pk=agent.ask({"command": f"rm {number}"})["id"])
        row.set_requirements(replace(row.requirements, independent=True, excluded=(900 + number,)))
        row.save()
    person = User.objects.get(pk=reviewer.model.pk)
    with CaptureQueriesContext(connection) as queries:
        assert len(awaiting(person)) == 5
    assert len(queries) == 3
