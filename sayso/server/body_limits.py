"""Reads a request's whole body before a thread is spent on it, within limits of size, time and memory."""

import asyncio
from contextlib import suppress
from string import punctuation
from urllib.parse import quote

from django.conf import settings

from core.asgi import Application, Message, Receive, Send
from sayso.server.connections import STALL_SECONDS
from sayso.server.problems import API_PREFIX, CONTENT_TYPE, RETRY_SECONDS, problem_body
from sayso.server.quotas import Quota

BODY_SECONDS = 2 * STALL_SECONDS
# A body this small is taken whatever else is held, so that strangers cannot keep anyone from signing in.
SMALL_BODY_BYTES = 16 * 1024


class Refused(Exception):
    """An answer that is given on the event loop, without a view."""

    def __init__(self, status: int, code: str, detail: str) -> None:
        self.status, self.body = status, problem_body(status, code, detail)

    async def send_to(self, send: Send) -> None:
        headers = [(b"content-type", CONTENT_TYPE.encode()), (b"content-length", b"%d" % len(self.body))]
        if self.status in (429, 503):
            headers.append((b"retry-after", b"%d" % RETRY_SECONDS))
        elif self.status == 408:
            headers.append((b"connection", b"close"))
        await send({"type": "http.response.start", "status": self.status, "headers": headers})
        await send({"type": "http.response.body", "body": self.body})


class BodyLimitMiddleware:
    def __init__(self, app: Application) -> None:
        self._app = app

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        is_api = scope["path"].startswith(API_PREFIX)
        limit = settings.MAX_BODY_BYTES if is_api else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        quota = scope["share"].bodies
        try:
            _check_length(int(dict(scope["headers"]).get(b"content-length", 0)), limit)
            body = await _read(receive, limit, quota)
        except Refused as refusal:
            await refusal.send_to(send)
            return
        if body is None:
            return
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_whole() -> Message:
            return unread.pop() if unread else await receive()

        _fit_for_wsgi(scope, len(body), is_api=is_api)
        with quota.hold(len(body)):
            await self._app(scope, receive_whole, send)


async def _read(receive: Receive, limit: int, quota: Quota) -> bytes | None:
    """None if the caller has gone."""
    clock = asyncio.get_running_loop().time
    body, deadline = bytearray(), clock() + BODY_SECONDS
    with suppress(TimeoutError):
        while True:
            with quota.hold(len(body)):
                async with asyncio.timeout_at(min(deadline, clock() + STALL_SECONDS)):
                    message = await receive()
            if message["type"] == "http.disconnect":
                return None
            body += message.get("body", b"")
            _check_length(len(body), limit)
            if len(body) > SMALL_BODY_BYTES and quota.used + len(body) > quota.limit:
                raise Refused(429, "rate_limited", "Too many large bodies are being sent at once. Try again.")
            if not message.get("more_body"):
                return bytes(body)
    raise Refused(408, "timeout", "The body did not arrive in time. Send it again.")


def _check_length(length: int, limit: int) -> None:
    if length > limit:
        raise Refused(413, "too_large", f"The body is over the limit of {limit:,} bytes. Send less.")


def _fit_for_wsgi(scope: Message, length: int, *, is_api: bool) -> None:
    """Smooth over what would be misread, or would fail before any view could refuse it."""
    # WSGI takes a body with no stated length, such as a chunked one, for an empty one.
    headers = [(b"content-length", b"%d" % length)]
    for name, value in scope["headers"]:
        if name == b"content-type" and (is_api or not value.lower().startswith(b"multipart/")):
            # Everything is UTF-8, and Django would decode with any codec that a parameter names.
            headers.append((name, value.partition(b";")[0]))
        elif name not in (b"content-length", b"transfer-encoding"):
            headers.append((name, value))
    scope["headers"] = headers
    if not scope["query_string"].isascii():
        scope["query_string"] = quote(scope["query_string"], safe=punctuation).encode()
