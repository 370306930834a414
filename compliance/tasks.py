from celery import shared_task

from compliance.actions import erasure
from compliance.verification import live


@shared_task
def keep_checkpoint() -> None:
    live.sign_or_raise_alarm()


@shared_task
def verify_log_if_due() -> None:
    live.verify_if_due()


@shared_task
def verify_log_if_asked() -> None:
    live.verify_if_asked()


@shared_task
def erase_old_content() -> None:
    erasure.apply_retention()
