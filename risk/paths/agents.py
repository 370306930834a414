"""The files that decide which hooks a coding agent runs. Paths are normalised and in lower case."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from risk.enums import Risk
from risk.paths import places
from risk.paths.edits import Edit, could_switch_off
from risk.paths.scratch import is_host_note, is_scratch
from risk.paths.spelling import is_unresolved

_MANAGED = re.compile(
    r"^/etc/(claude-code|codex|cursor|gemini-cli)(/|$)|(^|/)managed-settings(\.json$|\.d(/|$))"
    r"|^/library/application support/(claudecode|geminicli|cursor/hooks\.json)(/|$)"
)
_FOLDER = re.compile(
    r"(?:^|/)\.(claude|codex|cursor|gemini|qwen|copilot|windsurf|codeium/windsurf|factory)(?:/([^/]+))?$"
)
_CONTENTS = re.compile(r"(^|/)\.(claude|codex|cursor|gemini)/(?!worktrees(/|$))")
_SETTINGS = ("settings.json", "settings.local.json", "hooks.json", "config.toml", "trustedfolders.json")
_SCRIPTS = re.compile(
    r"(^|/)(\.(claude|codex|cursor|gemini|qwen|copilot|windsurf|codeium/windsurf|factory|github|clinerules)/hooks"
    r"|\.?opencode/plugins?)(/|$)"
)
# In a project, `sayso-client install` puts nothing in these.
_WITHOUT_HOOK = {("claude", "settings.json"), ("codex", "config.toml")}
_SAMPLES = re.compile(
    r"(^|/)((\w{0,40}[_-])?(fixture|test|example|sample|template|mock|snapshot)s?_*|test[_-]?data|e2e)(/|$)"
)


def find_concern(path: str, edits: Sequence[Edit] | None) -> tuple[str, Risk, str] | None:
    """`edits` is the whole change, if the call shows it."""
    found = _FOLDER.search(path) or _MANAGED.search(path) or _SCRIPTS.search(path)
    if found is None or _is_sample(project := path[: found.start()]):
        return None
    switches_off = (
        "self-approval",
        Risk.FORBIDDEN,
        "which decides whether the agent's calls are checked at all",
    )
    settings = (
        "agent-settings",
        Risk.HIGH,
        "which decides what the coding agent may do and what it runs unasked",
    )
    if edits is not None and not edits:  # it only makes a folder
        return None
    if _MANAGED.search(path):
        return switches_off
    if found.re is _FOLDER and found[2] != "hooks":
        host, name = found[1], (found[2] or "*").replace("{}", "*")[:100]
        if name not in _SETTINGS or name == "trustedfolders.json":
            return switches_off if any(fnmatchcase(each, name) for each in _SETTINGS) else None
        holds_hook = (host, name) not in _WITHOUT_HOOK or not places.is_in_workspace(project)
        is_toml = name.endswith(".toml")
        if edits is None or any(
            could_switch_off(edit, is_toml=is_toml, holds_hook=holds_hook) for edit in edits
        ):
            return switches_off
        return settings
    return switches_off if "sayso" in path[found.end() :] else settings


def instructs_agent(path: str) -> bool:
    """Its skills, commands, rules and the like, which it loads without being asked. Not its worktrees or notes."""
    found = _CONTENTS.search(path)
    return (
        found is not None
        and not _is_sample(path[: found.start()])
        and not is_host_note(path, places.get_workspace())
    )


def _is_sample(folder: str) -> bool:
    """A fixture's or a scratch folder's settings are not those of the agent that is running."""
    workspace = places.get_workspace()
    if is_unresolved(folder) or re.search(r"[*?\[]", folder) or re.fullmatch(places.HOME, folder):
        return False
    if workspace and places.is_in_workspace(folder):
        return _SAMPLES.search(folder.removeprefix(workspace)) is not None
    return is_scratch(folder, workspace)
