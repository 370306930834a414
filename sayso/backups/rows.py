"""A table's rows as plain JSON values, the same from either database.

Text passes through as it is stored and no model's code runs, so hashed bytes and timestamps cannot change.
"""

from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.state import ProjectState
from django.db.models import Model, TextField
from django.db.models.functions import Cast

from core.db.compression import CompressedField, compress

BATCH_SIZE = 500
TEXT = ("TextField", "CharField", "JSONField")

Row = list[Any]
Table = type[Model]


def tables_in(state: ProjectState) -> list[Table]:
    models = state.apps.get_models(include_auto_created=True)
    return [model for model in models if model._meta.managed and not model._meta.proxy]


def columns_of(table: Table) -> list[str]:
    return [field.column for field in _fields(table)]


def read_rows(table: Table, database: BaseDatabaseWrapper) -> Iterator[Row]:
    selected = [
        Cast(field.attname, TextField()) if field.get_internal_type() in TEXT else field.attname
        for field in _fields(table)
    ]
    rows = table._base_manager.using(database.alias).order_by("pk").values_list(*selected)
    for row in rows.iterator(BATCH_SIZE):
        yield [_plain(value) for value in row]


def write_rows(table: Table, rows: Iterable[Row], database: BaseDatabaseWrapper) -> None:
    quote, loaders = database.ops.quote_name, [_loader(field, database) for field in _fields(table)]
    name, columns = quote(table._meta.db_table), ", ".join(map(quote, columns_of(table)))
    insert = f"INSERT INTO {name} ({columns}) VALUES ({', '.join(['%s'] * len(loaders))})"
    loaded = (
        [None if value is None else load(value) for load, value in zip(loaders, row, strict=True)]
        for row in rows
    )
    with database.cursor() as cursor:
        if table._base_manager.using(database.alias).exists():  # Rows that a migration made.
            cursor.execute(f"DELETE FROM {name}")
        while batch := list(islice(loaded, BATCH_SIZE)):
            cursor.executemany(insert, batch)


def _fields(table: Table) -> list[Any]:
    fields: Any = table._meta.local_concrete_fields
    return sorted((field for field in fields if not field.generated), key=lambda field: field.column)


def _plain(value: object) -> object:
    if isinstance(value, bytes | memoryview):
        return b64encode(value).decode()
    return value if isinstance(value, str | int | float | None) else str(value)


def _loader(field: Any, database: BaseDatabaseWrapper) -> Callable[[Any], Any]:
    if isinstance(field, CompressedField):
        return lambda value: compress(str(value), database)
    if field.get_internal_type() in TEXT:
        return str
    if field.get_internal_type() == "BinaryField":
        return b64decode
    return lambda value: field.get_db_prep_save(field.to_python(value), database)
