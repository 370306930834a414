"""The copies that `sayso-client undo` restores.

Each is two files: `ID.data` holds the files' contents end to end, and `ID.json` says what they are. So nothing in
the store can be run or followed, and a copy exists only once its `ID.json` does.
"""

import json
import os
import stat
import time
from contextlib import suppress
from typing import IO, Any, NamedTuple

from .._looks.paths import as_text, check_time, is_within

# These use os.path because pathlib is slow to import.
# ruff: noqa: PTH101, PTH103, PTH105, PTH107, PTH110, PTH111, PTH112, PTH115, PTH116, PTH117, PTH118, PTH120, PTH123

MAX_FILES = 20_000
MAX_BYTES = 250_000_000
MAX_STORE_BYTES = 2_000_000_000
KEEP_SECONDS = 7 * 24 * 3600
# No copy is dropped sooner to make room. The call that needs the room waits for a person instead.
KEEP_AT_LEAST_SECONDS = 24 * 3600
CHUNK_BYTES = 1 << 20

FILE, FOLDER, LINK, ABSENT, PARENT = "file", "folder", "link", "absent", "parent"

# By path. None stands for a file that is not there.
Entries = dict[str, os.stat_result | None]


class Entry(NamedTuple):
    name: str
    """From the workspace."""
    kind: str
    """A `PARENT` is a folder that the call leaves alone, and that is made again only if it has gone."""
    mode: int = 0
    modified_ns: int = 0
    offset: int = 0
    size: int = 0
    leads_to: str = ""


class Copy(NamedTuple):
    id: str
    workspace: str
    saved_at: float
    entries: list[Entry]
    call: str
    is_undone: bool = False
    is_later_work: bool = False
    """It holds what an undo replaced, and so is restored only by its id."""


def save(workspace: str, entries: Entries, call: str, deadline: float, *, undoing: str = "") -> str:
    """Returns the copy's id, or raises and leaves nothing behind.

    `undoing` is the copy that is about to replace these entries.
    """
    size = sum(status.st_size for status in entries.values() if status and stat.S_ISREG(status.st_mode))
    if len(entries) > MAX_FILES or size > MAX_BYTES:
        raise ValueError(
            f"it is more than the {MAX_FILES:,} files or {MAX_BYTES // 10**6} MB that a copy may hold"
        )
    if is_within(os.path.realpath(find_folder()), workspace):
        raise ValueError("the folder for copies is inside the workspace")
    _prepare_folder()
    if prune(room_for=size, keep=undoing) + size > MAX_STORE_BYTES:
        raise ValueError("the last day's copies leave no room for it")
    copy_id = os.urandom(4).hex()
    with _create(f"{copy_id}.data", os.O_EXCL) as data:
        try:
            saved = _list_parents(workspace, entries)
            for path, status in entries.items():
                check_time(deadline)
                saved.append(_save_entry(path, path[len(workspace) + 1 :], status, data))
            _sync(data)
            write(Copy(copy_id, workspace, time.time(), sorted(saved), call, is_later_work=bool(undoing)))
        except BaseException:
            discard(copy_id)
            raise
    return copy_id


def _list_parents(workspace: str, entries: Entries) -> list[Entry]:
    parents: dict[str, int] = {}
    for path in entries:
        while (path := os.path.dirname(path)) != workspace and path not in entries and path not in parents:
            if os.path.isdir(path):
                parents[path] = stat.S_IMODE(os.lstat(path).st_mode)
    return [Entry(path[len(workspace) + 1 :], PARENT, mode) for path, mode in parents.items()]


def check_kind(name: str, status: os.stat_result) -> None:
    if stat.S_IFMT(status.st_mode) not in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK):
        raise ValueError(f"{as_text(name)} is a socket, a pipe or a device")


