from celery import shared_task

from approvals.actions.expire import sweep
from approvals.evidence import erasure, verification


@shared_task
def sweep_deadlines() -> None:
    sweep()


@shared_task
def keep_checkpoint() -> None:
    verification.sign_or_raise_alarm()


@shared_task
def verify_log_if_due() -> None:
    verification.verify_if_due()


@shared_task
def erase_old_content() -> None:
    erasure.apply_retention()
