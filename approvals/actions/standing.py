"""Standing approvals: a reviewer's yes to calls like one they approved, for a run or a time, up to a count."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from accounts.locks import lock_agent, lock_people, lock_person
from accounts.models import User
from approvals import events
from approvals.actions.transitions import mark_approved
from approvals.actions.votes import Vote, record_vote
from approvals.eligibility import Via, can_see, find_obstacle, find_role_obstacle
from approvals.errors import DecisionNotAllowed, NotEligible
from approvals.judging import standing_signatures
from approvals.models import ApprovalRequest, Cause, Channel, StandingApproval
from audit import log, rows
from audit.entries import format_time
from audit.errors import NotFound
from policy import Choice, Verdict

MAX_SECONDS = 7 * 24 * 3600
MAX_USES = 1000


@dataclass(frozen=True, kw_only=True)
class Grant:
    """How far a new standing approval reaches. One for a run ends too, since an agent can reuse a run's name."""

    this_run: bool = False
    seconds: int = 24 * 3600
    max_uses: int = 20


def grant_standing_approval(approval: ApprovalRequest, grant: Grant, person: User, now: datetime) -> None:
    if not (signatures := approval.assessment.get("signatures")) or approval.supervisor_required:
        raise DecisionNotAllowed(
            "A standing approval covers only ordinary medium-risk calls that Sayso understands. Approve this one alone."
        )
    if grant.this_run and not approval.run:
        raise DecisionNotAllowed("This request belongs to no run. Allow calls like it for a time instead.")
    standing = StandingApproval.objects.create(
        granted_by=person,
        request=approval,
        agent=approval.agent,
        environment=approval.environment,
        tool=approval.tool,
        signatures=signatures,
        run=approval.run if grant.this_run else "",
        max_uses=grant.max_uses,
        created_at=now,
        ends_at=now + timedelta(seconds=grant.seconds),
    )
    reach = {
        "this_run": grant.this_run,
        "max_uses": grant.max_uses,
        "deadline": format_time(standing.ends_at),
    }
    _record(events.Event.STANDING_GRANTED, standing, person, now, payload={"signatures": signatures}, **reach)


@log.transaction()
def revoke_standing_approval(standing_id: int, *, actor: User) -> StandingApproval:
    actor = lock_person(actor)
    standing = StandingApproval.objects.select_related("request__agent").filter(pk=standing_id).first()
    if standing is None or not can_see(actor, standing.request):
        raise NotFound("There is no such standing approval, or it is not yours to see.")
    if obstacle := find_role_obstacle(actor):
        raise NotEligible(obstacle)
    lock_agent(standing.agent_id)
    now = timezone.now()
    if StandingApproval.objects.in_force(now).filter(pk=standing_id).update(ends_at=now):
        standing.ends_at = now
        _record(events.Event.STANDING_REVOKED, standing, actor, now)
    return standing


def lock_granters(approval: ApprovalRequest, verdict: Verdict) -> dict[int, User]:
    """Those whose standing approvals might cover this call. People are locked before agents, so this comes first."""
    if not standing_signatures(verdict):
        return {}
    sql = "SELECT granted_by_id FROM approvals_standingapproval WHERE agent_id = %s AND ends_at > %s"
    ids = {id for (id,) in rows.query(sql, approval.agent_id, timezone.now())}
    return {person.pk: person for person in lock_people(ids)}


def use_standing_approvals(
    approval: ApprovalRequest, verdict: Verdict, granters: dict[int, User], now: datetime
) -> bool:
    """Approve the request if standing approvals cover every held step, and say whether they did."""
    uncovered, used = set(standing_signatures(verdict)), []
    if not (granters and uncovered and Choice.APPROVE in approval.offered):
        return False
    for standing in _candidates(approval, now).filter(granted_by__in=granters).order_by("pk"):
        if uncovered & set(standing.signatures) and not find_obstacle(
            granters[standing.granted_by_id], approval
        ):
            uncovered -= set(standing.signatures)
            used.append(standing)
    if uncovered:
        return False
    for standing in used:
        standing.uses += 1
        standing.save(update_fields=["uses"])
    for person_id in sorted({standing.granted_by_id for standing in used}):
        ids = [standing.pk for standing in used if standing.granted_by_id == person_id]
        vote = Vote(granters[person_id], Via(Channel.STANDING_APPROVAL))
        record_vote(approval, vote, Choice.APPROVE, now, standing_approvals=ids)
    approval.approvals_given = 1
    mark_approved(approval, Cause.STANDING_APPROVAL, now)
    return True


def _candidates(approval: ApprovalRequest, now: datetime) -> QuerySet[StandingApproval]:
    return StandingApproval.objects.in_force(now).filter(
        agent=approval.agent, environment=approval.environment, tool=approval.tool, run__in=["", approval.run]
    )


def _record(
    event: events.Event, standing: StandingApproval, person: User, now: datetime, **more: Any
) -> None:
    events.record(event, standing.request, now, actor=person.actor, standing_approval=standing.pk, **more)
