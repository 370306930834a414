"""Bringing in a supervisor, or buying time."""

from datetime import timedelta
from uuid import UUID

from accounts.locks import lock_person
from accounts.models import User
from approvals import eligibility, events
from approvals.actions.secrets import conceal_words
from approvals.actions.transitions import ensure_pending, lock_request, mark_escalated
from approvals.errors import AlreadyExtended, NoSupervisor, NotEligible
from approvals.models import ApprovalRequest, RequestKind
from audit import log
from audit.entries import format_time


@log.transaction()
def escalate_request(request_id: UUID, *, actor: User, reason: str = "") -> ApprovalRequest:
    actor = lock_person(actor)
    approval, now = lock_request(request_id, actor)
    ensure_pending(approval)
    if denial := eligibility.reason_cannot_decide(actor, approval):
        raise NotEligible(denial)
    if approval.supervisor_required:
        return approval
    approval.supervisor_required = True
    mark_escalated(
        approval,
        "person",
        now,
        actor=actor.actor,
        payload={"name": actor.username, "reason": conceal_words(approval, reason)},
    )
    if not any(person.is_supervisor for person in eligibility.possible_approvers(approval)):
        raise NoSupervisor("No supervisor could approve this request, so escalating it would only strand it.")
    approval.save_progress()
    return approval


@log.transaction()
def extend_request(request_id: UUID, *, actor: User, kind: RequestKind = RequestKind.CALL) -> ApprovalRequest:
    actor = lock_person(actor)
    approval, now = lock_request(request_id, actor, kind=kind)
    ensure_pending(approval)
    if denial := eligibility.reason_lacks_authority(actor, approval):
        raise NotEligible(denial)
    if approval.extended:
        raise AlreadyExtended("This request has already been extended once.")
    approval.extended = True
    approval.expires_at = now + timedelta(seconds=approval.timeout_seconds)
    approval.save_progress()
    events.record(
        events.Event.EXTENDED, approval, now, actor=actor.actor, deadline=format_time(approval.expires_at)
    )
    return approval
