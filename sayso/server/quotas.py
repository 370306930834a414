"""Shares a process's threads and memory among its callers, so that nobody can take everything."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Self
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
    """The threads kept for one kind of caller, and its `places` in the rounds of the express thread.

    With `pooled`, its callers have one quota for bodies between them.
    """

    def __init__(
        self, *, threads: int, threads_each: int, quota_bytes: int, places: int = 0, pooled: bool = False
    ) -> None:
        self.threads, self._threads_each, self._quota_bytes = threads, threads_each, quota_bytes
        self.places = places
        self.free_threads, self.free_places = asyncio.Semaphore(threads), asyncio.Semaphore(places)
        self._bodies = Quota(quota_bytes) if pooled else None
        self._shares: WeakValueDictionary[str, Share] = WeakValueDictionary()

    def share_of(self, caller: str) -> "Share":
        if (share := self._shares.get(caller)) is None:
            bodies, answers = self._bodies or Quota(self._quota_bytes), Quota(self._quota_bytes)
            share = self._shares[caller] = Share(self, self._threads_each, bodies, answers)
        return share


class Share:
    """What one caller may use of a lane.

    A caller queues for its own turn first, so it has only a few calls in the lane's queues, however many it sends.
    """

    def __init__(self, lane: Lane, calls_at_once: int, bodies: Quota, answers: Quota) -> None:
        self.lane, self.bodies, self.answers = lane, bodies, answers
        self.polls = asyncio.Lock()
        self.own = asyncio.Semaphore(calls_at_once)
        # Python computes on one thread at a time. A second heavy call would gain nothing, and slow everyone else.
        self.heavy = asyncio.Semaphore(1)
        self._heavy_until = 0.0

    @property
    def is_heavy(self) -> bool:
        return time.monotonic() < self._heavy_until

    def charge(self, cpu_seconds: float) -> None:
        if cpu_seconds > HEAVY_CPU_SECONDS:
            self._heavy_until = max(self._heavy_until, time.monotonic() + HEAVY_PENALTY * cpu_seconds)


class Turn:
    """What one call holds of its caller's share. All its waits together have one deadline."""

    def __init__(self, share: Share) -> None:
        self._share, self._held = share, list[asyncio.Semaphore]()
        self._deadline = time.monotonic() + QUEUE_SECONDS

    async def __aenter__(self) -> Self:
        await self._take(self._share.own)
        return self

    async def __aexit__(self, *_: object) -> None:
        while self._held:
            self.give_back_last()

    async def take_thread(self, *, heavy: bool) -> None:
        if heavy or self._share.is_heavy:
            await self._take(self._share.heavy)
        await self._take(self._share.lane.free_threads)

    async def take_place(self) -> None:
        await self._take(self._share.lane.free_places)

    def give_back_last(self) -> None:
        self._held.pop().release()

    async def _take(self, place: asyncio.Semaphore) -> None:
        limit = asyncio.timeout(self._deadline - time.monotonic()) if place.locked() else nullcontext()
        try:
            async with limit:
                await place.acquire()
        except TimeoutError:
            raise Busy from None
        self._held.append(place)
