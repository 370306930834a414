"""Puts a copy back. Whatever has taken a saved path's place is saved first, and no link is followed."""

import math
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from .._looks.paths import read_status, walk
from . import store
from .store import ABSENT, FILE, FOLDER, LINK, PARENT, Copy, Entry


class Restored(NamedTuple):
    entries: list[Entry]
    """Those that differed."""
    later_work: str | None
    """The id of a copy of what they replaced."""


def restore(copy: Copy) -> Restored:
    if os.path.realpath(copy.workspace) != copy.workspace or not Path(copy.workspace).is_dir():
        raise ValueError(f"{copy.workspace} has gone, or is now reached through a link")
    with store.open_data(copy.id) as data:
        if os.fstat(data.fileno()).st_size != sum(entry.size for entry in copy.entries):
            raise ValueError("the copy is damaged")
        differing, in_the_way = _compare(copy, data)
        later_work = _save_later_work(copy, in_the_way) if in_the_way else None
        try:
            for name in in_the_way:
                with _open_parent(copy.workspace, name) as (parent, last):
                    _remove(parent, last)
            for entry in differing:
                _put_back(copy.workspace, entry, data, keeps_time=entry.name not in in_the_way)
            # Last, since a folder's own mode may forbid writing in it.
            for entry in reversed(differing):
                if entry.kind in (FOLDER, PARENT):
                    with _open_parent(copy.workspace, f"{entry.name}/.") as (folder, _):
                        os.fchmod(folder, entry.mode)
        except OSError as error:
            kept = f" What it replaced is in the copy {later_work}." if later_work else ""
            raise OSError(f"The undo stopped part of the way: {error}. It can be run again.{kept}") from None
    store.write(copy._replace(is_undone=True))
    return Restored(differing, later_work)


def _compare(copy: Copy, data: IO[bytes]) -> tuple[list[Entry], set[str]]:
    """The entries that are not as they were saved, and the names at which something else now stands."""
    differing: list[Entry] = []
    in_the_way: set[str] = set()
    folders = {"."}
    for entry in copy.entries:
        path = f"{copy.workspace}/{entry.name}"
        if entry.kind == ABSENT:
            parent = os.path.dirname(path)  # noqa: PTH120
            is_reachable = os.path.realpath(parent) == parent
            is_reachable &= in_the_way.isdisjoint(map(str, PurePosixPath(entry.name).parents))
        else:
            is_reachable = str(PurePosixPath(entry.name).parent) in folders
        if (status := read_status(path) if is_reachable else None) is None:
            differing += [entry] * (entry.kind != ABSENT)
        elif entry.kind in (FOLDER, PARENT) and stat.S_ISDIR(status.st_mode):
            folders.add(entry.name)
            differing += [entry] * (entry.kind == FOLDER and stat.S_IMODE(status.st_mode) != entry.mode)
        elif not _is_same(entry, Path(path), status, data):
            differing.append(entry)
            in_the_way.add(entry.name)
    return differing, in_the_way


def _is_same(entry: Entry, path: Path, status: os.stat_result, data: IO[bytes]) -> bool:
    if entry.kind == LINK:
        return stat.S_ISLNK(status.st_mode) and os.readlink(path) == entry.leads_to  # noqa: PTH115 (it would tidy it)
    if entry.kind != FILE or (status.st_mode, status.st_size) != (stat.S_IFREG | entry.mode, entry.size):
        return False
    with path.open("rb") as file:
        return all(file.read(len(chunk)) == chunk for chunk in _read_chunks(entry, data))


def _read_chunks(entry: Entry, data: IO[bytes]) -> Iterator[bytes]:
    data.seek(entry.offset)
    for start in range(0, entry.size, store.CHUNK_BYTES):
        yield data.read(min(store.CHUNK_BYTES, entry.size - start))


def _save_later_work(copy: Copy, names: set[str]) -> str:
    found: store.Entries = dict(walk((f"{copy.workspace}/{name}" for name in names), math.inf))
    try:
        return store.save(
            copy.workspace, found, f"what undoing {copy.id} replaced", math.inf, undoing=copy.id
        )
    except (OSError, ValueError) as error:
        raise ValueError(f"later work is in the way, and could not be saved: {error}") from None


def _remove(parent: int, name: str) -> None:
    if stat.S_ISDIR(os.lstat(name, dir_fd=parent).st_mode):
        shutil.rmtree(name, dir_fd=parent)
    else:
        os.unlink(name, dir_fd=parent)


def _put_back(workspace: str, entry: Entry, data: IO[bytes], *, keeps_time: bool) -> None:
    """A file that replaces a later one gets a new time, or a build would take it for unchanged."""
    if entry.kind == ABSENT:
        return
    with _open_parent(workspace, entry.name) as (parent, name):
        if entry.kind == LINK:
            os.symlink(entry.leads_to, name, dir_fd=parent)
        elif entry.kind == FILE:
            created = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=parent)
            with os.fdopen(created, "wb") as file:
                file.writelines(_read_chunks(entry, data))
                file.flush()
                os.fchmod(file.fileno(), entry.mode)
                if keeps_time:
                    os.utime(file.fileno(), ns=(entry.modified_ns, entry.modified_ns))
        else:
            with suppress(FileExistsError):
                os.mkdir(name, 0o700, dir_fd=parent)


@contextmanager
def _open_parent(workspace: str, name: str) -> Iterator[tuple[int, str]]:
    """The folder that holds `name`, and its last part. A link planted on the way fails, however late it came."""
    *folders, last = name.split("/")
    flags = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
    parent = os.open(workspace, flags)
    try:
        for folder in folders:
            above, parent = parent, os.open(folder, flags, dir_fd=parent)
            os.close(above)
        yield parent, last
    finally:
        os.close(parent)
