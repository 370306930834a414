"""SQLite's write-ahead log, which holds recent commits and the pages that they replaced."""

from django.db import connection


def empty_journal() -> bool:
    """Move it all into the database's own file. False if another program's reading prevents that."""
    if connection.vendor != "sqlite":
        return True
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return not cursor.fetchone()[0]
