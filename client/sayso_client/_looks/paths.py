"""Finds the files that a path in a call stands for: wildcards expanded, links resolved, folders walked.

A subject is an action and a path, with `/./` after the workspace: `wipe /srv/shop/./data/*`. Endings may
follow the action: `overwrite,.gz /srv/shop/./*` is only those files that have a namesake with `.gz` added.
"""

import os
import stat
import time
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from .._counts import Count

# These use os.path because pathlib is slow to import.
# ruff: noqa: PTH111, PTH112, PTH114, PTH118, PTH120

REMOVE, WIPE, OVERWRITE = "remove", "wipe", "overwrite"


class Match(NamedTuple):
    path: str
    """No folder in it is a link."""
    links: tuple[tuple[str, str], ...] = ()
    """Each link that was followed to get here, and where it leads."""


class Target:
    """`widest` takes all that a wildcard matches in any shell, as with `dotglob`, `globstar` or `nocaseglob`."""

    def __init__(self, subject: str, deadline: float, *, widest: bool = False) -> None:
        does, _, path = subject.partition(" ")
        self.action, *endings = does.split(",")
        self.named_workspace, separator, pattern = path.partition("/./")
        if os.name != "posix" or not separator:
            raise ValueError("paths of this form are not measured")
        self.workspace = os.path.realpath(os.path.expanduser(self.named_workspace or "/"))
        self.deletes = self.action in (REMOVE, WIPE)
        self._deadline, self._widest = deadline, widest
        self.matches = self._expand(pattern, endings)

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(match.path for match in self.matches))

    def show(self, path: str) -> str:
        """As Sayso knows it, to which the workspace's own name may be a link."""
        if is_within(path, self.workspace) and self.workspace != "/":
            path = self.named_workspace + path.removeprefix(self.workspace)
        return as_text(path)

    def _expand(self, pattern: str, endings: list[str]) -> list[Match]:
        parts = [part for part in pattern.split("/") if part not in ("", ".")]
        if self._widest:
            parts = [each for part in parts for each in _spell_any_depth(part)]
            parts += ["*"] * (parts[-1:] == ["**"])
        # `rm -r link` deletes the link, and `rm -r link/` what it leads to.
        follows_last = not self.deletes or pattern.endswith(("/", "/."))
        matches = [Match(self.workspace)]
        for index, part in enumerate(parts):
            is_last = index == len(parts) - 1
            if part == "**" and not is_last:
                matches = [below for match in matches for below in self._descend(match)]
                continue
            # `find -name`, which Sayso writes with `**`, matches hidden names too.
            hidden = self._widest or "**" in parts[:index]
            matches = [
                _enter(match, name, follow=follows_last or not is_last)
                for match in matches
                for name in self._list_names(match.path, part, hidden=hidden)
                if not (is_last and endings) or _has_namesake(os.path.join(match.path, name), endings)
            ]
        return [match for match in matches if not self.deletes or os.path.lexists(match.path)]

    def _descend(self, match: Match) -> Iterator[Match]:
        """Some shells read `**` as any depth, and others as `*`, which follows links."""
        for name in self._list_names(match.path, "*", hidden=False):
            if (below := _enter(match, name, follow=True)).links != match.links:
                yield below
        folders = [match.path]
        while folders:
            check_time(self._deadline)
            yield match._replace(path=(folder := folders.pop()))
            entries = _list(folder)
            folders += [each.path for each in entries if each.is_dir(follow_symlinks=False)]
            if self._widest:  # Bash's `./**/name` looks one step into a link at any depth.
                here = match._replace(path=folder)
                yield from (_enter(here, each.name, follow=True) for each in entries if each.is_symlink())

    def _list_names(self, folder: str, part: str, *, hidden: bool) -> list[str]:
        """Sayso does not say which marks were quoted, so a name may match either way."""
        check_time(self._deadline)
        if not any(mark in part for mark in "*?["):
            return [part]
        globs = {part.replace("[^", "[!"), part.replace("[", "[[]")}
        names = sorted(
            name
            for name in (entry.name for entry in _list(folder))
            if (hidden or part[0] == "." or name[0] != ".") and any(self._fits(name, each) for each in globs)
        )
        return names or [part]

    def _fits(self, name: str, glob: str) -> bool:
        return fnmatchcase(name, glob) or (self._widest and fnmatchcase(name.lower(), glob.lower()))


def _spell_any_depth(part: str) -> list[str]:
    """Zsh can read `**.csv` as `**/*.csv`."""
    if "***" in part:
        raise ValueError("in zsh, *** follows every link")
    return ["**", part[1:]] if part.startswith("**") and part != "**" else [part]


def _has_namesake(path: str, endings: list[str]) -> bool:
    return any(os.path.lexists(path + ending) for ending in endings)


def _enter(match: Match, name: str, *, follow: bool) -> Match:
    path = os.path.dirname(match.path) if name == ".." else os.path.join(match.path, name)
    if not (follow and os.path.islink(path)):
        return match._replace(path=path)
    real = os.path.realpath(path)
    if match.path == "/":  # The system's own, such as /tmp on macOS.
        return match._replace(path=real)
    return Match(real, (*match.links, (path, real)))


def _list(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except (FileNotFoundError, NotADirectoryError):
        return []


def read_status(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def walk(roots: Iterable[str], deadline: float, *, deep: bool = True) -> Iterator[tuple[str, os.stat_result]]:
    """Everything that is there, once, with each folder before what it holds. It follows no link."""
    waiting, seen = sorted(roots, reverse=True), set()
    while waiting:
        check_time(deadline)
        path = waiting.pop()
        if path in seen or (status := read_status(path)) is None:
            continue
        seen.add(path)
        yield path, status
        if deep and stat.S_ISDIR(status.st_mode):
            waiting += [entry.path for entry in _list(path)]


def list_replaced(source: str, folder: Target, deadline: float, *, widest: bool = False) -> Iterator[Match]:
    """The files and links in the folder that have the name of one in the source, once that is copied into it."""
    for top in Target(source, deadline, widest=widest).paths:
        for into in folder.paths:
            if not os.path.lexists(os.path.join(into, os.path.relpath(top, os.path.dirname(top)))):
                continue
            for path, _ in walk([top], deadline):
                arrival = os.path.normpath(os.path.join(into, os.path.relpath(path, os.path.dirname(top))))
                if os.path.lexists(arrival) and not os.path.isdir(arrival):
                    real = os.path.realpath(arrival)
                    yield Match(real, ((arrival, real),) * (real != arrival))


def has_other_names(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode) and status.st_nlink > 1


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def as_text(name: str) -> str:
    """A file's name need not be UTF-8."""
    return os.fsencode(name).decode(errors="replace")


def fixed(count: int) -> Count:
    """It may shrink, but one more voids the approval."""
    return Count(count, at_most=count)


def check_time(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise TimeoutError
