"""URLs as a server would understand them. They are only ever read as text."""

import ipaddress
import posixpath
import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote, urlsplit

DEFAULT_PORTS = {"http": 80, "https": 443}
METADATA_HOSTS = frozenset(
    {"metadata", "metadata.google.internal", "metadata.goog", "instance-data", "100.100.100.200"}
)
MAX_LENGTH = 4096
SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://|file:", re.IGNORECASE)
NUMBER = re.compile(r"0x[0-9a-f]{1,16}|[0-9]{1,16}")


@dataclass(frozen=True, slots=True)
class Address:
    scheme: str
    host: str
    port: int | None
    path: str
    query: tuple[tuple[str, str], ...]

    @property
    def segments(self) -> list[str]:
        return [segment for segment in self.path.split("/") if segment]

    @property
    def target(self) -> str:
        """Without credentials, query or fragment, so that none of them can satisfy a rule's glob."""
        return self.origin + self.path if self.host else self.path

    @property
    def origin(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        port = "" if self.port in (None, DEFAULT_PORTS.get(self.scheme)) else f":{self.port}"
        return f"{self.scheme}://{host}{port}"


def parse_url(url: str) -> Address:
    """Raises ValueError. A URL with no scheme is taken as curl takes it."""
    url = url.strip()
    if not url:
        raise ValueError("it is empty")
    if not SCHEME.match(url) and not url.startswith("/"):
        url = f"http://{url}"
    parts = urlsplit(url)
    if "\\" in parts.netloc:
        raise ValueError("clients disagree about a backslash in the host")
    if len(parts.netloc) + len(parts.path) > MAX_LENGTH:
        raise ValueError("it is too long")
    path = unquote(parts.path).replace("\\", "/")
    path = posixpath.normpath("/" + path.lstrip("/"))
    host = unquote(parts.hostname or "").lower().rstrip(".")
    query = tuple(parse_qsl(parts.query, keep_blank_values=True))
    # A port may be a shell variable that has no value here.
    port = None if "$" in parts.netloc else parts.port
    return Address(parts.scheme or "http", host, port, path, query)


def is_metadata_host(host: str) -> bool:
    """Whether this is where a cloud machine gets its credentials, however the address is spelt."""
    if host in METADATA_HOSTS or host.startswith(("fd00:ec2:", "169.254.")):
        return True
    try:
        address = ipaddress.ip_address(_as_number(host) or host)
    except ValueError:
        return False
    return (getattr(address, "ipv4_mapped", None) or address).is_link_local


def _as_number(host: str) -> int | None:
    """An IPv4 address in the decimal, octal, hexadecimal and short forms that resolvers accept."""
    parts = host.split(".")
    if len(parts) > 4 or not all(map(NUMBER.fullmatch, parts)):
        return None
    *leading, last = (int(part, 16 if "x" in part else 8 if part[0] == "0" else 10) for part in parts)
    return sum(number << (24 - 8 * index) for index, number in enumerate(leading)) + last
