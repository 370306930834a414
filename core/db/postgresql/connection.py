"""A connection that gives up on a server which has stopped answering.

A paused server still acknowledges packets, so TCP's timeouts never fire, and it cannot enforce its own. When an
answer is late, a second connection tells such a server from a slow query.
"""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from typing import Any, Self, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.conninfo import make_conninfo, timeout_from_conninfo
from psycopg.errors import ConnectionTimeout

from core.db import deadlines

LATE_SECONDS = 2
CANCEL_SECONDS = 1

Result = TypeVar("Result")


class NoAnswer(psycopg.OperationalError):
    def __init__(self, message: str = "PostgreSQL does not answer.") -> None:
        super().__init__(message)


class Connection(psycopg.Connection[Any]):
    answer_seconds: float = deadlines.QUERY_SECONDS
    server: "Server | None" = None

    @classmethod
    def open(cls, parameters: dict[str, Any]) -> Self:
        options = {name: value for name, value in parameters.items() if name not in _NOT_FOR_LIBPQ}
        server = _find_server(make_conninfo(**options), timeout_from_conninfo(options))
        with server.connecting():
            connection = cls.connect(**parameters)
        connection.server = server
        return connection

    def wait(self, gen: PQGen[Result], *args: Any, **kwargs: Any) -> Result:
        try:
            return super().wait(gen if deadlines.are_lifted.get() else self._watch(gen), *args, **kwargs)
        except NoAnswer:
            self.pgconn.finish()
            raise

    def _watch(self, exchange: PQGen[Result]) -> PQGen[Result]:
        """psycopg resumes this when the socket is ready, and with nothing ten times a second while it is not."""
        start = time.monotonic()
        try:
            awaited = next(exchange)
            while True:
                if not (ready := (yield awaited)):
                    self._check_deadlines(time.monotonic() - start)
                awaited = exchange.send(ready)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]

    def _check_deadlines(self, waited_seconds: float) -> None:
        if waited_seconds > self.answer_seconds:
            if self.server:
                with suppress(psycopg.OperationalError):
                    self.cancel_safe(timeout=CANCEL_SECONDS)
            raise NoAnswer(f"PostgreSQL did not answer within {self.answer_seconds} s.")
        if self.server and waited_seconds > LATE_SECONDS:
            self.server.ensure_answering()


class Server:
    """What this process's threads know of one server, so that they need not each wait to learn it."""

    def __init__(self, conninfo: str, patience_seconds: int) -> None:
        self._conninfo, self._patience_seconds = conninfo, patience_seconds
        self._asking = threading.Lock()
        self._is_silent, self._asked_at = False, -math.inf

    def ensure_answering(self) -> None:
        with self._asking:
            if time.monotonic() - self._asked_at > LATE_SECONDS:
                self._ask()
            if self._is_silent:
                raise NoAnswer

    @contextmanager
    def connecting(self) -> Iterator[None]:
        """While the server is silent, one thread at a time waits for it and the others fail at once."""
        if self._is_silent and self._asking.acquire(blocking=False):
            try:
                self._ask()
            finally:
                self._asking.release()
        if self._is_silent:
            raise NoAnswer
        try:
            yield
        except ConnectionTimeout:
            self._is_silent = True
            raise

    def _ask(self) -> None:
        try:
            with closing(Connection.connect(self._conninfo, autocommit=True)) as connection:
                connection.answer_seconds = self._patience_seconds
                connection.execute("SELECT 1")  # A pooler lets clients in without asking the server.
        except psycopg.OperationalError as error:
            # A refusal, such as "too many connections", is an answer.
            self._is_silent = isinstance(error, ConnectionTimeout | NoAnswer)
        else:
            self._is_silent = False
        self._asked_at = time.monotonic()


_NOT_FOR_LIBPQ = ("context", "cursor_factory", "prepare_threshold")
_find_server = cache(Server)
