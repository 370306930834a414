"""Reads the mail server and the sender's address from the environment."""

from dataclasses import dataclass, field
from email.utils import getaddresses
from urllib.parse import unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured

from sayso import environment as env

SCHEMES = ("smtp", "smtp+starttls", "smtps")


@dataclass(frozen=True)
class MailServer:
    host: str = ""
    port: int = 25
    user: str = ""
    password: str = field(default="", repr=False)
    starttls: bool = False
    tls: bool = False


def server(name: str) -> MailServer:
    """The server that the variable names, or one with no host if it is not set."""
    if not (url := env.text(name)):
        return MailServer()
    try:
        return _parse(url)
    except ValueError:
        # Neither the value nor the parser's complaint is shown: both may hold the password.
        raise ImproperlyConfigured(
            f"{name} must look like smtp+starttls://USER:PASSWORD@HOST:587, smtps://USER:PASSWORD@HOST:465 "
            "or smtp://HOST:25. Percent-encode the user and the password."
        ) from None


def _parse(url: str) -> MailServer:
    parts = urlsplit(url)
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    has_more = parts.path.strip("/") or parts.query or parts.fragment
    if parts.scheme not in SCHEMES or not parts.hostname or parts.port == 0 or has_more:
        raise ValueError
    if bool(user) != bool(password):
        raise ValueError
    tls = parts.scheme == "smtps"
    # A password is never sent in clear, whatever the scheme says.
    starttls = not tls and (parts.scheme == "smtp+starttls" or bool(password))
    port = parts.port or (465 if tls else 587 if starttls else 25)
    return MailServer(parts.hostname, port, user, password, starttls=starttls, tls=tls)


def sender(name: str, *, required: bool) -> str:
    value = env.text(name)
    if not value and not required:
        return "Sayso <sayso@localhost>"
    addresses = [address for _, address in getaddresses([value])]
    mailbox, _, domain = addresses[0].rpartition("@") if len(addresses) == 1 else ("", "", "")
    if not (mailbox and domain and value.isprintable()):
        raise ImproperlyConfigured(
            f"{name} must be the address that mail comes from, such as 'Sayso <sayso@example.com>'."
        )
    return value
