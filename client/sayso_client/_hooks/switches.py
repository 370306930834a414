"""Which of its Sayso hooks each coding agent would run in this folder, and what turns the others off."""

import os
import shutil
import subprocess
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .. import _json
from .._errors import SaysoError
from .settings import SCOPES, Installed, Scope, find_hooks, find_settings, is_ours, read_settings

# Each hook, with the reason why the host skips it, or None.
Survey = list[tuple[Installed, str | None]]
Layers = dict[Path, dict[str, Any]]

_CODEX_SECONDS = 30


def _survey_claude_code() -> Survey:
    local, managed = find_settings("claude-code", "project"), find_settings("claude-code", "managed")
    policies = [managed, *sorted(managed.with_suffix(".d").glob("[!.]*.json"))]
    user = find_settings("claude-code", "user")
    # In order of precedence. In the home folder, the user's file is the project's too.
    scopes: dict[Path, Scope] = {user: "user"}
    for path in (
        local.with_name("settings.json"),
        local,
        find_settings("claude-code", "project", _find_repository()),
    ):
        scopes.setdefault(path, "project")
    scopes |= dict.fromkeys(policies, "managed")
    layers = {path: read_settings(path) for path in scopes}
    policy = {path: layers[path] for path in policies}

    def find_variable(name: str, among: Layers) -> tuple[str, Path | str]:
        value, source = _look_up(among, "env", name)
        return (str(value), source) if source else (os.environ.get(name, ""), "The environment")

    def explain(hook: Installed) -> str | None:
        if hook.scope == "managed":
            value, source = _look_up(policy, "disableAllHooks")
            return f"{source} sets disableAllHooks. Remove that." if value is True else None
        remedy = "Remove that, or install with --managed."
        for among, switch in (
            (layers, "disableAllHooks"),
            (policy, "allowManagedHooksOnly"),
            (policy, "strictPluginOnlyCustomization"),
        ):
            value, source = _look_up(among, switch)
            if value is True or (isinstance(value, list) and "hooks" in value):
                return f"{source} sets {switch}. {remedy}"
        for name in ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"):  # A project cannot set these.
            value, origin = find_variable(name, {user: layers[user]} | policy)
            if value.lower() in ("1", "true", "yes", "on"):
                return f"{origin} sets {name}, which turns hooks off. {remedy}"
        value, origin = find_variable("CLAUDE_CODE_SHELL_PREFIX", layers)
        if value:
            return f"{origin} sets CLAUDE_CODE_SHELL_PREFIX, which runs in place of the hook. {remedy}"
        return None

    hooks = [hook for path, scope in scopes.items() for hook in find_hooks("claude-code", path, scope)]
    return [(hook, explain(hook)) for hook in hooks]


def _find_repository() -> Path:
    """Claude Code also reads the local settings of the main checkout, from any subfolder or worktree."""
    if not (git := shutil.which("git")):
        return Path.cwd()
    done = subprocess.run([git, "rev-parse", "--git-common-dir"], capture_output=True, text=True)
    return Path.cwd() if done.returncode else Path(done.stdout.rstrip("\n")).resolve().parent


def _survey_codex() -> Survey:
    """Codex is asked, since trust hangs on a hash of its own making."""
    listing = _list_codex_hooks()
    listed = [entry for entry in listing["hooks"] if entry["eventName"] == "preToolUse"]
    survey: Survey = []
    for entry in listed:
        scope: Scope = "managed" if entry["isManaged"] else "user" if entry["source"] == "user" else "project"
        hook = Installed(Path(entry["sourcePath"]), scope, entry)
        if not entry["enabled"] or entry["trustStatus"] not in ("trusted", "managed"):
            survey.append((hook, "Codex skips the hook until you trust and enable it with /hooks."))
        else:
            survey.append((hook, None))
    loaded = {hook.path.resolve() for hook, _ in survey}
    for hook in _find_installed("codex"):
        if hook.path.resolve() not in loaded:
            reason = (
                f"Codex does not load {hook.path}. Look for `hooks = false` under [features] in a config.toml, "
                "or an untrusted project; or install with --managed."
            )
            survey.append((hook, reason))
    return [(hook, reason) for hook, reason in survey if is_ours(hook.entry)]


