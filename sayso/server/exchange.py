"""One request's passage through Django. Its methods run on a thread."""

import time
from collections.abc import Iterator
from contextvars import copy_context
from io import BytesIO
from typing import Any

from a2wsgi.wsgi import build_environ
from django.core.handlers.wsgi import WSGIRequest

from core.asgi import Message

PIECE_BYTES = 64 * 1024
PIECE_SECONDS = 0.1


class Exchange:
    def __init__(self, views: Any, scope: Any, body: bytes) -> None:
        self._views, self._scope, self._body = views, scope, body
        self._response: Any = None
        self._chunks: Iterator[bytes] = iter(())
        self.context = copy_context()
        self.head: Message = {}

    @property
    def has_more(self) -> bool:
        return self._response is not None

    def begin(self) -> bytes:
        response = self._response = self._views(self._build_environ(), self._start_response)
        if response.streaming:
            self._chunks = iter(response)
            return self.read()
        self.close()
        return bytes(response.content)

    def answer_in_round(self) -> bytes:
        """Without Django's signals, which tend the connection. A round does that once for all its calls."""
        response = self._views.get_response(WSGIRequest(self._build_environ()))
        self._start_response(str(response.status_code), list(response.items()))
        return bytes(response.content)

    def read(self) -> bytes:
        piece, deadline = bytearray(), time.monotonic() + PIECE_SECONDS
        for chunk in self._chunks:
            piece += chunk
            if len(piece) >= PIECE_BYTES or time.monotonic() > deadline:
                break
        else:
            self.close()
        return bytes(piece)

    def close(self) -> None:
        response, self._response = self._response, None
        response.close()

    def _build_environ(self) -> Any:
        stream: Any = BytesIO(self._body)
        return build_environ(self._scope, stream)

    def _start_response(self, status: str, headers: list[tuple[str, str]]) -> None:
        encoded = [(name.lower().encode(), value.strip().encode("latin-1")) for name, value in headers]
        self.head = {"type": "http.response.start", "status": int(status[:3]), "headers": encoded}
