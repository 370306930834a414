"""Finds out whether the log could take an entry, by a write that leaves nothing behind."""

import math
import secrets
import threading
import time

from django.conf import settings
from django.db import Error, OperationalError, connection, transaction

from audit import log
from audit.models import Entry, Payload

INTERVAL_SECONDS = 1
UNUSED_SEQ = -1
# About the room that an ordinary call takes. SQLite writes a whole page for each table and index.
CALL_BYTES = {"postgresql": 8 * 1024, "sqlite": 256 * 1024}
# Full, failing and read-only. No caller can bring these about, and so take a process out of service.
STORAGE_ERRORS = ("53100", "58030", "25006", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY")

_probing = threading.Lock()
_probed_at = -math.inf
_has_failed = False


def check_writable() -> None:
    """Anybody may ask, so one thread writes, at most once a second, and the others are told the last result."""
    global _probed_at, _has_failed
    if _probing.acquire(blocking=False):
        try:
            if time.monotonic() - _probed_at >= INTERVAL_SECONDS:
                _probed_at = math.inf
                # A nearly full disk has room for some writes, so only the largest proves that it has recovered.
                _write(2 * settings.MAX_BODY_BYTES if _has_failed else CALL_BYTES[connection.vendor])
                _has_failed = False
        except Error:
            _has_failed = True
            raise
        finally:
            _probed_at = min(_probed_at, time.monotonic())
            _probing.release()
    if _has_failed:
        raise OperationalError("The last write failed.")


def note_failure(error: BaseException) -> None:
    """If storage refused a real write, the database counts as unwritable until a probe succeeds."""
    global _has_failed
    code = getattr(error.__cause__, "sqlstate", None) or getattr(error.__cause__, "sqlite_errorname", "")
    if code.startswith(STORAGE_ERRORS):
        _has_failed = True


def _write(size: int) -> None:
    filler = secrets.token_bytes(size)  # Random, or PostgreSQL would compress it.
    with log.transaction():
        head = log.lock_head()
        with transaction.atomic():  # Entries cannot be deleted.
            Entry.objects.create(seq=UNUSED_SEQ, time=head.time)
            transaction.set_rollback(True)
        # Committed, because only a commit is sure to reach the disk and any synchronous standby.
        Payload.objects.create(seq=UNUSED_SEQ, salt=filler).delete()
