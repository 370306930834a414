"""What gates, adapters and gateways share: where Sayso is, and the steps around a tool's run."""

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

import anyio

from . import _connection
from ._api import Api, quietly, warn
from ._asking import Asking
from ._authorization import Authorization
from ._connection import Transport
from ._conversation import ASKED
from ._errors import Unavailable
from ._flows import Flow
from ._models import Instruction, Question, Request
from ._options import Options, name_run
from ._settings import Endpoint, find_endpoint, find_url
from ._waiting import Waiter

T = TypeVar("T")

ABANDONED = "The agent stopped waiting."
_WITHDRAWAL_TRIES = 5
_enclosing: ContextVar[tuple["Session | None", str | None]] = ContextVar("sayso_run", default=(None, None))
_outer_request: ContextVar[str | None] = ContextVar("sayso_outer_request", default=None)


@dataclass
class Execution:
    """A tool's run. Set `failure` where a framework returns an error instead of raising it."""

    failure: str | None = None


@dataclass(frozen=True)
class Session:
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
        authorization = Authorization(self.api, tool, arguments, options)
        return self.wait(
            authorization, authorization.authorize(wait_seconds), resumable=bool(options.get("key"))
        )

    async def authorize_async(
        self, tool: str, arguments: Mapping[str, Any], options: Options, wait_seconds: float | None = None
    ) -> Request:
        authorization = Authorization(self.api, tool, arguments, options)
        flow = authorization.authorize(wait_seconds)
        return await self.wait_async(authorization, flow, resumable=bool(options.get("key")))

    def ask(self, asking: Asking, wait_seconds: float | None = None, *, resumable: bool) -> Question:
        return self.wait(asking, asking.await_answer(wait_seconds), resumable=resumable)

    async def ask_async(
        self, asking: Asking, wait_seconds: float | None = None, *, resumable: bool
    ) -> Question:
        return await self.wait_async(asking, asking.await_answer(wait_seconds), resumable=resumable)

    def wait(self, authorization: Waiter[Any], flow: Flow[T], *, resumable: bool) -> T:
        """Runs a flow of `authorization`. If that is interrupted, withdraws a request that nobody can resume."""
        try:
            return self.run(flow)
        except BaseException:
            if authorization.has_asked and not resumable:
                self.run(authorization.withdraw(ABANDONED))
            raise

    async def wait_async(self, authorization: Waiter[Any], flow: Flow[T], *, resumable: bool) -> T:
        try:
            return await self.run_async(flow)
        except BaseException:
            # No shield holds against `Task.cancel`, which a framework and then the closing loop each call.
            for _ in range(_WITHDRAWAL_TRIES if authorization.has_asked and not resumable else 0):
                with suppress(anyio.get_cancelled_exc_class()):
                    await self.finish_async(authorization.withdraw(ABANDONED))
                    break
            raise

    @property
    def enclosing_run(self) -> str | None:
        """Inside a tool, the run that called it. An agent that works there is part of that run."""
        session, run = _enclosing.get()
        return run if run and session and (session == self or session.endpoint == self.endpoint) else None

    def is_nested_in(self, run: str) -> bool:
        """A nested agent leaves instructions unacknowledged, so that its parent hears them too."""
        return self.enclosing_run == name_run(run)

    @property
    def outer_request(self) -> str | None:
        """Inside a tool, what the person asked of the outermost agent, or "" if that is unknown."""
        return _outer_request.get()

    @contextmanager
    def enclosing(self, run: str | None, context: Mapping[str, Any] | None = None) -> Iterator[None]:
        """`context` is that of the call inside which the block runs."""
        asked = str((context or {}).get(ASKED) or self.outer_request or "")
        with setting(_enclosing, (self, name_run(run) if run else None)), setting(_outer_request, asked):
            yield

    @contextmanager
    def reporting(self, request: Request, *pauses: type[Exception]) -> Iterator[Execution]:
        """A tool that pauses or is interrupted reports nothing: it may have acted, and must not look retryable."""
        execution = Execution()
        try:
            with self.enclosing(request.raw.get("run"), request.raw.get("context")):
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
            with self.enclosing(request.raw.get("run"), request.raw.get("context")):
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


@contextmanager
def setting(variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
