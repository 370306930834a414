"""From SQLite to PostgreSQL. The log keeps its origin and open requests stay open, so only one copy may go on."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.db import OperationalError, connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.sqlite3.base import DatabaseWrapper

from audit import checkpoints, log
from audit.entries import SYSTEM
from compliance.verification.live import verify_live
from core.errors import LogError, Refusal
from sayso.backups.snapshots import load_snapshot, take_snapshot
from sayso.startup import MOVED_SUFFIX

MOVED = "log.moved"
SOURCE = "source"


def move_to_postgresql(path: Path) -> int:
    """Return the number of entries moved. The file is left beside its old place, under another name."""
    if connection.vendor != "postgresql":
        raise Refusal("Set DATABASE_URL to the empty PostgreSQL database that Sayso should move to.")
    retired = Path(f"{path}{MOVED_SUFFIX}")
    if retired.is_file() and not path.exists():
        raise Refusal(
            f"{path} has already been moved. If a crash left PostgreSQL empty, "
            f"run `sayso move-to-postgresql {retired}`."
        )
    if not path.is_file():
        raise Refusal(f"There is no SQLite database at {path}. Check SAYSO_DATA_DIR.")
    with _open_alone(path) as source, take_snapshot(source) as (snapshot, _), load_snapshot(snapshot):
        # Also proves that the log extends the outside checkpoint, so an old copy cannot pass for the latest.
        checkpoints.check_against_kept()
        if not (verification := verify_live()).sound:
            raise LogError(f"Nothing was moved, because the log does not verify. {verification.problem}")
        with log.transaction():
            log.record(MOVED, actor=SYSTEM, data={"to": "postgresql"})
        # Before the commit: a crash may leave no database in service, but never two.
        path.rename(retired)
    # The file lacks the last entry, so from here on it fails the checkpoint even under its old name.
    checkpoints.keep_checkpoint()
    return verification.size


@contextmanager
def _open_alone(path: Path) -> Iterator[BaseDatabaseWrapper]:
    config = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(path), "OPTIONS": {"timeout": 1}}
    source = DatabaseWrapper(connections.configure_settings({"default": config})["default"], SOURCE)
    connections[SOURCE] = source
    with closing(source):
        try:
            with source.cursor() as cursor:
                # Leaving WAL mode fails while any other process has the file open, and the lock is then kept.
                for statement in (
                    "PRAGMA journal_mode=DELETE",
                    "PRAGMA locking_mode=EXCLUSIVE",
                    "BEGIN EXCLUSIVE",
                ):
                    cursor.execute(statement)
                cursor.execute("COMMIT")
        except OperationalError as error:
            raise Refusal(f"{path} is in use ({error}). Stop Sayso, then move it.") from error
        yield source
