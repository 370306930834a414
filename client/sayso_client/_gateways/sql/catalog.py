"""What PostgreSQL knows about its tables, keys and functions."""

import re
from typing import Any, NamedTuple

import psycopg

Connection = psycopg.Connection[tuple[Any, ...]]

_TABLES = """
SELECT c.oid, format('%I.%I', n.nspname, c.relname), c.relkind, c.relfilenode, c.reltuples,
    (SELECT inhparent FROM pg_catalog.pg_inherits WHERE inhrelid = c.oid AND inhseqno = 1),
    has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'f', 'm')
"""
_COLUMNS = """ARRAY(
    SELECT attname::text FROM unnest({0}key) WITH ORDINALITY AS key(number, place)
    JOIN pg_catalog.pg_attribute ON attrelid = {0}relid AND attnum = number ORDER BY place
)"""
_KEYS = f"""
SELECT confrelid, {_COLUMNS.format("conf")}, conrelid, {_COLUMNS.format("con")}, confdeltype, confupdtype
FROM pg_catalog.pg_constraint WHERE contype = 'f' AND conparentid = 0 ORDER BY oid
"""
_DOUBTFUL_FUNCTIONS = """
SELECT proname, provolatile = 'v', pronargs > 0 AND pronargs - pronargdefaults <= 1
FROM pg_catalog.pg_proc JOIN pg_catalog.pg_language l ON l.oid = prolang
WHERE prorettype <> 'trigger'::regtype AND 'internal'::regtype <> ALL (proargtypes) AND CASE
    WHEN pronamespace = 'pg_catalog'::regnamespace
    THEN provolatile = 'v' AND proname NOT IN ('random', 'clock_timestamp', 'gen_random_uuid')
    ELSE provolatile = 'v' OR lanname NOT IN ('c', 'internal') END
ORDER BY proname
"""


class Table(NamedTuple):
    oid: int
    sql: str
    kind: str
    file: int
    estimate: float
    parent: int | None
    is_readable: bool

    @property
    def name(self) -> str:
        return self.sql.removeprefix("public.")

    @property
    def own_rows(self) -> str:
        """For a FROM clause. A key covers a table's partitions, but not the tables that inherit from it."""
        return self.sql if self.kind == "p" else f"ONLY {self.sql}"


class Key(NamedTuple):
    parent: int
    parent_columns: list[str]
    child: int
    child_columns: list[str]
    on_delete: str
    on_update: str


class Tables(dict[int, Table]):
    def __init__(self, connection: Connection) -> None:
        super().__init__((row[0], Table(*row)) for row in connection.execute(_TABLES))

    def root(self, oid: int) -> Table:
        """A partition's rows are counted as its table's."""
        table = self[oid]
        return self.root(table.parent) if table.parent else table

    def family(self, oid: int) -> list[Table]:
        children = [table.oid for table in self.values() if table.parent == oid]
        return [self[oid], *(table for child in children for table in self.family(child))]


def read_keys(connection: Connection) -> list[Key]:
    return [Key(*row) for row in connection.execute(_KEYS)]


def count_rows(connection: Connection, source: str) -> int:
    [(count,)] = connection.execute(f"SELECT pg_catalog.count(*) FROM {source}", binary=True)
    return int(count)


def find_doubtful_call(connection: Connection, text: str, *, is_plan: bool = False) -> str | None:
    """A function that may act even in a read-only transaction, as `pg_terminate_backend` does.

    This looks inside quotes and comments too, so that it does not depend on reading them as PostgreSQL does.
    A plan adds what the database's owner wrote in views and policies, where a STABLE mark is believed.
    """
    text = text.lower()
    has_comment = not is_plan and ("--" in text or "/*" in text)
    for name, is_volatile, takes_one in connection.execute(_DOUBTFUL_FUNCTIONS):
        if (spelled := name.lower().replace('"', '""')) not in text or (is_plan and not is_volatile):
            continue
        word = rf"(?<![a-z_]){re.escape(spelled)}(?![a-z0-9_])"
        forms = [word if has_comment else rf'{word}"?\s*\(']
        if takes_one and not is_plan:
            forms.append(rf'\.\s*"?{word}')  # `(1).f` is `f(1)`.
        if re.search("|".join(forms), text):
            return str(name)
    return None
