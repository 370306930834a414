"""Files that nobody would miss: those in temporary folders, and a coding agent's own plans and notes."""

import re

from risk.paths import places
from risk.paths.spelling import is_unresolved

_TEMPORARY = re.compile(
    r"(/tmp|/var/tmp|/var/folders/[^/]+/[^/]+/t|(~|[a-z]:/users/[^/]+)/appdata/local/temp)(?:/|$)"
)
# Where it is not set, this names a file in the root folder. So it is trusted with one name only.
_IN_TMPDIR = re.compile(r"\$(tmpdir|\{tmpdir\})/(?=[^/]+$)")
# What running programs keep at the top of a temporary folder.
_OTHERS = re.compile(
    r"""
      \. | (ssh|gpg|tmux|screen|uscreens|systemd|snap|dbus|pulse|runtime|launch|vscode|com|org)[.-] | krb5cc
    | hsperfdata | sess_ | (claude(-\d+)?|screens)$ | tomcat | containerd
    | (mysql|mariadb|postgres(ql)?|pg|mongo(db)?|redis|kafka|kraft|zookeeper|hadoop|etcd|minio|elasticsearch)
      ([_-]?(data|db|(combined-)?logs|root))?$
    """,
    re.VERBOSE,
)
_IN_USE = re.compile(r"[./](sock|socket|pid|lock|lck|fifo|pipe|aof)$|\.s\.pgsql")
_VARYING = re.compile(r"[*?\[$]|\{\}")
# One whole word before the wildcard, as in `report-*.json`. `tmp.*` is everybody's.
_OWN_PREFIX = re.compile(r"(?!te?mp|claude)\w{2,}[._-]")
_NOTES = re.compile(
    rf"""
    ( {places.HOME}/
      ( \.claude/(projects/[^/]+/memory|agent-memory) | \.codex/memories
      | \.gemini/tmp/[^/]+/(memory(?!/skills)|([^/]+/)?plans) | \.(claude|cursor)/plans )
    | (?P<project>.*)/\.(claude|cursor)/plans )
    (?P<file>(/[\w -]+)*/[\w .-]+\.md)?
    """,
    re.VERBOSE,
)


def is_temporary_folder(path: str) -> bool:
    return _TEMPORARY.fullmatch(path.lower()) is not None


def is_in_temporary_folder(path: str) -> bool:
    return _TEMPORARY.match(path.lower()) is not None


def is_scratch(path: str, workspace: str | None, *, wipes: bool = False) -> bool:
    """Whether a normalised path is in a temporary folder, and is neither the workspace's nor another program's.

    `wipes` says that it is deleted with everything inside it.
    """
    path = path.lower()
    root = _TEMPORARY.match(path) or _IN_TMPDIR.match(path)
    if root is None or is_unresolved(root[0]) != root[0].startswith("$"):
        return False
    parts = path[root.end() :].split("/")
    top, name = parts[0], parts[-1]
    if not top or ".." in parts or is_unresolved("/".join([*parts[:-1], ""])):
        return False
    # Claude Code gives each session a scratchpad in its own folder.
    is_others = _OTHERS.match(top) and not (top.startswith("claude") and _is_in_scratchpad(parts))
    if is_others or _IN_USE.search(path) or places.DATABASE.search(name) or places.holds_backups(path):
        return False
    if _VARYING.search(top) and (wipes or len(parts) > 1 or not _OWN_PREFIX.match(top)):
        return False
    if is_unresolved(name) and (wipes or not re.match(r"\w", name)):
        return False
    # /var/tmp outlasts a restart. And if `mktemp` fails, `"$dir"/*` is `/*`.
    if wipes and (path.startswith("/var/tmp/") or any("xxx" in part for part in parts[:-1])):
        return False
    return not _is_beside(top, workspace)


def is_host_note(path: str, workspace: str | None) -> bool:
    """A Markdown file in the folder where a coding agent keeps its plans or its memory, or that folder."""
    note = None if is_unresolved(path) else _NOTES.fullmatch(path.lower())
    if note is None or _VARYING.search(path):
        return False
    return note["project"] is None or note["project"] == (workspace or "").lower()


def _is_in_scratchpad(parts: list[str]) -> bool:
    return "scratchpad" in parts[1:] or (parts[0] == "claude" and len(parts) > 1 and parts[1][:1].isalnum())


def _is_beside(top: str, workspace: str | None) -> bool:
    """Where the workspace is /tmp/ci/shop, all of /tmp/ci is somebody's work."""
    workspace = (workspace or "").lower()
    if not (root := _TEMPORARY.match(workspace)):
        return False
    own = workspace[root.end() :].partition("/")[0]
    fixed = _VARYING.split(top)[0]
    return not own or (own == top if fixed == top else own.startswith(fixed))
