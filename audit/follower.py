"""Each server process has one follower, which reads new entries and hands them to whoever is waiting."""

import asyncio
import contextlib
import logging
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from channels.db import database_sync_to_async

from audit import log, rollbacks, wakeup
from audit.errors import RolledBack
from audit.events import Event
from audit.models import Entry
from core.db import rows
from core.errors import LogError

POLL_SECONDS = 1.0
BATCH_SIZE = 2000

logger = logging.getLogger(__name__)


class Notice(NamedTuple):
    """As much of an entry as it takes to know who should look again."""

    seq: int
    type: str
    request: str
    agent: str
    run: str


class Listener(Protocol):
    @property
    def is_waiting(self) -> bool:
        """Whether anybody would notice a second's delay."""

    def notify(self, notices: Sequence[Notice]) -> None:
        """Called after every read, so at least once a second, even with nothing new. Must not block."""


class Follower:
    def __init__(self, *listeners: Listener) -> None:
        self._listeners = listeners
        self._rung = asyncio.Event()
        self._origin, self._position = "", -1
        self._problem = ""

    async def start_at_end(self) -> None:
        head = await database_sync_to_async(log.check_head)()
        self._origin, self._position = head.origin, head.size - 1

    async def run(self) -> None:
        await asyncio.gather(wakeup.subscribe(self._on_ring), self._follow())

    def _on_ring(self) -> None:
        if any(listener.is_waiting for listener in self._listeners):
            self._rung.set()

    async def _follow(self) -> None:
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await self._rung.wait()
            self._rung.clear()
            try:
                await self._hand_on()
            except Exception as error:
                logger.warning("The log cannot be read; trying again: %r", error)

    async def _hand_on(self) -> None:
        notices = await database_sync_to_async(self._read)()
        for listener in self._listeners:
            listener.notify(notices)
        if notices:
            self._position = notices[-1].seq
        if len(notices) == BATCH_SIZE:
            self._rung.set()

    def _read(self) -> list[Notice]:
        try:
            log.check_clock()
            head = log.check_head()
        except LogError as error:
            if str(error) != self._problem:
                logger.error("%s", error)
            self._problem = str(error)
            if isinstance(error, RolledBack):
                rollbacks.warn_others(error)
            return []
        self._problem = ""
        if head.origin != self._origin:
            restore = Entry.objects.filter(type=Event.RESTORED).latest("seq").decoded
            self._origin, self._position = head.origin, min(self._position, restore.data["size"] - 1)
        return _read_after(self._position) if head.size > self._position + 1 else []


def _read_after(position: int) -> list[Notice]:
    # Entries commit in order of seq, because the head stays locked until they do.
    sql = f"SELECT {', '.join(Notice._fields)} FROM audit_entry WHERE seq > %s ORDER BY seq LIMIT %s"
    return [Notice(*row) for row in rows.query(sql, position, BATCH_SIZE)]
