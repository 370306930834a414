"""Adds the hook to a host's settings, or takes it out, and leaves the rest as it was."""

import os
import re
import secrets
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from itertools import pairwise
from pathlib import Path
from typing import Any

from .. import _json
from .._api import Api
from .._errors import SaysoError, Unavailable
from .._login import find_machine_endpoint, has_key_in_environment, read_login
from .._settings import Endpoint, find_endpoint, find_url, read_key
from . import wire
from .hosts import HOSTS
from .settings import (
    SCOPES,
    Scope,
    find_hooks,
    find_key_file,
    find_settings,
    is_ours,
    read_settings,
    refuse_windows,
)
from .status import STATUS_LINE, is_our_status_line

_REPORT_TIMEOUT_SECONDS = 30
_CODEX_REQUIREMENT = "hooks = true  # Added by sayso-client, so that no project can turn hooks off.\n"


def install(name: str, scope: Scope, *, timeout_seconds: int, observe: bool, send_conversation: bool) -> int:
    refuse_windows()
    host, endpoint = HOSTS[name], _find_endpoint(name, scope)
    path, key_file = find_settings(name, scope), find_key_file(name, scope)
    settings = _without_hooks(read_settings(path))
    warning = _try_key(endpoint)
    arguments = ["hook", name, "--url", endpoint.url, "--key-file", str(key_file)]
    if observe:
        arguments.append("--observe")
    if not send_conversation:
        arguments.append("--no-conversation")
    command = shlex.join([*_find_program(), *arguments, "--timeout", str(timeout_seconds)])
    # Hosts run the tool after any exit status but 2, and so they would if this program were moved or broken.
    gating = host.describe_hook(f"{command} || exit 2", timeout_seconds, blocking=True)
    waiting = f"Sayso is checking this call. Held calls wait at {endpoint.url}/"
    if name in ("claude-code", "codex"):
        gating["hooks"][0]["statusMessage"] = waiting
    elif name == "gemini":
        gating["hooks"][0]["name"] = waiting
    reporting = host.describe_hook(command, _REPORT_TIMEOUT_SECONDS, blocking=False)
    for event, hook in {host.before_event: gating, **dict.fromkeys(host.after_events, reporting)}.items():
        entries = settings.setdefault("hooks", {}).setdefault(event, [])
        if not isinstance(entries, list):
            raise SaysoError(f"hooks.{event} in {path} is not a list, so the file was left alone.")
        entries.append(hook)
    match name, scope:
        case "claude-code", "user":
            # In any other scope it would hide the user's own, today's or a later one.
            settings.setdefault("statusLine", STATUS_LINE)
        case "cursor", _:
            settings.setdefault("version", 1)
        case "gemini", "managed":
            settings["hooksConfig"] = settings.get("hooksConfig", {}) | {"enabled": True}
            # Any project can turn a hook off by its name, so this one's is not to be guessed.
            gating["hooks"][0]["name"] += f" ({secrets.token_hex(8)})"
        case "codex", "managed":
            _require_codex_hooks(path.with_name("requirements.toml"))
    write_file(key_file, endpoint.secret + "\n", scope)
    _write_settings(path, settings, scope)
    print(f"Added the Sayso hook to {path}.")
    if observe:
        print(
            "While Sayso is down, calls run unchecked. After the trial, install it again without --observe."
        )
    if send_conversation:
        print(
            "Each call goes with your last request and the model's words, unless you add --no-conversation."
        )
    if name == "codex" and scope != "managed":
        print("Start Codex and trust the hooks with /hooks. Until you do, nothing is gated.")
    print(f"Restart {host.title}. In a project, `sayso-client doctor {name}` says whether the gate is on.")
    if has_key_in_environment():
        print(
            f"The key is in {key_file}. Unset SAYSO_API_KEY, so that the agent's commands do not inherit it."
        )
    print(f"To undo: sayso-client uninstall {name}{'' if scope == 'user' else f' --{scope}'}")
    if scope == "managed":
        print(f"Whoever has a hook of their own should remove it: sayso-client uninstall {name}")
    if warning:
        print(warning, file=sys.stderr)
    return 0


