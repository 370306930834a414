from datetime import datetime
from enum import StrEnum
from typing import Self

from django.db import models
from django.db.models import Q

from accounts.models import Agent, User
from approvals.models.fields import JSONTextField
from policy import GrantScope


class Channel(models.TextChoices):
    """How a decision reached Sayso."""

    BROWSER = "browser"
    TOKEN = "token"
    STANDING_APPROVAL = "standing_approval"
    SLACK = "slack"


class Remark(StrEnum):
    """What a `Decision` may hold besides a `policy.Choice`. Neither says yes or no to a call."""

    ASK = "ask"
    ANSWER = "answer"


class Decision(models.Model):
    """One person's word on one revision. Their reason is in the log."""

    request = models.ForeignKey("ApprovalRequest", models.PROTECT, related_name="decisions")
    person = models.ForeignKey(User, models.PROTECT, related_name="decisions")
    choice = models.TextField()
    revision = models.PositiveIntegerField()
    channel = models.TextField(choices=Channel)
    created_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["request", "revision", "person", "choice"], name="one_say_each")
        ]

    def __str__(self) -> str:
        return f"{self.choice} by {self.person}"


class Cooldown(models.Model):
    """Until `ends_at`, a call that a person turned down is denied without asking anyone again."""

    request = models.ForeignKey("ApprovalRequest", models.PROTECT, related_name="cooldowns")
    call_digest = models.TextField()
    choice = models.TextField()
    reason = models.TextField(blank=True)
    ends_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["call_digest"], name="cooldown_call")]

    def __str__(self) -> str:
        return f"cooldown after {self.request_id}"


class StandingApprovalQuerySet(models.QuerySet["StandingApproval"]):
    def running(self, now: datetime) -> Self:
        """Those with time and uses left. One covers a call only while its giver could approve that call."""
        return self.filter(ends_at__gt=now, uses__lt=models.F("max_uses"), scope__isnull=False)


class StandingApproval(models.Model):
    """A reviewer's yes to calls like one that they approved."""

    granted_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    request = models.ForeignKey("ApprovalRequest", models.PROTECT, related_name="standing_approvals")
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="standing_approvals")
    environment = models.TextField()
    tool = models.TextField()
    signatures = JSONTextField(default=list)
    scope = JSONTextField(null=True)
    """A `policy.GrantScope`. Without one it covers nothing: it was erased, or granted by release 0.1.0."""
    run = models.TextField(blank=True)
    """Empty for any run."""
    uses = models.PositiveIntegerField(default=0)
    max_uses = models.PositiveIntegerField()
    created_at = models.DateTimeField()
    ends_at = models.DateTimeField()

    objects = StandingApprovalQuerySet.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(condition=Q(uses__lte=models.F("max_uses")), name="uses_in_count")
        ]

    def __str__(self) -> str:
        return f"standing approval {self.pk}"

    @property
    def covers(self) -> str:
        return GrantScope.from_json(self.scope).describe() if self.scope else ""
