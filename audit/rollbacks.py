"""Notices a database that has gone back to an older copy, in which a used approval looks unused.

Each process remembers the latest head that it has seen, and shares it in a file beside the checkpoint. The
checkpoint is signed only once a minute; this mark moves with every commit.
"""

import hmac
import logging
import os
import threading
from contextlib import suppress
from datetime import datetime
from functools import cache
from io import FileIO
from pathlib import Path
from typing import NamedTuple, Self

from django.conf import settings

from audit.entries import format_time, parse_time
from audit.errors import RolledBack
from audit.events import Event
from audit.merkle import HASH_BYTES
from audit.models import Entry, Head
from core import keys
from core.db import rows

FILE_BYTES = 256

logger = logging.getLogger(__name__)


class Mark(NamedTuple):
    origin: str
    size: int
    time: datetime
    leaf: bytes

    @classmethod
    def of(cls, head: Head) -> Self:
        return cls(head.origin, head.size, head.time, bytes(head.leaf))

    def encode(self) -> bytes:
        text = f"{self.origin} {self.size} {format_time(self.time)} {self.leaf.hex()}"
        return f"{text} {keys.digest('latest head', text)}".encode().ljust(FILE_BYTES)

    @classmethod
    def decode(cls, raw: bytes) -> Self | None:
        """None for a file that is half written, or another log's."""
        text, _, digest = raw.decode(errors="replace").strip().rpartition(" ")
        if not hmac.compare_digest(digest.encode(), keys.digest("latest head", text).encode()):
            return None
        origin, size, time, leaf = text.split()
        return cls(origin, int(size), parse_time(time), bytes.fromhex(leaf))


_latest: Mark | None = None
_written: tuple[bytes, Mark | None] = b"", None
_remembering = threading.Lock()


def read_marks() -> set[Mark]:
    """Read these before the head, which may grow in between but must never be behind them."""
    return {mark for mark in (_latest, _read_file()) if mark}


def ensure_reaches(head: Head, marks: set[Mark]) -> None:
    if head.lost_size is not None:
        raise RolledBack(head.origin, head.lost_size)
    for mark in marks:
        if not (_holds(head, mark) if mark.origin == head.origin else _was_restored_from(mark.origin)):
            raise RolledBack(head.origin, mark.size)


def remember(mark: Mark) -> None:
    """Only for a head that is committed, and that reaches the earlier marks."""
    global _latest
    with _remembering:
        if _is_later(mark, _latest):
            _latest = mark
            if _is_later(mark, _read_file()):
                _write_file(mark)


def forget() -> None:
    global _latest, _written
    _latest, _written = None, (b"", None)
    _path().unlink(missing_ok=True)


def warn_others(error: RolledBack) -> None:
    """Leave word in the older copy itself, for processes that cannot see this one's mark."""
    Head.objects.filter(origin=error.origin, lost_size=None).update(lost_size=error.size)


def _holds(head: Head, mark: Mark) -> bool:
    if head.size <= mark.size or mark.size == 0:
        return mark.size == 0 or (head.size, bytes(head.leaf)) == (mark.size, mark.leaf)
    # The older copy may have grown past the mark, but with other entries.
    found = rows.query("SELECT subtrees FROM audit_entry WHERE seq = %s", mark.size - 1)
    return [bytes(subtrees)[:HASH_BYTES] for (subtrees,) in found] == [mark.leaf]


def _was_restored_from(origin: str) -> bool:
    # The copy may date from before an earlier restore. Then only the checkpoint names the origin that was lost.
    restores = (entry.decoded.data for entry in Entry.objects.filter(type=Event.RESTORED))
    return any(
        data["previous_origin"] == origin or (data["checkpoint"] or "").startswith(f"{origin}\n")
        for data in restores
    )


def _is_later(mark: Mark, other: Mark | None) -> bool:
    return other is None or mark.origin != other.origin or mark > other


def _read_file() -> Mark | None:
    """Every write reads it several times, and mostly finds what this process last put there."""
    with suppress(OSError), FileIO(_path()) as file:
        raw, (written, mark) = file.read(FILE_BYTES), _written
        return mark if raw == written else Mark.decode(raw)
    return None


def _write_file(mark: Mark) -> None:
    global _written
    _written = mark.encode(), mark
    # In place, with no lock for a frozen process to hold and no need for free space.
    try:
        with os.fdopen(os.open(_path(), os.O_WRONLY | os.O_CREAT, 0o600), "wb", buffering=0) as file:
            file.write(_written[0])
    except OSError as error:
        logger.warning("The log's latest head cannot be kept outside the database: %s", error)


def _path() -> Path:
    return _beside(settings.CHECKPOINT_PATH)


@cache
def _beside(checkpoint: Path) -> Path:
    return Path(f"{checkpoint}.head")
