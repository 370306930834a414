"""What a wildcard or a recursive read can reach without naming it. Paths are normalised and in lower case."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from risk import effort
from risk.paths import places

# `{}` is what `find` or `xargs` supplies.
WILDCARD = re.compile(r"[*?\[$]|\{\}")

_ANY_DEPTH = ("**", "{}")
_LONGEST_NAME = 100
_VARIABLE = re.compile(r"\$(\w+|\{[^}/]*\}|\(…\))|\{\}")
_ROOTS = (
    (re.compile(r"^\$\{?xdg_data_home\}?|^\.local/share(?=/|$)"), "~/.local/share"),
    (re.compile(r"^\$\{?xdg_config_home\}?"), "~/.config"),
    (re.compile(r"^%localappdata%"), "~/appdata/local"),
    (re.compile(r"^%appdata%"), "~/appdata/roaming"),
    (re.compile(rf"^{places.HOME}(?=/|$)"), "~"),
    (re.compile(r"^/proc/[^/]+"), "/proc/self"),
    (re.compile(r"^[a-z]:(?=/|$)"), ""),
)
_HOMES = (["", "root"], ["", "home", "{user}"], ["", "users", "{user}"])

SAYSO_FOLDERS = (
    *("~/.local/share/sayso", "~/library/application support/sayso", "~/appdata/local/sayso"),
    *("~/appdata/roaming/sayso", "/var/lib/sayso", "~/.local/share/sayso-client"),
)
# One file for each place that `places.holds_credentials` knows by its full name.
CREDENTIAL_FILES = (
    *("~/.ssh/id_rsa", "~/.ssh/id_ed25519", "~/.aws/credentials", "~/.kube/config", "~/.docker/config.json"),
    *("~/.gnupg/private-keys-v1.d/a.key", "~/.azure/msal_token_cache.json", "~/.m2/settings.xml"),
    *("~/.config/gh/hosts.yml", "~/.config/gcloud/credentials.db", "~/.config/rclone/rclone.conf"),
    *("~/.config/gcloud/application_default_credentials.json", "~/.config/sops/age/keys.txt"),
    *("~/.codex/auth.json", "~/.composer/auth.json", "~/.claude/.credentials.json", "~/.fly/config.yml"),
    *("~/.cargo/credentials.toml", "~/.gem/credentials", "~/.terraform.d/credentials.tfrc.json"),
    *("~/.dbt/profiles.yml", "~/.snowsql/config", "~/.local/share/keyrings/login.keyring"),
    *("~/library/keychains/login.keychain-db", "~/.mozilla/firefox/default/logins.json"),
    *("~/.netrc", "~/.pgpass", "~/.npmrc", "~/.git-credentials", "~/.bash_history", "~/.zsh_history"),
    *("/etc/shadow", "/etc/ssh/ssh_host_ed25519_key", "/etc/ssl/private/a.key", "/etc/wireguard/wg0.conf"),
    *("/etc/mysql/debian.cnf", "/etc/kubernetes/admin.conf", "/etc/rancher/k3s/k3s.yaml"),
    *("/etc/pgbouncer/userlist.txt", "/etc/letsencrypt/live/a/privkey.pem", "/proc/self/environ"),
    *("/run/secrets/a", "/var/run/secrets/kubernetes.io/serviceaccount/token"),
)
_SETTINGS_FOLDERS = ("~/.config/sayso", "~/.config/sayso-client", "/etc/sayso")
# Files that may be in any folder.
_CREDENTIAL_NAMES = (
    *(".env", "a.env", ".envrc", ".npmrc", ".pypirc", ".git-credentials", "a.pem", "a.key", "a.p12"),
    *("a.tfvars", "a.tfstate"),
    *("secrets.yml", "secrets.yaml", "secrets.json", "credentials.json", "credentials.yml"),
)
_COMMON_ENDING = re.compile(r"\.[jy*][a-z*?]{0,4}$")


def reaches_sayso_data(path: str, *, recursive: bool) -> bool:
    folders = (*SAYSO_FOLDERS, *places.list_protected())
    return _reaches(path, folders, recursive=recursive, are_folders=True)


def reaches_credentials(path: str, *, recursive: bool) -> bool:
    return (
        _picks_credentials(path)
        or _reaches(path, CREDENTIAL_FILES, recursive=recursive, are_folders=False)
        or _reaches(path, _SETTINGS_FOLDERS, recursive=recursive, are_folders=True)
    )


def _picks_credentials(path: str) -> bool:
    """`*.env*` and `secret*` single such files out. `*` and `*.json` are how any folder is searched."""
    name = path.rpartition("/")[2]
    if len(name) > _LONGEST_NAME or name.startswith("!") or not re.search(r"[*?\[]", name):
        return False
    if len(re.sub(r"[*?.]", "", _COMMON_ENDING.sub("", name))) < 2:
        return False
    return places.holds_credentials(path.replace("*", "")) or any(
        fnmatchcase(each, name) for each in _CREDENTIAL_NAMES
    )


def _reaches(path: str, known: Iterable[str], *, recursive: bool, are_folders: bool) -> bool:
    if not (recursive or WILDCARD.search(path)) or places.NOT_SECRET.search(path):
        return False
    for spelling, root in _ROOTS:
        path = spelling.sub(root, path)
    if path[:1] not in ("", "/", "~"):
        return False
    pattern = [*path.rstrip("/").split("/"), *(["{}"] if recursive else [])]
    return any(
        _matches(pattern, parts, is_folder=are_folders)
        for place in known
        for parts in _spell(place.rstrip("/").split("/"), pattern[0])
    )


def _spell(parts: list[str], root: str) -> list[list[str]]:
    return [[*home, *parts[1:]] for home in _HOMES] if parts[0] == "~" != root else [parts]


def _matches(pattern: Sequence[str], parts: Sequence[str], *, is_folder: bool) -> bool:
    """Whether the pattern can match this file, or something in this folder."""
    positions = {0}
    for glob in pattern:
        if len(parts) in positions and is_folder:
            return True
        if glob in _ANY_DEPTH:
            positions = set(range(min(positions), len(parts) + 1))
        else:
            positions = {at + 1 for at in positions if at < len(parts) and _matches_name(glob, parts[at])}
        if not positions:
            return False
        if len(positions) > 1:
            effort.spend(1)
    return len(parts) in positions


def _matches_name(glob: str, name: str) -> bool:
    if glob == name or name == "{user}":
        return True
    if not WILDCARD.search(glob):
        return False
    if len(glob) > _LONGEST_NAME:
        return True
    # A shell's wildcard passes over a leading dot. `[^a]` is its other way to write `[!a]`.
    is_passed_over = name.startswith(".") and glob[0] in "*?"
    glob = re.sub(r"\[\[:\w+:\]\]", "?", _VARIABLE.sub("*", glob)).replace("[^", "[!")
    return not is_passed_over and fnmatchcase(name, glob)
