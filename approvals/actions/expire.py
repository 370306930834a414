"""Deadlines. They hold whether or not anybody has recorded them; these functions do the recording."""

from uuid import UUID

from django.utils import timezone

from accounts.locks import lock_agent
from accounts.models import Agent, User
from approvals.actions.transitions import apply_deadlines, find_request, lock_request
from approvals.models import ApprovalRequest
from audit import log

BATCH_SIZE = 100


def read_request(request_id: UUID, *, viewer: User | Agent) -> ApprovalRequest:
    """An expiry is committed before it is reported, so that nobody can be told otherwise afterwards."""
    log.check_clock()
    approval, now = find_request(request_id, viewer), timezone.now()
    if approval.is_overdue(now) or approval.is_due_to_escalate(now):
        with log.transaction():
            approval, _ = lock_request(request_id, viewer)
    return approval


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
