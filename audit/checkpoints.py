"""Signs the log's head, and keeps the latest checkpoint in a file, out of the database's reach.

Signing adds no entry, so an idle log stays as it is.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.conf import settings
from filelock import FileLock

from audit import log, rollbacks
from audit.models import Head, IssuedCheckpoint
from audit.signed_notes import Checkpoint, VerifierKey
from audit.stored_tree import ensure_extends
from core import keys
from core.errors import LogError

LOCK_WAIT_SECONDS = 60


def verifier_key(head: Head | None = None) -> VerifierKey:
    return VerifierKey((head or read_head()).origin, _private_key().public_key().public_bytes_raw())


def sign_checkpoint() -> str:
    """A signed note to hand to somebody. Later exports carry the proof that they extend it."""
    note = keep_checkpoint()
    issued = IssuedCheckpoint(size=Checkpoint.read_unverified(note).size)
    with log.transaction():
        IssuedCheckpoint.objects.bulk_create([issued], ignore_conflicts=True)
    return note


def keep_checkpoint() -> str:
    """Move the outside checkpoint up to the head, or raise LogError if the log does not extend it."""
    with one_signer():
        return replace_kept(check_against_kept())


def check_against_kept() -> Head:
    """The sealed head, proved to extend the outside checkpoint and every head seen since."""
    # In this order, because the head only grows: another process may sign between the two readings.
    note, marks, head = read_kept(), rollbacks.read_marks(), read_head()
    if note is not None:
        try:
            kept = verifier_key(head).open(note)
            ensure_extends(head, kept)
        except LogError as error:
            raise LogError(
                f"The log does not extend the checkpoint kept in {settings.CHECKPOINT_PATH}. {error} "
                "If the database was lost, run `sayso restore BACKUP`. "
                "If it was put back some other way on purpose, run `sayso audit restore`."
            ) from error
    rollbacks.ensure_reaches(head, marks)
    return head


def check_against(note: str) -> Checkpoint:
    """The checkpoint in a note that somebody kept, once the log is proved to extend it."""
    head = read_head()
    ensure_extends(head, earlier := verifier_key(head).open_earlier(note))
    return earlier


def read_head() -> Head:
    head = Head.objects.first()
    if head is None or not head.is_sealed:
        raise LogError(log.BROKEN_SEAL)
    return head


def read_kept() -> str | None:
    try:
        return Path(settings.CHECKPOINT_PATH).read_text("utf-8", errors="replace")
    except FileNotFoundError:
        return None
    except OSError as error:
        raise LogError(f"The outside checkpoint cannot be read: {error}.") from error


def replace_kept(head: Head) -> str:
    """Sign this head and keep the note, whatever was kept before. The caller is the one signer."""
    note = Checkpoint(head.origin, head.size, head.tree.root).sign(_private_key())
    if note != read_kept():
        replace_file(Path(settings.CHECKPOINT_PATH), note)
    return note


def replace_file(path: Path, text: str) -> None:
    """Whoever reads it, even after a crash, finds the old text or the new."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        with (draft := Path(folder, path.name)).open("wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


@contextmanager
def one_signer() -> Iterator[None]:
    try:
        with FileLock(f"{settings.CHECKPOINT_PATH}.lock", timeout=LOCK_WAIT_SECONDS, mode=0o600):
            yield
    except OSError as error:
        raise LogError(f"The checkpoint cannot be kept at {settings.CHECKPOINT_PATH}: {error}") from error


def _private_key() -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(keys.derive("checkpoint signing"))
