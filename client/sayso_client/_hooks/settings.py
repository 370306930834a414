"""Where each coding agent reads its settings, and which Sayso hooks they hold."""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from .. import _json
from .._errors import SaysoError
from .._login import find_folder
from .._options import digest
from .hosts import HOSTS

Scope = Literal["user", "project", "managed"]
SCOPES: tuple[Scope, ...] = ("user", "project", "managed")

_OURS = re.compile(r"sayso[-_]client'? hook ")
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


class _Layout(NamedTuple):
    folder: str
    user_file: str
    project_file: str
    managed_file: str
    linux_folder: str
    macos_folder: str


_MACOS = "/Library/Application Support"
_LAYOUTS = {
    "claude-code": _Layout(
        ".claude",
        "settings.json",
        "settings.local.json",
        "managed-settings.json",
        "/etc/claude-code",
        f"{_MACOS}/ClaudeCode",
    ),
    "codex": _Layout(".codex", "hooks.json", "hooks.json", "hooks.json", "/etc/codex", "/etc/codex"),
    "gemini": _Layout(
        ".gemini", "settings.json", "settings.json", "settings.json", "/etc/gemini-cli", f"{_MACOS}/GeminiCli"
    ),
    "cursor": _Layout(".cursor", "hooks.json", "hooks.json", "hooks.json", "/etc/cursor", f"{_MACOS}/Cursor"),
}


class Installed(NamedTuple):
    """A Sayso hook on the event before a call. `entry` includes its group's `matcher`."""

    path: Path
    scope: Scope
    entry: dict[str, Any]


def refuse_windows() -> None:
    if sys.platform in ("win32", "cygwin"):
        raise SaysoError(
            "The hook needs a POSIX shell and signals to refuse a call when it fails, so on Windows it would "
            "let calls through. Run the coding agent and sayso-client inside WSL."
        )


def find_settings(name: str, scope: Scope, project: Path = Path()) -> Path:
    layout = _LAYOUTS[name]
    match name, scope:
        case _, "project":
            path = project / layout.folder / layout.project_file
        case "gemini", "managed" if moved := os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH"):
            path = Path(moved)
        case _, "managed":
            path = Path(
                layout.macos_folder if sys.platform == "darwin" else layout.linux_folder, layout.managed_file
            )
        case "claude-code", _ if moved := os.environ.get("CLAUDE_CONFIG_DIR"):
            path = Path(moved, layout.user_file)
        case "codex", _ if moved := os.environ.get("CODEX_HOME"):
            path = Path(moved, layout.user_file)
        case "gemini", _ if moved := os.environ.get("GEMINI_CLI_HOME"):
            path = Path(moved, layout.folder, layout.user_file)
        case _:
            path = Path.home() / layout.folder / layout.user_file
    return path.absolute()


def find_key_file(name: str, scope: Scope, project: Path = Path()) -> Path:
    settings = find_settings(name, scope, project)
    if scope == "managed":
        return settings.with_name("sayso.key")
    return find_folder() / f"{name}-{digest(str(settings.resolve()))[:8]}.key"


def read_settings(path: Path, *, skip_comments: bool = False) -> dict[str, Any]:
    """Comments would be lost in writing the file back, so they are an error unless skipped."""
    try:
        text = path.read_text("utf-8-sig").strip() if path.exists() else ""
        settings = _json.loads(
            (_STRING_OR_COMMENT.sub(r"\1", text) if skip_comments else text).encode() or b"{}"
        )
    except ValueError as error:
        raise SaysoError(f"{path} is not plain JSON ({error}). Mend it, and try again.") from None
    if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
        raise SaysoError(f"{path} does not look like a settings file. Mend it, and try again.")
    return settings


def is_ours(entry: object) -> bool:
    return isinstance(entry, dict) and bool(_OURS.search(str(entry.get("command"))))


def find_hooks(name: str, path: Path, scope: Scope) -> list[Installed]:
    settings = read_settings(path, skip_comments=name == "gemini")
    groups = settings.get("hooks", {}).get(HOSTS[name].before_event, [])
    entries = (group | entry for group in groups for entry in group.get("hooks", [group]))
    return [Installed(path, scope, entry) for entry in entries if is_ours(entry)]


def cursor_has_own_hook(roots: Iterable[str]) -> bool:
    """Only what `install` wrote counts. A repository can bring settings, but not the key file for them."""
    places: list[tuple[Scope, Path]] = [("user", Path()), ("managed", Path())]
    for scope, project in [*places, *(("project", Path(root)) for root in list(roots)[:1])]:
        with suppress(SaysoError, OSError):
            path = find_settings("cursor", scope, project)
            if find_key_file("cursor", scope, project).exists() and find_hooks("cursor", path, scope):
                return True
    return False
