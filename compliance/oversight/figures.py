"""Volume, outcomes and time to decide, ready to be drawn."""

from bisect import bisect
from collections import Counter
from datetime import date, timedelta
from math import ceil
from typing import Any, NamedTuple

from django.db.models import Count, Q
from django.utils.translation import gettext_lazy as _

from approvals.models import Cause, Status
from compliance.oversight.period import ASKED_A_PERSON, Period, midnight

WAITS = {
    2: _("Under 2 seconds"),
    10: _("2 to 10 seconds"),
    60: _("10 to 60 seconds"),
    300: _("1 to 5 minutes"),
    1800: _("5 to 30 minutes"),
    float("inf"): _("Longer"),
}


class Bar(NamedTuple):
    label: Any
    number: int
    percent: float
    """Of the longest bar in its chart."""


class Day(NamedTuple):
    date: date
    total: int
    asked: int


def count_days(period: Period) -> list[Day]:
    # A query a day uses the index on time. Grouping by local date would run Python on every row in SQLite.
    days = []
    for day in period.days:
        requests = period.requests.filter(
            created_at__gte=midnight(day), created_at__lt=midnight(day + timedelta(days=1))
        )
        days.append(
            Day(day, **requests.aggregate(total=Count("pk"), asked=Count("pk", filter=ASKED_A_PERSON)))
        )
    return days


def count_outcomes(period: Period) -> list[Bar]:
    unexpired = Q(expires_at__gt=period.now)
    allowed = Q(status=Status.REDEEMED) | Q(status=Status.APPROVED) & unexpired
    kinds = [
        (_("Allowed by policy"), allowed & Q(cause=Cause.POLICY)),
        (_("Approved by a person"), allowed & Q(cause=Cause.PERSON)),
        (_("Standing approval"), allowed & Q(cause=Cause.STANDING_APPROVAL)),
        (_("Left to the terminal"), Q(cause=Cause.TERMINAL)),
        (_("Rejected"), Q(status=Status.REJECTED)),
        (_("Denied"), Q(status=Status.DENIED)),
        (_("Nobody decided"), period.timed_out),
        (_("Approval unused"), Q(cause=Cause.UNUSED) | Q(status=Status.APPROVED) & ~unexpired),
        (_("Sent back with a question"), Q(cause=Cause.ASKED)),
        (_("Cancelled"), Q(status=Status.CANCELLED) & ~Q(cause=Cause.ASKED)),
        (_("Waiting"), Q(status=Status.PENDING) & unexpired),
    ]
    counts = period.requests.aggregate(
        **{f"n{n}": Count("pk", filter=kind) for n, (_, kind) in enumerate(kinds)}
    )
    return _bars([(label, counts[f"n{n}"]) for n, (label, _) in enumerate(kinds)])


def count_waits(period: Period) -> list[Bar]:
    counts = Counter(bisect(list(WAITS), say.seconds) for say in period.says)
    return _bars([(label, counts[index]) for index, label in enumerate(WAITS.values())])


def wait_at(period: Period, share: float) -> float | None:
    """The time within which this share of the decisions came."""
    waits = sorted(say.seconds for say in period.says)
    return waits[ceil(share * len(waits)) - 1] if waits else None


def _bars(counts: list[tuple[Any, int]]) -> list[Bar]:
    longest = max(1, *(number for _, number in counts))
    return [Bar(label, number, 100 * number / longest) for label, number in counts]