def _save_entry(path: str, name: str, status: os.stat_result | None, data: IO[bytes]) -> Entry:
    if status is None:
        return Entry(name, ABSENT)
    if stat.S_ISLNK(status.st_mode):
        return Entry(name, LINK, leads_to=os.readlink(path))
    if stat.S_ISDIR(status.st_mode):
        return Entry(name, FOLDER, stat.S_IMODE(status.st_mode))
    check_kind(name, status)
    offset = data.tell()
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", buffering=0) as file:
        while data.tell() - offset <= status.st_size and (chunk := file.read(CHUNK_BYTES)):
            data.write(chunk)
        if (
            data.tell() - offset != status.st_size
            or os.fstat(file.fileno()).st_mtime_ns != status.st_mtime_ns
        ):
            raise ValueError(f"{as_text(name)} is being written to")
    return Entry(name, FILE, stat.S_IMODE(status.st_mode), status.st_mtime_ns, offset, status.st_size)


def write(copy: Copy) -> None:
    with _create(f"{copy.id}.new", os.O_TRUNC) as file:
        file.write(json.dumps(copy._asdict()).encode())
        _sync(file)
    os.replace(_locate(f"{copy.id}.new"), _locate(f"{copy.id}.json"))


def read(copy_id: str) -> Copy:
    with open(_locate(f"{copy_id}.json"), "rb") as file:
        fields: dict[str, Any] = json.load(file)
    return Copy(**fields)._replace(entries=[Entry(*entry) for entry in fields["entries"]])


def open_data(copy_id: str) -> IO[bytes]:
    return open(_locate(f"{copy_id}.data"), "rb")


def list_ids() -> list[str]:
    """Newest first."""
    return [copy_id for copy_id, _, _ in reversed(_list_data()) if os.path.exists(_locate(f"{copy_id}.json"))]


def discard(copy_id: str) -> None:
    for ending in ("json", "new", "data"):
        with suppress(FileNotFoundError):
            os.remove(_locate(f"{copy_id}.{ending}"))


def prune(*, room_for: int = 0, keep: str = "") -> int:
    """Drops the copies that are too old, and the oldest of those that are in the way. Returns the bytes left."""
    copies = _list_data()
    total = sum(size for _, _, size in copies)
    for copy_id, saved_at, size in copies:
        longest = KEEP_AT_LEAST_SECONDS if total + room_for > MAX_STORE_BYTES else KEEP_SECONDS
        if time.time() - saved_at > longest and copy_id != keep:
            discard(copy_id)
            total -= size
    return total


def _list_data() -> list[tuple[str, float, int]]:
    """Each copy's id, time and size, oldest first."""
    times: dict[str, float] = {}
    sizes: dict[str, int] = {}
    with suppress(FileNotFoundError), os.scandir(find_folder()) as files:
        for file in files:
            copy_id, _, ending = file.name.partition(".")
            with suppress(FileNotFoundError):  # A parallel hook dropped it.
                sizes[copy_id] = sizes.get(copy_id, 0) + max(file.stat().st_size, 4096)
                if ending == "data":
                    times[copy_id] = file.stat().st_mtime
    return sorted(((copy_id, at, sizes[copy_id]) for copy_id, at in times.items()), key=lambda each: each[1])


def find_folder() -> str:
    home = os.environ.get("XDG_DATA_HOME", "")
    home = home if os.path.isabs(home) else os.path.expanduser("~/.local/share")
    return os.path.join(home, "sayso-client", "undo")


def _prepare_folder() -> None:
    os.makedirs(find_folder(), mode=0o700, exist_ok=True)
    if os.stat(find_folder()).st_uid != os.geteuid():
        raise ValueError("the folder for copies belongs to another user")
    os.chmod(find_folder(), 0o700)


def _locate(name: str) -> str:
    return os.path.join(find_folder(), name)


def _create(name: str, flag: int) -> IO[bytes]:
    return open(os.open(_locate(name), os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW | flag, 0o600), "wb")


def _sync(file: IO[bytes]) -> None:
    file.flush()
    os.fsync(file.fileno())
