"""Runs several jobs on one thread and one connection, so that what they all ask for is done once.

A job is ordinary code, in a greenlet. It runs until it calls `together`, and waits there while the others catch up.
Then one call serves all who asked for the same thing. Jobs switch nowhere else, so they need no locks, but a job must
not hold a thread's lock across a query.

Anywhere else, `together` is a plain call with a list of one.
"""

import threading
import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextvars import ContextVar, copy_context
from typing import Any, Generic, NamedTuple, TypeVar, cast

from django.db import DEFAULT_DB_ALIAS, connections
from greenlet import getcurrent, greenlet

Item = TypeVar("Item")
Result = TypeVar("Result")


class Left(BaseException):
    """Ends a job that has committed nothing, and must start afresh elsewhere. No view can catch it."""


class _Need(NamedTuple):
    serve: Callable[[list[Any]], Sequence[Any]]
    kind: Hashable
    is_last: bool


class Job(Generic[Result]):
    """It runs in a copy of its maker's context. Its time counts as the `payer`'s, if it is part of another job."""

    def __init__(self, work: Callable[[], Result], *, payer: "Job[Any] | None" = None) -> None:
        self.error: Exception | Left | None = None
        self.cpu_seconds, self.payer = 0.0, payer
        self.may_leave, self.is_withdrawn, self.has_ended = True, False, False
        self.db = get_database()
        self.depth = len(self.db.atomic_blocks)
        self._work, self._context = work, copy_context()
        self._context.run(_job.set, self)

    def result(self) -> Result:
        if self.error:
            raise self.error
        return self._result

    def run(self) -> None:
        try:
            self._result = self._context.run(self._work)
        except (Exception, Left) as error:
            self.error = error
        self.has_ended = True
        del self._context  # It refers to the job, which only the collector could then free.


class _Idle(threading.local):
    """Greenlets are used again, since each new one has the system map memory for it."""

    def __init__(self) -> None:
        self.greenlets: list[greenlet] = []


_job: ContextVar[Job[Any] | None] = ContextVar("job", default=None)
_idle = _Idle()


def _run_jobs() -> None:
    while True:
        _switch_back(None).run()


def _switch_back(need: object) -> Any:
    return cast(greenlet, getcurrent().parent).switch(need)


class Lockstep:
    """Start jobs, and then `finish`. Other threads may read the attributes, and call `withdraw`."""

    def __init__(self) -> None:
        self.moved_at = time.monotonic()
        self.is_finishing = False
        self._greenlets: dict[Job[Any], greenlet] = {}
        self._running: Job[Any] | None = None
        self._waiting: dict[_Need, list[tuple[Job[Any], Any]]] = {}
        self._deciding = threading.Lock()

    def start(self, job: Job[Any]) -> None:
        if not _idle.greenlets:
            _idle.greenlets.append(new := greenlet(_run_jobs))
            new.switch()
        self._running = job  # So that it is not withdrawn before it has begun.
        self._greenlets[job] = _idle.greenlets.pop()
        self._greenlets[job].parent = getcurrent()
        self._resume(job, job)

    def advance(self) -> None:
        """Until every job has ended or waits for its last step."""
        while need := next((each for each in self._waiting if not each.is_last), None):
            self._serve(need)

    def finish(self) -> None:
        self.advance()
        with self._deciding:
            self.is_finishing = True
        while self._waiting:
            self._serve(next(iter(self._waiting)))
            self.advance()

    def withdraw(self) -> None:
        """Mark all the jobs but the one that is running, unless it is too late. They will take no further step."""
        with self._deciding:
            for job in () if self.is_finishing else list(self._greenlets):
                job.is_withdrawn |= job is not self._running

    def _serve(self, need: _Need) -> None:
        waiting = self._waiting.pop(need)
        items = {job: item for job, item in waiting if not job.is_withdrawn}
        try:
            results = dict(zip(items, need.serve(list(items.values())) if items else (), strict=True))
        except Exception as error:
            for job, _ in waiting:
                self._resume(job, error=error)
        else:
            for job, _ in waiting:
                self._resume(job, results.get(job))

    def _resume(self, job: Job[Any], given: object = None, *, error: BaseException | None = None) -> None:
        with self._deciding:
            self._running, self.moved_at = job, time.monotonic()
        runner, started = self._greenlets[job], time.thread_time()
        error = Left() if job.is_withdrawn else error
        asked = runner.throw(error) if error else runner.switch(given)
        (job.payer or job).cpu_seconds += time.thread_time() - started
        self._running, self.moved_at = None, time.monotonic()
        if job.has_ended:
            _idle.greenlets.append(runner)
        else:
            need, item = asked
            self._waiting.setdefault(need, []).append((job, item))


def run(jobs: Iterable[Job[Any]]) -> None:
    step = Lockstep()
    for job in jobs:
        step.start(job)
    step.finish()


def together(
    serve: Callable[[list[Item]], Sequence[Result]], item: Item, *, kind: Hashable = None, last: bool = False
) -> Result:
    """`serve` gets the items of all who wait with the same `kind`, and returns a result for each.

    If it raises, they all do. A `last` step is taken when nothing else is left to do, and only it may commit.
    """
    job = _job.get()
    # A savepoint that stayed open while others ran would roll their changes back with its own.
    if job is None or len(job.db.atomic_blocks) > job.depth:
        return serve([item])[0]
    return cast(Result, _switch_back((_Need(serve, kind, last), item)))


def get_job() -> Job[Any] | None:
    return _job.get()


def get_database() -> Any:
    """This thread's connection. Django's own look-up takes as long as a small query."""
    job = _job.get()
    return job.db if job else connections[DEFAULT_DB_ALIAS]


def leave() -> None:
    """Before a transaction of one's own, which could keep all the others waiting for a lock."""
    if (job := _job.get()) and job.may_leave:
        raise Left


def stay() -> None:
    """After a commit. To start afresh now would be to do it twice."""
    if job := _job.get():
        job.may_leave = False
