import os
from datetime import UTC, datetime

from celery import Celery
from celery.signals import setup_logging

from sayso.schedule import SCHEDULE

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sayso.settings")

LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
# Expiry is judged on the worker's clock. One that ran a few seconds ahead would drop every frequent task.
MIN_EXPIRY_SECONDS = 30

app = Celery("sayso")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.update(
    imports=sorted({name.rpartition(".")[0] for name in SCHEDULE}),
    # The schedule keeps no file, so any number can run. Each task therefore runs at start-up too: a daily
    # one would never come round otherwise, on a worker that is restarted every night.
    beat_scheduler="celery.beat:Scheduler",
    beat_schedule={
        name: {
            "task": name,
            "schedule": seconds,
            "last_run_at": LONG_AGO,
            # A run that is overtaken by later ones is dropped, so a stalled worker has little backlog.
            "options": {"expires": max(seconds, MIN_EXPIRY_SECONDS)},
        }
        for name, seconds in SCHEDULE.items()
    },
    broker_transport_options={"socket_timeout": 10, "socket_connect_timeout": 5, "socket_keepalive": True},
    worker_enable_remote_control=False,
    worker_cancel_long_running_tasks_on_connection_loss=False,
)


@setup_logging.connect
def keep_our_logging(**_: object) -> None:
    """Celery replaces the log's format unless somebody listens for this."""
