"""Whom a person stands in for."""

from typing import TYPE_CHECKING

from django.db.models import prefetch_related_objects
from django.utils import timezone

from accounts.models import User

if TYPE_CHECKING:
    from approvals.models.absences import Absence


def list_covered(stand_in: User) -> list["Absence"]:
    """The rows are read once for each copy of the person. Whether they have ended is asked every time."""
    prefetch_related_objects([stand_in], "covers")
    now = timezone.now()
    return [absence for absence in stand_in.covers.all() if absence.is_running(now)]


def stands_in_for(stand_in: User, person_id: int | None) -> bool:
    return any(absence.person_id == person_id for absence in list_covered(stand_in))
