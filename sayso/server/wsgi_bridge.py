"""Runs the views as WSGI on a fixed pool of threads, each call within its caller's share.

Handing work between the event loop and a thread costs as much as a query. General adapters do it for each part
of the request and of the answer; here an answer that is not streamed takes one trip. Small calls on the path of every
tool call go to the `express` thread instead, and share their trip.

No thread waits for a reader. A streamed answer is made a piece at a time, on whichever thread is free, so it must
hold no transaction or cursor between its chunks.
"""

import asyncio
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from core.asgi import Message, Receive, Send
from sayso.server import express
from sayso.server.body_limits import Refused
from sayso.server.callers import Lanes
from sayso.server.exchange import PIECE_BYTES, Exchange
from sayso.server.quotas import Busy, Share, Turn

HEAVY_BODY_BYTES = 8 * 1024
# Beside a thread that is rating a long script, any other waits this long after each query. Python's own is 5 ms.
SWITCH_SECONDS = 0.001


class WSGIBridge:
    """`receive` must give the whole body at once, as `BodyLimitMiddleware` sees to."""

    def __init__(self, views: Any, lanes: Lanes) -> None:
        self._views, self._pool = views, ThreadPoolExecutor(lanes.threads, "view")
        self._express, self._polls = express.Express(), lanes.polls.share_of("")
        sys.setswitchinterval(SWITCH_SECONDS)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        body, share = (await receive()).get("body", b""), scope["share"]
        exchange, is_heavy = Exchange(self._views, scope, body), len(body) > HEAVY_BODY_BYTES
        try:
            async with Turn(self._polls if scope.get("is_routine") else share) as turn:
                if share.answers.is_exceeded:
                    raise Refused(
                        429, "rate_limited", "Too many of your answers are unread. Read them first."
                    )
                if is_heavy or (piece := await self._try_express(exchange, scope, turn)) is None:
                    # A withdrawn call may still be writing to the first.
                    exchange = Exchange(self._views, scope, body)
                    await turn.take_thread(heavy=is_heavy)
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

    async def _try_express(self, exchange: Exchange, scope: Message, turn: Turn) -> bytes | None:
        share: Share = scope["share"]
        is_hot = scope["has_key"] and express.ROUTES.fullmatch(f"{scope['method']} {scope['path']}")
        if not (is_hot and share.lane.places) or share.is_heavy:
            return None
        await turn.take_place()
        answer = await self._express.run(exchange.answer_in_round, share)
        turn.give_back_last()
        return answer

    async def _stream(self, exchange: Exchange, share: Share, receive: Receive, send: Send) -> None:
        gone = asyncio.ensure_future(receive())  # After the body, the only message is a disconnect.
        try:
            while exchange.has_more and not gone.done():
                async with Turn(share) as turn:
                    await turn.take_thread(heavy=True)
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
