"""Waiting for people, which a call and a question do alike."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Generic, TypeVar

from ._api import Api
from ._errors import StillPending, Unavailable
from ._flows import Flow, Sleep
from ._models import Question, Request

# Under the minute after which many proxies drop a silent connection.
POLL_SECONDS = 25

Held = TypeVar("Held", Request, Question)


class Waiter(ABC, Generic[Held]):
    def __init__(self, api: Api) -> None:
        self.api = api
        self._deadline = math.inf

    @property
    @abstractmethod
    def has_asked(self) -> bool:
        """Whether Sayso may hold something that `withdraw` would take back."""

    @abstractmethod
    def withdraw(self, reason: str, *, within_seconds: float = 2) -> Flow[None]: ...

    @abstractmethod
    def _read(self, held: Held, wait_seconds: int) -> Flow[Held]: ...

    @abstractmethod
    def _explain_wait(self, held: Held) -> StillPending: ...

    def _limit_wait(self, wait_seconds: float | None) -> None:
        self._deadline = math.inf if wait_seconds is None else time.monotonic() + wait_seconds

    def _wait(self, held: Held) -> Flow[Held]:
        started = time.monotonic()
        try:
            held = yield from self._poll(held, POLL_SECONDS)
        except Unavailable:
            # A proxy may cut every long poll. A read that does not wait gets through, with any new deadline.
            held = yield from self._persist(self._poll, held)
        if held.status != "pending":
            return held
        if time.monotonic() >= self._deadline:
            raise self._explain_wait(held)
        if time.monotonic() - started < 1:
            yield Sleep(0.2)  # A server that is shutting down answers at once.
        return held

    def _poll(self, held: Held, most_seconds: int = 0) -> Flow[Held]:
        return self._read(held, math.ceil(max(0, min(most_seconds, self._deadline - time.monotonic()))))

    def _persist(self, step: Callable[[Held], Flow[Held]], held: Held) -> Flow[Held]:
        """Outlasts a restart of the server for as long as what it holds could still be used."""
        open_seconds = held.expires_at.timestamp() - time.time() if held.expires_at else 0
        for_seconds = min(open_seconds, self._deadline - time.monotonic())
        return self.api.persist(lambda: step(held), for_seconds=for_seconds)
