"""One secret, kept outside the database, from which every key of the log is derived."""

import hmac
from functools import cache
from pathlib import Path

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.conf import settings

from core.errors import LogError
from core.secret_files import read_or_create

MIN_SECRET_LENGTH = 32


def create_if_missing() -> None:
    if not settings.AUDIT_KEY:
        read_or_create(settings.AUDIT_KEY_PATH)


@cache
def derive(purpose: str) -> bytes:
    """A 32-byte key for this purpose alone."""
    return HKDF(SHA256(), length=32, salt=None, info=f"sayso {purpose}".encode()).derive(_secret())


def digest(purpose: str, text: str) -> str:
    """A fingerprint of `text` that cannot be matched against guesses without the secret."""
    return hmac.digest(derive(purpose), text.encode(), "sha256").hex()


def salt(purpose: str) -> str:
    """A purpose whose key no backup can give, for whatever is made from a secret in a call.

    The salt lies beside the outside checkpoint, which all hosts share and backups leave out. It may be lost, so
    whatever depends on it has to fail closed.
    """
    path = Path(f"{settings.CHECKPOINT_PATH}.salt")
    try:
        return f"{purpose} {read_or_create(path)}"
    except OSError as error:
        raise LogError(f"The salt for secrets cannot be kept at {path}: {error}") from error


def _secret() -> bytes:
    try:
        secret = settings.AUDIT_KEY.encode() or settings.AUDIT_KEY_PATH.read_bytes().strip()
    except OSError as error:
        raise LogError(
            f"The log has entries, but its key cannot be read ({error}). "
            "Put the file back from your backup, or set SAYSO_AUDIT_KEY."
        ) from error
    if len(secret) < MIN_SECRET_LENGTH:
        source = "SAYSO_AUDIT_KEY" if settings.AUDIT_KEY else settings.AUDIT_KEY_PATH
        raise LogError(f"{source} must hold at least {MIN_SECRET_LENGTH} random characters.")
    return bytes(secret)
