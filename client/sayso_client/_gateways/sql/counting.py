"""Counts what a statement would change, with queries that only read."""

from collections.abc import Iterator
from typing import NamedTuple

import psycopg
from psycopg.sql import Identifier

from .catalog import Connection, Key, Table, Tables, count_rows, find_doubtful_call, read_keys
from .statements import Removal, Statement, Target, Uncountable

_LARGEST_TABLE_COUNTED = 1_000_000


class Change(NamedTuple):
    action: str
    """`insert`, `update`, `upsert`, `delete`, `empty` for a table truncated or dropped, or `alter`."""
    table: str


class Count(NamedTuple):
    rows: int
    by: str = "statement"
    """Or `cascade`, `trigger` for an estimate, or `rollback` for what only an earlier run brought to light."""
    of: int | None = None


class _Wave(NamedTuple):
    """Rows that are changed in one way, and so set off the same keys."""

    action: str
    root: Table
    columns: frozenset[str]


def count_changes(connection: Connection, statement: Statement) -> dict[Change, Count]:
    """The statement's own change comes first."""
    try:
        target = statement.find_target()
    except (IndexError, ValueError):
        raise Uncountable("the gateway cannot read this form of the statement") from None
    try:
        tables = Tables(connection)
        if isinstance(target, Removal):
            return _count_removal(connection, tables, target)
        return _count_target(connection, tables, target)
    except (psycopg.errors.QueryCanceled, psycopg.errors.LockNotAvailable):
        raise Uncountable("counting took too long") from None
    except psycopg.Error as error:
        if connection.broken:
            raise
        # Its message could quote a row, which nobody has yet allowed the agent to read.
        raise Uncountable(f"counting failed with {type(error).__name__}") from None


def _count_target(connection: Connection, tables: Tables, target: Target) -> dict[Change, Count]:
    oid = _resolve(connection, target.table)
    if oid not in tables or any(table.kind == "f" for table in tables.family(oid)):
        raise Uncountable("it writes to a view or a foreign table")
    root = tables.root(oid)
    own = Change(target.action, root.name)
    if isinstance(target.rows, int):
        return {own: Count(target.rows)}
    _ensure_harmless(connection, target.rows)
    if target.action in ("insert", "upsert"):
        return {own: Count(count_rows(connection, f"({target.rows}) AS added"))}
    waves = [_Wave(target.action, root, target.columns)]
    query = _build_cascade(target.rows, waves, tables, read_keys(connection))
    found: dict[int, int] = dict(connection.execute(query, binary=True).fetchall())
    counts = {own: Count(found.get(0, 0), of=_count_all(connection, tables, root))}
    for number, wave in enumerate(waves[1:], start=1):
        change = Change(wave.action, wave.root.name)
        earlier = counts.get(change, Count(0, "cascade"))
        counts[change] = earlier._replace(rows=earlier.rows + found.get(number, 0))
    return counts


def _ensure_harmless(connection: Connection, query: str) -> None:
    """Nobody has approved anything yet, and READ ONLY does not stop every function from acting."""
    if 'u&"' in query.lower():
        raise Uncountable("it spells a name in escapes")
    if not (name := find_doubtful_call(connection, query)):
        plan = "\n".join(line for (line,) in connection.execute(f"EXPLAIN (VERBOSE) {query}", binary=True))
        name = find_doubtful_call(connection, plan, is_plan=True)
    if name:
        raise Uncountable(f"finding its rows would call {name}(), which may have effects of its own")


def _build_cascade(first: str, waves: list[_Wave], tables: Tables, keys: list[Key]) -> str:
    """One recursive query, so that a row that is reached twice or in a circle counts once. Extends `waves`."""
    steps = []
    for number, wave in enumerate(waves):
        for key, following in _follow_keys(wave, tables, keys):
            if following not in waves:
                waves.append(following)
            pairs = zip(key.parent_columns, key.child_columns, strict=True)
            joined = " AND ".join(
                f"p.{Identifier(a).as_string()} = c.{Identifier(b).as_string()}" for a, b in pairs
            )
            steps.append(
                f"SELECT {waves.index(following)}, c.tableoid, c.ctid FROM latest "
                f"JOIN {tables[key.parent].own_rows} p ON (p.tableoid, p.ctid) = (latest.rel, latest.tid) "
                f"JOIN {tables[key.child].own_rows} c ON {joined} WHERE latest.wave = {number}"
            )
    more = f"UNION (WITH latest AS (TABLE sayso_rows) {' UNION ALL '.join(steps)})" if steps else ""
    # A row that the statement deletes is gone before a key could set it to NULL.
    gone = "SELECT FROM sayso_rows g WHERE g.wave = 0 AND r.wave > 0 AND (g.rel, g.tid) = (r.rel, r.tid)"
    return (
        f"WITH RECURSIVE sayso_rows(wave, rel, tid) AS (SELECT DISTINCT 0, * FROM ({first}) AS own {more}) "
        "SELECT wave, pg_catalog.count(*) FROM sayso_rows r "
        f"{f'WHERE NOT EXISTS ({gone})' if waves[0].action == 'delete' else ''} GROUP BY wave"
    )


def _follow_keys(wave: _Wave, tables: Tables, keys: list[Key]) -> Iterator[tuple[Key, _Wave]]:
    """A table that the role cannot read is left out, so that a change to it is rolled back."""
    for key in keys:
        if tables.root(key.parent) != wave.root or not tables[key.child].is_readable:
            continue
        rule = key.on_delete if wave.action == "delete" else key.on_update
        if wave.action == "delete" and rule == "c":
            yield key, _Wave("delete", tables.root(key.child), frozenset())
        elif rule in "cnd" and (wave.action == "delete" or wave.columns.intersection(key.parent_columns)):
            yield key, _Wave("update", tables.root(key.child), frozenset(key.child_columns))


def _count_all(connection: Connection, tables: Tables, root: Table) -> int | None:
    estimate = sum(table.estimate for table in tables.family(root.oid) if table.kind == "r")
    return (
        count_rows(connection, root.sql) if root.is_readable and estimate <= _LARGEST_TABLE_COUNTED else None
    )


def _count_removal(connection: Connection, tables: Tables, removal: Removal) -> dict[Change, Count]:
    reached: dict[Table, str] = {}
    for name, with_heirs in removal.tables:
        if (oid := _resolve(connection, name)) in tables:
            reached |= dict.fromkeys(tables.family(oid) if with_heirs else [tables[oid]], "statement")
    keys = read_keys(connection) if removal.follows_keys else []
    while more := [key for key in keys if tables[key.parent] in reached and tables[key.child] not in reached]:
        child = tables[more[0].child]
        for table in tables.family(child.oid) if child.kind == "p" else [child]:
            reached.setdefault(table, "cascade")
    if any(table.kind == "f" for table in reached):
        raise Uncountable("it reaches a foreign table")
    counts = {
        Change("empty", table.name): Count(count_rows(connection, table.own_rows), by)
        for table, by in reached.items()
        if table.kind == "r"
    }
    if not counts:
        raise Uncountable("it names no table that holds rows")
    return counts


def _resolve(connection: Connection, name: str) -> int:
    [(oid,)] = connection.execute("SELECT pg_catalog.to_regclass(%s)::oid", [name])
    return int(oid or 0)
