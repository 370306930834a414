"""Places that matter, recognised by name. Every function takes a normalised path in lower case."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fnmatch import fnmatchcase

from risk.paths.spelling import normalise


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.VERBOSE)


HOME = r"(~[^/]*|/root|([a-z]:)?/(home|users)/[^/]+)"

HOME_OR_ABOVE = _pattern(rf"^({HOME}|/home|/users|/|[a-z]:)(/?\*|/\.\*|/?\{{\}})?$")
STREAM = _pattern(r"^/dev/(null|zero|stdout|stderr|stdin|tty|u?random|fd/\d+)$ | ^nul$")
SOCKET = _pattern(r"^/dev/(tcp|udp)/")
DEVICE = _pattern(r"^/dev/(?!shm/|pts/)")
DATABASE = re.compile(r"\.(db3?|sqlite3?|duckdb|[mr]db)(-wal|-shm|-journal)?$", re.IGNORECASE)
DISK = _pattern(r"^/dev/([shv]d[a-z]|xvd|nvme|mmcblk|r?disk|mapper/|md\d|k?mem$) | ^/proc/kcore")
SYSTEM = _pattern(r"""
    ^/(etc|usr|s?bin|lib(32|64)?|boot|sys|proc|system|library|applications|snap|opt/homebrew)(/|$)
  | ^/(var/(lib|spool|db|run)|run)(/|$) | ^/(var|opt|srv|home|root|users|dev|mnt)?/?\*?$
  | ^[a-z]:/(windows|program\ files[^/]*|programdata)(/|$)
""")
STARTUP = _pattern(r"""
    (^|/)\.(bashrc|bash_profile|bash_login|profile|zshrc|zshenv|zprofile|gitconfig)$
  | (^|/)(\.git/(hooks(/|$)|config$)|\.config/(autostart|systemd|fish)/|library/launchagents/)
""")
REPOSITORY = _pattern(r"(^|/)\.git(/(objects|refs)(/|$)|$)")
PERMISSIONS = _pattern(r"""
    ^/etc/(sudoers|doas\.conf|(passwd|g?shadow|group|master\.passwd)-?$|(pam\.d|security|polkit-1|selinux)(/|$))
  | (^|/)(authorized_keys2?|pg_hba\.conf|pg_ident\.conf|\.rhosts|\.k5login)$
