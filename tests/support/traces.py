"""Looks for a value wherever Sayso could have left it."""

import io
import zipfile

from django.db import connection

from compliance.verification.live import verify_live
from sayso.backups.archive import write_backup
from tests.support.exports import make_export


def read_everything(folder):
    """Every table, an export and a backup, in lower case."""
    with connection.cursor() as cursor:
        tables = connection.introspection.table_names()
        texts = [repr(cursor.execute(f'SELECT * FROM "{name}"') and cursor.fetchall()) for name in tables]
    (export := make_export(folder)).verify()
    write_backup(backup := io.BytesIO(), with_keys=False)
    with zipfile.ZipFile(backup) as archive:
        files = [*export.files.values(), *map(archive.read, archive.namelist())]
    verify_live()
    return "\n".join([*texts, *(each.decode(errors="replace") for each in files)]).lower()


def assert_nowhere(folder, *values):
    everything = read_everything(folder)
    for value in values:
        for piece in {value[4:14], value[-8:]} if len(value) > 14 else {value}:
            assert piece.lower() not in everything, everything[everything.find(piece.lower()) - 200 :][:400]
