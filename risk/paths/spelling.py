"""One spelling for each path, worked out from the text alone."""

import posixpath
import re

LONGEST_PATH = 4096

_HOME = re.compile(r"(\$HOME|\$\{HOME\}|%USERPROFILE%|\$env:USERPROFILE)(?=/|$)", re.IGNORECASE)
_WINDOWS = re.compile(r"[A-Za-z]:[\\/]|%\w+%\\|\\\\|~\\")
_ANCHOR = re.compile(r"[A-Za-z]:(?=/)|~[^/]*|[A-Za-z][\w+.-]*://[^/]*")
_ROOT_AGAIN = re.compile(r"^(/proc/[^/]+/root)+(?=/|$)|^/private(?=/(etc|var|tmp)(/|$))")
# A variable, a substitution, the placeholder of `find` and `xargs`, or a wildcard that can match `..`.
_UNRESOLVED = re.compile(r"[$`\0]|\{\}|%\w+%|(^|/)\.[*?\[][*.\]]*/")


def normalise(path: str, cwd: str | None = None) -> str:
    """Resolve a path against `cwd` and drop its dots. Without a `cwd`, a relative path stays relative."""
    if _WINDOWS.match(path) or (cwd and _WINDOWS.match(cwd)):
        path = path.replace("\\", "/")
    path = path.removeprefix("file://")
    if home := _HOME.match(path):
        path = "~" + path[home.end() :]
    if cwd and not path.startswith(("/", "$", "`")) and not _ANCHOR.match(path):
        path = f"{normalise(cwd).rstrip('/')}/{path}"
    if is_unresolved(path) and ".." in path:
        return path  # `$X/..` cannot be shortened without knowing X
    anchor = _ANCHOR.match(path)
    if anchor is None:
        return _ROOT_AGAIN.sub("", _without_dots(path)) or "/"
    rest = _without_dots(path[anchor.end() :].lstrip("/"))
    if anchor[0].startswith("~") and rest.split("/")[0] == "..":
        return normalise(f"/home/{anchor[0]}/{rest}")
    return anchor[0] if rest == "." else f"{anchor[0]}/{rest}"


def is_unresolved(path: str) -> bool:
    return len(path) > LONGEST_PATH or _UNRESOLVED.search(path) is not None


def as_target(path: str, host: str | None = None) -> str:
    """What a rule's `target` sees. Only a path known to be on the agent's machine is left bare."""
    if host is not None:
        return f"remote://{host}/{path.lstrip('/')}"
    return f"unresolved://{path}" if is_unresolved(path) else path


def excerpt(text: str, limit: int = 80) -> str:
    """As much of an agent's text as a finding may quote, on one line. The end of a path matters too."""
    if len(text) > limit:
        text = f"{text[: limit // 2]}…{text[-(limit // 2 - 1) :]}"
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _without_dots(path: str) -> str:
    # POSIX lets exactly two leading slashes mean something else, so normpath keeps them.
    return posixpath.normpath(path).replace("//", "/")
