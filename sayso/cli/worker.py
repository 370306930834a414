"""Periodic work in production. Without REDIS_URL, `sayso serve` does it on timers."""

import os
import signal
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sayso.startup import prepare, warn_of_misspelt_settings

if TYPE_CHECKING:
    from celery import Celery

THREADS = 8

heartbeat_option = click.option(
    "--heartbeat",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A file to touch whenever work gets done, for a health check.",
)


@click.command()
@click.option("--no-beat", is_flag=True, help="Leave the schedule to `sayso beat`.")
@heartbeat_option
def worker(no_beat: bool, heartbeat: Path | None) -> None:
    """Run the Celery worker and its schedule. Needs REDIS_URL."""
    app = _load_celery()
    from celery.beat import Service
    from celery.signals import task_success, worker_ready

    _touch_on(task_success, heartbeat)
    if not no_beat:
        # A thread, where Celery's --beat makes a process that outlives a killed worker.
        schedule = threading.Thread(target=Service(app).start, name="beat", daemon=True)
        worker_ready.connect(lambda **_: schedule.start(), weak=False)
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["--quiet", "worker", "--pool=threads", f"--concurrency={THREADS}", *alone])


@click.command()
@heartbeat_option
def beat(heartbeat: Path | None) -> None:
    """Run the schedule alone, for `sayso worker --no-beat`."""
    app = _load_celery()
    from celery.beat import Service
    from celery.signals import after_task_publish

    _touch_on(after_task_publish, heartbeat)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    Service(app).start()


def _load_celery() -> "Celery":
    prepare()
    from django.conf import settings
    from django.db import connection

    from sayso.monitoring.logs import capture_stray_errors

    if not settings.REDIS_URL:
        raise click.UsageError("This needs REDIS_URL. Without Redis, `sayso serve` does the periodic work.")
    warn_of_misspelt_settings()
    capture_stray_errors()
    connection.close()
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would import every view.
    from sayso.celery import app

    return app


def _touch_on(event: Any, path: Path | None) -> None:
    if path is None:
        return
    if not os.access(path.parent, os.W_OK):
        raise click.BadParameter(
            f"{path.parent} is not a folder that Sayso can write to.", param_hint="--heartbeat"
        )
    event.connect(lambda **_: path.touch(), weak=False)
