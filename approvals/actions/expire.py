"""Deadlines. They hold whether or not anybody has recorded them; these functions do the recording."""

from datetime import datetime
from functools import partial
from uuid import UUID

from django.utils import timezone

from accounts.locks import lock_agent
from accounts.models import Agent, User
from approvals import events
from approvals.actions import batches
from approvals.actions.transitions import WAITING_WINDOW, apply_deadlines, find_request, lock_request
from approvals.models import ApprovalRequest, RequestKind, Status
from audit import log
from audit.entries import format_time
from core.db import rows

BATCH_SIZE = 100


def read_request(
    request_id: UUID, *, viewer: User | Agent, kind: RequestKind = RequestKind.CALL
) -> ApprovalRequest:
    """An expiry is committed before it is reported, so that nobody can be told otherwise afterwards."""
    log.check_clock()
    approval, now = find_request(request_id, viewer, kind=kind), timezone.now()
    if approval.is_overdue(now) or approval.is_due_to_escalate(now):
        with log.transaction():
            approval, _ = lock_request(request_id, viewer, kind=kind)
    return approval


def collect_approval(approval: ApprovalRequest, *, agent: Agent) -> ApprovalRequest:
    """The agent was waiting for this request, so an approval needs none of the time kept for a paused caller."""
    if not _has_time_to_resume(approval, timezone.now()):
        return approval
    return batches.write(partial(_shorten_window, approval.pk, agent), agent_id=agent.pk)


def _shorten_window(request_id: UUID, agent: Agent) -> ApprovalRequest:
    approval, now = lock_request(request_id, agent)
    if _has_time_to_resume(approval, now):
        approval.expires_at = now + WAITING_WINDOW
        rows.update(approval, ["expires_at"])
        deadline = format_time(approval.expires_at)
        events.record(events.Event.COLLECTED, approval, now, actor=agent.actor, deadline=deadline)
    return approval


def _has_time_to_resume(approval: ApprovalRequest, now: datetime) -> bool:
    by_default = approval.status == Status.APPROVED and approval.redeem_within_seconds is None
    return by_default and approval.expires_at > now + WAITING_WINDOW


def sweep() -> int:
    """Record the expiries and escalations that nobody is looking at, and return how many there were."""
    log.check_clock()
    due = ApprovalRequest.objects.due(timezone.now())
    total = 0
    for agent_id in list(due.values_list("agent_id", flat=True).distinct()):
        count = BATCH_SIZE
        while count == BATCH_SIZE:
            count = _sweep_batch(agent_id)
            total += count
    return total


@log.transaction()
def _sweep_batch(agent_id: int) -> int:
    agent, now = lock_agent(agent_id), timezone.now()
    batch = list(agent.requests.due(now)[:BATCH_SIZE])
    for approval in batch:
        apply_deadlines(approval, now)
    return len(batch)
