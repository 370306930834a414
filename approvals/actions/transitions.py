"""The steps that several actions share. They run inside the caller's transaction, under its locks."""

from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from accounts.locks import lock_agent
from accounts.models import Agent, User
from approvals import events
from approvals.eligibility import can_see
from approvals.errors import NoSuchRequest, NotPending
from approvals.events import Event
from approvals.explanations import is_allowed_for_copy
from approvals.models import ApprovalRequest, Cause, RequestKind, Status
from audit import clock
from audit.entries import SYSTEM, format_time
from core import jsontext, keys
from core.counts import Facts, as_measured
from core.db import rows

# Where the policy sets no `redeem_within`: for a caller that is there, and for one that has paused.
WAITING_WINDOW = timedelta(minutes=5)
PAUSED_WINDOW = timedelta(days=4)

_SETTLED = {
    Status.ANSWERED: Event.ANSWERED,
    Status.REJECTED: Event.REJECTED,
    Status.DENIED: Event.DENIED,
    Status.EXPIRED: Event.EXPIRED,
    Status.CANCELLED: Event.CANCELLED,
}


def find_request(
    request_id: UUID, viewer: User | Agent, *, kind: RequestKind = RequestKind.CALL
) -> ApprovalRequest:
    approval = _read_visible(request_id, viewer, kind)
    approval.agent = viewer if isinstance(viewer, Agent) else rows.get(Agent, approval.agent_id)
    return approval


def lock_request(
    request_id: UUID, viewer: User | Agent | None, *, kind: RequestKind = RequestKind.CALL
) -> tuple[ApprovalRequest, datetime]:
    """The request, brought up to date with the clock, and the clock reading for every check that follows.

    Holding the agent's lock is what holds the request still: nothing changes one without it.
    """
    agent = lock_agent(viewer.pk if isinstance(viewer, Agent) else find_agent_id(request_id, kind))
    approval = _read_visible(request_id, viewer, kind)
    approval.agent = agent
    now = clock.now()
    apply_deadlines(approval, now)
    return approval, now


def find_agent_id(request_id: UUID, kind: RequestKind = RequestKind.CALL) -> int:
    sql = "SELECT agent_id FROM approvals_approvalrequest WHERE id = %s"
    for (agent_id,) in rows.query(sql, UUID(str(request_id))):
        return int(agent_id)
    raise NoSuchRequest(kind)


def _read_visible(request_id: UUID, viewer: User | Agent | None, kind: RequestKind) -> ApprovalRequest:
    match rows.find(ApprovalRequest, request_id), viewer:
        case ApprovalRequest() as approval, _ if approval.kind not in kind:
            pass
        case ApprovalRequest() as approval, None:
            return approval
        case ApprovalRequest() as approval, Agent() as agent if approval.agent_id == agent.pk:
            return approval
        case ApprovalRequest() as approval, User() as person if can_see(person, approval):
            return approval
    raise NoSuchRequest(kind)


def ensure_pending(approval: ApprovalRequest) -> None:
    if approval.status != Status.PENDING:
        raise NotPending(
            f"This request is already {approval.status}, so there is nothing to decide.", approval
        )


def apply_deadlines(approval: ApprovalRequest, now: datetime) -> None:
    if approval.is_overdue(now):
        cause = Cause.TIMEOUT if approval.status == Status.PENDING else Cause.UNUSED
        settle(approval, Status.EXPIRED, cause, now, deadline=format_time(approval.expires_at))
        approval.save_progress()
    elif approval.is_due_to_escalate(now):
        mark_escalated(approval, "timeout", now)
        approval.save_progress()
    if approval.status == Status.PENDING and approval.assigned_until and not approval.is_assigned(now):
        end_assignment(approval, now)


def end_assignment(approval: ApprovalRequest, now: datetime) -> None:
    approval.assigned_until = None
    events.record(Event.UNASSIGNED, approval, now)
    approval.save_progress()


def mark_escalated(
    approval: ApprovalRequest,
    cause: str,
    now: datetime,
    *,
    actor: str = SYSTEM,
    payload: dict[str, Any] | None = None,
) -> None:
    approval.escalated_at = approval.escalated_at or now
    required, needs, changed = approval.supervisor_required, approval.requirements, {}
    if required and not approval.supervisor_approved and needs.with_supervisor() != needs:
        approval.set_requirements(needs.with_supervisor())
        approval.save_requirements()
        changed = {"requirements": approval.requirements.to_log()}
    events.record(
        Event.ESCALATED,
        approval,
        now,
        actor=actor,
        payload=payload,
        cause=cause,
        supervisor_required=required,
        **changed,
    )


def mark_approved(approval: ApprovalRequest, cause: Cause, now: datetime, *, actor: str = SYSTEM) -> None:
    approval.status, approval.cause, approval.decided_at = Status.APPROVED, cause, now
    if approval.redeem_within_seconds is not None:
        approval.expires_at = now + timedelta(seconds=approval.redeem_within_seconds)
    else:
        # Any other approval reaches the caller in the answer to its submit. For a person's, see `collect_approval`.
        approval.expires_at = now + (PAUSED_WINDOW if cause == Cause.PERSON else WAITING_WINDOW)
    deadline = format_time(approval.expires_at)
    # In the header, so that it outlasts an erasure of the findings.
    ground: dict[str, Any] = {"ground": "copy"} if is_allowed_for_copy(approval) else {}
    events.record(Event.APPROVED, approval, now, actor=actor, cause=cause, deadline=deadline, **ground)


def mark_redeemed(approval: ApprovalRequest, attempt: str, now: datetime, facts: Facts | None = None) -> None:
    """`facts` are those measured afresh. They are logged if a count has drifted.

    A call that is redeemed as it is submitted has none. Its arguments were logged a moment ago, and are not repeated.
    """
    approval.status, approval.redeemed_at = Status.REDEEMED, now
    approval.attempt_digest = digest_attempt(attempt)
    payload: dict[str, Any] = {"tool": approval.tool}
    if facts is not None:
        payload["arguments"] = approval.arguments
        if not jsontext.same(as_measured(facts), as_measured(approval.facts)):
            payload["facts"] = facts
    events.record(Event.REDEEMED, approval, now, actor=approval.agent.actor, payload=payload)


def digest_attempt(attempt: str) -> str:
    return keys.digest("attempt", attempt)


def settle(
    approval: ApprovalRequest,
    status: Status,
    cause: Cause,
    now: datetime,
    *,
    actor: str = SYSTEM,
    reason: str = "",
    **data: Any,
) -> None:
    """End a request without running it."""
    approval.status, approval.cause, approval.comment = status, cause, reason
    approval.decided_at = approval.decided_at or now
    payload = {"reason": reason} if reason else None
    events.record(_SETTLED[status], approval, now, actor=actor, payload=payload, cause=cause, **data)
