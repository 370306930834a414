"""What `sayso-client login` keeps. Only the commands for a person's own machine fall back on it."""

import os
from typing import TYPE_CHECKING

from . import _json
from ._errors import SaysoError
from ._settings import Endpoint, find_endpoint, find_url

if TYPE_CHECKING:
    from pathlib import Path


def find_folder() -> "Path":
    """Where keys are kept. Sayso rates any call that touches it as forbidden."""
    from pathlib import Path  # Slow to import, and a hook with a key of its own never gets here.

    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config").absolute() / "sayso-client"


def find_login_file() -> "Path":
    return find_folder() / "login.json"


def read_login() -> Endpoint | None:
    path = find_login_file()
    try:
        match _json.loads(path.read_bytes()):
            case {"url": str(url), "key": str(key)} if url and key:
                return find_endpoint(url, key)
    except FileNotFoundError:
        return None
    except (ValueError, SaysoError):
        pass
    raise SaysoError(f"{path} is damaged. Run `sayso-client login URL` again.")


def find_machine_endpoint(url: str | None = None, secret: str | None = None) -> Endpoint:
    """A key that is given, or set in the environment, outranks the login."""
    if secret or has_key_in_environment():
        return find_endpoint(url, secret)
    if not (login := read_login()):
        raise SaysoError(
            "No Sayso key is set. Run `sayso-client login URL`, "
            "or make one with `sayso agent add NAME` and put it in SAYSO_API_KEY."
        )
    # A repository can set the environment, and must not get the key sent to an address of its own.
    if (wanted := find_url(url or os.environ.get("SAYSO_URL") or login.url)) != login.url:
        raise SaysoError(
            f"This machine is logged in to {login.url}, so its key is not sent to {wanted}. "
            "Unset SAYSO_URL, or set SAYSO_API_KEY too."
        )
    return login


def has_key_in_environment() -> bool:
    return bool(os.environ.get("SAYSO_API_KEY") or os.environ.get("SAYSO_API_KEY_FILE"))
