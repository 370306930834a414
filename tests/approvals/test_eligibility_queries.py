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
from approvals.models import ApprovalRequest, Decision
from approvals.requirements import ApprovalRequirements, Seat
from policy import Approver
from tests.support.cast import Bot, Person

TEAMS = ["", "", "ops", "ops", "a.b", "aXb", "ops-eu", "a.b ops", "aXb ops", "ops ops-eu", "0", "7"]
MEMBERSHIPS = [[], ["ops"], ["a.b"], ["a.b", "ops"], ["7", "ops-eu"]]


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
    seat = Seat(
        role=Approver(pick(["reviewer", "reviewer", "supervisor"])),
        teams=tuple(pick(TEAMS).split()),
        escalate_to=tuple(pick(TEAMS).split()),
        count=needed,
    )
    excluded = tuple(pick(people).pk for _ in range(pick([0, 1, 3])))
    approval.set_requirements(
        ApprovalRequirements(seats=(seat,), independent=pick([True, False]), excluded=excluded)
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
        assert bool(awaiting) is person.decides

    for each in current[:100]:
        excluded = (*each.requirements.excluded, *eligibility.find_conflicted(each))
        each.set_requirements(replace(each.requirements, excluded=excluded))
        possible = len(eligibility.possible_approvers(each))
        assert [
            eligibility.count_approvers(each, each.requirements.only_seat, up_to=most) for most in (2, 99)
        ] == [
            min(possible, 2),
            possible,
        ]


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
