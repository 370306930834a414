import functools
import inspect
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import Decimal
from typing import Any, TypeVar, Unpack, cast, overload

from ._asking import Asking
from ._binding import Binding
from ._connection import Transport
from ._flows import Flow
from ._models import Instruction, Request
from ._options import Options, check_options
from ._session import Session, setting

F = TypeVar("F", bound=Callable[..., Any])


class BaseGate:
    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        retry_seconds: float = 10,
        transport: Transport | None = None,
        **options: Unpack[Options],
    ) -> None:
        """`url` and `api_key` default to SAYSO_URL and SAYSO_API_KEY; `options` apply to every call.

        An unreachable server is tried for `retry_seconds`. Once it holds a request, it is tried while
        that request is open. `transport` is an httpx transport, which the gate never closes.
        """
        self._session = Session(url, api_key, retry_seconds, transport)
        self._defaults = check_options(options)
        self._ambient: ContextVar[Options | None] = ContextVar("sayso_options", default=None)
        self._current: ContextVar[Request | None] = ContextVar("sayso_request", default=None)

    @overload
    def guard(self, function: F, /) -> F: ...

    @overload
    def guard(
        self, /, *, tool: str | None = None, ignore: Collection[str] = (), **options: Unpack[Options]
    ) -> Callable[[F], F]: ...

    def guard(
        self,
        function: F | None = None,
        /,
        *,
        tool: str | None = None,
        ignore: Collection[str] = (),
        **options: Unpack[Options],
    ) -> F | Callable[[F], F]:
        """Makes a function, plain or async, wait for Sayso and run once with the approved arguments.

        Its outcome is reported. If it may not run, the call raises a `SaysoError`. `tool` defaults to the
        function's name. Parameters in `ignore`, such as a connection, are neither shown nor editable.
        """
        check_options(options)

        def decorate(function: F) -> F:
            wrap = self._wrap_async if inspect.iscoroutinefunction(function) else self._wrap
            guarded = wrap(function, tool or function.__name__, Binding(function, ignore), options)
            return cast(F, functools.wraps(function)(guarded))

        return decorate if function is None else decorate(function)

    @contextmanager
    def using(self, **options: Unpack[Options]) -> Iterator[None]:
        """Applies `options` to the calls that this thread or task makes inside the block."""
        with setting(self._ambient, (self._ambient.get() or Options()) | check_options(options)):
            yield

    @property
    def current(self) -> Request:
        """Inside a guarded function, the request that let it run."""
        if request := self._current.get():
            return request
        raise LookupError("`gate.current` exists only inside a guarded function.")

    def _combine(self, options: Options) -> Options:
        return self._defaults | (self._ambient.get() or Options()) | check_options(options)

    def _prepare_question(self, text: str, choices: Sequence[str], options: Options) -> Asking:
        # A key among the gate's own options names a call, and would tie every question to the first.
        chosen = self._combine(options) | Options(key=options.get("key", ""))
        if run := chosen.get("run") or self._session.enclosing_run:
            chosen["run"] = run
        return Asking(self._session.api, text, choices, chosen)

    def _check(self, run: str | None) -> Flow[list[Instruction]]:
        if not (name := run or self._combine({}).get("run")):
            raise TypeError("Name the run to check, here or in the gate's options.")
        api = self._session.api
        return api.persist(lambda: api.check(name))

    def _wrap(self, function: F, tool: str, binding: Binding, options: Options) -> Callable[..., Any]:
        def guarded(*args: Any, **kwargs: Any) -> Any:
            call = binding.bind(args, kwargs)
            request = self._session.authorize(tool, binding.show(call), self._combine(options))
            with self._session.reporting(request), setting(self._current, request):
                call = binding.apply(call, request)
                return function(*call.args, **call.kwargs)

        return guarded

    def _wrap_async(self, function: F, tool: str, binding: Binding, options: Options) -> Callable[..., Any]:
        async def guarded(*args: Any, **kwargs: Any) -> Any:
            call = binding.bind(args, kwargs)
            request = await self._session.authorize_async(tool, binding.show(call), self._combine(options))
            async with self._session.reporting_async(request):
                with setting(self._current, request):
                    call = binding.apply(call, request)
                    return await function(*call.args, **call.kwargs)

        return guarded


