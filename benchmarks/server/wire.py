"""A bare HTTP client. It shares two cores with the server, so it must cost next to nothing."""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

REQUESTS = "/api/v1/requests"


class Line:
    """One kept connection."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, credential: str) -> None:
        self._reader, self._writer, self._credential = reader, writer, credential

    def send(self, path: str, body: object = None, *, header: str = "Accept: application/json") -> None:
        content = b"" if body is None else json.dumps(body).encode()
        head = (
            f"{'GET' if body is None else 'POST'} {path} HTTP/1.1\r\nHost: localhost\r\n{self._credential}\r\n"
            f"{header}\r\nContent-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n"
        )
        self._writer.write(head.encode() + content)

    async def receive(self) -> bytes:
        head = await self._reader.readuntil(b"\r\n\r\n")
        length = re.search(rb"(?i)content-length: (\d+)", head)
        body = await self._reader.readexactly(int(length[1]) if length else 0)
        if not head.startswith(b"HTTP/1.1 20"):
            raise RuntimeError(f"The server refused a call: {head!r} {body[:500]!r}")
        return body

    async def call(self, path: str, body: object = None, *, header: str = "Accept: application/json") -> Any:
        self.send(path, body, header=header)
        return json.loads(await self.receive())

    async def fetch(self, path: str, *, header: str = "Accept: text/html") -> bytes:
        self.send(path, header=header)
        return await self.receive()


@asynccontextmanager
async def connect(port: int, credential: str) -> AsyncIterator[Line]:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    try:
        yield Line(reader, writer, credential)
    finally:
        writer.close()


async def call_once(port: int, credential: str, path: str, body: object, **options: str) -> Any:
    async with connect(port, credential) as line:
        return await line.call(path, body, **options)


async def time_milliseconds(work: Callable[[], Awaitable[object]]) -> float:
    started = time.perf_counter()
    await work()
    return 1000 * (time.perf_counter() - started)
