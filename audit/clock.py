"""Notices a clock that has gone back, which would give every deadline more time than it was meant to have.

A step forward cannot be told from a server that was switched off, and only ends things early. It comes to
light when the clock is put right, or when a host with the right time reads the log.
"""

from datetime import datetime, timedelta
from typing import NamedTuple, Self

from django.dispatch import Signal
from django.utils import timezone

from audit import rollbacks
from audit.entries import Header, format_time, parse_time
from audit.events import Event
from audit.models import Entry, Head

TOLERANCE = timedelta(seconds=5)
"""Hosts may differ by this much. The one that is behind then goes by the log's time."""

set_back = Signal()
"""Sent with a `step`, in the transaction that logs it, for each app to end what would now last too long."""


class ClockStep(NamedTuple):
    was: datetime
    now: datetime

    @classmethod
    def of(cls, header: Header) -> Self:
        return cls(parse_time(header.data["was"]), header.time)

    @property
    def length(self) -> timedelta:
        return self.was - self.now

    def describe(self) -> str:
        return f"from {format_time(self.was)} to {format_time(self.now)}"


class _Reading(NamedTuple):
    time: datetime
    log_size: int


_highest: _Reading | None = None
"""Shows a step back even when the log is idle."""


def now() -> datetime:
    """The time for deadlines: never earlier than the log's, so what one host has ended is ended on all."""
    reading, mark = _read()
    return min(max(reading, mark.time), reading + TOLERANCE) if mark else reading


def may_have_gone_back() -> bool:
    """Asks nothing of the database, since every write starts with it."""
    highest = _highest
    reading, mark = _read()
    return mark is None or max(mark.time, highest.time if highest else reading) > reading + TOLERANCE


def find_step(head: Head) -> ClockStep | None:
    """A step back that is not yet in the log."""
    was = head.time
    if (highest := _highest) and highest.time > was:
        if Entry.objects.filter(type=Event.CLOCK_SET_BACK, seq__gte=highest.log_size).exists():
            forget()
        else:
            was = highest.time
    step = ClockStep(was, timezone.now())
    return step if step.length > TOLERANCE else None


def latest_step() -> ClockStep | None:
    entry = Entry.objects.filter(type=Event.CLOCK_SET_BACK).order_by("seq").last()
    return ClockStep.of(entry.decoded) if entry else None


def forget() -> None:
    global _highest
    _highest = None


def _read() -> tuple[datetime, rollbacks.Mark | None]:
    global _highest
    mark, reading = max(rollbacks.read_marks(), key=lambda mark: mark.size, default=None), timezone.now()
    if mark and ((highest := _highest) is None or reading > highest.time):
        _highest = _Reading(reading, mark.size)
    return reading, mark
