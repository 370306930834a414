"""What gates, adapters and gateways share: where Sayso is, and the steps around a tool's run."""

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import anyio

from . import _connection
from ._api import Api, quietly, warn
from ._connection import Transport
from ._errors import Unavailable
from ._flows import Flow
from ._models import Instruction, Request
from ._options import Options
from ._petition import Petition
from ._settings import Endpoint, find_endpoint, find_url

T = TypeVar("T")

_ABANDONED = "The agent stopped waiting."


@dataclass
class Execution:
    """A tool's run. Set `failure` where a framework returns an error instead of raising it."""

    failure: str | None = None


@dataclass(frozen=True)
class Link:
    """Reads the environment at each use, so that a module with guarded functions imports without a key."""

    url: str | None = None
    secret: str | None = field(default=None, repr=False)
    retry_seconds: float = 10
    transport: Transport | None = None

    @property
    def api(self) -> Api:
        return Api(find_url(self.url), self.retry_seconds)

    @property
    def endpoint(self) -> Endpoint:
        return find_endpoint(self.url, self.secret)

    def run(self, flow: Flow[T]) -> T:
        return _connection.run(flow, self.endpoint, self.transport)

    async def run_async(self, flow: Flow[T]) -> T:
        return await _connection.run_async(flow, self.endpoint, self.transport)

    async def finish_async(self, flow: Flow[None]) -> None:
        """Runs even in a task that is being cancelled."""
        with anyio.CancelScope(shield=True):
            await self.run_async(flow)

    def authorize(
        self, tool: str, arguments: Mapping[str, Any], options: Options, wait_seconds: float | None = None
    ) -> Request:
        petition = Petition(self.api, tool, arguments, options)
        try:
            return self.run(petition.authorize(wait_seconds))
        except BaseException:
            if petition.has_asked and not options.get("key"):
                self.run(petition.withdraw(_ABANDONED))
            raise

    async def authorize_async(
        self, tool: str, arguments: Mapping[str, Any], options: Options, wait_seconds: float | None = None
    ) -> Request:
        petition = Petition(self.api, tool, arguments, options)
        try:
            return await self.run_async(petition.authorize(wait_seconds))
        except BaseException:
            if petition.has_asked and not options.get("key"):
                await self.finish_async(petition.withdraw(_ABANDONED))
            raise

    @contextmanager
    def reporting(self, request: Request, *pauses: type[Exception]) -> Iterator[Execution]:
        """A tool that pauses or is interrupted reports nothing: it may have acted, and must not look retryable."""
        execution = Execution()
        try:
            yield execution
        except pauses:
            raise
        except Exception as error:
            self.run(self._report(request, describe_error(error)))
            raise
        self.run(self._report(request, execution.failure))

    @asynccontextmanager
    async def reporting_async(self, request: Request, *pauses: type[Exception]) -> AsyncIterator[Execution]:
        execution = Execution()
        try:
            yield execution
        except pauses:
            raise
        except Exception as error:
            await self.finish_async(self._report(request, describe_error(error)))
            raise
        await self.finish_async(self._report(request, execution.failure))

    def look_in(self, run: str) -> Flow[list[Instruction]]:
        """The check between steps. While Sayso is away the model may go on, since no tool can run."""
        try:
            return (yield from self.api.check(run))
        except Unavailable as error:
            warn(error.message)
            return []

    def acknowledge(self, instruction_ids: list[str]) -> Flow[None]:
        return quietly(self.api.acknowledge(instruction_ids), "acknowledge an instruction")

    def _report(self, request: Request, failure: str | None) -> Flow[None]:
        report = self.api.report(request.id, succeeded=failure is None, summary=failure or "")
        return quietly(report, f"report the outcome of request {request.id}")


def describe_error(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
