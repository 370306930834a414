"""A path that a step changes, spelt so that a client can find the same files as the step will."""

import re

from risk.enums import Action
from risk.paths.spelling import is_unresolved, normalise
from risk.steps import Change

# Ranges, character classes and extended globs, which a client does not expand.
_UNEXPANDED = re.compile(r"\{[^/]*\.\.|\[[:=.]\w+[:=.]\]|[!@+*?]\(")


def spell_change(action: Action, path: str, cwd: str | None) -> Change:
    """Its dots and its last slash stay, since `link/..` and `link/` are not what they look like."""
    if cwd and not path.startswith(("/", "~")):
        path = f"{normalise(cwd).rstrip('/')}/{path}"
    is_vague = is_unresolved(path) or _UNEXPANDED.search(path) or "://" in path
    return Change(action, path if path.startswith(("/", "~")) and not is_vague else None)
