"""Runs the SQL that `rows` writes. PostgreSQL gets it as prepared statements, which Django never uses."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple


class Statement(NamedTuple):
    sql: str
    values: Sequence[object]


def run(db: Any, sql: str, values: Sequence[object]) -> list[tuple[Any, ...]]:
    prepared = db.vendor == "postgresql"
    with _open_preparing_cursor(db) if prepared else db.cursor() as cursor:
        cursor.execute(_number_placeholders(sql) if prepared else sql, values)
        return list(cursor.fetchall()) if sql.startswith("SELECT") else []


def run_together(db: Any, statements: Sequence[Statement]) -> None:
    """Writes that do not depend on each other. On PostgreSQL they share one round trip."""
    if db.vendor == "postgresql" and len(statements) > 1:
        *others, last = (statement.sql for statement in statements)
        sql = f"WITH {', '.join(f'write{index} AS ({each})' for index, each in enumerate(others))} {last}"
        statements = [Statement(sql, [value for statement in statements for value in statement.values])]
    for statement in statements:
        run(db, *statement)


def _open_preparing_cursor(db: Any) -> Any:
    from psycopg import RawCursor

    db.close_if_health_check_failed()
    if db.connection is None:
        db.ensure_connection()
    with db.wrap_database_errors:
        cursor = RawCursor(db.connection)
    return db.make_debug_cursor(cursor) if db.queries_logged else db.make_cursor(cursor)


@lru_cache(maxsize=256)
def _number_placeholders(sql: str) -> str:
    numbers = count(1)
    return re.sub("%s", lambda _: f"${next(numbers)}", sql)
