from celery import shared_task

from accounts.sessions import SessionStore


@shared_task
def clear_old_sessions() -> None:
    SessionStore.clear_expired()
