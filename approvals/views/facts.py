"""Lays facts out for reading. A count reads as a number and its ceiling, however deep it lies."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from approvals.views.call import MAX_VALUES, Value, show_values
from core.counts import Count, Facts, replace_counts
from risk.looks import without_answers

MAX_COLUMNS = 8


class _CountText(str):
    pass


@dataclass
class Table:
    name: str
    columns: list[str]
    rows: list[list[Value | None]]


def show_facts(facts: Facts) -> list[Value | Table]:
    facts = without_answers(facts)  # The findings and the scripts say those in words.
    spread = list(_spread(replace_counts(facts, _describe_count)))
    if len(spread) > MAX_VALUES:
        return [*show_values(replace_counts(facts, _describe_count))]
    return [_tabulate(name, value) or show_values({name: value})[0] for name, value in spread]


def _describe_count(count: Count) -> str:
    if count.ceiling == count.measured:
        return _CountText(_("%(count)s (may not grow)") % {"count": f"{count.measured:,}"})
    numbers = {"count": f"{count.measured:,}", "ceiling": f"{count.ceiling:,}"}
    return _CountText(_("%(count)s (up to %(ceiling)s)") % numbers)


def _spread(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each member of what holds a count gets a line of its own, under its path."""
    for name, value in values.items():
        if isinstance(value, dict) and _has_count(value):
            yield from _spread(value, f"{prefix}{name}.")
        elif isinstance(value, list) and _has_count(value) and not _list_columns(value):
            yield from _spread({f"[{place}]": member for place, member in enumerate(value)}, prefix + name)
        else:
            yield prefix + name, value


def _has_count(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_count, value.values() if isinstance(value, dict) else value))
    return isinstance(value, _CountText)


def _list_columns(rows: list[Any]) -> list[str]:
    """Empty unless they are a few flat objects."""
    if len(rows) > MAX_VALUES or not all(isinstance(row, dict) for row in rows):
        return []
    columns = list(dict.fromkeys(name for row in rows for name in row))
    is_flat = not any(isinstance(cell, dict | list) for row in rows for cell in row.values())
    return columns if is_flat and len(columns) <= MAX_COLUMNS else []


def _tabulate(name: str, value: Any) -> Table | None:
    if not (isinstance(value, list) and (columns := _list_columns(value))):
        return None
    rows = ({cell.name: cell for cell in show_values(row)} for row in value)
    return Table(name, columns, [list(map(row.get, columns)) for row in rows])
