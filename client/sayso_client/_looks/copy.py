"""Saves what a call will delete or overwrite, so that it can be undone. It is the one look that writes anything.

A subject is a JSON object with the words of the `call`, and its `paths` as `paths.Target` takes them. All of those
are saved, or nothing is. The paths in `also` are saved as far as they can be, and so are the files that each of the
`merges`, a source and a folder, would replace.
"""

import json
import os
import re
import stat
import time
from contextlib import suppress

from .._undo import store
from . import TOO_SLOW, Answer
from .file import CREDENTIALS
from .paths import WIPE, Target, as_text, has_other_names, is_within, list_replaced, read_status, walk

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
    question, deadline = json.loads(subject), time.monotonic() + MAX_SECONDS
    needed = _Selection(deadline)
    for path in question["paths"]:
        needed.add(path)
    further = _Selection(deadline - MAX_SECONDS / 2, is_lenient=True)
    for path in question.get("also", ()):
        further.add(path)
    for source, folder in question.get("merges", ()):
        further.add(folder, source)
    workspace, copy, entries = needed.workspace or further.workspace, None, needed.entries
    if further.entries:
        try:
            copy = store.save(workspace, further.entries | entries, question["call"], deadline)
        except (OSError, ValueError) as error:
            further.leave_out(error)
    if entries and not copy:
        copy = store.save(workspace, entries, question["call"], time.monotonic() + MAX_SECONDS)
    rebuilt = needed.rebuilt | further.rebuilt
    skipped = [as_text(os.path.relpath(path, workspace)) for path, is_output in rebuilt.items() if is_output]
    answer = {"id": copy, "build_output": skipped[:20]}
    return answer | {"left_out": further.left_out} if further.left_out else answer


class _Selection:
    """What to save. A lenient one passes over what cannot be saved, where another raises."""

    def __init__(self, deadline: float, *, is_lenient: bool = False) -> None:
        self.workspace, self.left_out = "", ""
        self.entries: store.Entries = {}
        self.rebuilt: dict[str, bool] = {}
        self._deadline, self._is_lenient = deadline, is_lenient

    def add(self, subject: str, source: str | None = None) -> None:
        try:
            target = Target(subject, self._deadline, widest=True)
            self.workspace = target.workspace
            self._add_target(target, source)
        except (OSError, ValueError) as error:
            self.leave_out(error)

    def leave_out(self, error: Exception) -> None:
        if not self._is_lenient:
            raise error
        self.left_out = self.left_out or getattr(error, "strerror", None) or str(error) or TOO_SLOW["error"]

    def _add_target(self, target: Target, source: str | None) -> None:
        workspace, deadline = target.workspace, self._deadline
        if not os.path.isdir(workspace):
            raise ValueError("the workspace is not on this machine")
        links = dict(link for match in target.matches for link in match.links)
        if outside := [path for path in (*target.paths, *links.values()) if not is_within(path, workspace)]:
            raise ValueError(f"{as_text(outside[0])} is outside the workspace")
        if target.deletes and workspace in target.paths:
            raise ValueError("it deletes the workspace itself")
        replaced = list_replaced(source, target, deadline, widest=True) if source else target.matches
        for root in dict.fromkeys(match.path for match in replaced):
            if not is_within(root, workspace):
                self.leave_out(ValueError(f"{as_text(root)} is outside the workspace"))
                continue
            if os.path.basename(root).startswith("-") and not self._is_lenient:
                # To `rm *`, a file named `-r` is an option.
                raise ValueError(f"the name {as_text(os.path.basename(root))} could be taken for an option")
            is_output = target.deletes and _is_build_output(root, workspace, self.rebuilt, deadline)
            if not is_output:
                self.entries |= self._gather(root, target)
            elif not self._is_lenient:
                self._gather(root, target)  # It may still hold what needs a person.
        if not target.deletes:  # `sed -i` and `mv` put a file in a link's place.
            self.entries |= walk((link for link, real in links.items() if not os.path.isdir(real)), deadline)

    def _gather(self, root: str, target: Target) -> store.Entries:
        if (top := read_status(root)) is None:
            _check_name(root.removeprefix(f"{target.workspace}/"))
            while not os.path.lexists(os.path.dirname(root)):
                root = os.path.dirname(root)
            return {root: None}
        if stat.S_ISDIR(top.st_mode) and not target.deletes:
            return {}
        entries: store.Entries = {}
        refused: set[str] = set()
        for path, status in walk([root], self._deadline, deep=target.action == WIPE):
            if os.path.dirname(path) in refused:
                refused.add(path)
                continue
            try:
                self._check(path, status, target, is_root=path == root)
                entries[path] = status
            except (OSError, ValueError) as error:
                self.leave_out(error)
                refused.add(path)
        return entries

    def _check(self, path: str, status: os.stat_result, target: Target, *, is_root: bool) -> None:
        name, mode = path.removeprefix(f"{target.workspace}/"), status.st_mode
        _check_name(name, is_folder=stat.S_ISDIR(mode), is_root=is_root)
        store.check_kind(name, status)
        if stat.S_ISREG(mode) and _TELLING_CONTENT.match(_read_start(path)):
            raise ValueError(f"it includes {as_text(name)}, which is a database or a key")
        if has_other_names(status) and not target.deletes:
            # Sayso holds those that it knows of, but a wildcard is read more widely here.
            self.leave_out(
                ValueError(f"{as_text(name)} is a hard link, so another file would change with it")
            )
        if stat.S_ISDIR(mode) and os.path.ismount(path):
            raise ValueError(f"{as_text(name)} is another file system")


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
