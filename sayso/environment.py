"""Reads settings from the environment. A bad value stops start-up with a message that names it."""

import difflib
import ipaddress
import os
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import dj_database_url
import platformdirs
from django.core.exceptions import ImproperlyConfigured
from django.http.request import split_domain_port

from core.db import deadlines

MIN_SECRET_LENGTH = 32

names_read: set[str] = set()


def text(name: str, default: str = "") -> str:
    """The variable's value, or the content of the file that NAME_FILE points to."""
    names_read.add(name)
    if path := os.environ.get(f"{name}_FILE"):
        try:
            return Path(path).read_text().strip()
        except (OSError, UnicodeError) as error:
            raise ImproperlyConfigured(f"{name}_FILE cannot be read: {error}") from error
    return os.environ.get(name, "").strip() or default


def number(name: str, default: int, *, minimum: int = 1) -> int:
    value = text(name, str(default))
    if not value.isdecimal() or int(value) < minimum:
        raise ImproperlyConfigured(f"{name} must be a whole number, {minimum} or more, not {value!r}.")
    return int(value)


def flag(name: str, *, default: bool = False) -> bool:
    value = text(name, str(default)).lower()
    if value not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise ImproperlyConfigured(f"{name} must be true or false, not {value!r}.")
    return value in ("true", "yes", "on", "1")


def words(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def choice(name: str, *choices: str) -> str:
    """The first choice is the default."""
    value = text(name, choices[0]).lower()
    if value not in choices:
        raise ImproperlyConfigured(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return value


def secret(name: str) -> str:
    value = text(name)
    if value and len(value) < MIN_SECRET_LENGTH:
        raise ImproperlyConfigured(
            f"{name} must be at least {MIN_SECRET_LENGTH} random characters. `openssl rand -hex 32` makes some."
        )
    return value


def hosts(name: str) -> list[str]:
    for host in (given := words(name)):
        if host != "*" and split_domain_port(host) != (host.lower(), ""):
            raise ImproperlyConfigured(f"{name} takes host names with no scheme or port, not {host!r}.")
    return given


def networks(name: str, default: list[str]) -> list[str]:
    try:
        return [str(ipaddress.ip_network(each, strict=False)) for each in words(name) or default]
    except ValueError as error:
        raise ImproperlyConfigured(
            f"{name} takes addresses and networks such as 10.0.0.0/8: {error}."
        ) from None


def misspelt() -> dict[str, str]:
    """Each variable that is set and nearly a setting, with that setting. The client has SAYSO_ names too."""
    unknown = {name for name in os.environ if name.removesuffix("_FILE") not in names_read}
    prefixed = {f"SAYSO_{name}": name for name in names_read}
    near = {
        name: difflib.get_close_matches(name, [*names_read, *prefixed], 1, 0.9) for name in sorted(unknown)
    }
    return {name: prefixed.get(found[0], found[0]) for name, found in near.items() if found}


def origin(name: str, default: str) -> str:
    value = text(name, default).rstrip("/")
    try:
        parts = urlsplit(value)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        sound = sound and value.lower() == f"{parts.scheme}://{parts.netloc}".lower() and "@" not in value
    except ValueError:
        sound = False
    if not sound:
        raise ImproperlyConfigured(f"{name} must look like https://sayso.example.com, with no path.")
    # Browsers leave the scheme's own port out of the Origin header, which is compared with this.
    return value.lower().removesuffix(":443" if parts.scheme == "https" else ":80")


def data_dir() -> Path:
    path = Path(text("SAYSO_DATA_DIR") or platformdirs.user_data_dir("sayso", appauthor=False))
    path = path.expanduser().absolute()
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"SAYSO_DATA_DIR cannot be used: {error}") from error
    return path


def redis_url() -> str:
    value = text("REDIS_URL")
    if value and not value.startswith(("redis://", "rediss://")):
        raise ImproperlyConfigured("REDIS_URL must start with redis:// or rediss://.")
    try:
        urlsplit(value).port  # noqa: B018
    except ValueError:
        raise ImproperlyConfigured("REDIS_URL is not a valid URL. Percent-encode its password.") from None
    if not value.startswith("rediss://"):
        return value
    # Celery checks nothing unless it is told to. Every client reads these from the URL.
    address, _, query = value.partition("?")
    checks = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}
    return f"{address}?{urlencode(checks | dict(parse_qsl(query)))}"


def database(default_file: Path) -> dict[str, Any]:
    url = text("DATABASE_URL")
    # The value stays out of these messages: it may hold a password.
    if url and not url.startswith(("postgres://", "postgresql://", "sqlite:///")):
        raise ImproperlyConfigured("DATABASE_URL must start with postgresql:// or sqlite:///.")
    try:
        config: dict[str, Any] = dict(dj_database_url.parse(url)) if url else {"NAME": str(default_file)}
    except ValueError:
        raise ImproperlyConfigured("DATABASE_URL is not a valid URL. Percent-encode its password.") from None
    config |= {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
    if url.startswith("postgres"):
        # Without these, a database host that vanishes holds every thread for a quarter of an hour.
        patience = {
            "connect_timeout": 5,
            "keepalives_idle": 15,
            "keepalives_interval": 5,
            "tcp_user_timeout": 30_000,
        }
        return config | {
            "ENGINE": "core.db.postgresql",
            "OPTIONS": patience | dict(config.get("OPTIONS", {})),
        }
    return config | {
        "ENGINE": "core.db.sqlite",
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": deadlines.LOCK_SECONDS,
            "init_command": (
                # Of a new file. In pages of 4 KiB, a row of just over 2 KiB leaves half of its page empty.
                "PRAGMA page_size=8192; "
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON"
            ),
        },
    }
