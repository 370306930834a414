"""Writes that arrive while another is being committed share the next transaction.

A commit, with its sync and its turn at the log's head, costs more than the write in it. There is no writer's thread:
a caller that finds no batch under way runs all that are queued, in order, on its own connection.

A batch never waits for a person's or an agent's lock, and never commits part of a write. Whatever it cannot do is
handed back, and each caller then runs its write alone, in an ordinary transaction.
"""

import threading
from collections.abc import Callable, Collection
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from django.db import connection

from accounts.locks import lock_those_free
from audit import log
from core.errors import Refusal

QUEUE_SECONDS = 1.0
"""A write that has queued for this long goes alone, so a stuck batch adds little to anybody's deadlines."""

is_heavy: ContextVar[bool] = ContextVar("is_heavy", default=False)
"""Set while serving a large call, for which no batch should wait."""

Result = TypeVar("Result")


@dataclass(frozen=True, slots=True)
class _Outcome:
    result: Any = None
    error: Exception | None = None


@dataclass(eq=False, slots=True)
class _Write:
    change: Callable[[], Any]
    agent_id: int
    people: Collection[int]
    is_back: bool = False
    outcome: _Outcome | None = None
    """Set once the batch has ended, unless it is handed back."""


class _ChangeFailed(Exception):
    pass


_queue: list[_Write] = []
_under_way: list[_Write] = []
_batch_ended = threading.Condition()


def write(change: Callable[[], Result], *, agent_id: int, people: Collection[int] = ()) -> Result:
    """Run `change` in a `log.transaction()`, and return its result once that has committed.

    It may lock only this agent and these people. It may run on another thread, and may be rolled back and run
    again, so it must leave what it was given as it found it.
    """
    own = _Write(change, agent_id, people)
    if not (connection.in_atomic_block or is_heavy.get()):
        _join_batch(own)
    if own.outcome is None:
        with log.transaction():
            return change()
    if own.outcome.error:
        raise own.outcome.error
    return cast(Result, own.outcome.result)


def _join_batch(own: _Write) -> None:
    with _batch_ended:
        _queue.append(own)
        _batch_ended.wait_for(lambda: own.is_back or not _under_way, QUEUE_SECONDS)
        if own not in _queue:
            _batch_ended.wait_for(lambda: own.is_back)
            return
        if _under_way:
            _queue.remove(own)
            return
        _under_way[:], _queue[:] = _queue, []
    try:
        for each, outcome in _commit(_under_way).items():
            each.outcome = outcome
    finally:
        with _batch_ended:
            for each in _under_way:
                each.is_back = True
            _under_way.clear()
            _batch_ended.notify_all()


def _commit(batch: list[_Write]) -> dict[_Write, _Outcome]:
    """The outcomes of those that are not handed back."""
    people, agents = {id for each in batch for id in each.people}, {each.agent_id for each in batch}
    try:
        with log.transaction(), lock_those_free(people, agents) as held:
            return {each: _attempt(each) for each in batch if held.covers(each.people, each.agent_id)}
    except _ChangeFailed as failure:
        # It may have failed only because of another's change, which has now been rolled back.
        return {batch[0]: _Outcome(error=cast(Exception, failure.__cause__))} if len(batch) == 1 else {}
    except Exception as error:
        # The database or the log has failed. A commit may even have gone through, so nothing is run again.
        return dict.fromkeys(batch, _Outcome(error=error))


def _attempt(each: _Write) -> _Outcome:
    try:
        return _Outcome(each.change())
    except Exception as error:
        if isinstance(error, Refusal) and error.commits:
            return _Outcome(error=error)
        raise _ChangeFailed from error
