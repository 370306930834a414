"""Secrets kept as files that only their owner can read."""

import contextlib
import os
import secrets
import tempfile
from pathlib import Path


def read_or_create(path: Path) -> str:
    """The secret at `path`. Processes that start together all get the same one."""
    if not path.exists():
        # Temporary files have mode 0600. Linking publishes the file whole, and fails if another won.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(secrets.token_hex(32) + "\n")
            draft.flush()
            os.fsync(draft.fileno())
            with contextlib.suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()
