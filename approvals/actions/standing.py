"""Standing approvals: a reviewer's yes to calls like one they approved, for a run or a time, up to a count."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from accounts.locks import lock_agent, lock_person
from accounts.models import User
from approvals import events
from approvals.actions.decision_records import DecisionInput, record_decision
from approvals.actions.transitions import mark_approved, settle
from approvals.eligibility import Via, can_see, reason_cannot_approve, reason_cannot_decide
from approvals.errors import DecisionNotAllowed, NotEligible
from approvals.grants import was_moved_by_supervisor
from approvals.models import ApprovalRequest, Cause, Channel, StandingApproval, Status
from audit import log
from audit.entries import format_time
from core.db import rows
from core.errors import NotFound
from core.visible_text import one_line
from policy import Choice, GrantScope, StepScope, Verdict

MAX_SECONDS = 7 * 24 * 3600
MAX_USES = 1000


@dataclass(frozen=True, kw_only=True)
class Grant:
    """How far a new standing approval reaches. One for a run ends too, since an agent can reuse a run's name."""

    this_run: bool = False
    seconds: int = 24 * 3600
    max_uses: int = 20
    keep: Sequence[str] | None = None
    """The arguments of a plain tool that must stay as they are. None for all of them."""


def grant_standing_approval(approval: ApprovalRequest, grant: Grant, person: User, now: datetime) -> None:
    if (scope := approval.assessment.scope) is None or approval.supervisor_required:
        raise DecisionNotAllowed(
            "A standing approval covers only medium-risk calls that need one reviewer, and never credentials, "
            "wildcards or targets that cannot be told from the text. Approve this one alone."
        )
    if was_moved_by_supervisor(approval):
        raise DecisionNotAllowed(
            "A supervisor moved this request, and later calls will go to the usual people. Approve this one alone."
        )
    if grant.keep is not None:
        scope = _keep_arguments(scope, grant.keep)
    if grant.this_run and not approval.run:
        raise DecisionNotAllowed("This request belongs to no run. Allow calls like it for a time instead.")
    standing = StandingApproval.objects.create(
        granted_by=person,
        request=approval,
        agent=approval.agent,
        environment=approval.environment,
        tool=approval.tool,
        signatures=scope.signatures,
        scope=scope.to_json(),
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
    payload = {"signatures": standing.signatures, "scope": standing.scope}
    _record(events.Event.STANDING_GRANTED, standing, person.actor, now, payload=payload, **reach)


def _keep_arguments(scope: GrantScope, names: Sequence[str]) -> GrantScope:
    if not scope.is_plain:
        raise DecisionNotAllowed(
            "Sayso reads this tool's calls, and knows what must stay the same. Leave out `keep`."
        )
    if unknown := [name for name in names if name not in scope.arguments]:
        raise DecisionNotAllowed(f"This call has no argument “{one_line(unknown[0], 80)}” to keep.")
    return scope.keeping(names)


@log.transaction()
def revoke_standing_approval(standing_id: int, *, actor: User) -> StandingApproval:
    actor = lock_person(actor)
    standing = StandingApproval.objects.select_related("request__agent").filter(pk=standing_id).first()
    if standing is None or not can_see(actor, standing.request):
        raise NotFound("There is no such standing approval, or it is not yours to see.")
    if denial := reason_cannot_decide(actor, standing.request):
        raise NotEligible(denial)
    lock_agent(standing.agent_id)
    now = timezone.now()
    end_standing_approvals(StandingApproval.objects.filter(pk=standing_id), now, actor=actor.actor)
    standing.refresh_from_db(fields=["ends_at"])
    return standing


def end_with_approval(approval: ApprovalRequest, person: User, now: datetime) -> None:
    """An approval was taken back. The call must not then go ahead on a grant that came with it, or gave it."""
    grants = StandingApproval.objects.filter(agent=approval.agent, ends_at__gt=now)
    ids = [each.pk for each in grants if each.request_id == approval.pk or _gave(each, approval)]
    end_standing_approvals(grants.filter(pk__in=ids), now, actor=person.actor)


def end_standing_approvals(grants: QuerySet[StandingApproval], now: datetime, *, actor: str) -> None:
    """End these, and cancel the unused approvals that they gave. The caller has locked their agents."""
    for standing in list(grants.filter(ends_at__gt=now).select_related("request__agent")):
        standing.ends_at = now
        standing.save(update_fields=["ends_at"])
        _record(events.Event.STANDING_REVOKED, standing, actor, now)
        unused = ApprovalRequest.objects.with_status(Status.APPROVED, now).filter(agent=standing.agent_id)
        for approval in unused.filter(cause=Cause.STANDING_APPROVAL).select_related("agent"):
            if _gave(standing, approval):
                settle(approval, Status.CANCELLED, Cause.PERSON, now, actor=actor)
                approval.save_progress()


def _gave(standing: StandingApproval, approval: ApprovalRequest) -> bool:
    decided = approval.decisions.filter(channel=Channel.STANDING_APPROVAL, person=standing.granted_by_id)
    scope = approval.assessment.scope
    return bool(scope and _find_covered(standing, approval, scope)) and decided.exists()


def _find_covered(standing: StandingApproval, approval: ApprovalRequest, scope: GrantScope) -> set[StepScope]:
    concerned = (standing.environment, standing.tool) == (approval.environment, approval.tool)
    if not (standing.scope and concerned and standing.run in ("", approval.run)):
        return set()
    return GrantScope.from_json(standing.scope).find_covered(scope)


def find_granters(approval: ApprovalRequest, verdict: Verdict) -> set[int]:
    """Those whose standing approvals might cover this call. `use_standing_approvals` needs them locked."""
    if verdict.scope is None:
        return set()
    sql = "SELECT granted_by_id FROM approvals_standingapproval WHERE agent_id = %s AND ends_at > %s"
    return {id for (id,) in rows.query(sql, approval.agent_id, timezone.now())}


def use_standing_approvals(
    approval: ApprovalRequest, verdict: Verdict, granters: dict[int, User], now: datetime
) -> bool:
    """Approve the request if standing approvals cover every held step, and say whether they did."""
    if not (granters and verdict.scope and Choice.APPROVE in approval.requirements.offered):
        return False
    uncovered, used = set(verdict.scope.steps), []
    running = StandingApproval.objects.running(now).filter(agent=approval.agent, granted_by__in=granters)
    for standing in running.filter(tool=approval.tool).order_by("pk"):
        covered = uncovered & _find_covered(standing, approval, verdict.scope)
        if covered and not reason_cannot_approve(granters[standing.granted_by_id], approval):
            uncovered -= covered
            used.append(standing)
    if uncovered:
        return False
    for standing in used:
        standing.uses += 1
        standing.save(update_fields=["uses"])
    for person_id in sorted({standing.granted_by_id for standing in used}):
        ids = [standing.pk for standing in used if standing.granted_by_id == person_id]
        decision = DecisionInput(granters[person_id], Via(Channel.STANDING_APPROVAL))
        record_decision(approval, decision, Choice.APPROVE, now, standing_approvals=ids)
    approval.approvals_given = 1
    mark_approved(approval, Cause.STANDING_APPROVAL, now)
    return True


def _record(event: events.Event, standing: StandingApproval, actor: str, now: datetime, **more: Any) -> None:
    events.record(event, standing.request, now, actor=actor, standing_approval=standing.pk, **more)
