"""A call that keeps expiring and coming back does not alert all night."""

from collections import defaultdict
from datetime import datetime, timedelta

from approvals.models import ApprovalRequest, Cause, Status
from audit import jsontext
from notifications.models import Destination, State
from notifications.topics import ASKS, Topic

MAX_ALERTS = 2
WINDOW_HOURS = 12
TOPICS = (*ASKS, Topic.EXPIRED)


class Repeats:
    """The requests that one destination was told about lately."""

    def __init__(self, destination: Destination, now: datetime) -> None:
        since = now - timedelta(hours=WINDOW_HOURS)
        told = destination.deliveries.filter(state=State.SENT, topic__in=TOPICS, finished_at__gt=since)
        expired = ApprovalRequest.objects.with_status(Status.EXPIRED, now).exclude(status=Status.APPROVED)
        unanswered = expired.exclude(cause=Cause.UNUSED).filter(pk__in=told.values("request_id"))
        self._unanswered = defaultdict(list)
        for approval in unanswered.only("agent", "environment", "tool", "risk", "summary", "expires_at"):
            self._unanswered[_outline(approval)].append(approval)

    def count(self, approval: ApprovalRequest) -> int:
        """How often this destination heard of the same call and let it expire, since anybody last answered it."""
        earlier = [
            other
            for other in self._unanswered.get(_outline(approval), ())
            if other.pk != approval.pk and other.expires_at <= approval.created_at and _same(other, approval)
        ]
        if earlier and (answered_at := _last_answered(approval, min(other.expires_at for other in earlier))):
            earlier = [other for other in earlier if other.expires_at > answered_at]
        return len(earlier)


def _outline(approval: ApprovalRequest) -> tuple[object, ...]:
    # The summary of a command leaves out its description, which a model rewords each time it tries.
    return approval.agent_id, approval.environment, approval.tool, approval.risk, approval.summary


def _same(one: ApprovalRequest, other: ApprovalRequest) -> bool:
    return " … " not in one.summary or jsontext.same(_call(one), _call(other))


def _call(approval: ApprovalRequest) -> object:
    """In full, for when the summary has lost its middle."""
    source = approval.assessment.get("source") or {}
    return approval.arguments.get(source.get("argument"), approval.arguments)


def _last_answered(approval: ApprovalRequest, since: datetime) -> datetime | None:
    answered = approval.agent.requests.filter(
        created_at__gte=since, tool=approval.tool, summary=approval.summary, cause=Cause.PERSON
    )
    return answered.order_by("-created_at").values_list("created_at", flat=True).first()
