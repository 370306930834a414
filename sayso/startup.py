"""Gets the data folder and the database ready. Django is imported late, so that `--help` stays quick."""

import atexit
import gc
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

from core.db import deadlines

MIGRATION_LOCK = 0x5A150
MOVED_SUFFIX = ".moved"


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """For imports and migrations, which make many objects that last. Each collection would walk them again."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@collecting_seldom()
def prepare(*, check: bool = True) -> None:
    """Set Django up, migrate if the schema is behind, and check the log. Safe beside a running server.

    `check=False` is for commands that look into or mend a log that would not pass.
    """
    set_up_django()
    with one_at_a_time():
        migrate_if_behind()
        from audit.log import start_if_empty

        _refuse_to_leave_sqlite_behind()
        start_if_empty()
    if check:
        check_state()


def set_up_django() -> None:
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "sayso.settings"
    django.setup()
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    """Freeing Django object by object would be a fifth of a command's time."""
    from django.db import connections

    connections.close_all()  # That collection would have, and closing empties SQLite's journal.
    gc.freeze()


def check_state() -> None:
    """Raise LogError unless this process may add to the log."""
    from audit.checkpoints import check_against_kept
    from audit.log import check_head

    check_head()
    check_against_kept()


def warn_of_misspelt_settings() -> None:
    from sayso import environment

    for name, meant in environment.misspelt().items():
        logging.getLogger(__name__).warning(
            "%s is not a setting, and is ignored. Did you mean %s?", name, meant
        )


def migrate_if_behind() -> None:
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(connection)
    loader = executor.loader
    known = {
        *loader.disk_migrations,
        *(old for new in loader.disk_migrations.values() for old in new.replaces),
    }
    if any(
        app in loader.migrated_apps and (app, name) not in known for app, name in loader.applied_migrations
    ):
        raise ImproperlyConfigured(
            "This database belongs to a newer release of Sayso. Upgrade Sayso to use it."
        )
    if executor.migration_plan(loader.graph.leaf_nodes()):
        with deadlines.disabled():
            call_command("migrate", verbosity=0, skip_checks=True)


def _refuse_to_leave_sqlite_behind() -> None:
    from django.conf import settings
    from django.core.exceptions import ImproperlyConfigured
    from django.db import connection

    from audit.models import Entry

    file = settings.DATA_DIR / "sayso.sqlite3"
    if connection.vendor == "postgresql" and file.exists() and not Entry.objects.exists():
        raise ImproperlyConfigured(
            f"DATABASE_URL names an empty database, but {file} exists. "
            "Run `sayso move-to-postgresql`, or start afresh in another SAYSO_DATA_DIR."
        )


@contextmanager
def one_at_a_time() -> Iterator[None]:
    from pathlib import Path

    from django.conf import settings
    from django.core.exceptions import ImproperlyConfigured
    from django.db import connection
    from filelock import FileLock

    if connection.vendor == "sqlite":
        with FileLock(settings.DATA_DIR / "startup.lock", mode=0o600):
            # SQLite would make the file readable by everyone, and gives its journals the same mode.
            database = Path(connection.settings_dict["NAME"])
            if not database.exists():
                if Path(f"{database}{MOVED_SUFFIX}").exists():
                    raise ImproperlyConfigured(f"{database} has moved to PostgreSQL. Set DATABASE_URL.")
                database.touch(mode=0o600)
            yield
        return
    with connection.advisory_lock(MIGRATION_LOCK):  # type: ignore[attr-defined]
        yield
