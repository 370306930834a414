"""Choices that belong to the organisation. They live in the database, where changes are logged."""

from django.db import models
from django.utils import timezone

from accounts.models import User


class PolicyVersion(models.Model):
    """The highest number is the active policy. Version 0 is the built-in one and has no row."""

    number = models.PositiveIntegerField(primary_key=True)
    digest = models.TextField()
    text = models.TextField()
    note = models.TextField(blank=True)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-number"]

    def __str__(self) -> str:
        return f"policy version {self.number}"


class MediaOrigin(models.Model):
    """Images and video attached from this origin play in place on the request page."""

    origin = models.CharField(max_length=200, unique=True)

    class Meta:
        ordering = ["origin"]

    def __str__(self) -> str:
        return self.origin
