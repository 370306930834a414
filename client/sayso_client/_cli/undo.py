"""`sayso-client undo`: puts back what a call deleted or overwrote. It needs no server."""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

from .._errors import SaysoError
from .._looks.paths import as_text
from .._undo import store
from .._undo.restoring import restore
from .terminal import paint, show_plainly

MAX_NAMES = 10


def undo(arguments: argparse.Namespace) -> int:
    store.prune()
    if arguments.list:
        return _list()
    copy = _choose(arguments.id)
    try:
        entries, later_work = restore(copy)
    except ValueError as error:
        raise SaysoError(f"Nothing was changed, because {error}.") from None
    print(f"{'Undid' if entries else 'Nothing to put back for'} {copy.id}: {_show(copy.call)}")
    files = [entry for entry in entries if entry.kind not in (store.FOLDER, store.PARENT)] or entries
    for entry in files[:MAX_NAMES]:
        did = "removed " if entry.kind == store.ABSENT else "restored"
        print(f"  {did} {_show(f'{copy.workspace}/{entry.name}')}")
    if more := len(files[MAX_NAMES:]):
        print(f"  and {more:,} more")
    if later_work:
        print(f"What was there instead was saved first. `sayso-client undo {later_work}` brings it back.")
    return 0


def _choose(copy_id: str | None) -> store.Copy:
    here, copies = Path.cwd(), list(_read_copies())
    # To `exec` in a subfolder, that subfolder was the workspace.
    is_in_workspace = any(here.is_relative_to(copy.workspace) for copy in copies)
    for copy in copies:
        is_below = is_in_workspace and Path(copy.workspace).is_relative_to(here)
        is_here = is_below or here.is_relative_to(copy.workspace)
        is_next = is_here and not (copy.is_undone or copy.is_later_work)
        if copy.id == copy_id if copy_id else is_next:
            return copy
    problem = f"There is no copy {copy_id}" if copy_id else "There is nothing to undo in this folder"
    raise SaysoError(f"{problem}. `sayso-client undo --list` shows the copies that are kept.")


def _list() -> int:
    workspaces: dict[str, list[store.Copy]] = {}
    for copy in _read_copies():
        workspaces.setdefault(copy.workspace, []).append(copy)
    for workspace, copies in workspaces.items():
        print(paint(_show(workspace), "bold"))
        for copy in copies:
            saved_at = time.strftime("%Y-%m-%d %H:%M", time.localtime(copy.saved_at))
            count = sum(entry.kind in (store.FILE, store.LINK) for entry in copy.entries)
            files = f"{count:,} {'file ' if count == 1 else 'files'}"
            print(f"  {copy.id}  {saved_at}  {files:>12}  {_show(copy.call)}{' (undone)' * copy.is_undone}")
    if not workspaces:
        print("No copies are kept.")
    return 0


def _read_copies() -> Iterator[store.Copy]:
    for copy_id in store.list_ids():
        try:
            yield store.read(copy_id)
        except (ValueError, TypeError, KeyError):
            print(f"The copy {_show(copy_id)} is damaged, and was passed over.")


def _show(text: str) -> str:
    return show_plainly(as_text(text).replace("\n", " "))
