"""Something that happened, with what is needed to choose its audience and describe it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from accounts.models import Agent
from approvals.models import ApprovalRequest
from audit.models import Entry
from notifications.models import Delivery
from notifications.topics import Topic

# Large, and needed only for masking, by the few requests that a message describes in full.
_BULKY = (
    "arguments",
    "original_arguments",
    "facts",
    "context",
    "attachments",
    "assessment",
    "reason",
    "impact",
)


@dataclass(frozen=True)
class Notice:
    topic: Topic
    key: str
    entry: Entry | None = None
    approval: ApprovalRequest | None = None
    agent: Agent | None = None
    """The agent that is observed, or that was stopped unless all were."""
    verification_id: int | None = None


def load_requests(ids: Iterable[UUID], now: datetime) -> dict[UUID, ApprovalRequest]:
    requests = ApprovalRequest.objects.select_related("agent").defer(*_BULKY).in_bulk(set(ids))
    return {pk: approval.as_of(now) for pk, approval in requests.items()}


def recall(deliveries: Sequence[Delivery], now: datetime) -> dict[Delivery, Notice]:
    """What these deliveries are about, as it stands now."""
    entries = Entry.objects.in_bulk({each.seq for each in deliveries if each.seq is not None})
    requests = load_requests((each.request_id for each in deliveries if each.request_id), now)
    agents = Agent.objects.select_related("team").in_bulk(
        {each.agent_id for each in deliveries if each.agent_id}
    )
    notices = {}
    for delivery in deliveries:
        entry = entries.get(delivery.seq)
        notices[delivery] = Notice(
            Topic(delivery.topic),
            delivery.key,
            entry,
            approval=requests.get(delivery.request_id) if delivery.request_id else None,
            agent=agents.get(delivery.agent_id),
            verification_id=delivery.verification_id,
        )
    return notices
