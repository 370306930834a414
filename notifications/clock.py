from django.db.models import F

from audit.clock import ClockStep
from notifications.models import Delivery, Destination, Position, SlackWorkspace


def bring_timers_forward(step: ClockStep, **_: object) -> None:
    """Or nothing would be sent until the clock was back where it had been."""
    for rows, column in [
        (Destination.objects.all(), "leased_until"),
        (Destination.objects.all(), "rests_until"),
        (Delivery.objects.waiting(), "due_at"),
        (Delivery.objects.all(), "finished_at"),
        (Position.objects.all(), "reminded_until"),
        (SlackWorkspace.objects.all(), "listening_until"),
    ]:
        rows.filter(**{f"{column}__gt": step.now}).update(**{column: F(column) - step.length})
