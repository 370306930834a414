"""The folder that `{workspace}` stands for in a rule's `target`."""

import re
from collections.abc import Mapping
from typing import Any

from policy.paths import is_unresolved, normalise

ABSOLUTE = re.compile(r"/|~|[A-Za-z]:")
# An agent that is started in, or moves to, a home folder or above it has no workspace.
TOO_WIDE = re.compile(r"~[^/]*|/root|/|([a-z]:)?(/(home|users)(/[^/]+)?)?", re.IGNORECASE)


def find_workspace(facts: Mapping[str, Any]) -> str | None:
    folder = facts.get("workspace", facts.get("cwd"))
    if not isinstance(folder, str):
        return None
    folder = normalise(folder)
    usable = ABSOLUTE.match(folder) and not TOO_WIDE.fullmatch(folder) and not is_unresolved(folder)
    return folder if usable else None
