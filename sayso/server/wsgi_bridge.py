"""Runs the views as WSGI on a fixed pool of threads, each call within its caller's share.

Handing work between the event loop and a thread costs as much as a query. General adapters do it for each part
of the request and of the answer; here an answer that is not streamed takes one trip.

No thread waits for a reader. A streamed answer is made a piece at a time, on whichever thread is free, so it must
hold no transaction or cursor between its chunks.
"""

import asyncio
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from contextvars import copy_context
from io import BytesIO
from typing import Any

from a2wsgi.wsgi import build_environ

from approvals.actions import batches
from core.asgi import Message, Receive, Send
from sayso.server.body_limits import Refused
from sayso.server.quotas import Busy, Share

HEAVY_BODY_BYTES = 8 * 1024
PIECE_BYTES = 64 * 1024
PIECE_SECONDS = 0.1
# Beside a thread that is rating a long script, any other waits this long after each query. Python's own is 5 ms.
SWITCH_SECONDS = 0.001


class Exchange:
    """One request's passage through the views. Its methods run on a thread."""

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
        stream: Any = BytesIO(self._body)
        response = self._response = self._views(build_environ(self._scope, stream), self._start_response)
        if response.streaming:
            self._chunks = iter(response)
            return self.read()
        self.close()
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

    def _start_response(self, status: str, headers: list[tuple[str, str]]) -> None:
        encoded = [(name.lower().encode(), value.strip().encode("latin-1")) for name, value in headers]
        self.head = {"type": "http.response.start", "status": int(status[:3]), "headers": encoded}


class WSGIBridge:
    """`receive` must give the whole body at once, as `BodyLimitMiddleware` sees to."""

    def __init__(self, views: Any, threads: int) -> None:
        self._views, self._pool = views, ThreadPoolExecutor(threads, "view")
        sys.setswitchinterval(SWITCH_SECONDS)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        body, share = (await receive()).get("body", b""), scope["share"]
        exchange, is_heavy = Exchange(self._views, scope, body), len(body) > HEAVY_BODY_BYTES
        exchange.context.run(batches.is_heavy.set, is_heavy)
        try:
            async with nullcontext() if scope.get("has_thread") else share.turn(heavy=is_heavy):
                if share.answers.is_exceeded:
                    raise Refused(
                        429, "rate_limited", "Too many of your answers are unread. Read them first."
                    )
                piece = await self._run(exchange, exchange.begin, share)
            await send(exchange.head)
            await _send_piece(piece, share, send, more=exchange.has_more)
            if exchange.has_more:
                await self._stream(exchange, share, receive, send)
        except Refused as refusal:
            await refusal.send_to(send)
        except Busy:
            if exchange.head:
                raise  # The connection is cut, so that half a download does not pass for a whole one.
            await Refused(503, "unavailable", "Sayso is too busy to take this call. Try again.").send_to(send)
        finally:
            if exchange.has_more:
                await asyncio.get_running_loop().run_in_executor(
                    self._pool, exchange.context.run, exchange.close
                )

    async def _stream(self, exchange: Exchange, share: Share, receive: Receive, send: Send) -> None:
        gone = asyncio.ensure_future(receive())  # After the body, the only message is a disconnect.
        try:
            while exchange.has_more and not gone.done():
                async with share.turn(heavy=True):
                    piece = await self._run(exchange, exchange.read, share)
                await _send_piece(piece, share, send, more=exchange.has_more)
        finally:
            gone.cancel()

    async def _run(self, exchange: Exchange, step: Callable[[], bytes], share: Share) -> bytes:
        def timed() -> tuple[bytes, float]:
            started = time.thread_time()
            return exchange.context.run(step), time.thread_time() - started

        piece, cpu_seconds = await asyncio.get_running_loop().run_in_executor(self._pool, timed)
        share.charge(cpu_seconds)
        return piece


async def _send_piece(piece: bytes, share: Share, send: Send, *, more: bool) -> None:
    """In slices, so that a slow reader is seen to make progress, and what it has not read is counted."""
    with share.answers.hold(len(piece)):
        for start in range(0, len(piece) or 1, PIECE_BYTES):
            end = start + PIECE_BYTES
            await send(
                {
                    "type": "http.response.body",
                    "body": piece[start:end],
                    "more_body": more or end < len(piece),
                }
            )
