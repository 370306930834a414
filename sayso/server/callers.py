"""Finds whose share a request comes out of, before its body is read.

This grants nothing: the views authenticate every request for themselves.
"""

import asyncio
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from typing import NamedTuple

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.db import Error as DatabaseError
from django.db import close_old_connections
from django.http import parse_cookie

from accounts.actions.keys import hash_secret
from accounts.models import Key
from approvals.live.long_polls import ROUTINE_READS_AT_ONCE
from core.asgi import Application, Message, Receive, Send
from core.db import rows
from sayso.server.quotas import Lane, Share

REMEMBER_SECONDS = 60
LOOK_UP_SECONDS = 2
MAX_REMEMBERED = 10_000

# The API's routes, and the forms on the agents' pages.
_STOP = re.compile(r"^/api/.*/stop/?$|^/agents/")


class Lanes:
    def __init__(self) -> None:
        person_required = max(1, settings.THREADS // 3)
        for_agents = max(1, settings.THREADS - person_required)
        quota = 64 * settings.MAX_BODY_BYTES
        self.agents = Lane(
            threads=for_agents, threads_each=_most_of(for_agents), quota_bytes=quota, places=32
        )
        self.people = Lane(
            threads=person_required, threads_each=_most_of(person_required), quota_bytes=quota, places=16
        )
        self.stops = Lane(threads=1, threads_each=1, quota_bytes=quota)
        self.strangers = Lane(threads=2, threads_each=2, quota_bytes=quota // 4, pooled=True)
        self.health = Lane(threads=1, threads_each=1, quota_bytes=settings.MAX_BODY_BYTES, pooled=True)
        # For the routine reads of long polls. They have queued fairly already, and count as one caller.
        self.polls = Lane(
            threads=2, threads_each=ROUTINE_READS_AT_ONCE, quota_bytes=0, places=ROUTINE_READS_AT_ONCE
        )
        self.threads = sum(lane.threads for lane in vars(self).values())


def _most_of(threads: int) -> int:
    return max(1, threads * 3 // 4)


class Credential(NamedTuple):
    key_digest: str = ""
    session_key: str = ""


class Caller(NamedTuple):
    name: str
    is_person: bool
    share: Share
    """Kept here, so that what the caller has cost is remembered between its calls."""


class CallerMiddleware:
    """Puts `share`, `is_person` and `has_key` in the scope. All of a caller's keys and browsers have one share."""

    def __init__(self, app: Application, lanes: Lanes) -> None:
        self._app, self._lanes = app, lanes
        self._known: dict[Credential, tuple[Caller, float]] = {}
        self._thread = ThreadPoolExecutor(1, "callers")

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        credential = _read_credential(dict(scope["headers"]))
        scope["has_key"] = bool(credential.key_digest)
        scope["share"], scope["is_person"] = await self._find_share(scope, credential)
        await self._app(scope, receive, send)

    async def _find_share(self, scope: Message, credential: Credential) -> tuple[Share, bool]:
        address = (scope.get("client") or [""])[0]
        if scope["path"].removesuffix("/") == "/healthz":
            return self._lanes.health.share_of(address), False
        caller = await self._identify(credential) if any(credential) else None
        if caller is None:
            # Made-up keys queue apart from the people at the same address who are signing in.
            name = f"{address} with a key" if credential.key_digest else address
            return self._lanes.strangers.share_of(name), False
        if caller.is_person and scope["method"] == "POST" and _STOP.search(scope["path"]):
            return self._lanes.stops.share_of(caller.name), True
        return caller.share, caller.is_person

    async def _identify(self, credential: Credential) -> Caller | None:
        caller, until = self._known.get(credential, (None, 0.0))
        if caller is None or time.monotonic() > until:
            self._remember(credential, caller)  # Its other calls need not ask too.
            # Without the database, the last answer stands, and the view says what is wrong.
            with suppress(DatabaseError, TimeoutError):
                asking = asyncio.get_running_loop().run_in_executor(self._thread, _look_up, credential)
                name = await asyncio.wait_for(asking, LOOK_UP_SECONDS)
                is_person = name.startswith("user:")
                lane = self._lanes.people if is_person else self._lanes.agents
                caller = Caller(name, is_person, lane.share_of(name)) if name else None
                self._remember(credential, caller)
        return caller

    def _remember(self, credential: Credential, caller: Caller | None) -> None:
        self._known.pop(credential, None)
        if caller:
            self._known[credential] = caller, time.monotonic() + REMEMBER_SECONDS
            if len(self._known) > MAX_REMEMBERED:
                del self._known[next(iter(self._known))]


def _read_credential(headers: dict[bytes, bytes]) -> Credential:
    scheme, _, secret = headers.get(b"authorization", b"").decode("latin-1").partition(" ")
    if scheme.lower() == "bearer":
        return Credential(key_digest=hash_secret(secret.strip()))
    session_key = parse_cookie(headers.get(b"cookie", b"").decode("latin-1")).get(
        settings.SESSION_COOKIE_NAME, ""
    )
    return Credential(session_key=session_key if session_key.isalnum() else "")


def _look_up(credential: Credential) -> str:
    """The holder, as the log names them, or nothing."""
    close_old_connections()
    if credential.session_key:
        person_id = (
            import_module(settings.SESSION_ENGINE).SessionStore(credential.session_key).get(SESSION_KEY)
        )
        return f"user:{person_id}" if person_id else ""
    key = rows.first(Key, "digest = %s", credential.key_digest, related=("agent", "user"))
    return key.holder.actor if key and not key.has_ended and key.holder.is_active else ""
