"""The triggers that a statement may fire, and an estimate of what they write.

The estimate is one row for each firing, in each table that the trigger's source inserts into or updates. It is shown
and enforced like any count, so a wrong one costs only a rollback. A trigger's deletions are never allowed on a guess.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .catalog import Connection, Tables
from .counting import Change, Count

_TRIGGERS = """
SELECT tgrelid, tgname, tgtype, prosrc FROM pg_catalog.pg_trigger JOIN pg_catalog.pg_proc p ON p.oid = tgfoid
WHERE NOT tgisinternal AND tgenabled IN ('O', 'A') ORDER BY tgname, tgrelid
"""
# The bits of `tgtype`.
_FOR_EACH_ROW = 1
_EVENTS = {"insert": 4, "delete": 8, "update": 16, "upsert": 4 | 16, "empty": 32}
_NAME = r'(?:\w+|"[^"]+")'
_WRITE = re.compile(rf"\b(insert\s+into|update)\s+(?:only\s+)?({_NAME}(?:\.{_NAME})?)", re.IGNORECASE)


class Trigger(NamedTuple):
    name: str
    table: str


def add_triggers(connection: Connection, counts: dict[Change, Count]) -> list[Trigger]:
    """Adds the estimates to `counts`."""
    tables, counted = Tables(connection), dict(counts)
    fired: dict[tuple[Trigger, Change], tuple[int, str]] = {}
    for oid, name, kind, source in connection.execute(_TRIGGERS):
        for change, count in counted.items() if oid in tables else ():
            table = tables[oid] if change.action == "empty" else tables.root(oid)
            if change.table == table.name and kind & _EVENTS[change.action]:
                fired[Trigger(name, table.name), change] = count.rows if kind & _FOR_EACH_ROW else 1, source
    for firings, source in fired.values():
        for change in dict.fromkeys(_find_writes(source, tables)):
            if change not in counted:
                counts[change] = Count(counts.get(change, Count(0)).rows + firings, "trigger")
    return list(dict.fromkeys(trigger for trigger, _ in fired))


def _find_writes(source: str, tables: Tables) -> Iterator[Change]:
    for verb, written in _WRITE.findall(source):
        name = written if '"' in written else written.lower()
        for table in tables.values():
            if name in (table.sql, table.name):
                yield Change(verb.split()[0].lower(), tables.root(table.oid).name)
