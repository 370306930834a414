"""Sayso never speaks TLS itself, so a base URL that starts with https means that a proxy stands in front."""

import logging
from typing import Any

from django.conf import settings
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from core.asgi import Application, Message, Receive, Send

logger = logging.getLogger(__name__)


class ProxyMiddleware:
    """Takes every request for a secure one, unless a trusted proxy says otherwise, and finds who sent it."""

    def __init__(self, app: Any) -> None:
        self._forwarded: Any = ProxyHeadersMiddleware(app, settings.TRUSTED_PROXIES)
        self._app: Application = app
        self._warned = False

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        if settings.BEHIND_TLS:
            scope["scheme"] = "wss" if scope["type"] == "websocket" else "https"
            if not self._warned:
                self._check_trust(scope)
        await self._forwarded(scope, receive, send)

    def _check_trust(self, scope: Message) -> None:
        peer = (scope.get("client") or [""])[0]
        if peer not in self._forwarded.trusted_hosts and b"x-forwarded-for" in dict(scope["headers"]):
            self._warned = True
            logger.warning(
                "%s forwards requests but is not in SAYSO_TRUSTED_PROXIES, so its callers share one rate limit.",
                peer,
            )
