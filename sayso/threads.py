"""Runs the views as WSGI on a fixed pool of threads.

Handing work between the event loop and a thread costs as much as a query. General adapters do it for each part
of the request and of the answer; here an answer that is not streamed takes one trip.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from functools import partial
from io import BytesIO
from typing import Any

from a2wsgi.wsgi import build_environ

from approvals.live.waiting import Message, Receive, Send


class ViewThreads:
    """`receive` must give the whole body at once, as `WholeBodies` sees to."""

    def __init__(self, views: Any, size: int) -> None:
        self._views, self._pool = views, ThreadPoolExecutor(size, "view")
        # Thousands may call at once, and queueing here takes less memory than queueing in the pool.
        self._free = asyncio.Semaphore(2 * size)

    async def __call__(self, scope: Any, receive: Receive, send: Send) -> None:
        loop = asyncio.get_running_loop()
        body = (await receive()).get("body", b"")

        async def send_all(messages: list[Message]) -> None:
            for message in messages:
                await send(message)

        def send_from_thread(messages: list[Message]) -> None:
            asyncio.run_coroutine_threadsafe(send_all(messages), loop).result()

        async with self._free:
            answer = partial(copy_context().run, self._answer, scope, body, send_from_thread)
            rest = await loop.run_in_executor(self._pool, answer)
        await send_all(rest)

    def _answer(self, scope: Any, body: bytes, send_now: Callable[[list[Message]], None]) -> list[Message]:
        unsent: list[Message] = []
        stream: Any = BytesIO(body)

        def start(status: str, headers: list[tuple[str, str]]) -> None:
            encoded = [(name.lower().encode(), value.strip().encode("latin-1")) for name, value in headers]
            unsent.append({"type": "http.response.start", "status": int(status[:3]), "headers": encoded})

        with closing(self._views(build_environ(scope, stream), start)) as response:
            if not response.streaming:
                return [*unsent, {"type": "http.response.body", "body": response.content}]
            for chunk in response:
                send_now([*unsent, {"type": "http.response.body", "body": chunk, "more_body": True}])
                unsent.clear()
        return [*unsent, {"type": "http.response.body", "body": b""}]
