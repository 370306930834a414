"""Finds what a transaction has really changed. A row count from the server misses cascades and triggers."""

from collections import Counter
from collections.abc import Collection

from ..._errors import Refused
from .catalog import Connection, Tables, count_rows
from .counting import Change

SCHEMA = Change("alter", "the schema")
_ACTIONS = ("insert", "update", "delete")
_COUNTERS = """
SELECT relid, n_tup_ins, n_tup_upd, n_tup_del FROM pg_catalog.pg_stat_xact_all_tables
WHERE schemaname <> 'pg_toast' AND n_tup_ins + n_tup_upd + n_tup_del > 0
"""
_LOCKED = """
SELECT relation FROM pg_catalog.pg_locks
WHERE pid = pg_backend_pid() AND locktype = 'relation' AND mode = 'AccessExclusiveLock'
"""


def ensure_counters(connection: Connection) -> None:
    if connection.execute("SHOW track_counts").fetchone() != ("on",):
        raise Refused(
            "Nothing was changed: PostgreSQL's track_counts is off, so the gateway cannot check what a "
            "statement changes. The database's administrator must turn it on."
        )


class Watch:
    """Make it inside the transaction, just before the statement."""

    def __init__(self, connection: Connection, expected: Collection[Change]) -> None:
        ensure_counters(connection)
        self._connection = connection
        self._expected = expected
        self._tables = Tables(connection)
        # TRUNCATE and DROP count nothing, so their rows are counted first, while nobody can add any.
        self._sizes = {}
        for table in self._tables.values():
            if Change("empty", table.name) in expected:
                connection.execute(f"LOCK TABLE {table.own_rows}")
                self._sizes[table.oid] = count_rows(connection, table.own_rows)
        # The counters include earlier transactions of the session, which a pooler may have lent to others.
        self._before = self._read_counters()

    def finish(self) -> dict[Change, int | None]:
        """None stands for the rows of a table that was emptied unexpectedly."""
        self._connection.execute("SET CONSTRAINTS ALL IMMEDIATE")  # Deferred triggers would fire at COMMIT.
        self._connection.execute("SET LOCAL search_path = pg_catalog, pg_temp")
        ensure_counters(self._connection)
        counts: Counter[Change] = Counter()
        alters = False
        for (action, oid), rows in (self._read_counters() - self._before).items():
            if oid not in self._tables or self._tables[oid].sql.startswith("pg_catalog."):
                alters = True
            else:
                counts[Change(action, self._tables.root(oid).name)] += rows
        self._merge_updates(counts)
        changes: dict[Change, int | None] = dict(sorted((+counts).items()))
        if alters:
            changes |= self._find_emptied() or {SCHEMA: 0}
        return changes

    def _read_counters(self) -> Counter[tuple[str, int]]:
        rows = self._connection.execute(_COUNTERS)
        return Counter(
            {(action, oid): n for oid, *each in rows for action, n in zip(_ACTIONS, each, strict=True)}
        )

    def _merge_updates(self, counts: Counter[Change]) -> None:
        partitioned = {table.name for table in self._tables.values() if table.kind == "p"}
        for change in self._expected:
            inserted, updated, deleted = (Change(action, change.table) for action in _ACTIONS)
            if change.action == "upsert":
                counts[change] = counts.pop(inserted, 0) + counts.pop(updated, 0)
            elif change.action == "update" and change.table in partitioned and deleted not in self._expected:
                moved = min(counts[inserted], counts[deleted])  # From one partition to another.
                counts.update({updated: moved, inserted: -moved, deleted: -moved})

    def _find_emptied(self) -> dict[Change, int | None]:
        """A table that is gone or has a new file. The lock tells this transaction's from other people's."""
        now = Tables(self._connection)
        locked = {oid for (oid,) in self._connection.execute(_LOCKED)}
        return {
            Change("empty", table.name): self._sizes.get(oid)
            for oid, table in self._tables.items()
            if oid in locked and table.kind == "r" and (oid not in now or now[oid].file != table.file)
        }
