import uuid
from typing import Self

from django.db import models
from django.utils import timezone

from accounts.models import Agent, User
from core.db import rows

RUN_PATTERN = "[A-Za-z0-9._:-]{1,200}"


class Stop(models.Model):
    """Exists while a run, an agent (no run) or everything (no agent) is stopped."""

    agent = models.ForeignKey(Agent, models.PROTECT, null=True, related_name="stops")
    run = models.TextField(blank=True)
    stopped_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    reason = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "run"], name="one_stop_for_a_scope")]

    def __str__(self) -> str:
        return f"stop of {self.agent or 'everything'} {self.run}".strip()

    @classmethod
    def covering(cls, agent: Agent, run: str = "") -> list[Self]:
        """The stops that apply to this run, the widest first."""
        applying = "agent_id IS NULL OR (agent_id = %s AND run IN ('', %s))"
        return rows.select(cls, f"{applying} ORDER BY agent_id IS NOT NULL, run", agent.pk, run)


class Instruction(models.Model):
    """A person's words for a run, repeated to the agent until it acknowledges them."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="instructions", db_index=False)
    run = models.TextField()
    text = models.TextField()
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    acknowledged_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["created_at"]
        indexes = [models.Index(fields=["agent", "run"], name="instruction_run")]

    def __str__(self) -> str:
        return f"instruction {self.pk}"
