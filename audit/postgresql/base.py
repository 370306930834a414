import re
import select
from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import Any

from django.db.backends.postgresql import base
from psycopg import RawCursor
from psycopg.pq import TransactionStatus

KEPT_CURSORS = 64


class DatabaseWrapper(base.DatabaseWrapper):
    def init_connection_state(self) -> None:
        super().init_connection_state()
        # Only the cursors below prepare statements. The ORM's put their values into the text.
        self.connection.prepare_threshold = 2
        self._kept_cursor = lru_cache(KEPT_CURSORS)(self._open_cursor)

    def is_usable(self) -> bool:
        """Every request asks this. An idle connection that the server has ended has something to read."""
        if self.connection and self.connection.pgconn.transaction_status == TransactionStatus.IDLE:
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
        (self.make_debug_cursor if self.queries_logged else self.make_cursor)(cursor).execute(
            numbered, values
        )
        return list(cursor.fetchall()) if sql.startswith("SELECT") else []

    def _open_cursor(self, sql: str) -> tuple[Any, str]:
        numbers = count(1)
        with self.wrap_database_errors:
            return RawCursor(self.connection), re.sub("%s", lambda _: f"${next(numbers)}", sql)
