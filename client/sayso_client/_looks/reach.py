"""How much a deletion or an overwrite touches, and how much of that git could not bring back.

A subject is a JSON list of paths, each as `paths.Target` takes it. A pair of them, a source and a folder, stands
for the files that copying the one into the other would replace.
"""

import json
import os
import stat
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from .._counts import Count
from . import Answer
from .paths import WIPE, Target, fixed, list_replaced, walk
from .repository import Repository, find_top

# These use os.path because pathlib is slow to import.
# ruff: noqa: PTH112, PTH120

MAX_PATHSPECS = 50


def measure(subject: str, deadline: float) -> Answer:
    subjects = json.loads(subject)
    targets = [Target(each, deadline) for each in subjects if isinstance(each, str)]
    roots = [path for target in targets for path in target.paths]
    for source, folder in (each for each in subjects if isinstance(each, list)):
        roots += (match.path for match in list_replaced(source, Target(folder, deadline), deadline))
    wiped = [path for target in targets if target.action == WIPE for path in target.paths]
    sizes, repositories = list_files(wiped, deadline, deep=True)
    sizes |= list_files(roots, deadline, deep=False)[0]
    folders = sum(os.path.isdir(path) for path in roots if path not in sizes)
    answer = count_files(sizes) | {"folders": fixed(folders), "repositories": fixed(repositories)}
    with suppress(ValueError):  # Sayso then says that git's side is not known.
        answer |= _compare_with_git(roots if sizes else [], set(sizes), deadline)
    return answer


def list_files(roots: Iterable[str], deadline: float, *, deep: bool) -> tuple[dict[str, int], int]:
    """The size of each file or link, and the number of repositories among them."""
    sizes, repositories = {}, 0
    for path, status in walk(roots, deadline, deep=deep):
        repositories += path.endswith("/.git")
        if not stat.S_ISDIR(status.st_mode):
            sizes[path] = status.st_size
    return sizes, repositories


def count_files(sizes: dict[str, int]) -> Answer:
    return {"files": fixed(len(sizes)), "bytes": Count(sum(sizes.values()))}


def _compare_with_git(roots: list[str], files: set[str], deadline: float) -> Answer:
    tops = {folder: find_top(folder) for folder in set(map(os.path.dirname, roots))}
    by_top = defaultdict(list)
    for root in roots:
        if top := tops[os.path.dirname(root)]:
            by_top[top].append(root)
    tracked: set[str] = set()
    uncommitted: set[str] = set()
    for top, paths in by_top.items():
        repository = Repository(top, deadline)
        paths = paths if len(paths) <= MAX_PATHSPECS else [os.path.commonpath(paths)]
        pathspecs = [f":(literal){path}" for path in paths]
        if found := repository.list_tracked(pathspecs):
            tracked |= found
            uncommitted |= repository.list_uncommitted(pathspecs)
    return {"untracked": fixed(len(files - tracked)), "uncommitted": fixed(len(files & uncommitted))}
