"""The files that match a pattern, such as the manifests of a repository's packages."""

import os
import time
from fnmatch import fnmatchcase

from . import Answer

MAX_PATHS = 150


def measure(subject: str, deadline: float) -> Answer:
    first, *parts = os.path.expanduser(subject).split("/")  # noqa: PTH111 (pathlib slows the hook)
    paths = [first]
    for part in parts:
        if part == "**":
            for path in paths:  # It grows as it goes.
                paths += [
                    entry.path for entry in _list(path, deadline) if entry.is_dir(follow_symlinks=False)
                ]
        elif any(mark in part for mark in "*?["):
            paths = [
                each.path for path in paths for each in _list(path, deadline) if fnmatchcase(each.name, part)
            ]
        else:
            paths = [f"{path}/{part}" for path in paths]
    found = sorted(set(filter(os.path.isfile, paths)))
    return {"paths": found} if len(found) <= MAX_PATHS else {"error": f"more than {MAX_PATHS} files match"}


def _list(folder: str, deadline: float) -> list[os.DirEntry[str]]:
    """Without what package managers pass over."""
    if time.monotonic() > deadline:
        raise TimeoutError
    try:
        with os.scandir(f"{folder}/") as entries:
            return [each for each in entries if each.name != "node_modules" and not each.name.startswith(".")]
    except (FileNotFoundError, NotADirectoryError):
        return []
