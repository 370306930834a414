"""Running totals over the log, for the metrics. A process reads each entry once, however often it is scraped."""

import copy
import math
import threading
from collections import Counter
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import Count, QuerySet

from approvals.events import Event
from approvals.models import ApprovalRequest, Cause
from audit.entries import Header
from audit.models import Entry, Head

BATCH_SIZE = 10_000
DECISION_BUCKETS = (5.0, 15.0, 30.0, 60.0, 120.0, 300.0, 900.0, 1800.0, 3600.0, 14400.0, 86400.0, math.inf)


@dataclass
class Counters:
    origin: str = ""
    size: int = 0
    entries: Counter[str] = field(default_factory=Counter)
    expiries: Counter[str] = field(
        default_factory=lambda: Counter({Cause.TIMEOUT.value: 0, Cause.UNUSED.value: 0})
    )
    decided_within: dict[float, int] = field(default_factory=lambda: dict.fromkeys(DECISION_BUCKETS, 0))
    decision_seconds: float = 0

    def up_to(self, size: int) -> "Counters":
        """A new one, so that a reading which fails half-way counts nothing twice."""
        tally, entries = copy.deepcopy(self), Entry.objects.filter(seq__gte=self.size, seq__lt=size)
        tally.size = size
        tally.entries.update(dict(entries.order_by().values_list("type").annotate(Count("pk"))))
        expired = entries.filter(type=Event.EXPIRED).values_list("header", flat=True)
        tally.expiries.update(Header.decode(header).data["cause"] for header in expired)
        for seconds in _decision_times(entries):
            tally.decision_seconds += seconds
            for bound in DECISION_BUCKETS:
                tally.decided_within[bound] += seconds <= bound
        return tally


_tally, _turn = Counters(), threading.Lock()


def read_counters() -> Counters:
    global _tally
    with _turn:
        head = Head.objects.get()
        if head.origin != _tally.origin or head.size < _tally.size:
            _tally = Counters(head.origin)
        while _tally.size < head.size:
            _tally = _tally.up_to(min(_tally.size + BATCH_SIZE, head.size))
        return _tally


def _decision_times(entries: QuerySet[Entry]) -> list[float]:
    by_people = entries.filter(type__in=(Event.APPROVED, Event.REJECTED), actor__startswith="user:")
    decided = {UUID(request): time for request, time in by_people.values_list("request", "time")}
    requests = ApprovalRequest.objects.only("created_at").in_bulk(decided)
    return [max((decided[id] - request.created_at).total_seconds(), 0) for id, request in requests.items()]
