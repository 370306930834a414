"""The call that comes back after a reviewer has asked the agent a question."""

from datetime import datetime, timedelta
from typing import NamedTuple

from accounts.models import User
from approvals import eligibility, events
from approvals.actions.reassign import repeat_moves
from approvals.actions.transitions import mark_escalated
from approvals.exchanges import find_asker
from approvals.judging import digest_request
from approvals.models import ApprovalRequest, Status
from approvals.moves import list_moves
from audit.entries import format_time
from core.db import rows

REPLY_WINDOW = timedelta(days=4)
MAX_CANDIDATES = 20
# The asker has it to themselves for a third of its timeout at most, which leaves the others time to decide.
ASSIGNED_SHARE = 3
MAX_ASSIGNED = timedelta(minutes=5)


class Returned(NamedTuple):
    """A request that went back to its agent with a question."""

    approval: ApprovalRequest
    is_same_call: bool


def find_returned(approval: ApprovalRequest, call_digest: str, now: datetime) -> Returned | None:
    """What this new call replies to: the same call, or else the run's latest unanswered one to the same tool."""
    condition = (
        "agent_id = %s AND run = %s AND cause = 'asked' AND tool = %s AND decided_at > %s AND erased_at IS NULL "
        "ORDER BY decided_at DESC LIMIT %s"
    )
    values = (approval.agent_id, approval.run, approval.tool, now - REPLY_WINDOW, MAX_CANDIDATES)
    candidates = rows.select(ApprovalRequest, condition, *values)
    for earlier in candidates:
        # An unrelated call may have been taken for the reply, and must not use the question up.
        if digest_request(earlier) == call_digest and not _came_back(earlier, call_digest):
            return Returned(earlier, is_same_call=True)
    if not (approval.run and candidates):
        return None
    answered = set(ApprovalRequest.objects.filter(follows__in=candidates).values_list("follows", flat=True))
    return next((Returned(each, is_same_call=False) for each in candidates if each.pk not in answered), None)


def find_movers(approval: ApprovalRequest, call_digest: str, now: datetime) -> set[int]:
    """The supervisors who handed or took this call over before it was sent back. `follow_up` needs them locked."""
    returned = find_returned(approval, call_digest, now)
    return {move.supervisor_id for move in list_moves(returned.approval)} if returned else set()


def follow_up(approval: ApprovalRequest, returned: Returned, locked: dict[int, User], now: datetime) -> None:
    """Tie a pending request to the question that it replies to. The very same call goes where it was moved to."""
    earlier = approval.follows = returned.approval
    moves = list_moves(earlier) if returned.is_same_call else []
    repeat_moves(approval, [move for move in moves if not move.follows_escalation], locked, now)
    if earlier.supervisor_required:  # Or a question would undo an escalation.
        approval.supervisor_required = True
        mark_escalated(approval, "earlier", now)
    repeat_moves(approval, [move for move in moves if move.follows_escalation], locked, now)
    asker = find_asker(earlier)
    if not approval.supervisor_required and not eligibility.reason_cannot_approve(asker, approval):
        share = timedelta(seconds=approval.timeout_seconds / ASSIGNED_SHARE)
        approval.assignee, approval.assigned_until = asker, now + min(share, MAX_ASSIGNED)
    events.record(
        events.Event.FOLLOWED_UP,
        approval,
        now,
        follows=str(earlier.pk),
        assignee=approval.assignee_id,
        assigned_until=approval.assigned_until and format_time(approval.assigned_until),
    )


def _came_back(earlier: ApprovalRequest, call_digest: str) -> bool:
    """Whether this very call has replied already, and was then approved."""
    replies = ApprovalRequest.objects.filter(follows=earlier, status=Status.REDEEMED, erased_at=None)
    return any(digest_request(reply) == call_digest for reply in replies)
