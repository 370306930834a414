"""What runs beside the views for as long as a server process lives."""

import asyncio
import gc
import logging
import multiprocessing
import signal
import threading
from collections.abc import Callable
from types import FrameType

from channels.db import database_sync_to_async
from django.conf import settings
from django.urls import resolve

from approvals.live.broadcast import Broadcaster
from approvals.live.long_polls import Waiters
from audit.follower import Follower
from core.asgi import Message, Receive, Send
from core.db.journal import empty_journal
from core.errors import LogError
from notifications.slack import listener
from sayso import schedule
from sayso.monitoring import logs
from sayso.startup import check_state, collecting_seldom

# The calls of one round hold thousands of objects at once, and free them all. Python's own figure is 700.
OBJECTS_PER_COLLECTION = 5000

logger = logging.getLogger(__name__)


class LifespanMiddleware:
    def __init__(self, waiters: Waiters, pages: Broadcaster) -> None:
        self._waiters, self._pages = waiters, pages

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        await receive()
        logs.capture_stray_errors()
        follower = Follower(self._waiters, self._pages)
        try:
            await database_sync_to_async(check_state)()
            await follower.start_at_end()
            with collecting_seldom():
                resolve("/healthz")  # Imports every view now, rather than during the first call.
        except Exception as error:
            logger.error("Sayso cannot start: %s", error, exc_info=not isinstance(error, LogError))
            await send({"type": "lifespan.startup.failed"})
            return
        work = [follower.run(), self._pages.run(), listener.listen()]
        if not settings.REDIS_URL:
            work.append(schedule.run_on_timers())
        tasks = [asyncio.create_task(each) for each in work]
        _when_told_to_stop(self._waiters.close)
        _stop_with_parent()
        gc.freeze()  # What has been loaded by now stays for good, and every full collection would walk it.
        gc.set_threshold(OBJECTS_PER_COLLECTION)
        await send({"type": "lifespan.startup.complete"})

        await receive()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        # Otherwise a copy of the stopped server's database file would lack its latest commits.
        await database_sync_to_async(empty_journal)()
        await send({"type": "lifespan.shutdown.complete"})


def _when_told_to_stop(callback: Callable[[], None]) -> None:
    """The server announces a shutdown only once its requests have ended, which a long poll would hold up."""
    if threading.current_thread() is not threading.main_thread():
        return
    loop = asyncio.get_running_loop()
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def handle(number: int, frame: FrameType | None) -> None:
        loop.call_soon_threadsafe(callback)
        if callable(earlier := handlers[signal.Signals(number)]):
            earlier(number, frame)

    for number, handler in handlers.items():
        if callable(handler):
            signal.signal(number, handle)


def _stop_with_parent() -> None:
    """With several workers, one that outlived a killed parent would keep the port from its replacement."""
    if (parent := multiprocessing.parent_process()) is None:
        return

    def watch() -> None:
        parent.join()
        signal.raise_signal(signal.SIGTERM)

    threading.Thread(target=watch, name="parent-watch", daemon=True).start()
