"""Periodic work. With Redis, Celery's beat runs it; without, the server does. Every task is safe to run twice."""

import asyncio
import logging
from collections.abc import Callable

from channels.db import database_sync_to_async
from django.utils.module_loading import import_string

# Each task, and the seconds between its runs.
SCHEDULE: dict[str, float] = {
    "approvals.tasks.sweep_deadlines": 2,
    "approvals.tasks.forget_secrets": 10,
    "notifications.tasks.deliver": 2,
    "notifications.tasks.check_timers": 10,
    "notifications.tasks.clear_old_deliveries": 3600,
    "compliance.tasks.keep_checkpoint": 60,
    "compliance.tasks.verify_log_if_due": 600,
    "compliance.tasks.verify_log_if_asked": 2,
    "compliance.tasks.erase_old_content": 3600,
    "accounts.tasks.end_observations": 10,
    "accounts.tasks.clear_old_sessions": 24 * 3600,
    "sayso.server.repeated_forms.clear_old_submissions": 60,
}

logger = logging.getLogger(__name__)


async def run_on_timers() -> None:
    # Imported one by one: Celery's own modules fail if two threads import them at once.
    tasks = {name: import_string(name) for name in SCHEDULE}
    await asyncio.gather(*(_repeat(name, task) for name, task in tasks.items()))


async def _repeat(name: str, task: Callable[[], None]) -> None:
    # In a thread of its own, so that a slow task holds up neither the others nor the follower.
    run = database_sync_to_async(lambda: task(), thread_sensitive=False)
    while True:
        try:
            await run()
        except Exception:
            logger.exception("%s failed, and will be tried again", name)
        await asyncio.sleep(SCHEDULE[name])
