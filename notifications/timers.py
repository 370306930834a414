"""Notices that come from the clock and not from the log, which may be the very thing that is broken."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone

from accounts.models import Agent
from approvals.models import ApprovalRequest
from audit import log
from audit.models import Verification
from notifications.audience import address_to, load_listeners
from notifications.models import Delivery, Destination, Position
from notifications.notices import Notice, load_requests
from notifications.topics import Topic

# A reminder comes when a fifth of the time is left. A very short wait needs none.
REMINDER_SHARE = 5
MAX_REMINDER_LEAD = timedelta(minutes=10)
MIN_REMINDED_SECONDS = 120


def check_timers() -> None:
    if listeners := load_listeners():
        now = timezone.now()
        _tell_once(listeners, _checkpoint_for(now))
        _raise_alarms(listeners, now)
        _remind(listeners, now)
        for agent in Agent.objects.with_observation_ending():
            key = f"observation:{agent.pk}:{agent.observed_until:%Y%m%dT%H%M%S}"
            _tell_once(listeners, Notice(Topic.OBSERVATION, key, agent=agent))


def _remind(listeners: list[Destination], now: datetime) -> None:
    position = Position.objects.first()
    if position and (notices := list(_find_reminders(position.reminded_until, now))):
        deliveries = address_to(listeners, notices)
        with log.transaction():
            Position.objects.update(reminded_until=now)
            Delivery.objects.bulk_create(deliveries, ignore_conflicts=True, batch_size=500)


def _find_reminders(since: datetime, now: datetime) -> Iterator[Notice]:
    ending = ApprovalRequest.objects.pending(now).filter(
        expires_at__lte=now + MAX_REMINDER_LEAD, timeout_seconds__gte=MIN_REMINDED_SECONDS
    )
    due = [
        pk
        for pk, deadline, seconds in ending.values_list("pk", "expires_at", "timeout_seconds")
        if since < deadline - min(timedelta(seconds=seconds / REMINDER_SHARE), MAX_REMINDER_LEAD) <= now
    ]
    for approval in load_requests(due, now).values():
        key = f"expiring:{approval.pk}:{approval.expires_at.timestamp():.0f}"
        yield Notice(Topic.EXPIRING, key, approval=approval)


def _checkpoint_for(now: datetime) -> Notice:
    seconds = settings.CHECKPOINT_MESSAGE_HOURS * 3600
    return Notice(Topic.CHECKPOINT, f"checkpoint:{now.timestamp() // seconds * seconds:.0f}")


def _raise_alarms(listeners: list[Destination], now: datetime) -> None:
    """A log that stays broken raises the alarm once a day, however often it is verified."""
    runs = Verification.objects.order_by("-pk")
    failed = runs.filter(sound=False, finished_at__gt=now - timedelta(days=1)).first()
    if failed is None:
        return
    sound = runs.filter(sound=True).values_list("pk", flat=True)
    if sound.filter(pk__gt=failed.pk).exists():
        listeners = [listener for listener in listeners if listener.created_at <= failed.finished_at]
    key = f"verification:{sound.filter(pk__lt=failed.pk).first()}:{failed.finished_at.date()}"
    _tell_once(listeners, Notice(Topic.VERIFICATION_FAILED, key, verification_id=failed.pk))


def _tell_once(listeners: list[Destination], notice: Notice) -> None:
    deliveries = address_to(listeners, [notice])
    told = Delivery.objects.filter(destination__in=[each.destination for each in deliveries], key=notice.key)
    if told.count() < len(deliveries):
        with log.transaction():
            Delivery.objects.bulk_create(deliveries, ignore_conflicts=True)
