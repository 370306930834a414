"""Nothing here relies on a session's state, since a pooler may give each transaction another session."""

import math
import re
import select
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from itertools import count
from typing import Any

from django.db.backends.postgresql import base
from psycopg import RawCursor
from psycopg.pq import TransactionStatus

from core.db import deadlines
from core.db.postgresql.connection import Connection

KEPT_CURSORS = 100  # As many as psycopg keeps prepared.
LOCK_POLL_SECONDS = 0.1

BEGIN = (
    f"BEGIN; SET LOCAL statement_timeout = '{deadlines.LOCK_SECONDS}s';"
    f" SET LOCAL idle_in_transaction_session_timeout = '{deadlines.IDLE_SECONDS}s';"
    # A process that freezes while it is being sent a large row leaves its session neither idle nor running.
    f" SET LOCAL tcp_user_timeout = '{deadlines.IDLE_SECONDS}s'"
)
BEGIN_WITHOUT_DEADLINES = (
    "BEGIN; SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0"
)

ServerSideCursor: Any = base.ServerSideCursor  # Its stub leaves out what it inherits from psycopg.

_cursor_numbers = count()


class CursorWithOwnConnection(ServerSideCursor):  # type: ignore[misc]
    def close(self) -> None:
        with self.connection:
            super().close()


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Connection:
        return Connection.open(conn_params)

    def init_connection_state(self) -> None:
        super().init_connection_state()
        # A pooler makes up the process id that it announces.
        [(process,)] = self.connection.execute("SELECT pg_backend_pid()")
        self._is_direct = process == self.connection.info.backend_pid
        # Only the cursors below prepare statements. The ORM's put their values into the text.
        self.connection.prepare_threshold = 2 if self._is_direct else None
        self._kept_cursor = lru_cache(KEPT_CURSORS)(self._open_cursor)

    def is_usable(self) -> bool:
        """Every request asks this. An idle connection that the server has ended has something to read."""
        if self.connection and self.connection.pgconn.transaction_status == TransactionStatus.IDLE:
            if self._is_direct and self._is_read_only():
                return False  # A new session may be able to write, or may reach the new primary.
            socket = select.poll()
            socket.register(self.connection.fileno(), select.POLLIN)
            if not socket.poll(0):
                return True
        return super().is_usable()

    def run_prepared(self, sql: str, values: Sequence[Any]) -> list[tuple[Any, ...]]:
        """Each statement keeps its cursor too, which remembers how to convert the values."""
        self.close_if_health_check_failed()
        if self.connection is None:
            self.ensure_connection()
        cursor, numbered = self._kept_cursor(sql)
        usual, self.connection.answer_seconds = self.connection.answer_seconds, deadlines.ANSWER_SECONDS
        try:
            (self.make_debug_cursor if self.queries_logged else self.make_cursor)(cursor).execute(
                numbered, values
            )
        finally:
            self.connection.answer_seconds = usual
        return list(cursor.fetchall()) if cursor.rownumber is not None else []

    def chunked_cursor(self) -> Any:
        """What `iterator()` reads from. A cursor lasts only as long as its transaction, so it may need its own."""
        name = f"rows_{next(_cursor_numbers)}"
        if self.in_atomic_block:
            return self.make_cursor(ServerSideCursor(self.connection, name, scrollable=False))
        connection = self._connect_again()
        with self.wrap_database_errors:
            connection.execute(BEGIN_WITHOUT_DEADLINES)
        return self.make_cursor(CursorWithOwnConnection(connection, name, scrollable=False))

    @contextmanager
    def advisory_lock(self, key: int) -> Iterator[None]:
        """Held by a transaction on a second connection. Those who wait take up none of a pooler's sessions."""
        with self.wrap_database_errors, closing(self._connect_again()) as holder:
            while True:
                holder.execute(BEGIN_WITHOUT_DEADLINES)
                if holder.execute("SELECT pg_try_advisory_xact_lock(%s)", [key]).fetchone() == (True,):
                    break
                holder.rollback()
                time.sleep(LOCK_POLL_SECONDS)
            yield
            holder.rollback()

    def _start_transaction_under_autocommit(self) -> None:
        """Django's hook for beginning a transaction by hand. The deadlines go in the same round trip."""
        self.connection.answer_seconds = deadlines.ANSWER_SECONDS
        with self.wrap_database_errors:
            self.connection.execute(BEGIN_WITHOUT_DEADLINES if deadlines.are_lifted.get() else BEGIN)

    def _set_autocommit(self, autocommit: bool) -> None:
        self.connection.answer_seconds = deadlines.QUERY_SECONDS
        super()._set_autocommit(autocommit)  # type: ignore[misc]

    def _connect_again(self) -> Connection:
        with self.wrap_database_errors:
            connection = self.get_new_connection(self.get_connection_params())
            connection.autocommit, connection.answer_seconds = True, math.inf
            self._configure_connection(connection)  # type: ignore[attr-defined]
        return connection

    def _is_read_only(self) -> bool:
        reported = self.connection.pgconn.parameter_status
        return b"on" in (reported(b"default_transaction_read_only"), reported(b"in_hot_standby"))

    def _open_cursor(self, sql: str) -> tuple[Any, str]:
        numbers = count(1)
        with self.wrap_database_errors:
            return RawCursor(self.connection), re.sub("%s", lambda _: f"${next(numbers)}", sql)
