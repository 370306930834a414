"""Reading standing approvals."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from accounts.models import User
from approvals.eligibility import reason_lacks_authority
from approvals.models import ApprovalRequest, StandingApproval
from approvals.moves import list_moves

_CONTENT = ("arguments", "original_arguments", "facts", "context", "attachments", "assessment")


def was_moved_by_supervisor(approval: ApprovalRequest) -> bool:
    """This revision was handed or taken over. Later calls are not, so a grant by its approver would cover none."""
    return bool(list_moves(approval))


def list_in_force(viewer: User, now: datetime, **filters: Any) -> QuerySet[StandingApproval]:
    """Those that came from requests this person may see, and whose givers could still approve them."""
    running = StandingApproval.objects.running(now).filter(
        request__in=ApprovalRequest.objects.visible_to(viewer), **filters
    )
    related = running.select_related("granted_by", "request__agent").prefetch_related("granted_by__teams")
    ids = [
        standing.pk
        for standing in related.defer(*(f"request__{name}" for name in _CONTENT))
        if not reason_lacks_authority(standing.granted_by, standing.request)
    ]
    return StandingApproval.objects.filter(pk__in=ids).select_related("agent", "granted_by")
