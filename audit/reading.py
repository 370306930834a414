"""Reads the stored log: in batches for long walks, and through a filter for searches."""

import heapq
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from operator import attrgetter
from typing import NamedTuple, TypeVar

from django.db.models import Max, QuerySet
from django.db.models.functions import Length

from audit.entries import Header
from audit.errors import Unsound
from audit.filters import Filter
from audit.models import Entry, Payload

BATCH_SIZE = 500
MAX_BATCH_CHARACTERS = 4_000_000

Item = TypeVar("Item")


class Content(NamedTuple):
    salt: bytes
    text: str


def batched(items: Iterable[Item], size: int = BATCH_SIZE) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def matching(filter: Filter) -> QuerySet[Entry]:
    """`Filter.matches`, as a query."""
    terms = dict(filter.terms)
    if team := terms.pop("team", None):
        terms["team__regex"] = f"(^|,){re.escape(team)}(,|$)"
    period = {"time__gte": filter.since, "time__lt": filter.until}
    return Entry.objects.filter(**terms, **{name: moment for name, moment in period.items() if moment})


def first_at(moment: datetime, size: int) -> int:
    """The first of the first `size` entries that is no earlier than `moment`, or else `size`."""
    later = Entry.objects.filter(time__gte=moment).order_by("time", "seq")
    seq = later.values_list("seq", flat=True).first()
    return size if seq is None else min(seq, size)


def walk(entries: QuerySet[Entry], *, start: int = 0) -> Iterator[Header]:
    """The headers of these entries, in order. No cursor stays open, so the caller may query as it goes."""
    entries = entries.order_by("seq")
    while batch := list(entries.filter(seq__gte=start).values_list("seq", "header")[:BATCH_SIZE]):
        yield from (decode(*row) for row in batch)
        start = batch[-1][0] + 1


def walk_types(types: Iterable[str], *, start: int = 0, end: int | None = None) -> Iterator[Header]:
    """As `walk`, with a query for each type: asked for several, a database would rather read the whole log."""
    entries = Entry.objects.filter(seq__lt=count_entries() if end is None else end)  # All end at one moment.
    walks = (walk(entries.filter(type=type), start=start) for type in set(types))
    return heapq.merge(*walks, key=attrgetter("seq"))


def count_entries() -> int:
    return int(Entry.objects.aggregate(last=Max("seq", default=-1))["last"]) + 1


def read_headers(seqs: Iterable[int]) -> Iterator[Header]:
    """`seqs` must be in order."""
    for batch in batched(seqs):
        rows = Entry.objects.filter(seq__in=batch).order_by("seq").values_list("seq", "header")
        yield from [decode(*row) for row in rows]


def find_histories(requests: Iterable[str], *, type_prefix: str) -> list[tuple[int, str]]:
    """Each entry of these requests, in order, as its number and its request."""
    # Any further condition or order tempts the database to walk the whole log instead of the requests' index.
    rows = Entry.objects.filter(request__in=requests).values_list("seq", "request", "type")
    return sorted((seq, request) for seq, request, type in rows if type.startswith(type_prefix))


def decode(seq: int, text: str) -> Header:
    """For reading, not for verifying: it skips the check of the header's spelling, which takes most of the time."""
    try:
        return Header.decode(text, strict=False)
    except ValueError as error:
        raise Unsound(seq, str(error)) from None


def read_payloads(seqs: Sequence[int]) -> Iterator[Content | None]:
    """The payload of each of these entries, in the order given. Large ones are fetched a few at a time."""
    for batch in batched(seqs):
        lengths = dict(_payloads(batch).annotate(length=Length("text")).values_list("seq", "length"))
        for part in _split_by_length(batch, lengths):
            rows = _payloads(part).values_list("seq", "salt", "text")
            found = {seq: Content(bytes(salt), text) for seq, salt, text in rows}
            yield from map(found.get, part)


def _payloads(seqs: list[int]) -> QuerySet[Payload]:
    if max(seqs) - min(seqs) < len(seqs):  # A range is much quicker to compile than a list.
        return Payload.objects.filter(seq__range=(min(seqs), max(seqs)))
    return Payload.objects.filter(seq__in=seqs)


def _split_by_length(seqs: list[int], lengths: dict[int, int]) -> Iterator[list[int]]:
    start = total = 0
    for end, seq in enumerate(seqs, 1):
        total += lengths.get(seq, 0)
        if total >= MAX_BATCH_CHARACTERS or end == len(seqs):
            yield seqs[start:end]
            start, total = end, 0
