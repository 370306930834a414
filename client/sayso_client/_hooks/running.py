"""Remembers which request let a call run, for the later hook process that reports its outcome."""

import os
import time
from contextlib import suppress
from typing import NamedTuple

# These use os.path because pathlib is slow to import.
# ruff: noqa: PTH103, PTH107, PTH111, PTH118, PTH123, PTH208

_FORGET_AFTER_SECONDS = 24 * 3600
_BRIEF_SECONDS = 1


class Call(NamedTuple):
    request_id: str
    is_up_to_date: bool
    """The model was told all instructions when this call began, and that was a moment ago."""


def remember(call: str, request_id: str, *, was_told: bool) -> None:
    """A read-only home costs the outcome, not the call."""
    with suppress(OSError):
        os.makedirs(find_state_folder("running"), mode=0o700, exist_ok=True)
        with open(os.path.join(find_state_folder("running"), f"{call}.{request_id}"), "w") as file:
            file.write("told" if was_told else "")


def recall(call: str) -> Call | None:
    """Takes the latest request for `call`, and forgets calls that the host never ran."""
    try:
        with os.scandir(find_state_folder("running")) as listing:
            entries = sorted(listing, key=_read_age)
    except OSError:
        return None
    found = None
    for entry in entries:
        wanted = found is None and entry.name.startswith(f"{call}.")
        if wanted or _read_age(entry) > _FORGET_AFTER_SECONDS:
            with suppress(OSError):
                is_up_to_date = entry.stat().st_size > 0 and 0 <= _read_age(entry) < _BRIEF_SECONDS
                os.remove(entry)
                found = Call(entry.name.partition(".")[2], is_up_to_date) if wanted else found
    return found


def has_any(prefix: str) -> bool:
    """Whether a call whose name starts so is still running. When that cannot be told, one may be."""
    try:
        os.makedirs(find_state_folder("running"), mode=0o700, exist_ok=True)
        return any(name.startswith(prefix) for name in os.listdir(find_state_folder("running")))
    except OSError:
        return True


def _read_age(entry: os.DirEntry[str]) -> float:
    try:
        return time.time() - entry.stat().st_mtime
    except OSError:  # A parallel hook took it.
        return 0


def find_state_folder(name: str) -> str:
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return os.path.join(state, "sayso-client", name)
