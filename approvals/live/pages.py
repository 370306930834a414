"""Tells open pages what has changed. A message carries only ids; the page then fetches what it may see."""

import asyncio
import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from channels.db import database_sync_to_async
from django.contrib.sessions.models import Session
from django.utils import timezone

from accounts.models import Agent, User
from approvals.eligibility import can_see, can_watch
from approvals.events import Event
from approvals.models import ApprovalRequest, Status
from audit.follower import Notice

PAUSE_SECONDS = 0.02
ACCESS_LOST = 4403
# These change what a page shows without changing any one request.
_STOPS = (Event.STOPPED, Event.RESUMED)

logger = logging.getLogger(__name__)


class Socket(Protocol):
    async def send_json(self, content: Any) -> None: ...
    async def close(self, code: int | None = None) -> None: ...


@dataclass(eq=False)
class Page:
    socket: Socket
    person: User
    session_key: str
    agent: str
    """The agent whose every call this page shows, if any. Other pages hear only of calls held for people."""


@dataclass(frozen=True)
class _News:
    people: dict[int, User]
    sessions: set[str]
    held: list[ApprovalRequest]
    agents: list[Agent]
    stops: bool


class Pages:
    """Listens to the follower. Each round checks every page's access again, in a fixed number of queries."""

    def __init__(self) -> None:
        self.open: set[Page] = set()
        self._notices: list[Notice] = []
        self._due = asyncio.Event()

    @property
    def is_waiting(self) -> bool:
        return bool(self.open)

    def notify(self, notices: Sequence[Notice]) -> None:
        if self.open:
            self._notices += notices
            self._due.set()

    async def run(self) -> None:
        while True:
            await self._due.wait()
            self._due.clear()
            notices, self._notices, pages = self._notices, [], list(self.open)
            try:
                news = await _read_news(notices, pages)
            except Exception as error:
                logger.warning("Open pages cannot be updated; trying again: %r", error)
                self._notices[:0] = notices
                continue
            for page in pages:
                await self._tell(page, news)
            await asyncio.sleep(PAUSE_SECONDS)

    async def _tell(self, page: Page, news: _News) -> None:
        person = news.people.get(page.person.pk)
        try:
            if (
                person is None
                or page.session_key not in news.sessions
                or person.password != page.person.password
            ):
                self.open.discard(page)
                await page.socket.close(ACCESS_LOST)
            elif (message := _compose(page, person, news)) is not None:
                page.person = person
                await page.socket.send_json(message)
        except Exception as error:
            logger.info("A page went away while it was being told: %r", error)
            self.open.discard(page)


def _compose(page: Page, person: User, news: _News) -> dict[str, Any] | None:
    visible = [str(approval.pk) for approval in news.held if can_see(person, approval)]
    access_changed = (person.roles, person.team_names) != (page.person.roles, page.person.team_names)
    # An edit can move a request to another team, and the team that lost it must see it go.
    moved = any(approval.is_edited and approval.teams for approval in news.held)
    watched = any(page.agent == agent.name and can_watch(person, agent) for agent in news.agents)
    return {"requests": visible} if visible or access_changed or moved or watched or news.stops else None


@database_sync_to_async
def _read_news(notices: Sequence[Notice], pages: Collection[Page]) -> _News:
    people = User.objects.filter(pk__in={page.person.pk for page in pages}, is_active=True)
    sessions = Session.objects.filter(
        pk__in={page.session_key for page in pages}, expire_date__gt=timezone.now()
    )
    changed = ApprovalRequest.objects.filter(pk__in={notice.request for notice in notices} - {""})
    watched = {notice.agent for notice in notices} & {page.agent for page in pages} - {""}
    return _News(
        people={person.pk: person for person in people.prefetch_related("teams") if _has_live_pages(person)},
        sessions=set(sessions.values_list("pk", flat=True)),
        held=list(
            changed.filter(approvals_needed__gt=0).exclude(status=Status.DENIED).only("teams", "revision")
        ),
        agents=list(Agent.objects.filter(name__in=watched)),
        stops=any(notice.type in _STOPS and not notice.agent for notice in notices),
    )


def _has_live_pages(person: User) -> bool:
    return person.decides or person.is_auditor or person.agents.exists()
