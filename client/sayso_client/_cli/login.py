"""`sayso-client login`: the device flow of RFC 8628, which gives this machine a personal agent."""

import os
import shlex
import socket
import sys
import time
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx

from .. import _json
from .._connection import FAILURES, client_settings
from .._errors import SaysoError, Unavailable
from .._hooks.doctor import is_in_use
from .._hooks.hosts import HOSTS
from .._hooks.install import write_file
from .._hooks.settings import find_key_file
from .._login import find_folder, find_login_file, has_key_in_environment, read_login
from .._network import describe_failure
from .._settings import Endpoint, find_endpoint, is_loopback, is_plain_url
from .terminal import paint, show_plainly

GRANT_TYPE = "urn:ietf:params:oauth:grant-type:device_code"
_SLOW_DOWN_SECONDS = 5
_TIMEOUT_SECONDS = 10
_AGAIN = "Run `sayso-client login` again."


def login(url: str | None, *, machine: str | None, open_browser: bool) -> int:
    previous = None
    with suppress(SaysoError):  # A damaged file is about to be replaced.
        previous = read_login()
    url = _choose_url(url or os.environ.get("SAYSO_URL") or (previous.url if previous else None))
    previous = previous if previous and previous.url == url else None
    _prepare_folder()
    form = {"machine": machine or socket.gethostname(), "previous_key": previous.secret if previous else ""}
    try:
        with httpx.Client(**client_settings(url), timeout=_TIMEOUT_SECONDS) as http:
            started = _post(http, url, "device-code", form)
            if "error" in started:
                raise SaysoError(started["error_description"])
            _show_code(started, url, open_browser=open_browser)
            given = _await_key(http, url, started)
        endpoint = find_endpoint(url, given["access_token"] or " ")
        summary = "This machine is the agent {agent}, owned by {owner}, under the policy {policy}.".format(
            **given
        )
    except (LookupError, TypeError, ValueError, AttributeError):
        raise SaysoError(f"The answer from {url} is not Sayso's. Check the address.") from None
    write_file(find_login_file(), _json.dumps({"url": url, "key": endpoint.secret}) + "\n", "user")
    _say(f"\n{summary}\nIts key is in {find_login_file()}.")
    _say_what_is_next(_renew_hooks(previous, endpoint) if previous else 0, previous)
    return 0


def _choose_url(url: str | None) -> str:
    if not url:
        raise SaysoError("Say where Sayso is: sayso-client login https://sayso.example.com")
    url = (url if "://" in url else f"https://{url}").rstrip("/")
    if not is_plain_url(url):
        raise SaysoError("The address must look like https://sayso.example.com, with no user name or query.")
    if url.startswith("http:") and not is_loopback(urlsplit(url).hostname):
        print("This address is not HTTPS, so the key will cross the network in the clear.", file=sys.stderr)
    return url


def _prepare_folder() -> None:
    """Before the login, since the key is given only once."""
    find_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    find_folder().chmod(0o700)


def _post(http: httpx.Client, url: str, route: str, form: dict[str, str]) -> dict[str, Any]:
    """The answer, or OAuth's error."""
    try:
        response = http.post(f"{url}/api/v1/enrolment/{route}", data=form | {"client_id": "sayso-client"})
    except FAILURES as error:
        raise Unavailable(f"Sayso is not answering at {url} ({describe_failure(error, url)}).") from None
    answer: dict[str, Any] = {}
    with suppress(ValueError, TypeError):
        answer = dict(_json.loads(response.content))
    if response.status_code == 200 or "error_description" in answer:
        return answer
    why = answer.get("detail") if response.status_code != 404 else None
    advice = why or "Give the address of Sayso's first page, and check that the server is up to date."
    raise Unavailable(f"{url} answered HTTP {response.status_code}. {advice}")


def _show_code(started: dict[str, Any], url: str, *, open_browser: bool) -> None:
    link = started["verification_uri_complete"]
    _say(f"Open this page, and sign in:\n\n    {link}\n\nConfirm there that it shows this code:\n")
    print(f"    {paint(show_plainly(started['user_code']), 'bold')}\n\nWaiting…", flush=True)
    # Without a desktop, Python would start a text browser in this terminal.
    has_desktop = sys.platform in ("darwin", "win32") or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}
    if open_browser and has_desktop and sys.stdout.isatty() and link.startswith(f"{url}/"):
        webbrowser.open(link)


def _await_key(http: httpx.Client, url: str, started: dict[str, Any]) -> dict[str, Any]:
    interval_seconds = max(1, int(started["interval"]))
    give_up_at = time.monotonic() + int(started["expires_in"])
    form = {"grant_type": GRANT_TYPE, "device_code": started["device_code"]}
    problem = "Nobody confirmed the code in time."
    while time.monotonic() < give_up_at:
        time.sleep(interval_seconds)
        try:
            answer = _post(http, url, "token", form)
        except Unavailable as error:  # Section 3.5: back off, and go on.
            problem, interval_seconds = error.message, min(interval_seconds * 2, 60)
            continue
        match answer.get("error"):
            case None:
                return answer
            case "slow_down":
                interval_seconds += _SLOW_DOWN_SECONDS
            case "access_denied":
                raise SaysoError(answer["error_description"])
            case error_code if error_code != "authorization_pending":
                raise SaysoError(f"{answer['error_description']} {_AGAIN}")
    raise SaysoError(f"{problem} {_AGAIN}")


def _renew_hooks(previous: Endpoint, endpoint: Endpoint) -> int:
    """Each installed hook has a copy of the key, and the old one has just ended."""
    stale = [path for path in find_folder().glob("*.key") if _holds(path, previous)]
    for path in stale:
        write_file(path, endpoint.secret + "\n", "user")
    return len(stale)


def _holds(path: Path, endpoint: Endpoint) -> bool:
    with suppress(OSError):
        return path.read_bytes().strip() == endpoint.secret.encode()
    return False


def _say_what_is_next(renewed: int, previous: Endpoint | None) -> None:
    managed = [name for name in HOSTS if previous and _holds(find_key_file(name, "managed"), previous)]
    for name in managed:
        _say(
            "The managed hook has the old key, so it refuses every call until you run:\n\n"
            f"    sudo env XDG_CONFIG_HOME={shlex.quote(str(find_folder().parent))} "
            f'"$(command -v sayso-client)" install {name} --managed'
        )
    if renewed:
        _say("Your hooks have the new key. `sayso-client doctor` checks them.")
    elif not managed:
        commands = [f"    sayso-client install {name}" for name in HOSTS if is_in_use(name)]
        anyone = f"    sayso-client install HOST    # {', '.join(HOSTS)}"
        _say("\nNext, put the gate in front of your coding agent:\n\n" + "\n".join(commands or [anyone]))
    if has_key_in_environment():
        print("Unset SAYSO_API_KEY and SAYSO_API_KEY_FILE: they outrank this login.", file=sys.stderr)


def _say(text: str) -> None:
    print(show_plainly(text), flush=True)
