"""The inbox asks the database what `eligibility` works out for one request. They must agree."""

import random
from dataclasses import replace
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts.models import Team, User
from approvals import eligibility
from approvals.models import Absence, ApprovalRequest, Decision
from approvals.requirements import ApprovalRequirements
from approvals.seats import Seat
from policy import Approver
from tests.support.cast import Bot, Person

TEAMS = ["", "", "ops", "ops", "a.b", "aXb", "ops-eu", "a.b ops", "aXb ops", "ops ops-eu", "0", "7"]
MEMBERSHIPS = [[], ["ops"], ["a.b"], ["a.b", "ops"], ["7", "ops-eu"]]


def draw_seat(pick, people, count):
    role = Approver(pick(["reviewer", "reviewer", "reviewer", "supervisor", "owner"]))
    return Seat(
        role=role,
        teams=tuple(pick(TEAMS).split()),
        escalate_to=tuple(pick(TEAMS).split()),
        count=count,
        person=pick(people).pk if role is Approver.OWNER else None,
        private=pick([True, False, False, False]),
        group=pick([0, 0, 1]),
        approvers=pick([(), (), (999,)]),
    )


def draw_request(pick, bots, people, now):
    minutes = [now + timedelta(minutes=count) for count in (-1, 0, 1)]
    needed = pick([1, 1, 2, 3])
    approval = ApprovalRequest(
        agent=pick(bots),
        owner=pick([None, *people]),
        on_behalf_of=pick(["", "nobody", pick(people).username.upper(), pick(people).email]),
        status=pick(["pending"] * 9 + ["rejected"]),
        revision=pick([1, 2]),
        approvals_given=pick(range(needed)),
        supervisor_required=pick([True, False]),
        supervisor_approved=pick([True, False, False]),
        escalate_at=pick([None, *minutes]),
        escalated_at=pick([None, None, minutes[0]]),
        expires_at=pick(minutes + minutes[2:] * 9),
        timeout_seconds=60,
        redeem_within_seconds=60,
    )
    approval.decided_at = None if approval.status == "pending" else pick(minutes)
    seats = [draw_seat(pick, people, count) for count in pick([[needed]] * 2 + [[1, 1], [2, 1, 1]])]
    excluded = tuple(pick(people).pk for _ in range(pick([0, 1, 3])))
    approval.set_requirements(
        ApprovalRequirements(
            seats=tuple(seats),
            owner=pick([None, None, pick(people).pk]),
            independent=pick([True, False]),
            excluded=excluded,
        )
    )
    return approval


def could_approve(person, approval):
    return (
        approval.status == "pending"
        and eligibility.can_see(person, approval)
        and not eligibility.reason_cannot_approve(person, approval)
        and not eligibility.has_approved(person, approval)
    )


@pytest.mark.exhaustive
def test_awaiting_and_visible_to_agree_with_eligibility(auditor, admin):
    pick, now = random.Random(1).choice, timezone.now()
    cast = [
        Person(f"{role}{n}", role, teams=teams)
        for role in ("reviewer", "supervisor")
        for n, teams in enumerate(MEMBERSHIPS)
    ]
    retired = Person("retired", "supervisor", "auditor", teams=["ops"])
    User.objects.filter(username=retired.name).update(is_active=False)
    for away, stand_in, ends_at in ((0, admin, None), (1, cast[2], None), (3, cast[2], now)):
        Absence.objects.create(
            person=cast[away].model, stand_in=stand_in.model, starts_at=now, ends_at=ends_at
        )
    people = list(User.objects.prefetch_related("teams"))
    bots = [Bot().model, Bot("hers", owner=cast[1]).model, Bot("his", owner=cast[8]).model]
    requests = ApprovalRequest.objects.bulk_create(draw_request(pick, bots, people, now) for _ in range(500))
    Decision.objects.bulk_create(
        Decision(
            request=each,
            person=pick(people),
            choice=pick(["approve", "edit"]),
            revision=pick([1, 2]),
            created_at=now,
        )
        for each in requests
    )

    current = [approval.as_of(now) for approval in requests]
    for person in people:
        visible = set(ApprovalRequest.objects.visible_to(person).values_list("pk", flat=True))
        awaiting = set(ApprovalRequest.objects.awaiting(person, now).values_list("pk", flat=True))
        assert visible == {each.pk for each in current if eligibility.can_see(person, each)}, person
        assert awaiting == {each.pk for each in current if could_approve(person, each)}, person
        assert bool(awaiting) is person.is_active

    for each in current[:200]:
        [seat, *others] = each.requirements.seats
        if others or seat.person:
            continue
        excluded = (*each.requirements.excluded, *eligibility.find_conflicted(each))
        each.set_requirements(replace(each.requirements, excluded=excluded))
        possible = {person.pk for person in eligibility.possible_approvers(each)}
        assert set(eligibility.find_approver_ids(each, seat, up_to=99)) == possible
        assert len(eligibility.find_approver_ids(each, seat, up_to=2)) == min(len(possible), 2)


def test_reviewers_outside_the_team_cost_a_submit_no_queries(agent):
    def count_queries(name):
        with CaptureQueriesContext(connection) as queries:
            request = agent.ask({"command": f"rm {name}"})
        assert "Too few people" in str(request["findings"])
        return len(queries)

    agent.ask()
    alone = count_queries("before")
    crowd = User.objects.bulk_create(User(username=f"reviewer{n}", is_reviewer=True) for n in range(300))
    Team.objects.create(name="marketing").members.set(crowd)
    assert count_queries("after") == alone