class Gate(BaseGate):
    """An agent's way to Sayso. It holds no connection, and is safe to share."""

    def authorize(
        self,
        tool: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        wait_seconds: float | None = None,
        **options: Unpack[Options],
    ) -> Request:
        """Submits a call, waits for the decision and uses the approval up, or raises a `SaysoError`.

        Run the tool at once, with the returned `arguments`, and then `report`. After `wait_seconds` this
        raises `StillPending`; a request with a `key` then stays open, and one without is withdrawn.
        """
        return self._session.authorize(tool, arguments or {}, self._combine(options), wait_seconds)

    def ask(
        self,
        text: str,
        choices: Sequence[str] = (),
        *,
        wait_seconds: float | None = None,
        **options: Unpack[Options],
    ) -> str:
        """Asks a person, and returns the answer or raises a `SaysoError`. An answer approves nothing.

        It need not be one of `choices`. `wait_seconds` and `key` work as for `authorize`.
        """
        asking = self._prepare_question(text, choices, options)
        return self._session.ask(asking, wait_seconds, resumable=bool(options.get("key"))).answer or ""

    def report(
        self, request: Request, *, succeeded: bool, summary: str = "", cost: Decimal | str | None = None
    ) -> Request:
        """Records how an authorized call went."""
        return self._session.run(
            self._session.api.report(request.id, succeeded=succeeded, summary=summary, cost=cost)
        )

    def cancel(self, request: Request, reason: str = "") -> Request:
        """Withdraws a request that has not been used."""
        return self._session.run(self._session.api.cancel(request.id, reason))

    def check(self, run: str | None = None) -> list[Instruction]:
        """For between the loop's steps: raises `Stopped`, or returns what people have told the run."""
        return self._session.run(self._check(run))

    def acknowledge(self, instruction: Instruction) -> None:
        """Says that the model has the instruction, so that Sayso stops repeating it."""
        self._session.run(self._session.api.acknowledge([instruction.id]))


class AsyncGate(BaseGate):
    """`Gate`, with methods to await."""

    async def authorize(
        self,
        tool: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        wait_seconds: float | None = None,
        **options: Unpack[Options],
    ) -> Request:
        """See `Gate.authorize`."""
        return await self._session.authorize_async(
            tool, arguments or {}, self._combine(options), wait_seconds
        )

    async def ask(
        self,
        text: str,
        choices: Sequence[str] = (),
        *,
        wait_seconds: float | None = None,
        **options: Unpack[Options],
    ) -> str:
        """See `Gate.ask`."""
        asking = self._prepare_question(text, choices, options)
        question = await self._session.ask_async(asking, wait_seconds, resumable=bool(options.get("key")))
        return question.answer or ""

    async def report(
        self, request: Request, *, succeeded: bool, summary: str = "", cost: Decimal | str | None = None
    ) -> Request:
        """See `Gate.report`."""
        flow = self._session.api.report(request.id, succeeded=succeeded, summary=summary, cost=cost)
        return await self._session.run_async(flow)

    async def cancel(self, request: Request, reason: str = "") -> Request:
        """See `Gate.cancel`."""
        return await self._session.run_async(self._session.api.cancel(request.id, reason))

    async def check(self, run: str | None = None) -> list[Instruction]:
        """See `Gate.check`."""
        return await self._session.run_async(self._check(run))

    async def acknowledge(self, instruction: Instruction) -> None:
        """See `Gate.acknowledge`."""
        await self._session.run_async(self._session.api.acknowledge([instruction.id]))
