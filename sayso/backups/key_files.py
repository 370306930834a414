"""The two secrets that a backup carries, and their files in the data folder."""

import os
import secrets
import tempfile
from pathlib import Path
from typing import NamedTuple, Self

from django.conf import settings

from audit import checkpoints
from audit.signed_notes import Checkpoint
from core.errors import Refusal
from sayso import environment


class Keys(NamedTuple):
    audit: str
    secret: str

    @classmethod
    def in_use(cls) -> Self:
        path = settings.AUDIT_KEY_PATH
        return cls(
            settings.AUDIT_KEY or (path.read_text().strip() if path.exists() else ""), settings.SECRET_KEY
        )

    def adopt(self) -> None:
        """Use the audit key in this process, unless that would take over another log's data folder."""
        if self.in_use().audit not in ("", self.audit):
            if settings.AUDIT_KEY:
                raise Refusal("SAYSO_AUDIT_KEY is not this backup's key. Unset it, or set the right one.")
            if (note := checkpoints.read_kept()) and Checkpoint.read_unverified(note).size:
                raise Refusal(
                    f"{settings.DATA_DIR} holds the keys of another log. Restore into an empty SAYSO_DATA_DIR."
                )
        settings.AUDIT_KEY = self.audit

    def save(self) -> None:
        """A key that comes from the environment was kept off this disk on purpose."""
        if not environment.text("SAYSO_AUDIT_KEY"):
            _put(self.audit, settings.AUDIT_KEY_PATH, keep_earlier=True)
        if not environment.text("SAYSO_SECRET_KEY"):
            _put(self.secret, settings.DATA_DIR / "secret.key", keep_earlier=False)


def _put(secret: str, path: Path, *, keep_earlier: bool) -> None:
    if keep_earlier and path.exists() and path.read_text().strip() != secret:
        path.rename(f"{path}.replaced-{secrets.token_hex(4)}")
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        draft.write(f"{secret}\n")
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)
