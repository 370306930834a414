"""The text of a script or a task file."""

import os
import re
import stat

from . import Answer
from .secrets import blank_secrets

MAX_BYTES = 100_000
# Sayso asks for no credential by name. Only here can it be seen where a link leads, and the server is not trusted.
CREDENTIALS = re.compile(
    r"""
    /\.(ssh|aws|gnupg|azure|kube|docker|password-store|oci|secrets?|m2|fly|snowsql|dbt)/
  | /(secrets|keychains|keyrings)/ | /(\.config|\.local/share|application\ support|etc|var/lib)/sayso(-client)?/
  | /\.config/(gcloud|gh|hub|op|rclone|doctl|sops|stripe|heroku)/ | ^/(private/)?(etc|proc|sys|dev(?!/shm/))/
  | /[._](netrc|pgpass|my\.cnf|mylogin\.cnf|npmrc|pypirc|git-credentials|vault-token|htpasswd|s3cfg|boto|envrc
         |databrickscfg|yarnrc\.yml|sentryclirc|pg_service\.conf|msmtprc|dockercfg|terraformrc
         |vault[_-]pass[\w.]*|\w+_history|dev\.vars|(ba|z)shrc|z?profile|bash_profile|zshenv)$
  | [/.]env$ | /\.env[._-][^/]*$ | /id_(rsa|dsa|ecdsa|ed25519)[^/]*$ | _(rsa|ed25519|ecdsa)$
  | \.(pem|key|p12|pfx|p8|ppk|jks|keystore|kdbx|keytab|ovpn|tfstate(\.backup)?|tfvars|keychain(-db)?)$
  | [/._-](credentials?|secrets?|passwords?|token|(api|private|deploy|ssh|signing|sa)[_-]?keys?|kubeconfig
          |service[_-]?account[\w-]*)
        (([._-][\w-]+)?\.(json|ya?ml|toml|ini|txt|csv|conf|cfg|xml|enc|properties|tfrc\.json))?$
  | /(credentials?|secrets?|passwords?|tokens?)\.(sh|mk|py)$
  | /(\.?mise\.local\.toml|auth\.json|wp-config\.php|login\ data|logins\.json|cookies\.sqlite)$
    """,
    re.VERBOSE | re.IGNORECASE,
)
_SECRET = "it may hold credentials"
_SHEBANG = re.compile(rb"#![\w/. \t-]{1,80}(?=\r?\n)")
# No shell takes a file for a script if it starts like this.
_COMPILED = re.compile(rb"(?!#!)[^\n]{0,16}\0")


def measure(subject: str, deadline: float) -> Answer:
    named = os.path.expanduser(subject)  # noqa: PTH111 (pathlib slows the hook)
    path = os.path.realpath(named)
    try:
        status = os.stat(path)  # noqa: PTH116
    except (FileNotFoundError, NotADirectoryError):
        return {"missing": True}
    if CREDENTIALS.search(named) or CREDENTIALS.search(path):
        return {"error": _SECRET}
    # Opening a device can have effects, and opening a FIFO waits, should one take the file's place just now.
    if not stat.S_ISREG(status.st_mode):
        return {"error": "it is not a regular file"}
    with os.fdopen(os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0)), "rb") as file:
        content = file.read(MAX_BYTES + 1) or b""
    if _COMPILED.match(content):
        return {"error": "it is not text", "bytes": status.st_size, "is_compiled": True}
    # Its language tells Sayso whether anything was lost by not reading it.
    start = {"shebang": found[0].decode()} if (found := _SHEBANG.match(content)) else {}
    if b"\0" in content:
        return {"error": "it is not text", "bytes": status.st_size, **start}
    if len(content) > MAX_BYTES:
        return {"error": f"it is larger than {MAX_BYTES:,} bytes", "bytes": status.st_size, **start}
    text = blank_secrets(content.decode("utf-8-sig", errors="replace"), path)
    return {"error": _SECRET, **start} if text is None else {"text": text}
