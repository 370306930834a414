import os
import re
from typing import NamedTuple
from urllib.parse import urlsplit

from ._errors import SaysoError

DEFAULT_URL = "http://127.0.0.1:8000"


class Endpoint(NamedTuple):
    url: str
    secret: str

    def __repr__(self) -> str:
        return f"Endpoint({self.url!r})"


def find_endpoint(url: str | None = None, secret: str | None = None) -> Endpoint:
    secret = (secret or _find_key()).strip()
    # HTTP libraries quote a bad header value in their errors.
    if not re.fullmatch(r"[!-~]+", secret):
        raise SaysoError("The Sayso key is empty or has characters that no key has. Copy it again.")
    return Endpoint(find_url(url), secret)


def find_url(url: str | None = None) -> str:
    url = url or os.environ.get("SAYSO_URL") or DEFAULT_URL
    if not is_plain_url(url):
        raise SaysoError(f"SAYSO_URL must look like {DEFAULT_URL}, with no user name, password or query.")
    if url.rstrip("/").endswith("/api/v1"):
        raise SaysoError("Leave /api/v1 off the end of SAYSO_URL. The client adds it.")
    return url.rstrip("/")


def is_plain_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        reachable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return reachable and "@" not in parts.netloc and not re.search(r"[?#]|[^!-~]", url)


def is_loopback(host: str | None) -> bool:
    return host in ("localhost", "::1") or bool(re.fullmatch(r"127(\.\d{1,3}){3}", host or ""))


def read_key(path: str) -> str:
    try:
        with open(path, encoding="ascii", errors="replace") as file:  # noqa: PTH123 (pathlib slows the hook)
            return file.read() or "\n"
    except OSError as error:
        raise SaysoError(f"Cannot read the Sayso key in {path}: {error.strerror}.") from None


def child_environment(*secret_names: str) -> dict[str, str]:
    """This process's environment without the agent's key, under whatever name it appears."""
    key = os.environ.get("SAYSO_API_KEY", "").strip()
    hidden = {"SAYSO_API_KEY", "SAYSO_API_KEY_FILE", *secret_names}
    return {
        name: value for name, value in os.environ.items() if name not in hidden and not (key and key in value)
    }


def _find_key() -> str:
    if key := os.environ.get("SAYSO_API_KEY"):
        return key
    if path := os.environ.get("SAYSO_API_KEY_FILE"):
        return read_key(path)
    raise SaysoError("No Sayso key is set. Make one with `sayso agent add NAME` and put it in SAYSO_API_KEY.")
