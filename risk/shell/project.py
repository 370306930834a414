"""Whether a path belongs to the project in which a command runs."""

import posixpath
import re

from risk.paths import is_unresolved, normalise, places
from risk.shell.values import Scope, Value

_SYSTEM_FOLDER = re.compile(r"(/usr)?/s?bin|/(usr/local|opt/homebrew|snap)/bin")
_ENVIRONMENT_FOLDER = re.compile(
    r"(?P<project>(.*/)?)(\.?(venv|virtualenv)[\w.-]*|env|\.tox/[\w.-]+|vendor)/(bin|Scripts)"
    r"|(?P<package>(.*/)?)node_modules/\.bin"
)


def is_in_system_folder(program: Value) -> bool:
    return _SYSTEM_FOLDER.fullmatch(posixpath.dirname(program.text)) is not None


def is_in_environment(program: Value, scope: Scope) -> bool:
    """Such as `.venv/bin/pytest` and `node_modules/.bin/jest`."""
    return not program.unknown and is_environment_folder(posixpath.dirname(program.text), scope)


def is_environment_folder(folder: str, scope: Scope) -> bool:
    found = _ENVIRONMENT_FOLDER.fullmatch(folder[:400])
    return found is not None and is_in_project(
        found["project"] or found["package"] or ".", scope, or_above=True
    )


def is_in_project(path: str, scope: Scope, *, or_above: bool = False) -> bool:
    """Whether it is under the folder where the command runs. An environment may be kept further up."""

    def is_near(cwd: str | None) -> bool:
        here, there = normalise(cwd or "."), normalise(path, cwd)
        if is_unresolved(there) or places.HOME_OR_ABOVE.search(there.lower()):
            return False
        if cwd is None:
            return not there.startswith(("/", "~", "..")) and ":" not in there
        is_above = or_above and there.count("/") > 1 and here.startswith(f"{there}/")
        return is_above or f"{there}/".startswith(f"{here}/")

    return scope.host is None and all(map(is_near, scope.folders))
