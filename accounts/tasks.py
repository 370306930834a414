from celery import shared_task

from accounts.actions.observation import record_ended_observations
from accounts.sessions import SessionStore


@shared_task
def clear_old_sessions() -> None:
    SessionStore.clear_expired()


@shared_task
def end_observations() -> None:
    record_ended_observations()
