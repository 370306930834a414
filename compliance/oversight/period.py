from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from approvals.models import ApprovalRequest, Cause, Channel, Decision, Remark, Status
from approvals.observing import count_verdicts
from policy import Choice, Handling

# Held for review, and neither denied on arrival nor covered by a standing approval.
ASKED_A_PERSON = Q(handling=Handling.REVIEW) & ~Q(status=Status.DENIED) & ~Q(cause=Cause.STANDING_APPROVAL)


class DecisionRow(NamedTuple):
    person: str
    choice: str
    seconds: float
    """Since the request arrived."""
    request: UUID


@dataclass(frozen=True)
class Period:
    """The last few days, today included, in the viewer's time zone."""

    length: int
    now: datetime

    @property
    def days(self) -> list[date]:
        today = timezone.localdate(self.now)
        return [today - timedelta(days=ago) for ago in reversed(range(self.length))]

    @property
    def requests(self) -> QuerySet[ApprovalRequest]:
        """Without questions, and calls that observe mode let through, which nobody was meant to oversee."""
        return ApprovalRequest.objects.calls().filter(created_at__gte=midnight(self.days[0]), observed=False)

    @property
    def observed(self) -> dict[str, int]:
        return count_verdicts(ApprovalRequest.objects.filter(created_at__gte=midnight(self.days[0])))

    @property
    def timed_out(self) -> Q:
        return Q(cause=Cause.TIMEOUT) | Q(status=Status.PENDING, expires_at__lte=self.now)

    @cached_property
    def says(self) -> list[DecisionRow]:
        """What people decided themselves, as opposed to through a standing approval. Newest request first."""
        decisions = Decision.objects.filter(request__created_at__gte=midnight(self.days[0]))
        decisions = decisions.exclude(choice__in=Remark).exclude(channel=Channel.STANDING_APPROVAL)
        rows = decisions.order_by("-request__created_at").values_list(
            "person__username", "choice", "created_at", "request__created_at", "request"
        )
        says = [
            DecisionRow(person, choice, (decided - asked).total_seconds(), request)
            for person, choice, decided, asked, request in rows
        ]
        # An edit that also approves is stored as two decisions, made at the same moment.
        implied = {say._replace(choice=Choice.APPROVE) for say in says if say.choice == Choice.EDIT}
        return [say for say in says if say not in implied]


def midnight(day: date) -> datetime:
    return datetime.combine(day, time(), timezone.get_current_timezone())
