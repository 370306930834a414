"""A row's columns as JSON values, in which form they are logged and compared with the log."""

from datetime import datetime
from enum import Enum
from functools import cache
from typing import Any
from uuid import UUID

from django.db.models import Model

from audit.entries import format_time
from core import jsontext

STORED = "stored"
"""The key, in a payload, of values that the change put in a table and that the entry states nowhere else."""

EXEMPT_COLUMNS: dict[str, dict[str, str]] = {}
"""By model, the columns that are not compared, each with its reason. Apps add theirs."""


class Unlogged(Enum):
    """Stands for a value that the log does not hold, as in entries written by release 0.1.0."""

    ANYTHING = "anything"
    NOT_NULL = "not null"


class Columns(dict[str, Any]):
    """Compared name by name, as are the members of a list of these. Any other value is compared whole."""


def read_columns(row: Model, *names: str) -> Columns:
    return Columns({name: _to_json(row.serializable_value(name)) for name in names})


def describe_row(row: Model, **as_logged: Any) -> Columns:
    """Every column that is not exempt. `as_logged` gives those that the log holds in another form."""
    names = _list_compared(type(row))
    described = read_columns(row, *(name for name in names if name not in as_logged))
    described.update(as_logged)
    return described


@cache
def _list_compared(model: type[Model]) -> list[str]:
    exempt = EXEMPT_COLUMNS.get(model._meta.label, {})
    fields = (*model._meta.concrete_fields, *model._meta.many_to_many)
    return [field.name for field in fields if field.name not in exempt]


def find_difference(stored: Columns, logged: dict[str, Any]) -> str | None:
    """The first stored name that differs. One of which `logged` says nothing differs too, so none can slip past."""
    for name, value in stored.items():
        if name not in logged:
            return name
        if isinstance(expected := logged[name], Unlogged):
            if value is None and expected is Unlogged.NOT_NULL:
                return name
        elif (rows := _as_rows(value)) and (others := _as_rows(expected)) and len(rows) == len(others):
            if inner := next(filter(None, map(find_difference, rows, others)), None):
                return f"{name}.{inner}"
        elif not _is_identical(value, expected):
            return name
    return None


def _as_rows(value: Any) -> list[Columns]:
    members = value if isinstance(value, list) else [value]
    return members if members and isinstance(members[0], Columns) else []


def _is_identical(value: Any, expected: Any) -> bool:
    if value is None or isinstance(value, str):
        return bool(value == expected)
    if _as_rows(value) or _as_rows(expected):
        return False
    # As text, since a condition can tell 10 from 10.0, and Python takes `true` for 1.
    return jsontext.dumps(value) == jsontext.dumps(expected)


def _to_json(value: Any) -> Any:
    if isinstance(value, datetime):
        return format_time(value)
    return str(value) if isinstance(value, UUID) else value
