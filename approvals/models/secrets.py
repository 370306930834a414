from django.db import models


class HeldSecrets(models.Model):
    """The secrets of one request or instruction, encrypted, for as long as its agent can need them."""

    id = models.UUIDField(primary_key=True, editable=False)
    """That of the request or the instruction."""
    encrypted = models.TextField()
    grace_seconds = models.PositiveIntegerField()
    """How long they outlast the request."""
    ends_at = models.DateTimeField(null=True)
    """Null while the request is open."""

    def __str__(self) -> str:
        return f"secrets of {self.pk}"
