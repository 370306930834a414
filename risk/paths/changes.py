"""A path that a step changes, spelt so that a client can find the same files as the step will."""

import re

from risk.enums import Action
from risk.paths.spelling import is_unresolved, normalise
from risk.steps import Change

# Ranges, character classes, extended globs and the shell's own folders, which a client does not expand.
_UNEXPANDED = re.compile(r"\{[^/]*\.\.|\[[:=.]\w+[:=.]\]|[!@+*?]\(|^~[-+\d]")


def has_wildcard(path: str) -> bool:
    """In its last part."""
    return any(mark in path.rstrip("/").rpartition("/")[2] for mark in "*?[")


def spell_change(action: Action, path: str, cwd: str | None) -> Change:
    """Its dots and its last slash stay, since `link/..` and `link/` are not what they look like."""
    if cwd and not path.startswith(("/", "~")):
        path = f"{normalise(cwd).rstrip('/')}/{path}"
    is_vague = is_unresolved(path) or _UNEXPANDED.search(path) or "://" in path
    return Change(action, path if path.startswith(("/", "~")) and not is_vague else None)
