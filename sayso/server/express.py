"""One thread that serves the routes on every tool call's path, in rounds, and so commits their writes in batches.

Threads that take turns at one interpreter spend as long changing places as working. A round is every call that is
queued, run in lockstep. If a round stalls, the calls behind the slow step go to ordinary threads.
"""

import asyncio
import re
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from django.db import close_old_connections

from core.db.lockstep import Job, Left, Lockstep, Result, get_database
from sayso.server.quotas import Share

ROUTES = re.compile(
    r"POST /api/v1/requests(/[0-9a-f-]{36}/(decisions|redeem|outcome))?/?|GET /api/v1/requests/[0-9a-f-]{36}/?"
)
STALL_SECONDS = 0.1
"""For one step, such as a query or the rating of one call."""
COMMIT_STALL_SECONDS = 1.0
"""Longer, since a slow disk is what batches are for."""
WEIGHT = 5
"""Time in a round counts this many times against its caller, since all the round's other calls wait for it."""


@dataclass(slots=True)
class _Call:
    work: Callable[[], Any]
    served: asyncio.Future[Job[Any] | None]
    job: Job[Any] | None = None

    def end(self, job: Job[Any] | None) -> None:
        if not self.served.done():
            self.served.set_result(job)


def _answer(calls: list[_Call]) -> None:
    for call in calls:
        call.end(call.job)


def _keep_more_pages() -> None:
    """On SQLite. This thread does most of the writing, so its cache stays valid."""
    get_database().cache_kib = 4096


class Express:
    """Its callers bound the size of a round."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "express", _keep_more_pages)
        self._queue: deque[_Call] = deque()
        self._watch: asyncio.TimerHandle | None = None
        self._is_stalled = False

    async def run(self, work: Callable[[], Result], share: Share) -> Result | None:
        """None if the work has committed nothing, and must be done afresh on another thread."""
        if self._is_stalled:
            return None
        call = _Call(work, asyncio.get_running_loop().create_future())
        self._queue.append(call)
        if self._watch is None:
            self._begin_round()
        if (job := await call.served) is None:
            return None
        share.charge(WEIGHT * job.cpu_seconds)
        return None if isinstance(job.error, Left) else cast(Result, job.result())

    def _begin_round(self) -> None:
        loop, step, calls = asyncio.get_running_loop(), Lockstep(), list[_Call]()
        self._watch = loop.call_later(STALL_SECONDS, self._check, step, calls)
        serving = loop.run_in_executor(self._thread, self._serve, step, calls, loop)
        serving.add_done_callback(partial(self._end_round, calls))

    def _serve(self, step: Lockstep, calls: list[_Call], loop: asyncio.AbstractEventLoop) -> None:
        """On the thread. Calls can join until all that is left is the commit, for which only its own calls wait."""
        close_old_connections()
        while self._queue:
            for call in self._take_queued():
                call.job = Job(call.work)
                calls.append(call)
                step.start(call.job)
            step.advance()
        if 0 < len(ended := [call for call in calls if call.job and call.job.has_ended]) < len(calls):
            loop.call_soon_threadsafe(_answer, ended)
        step.finish()

    def _end_round(self, calls: list[_Call], serving: asyncio.Future[None]) -> None:
        if error := serving.exception():
            for call in [*calls, *self._take_queued()]:
                if not call.served.done():
                    call.served.set_exception(error)
        _answer(calls)
        if self._watch:
            self._watch.cancel()
        self._watch, self._is_stalled = None, False
        if self._queue:
            self._begin_round()

    def _check(self, step: Lockstep, calls: list[_Call]) -> None:
        self._watch = asyncio.get_running_loop().call_later(STALL_SECONDS, self._check, step, calls)
        if time.monotonic() - step.moved_at >= (COMMIT_STALL_SECONDS if step.is_finishing else STALL_SECONDS):
            self._is_stalled = True
            step.withdraw()
            for call in [*self._take_queued(), *calls]:
                if call.job is None or call.job.is_withdrawn:
                    call.end(None)

    def _take_queued(self) -> Iterator[_Call]:
        """Both threads may be taking at once."""
        with suppress(IndexError):
            while True:
                yield self._queue.popleft()