""")
_SAYSO_DATA = _pattern(r"""
    (^|/)(\.local/share|\.config|application\ support|appdata/(local|roaming)|%(local)?appdata%
         |\$\{?xdg_(data|config)_home\}?|var/lib|etc)/sayso(-client)?(/|$)
  | \$\{?sayso_(data|key|home) | (^|/)sayso-client/undo(/|$)
""")

_CODE = r"py|[cm]?[jt]sx?|go|rs|rust|rb|ruby|java|kt|swift|c|cc|cpp|h|cs|php|vue|svelte|html|css|md|rst"

_CREDENTIALS = _pattern(r"""
    (^|/)\.(ssh|aws|gnupg|azure|kube|password-store|oci|secrets?)(/|$)
  | (^|/)\.config/(gcloud|gh|hub|op|rclone|doctl|sops|stripe|heroku)(/|$)
  | (^|/)(\.docker/config\.json|\.m2/settings\.xml|\.fly/config\.yml|\.(codex|composer)/auth\.json)$
  | (^|/)[._](netrc|pgpass|my\.cnf|mylogin\.cnf|npmrc|pypirc|git-credentials|vault-token|htpasswd|s3cfg|boto
             |databrickscfg|snowsql/config|dbt/profiles\.yml|yarnrc\.yml|sentryclirc|pg_service\.conf|msmtprc
             |envrc|dockercfg|terraformrc|vault[_-]pass[\w.]*|\w{1,12}_history|dev\.vars)$
  | (^|/)\.env([.*_-][^/]*)?$ | \.env$ | (^|/)id_(rsa|dsa|ecdsa|ed25519|\*)[^/]{0,40}$
  | \.(pem|key|p12|pfx|p8|ppk|jks|keystore|kdbx|keytab|ovpn|tfstate(\.backup)?|tfvars|keychain(-db)?)$
  | (^|[/._-])(credentials?|secrets?|passwords?|token|api[_-]?keys?|private[_-]?key|kubeconfig
              |service[_-]?account([_-]key|(?=[\w.-]{0,30}json))|sa[_-]key)
        ([._-][\w-]{1,30})?\.(json|ya?ml|toml|ini|txt|csv|conf|cfg|xml|enc|properties|tfvars|tfrc\.json)$
  | (^|[/._-])(credentials|secret|password|token|(api|private|deploy|ssh|signing)[_-]?key|kubeconfig)$
  | _(rsa|ed25519|ecdsa)$
  | (^|/)(secrets|keychains|keyrings)(/|$) | (^|/)(wp-config\.php|login\ data|logins\.json|cookies\.sqlite)$
  | ^/etc/(g?shadow-?$|master\.passwd|ssl/private|ssh/ssh_host_\w+_key$|wireguard|mysql/debian\.cnf
          |kubernetes/(admin\.conf|pki)|rancher/k3s/k3s\.yaml|pgbouncer/userlist\.txt
          |ppp/\w+-secrets|ipsec\.secrets|networkmanager/system-connections)
  | ^/proc/.{1,60}/(environ|mem)$
""")
NOT_SECRET = _pattern(r"""
    \.(pub|example|sample|template|dist|md|rst|py|[jt]sx?|go|rs|rb|java|tf|crt)$ | [._-](example|sample)\.\w+$
  | (^|/)(known_hosts|authorized_keys|(fullchain|chain|cert|ca|cacert|ca-bundle|public)\.pem)$
  | (^|/)(locales?|i18n|lang|translations)/ | /\.(ssh|aws)/config$ | ^/etc/ssl/certs/
""")
_SOURCE = _pattern(rf"""
    \.({_CODE}|\{{({_CODE})(,({_CODE}))*\}})$
  | (^|(?<!/var)(?<!/usr)/)(src|lib|pkg|cmd|internal|tests?|spec|docs?|node_modules|components)(/|$)
""")
_BACKUP_NAME = re.compile(r"(^|[^a-z])(back-?ups?|bkps?|pgbackrest|barman|wal[_-]?archives?)([^a-z]|$)")
_SNAPSHOT_STORE = _pattern(r"^(/(?!home/|users/|tmp/|work)|\w+://).*(?<=[/.])(snapshots|restic|borg)([/-]|$)")
_SOURCE_FILE = _pattern(
    r"\.(py|pyc|sh|[jt]sx?|go|rs|rb|java|php|md|rst|txt|log|ya?ml|toml|tf|html|css|lock|pid|service|timer)$"
)
# An editor's copy, or the code of something that makes backups.
_NOT_A_BACKUP = _pattern(r"""
    \.backup$ | (^|(?<!/usr)/)(src|tests?|docs|scripts|node_modules|pkg|internal)/backups?
  | backups?[_-](tool|service|script|agent|manager|app|lib|util|client|operator|plugin|cli)
""")
# What a wildcard is tried against, since `.en?` names `.env` as surely as its own name does.
_TELLING_NAMES = (
    *(".env", ".ssh", ".aws", ".kube", ".netrc", ".pgpass", ".claude", ".local", "id_rsa", "id_ed25519"),
    *("etc", "shadow", "sudoers", "backups", "credentials", "authorized_keys", "environ", "sayso"),
)

# Paths are judged deep inside every language, so these travel with the call and not through each signature.
_protected: ContextVar[tuple[str, ...]] = ContextVar("protected", default=())
_workspace: ContextVar[str | None] = ContextVar("workspace", default=None)


@contextmanager
def protecting(folders: Iterable[str]) -> Iterator[None]:
    """Count these folders as Sayso's own. One in a home folder is also known by its name under `~`."""
    spelt = [normalise(folder).lower() for folder in folders]
    reset = _protected.set(
        tuple(f"{each}/" for path in spelt for each in (path, re.sub(f"^{HOME}/", "~/", path)))
    )
    try:
        yield
    finally:
        _protected.reset(reset)


def list_protected() -> tuple[str, ...]:
    return _protected.get()


@contextmanager
def working_in(workspace: str | None) -> Iterator[None]:
    reset = _workspace.set(workspace and workspace.lower())
    try:
        yield
    finally:
        _workspace.reset(reset)


def get_workspace() -> str | None:
    return _workspace.get()


def is_in_workspace(path: str) -> bool:
    workspace = _workspace.get()
    return workspace is not None and f"{path}/".startswith(f"{workspace}/")


def holds_source(path: str) -> bool:
    return _SOURCE.search(path) is not None


def holds_code(path: str) -> bool:
    """A file that people write, going by its ending. Reports are often HTML or Markdown."""
    return re.search(rf"\.(?!html|md)({_CODE}|sh|toml)$", path) is not None


def holds_sayso_data(path: str) -> bool:
    return f"{path}/".startswith(_protected.get()) or _SAYSO_DATA.search(path) is not None


def holds_credentials(path: str) -> bool:
    return _CREDENTIALS.search(path) is not None and not NOT_SECRET.search(path)


def holds_backups(path: str) -> bool:
    """A folder or archive named as a backup, but not a script that makes one or a copy left by an editor."""
    if _SOURCE_FILE.search(path):
        return path.startswith(("/var/backups/", "/backup/", "/backups/", "/mnt/backup", "/srv/backup"))
    return bool(_BACKUP_NAME.search(_NOT_A_BACKUP.sub("", path)) or _SNAPSHOT_STORE.search(path))


def spell_out(path: str) -> str:
    """The path with each wildcard that could match a telling name replaced by that name."""
    if not any(mark in path for mark in "*?["):
        return path
    parts = path.split("/")
    return "/".join(_telling_name(part, in_etc="etc" in parts[:2]) for part in parts)


def _telling_name(part: str, *, in_etc: bool) -> str:
    if len(part) > 40 or not any(mark in part for mark in "*?["):
        return part
    if part != ".*" and len(part.strip("*?")) < (1 if in_etc else 2):
        return part
    names = (name for name in _TELLING_NAMES if name.startswith(".") == part.startswith("."))
    return next((name for name in names if fnmatchcase(name, part)), part)