def _list_codex_hooks() -> Any:
    if not (program := shutil.which("codex")):
        raise SaysoError("`codex` is not on PATH, and only Codex can say whether it trusts the hook.")
    messages = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "sayso-client", "version": "1"}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(Path.cwd())]}},
    ]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [program, "app-server"], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
    ) as codex:
        assert codex.stdin
        assert codex.stdout
        deadline = threading.Timer(_CODEX_SECONDS, codex.terminate)
        deadline.start()
        try:
            codex.stdin.write("".join(f"{_json.dumps(message)}\n" for message in messages).encode())
            codex.stdin.flush()
            for answer in map(_json.loads, codex.stdout):
                if answer.get("id") == 2:
                    if "result" in answer:
                        return answer["result"]["data"][0]
                    break
        finally:
            deadline.cancel()
            codex.terminate()
    raise SaysoError("`codex app-server` did not list its hooks. Check that Codex starts in this folder.")


def _survey_gemini() -> Survey:
    user, project, managed = (find_settings("gemini", scope) for scope in SCOPES)
    defaults = Path(
        os.environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or managed.with_name("system-defaults.json")
    )
    ignored = [path for path in (defaults, managed) if path.exists() and not _only_root_writes(path)]
    paths = [path for path in (defaults, user, project, managed) if path not in ignored]
    layers = {path: read_settings(path, skip_comments=True) for path in paths}
    trusted = _gemini_trusts_folder({path: layers[path] for path in paths if path != project or path == user})

    def explain(hook: Installed) -> str | None:
        if hook.path in ignored:
            return f"Gemini CLI ignores {hook.path}: someone besides root can change it or a folder above it."
        if not trusted:
            return "Gemini CLI runs no hooks in a folder that it does not trust. Trust it with /permissions."
        enabled, source = _look_up(layers, "hooksConfig", "enabled")
        if source and not enabled:
            return f"{source} turns hooksConfig.enabled off. Remove that, or install with --managed."
        for path, settings in layers.items():
            disabled, _ = _look_up({path: settings}, "hooksConfig", "disabled")
            if (hook.entry.get("name") or hook.entry["command"]) in (disabled or []):
                return f"{path} lists the hook in hooksConfig.disabled."
        return None

    return [(hook, explain(hook)) for hook in _find_installed("gemini")]


def _gemini_trusts_folder(layers: Layers) -> bool:
    forced = os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")
    if forced == "false" or os.environ.get("GEMINI_RESTRICTED_MODE") == "true":
        return False
    if forced == "true" or _look_up(layers, "security", "folderTrust", "enabled")[0] is False:
        return True
    usual = find_settings("gemini", "user").with_name("trustedFolders.json")
    rules = read_settings(
        Path(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or usual), skip_comments=True
    )
    for rule in sorted(rules, key=len, reverse=True):
        folder = Path(rule).parent if rules[rule] == "TRUST_PARENT" else Path(rule)
        if Path.cwd().is_relative_to(folder.resolve()):
            return rules[rule] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


def _only_root_writes(path: Path) -> bool:
    statuses = (each.stat() for each in (path, *path.parents, *path.resolve().parents))
    return all(status.st_uid == 0 and not status.st_mode & 0o022 for status in statuses)


def _survey_cursor() -> Survey:
    return [(hook, None) for hook in _find_installed("cursor")]


def _find_installed(name: str) -> list[Installed]:
    scopes = {find_settings(name, scope): scope for scope in reversed(SCOPES)}
    return [hook for path, scope in scopes.items() for hook in find_hooks(name, path, scope)]


def _look_up(layers: Layers, *keys: str) -> tuple[Any, Path | None]:
    """A setting's value in the last file that has it, and that file."""
    for path in reversed(layers):
        value: Any = layers[path]
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        if value is not None:
            return value, path
    return None, None


SURVEYS: dict[str, Callable[[], Survey]] = {
    "claude-code": _survey_claude_code,
    "codex": _survey_codex,
    "gemini": _survey_gemini,
    "cursor": _survey_cursor,
}
