"""Tells the person at a host that a call waits, and where. A host shows nothing that a running hook prints."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from .._models import Request
from .running import find_state_folder

# These use os.path because pathlib is slow to import.
# ruff: noqa: PTH103, PTH107, PTH118, PTH120, PTH123

# Claude Code runs this every second, so it starts no interpreter. A file ends with the process id of its hook.
_COMMAND = (
    'for f in "${XDG_STATE_HOME:-$HOME/.local/state}/sayso-client/waiting/$CLAUDE_CODE_SESSION_ID".*; '
    'do kill -0 "${f##*.}" 2>/dev/null && cat "$f"; done; true'
)
STATUS_LINE = {"type": "command", "command": _COMMAND, "refreshInterval": 1}


def is_our_status_line(setting: Any) -> bool:
    return isinstance(setting, dict) and setting.get("command") == _COMMAND


@contextmanager
def announcing(session: object) -> Iterator[Callable[[Request], None]]:
    """Yields what puts a waiting request in the status line, until the block ends."""
    path = os.path.join(
        find_state_folder("waiting"), f"{re.sub(r'[^0-9A-Za-z-]', '_', str(session))}.{os.getpid()}"
    )

    def announce(request: Request) -> None:
        from .._cli.terminal import show_plainly

        with suppress(OSError):
            os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
            with open(path, "w", encoding="utf-8") as file:
                print(show_plainly(f"Waiting in Sayso: {request.url}"), file=file)

    try:
        yield announce
    finally:
        with suppress(OSError):
            os.remove(path)
