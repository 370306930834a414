"""Saves what a call will delete or overwrite, so that it can be undone. It is the one look that writes anything.

A subject is a JSON object with the words of the `call`, and its `paths` as `paths.Target` takes them.
"""

import json
import os
import re
import stat
import time
from contextlib import suppress

from .._undo import store
from . import Answer
from .file import CREDENTIALS
from .paths import WIPE, Target, as_text, is_within, read_status, walk

# These use os.path because pathlib is slow to import.
# ruff: noqa: PTH112, PTH114, PTH118, PTH119, PTH120

MAX_SECONDS = 10
BUILD_FOLDERS = {
    *("dist", "build", "_build", "target", "coverage", "htmlcov", "storybook-static"),
    *(".nuxt", ".output", ".svelte-kit", ".parcel-cache", ".docusaurus"),
}
# Sayso has rated the paths that the call names. These are for what lies deeper, and for where a wildcard leads.
NEEDS_A_PERSON = {
    "which may hold credentials": CREDENTIALS,
    "which looks like a database": re.compile(
        r"\.(db3?|sqlite3?|duckdb|[mr]db|aof|ibd|mdf)(-wal|-shm|-journal)?$|/(pg_version|ibdata1|wiredtiger)$"
    ),
    "which holds a repository's history": re.compile(r"/\.(git|hg|svn|jj)(/|$)"),
    "which configures a coding agent": re.compile(
        r"/\.(claude|codex|cursor|gemini|qwen|copilot|windsurf|factory|opencode|clinerules|mcp\.json)(/|$)"
    ),
    "which looks like a backup": re.compile(
        r"[/._-](back-?ups?|bkps?)([._-][\w-]*)?(\.(sql|tar|t?gz|zip|dump))*$"
    ),
}
# A database or a key under any name. A database that is in use cannot be copied soundly.
_TELLING_CONTENT = re.compile(
    rb"SQLite format 3\0|.{8}DUCK|REDIS\d{4}|-----BEGIN [A-Z ]*PRIVATE KEY", re.DOTALL
)


def measure(subject: str, deadline: float) -> Answer:
    deadline = time.monotonic() + MAX_SECONDS
    question = json.loads(subject)
    targets = [Target(each, deadline) for each in question["paths"]]
    workspace = targets[0].workspace
    if not os.path.isdir(workspace):
        raise ValueError("the workspace is not on this machine")
    entries: store.Entries = {}
    rebuilt: dict[str, bool] = {}
    for target in targets:
        links = dict(link for match in target.matches for link in match.links)
        if outside := [path for path in (*target.paths, *links.values()) if not is_within(path, workspace)]:
            raise ValueError(f"{as_text(outside[0])} is outside the workspace")
        if target.deletes and workspace in target.paths:
            raise ValueError("it deletes the workspace itself")
        for root in target.paths:
            if os.path.basename(root).startswith("-"):  # To `rm *`, a file named `-r` is an option.
                raise ValueError(f"the name {as_text(os.path.basename(root))} could be taken for an option")
            found = _gather(root, target, deadline)
            if not (target.deletes and _is_build_output(root, workspace, rebuilt, deadline)):
                entries |= found
        if not target.deletes:  # `sed -i` and `mv` put a file in a link's place.
            entries |= walk((link for link, real in links.items() if not os.path.isdir(real)), deadline)
    skipped = [as_text(os.path.relpath(path, workspace)) for path, is_output in rebuilt.items() if is_output]
    copy = store.save(workspace, entries, question["call"], deadline) if entries else None
    return {"id": copy, "build_output": skipped[:20]}


def _gather(root: str, target: Target, deadline: float) -> store.Entries:
    if (top := read_status(root)) is None:
        _check_name(root.removeprefix(f"{target.workspace}/"))
        while not os.path.lexists(os.path.dirname(root)):
            root = os.path.dirname(root)
        return {root: None}
    if stat.S_ISDIR(top.st_mode) and not target.deletes:
        return {}
    entries: store.Entries = {}
    for path, status in walk([root], deadline, deep=target.action == WIPE):
        name = path.removeprefix(f"{target.workspace}/")
        _check_name(name, is_folder=stat.S_ISDIR(status.st_mode), is_root=path == root)
        if stat.S_ISREG(status.st_mode) and _TELLING_CONTENT.match(_read_start(path)):
            raise ValueError(f"it includes {as_text(name)}, which is a database or a key")
        if stat.S_ISREG(status.st_mode) and status.st_nlink > 1 and not target.deletes:
            raise ValueError(f"{as_text(name)} is a hard link, so another file would change with it")
        if stat.S_ISDIR(status.st_mode) and os.path.ismount(path):
            raise ValueError(f"{as_text(name)} is another file system")
        entries[path] = status
    return entries


def _check_name(name: str, *, is_folder: bool = False, is_root: bool = True) -> None:
    """Below a folder that has passed, the last two parts are enough, and much faster to search."""
    end = "./" + "/".join(name.lower().split("/")[0 if is_root else -2 :])
    for why, pattern in NEEDS_A_PERSON.items():
        if pattern.search(f"{end}/" if is_folder and pattern is CREDENTIALS else end):
            raise ValueError(f"it includes {as_text(name)}, {why}")


def _read_start(path: str) -> bytes:
    file = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        return os.read(file, 64)
    finally:
        os.close(file)


def _is_build_output(path: str, workspace: str, known: dict[str, bool], deadline: float) -> bool:
    parts = os.path.relpath(path, workspace).split("/")
    depth = next((depth for depth, part in enumerate(parts, 1) if part in BUILD_FOLDERS), 0)
    folder = os.path.join(workspace, *parts[:depth])
    if not depth or os.path.islink(folder) or not os.path.isdir(folder):
        return False
    if folder not in known:
        from .repository import Repository

        known[folder] = False
        with suppress(ValueError):
            repository = Repository(os.path.dirname(folder), deadline)
            # A repository above the workspace, such as one for dotfiles, may ignore everything.
            known[folder] = repository.ignores(folder) and not repository.ignores(os.path.dirname(folder))
    return known[folder]
