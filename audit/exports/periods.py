"""Which entries belong to a period, once the clock has gone back and their dates alone cannot say.

Nothing shows whether the clock was ahead before such a step or behind after it, so both are allowed for.
"""

from collections.abc import Iterator
from datetime import datetime

from django.db.models import Max, Min
from django.utils import timezone

from audit.clock import ClockStep
from audit.events import Event
from audit.filters import Filter
from audit.models import Entry
from audit.reading import matching, walk


def find_misdated(filter: Filter, size: int) -> range:
    """The entries that may have been written in the period, whatever their dates."""
    if filter.since is None and filter.until is None:
        return range(0)
    return _span(
        run
        for header in walk(Entry.objects.filter(type=Event.CLOCK_SET_BACK, seq__lt=size))
        for run in _find_doubtful_runs(header.seq, ClockStep.of(header), filter, size)
    )


def find_bounds(filter: Filter, size: int) -> range | None:
    """All that an export must hold of the first `size` entries. None while their dates are in order."""
    if not Entry.objects.filter(type=Event.CLOCK_SET_BACK, seq__lt=size).exists():
        return None
    dated = matching(Filter(filter.since, filter.until)).filter(seq__lt=size)
    ends = dated.aggregate(first=Min("seq", default=0), last=Max("seq", default=-1))
    return _span(iter([range(ends["first"], ends["last"] + 1), filter.misdated])) or range(size, size)


def _find_doubtful_runs(seq: int, step: ClockStep, filter: Filter, size: int) -> Iterator[range]:
    since, until = filter.since, filter.until
    entries = Entry.objects.order_by("seq").values_list("seq", "time")
    # If the clock was ahead, the entries dated after `step.now` were really written before it.
    if since is None or since <= step.now:
        last = entries.filter(seq__lt=seq, time__lte=step.now).last()
        if last is None or until is None or last[1] < until:
            yield range(last[0] + 1 if last else 0, seq + 1)
    # If it is behind, those dated before `step.was` were really written after it.
    if step.was < (until or _open_end(since)):
        first = entries.filter(seq__gt=seq, seq__lt=size, time__gte=step.was).first()
        if first is None or since is None or since <= first[1]:
            yield range(seq, first[0] if first else size)


def _open_end(since: datetime | None) -> datetime:
    """Somebody who asks for a period that has not begun knows the time better than the clock does."""
    now = timezone.now()
    return now if since is None or since <= now else datetime.max.replace(tzinfo=now.tzinfo)


def _span(runs: Iterator[range]) -> range:
    found = [run for run in runs if run]
    return range(min(run.start for run in found), max(run.stop for run in found)) if found else range(0)
