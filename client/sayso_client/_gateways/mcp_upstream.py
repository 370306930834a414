"""The MCP gateway's connection to its server, which is made again when the server has lost it."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import TypeVar

import anyio
import httpx2
from anyio.abc import TaskGroup, TaskStatus
from mcp import Client, ConnectionClosedError, MCPError, SessionNotFoundError, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

from .._api import warn
from .._connection import client_settings
from .._errors import SaysoError, Unavailable
from .._network import describe_failure

T = TypeVar("T")

_MOST_LISTING_SECONDS = 60


@dataclass(frozen=True)
class Target:
    """A command to start or a URL to call."""

    command: list[str]
    environment: dict[str, str] = field(repr=False)
    url: str | None
    headers: dict[str, str] = field(repr=False)

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Client]:
        if not self.url:
            process = StdioServerParameters(
                command=self.command[0], args=self.command[1:], env=self.environment
            )
            async with Client(process, cache=None) as client:
                yield client
            return
        timeout, settings = httpx2.Timeout(30, read=300), client_settings(self.url, httpx2.Proxy)
        async with httpx2.AsyncClient(headers=self.headers, timeout=timeout, **settings) as http:
            transport = streamable_http_client(self.url, http_client=http, keep_open_on_network_error=True)
            async with Client(transport, cache=None) as client:
                yield client

    def explain(self, error: Exception) -> Unavailable:
        why = error.message if isinstance(error, SaysoError) else describe_failure(error, self.url or "")
        return Unavailable(f"Cannot reach the MCP server {self.url or self.command[0]}: {why}.")


@dataclass
class _Connection:
    client: Client
    finished: anyio.Event = field(default_factory=anyio.Event)
    users: int = 0
    is_lost: bool = False


class Upstream:
    def __init__(self, target: Target, tasks: TaskGroup) -> None:
        self._target = target
        self._tasks = tasks
        self._connecting = anyio.Lock()
        self._current: _Connection | None = None

    @asynccontextmanager
    async def borrow(self) -> AsyncIterator[Client]:
        """For what must not be sent twice."""
        async with self._use() as connection:
            yield connection.client

    async def read(self, fetch: Callable[[Client], Awaitable[T]]) -> T:
        """For what may be sent twice: if the connection turns out to be lost, it is sent on a new one."""
        async with self._use() as connection:
            try:
                return await fetch(connection.client)
            except MCPError as error:
                if not await _is_lost(connection.client, error):
                    raise
                connection.is_lost = True
        async with self.borrow() as client:
            return await fetch(client)

    async def find_tool(self, name: str) -> types.Tool | None:
        """Always asks the server, so an answer also shows that it can take a call."""

        async def search(client: Client) -> types.Tool | None:
            page = await client.list_tools()
            while not (found := [tool for tool in page.tools if tool.name == name]) and page.next_cursor:
                page = await client.list_tools(cursor=page.next_cursor)
            return found[0] if found else None

        try:
            with anyio.move_on_after(_MOST_LISTING_SECONDS):
                return await self.read(search)
            raise TimeoutError(f"it did not list its tools in {_MOST_LISTING_SECONDS} seconds")
        except Unavailable:
            raise
        except Exception as error:
            raise self._target.explain(error) from None

    @asynccontextmanager
    async def _use(self) -> AsyncIterator[_Connection]:
        async with self._connecting:
            if self._current is None or self._current.is_lost:
                self._current = await self._tasks.start(self._hold)
            connection = self._current
            connection.users += 1
        try:
            yield connection
        finally:
            connection.users -= 1
            # A call that is already running may still get its answer.
            if connection.is_lost and not connection.users:
                connection.finished.set()

    async def _hold(self, task_status: TaskStatus[_Connection]) -> None:
        """The SDK's client must be closed by the task that opened it."""
        connection = None
        try:
            async with self._target.connect() as client:
                task_status.started(connection := _Connection(client))
                await connection.finished.wait()
        except Exception as error:
            if connection is None:
                raise self._target.explain(error) from None
            connection.is_lost = True
            warn(self._target.explain(error).message)


async def _is_lost(client: Client, error: MCPError) -> bool:
    if isinstance(error, SessionNotFoundError | ConnectionClosedError):
        return True
    if client.session.initialize_result is None:
        return False  # Without the handshake there is no session.
    # Many servers answer an unknown session with a 400 of their own, which reads like any other error.
    try:
        await client.session.send_ping()
    except MCPError as refusal:
        return refusal.code != types.METHOD_NOT_FOUND
    return False
