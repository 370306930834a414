"""Chooses what goes into a destination's next message, and drops what no longer needs saying."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Max

from audit import log
from notifications import repeats
from notifications.audience import is_stale, wants
from notifications.models import SLACK_KINDS, Delivery, Destination, Kind, State
from notifications.notices import Notice, recall
from notifications.topics import ASKS, Topic, digested_with

MAX_DIGEST = 2000
# In Slack each request has a message of its own, unless more than this many wait to be posted.
MAX_SLACK_BACKLOG = 30
# News that asks for no decision can wait this many times longer between messages.
NEWS_PATIENCE = 20

SETTLED = "The request was settled first."
OUTDATED = "Observe mode was extended or ended first."
UNWANTED = "It no longer concerns this recipient."
REPEATED = "The same call keeps expiring and coming back."


@dataclass(frozen=True)
class Batch:
    """The deliveries that leave in one message."""

    notices: dict[Delivery, Notice]
    goes_quiet: bool = False
    """Whether this is the last that the destination will hear of a repeating call."""


def next_batch(destination: Destination, now: datetime) -> Batch | None:
    """None if nothing is due. The batch is empty if what was due has been skipped or put off."""
    first = destination.deliveries.due(now).order_by("due_at", "pk").first()
    if first is None:
        return None
    topics = () if destination.kind == Kind.WEBHOOK else digested_with(first.topic)
    if not topics:
        return _sift(destination, [first], now)
    waiting = destination.deliveries.waiting().filter(topic__in=topics)
    if destination.kind in SLACK_KINDS and first.topic != Topic.RAN and waiting.count() <= MAX_SLACK_BACKLOG:
        return _sift(destination, [first], now)
    ready_at = _next_message_at(destination, topics, now)
    if ready_at > now and waiting.count() < MAX_DIGEST:
        with log.transaction():
            waiting.filter(due_at__lt=ready_at).update(due_at=ready_at)
        return Batch({})
    return _sift(destination, list(waiting.order_by("pk")[:MAX_DIGEST]), now)


def _next_message_at(destination: Destination, topics: tuple[str, ...], now: datetime) -> datetime:
    gap = timedelta(seconds=settings.DIGEST_SECONDS * (1 if topics == ASKS else NEWS_PATIENCE))
    lately = destination.deliveries.filter(topic__in=topics, finished_at__gt=now - gap, state=State.SENT)
    last: datetime | None = lately.aggregate(last=Max("finished_at"))["last"]
    return last + gap if last and gap else now


def _sift(destination: Destination, deliveries: list[Delivery], now: datetime) -> Batch:
    may_repeat = destination.kind != Kind.WEBHOOK and deliveries[0].topic in repeats.TOPICS
    history = repeats.Repeats(destination, now) if may_repeat else None
    kept, skipped, goes_quiet = {}, defaultdict(list), False
    for delivery, notice in recall(deliveries, now).items():
        ignored = history.count(notice.approval) if history and notice.approval else 0
        if is_stale(notice):
            skipped[SETTLED if notice.agent is None else OUTDATED].append(delivery.pk)
        elif not wants(destination, notice):
            skipped[UNWANTED].append(delivery.pk)
        elif ignored >= repeats.MAX_ALERTS:
            skipped[REPEATED].append(delivery.pk)
        else:
            kept[delivery] = notice
            goes_quiet |= ignored == repeats.MAX_ALERTS - 1
    for note, ids in skipped.items():
        with log.transaction():
            Delivery.objects.filter(pk__in=ids).finish(State.SKIPPED, note)
    return Batch(kept, goes_quiet)
