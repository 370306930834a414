from celery import shared_task

from approvals.actions.expire import sweep


@shared_task
def sweep_deadlines() -> None:
    sweep()
