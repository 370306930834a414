"""Runs plain SQL. Of jobs in lockstep, those that ask alike are served by one statement."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, LiteralString, NamedTuple
from uuid import UUID

from core.db import lockstep

ROWS_PER_STATEMENT = 500

Found = list[tuple[Any, ...]]
Statement = tuple[str, list[Any]]


class Insert(NamedTuple):
    table: str
    columns: tuple[str, ...]

    def spell(self, rows: int) -> str:
        values = ", ".join([f"({placeholders(self.columns)})"] * rows)
        return f'INSERT INTO "{self.table}" ({_quote(self.columns)}) VALUES {values}'


class Update(NamedTuple):
    """Each row holds the columns' values, and then its id."""

    table: str
    columns: tuple[str, ...]
    types: tuple[str, ...]

    def spell(self, rows: int) -> str:
        """Several rows are for PostgreSQL alone."""
        if rows == 1:
            changes = ", ".join(f'"{column}" = %s' for column in self.columns)
            return f'UPDATE "{self.table}" SET {changes} WHERE id = %s'
        changes = ", ".join(f'"{column}" = given."{column}"' for column in self.columns)
        values = ", ".join([f"({', '.join(f'%s::{type}' for type in self.types)})"] * rows)
        return (
            f'UPDATE "{self.table}" AS stored SET {changes} '
            f"FROM (VALUES {values}) AS given ({_quote(self.columns)}, id) WHERE stored.id = given.id"
        )


class Write(NamedTuple):
    form: Insert | Update
    rows: list[list[Any]]


def placeholders(values: Sequence[object]) -> LiteralString:
    """For an IN list, which must not be empty."""
    return ", ".join(["%s"] * len(values))


def adapt(value: object, db: Any) -> object:
    """An id or an aware time as Django stores it, without the checks that take it ten times as long."""
    if db.vendor == "sqlite":
        if isinstance(value, datetime):
            return str(value.astimezone(UTC).replace(tzinfo=None))
        if isinstance(value, UUID):
            return value.hex
    return value


def query(sql: str, *values: object) -> Found:
    """In lockstep it must be a SELECT that takes no lock, and each value must have its column's type."""
    db = lockstep.get_database()
    return lockstep.together(_query_all, (sql, tuple([adapt(value, db) for value in values])), kind=sql)


def write(writes: list[Write]) -> None:
    lockstep.together(_write_all, writes, kind=writes[-1].form)


def _query_all(queries: list[tuple[str, tuple[Any, ...]]]) -> list[Found]:
    db, sql = lockstep.get_database(), queries[0][0]
    distinct = list(dict.fromkeys(values for _, values in queries))
    if len(distinct) == 1:
        answers = {distinct[0]: db.run_prepared(sql, distinct[0])}
    else:
        answers = dict(zip(distinct, _query_many(db, sql, distinct), strict=True))
    return [list(answers[values]) for _, values in queries]


def _query_many(db: Any, sql: str, each_ones: list[tuple[Any, ...]]) -> list[Found]:
    # Filled up to a power of two, so that there are few statements to prepare.
    size = 1 << (len(each_ones) - 1).bit_length()
    filled = each_ones + each_ones[:1] * (size - len(each_ones))
    parts: list[Found] = [[] for _ in filled]
    for row in db.run_prepared(
        _spell_many(sql, size, db.vendor), [value for values in filled for value in values]
    ):
        parts[row[0]].append(row[1:])
    # SQL does not promise to keep the order of a subquery's rows.
    return [
        db.run_prepared(sql, values) if len(part) > 1 and "ORDER BY" in sql else part
        for values, part in zip(each_ones, parts, strict=False)
    ]


@lru_cache(maxsize=256)
def _spell_many(sql: str, size: int, vendor: str) -> str:
    """The query for `size` sets of values. Each row that it finds begins with the number of its set."""
    if vendor == "sqlite":
        return " UNION ALL ".join(f"SELECT {number}, * FROM ({sql}) AS part" for number in range(size))
    # PostgreSQL would plan each part of a union. OFFSET keeps it from making a join that reads a whole table.
    columns = tuple(f"given.column{number + 2}" for number in range(sql.count("%s")))
    given = ", ".join(f"({number}, {placeholders(columns)})" for number in range(size))
    part = f"SELECT * FROM ({sql % columns}) AS alone OFFSET 0"
    return f"SELECT given.column1, part.* FROM (VALUES {given}) AS given, LATERAL ({part}) AS part"


def _write_all(each_ones: list[list[Write]]) -> list[None]:
    db, by_form = lockstep.get_database(), defaultdict[Insert | Update, list[list[Any]]](list)
    for writes in each_ones:
        for form, rows in writes:
            by_form[form] += rows
    together = []
    for form, rows in by_form.items():
        size = 1 if isinstance(form, Update) and db.vendor == "sqlite" else ROWS_PER_STATEMENT
        *earlier, last = (_fill_in(form, rows[start : start + size]) for start in range(0, len(rows), size))
        for statement in earlier:
            db.run_prepared(*statement)
        together.append(last)
    for statement in [_join(together)] if db.vendor == "postgresql" else together:
        db.run_prepared(*statement)
    return [None] * len(each_ones)


def _fill_in(form: Insert | Update, rows: list[list[Any]]) -> Statement:
    return _spell(form, len(rows)), [value for row in rows for value in row]


@lru_cache(maxsize=256)
def _spell(form: Insert | Update, rows: int) -> str:
    return form.spell(rows)


def _join(writes: list[Statement]) -> Statement:
    """For one round trip."""
    *others, last = (sql for sql, _ in writes)
    named = ", ".join(f"write{index} AS ({sql})" for index, sql in enumerate(others))
    return f"WITH {named} {last}" if others else last, [value for _, values in writes for value in values]


def _quote(columns: Sequence[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)
