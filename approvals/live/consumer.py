import asyncio
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.conf import settings
from django.db.models import prefetch_related_objects
from django.http.request import split_domain_port, validate_host

from accounts.models import User
from accounts.second_factors import lacks_second_factor
from approvals.live.broadcast import Broadcaster, OpenPage

ACCESS_LOST = 4403


class LiveConsumer(AsyncJsonWebsocketConsumer):
    """One open page. It only listens: decisions go through forms, with their CSRF check."""

    channel_layer_alias = "none"  # The process has one subscription, the follower's.

    def __init__(self, pages: Broadcaster) -> None:
        super().__init__()
        self._pages = pages
        self._page: OpenPage | None = None

    async def connect(self) -> None:
        scope: Any = self.scope
        person = scope["user"]._wrapped
        if not isinstance(person, User) or not _is_own_origin(dict(scope["headers"])):
            await self.close()
            return
        if await database_sync_to_async(lacks_second_factor)(person):
            await self.close()
            return
        await database_sync_to_async(prefetch_related_objects)([person], "teams", "covers")
        agent = parse_qs(scope["query_string"].decode("latin-1")).get("agent", [""])[0]
        await self.accept()
        self._page = OpenPage(person, scope["session"].session_key, agent)
        self._pages.add(self._page)
        self._sending = asyncio.create_task(self._send_all(self._page))

    async def _send_all(self, page: OpenPage) -> None:
        with suppress(OSError, RuntimeError):  # The browser has gone, and `disconnect` is on its way.
            while (message := await page.outbox.get()) is not None:
                await self.send_json(message)
            await self.close(ACCESS_LOST)

    async def receive(
        self, text_data: str | None = None, bytes_data: bytes | None = None, **kwargs: Any
    ) -> None:
        pass

    async def disconnect(self, code: int) -> None:
        if self._page:
            self._pages.remove(self._page)
            self._sending.cancel()


def _is_own_origin(headers: dict[bytes, bytes]) -> bool:
    """Browsers send cookies with any site's websocket. The port counts too: other programs share localhost."""
    origin, host = (headers.get(name, b"").decode("latin-1").lower() for name in (b"origin", b"host"))
    known_host = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return origin == settings.BASE_URL or (known_host and origin in (f"http://{host}", f"https://{host}"))
