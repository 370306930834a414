from datetime import timedelta

from celery import shared_task
from django.utils import timezone

from audit import log
from notifications import timers
from notifications.fanout import fan_out
from notifications.models import Delivery
from notifications.senders import start_senders

KEEP_DELIVERIES = timedelta(days=30)


@shared_task
def deliver() -> None:
    try:
        fan_out()
    finally:
        start_senders()  # An alarm must go out even when the log cannot be read.


@shared_task
def check_timers() -> None:
    timers.check_timers()


@shared_task
def clear_old_deliveries() -> None:
    old = Delivery.objects.filter(finished_at__lt=timezone.now() - KEEP_DELIVERIES).order_by("pk")
    while ids := list(old.values_list("pk", flat=True)[:2000]):
        with log.transaction():
            Delivery.objects.filter(pk__in=ids).delete()
