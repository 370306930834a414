from celery import shared_task
from django.contrib.sessions.backends.db import SessionStore


@shared_task
def clear_old_sessions() -> None:
    SessionStore.clear_expired()
