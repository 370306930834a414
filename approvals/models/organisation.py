"""Choices that belong to the organisation. They live in the database, where changes are logged."""

from django.db import models
from django.utils import timezone

from accounts.models import DEFAULT_POLICY, Agent, User


def name_version(name: str, number: int) -> str:
    return f"policy version {number}" if name == DEFAULT_POLICY else f"policy {name} version {number}"


class PolicyVersion(models.Model):
    """A name's highest number is active. The default policy's version 0 is the built-in one, and has no row."""

    name = models.CharField(max_length=64, default=DEFAULT_POLICY)
    number = models.PositiveIntegerField()
    digest = models.TextField()
    text = models.TextField()
    note = models.TextField(blank=True)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["name", "number"], name="policy_version_unique")]

    def __str__(self) -> str:
        return name_version(self.name, self.number)

    def list_agents(self) -> list[str]:
        """The names of the active agents that have this policy."""
        return list(Agent.objects.filter(policy=self.name, is_active=True).values_list("name", flat=True))

    @property
    def is_new(self) -> bool:
        """Whether it only stands in for a policy that has no version yet."""
        return not self.number and self.name != DEFAULT_POLICY


class MediaOrigin(models.Model):
    """Images and video attached from this origin play in place on the request page."""

    origin = models.CharField(max_length=200, unique=True)

    class Meta:
        ordering = ["origin"]

    def __str__(self) -> str:
        return self.origin
