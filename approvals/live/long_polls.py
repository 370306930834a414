"""Long polls that hold no thread and no database connection.

The ordinary view answers at once. If it adds the wait header, this middleware keeps that answer back until the
request changes (or, for the audit feed, the log grows) or time runs out, and then asks the view again.

Most of those reads find nothing new, and thousands may fall due together. Only a few are served at a time, so that
decisions, and the polls that a decision wakes, do not queue behind them. Those reads also pause for a moment when a
decision arrives.
"""

import asyncio
import math
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from django.http import HttpResponseBase

from audit.follower import Notice
from core.asgi import Application, Message, Receive, Send

ROUTINE_READS_AT_ONCE = 4
# Long enough to store a decision and tell its agent.
PAUSE_SECONDS = 0.05
_HEADER = "sayso-wait"
_POLL = re.compile(r"/api/v1/(?:requests|questions)/([0-9a-f-]{36})/?|/api/v1/audit/entries/?")
_ANY_ENTRY = "any entry"


def ask_to_wait(response: HttpResponseBase, *, seconds: float, seconds_left: float) -> None:
    """`seconds_left` is the time to the request's deadline, which no entry announces."""
    response[_HEADER] = f"{seconds} {seconds_left}"


class Signal:
    """An event with one waiter, which can end any wait. Racing tasks would cost each poll kilobytes more."""

    def __init__(self) -> None:
        self.is_set = False
        self._timeout: asyncio.Timeout | None = None

    def set(self) -> None:
        self.is_set = True
        if self._timeout and not self._timeout.expired():
            self._timeout.reschedule(0)

    async def unless_set(self, wait: Callable[[], Awaitable[object]]) -> bool:
        """Whether `wait` ran to its end. It is cancelled as soon as this is set."""
        if self.is_set:
            return False
        try:
            async with asyncio.timeout(None) as self._timeout:
                await wait()
        except TimeoutError:
            return False
        finally:
            self._timeout = None
        return True


class Waiters:
    """Listens to the follower, and wakes whoever waits on a request that it names, or on any entry."""

    def __init__(self) -> None:
        self._signals: defaultdict[str, set[Signal]] = defaultdict(set)
        self.closing = False

    @property
    def is_waiting(self) -> bool:
        return bool(self._signals)

    def notify(self, notices: Sequence[Notice]) -> None:
        for subject in {subject for notice in notices for subject in (notice.request, _ANY_ENTRY)}:
            for signal in self._signals.get(subject, ()):
                signal.set()

    def close(self) -> None:
        """End every poll now, still pending, so that the server can stop. Callers just ask again."""
        self.closing = True
        for signals in self._signals.values():
            for signal in signals:
                signal.set()

    @contextmanager
    def watch(self, request_id: str) -> Iterator[Signal]:
        signal = Signal()
        self._signals[request_id].add(signal)
        try:
            yield signal
        finally:
            self._signals[request_id].discard(signal)
            if not self._signals[request_id]:
                del self._signals[request_id]


class RoutineReads:
    """The places in which polls are read when nothing has woken them."""

    def __init__(self) -> None:
        self._places = asyncio.Semaphore(ROUTINE_READS_AT_ONCE)
        self._paused_until = -math.inf

    def pause(self) -> None:
        """The reads then get as long as they gave, so that no stream of decisions can starve them."""
        now = asyncio.get_running_loop().time()
        if now >= self._paused_until + PAUSE_SECONDS:
            self._paused_until = now + PAUSE_SECONDS

    async def acquire(self, own: asyncio.Lock) -> None:
        async with own:  # A caller has one poll in the common queue, however many it holds.
            await self._places.acquire()

    def release(self) -> None:
        """A pause only holds back the next in the queue, so a poll that finds a free place does not wait."""
        loop = asyncio.get_running_loop()
        if loop.time() < self._paused_until:
            loop.call_at(self._paused_until, self._places.release)
        else:
            self._places.release()


class LongPollMiddleware:
    """Needs `share` and `is_person` in the scope, and sets `is_routine` there for a read that has had its turn."""

    def __init__(self, app: Application, waiters: Waiters) -> None:
        self._app, self._waiters = app, waiters
        self._routine = RoutineReads()

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        match = _POLL.fullmatch(scope["path"]) if scope["query_string"] and scope["method"] == "GET" else None
        if match is None:
            if scope["method"] == "POST" and scope["is_person"]:
                self._routine.pause()
            await self._app(scope, receive, send)
            return
        # Watching starts before the first read, or a decision between the two would be missed.
        with self._waiters.watch(match[1] or _ANY_ENTRY) as changed:
            gone = asyncio.ensure_future(_until_disconnect(receive))
            gone.add_done_callback(lambda _: changed.set())
            try:
                answer = await self._poll(scope, changed, gone, is_feed=not match[1])
            finally:
                gone.cancel()
        with scope["share"].answers.hold(sum(len(message.get("body", b"")) for message in answer)):
            for message in answer:
                await send(message)

    async def _poll(
        self, scope: Message, changed: Signal, gone: asyncio.Future[None], *, is_feed: bool
    ) -> list[Message]:
        clock = asyncio.get_running_loop().time
        started = clock()
        while True:
            is_routine = await changed.unless_set(partial(self._routine.acquire, scope["share"].polls))
            try:
                if gone.done():
                    return []
                if changed.is_set and not is_feed:
                    self._routine.pause()  # For a decision that came through another process, or Slack.
                changed.is_set = False
                answer = await self._ask({**scope, "is_routine": is_routine})
            finally:
                if is_routine:
                    self._routine.release()
            seconds, seconds_left = _take_wait_header(answer[0])
            remaining = started + seconds - clock()
            if remaining <= 0 or self._waiters.closing:
                return answer
            del answer  # Thousands may be waiting, and an answer can be a megabyte.
            # The loop's timers are only good to a millisecond, and waking early would mean asking twice.
            await changed.unless_set(partial(asyncio.sleep, max(min(remaining, seconds_left), 0) + 0.002))

    async def _ask(self, scope: Message) -> list[Message]:
        answer: list[Message] = []

        async def receive() -> Message:
            return {"type": "http.request"}

        async def send(message: Message) -> None:
            answer.append(message)

        await self._app(scope, receive, send)
        return answer


def _take_wait_header(start: Message) -> tuple[float, float]:
    name = _HEADER.encode()
    seconds, seconds_left = dict(start["headers"]).get(name, b"0 0").split()
    start["headers"] = [header for header in start["headers"] if header[0] != name]
    return float(seconds), float(seconds_left)


async def _until_disconnect(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
