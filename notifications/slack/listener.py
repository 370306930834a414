"""Holds the Socket Mode connection, over which Slack sends clicks.

Slack allows an app ten connections, and there may be more server processes than that. So one of them listens, under
a lease, and the others stand by.
"""

import asyncio
import logging
import secrets
import threading
import time
from datetime import timedelta
from typing import TYPE_CHECKING

from django.db import close_old_connections, connections
from django.db.models import Q
from django.utils import timezone

from audit import log
from notifications.encryption import SlackTokens
from notifications.errors import Undelivered
from notifications.models import SlackWorkspace
from notifications.slack import api
from notifications.slack.interactions import receive

if TYPE_CHECKING:
    from slack_sdk.socket_mode import SocketModeClient

LOOK_SECONDS = 2
LEASE = timedelta(seconds=20)
MAX_RETRY_SECONDS = 60
RECONNECTING = "The connection to Slack was lost, and Sayso is trying again."

logger = logging.getLogger(__name__)


async def listen() -> None:
    """Until it is cancelled."""
    listener = Listener()
    listener.start()
    try:
        await asyncio.Future()
    finally:
        await asyncio.to_thread(listener.stop)


class Listener:
    def __init__(self) -> None:
        self._id = secrets.token_hex(8)
        self._stopping = threading.Event()
        # A daemon, since a call to Slack that hangs must not hold up a shutdown.
        self._thread = threading.Thread(target=self._run, name="slack", daemon=True)
        self._client: SocketModeClient | None = None
        self._sealed_tokens = ""
        self._failures, self._retry_at = 0, 0.0

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(LOOK_SECONDS)

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                close_old_connections()
                self._tend()
            except Exception:
                logger.exception("Listening to Slack failed, and will be tried again")
            self._stopping.wait(LOOK_SECONDS)
        try:
            if self._sealed_tokens:
                self._save(listening_until=timezone.now())
        finally:
            connections.close_all()
            self._close()

    def _tend(self) -> None:
        workspace = self._hold_lease()
        if (sealed := workspace.sealed_tokens if workspace else "") != self._sealed_tokens:
            self._close()
            self._sealed_tokens, self._failures, self._retry_at = sealed, 0, 0.0
        if workspace is None or time.monotonic() < self._retry_at:
            return
        try:
            # Once it has connected, the library reconnects by itself.
            self._client = self._client or _connect(SlackTokens.decrypt(sealed))
            problem = "" if self._client.is_connected() else RECONNECTING
        except Undelivered as error:
            problem, self._failures = str(error), self._failures + 1
            self._retry_at = time.monotonic() + min(LOOK_SECONDS * self._failures, MAX_RETRY_SECONDS)
        if problem != workspace.problem:
            self._save(problem=problem)
            if problem:
                logger.warning("Clicks in Slack do not reach Sayso: %s", problem)

    def _hold_lease(self) -> SlackWorkspace | None:
        """The workspace, if this process is the one to listen."""
        workspace, now = SlackWorkspace.objects.first(), timezone.now()
        if workspace is None or (workspace.listener != self._id and workspace.listening_until > now):
            return None
        if workspace.listening_until > now + LEASE / 2:
            return workspace
        with log.transaction():
            free = SlackWorkspace.objects.filter(Q(listener=self._id) | Q(listening_until__lte=now))
            return workspace if free.update(listener=self._id, listening_until=now + LEASE) else None

    @log.transaction()
    def _save(self, **columns: object) -> None:
        SlackWorkspace.objects.filter(listener=self._id).update(**columns)

    def _close(self) -> None:
        client, self._client = self._client, None
        if client:
            client.close()


def _connect(tokens: SlackTokens) -> "SocketModeClient":
    from slack_sdk.socket_mode import SocketModeClient

    with api.failures_as_undelivered():
        # Asked here, since the library would sleep through a 429 while the lease ran out.
        url = api.make_client("").apps_connections_open(app_token=tokens.app)["url"]
    client = SocketModeClient(tokens.app, web_client=api.make_client(tokens.bot, waits=True), concurrency=4)
    client.socket_mode_request_listeners.append(receive)
    client.wss_uri = url
    client.connect()
    return client
