"""Reads and writes whole rows in plain SQL, for the queries that every call makes.

The ORM spends several times longer building such a query than the database does answering it. Everything
else should use the ORM. Conditions are constants in the code; values always go in as parameters.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from enum import Enum
from functools import cache
from typing import Any, LiteralString, NamedTuple, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import Model
from django.db.models.base import ModelState

Row = TypeVar("Row", bound=Model)
Keys = tuple[str, ...]
Values = Mapping[str, object]
Statement = tuple[str, list[Any]]

ROWS_PER_INSERT = 500
_TAKEN_AS_IS: dict[type, type] = {
    models.TextField: str,
    models.BooleanField: bool,
    models.BinaryField: bytes,
    models.BigIntegerField: int,
    models.PositiveIntegerField: int,
}


class Lock(Enum):
    WAIT = " FOR NO KEY UPDATE"
    SKIP_TAKEN = " FOR NO KEY UPDATE SKIP LOCKED"


def select(
    model: type[Row], condition: LiteralString, *values: object, lock: Lock | None = None, related: Keys = ()
) -> list[Row]:
    """`condition` is what follows WHERE, with any ordering and limit.

    `related` names foreign keys whose rows come along in the same query, without being locked. The order is then lost.
    """
    db = connections[DEFAULT_DB_ALIAS]
    table = _describe(model, db.vendor)
    sql = table.select(condition, db, lock=lock)
    joins, joined = _describe_joins(model, related, db.vendor)
    selected = []
    for found in _query(db, f"SELECT * FROM ({sql}) AS found {joins}" if joins else sql, values):
        selected.append(row := table.build(found, db))
        for key, other, start in joined:
            if found[start] is not None:
                key.set_cached_value(row, other.build(found[start:], db))
    return selected


def first(
    model: type[Row], condition: LiteralString, *values: object, lock: Lock | None = None, related: Keys = ()
) -> Row | None:
    return next(iter(select(model, f"{condition} LIMIT 1", *values, lock=lock, related=related)), None)


def find(model: type[Row], id: object) -> Row | None:
    return first(model, "id = %s", model._meta.pk.to_python(id))


def get(model: type[Row], id: int) -> Row:
    """The row that a foreign key points to, which therefore exists."""
    row = first(model, "id = %s", id)
    assert row is not None
    return row


def query(sql: str, *values: object) -> list[tuple[Any, ...]]:
    return _query(connections[DEFAULT_DB_ALIAS], sql, values)


def placeholders(values: Sequence[object]) -> LiteralString:
    """For an IN list, which must not be empty."""
    return ", ".join(["%s"] * len(values))


def insert(row: Model) -> None:
    """An id that the database makes up is not read back."""
    db: Any = connections[DEFAULT_DB_ALIAS]
    db.run_prepared(*_insert(db, type(row), [vars(row)]))
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def update(row: Model, names: Iterable[str], *, adding: Mapping[type[Model], Sequence[Values]] = {}) -> None:
    """`adding` holds new rows for other tables, which go in the same round trip."""
    db: Any = connections[DEFAULT_DB_ALIAS]
    together = []
    for model, new in adding.items():
        batches = (new[start : start + ROWS_PER_INSERT] for start in range(0, len(new), ROWS_PER_INSERT))
        *earlier, last = (_insert(db, model, batch) for batch in batches)
        for statement in earlier:
            db.run_prepared(*statement)
        together.append(last)
    _run_together(db, [*together, _update(db, row, names)])


class _Table(NamedTuple):
    model: Any
    name: str
    fields: list[str]
    columns: str
    converters: list[tuple[int, Callable[..., Any], Any]]
    inserted: list[Any]
    insert: str

    def select(self, condition: str, db: Any, *, lock: Lock | None) -> str:
        if lock and not db.in_atomic_block:
            raise RuntimeError("A lock needs a transaction.")
        # On SQLite the transaction already holds the only write lock.
        suffix = lock.value if lock and db.vendor == "postgresql" else ""
        return f"SELECT {self.columns} FROM {self.name} WHERE {condition}{suffix}"

    def build(self, values: Sequence[object], db: Any) -> Any:
        own = list(values[: len(self.fields)])
        for index, convert, column in self.converters:
            own[index] = convert(own[index], column, db)
        # As unpickling makes one. `from_db` sets each field through its descriptor, and sends two signals.
        row, state = self.model.__new__(self.model), ModelState()
        state.adding, state.db = False, DEFAULT_DB_ALIAS
        vars(row).update(zip(self.fields, own, strict=True), _state=state)
        return row


@cache
def _describe(model: type[Model], vendor: str) -> _Table:
    db, meta = connections[DEFAULT_DB_ALIAS], model._meta
    columns: list[Any] = [field.get_col(meta.db_table) for field in meta.concrete_fields]
    inserted = [field for field in meta.concrete_fields if field is not meta.auto_field]
    return _Table(
        model,
        name=f'"{meta.db_table}"',
        fields=[field.attname for field in meta.concrete_fields],
        columns=_list_columns(meta.concrete_fields),
        converters=[
            (index, convert, column)
            for index, column in enumerate(columns)
            for convert in (*db.ops.get_db_converters(column), *column.get_db_converters(db))
        ],
        inserted=inserted,
        insert=f'INSERT INTO "{meta.db_table}" ({_list_columns(inserted)}) VALUES ',
    )


@cache
def _describe_joins(
    model: type[Model], related: Keys, vendor: str
) -> tuple[str, list[tuple[Any, _Table, int]]]:
    """The SQL, and for each key its table and the column at which that starts."""
    joins, joined, start = [], [], len(model._meta.concrete_fields)
    for name in related:
        key: Any = model._meta.get_field(name)
        other = _describe(key.related_model, vendor)
        joins.append(
            f'LEFT JOIN (SELECT {other.columns} FROM {other.name}) AS "{name}" ON "{name}".id = found.{key.column}'
        )
        joined.append((key, other, start))
        start += len(other.fields)
    return " ".join(joins), joined


def _list_columns(fields: Iterable[Any]) -> str:
    return ", ".join(f'"{field.column}"' for field in fields)


def _query(db: Any, sql: str, values: Sequence[object]) -> list[tuple[Any, ...]]:
    return list(db.run_prepared(sql, [_adapt(value, db) for value in values]))


def _run_together(db: Any, writes: list[Statement]) -> None:
    if db.vendor == "postgresql" and len(writes) > 1:
        *others, last = (sql for sql, _ in writes)
        named = ", ".join(f"write{index} AS ({sql})" for index, sql in enumerate(others))
        writes = [(f"WITH {named} {last}", [value for _, values in writes for value in values])]
    for sql, values in writes:
        db.run_prepared(sql, values)


def _insert(db: Any, model: type[Model], rows: Sequence[Values]) -> Statement:
    table = _describe(model, db.vendor)
    sql = table.insert + ", ".join([f"({placeholders(table.inserted)})"] * len(rows))
    return sql, [value for row in rows for value in _prepare(row, table.inserted, db)]


def _update(db: Any, row: Model, names: Iterable[str]) -> Statement:
    meta = row._meta
    fields: list[Any] = [meta.get_field(name) for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    sql = f'UPDATE "{meta.db_table}" SET {changes} WHERE id = %s'
    return sql, _prepare(vars(row), [*fields, meta.pk], db)


def _prepare(row: Values, fields: Iterable[Any], db: Any) -> list[Any]:
    return [
        value
        if (value := row[field.attname]) is None or type(value) is _TAKEN_AS_IS.get(type(field))
        else field.get_db_prep_save(value, db)
        for field in fields
    ]


def _adapt(value: object, db: Any) -> Any:
    if isinstance(value, datetime):
        return db.ops.adapt_datetimefield_value(value)
    return value.hex if isinstance(value, UUID) else value
