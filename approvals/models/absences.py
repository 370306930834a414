from datetime import datetime
from typing import Any

from django.db import models
from django.db.models import F, Q

from accounts.models import User
from audit.entries import format_time


class Absence(models.Model):
    """A person is away, and their stand-in decides what is put to them as an agent's owner."""

    person = models.OneToOneField(User, models.PROTECT, primary_key=True, related_name="absence")
    stand_in = models.ForeignKey(User, models.PROTECT, related_name="covers")
    starts_at = models.DateTimeField()
    ends_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.CheckConstraint(condition=~Q(stand_in=F("person")), name="stand_in_is_another")]

    def __str__(self) -> str:
        return f"absence of user:{self.person_id}"

    def is_running(self, now: datetime) -> bool:
        return self.ends_at is None or now < self.ends_at

    def describe(self) -> dict[str, Any]:
        ends = format_time(self.ends_at) if self.ends_at else None
        return {"user": self.person_id, "stand_in": self.stand_in_id, "ends": ends}
