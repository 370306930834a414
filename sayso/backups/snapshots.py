"""One moment of a database, and how it is put into another."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.state import ProjectState

from audit.models import Entry
from core.db import deadlines
from core.errors import Refusal
from sayso import startup
from sayso.backups.rows import Row, Table, read_rows, tables_in, write_rows

NOT_EMPTY = (
    "This database is in use: its log has entries, and Sayso never writes over them. "
    "Name a new, empty database in DATABASE_URL or, on SQLite, move sayso.sqlite3* out of the data folder."
)
TRIGGER_FUNCTIONS = """
    SELECT DISTINCT tgfoid::regprocedure::text FROM pg_trigger
    WHERE NOT tgisinternal AND tgrelid = ANY(%s::regclass[])
"""


@dataclass(frozen=True)
class Snapshot:
    migrations: list[tuple[str, str]]
    """The schema that the rows belong to, which may be an earlier release's."""
    rows: Callable[[Table], Iterable[Row]]


@contextmanager
def take_snapshot(database: BaseDatabaseWrapper) -> Iterator[tuple[Snapshot, list[Table]]]:
    """Writers carry on meanwhile, unseen."""
    with deadlines.disabled(), _one_moment(database):
        loader = MigrationLoader(database)
        applied = sorted(loader.applied_migrations)
        known = [key for key in applied if key in loader.graph.nodes]
        yield (
            Snapshot(applied, lambda table: read_rows(table, database)),
            tables_in(loader.project_state(known)),
        )


@contextmanager
def load_snapshot(snapshot: Snapshot) -> Iterator[None]:
    """Fill Sayso's database and bring it up to this release. All of it commits with the block, or none."""
    # SQLite can change a schema only with its foreign keys off, and cannot turn them off in a transaction.
    with (
        startup.one_at_a_time(),
        deadlines.disabled(),
        connection.constraint_checks_disabled(),
        transaction.atomic(),
    ):
        _drop_unused_schema()
        tables = tables_in(_migrate_to(snapshot.migrations))
        for table in tables:
            write_rows(table, snapshot.rows(table), connection)
        connection.check_constraints()
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), tables):
                cursor.execute(statement)
        startup.migrate_if_behind()
        yield


@contextmanager
def _one_moment(database: BaseDatabaseWrapper) -> Iterator[None]:
    with database.cursor() as cursor:
        if database.vendor == "postgresql":
            with transaction.atomic(database.alias):
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield
            return
        cursor.execute("BEGIN DEFERRED")  # atomic() would take the write lock.
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _drop_unused_schema() -> None:
    """A database that Sayso has only started on counts as empty."""
    present = set(connection.introspection.table_names())
    ours = sorted(present & {*connection.introspection.django_table_names(), "django_migrations"})
    is_postgresql = connection.vendor == "postgresql"
    if not ours:
        return
    if Entry._meta.db_table not in ours:
        raise Refusal(
            f"This database has another program's tables, such as {ours[0]}. Give Sayso an empty one."
        )
    names = ", ".join(map(connection.ops.quote_name, ours))
    with connection.cursor() as cursor:
        if is_postgresql and not Entry.objects.exists():
            cursor.execute(f"LOCK TABLE {names}")  # Or a first entry could come after the check below.
        if Entry.objects.exists():
            raise Refusal(NOT_EMPTY)
        if is_postgresql:
            cursor.execute(TRIGGER_FUNCTIONS, [ours])
            drops = [f"DROP TABLE {names}", *(f"DROP FUNCTION {name}" for (name,) in cursor.fetchall())]
        else:
            drops = [f"DROP TABLE {connection.ops.quote_name(name)}" for name in ours]
        for statement in drops:
            cursor.execute(statement)


def _migrate_to(migrations: list[tuple[str, str]]) -> ProjectState:
    executor: Any = MigrationExecutor(connection)
    graph = executor.loader.graph
    if unknown := [key for key in migrations if key not in graph.nodes]:
        raise Refusal(
            f"This data is from a newer release of Sayso ({'.'.join(unknown[0])}). Upgrade Sayso first."
        )
    everything = executor.migration_plan(graph.leaf_nodes())
    plan = [(step, False) for step, _ in everything if (step.app_label, step.name) in migrations]
    state: ProjectState = executor.migrate(None, plan=plan)
    return state
