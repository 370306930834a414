"""Reads a request's whole body before a thread is spent on it, and refuses one that is too large."""

from string import punctuation
from urllib.parse import quote

from django.conf import settings

from approvals.live.waiting import Application, Message, Receive, Send
from sayso.problems import API_PREFIX, CONTENT_TYPE, problem_body


class WholeBodies:
    def __init__(self, app: Application) -> None:
        self._app = app

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        is_api = scope["path"].startswith(API_PREFIX)
        limit = settings.MAX_BODY_BYTES if is_api else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        body, more = bytearray(), True
        if int(dict(scope["headers"]).get(b"content-length", 0)) > limit:
            await _refuse(send, limit)
            return
        while more:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > limit:
                await _refuse(send, limit)
                return
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def receive_whole() -> Message:
            return unread.pop() if unread else await receive()

        _fit_for_wsgi(scope, len(body), is_api=is_api)
        await self._app(scope, receive_whole, send)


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


async def _refuse(send: Send, limit: int) -> None:
    body = problem_body(413, "too_large", f"The body is over the limit of {limit:,} bytes. Send less.")
    headers = [(b"content-type", CONTENT_TYPE.encode()), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": 413, "headers": headers})
    await send({"type": "http.response.body", "body": body})
