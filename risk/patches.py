"""Codex's patch format."""

import re
from collections.abc import Sequence
from itertools import pairwise

from risk.enums import Operation
from risk.paths.edits import Edit

NO_FILE = "The patch names no file in a form that Sayso knows."

_HEADER = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to):(.*)", re.IGNORECASE)


def read_patch(patch: str) -> list[tuple[Operation, str, list[Edit] | None]]:
    """What happens to each file. Codex's parser trims lines, so an indented header counts too."""
    lines = patch.split("\n")
    headers = [(at, match) for at, line in enumerate(lines) if (match := _HEADER.match(line.strip()))]
    changes = []
    for (start, header), (end, following) in pairwise([*headers, (len(lines), None)]):
        assert header
        kind = header[1].lower()
        is_moved = kind == "move to" or (following is not None and following[1].lower() == "move to")
        is_shown = kind != "delete file" and not is_moved
        edits = _read_hunks(lines[start + 1 : end], is_new=kind == "add file") if is_shown else None
        changes.append(
            (Operation.DELETE if kind == "delete file" else Operation.WRITE, header[2].strip(), edits)
        )
    return changes


def _read_hunks(lines: Sequence[str], *, is_new: bool) -> list[Edit] | None:
    hunks: list[list[str]] = [[]]
    for line in lines:
        if line.startswith("@@"):
            hunks.append([])
        elif line[:1] in (" ", "+", "-"):
            hunks[-1].append(line)
        elif line and not line.startswith("*** End"):
            return None
    return [Edit(None if is_new else _join(hunk, "+"), _join(hunk, "-")) for hunk in hunks if hunk] or None


def _join(hunk: Sequence[str], without: str) -> str:
    return "\n".join(line[1:] for line in hunk if line[0] != without)
