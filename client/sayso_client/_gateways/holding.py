"""Holds a gateway's calls for a bounded time, and lets a repeated call go on with the same request."""

import time
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

import anyio

from .._api import SUMMARY_LENGTH
from .._authorization import Authorization
from .._errors import SaysoError, StillPending, Unavailable
from .._models import Request
from .._options import Options, digest
from .._session import Session

_FORGET_AFTER_SECONDS = 24 * 3600
_MOST_PARKED = 1000


class _CallerGone(SaysoError):
    pass


class _Parked(NamedTuple):
    call: str
    authorization: Authorization
    since: float


class Holder:
    """Neither protocol names a call, so one that was left waiting is known again by what it says.

    A parked authorization goes to one repeat only, so identical calls made side by side get a request each.
    """

    def __init__(self, session: Session, wait_seconds: float, options: Options) -> None:
        self.session = session
        self.options = options
        self.wait_seconds = wait_seconds
        self._parked: list[_Parked] = []

    async def authorize(
        self,
        tool: str,
        arguments: dict[str, Any],
        options: Options,
        until_gone: Callable[[], Awaitable[object]],
    ) -> Request:
        options = self.options | options
        call = digest(tool, arguments, options.get("run"), options.get("context"))
        authorization = self._unpark(call) or Authorization(self.session.api, tool, arguments, options)
        try:
            return await self._race(authorization, until_gone)
        except StillPending as error:
            self._park(call, authorization)
            advice = "Repeat exactly the same call to go on waiting; it will not be asked for twice."
            raise StillPending(f"{error.message}\n{advice}", error.request) from None
        except (Unavailable, _CallerGone, anyio.get_cancelled_exc_class()):
            self._park(call, authorization)
            raise
        except SaysoError as error:
            # No repeat will use an approval that is left over, as after an edit that cannot be measured.
            await self.session.finish_async(authorization.withdraw(error.message[:SUMMARY_LENGTH]))
            authorization.mention_edit(error)
            raise

    async def _race(
        self, authorization: Authorization, until_gone: Callable[[], Awaitable[object]]
    ) -> Request:
        async def watch() -> None:
            await until_gone()
            tasks.cancel_scope.cancel()

        result: Request | SaysoError = _CallerGone("The caller left, so the call did not run.")
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(watch)
            try:
                request = await self.session.run_async(authorization.authorize(self.wait_seconds))
                await anyio.lowlevel.checkpoint()
                result = request
            except SaysoError as error:
                result = error  # Raised here, it would come out in an exception group.
            tasks.cancel_scope.cancel()
        if isinstance(result, SaysoError):
            raise result
        return result

    def _park(self, call: str, authorization: Authorization) -> None:
        # A `proceed` that went unused is not kept: it would outlive a stop.
        if not (authorization.request and authorization.request.proceed):
            self._parked = [*self._parked[-_MOST_PARKED:], _Parked(call, authorization, time.monotonic())]

    def _unpark(self, call: str) -> Authorization | None:
        oldest = time.monotonic() - _FORGET_AFTER_SECONDS
        self._parked = [entry for entry in self._parked if entry.since > oldest]
        for entry in self._parked:
            if entry.call == call:
                self._parked.remove(entry)
                return entry.authorization
        return None
