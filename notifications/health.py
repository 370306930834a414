"""How delivery is going, for metrics and the admin's page."""

from datetime import timedelta
from typing import NamedTuple

from django.db.models import Min
from django.utils import timezone

from notifications.fanout import notifiable_entries
from notifications.models import Delivery, Position

FAILURES_COUNT_FOR = timedelta(days=1)


class Health(NamedTuple):
    lag_seconds: float
    """How long the oldest piece of work has been overdue. It grows when no worker is running."""
    failing: int
    """Deliveries being retried, or given up on in the last day."""


def measure_health() -> Health:
    now = timezone.now()
    # What waits behind a failing destination is that destination's trouble, not the worker's.
    due = Delivery.objects.due(now).filter(destination__is_active=True, destination__failures=0)
    overdue = [now, due.aggregate(oldest=Min("due_at"))["oldest"]]
    if position := Position.objects.first():
        overdue.append(notifiable_entries(position.next_seq).values_list("time", flat=True).first())
    failing = Delivery.objects.troubled().exclude(finished_at__lt=now - FAILURES_COUNT_FOR)
    return Health((now - min(filter(None, overdue))).total_seconds(), failing.count())