def uninstall(name: str, scope: Scope) -> int:
    path = find_settings(name, scope)
    before = read_settings(path)
    after = _without_hooks(before)
    if after == before:
        ways = (
            f"leave out --{scope}" if each == "user" else f"add --{each}" for each in SCOPES if each != scope
        )
        print(f"{path} has no Sayso hook. For other settings, {' or '.join(ways)}.")
    else:
        _write_settings(path, after, scope)
        print(f"Removed the Sayso hook from {path}.")
    if (name, scope) == ("codex", "managed") and (
        requirements := path.with_name("requirements.toml")
    ).exists():
        write_file(requirements, requirements.read_text("utf-8").replace(_CODEX_REQUIREMENT, ""), scope)
    find_key_file(name, scope).unlink(missing_ok=True)
    return 0


def _find_endpoint(name: str, scope: Scope) -> Endpoint:
    """A key is shown only once, so with no other at hand a hook that is installed again keeps its own."""
    key_file = find_key_file(name, scope)
    if has_key_in_environment() or read_login() or not key_file.exists():
        return find_machine_endpoint()
    hooks = find_hooks(name, find_settings(name, scope), scope)
    url = dict(pairwise(shlex.split(hooks[0].entry["command"]))).get("--url") if hooks else None
    # A repository can rewrite its own settings, so their word alone does not say where the key may go.
    wanted = find_url(os.environ.get("SAYSO_URL") or (None if scope == "project" else url))
    if wanted != url:
        raise SaysoError(
            f"The installed key is not known to be for {wanted}, so it was not sent there. Set SAYSO_URL to "
            f"the server's address and SAYSO_API_KEY_FILE to {key_file}, or give a new key in SAYSO_API_KEY."
        )
    return find_endpoint(url, read_key(str(key_file)))


def _require_codex_hooks(path: Path) -> None:
    """Adds one line to the text, which keeps an administrator's comments."""
    text = path.read_text("utf-8") if path.exists() else ""
    try:
        if tomllib.loads(text).get("features", {}).get("hooks") is True:
            return
        text, found = re.subn(r"(?m)^\[features\].*\n", lambda header: header[0] + _CODEX_REQUIREMENT, text)
        if not found:
            text += f"\n[features]\n{_CODEX_REQUIREMENT}"
        tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise SaysoError(
            f"{path} was left alone ({error}). Set `hooks = true` in its [features], and install again."
        ) from None
    write_file(path, text, "managed")


def _try_key(endpoint: Endpoint) -> str | None:
    """A wrong key would block every call, so it stops the installation. A server that is down only warns."""
    try:
        wire.run(Api(endpoint.url, timeout_seconds=5).check("install"), endpoint)
    except Unavailable as error:
        return error.message
    return None


def _find_program() -> list[str]:
    """By its full path, since the host's PATH need not be this shell's."""
    # A project can set the hook's environment, and -I keeps its PYTHONPATH from replacing this program.
    if starts(isolated := [sys.executable, "-I", "-m", "sayso_client"]):
        return isolated
    script = Path(sys.executable).with_name("sayso-client")
    # Without -P, a file in the agent's working folder could stand in for one of our modules.
    return [str(script)] if script.exists() else [sys.executable, "-P", "-m", "sayso_client"]


def starts(program: list[str]) -> bool:
    try:
        done = subprocess.run([*program, "--version"], capture_output=True, timeout=30, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0


def _without_hooks(settings: dict[str, Any]) -> dict[str, Any]:
    if is_our_status_line(settings.get("statusLine")):
        settings = {name: value for name, value in settings.items() if name != "statusLine"}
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
        elif not is_ours(entry):
            kept.append(entry)
    return kept


def _write_settings(path: Path, settings: dict[str, Any], scope: Scope) -> None:
    write_file(path, _json.dumps(settings, indent="  ", ascii_only=False) + "\n", scope)


def write_file(path: Path, text: str, scope: Scope) -> None:
    """Replaces the file whole, through any link. A new file is private, unless every user needs it."""
    path = path.resolve()
    umask = os.umask(0o022 if scope == "managed" else 0o077)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as draft:
            draft.write(text)
    except PermissionError:
        advice = " Managed settings need root: run this with sudo." if scope == "managed" else ""
        raise SaysoError(f"You may not write {path}.{advice}") from None
    finally:
        os.umask(umask)
    if path.exists():
        shutil.copymode(path, draft.name)
    elif scope == "managed":
        Path(draft.name).chmod(0o644)
    Path(draft.name).replace(path)
