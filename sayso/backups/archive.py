"""A backup is a zip: manifest.json, keys.json, and a file of JSON lines for each table, headed by its columns."""

import json
import logging
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, InternalError, OperationalError, connection
from django.utils import timezone

from approvals.models import HeldSecrets
from audit import log
from audit.entries import SYSTEM, format_time
from audit.models import Entry, Head
from core.errors import Refusal
from sayso.backups.key_files import Keys
from sayso.backups.rows import Row, Table, columns_of
from sayso.backups.snapshots import Snapshot, take_snapshot

FORMAT = 1
MANIFEST, KEYS = "manifest.json", "keys.json"
BACKED_UP = "log.backed_up"
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, ValidationError)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Backup:
    snapshot: Snapshot
    keys: Keys | None
    made_at: str


def write_backup(file: IO[bytes], *, with_keys: bool) -> int:
    """Return the number of entries in its log. It works in constant memory, beside a running server."""
    if not Entry.objects.exists():
        raise Refusal(
            f"There is nothing to back up. Check SAYSO_DATA_DIR ({settings.DATA_DIR}) and DATABASE_URL."
        )
    try:
        with log.transaction():
            log.record(BACKED_UP, actor=SYSTEM, data={"keys": with_keys})
    except (OperationalError, InternalError) as error:
        # A database that is full or read-only is the one most in need of a backup.
        logger.warning("The database takes no writes, so this backup is not in the log: %s", error)
    with (
        take_snapshot(connection) as (snapshot, tables),
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as zip,
    ):
        head = Head.objects.get()
        for table in tables:
            with zip.open(_file_of(table), "w", force_zip64=True) as lines:
                lines.write(_line(columns_of(table)))
                if (
                    table._meta.label != HeldSecrets._meta.label
                ):  # A restore ends every request that needs them.
                    lines.writelines(map(_line, snapshot.rows(table)))
        if with_keys:
            zip.writestr(KEYS, json.dumps(Keys.in_use()._asdict()))
        # Written last, so that a backup which was cut short has none.
        about = {"format": FORMAT, "release": version("sayso"), "made_at": format_time(timezone.now())}
        log_end = {"origin": head.origin, "entries": head.size}
        zip.writestr(MANIFEST, json.dumps(about | log_end | {"migrations": snapshot.migrations}))
    return head.size


@contextmanager
def open_backup(file: IO[bytes]) -> Iterator[Backup]:
    try:
        with zipfile.ZipFile(file) as zip:
            manifest = json.loads(zip.read(MANIFEST))
            if "entries.jsonl" in zip.namelist():
                raise Refusal(
                    "This is an audit export, which cannot be restored. `sayso backup` writes a backup."
                )
            if manifest["format"] != FORMAT:
                raise Refusal("This is not a backup that this release of Sayso can read.")
            keys = Keys(**json.loads(zip.read(KEYS))) if KEYS in zip.namelist() else None
            migrations = [(app, name) for app, name in manifest["migrations"]]
            yield Backup(
                Snapshot(migrations, lambda table: _read_rows(zip, table)), keys, manifest["made_at"]
            )
    except (*DAMAGE, DataError, IntegrityError) as error:
        raise Refusal(
            f"This file is damaged, or `sayso backup` did not write it ({type(error).__name__}). Nothing was restored."
        ) from error


def _read_rows(zip: zipfile.ZipFile, table: Table) -> Iterator[Row]:
    with zip.open(_file_of(table)) as lines:
        if json.loads(lines.readline()) != columns_of(table):
            raise Refusal(f"The table {table._meta.db_table} in this backup has other columns than Sayso's.")
        yield from map(json.loads, lines)


def _file_of(table: Table) -> str:
    return f"tables/{table._meta.db_table}.jsonl"


def _line(values: list[Any]) -> bytes:
    return json.dumps(values, separators=(",", ":")).encode() + b"\n"
