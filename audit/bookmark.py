"""How far verification has got, and whether somebody has asked for more.

Both are files beside the outside checkpoint. In the database, even a sealed bookmark could be put back to an
earlier one again and again, so that some entries never had their turn.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Self
from uuid import UUID

from django.conf import settings
from filelock import FileLock

from audit.chain import Chain
from audit.checkpoints import replace_file
from audit.entries import format_time, parse_time
from audit.merkle import Frontier, split_hashes
from audit.models import Head

WAITING = -1


@dataclass
class Bookmark:
    """A cycle goes once through the entries before `new`, a slice in each run. `old` is how far it has got."""

    origin: str
    new: Chain
    """The sealed head, as the last run found it."""
    ran_at: datetime
    old: Chain = field(default_factory=lambda: Chain(Frontier()))
    next_id: UUID | None = None
    """The cycle has looked for planted rows among the request ids before this."""
    cycle_began_at: datetime | None = None
    whole_at: datetime | None = None
    """Everything has been found sound since this moment."""
    problem: str = ""
    """It stands until a whole cycle has passed."""
    checked_new: int = 0
    checked_old: int = 0

    @classmethod
    def at(cls, head: Head, now: datetime) -> Self:
        return cls(head.origin, Chain(head.tree, bytes(head.leaf), head.time if head.size else None), now)

    @classmethod
    def read(cls) -> Self | None:
        """None if there is none to go by, and then everything is verified."""
        with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
            saved = json.loads(_beside_checkpoint("verified").read_bytes())
            saved |= {name: _load_chain(*saved[name]) for name in ("new", "old")}
            saved |= {name: saved[name] and parse_time(saved[name]) for name in saved if name.endswith("_at")}
            return cls(**saved | {"next_id": saved["next_id"] and UUID(saved["next_id"])})
        return None

    def save(self) -> None:
        replace_file(_beside_checkpoint("verified"), json.dumps(vars(self), default=_to_json))


def forget() -> None:
    _beside_checkpoint("verified").unlink(missing_ok=True)


@contextmanager
def one_verifier(*, wait: bool) -> Iterator[None]:
    """Raises `filelock.Timeout` if another is at work, unless told to wait."""
    with FileLock(_beside_checkpoint("verified.lock"), timeout=-1 if wait else 0, mode=0o600):
        yield


def ask() -> None:
    _beside_checkpoint("asked").touch()


def read_progress() -> int | None:
    """Of the verification that was asked for: per cent, `WAITING` until it starts, or None if there is none."""
    try:
        return int(_beside_checkpoint("asked").read_text() or WAITING)
    except FileNotFoundError:
        return None


def report_progress(percent: int | None) -> None:
    if percent is None:
        _beside_checkpoint("asked").unlink(missing_ok=True)
    elif percent != read_progress():
        replace_file(_beside_checkpoint("asked"), str(percent))


def _beside_checkpoint(suffix: str) -> Path:
    return Path(f"{settings.CHECKPOINT_PATH}.{suffix}")


def _load_chain(size: int, hashes: str, leaf: str, time: str | None) -> Chain:
    tree = Frontier(size, split_hashes(bytes.fromhex(hashes)))
    return Chain(tree, bytes.fromhex(leaf), parse_time(time) if time else None)


def _to_json(value: object) -> Any:
    if isinstance(value, Chain):
        return [value.tree.size, b"".join(value.tree.hashes).hex(), value.leaf.hex(), value.time]
    return format_time(value) if isinstance(value, datetime) else str(value)
