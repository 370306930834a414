"""A call that keeps expiring and coming back does not alert all night."""

from collections import defaultdict
from datetime import datetime, timedelta
from functools import lru_cache
from uuid import UUID

from approvals.judging import digest_request
from approvals.models import ApprovalRequest, Cause, Status
from notifications.models import Destination, State
from notifications.topics import ASKS, Topic

MAX_ALERTS = 2
WINDOW_HOURS = 12
OUTLINE = ("agent", "risk", "revision", "erased_at")
TOPICS = (*ASKS, Topic.EXPIRED)


class Repeats:
    """The requests that one destination was told about lately."""

    def __init__(self, destination: Destination, now: datetime) -> None:
        since = now - timedelta(hours=WINDOW_HOURS)
        told = destination.deliveries.filter(state=State.SENT, topic__in=TOPICS, finished_at__gt=since)
        expired = ApprovalRequest.objects.with_status(Status.EXPIRED, now).exclude(status=Status.APPROVED)
        unanswered = expired.exclude(cause=Cause.UNUSED).filter(pk__in=told.values("request_id"))
        self._unanswered = defaultdict(list)
        for approval in unanswered.only(*OUTLINE, "expires_at"):
            self._unanswered[approval.agent_id, approval.risk].append(approval)

    def count(self, approval: ApprovalRequest) -> int:
        """How often this destination heard of the same call and let it expire, since anybody last answered it."""
        earlier = [
            other
            for other in self._unanswered.get((approval.agent_id, approval.risk), ())
            if other.pk != approval.pk and other.expires_at <= approval.created_at and _same(other, approval)
        ]
        if earlier and (answered_at := _last_answered(approval, min(other.expires_at for other in earlier))):
            earlier = [other for other in earlier if other.expires_at > answered_at]
        return len(earlier)


def _same(one: ApprovalRequest, other: ApprovalRequest) -> bool:
    return _digest(one.pk, one.revision, one.erased_at) == _digest(other.pk, other.revision, other.erased_at)


@lru_cache(maxsize=4096)
def _digest(request_id: UUID, revision: int, erased_at: datetime | None) -> str:
    """Each destination asks on each pass, and a call may be a megabyte."""
    return digest_request(ApprovalRequest.objects.get(pk=request_id))


def _last_answered(approval: ApprovalRequest, since: datetime) -> datetime | None:
    answered = approval.agent.requests.filter(created_at__gte=since, cause=Cause.PERSON)
    latest_first = answered.only(*OUTLINE, "created_at").order_by("-created_at")
    return next((other.created_at for other in latest_first if _same(other, approval)), None)
