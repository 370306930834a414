"""Reads and writes whole rows in plain SQL, for the queries that every call makes.

The ORM spends several times longer building such a query than the database does answering it. Everything
else should use the ORM. Conditions are constants in the code; values always go in as parameters.
"""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import cache
from typing import Any, LiteralString, NamedTuple, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import BooleanField, Field, Model, TextField

Row = TypeVar("Row", bound=Model)

ROWS_PER_INSERT = 500
_TAKEN_AS_IS: dict[type, type] = {TextField: str, BooleanField: bool}


def select(model: type[Row], condition: LiteralString, *values: object, lock: bool = False) -> list[Row]:
    """`condition` is what follows WHERE, with any ordering and limit."""
    db = connections[DEFAULT_DB_ALIAS]
    table = _describe(model, db.vendor)
    # On SQLite the transaction already holds the only write lock.
    suffix = " FOR NO KEY UPDATE" if lock and db.vendor == "postgresql" else ""
    if lock and not db.in_atomic_block:
        raise RuntimeError("A lock needs a transaction.")
    found = []
    for row in map(list, query(f"{table.select} WHERE {condition}{suffix}", *values)):
        for index, convert, column in table.converters:
            row[index] = convert(row[index], column, db)
        found.append(model.from_db(DEFAULT_DB_ALIAS, table.names, row))
    return found


def first(model: type[Row], condition: LiteralString, *values: object, lock: bool = False) -> Row | None:
    return next(iter(select(model, f"{condition} LIMIT 1", *values, lock=lock)), None)


def find(model: type[Row], id: object) -> Row | None:
    return first(model, "id = %s", model._meta.pk.to_python(id))


def get(model: type[Row], id: object, *, lock: bool = False) -> Row:
    """The row that a foreign key points to, which therefore exists."""
    [row] = select(model, "id = %s", id, lock=lock)
    return row


def query(sql: str, *values: object) -> list[tuple[Any, ...]]:
    db = connections[DEFAULT_DB_ALIAS]
    with db.cursor() as cursor:
        cursor.execute(sql, [_adapt(value, db) for value in values])
        return list(cursor.fetchall())


def placeholders(values: Sequence[object]) -> LiteralString:
    """For an IN list, which must not be empty."""
    return ", ".join(["%s"] * len(values))


def insert(*rows: Model) -> None:
    """Rows of one model. An id that the database makes up is not read back."""
    db, meta = connections[DEFAULT_DB_ALIAS], rows[0]._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    start = f'INSERT INTO "{meta.db_table}" ({_list_columns(fields)}) VALUES '
    with db.cursor() as cursor:
        for index in range(0, len(rows), ROWS_PER_INSERT):
            batch = rows[index : index + ROWS_PER_INSERT]
            values = [value for row in batch for value in _prepare(row, fields, db)]
            cursor.execute(start + ", ".join([f"({placeholders(fields)})"] * len(batch)), values)
    for row in rows:
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def update(row: Model, names: Iterable[str]) -> None:
    db, meta = connections[DEFAULT_DB_ALIAS], row._meta
    fields: list[Any] = [meta.get_field(name) for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    with db.cursor() as cursor:
        cursor.execute(
            f'UPDATE "{meta.db_table}" SET {changes} WHERE id = %s', _prepare(row, [*fields, meta.pk], db)
        )


class _Table(NamedTuple):
    select: str
    names: list[str]
    converters: list[tuple[int, Callable[..., Any], Any]]


@cache
def _describe(model: type[Model], vendor: str) -> _Table:
    db, meta = connections[DEFAULT_DB_ALIAS], model._meta
    columns: list[Any] = [field.get_col(meta.db_table) for field in meta.concrete_fields]
    return _Table(
        f'SELECT {_list_columns(meta.concrete_fields)} FROM "{meta.db_table}"',
        [field.attname for field in meta.concrete_fields],
        [
            (index, convert, column)
            for index, column in enumerate(columns)
            for convert in (*db.ops.get_db_converters(column), *column.get_db_converters(db))
        ],
    )


def _list_columns(fields: Iterable["Field[Any, Any]"]) -> str:
    return ", ".join(f'"{field.column}"' for field in fields)


def _prepare(row: Model, fields: Iterable["Field[Any, Any]"], db: Any) -> list[Any]:
    values = ((field, getattr(row, field.attname)) for field in fields)
    return [
        value if type(value) is _TAKEN_AS_IS.get(type(field)) else field.get_db_prep_save(value, db)
        for field, value in values
    ]


def _adapt(value: object, db: Any) -> Any:
    if isinstance(value, datetime):
        return db.ops.adapt_datetimefield_value(value)
    return value.hex if isinstance(value, UUID) else value
