from celery import shared_task

from approvals.actions import secrets
from approvals.actions.expire import sweep


@shared_task
def sweep_deadlines() -> None:
    sweep()


@shared_task
def forget_secrets() -> None:
    secrets.forget_secrets()
