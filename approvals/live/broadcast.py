"""Keeps the open pages of one process up to date, and closes those whose person has lost access.

A page is sent the inbox rows that changed, which it shows at once. For everything else (counts, filtered
lists, the open request) it fetches, after a pause that grows with the number of pages and of pending
requests: one reviewer waits for nothing, and two hundred cannot swamp the server.
"""

import asyncio
import logging
import random
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from channels.db import database_sync_to_async

from accounts.models import User
from accounts.sessions import find_live_sessions
from approvals.cover import list_covered
from approvals.eligibility import has_inbox
from approvals.live.updates import Update, read_update
from audit.follower import Notice
from core.db.rows import query

# Changes to a person are logged, and act at once. The end of a session is not, and is looked for this often.
SESSION_CHECK_SECONDS = 1.0
ROUND_SECONDS_PER_PAGE = 0.0005
FETCH_MILLISECONDS_PER_PAGE = 200
# A list reads every pending request, so beyond this many the pause grows in proportion.
MANY_PENDING = 1000

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class OpenPage:
    person: User
    session_key: str
    agent: str
    """The agent whose every call this page shows, if any. Other pages hear only of calls held for people."""
    outbox: asyncio.Queue[dict[str, Any] | None] = field(default_factory=asyncio.Queue)
    """Each socket sends from its own, so that a stalled one holds up no other. None means that access is lost."""


class Broadcaster:
    """Listens to the follower."""

    def __init__(self) -> None:
        self._open: set[OpenPage] = set()
        self._unchecked: set[OpenPage] = set()
        self._notices: list[Notice] = []
        self._due = asyncio.Event()
        self._sessions_checked_at = 0.0
        self._pending = 0

    @property
    def is_waiting(self) -> bool:
        return bool(self._open)

    def add(self, page: OpenPage) -> None:
        self._open.add(page)
        self._unchecked.add(page)
        page.outbox.put_nowait({"rows": [], "pause": 0})  # Makes it catch up on what it missed.

    def remove(self, page: OpenPage) -> None:
        self._open.discard(page)
        self._unchecked.discard(page)

    def notify(self, notices: Sequence[Notice]) -> None:
        if self._open:
            self._notices += notices
            self._due.set()

    async def run(self) -> None:
        while True:
            await self._due.wait()
            # Waiting agents go first, and a burst of entries becomes one round.
            await asyncio.sleep(ROUND_SECONDS_PER_PAGE * (len(self._open) - 1))
            self._due.clear()
            notices, self._notices = self._notices, []
            try:
                await self._make_round(notices)
            except Exception as error:
                logger.warning("Open pages cannot be updated; trying again: %r", error)
                self._notices[:0] = notices

    async def _make_round(self, notices: Sequence[Notice]) -> None:
        pages = list(self._open)
        changed = await self._check_access(pages, notices)
        if not (notices or changed):
            return
        update = await database_sync_to_async(read_update)(notices, {page.agent for page in pages})
        if len(pages) > 1:
            self._pending = await _count_pending()
        for page in pages:
            if page in self._open:
                self._tell(page, update, regardless=page in changed)

    async def _check_access(self, pages: list[OpenPage], notices: Sequence[Notice]) -> set[OpenPage]:
        """Close the pages that may no longer be open, and return those whose person now sees other things."""
        if time.monotonic() - self._sessions_checked_at >= SESSION_CHECK_SECONDS:
            live = await database_sync_to_async(find_live_sessions)({page.session_key for page in pages})
            self._sessions_checked_at = time.monotonic()
            self._close([page for page in pages if page.session_key not in live])
        accounts_changed = any(notice.type.startswith(("user.", "agent.", "absence.")) for notice in notices)
        doubtful = [page for page in pages if accounts_changed or page in self._unchecked]
        people = await _read_people({page.person.pk for page in doubtful}) if doubtful else {}
        changed = set()
        for page in doubtful:
            before, now = page.person, people.get(page.person.pk)
            self._unchecked.discard(page)
            if now is None or now.password != before.password:
                self._close([page])
                continue
            page.person = now
            if _describe_access(now) != _describe_access(before):
                changed.add(page)
        return changed

    def _tell(self, page: OpenPage, update: Update, *, regardless: bool) -> None:
        rows = update.rows_for(page.person)
        if rows or regardless or update.for_everyone or update.concerns_watcher(page.person, page.agent):
            pause = choose_pause_milliseconds(pages=len(self._open), pending=self._pending)
            page.outbox.put_nowait({"rows": rows, "pause": pause})

    def _close(self, pages: list[OpenPage]) -> None:
        for page in self._open.intersection(pages):
            self.remove(page)
            page.outbox.put_nowait(None)


def choose_pause_milliseconds(*, pages: int, pending: int) -> int:
    each = FETCH_MILLISECONDS_PER_PAGE * max(1, pending / MANY_PENDING)
    return round(each * (pages - 1) * random.uniform(0.5, 1.5))


def _describe_access(person: User) -> tuple[object, ...]:
    return person.roles, person.team_names, {absence.person_id for absence in list_covered(person)}


@database_sync_to_async
def _count_pending() -> int:
    return int(query("SELECT count(*) FROM approvals_approvalrequest WHERE status = 'pending'")[0][0])


@database_sync_to_async
def _read_people(ids: Collection[int]) -> dict[int, User]:
    people = User.objects.filter(pk__in=ids, is_active=True).prefetch_related("teams", "covers")
    return {each.pk: each for each in people if has_inbox(each)}
