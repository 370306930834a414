"""Adds the hook to a host's settings, or takes it out, and leaves the rest as it was."""

import os
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from .. import _json
from .._api import Api
from .._errors import SaysoError, Unavailable
from .._options import digest
from .._settings import Endpoint, find_endpoint
from . import wire
from .hosts import HOSTS, Cursor, Host

_REPORT_TIMEOUT_SECONDS = 30
_OURS = re.compile(r"sayso[-_]client'? hook ")


def install(name: str, *, project: bool, timeout_seconds: int) -> int:
    host, endpoint = HOSTS[name], find_endpoint()
    path = _find_settings(host, project=project)
    settings = _without_hooks(_read_settings(path))
    warning = _try_key(endpoint)
    key_file = _find_key_file(name, path)
    arguments = ["hook", name, "--url", endpoint.url, "--key-file", str(key_file)]
    command = shlex.join([*_find_program(), *arguments, "--timeout", str(timeout_seconds)])
    # Hosts run the tool after any exit status but 2, and so they would if this program were moved or broken.
    gating = host.describe_hook(f"{command} || exit 2", timeout_seconds, blocking=True)
    reporting = host.describe_hook(command, _REPORT_TIMEOUT_SECONDS, blocking=False)
    if isinstance(host, Cursor):
        settings.setdefault("version", 1)
    for event, hook in {host.before_event: gating, **dict.fromkeys(host.after_events, reporting)}.items():
        entries = settings.setdefault("hooks", {}).setdefault(event, [])
        if not isinstance(entries, list):
            raise SaysoError(f"hooks.{event} in {path} is not a list, so the file was left alone.")
        entries.append(hook)
    _write(key_file, endpoint.secret)
    _write(path, _json.dumps(settings, indent="  ", ascii_only=False))
    print(f"Added the Sayso hook to {path}. {host.next_step}")
    print(f"The key is in {key_file}. Unset SAYSO_API_KEY, so that the agent's commands do not inherit it.")
    print(f"To undo: sayso-client uninstall {name}{' --project' * project}")
    if warning:
        print(warning, file=sys.stderr)
    return 0


def uninstall(name: str, *, project: bool) -> int:
    path = _find_settings(HOSTS[name], project=project)
    before = _read_settings(path)
    after = _without_hooks(before)
    if after == before:
        elsewhere = "the user's settings, leave out" if project else "this folder's settings, add"
        print(f"{path} has no Sayso hook. For {elsewhere} --project.")
    else:
        _write(path, _json.dumps(after, indent="  ", ascii_only=False))
        print(f"Removed the Sayso hook from {path}.")
    _find_key_file(name, path).unlink(missing_ok=True)
    return 0


def _try_key(endpoint: Endpoint) -> str | None:
    """A wrong key would block every call, so it stops the installation. A server that is down only warns."""
    try:
        wire.run(Api(endpoint.url, timeout_seconds=5).check("install"), endpoint)
    except Unavailable as error:
        return error.message
    return None


def _find_settings(host: Host, *, project: bool) -> Path:
    if project:
        return Path.cwd() / host.folder / host.project_file
    return Path(os.environ.get(host.folder_variable or "") or Path.home() / host.folder) / host.user_file


def _find_key_file(name: str, settings: Path) -> Path:
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config").absolute()
    return folder / "sayso-client" / f"{name}-{digest(str(settings.resolve()))[:8]}.key"


def _find_program() -> list[str]:
    """By its full path, since the host's PATH need not be this shell's."""
    script = Path(sys.executable).with_name("sayso-client")
    # Without -P, a file in the agent's working folder could stand in for one of our modules.
    return [str(script)] if script.exists() else [sys.executable, "-P", "-m", "sayso_client"]


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        settings = _json.loads(path.read_bytes().strip() or b"{}") if path.exists() else {}
    except ValueError as error:
        raise SaysoError(f"{path} is not plain JSON ({error}), so it was left alone.") from None
    if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
        raise SaysoError(f"{path} does not look like a settings file, so it was left alone.")
    return settings


def _without_hooks(settings: dict[str, Any]) -> dict[str, Any]:
    hooks = {}
    for event, entries in settings.get("hooks", {}).items():
        kept = _drop_ours(entries) if isinstance(entries, list) else entries
        if kept or kept == entries:
            hooks[event] = kept
    if hooks or not settings.get("hooks"):
        return settings | {"hooks": hooks} if hooks else dict(settings)
    return {name: value for name, value in settings.items() if name != "hooks"}


def _drop_ours(entries: list[Any]) -> list[Any]:
    """An entry is a hook, or a group of them that the user may have added to."""
    kept = []
    for entry in entries:
        if isinstance(entry, dict) and isinstance(entry.get("hooks"), list) and entry["hooks"]:
            if members := _drop_ours(entry["hooks"]):
                kept.append(entry | {"hooks": members})
        elif not (isinstance(entry, dict) and _OURS.search(str(entry.get("command")))):
            kept.append(entry)
    return kept


def _write(path: Path, text: str) -> None:
    """Replaces the file whole, through any link. A new file is for its owner's eyes only."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as draft:
        draft.write(text + "\n")
    if path.exists():
        shutil.copymode(path, draft.name)
    Path(draft.name).replace(path)
