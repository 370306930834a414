"""Shares a process's threads and memory among its callers, so that nobody can take everything."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from weakref import WeakValueDictionary

QUEUE_SECONDS = 30
HEAVY_CPU_SECONDS = 0.05
# After a heavy call, all of that caller's count as heavy for this many times as long as it took.
HEAVY_PENALTY = 4


class Busy(Exception):
    """No turn came in time."""


class Quota:
    """Bytes held in memory for somebody: bodies not yet answered, or answers not yet read."""

    def __init__(self, limit: int) -> None:
        self.limit, self.used = limit, 0

    @property
    def is_exceeded(self) -> bool:
        return self.used > self.limit

    @contextmanager
    def hold(self, size: int) -> Iterator[None]:
        self.used += size
        try:
            yield
        finally:
            self.used -= size


class Lane:
    """The threads kept for one kind of caller. With `pooled`, its callers have one quota for bodies between them."""

    def __init__(self, *, threads: int, threads_each: int, quota_bytes: int, pooled: bool = False) -> None:
        self.threads, self._threads_each, self._quota_bytes = threads, threads_each, quota_bytes
        self._free = asyncio.Semaphore(threads)
        self._bodies = Quota(quota_bytes) if pooled else None
        self._shares: WeakValueDictionary[str, Share] = WeakValueDictionary()

    def share_of(self, caller: str) -> "Share":
        if (share := self._shares.get(caller)) is None:
            bodies, answers = self._bodies or Quota(self._quota_bytes), Quota(self._quota_bytes)
            share = self._shares[caller] = Share(self._free, self._threads_each, bodies, answers)
        return share


class Share:
    """What one caller may use of a lane.

    A caller queues for its own places first, so it has only a few calls in the lane's queue, however many it sends.
    """

    def __init__(self, lane: asyncio.Semaphore, threads: int, bodies: Quota, answers: Quota) -> None:
        self.bodies, self.answers = bodies, answers
        self.polls = asyncio.Lock()
        self._lane, self._own = lane, asyncio.Semaphore(threads)
        # Python computes on one thread at a time. A second heavy call would gain nothing, and slow everyone else.
        self._heavy = asyncio.Lock()
        self._heavy_until = 0.0

    @asynccontextmanager
    async def turn(self, *, heavy: bool) -> AsyncIterator[None]:
        async with AsyncExitStack() as held:
            try:
                async with asyncio.timeout(QUEUE_SECONDS):
                    await held.enter_async_context(self._own)
                    if heavy or time.monotonic() < self._heavy_until:
                        await held.enter_async_context(self._heavy)
                    await held.enter_async_context(self._lane)
            except TimeoutError:
                raise Busy from None
            yield

    def charge(self, cpu_seconds: float) -> None:
        if cpu_seconds > HEAVY_CPU_SECONDS:
            self._heavy_until = max(self._heavy_until, time.monotonic() + HEAVY_PENALTY * cpu_seconds)
