from collections.abc import Sequence
from typing import Any

from django.db.backends.sqlite3 import base


class PlainCursor(base.SQLiteCursorWrapper):
    def convert_query(self, query: str, *, param_names: Sequence[str] | None = None) -> str:
        """Django's own allows for a percent sign in the text, which takes longer than the query does."""
        return query.replace("%s", "?")


class DatabaseWrapper(base.DatabaseWrapper):
    cache_kib = 512
    """Each of some twenty threads has a cache, which any other's write makes useless."""

    def init_connection_state(self) -> None:
        super().init_connection_state()
        self.connection.execute(f"PRAGMA cache_size = -{self.cache_kib}")

    def run_prepared(self, sql: str, values: Sequence[Any]) -> list[tuple[Any, ...]]:
        """The driver keeps recent statements prepared."""
        if self.connection is None:
            self.ensure_connection()
        cursor = self.connection.cursor(PlainCursor)
        (self.make_debug_cursor if self.queries_logged else self.make_cursor)(cursor).execute(sql, values)
        with self.wrap_database_errors:
            return list(cursor.fetchall())
