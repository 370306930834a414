"""Columns whose long texts are compressed on SQLite, as PostgreSQL does by itself.

Such a text is stored as a zlib blob. Whatever reads the column through a model gets the text, in Python and in
SQL. Plain SQL must name the column through `expand_in_sql`.
"""

import zlib
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from django.db import models
from django.db.backends.signals import connection_created
from django.db.models.expressions import Col

SHORTEST_COMPRESSED = 2000

if TYPE_CHECKING:
    Field = models.Field[Any, Any]
    TextField = models.TextField[Any, Any]
else:
    Field = models.Field
    TextField = models.TextField


class CompressedField(Field):
    """To be mixed into a field that is stored as text."""

    def get_db_prep_save(self, value: Any, connection: Any) -> Any:
        return compress(super().get_db_prep_save(value, connection), connection)

    def get_db_converters(self, connection: Any) -> list[Any]:
        return [expand, *super().get_db_converters(connection)]

    def get_col(self, alias: str, output_field: Any = None) -> Col:
        return _ExpandedCol(alias, self, output_field)


class CompressedTextField(CompressedField, TextField):
    pass


class _ExpandedCol(Col):
    def as_sqlite(self, compiler: Any, connection: Any) -> Any:
        column, parameters = self.as_sql(compiler, connection)
        return expand_in_sql(column), parameters


def compress(value: Any, connection: Any) -> Any:
    if connection.vendor == "sqlite" and isinstance(value, str) and len(value) >= SHORTEST_COMPRESSED:
        return zlib.compress(value.encode())
    return value


def expand(value: str | bytes | None, *_: object) -> str | None:
    if not isinstance(value, bytes):
        return value
    with suppress(zlib.error):  # A damaged one is read as it is, and verification reports it as altered.
        value = zlib.decompress(value)
    return value.decode(errors="replace")


def expand_in_sql(column: str) -> str:
    """For SQLite."""
    return f"(CASE typeof({column}) WHEN 'blob' THEN expand({column}) ELSE {column} END)"


def register() -> None:
    connection_created.connect(_add_expand)


def _add_expand(connection: Any, **_: object) -> None:
    if connection.vendor == "sqlite":
        connection.connection.create_function("expand", 1, expand, deterministic=True)
