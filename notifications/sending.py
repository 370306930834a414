"""Sends one destination's due messages under a lease, and records how each went."""

import logging
import time
import traceback
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import F, QuerySet
from django.utils import timezone

from audit import log
from notifications.batching import Batch, next_batch
from notifications.errors import Gone, Refused, Undelivered, Unwritten
from notifications.events import Event, record
from notifications.models import Delivery, DeliveryQuerySet, Destination, Kind, State
from notifications.topics import Topic
from notifications.transports import chat, mail, slack, webhook

FIRST_RETRY_SECONDS = 5
MAX_RETRY_SECONDS = 300
# A failing destination is tried this often at most, however much waits for it.
MAX_REST_SECONDS = 60
GIVE_UP_AFTER = timedelta(days=3)
TURN_SECONDS = 5

TRANSPORTS = {
    Kind.CHAT: chat.send,
    Kind.WEBHOOK: webhook.send,
    Kind.EMAIL: mail.send,
    Kind.MAILBOX: mail.send,
    Kind.SLACK: slack.send,
    Kind.SLACK_DM: slack.send,
}

logger = logging.getLogger(__name__)


def find_ready(now: datetime) -> QuerySet[Destination]:
    """Those with something due and nobody sending it, the longest unserved first."""
    free = Destination.objects.filter(is_active=True, leased_until__lte=now, rests_until__lte=now)
    due = Delivery.objects.due(now).values("destination")
    return free.filter(pk__in=due).order_by("leased_until")


def send_due(destination_id: int) -> None:
    """Take a turn at this destination, unless somebody else has it."""
    now = timezone.now()
    row = Destination.objects.filter(pk=destination_id)
    lease = _take_lease(row.filter(leased_until__lte=now, rests_until__lte=now))
    turn_ends = time.monotonic() + TURN_SECONDS
    while lease:
        held = row.filter(leased_until=lease)
        destination = (
            held.filter(is_active=True).select_related("person").prefetch_related("person__teams").first()
        )
        if destination and _send_next(destination) and time.monotonic() < turn_ends:
            lease = _take_lease(held)
        else:
            with log.transaction():
                held.update(leased_until=timezone.now())
            return


@log.transaction()
def _take_lease(destination: QuerySet[Destination]) -> datetime | None:
    """The lease's end is also the proof of holding it."""
    seconds = 4 * max(settings.DELIVERY_TIMEOUT_SECONDS, settings.EMAIL_TIMEOUT)
    until = timezone.now() + timedelta(seconds=seconds)
    return until if destination.update(leased_until=until) else None


def _send_next(destination: Destination) -> bool:
    """Returns whether to carry on."""
    batch = next_batch(destination, timezone.now())
    if batch is None:
        return False
    if batch.notices:
        try:
            _send(destination, batch)
        except Undelivered as error:
            _record_failure(destination, batch, error)
            return False
        _record_success(destination, batch)
    return True


def _send(destination: Destination, batch: Batch) -> None:
    try:
        TRANSPORTS[Kind(destination.kind)](destination, batch)
    except Undelivered:
        raise
    except Exception as error:
        # The error's own text is left out, since it may quote the address or the message.
        name, frames = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
        logger.error("%s while sending to destination %s:\n%s", name, destination.pk, frames)
        raise Unwritten(f"Sayso could not send it ({name}). The server's log says where.") from None


@log.transaction()
def _record_success(destination: Destination, batch: Batch) -> None:
    Destination.objects.filter(pk=destination.pk).exclude(failures=0, problem="").update(
        failures=0, problem=""
    )
    sent = _rows_of(batch)
    sent.update(attempts=F("attempts") + 1)
    sent.finish(State.SENT)


@log.transaction()
def _record_failure(destination: Destination, batch: Batch, error: Undelivered) -> None:
    now, problem = timezone.now(), str(error)
    if not isinstance(error, Unwritten):
        _rest(destination, error, now)
    attempts = min(delivery.attempts for delivery in batch.notices) + 1
    retry_at = now + max(_back_off(attempts, MAX_RETRY_SECONDS), error.retry_after)
    tried, waiting = _rows_of(batch).waiting(), destination.deliveries.waiting()
    tried.update(attempts=F("attempts") + 1, note=problem, due_at=retry_at)
    # Somebody is watching a test, and wants the answer now.
    hopeless = tried if isinstance(error, Refused) else tried.filter(topic=Topic.TEST)
    hopeless.finish(State.FAILED, problem)
    abandoned = waiting if isinstance(error, Gone) else waiting.filter(created_at__lt=now - GIVE_UP_AFTER)
    abandoned.finish(State.FAILED, problem)


def _rest(destination: Destination, error: Undelivered, now: datetime) -> None:
    if str(error) != destination.problem:
        logger.warning("Destination %s is failing: %s", destination.pk, str(error))
    row, failures = Destination.objects.filter(pk=destination.pk), destination.failures + 1
    rest = max(_back_off(failures, MAX_REST_SECONDS), error.retry_after)
    row.update(failures=failures, problem=str(error), rests_until=now + rest)
    if isinstance(error, Gone) and row.filter(is_active=True).update(is_active=False):
        record(Event.CHANGED, row.get(), None)


def _rows_of(batch: Batch) -> DeliveryQuerySet:
    return Delivery.objects.filter(pk__in=[delivery.pk for delivery in batch.notices])


def _back_off(failures: int, limit_seconds: int) -> timedelta:
    return timedelta(seconds=min(FIRST_RETRY_SECONDS << min(failures - 1, 10), limit_seconds))
