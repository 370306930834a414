import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

import click

from sayso.cli.files import read_text, writing, zip_argument
from sayso.startup import prepare, set_up_django


@click.command()
@zip_argument
@click.option("--without-keys", is_flag=True, help="Leave the keys out. A restore will need them from you.")
def backup(file: Path, without_keys: bool) -> None:
    """Write the database and the keys to FILE, a zip, or with - to standard output. Safe while Sayso runs."""
    _prepare_even_if_full()
    from sayso.backups.archive import write_backup

    with writing(file) as output:
        entries = write_backup(output, with_keys=not without_keys)
    keys = "without the keys" if without_keys else "with the keys, so keep it secret"
    click.echo(f"Backed up the database at {entries:,} log entries, {keys}.", err=True)


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option(
    "--checkpoint",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
    help="The last checkpoint from before the loss, if the data folder has lost its own.",
)
def restore(file: IO[bytes], checkpoint: Path | None) -> None:
    """Put a backup (or - for standard input) into an empty database, SQLite or PostgreSQL.

    Every open request and standing approval is cancelled, since it may have been used after the backup.
    """
    set_up_django()
    from audit.checkpoints import verifier_key
    from audit.signed_notes import tidy_note
    from compliance.actions.restore import REPEAT_LOST_CHANGES
    from compliance.verification.live import verify_live
    from sayso.backups.restoring import restore_backup

    last_note = tidy_note(read_text(checkpoint)) if checkpoint else None
    with _seekable(file) as zip:
        head, made_at = restore_backup(zip, last_note=last_note)
    click.echo(
        f"Restored the backup of {made_at}. Open requests, standing approvals, invitations and sessions are void.\n"
        f"{REPEAT_LOST_CHANGES}\n"
        "The log goes on under a new origin. Give your auditors its key:",
        err=True,
    )
    click.echo(verifier_key(head))
    if problem := verify_live().problem:
        raise click.ClickException(f"The restored database does not verify. {problem}")


@click.command("move-to-postgresql")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), required=False)
def move(file: Path | None) -> None:
    """Move the SQLite database (FILE, by default the data folder's) to DATABASE_URL. Stop Sayso first."""
    set_up_django()
    from django.conf import settings

    from sayso.backups.moving import move_to_postgresql

    entries = move_to_postgresql(file or settings.DATA_DIR / "sayso.sqlite3")
    click.echo(
        f"Moved the database, and verified its {entries:,} log entries. Keep DATABASE_URL set from now on, "
        f"and keep {settings.DATA_DIR}: it holds the keys.",
        err=True,
    )


def _prepare_even_if_full() -> None:
    set_up_django()
    from django.db import connection

    if connection.vendor == "sqlite" and _lacks_room_to_share(Path(connection.settings_dict["NAME"])):
        options = connection.settings_dict["OPTIONS"]
        options["init_command"] = f"PRAGMA locking_mode=EXCLUSIVE; {options['init_command']}"
    prepare()


def _lacks_room_to_share(database: Path) -> bool:
    """The first process to open a database makes a file to share it through, unless it keeps it to itself."""
    try:
        with closing(sqlite3.connect(f"{database.absolute().as_uri()}?mode=rw", uri=True)) as trial:
            trial.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorname.startswith("SQLITE_IOERR_SHM")
    return False


@contextmanager
def _seekable(file: IO[bytes]) -> Iterator[IO[bytes]]:
    if file.seekable():
        yield file
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(file, copy)
        yield copy
