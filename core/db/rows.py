"""Reads and writes whole rows in plain SQL, for the queries that every call makes.

The ORM spends several times longer building such a query than the database does answering it. Everything
else should use the ORM. Conditions are constants in the code; values always go in as parameters.

Jobs that run in lockstep share each statement: see `statements`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum
from functools import cache, lru_cache
from typing import Any, LiteralString, NamedTuple, TypeVar

from django.db import DEFAULT_DB_ALIAS, models
from django.db.models import Model
from django.db.models.base import ModelState

from core.db import lockstep, statements
from core.db.statements import placeholders, query

__all__ = ["placeholders", "query"]

Row = TypeVar("Row", bound=Model)
Keys = tuple[str, ...]
Values = Mapping[str, object]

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
    db = lockstep.get_database()
    if lock and not db.in_atomic_block:
        raise RuntimeError("A lock needs a transaction.")
    sql, table, joined = _describe_select(model, condition, lock, related, db.vendor)
    selected = []
    for found in query(sql, *values):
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


def insert(row: Model) -> None:
    """An id that the database makes up is not read back."""
    statements.write([_insert(type(row), [vars(row)])])
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def update(row: Model, names: Iterable[str], *, adding: Mapping[type[Model], Sequence[Values]] = {}) -> None:
    """`adding` holds new rows for other tables, which go in the same round trip."""
    db = lockstep.get_database()
    form, fields = _describe_update(type(row), tuple(names), db.vendor)
    change = statements.Write(form, [_prepare(vars(row), fields, db)])
    statements.write([*(_insert(model, new) for model, new in adding.items()), change])


_Saved = list[tuple[str, type | None, Callable[[Any, Any], Any]]]
"""For each column: its attribute, the type that needs no conversion, and how to convert any other."""


class _Table(NamedTuple):
    model: Any
    name: str
    fields: list[str]
    columns: str
    converters: list[tuple[int, Callable[..., Any], Any]]
    insert: statements.Insert
    inserted: _Saved

    def build(self, values: Sequence[object], db: Any) -> Any:
        own = list(values[: len(self.fields)])
        for index, convert, column in self.converters:
            if own[index] is not None:
                own[index] = convert(own[index], column, db)
        # As unpickling makes one. `from_db` sets each field through its descriptor, and sends two signals.
        row, state = self.model.__new__(self.model), ModelState()
        state.adding, state.db = False, DEFAULT_DB_ALIAS
        vars(row).update(zip(self.fields, own, strict=True), _state=state)
        return row


@cache
def _describe(model: type[Model], vendor: str) -> _Table:
    db, meta = lockstep.get_database(), model._meta
    columns: list[Any] = [field.get_col(meta.db_table) for field in meta.concrete_fields]
    inserted: list[Any] = [field for field in meta.concrete_fields if field is not meta.auto_field]
    return _Table(
        model,
        name=meta.db_table,
        fields=[field.attname for field in meta.concrete_fields],
        columns=", ".join(f'"{field.column}"' for field in meta.concrete_fields),
        converters=[
            (index, convert, column)
            for index, column in enumerate(columns)
            for convert in (*db.ops.get_db_converters(column), *column.get_db_converters(db))
        ],
        insert=statements.Insert(meta.db_table, tuple(field.column for field in inserted)),
        inserted=_describe_saved(inserted),
    )


@lru_cache(maxsize=1024)
def _describe_select(
    model: type[Model], condition: str, lock: Lock | None, related: Keys, vendor: str
) -> tuple[str, _Table, list[tuple[Any, _Table, int]]]:
    """The SQL, the model's table, and for each key its table and the column at which that starts."""
    table = _describe(model, vendor)
    # On SQLite the transaction already holds the only write lock.
    suffix = lock.value if lock and vendor == "postgresql" else ""
    sql = f'SELECT {table.columns} FROM "{table.name}" WHERE {condition}{suffix}'
    joins, joined, start = [], [], len(table.fields)
    for name in related:
        key: Any = model._meta.get_field(name)
        other = _describe(key.related_model, vendor)
        joins.append(
            f'LEFT JOIN (SELECT {other.columns} FROM "{other.name}") AS "{name}" ON "{name}".id = found.{key.column}'
        )
        joined.append((key, other, start))
        start += len(other.fields)
    return f"SELECT * FROM ({sql}) AS found {' '.join(joins)}" if joins else sql, table, joined


@cache
def _describe_update(model: type[Model], names: Keys, vendor: str) -> tuple[statements.Update, _Saved]:
    db, meta = lockstep.get_database(), model._meta
    fields: list[Any] = [*map(meta.get_field, names), meta.pk]
    columns = tuple(field.column for field in fields[:-1])
    types = tuple(
        field.cast_db_type(db).partition("(")[0] for field in fields
    )  # A cast to a length would cut.
    return statements.Update(meta.db_table, columns, types), _describe_saved(fields)


def _describe_saved(fields: Iterable[Any]) -> _Saved:
    return [
        (
            field.attname,
            _TAKEN_AS_IS.get(type(field)),
            statements.adapt if isinstance(field, models.DateTimeField) else field.get_db_prep_save,
        )
        for field in fields
    ]


def _insert(model: type[Model], rows: Sequence[Values]) -> statements.Write:
    db = lockstep.get_database()
    table = _describe(model, db.vendor)
    return statements.Write(table.insert, [_prepare(row, table.inserted, db) for row in rows])


def _prepare(row: Values, fields: _Saved, db: Any) -> list[Any]:
    return [
        value if (value := row[name]) is None or type(value) is as_is else convert(value, db)
        for name, as_is, convert in fields
    ]
