"""Reads a request's whole body before a thread is spent on it, and refuses one that is too large."""

from django.conf import settings

from approvals.live.waiting import Application, Message, Receive, Send
from sayso.problems import API_PREFIX, CONTENT_TYPE, problem_body

_LENGTH_HEADERS = (b"content-length", b"transfer-encoding")


class WholeBodies:
    def __init__(self, app: Application) -> None:
        self._app = app

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        is_api = scope["path"].startswith(API_PREFIX)
        limit = settings.MAX_BODY_BYTES if is_api else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        body, more = bytearray(), True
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

        # WSGI takes a body with no stated length, such as a chunked one, for an empty one.
        headers = [header for header in scope["headers"] if header[0] not in _LENGTH_HEADERS]
        scope["headers"] = [*headers, (b"content-length", b"%d" % len(body))]
        await self._app(scope, receive_whole, send)


async def _refuse(send: Send, limit: int) -> None:
    body = problem_body(413, "too_large", f"The body is over the limit of {limit:,} bytes. Send less.")
    headers = [(b"content-type", CONTENT_TYPE.encode()), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": 413, "headers": headers})
    await send({"type": "http.response.body", "body": body})
