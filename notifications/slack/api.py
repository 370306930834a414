"""Slack's Web API, with its failures put in Sayso's own words."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from django.conf import settings

from notifications.encryption import SlackTokens
from notifications.errors import Refused, Undelivered
from notifications.models import SlackWorkspace

if TYPE_CHECKING:
    from slack_sdk import WebClient
    from slack_sdk.web import SlackResponse

MANIFEST = Path(__file__).with_name("manifest.json")
MAX_RETRY_AFTER_SECONDS = 3600
NOT_CONNECTED = "Slack is not connected. An admin can connect it under Settings → Slack."

_ADVICE = {
    **dict.fromkeys(
        ["channel_not_found", "not_in_channel"], "Check the channel, and type /invite @Sayso in it."
    ),
    **dict.fromkeys(
        ["invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive"],
        "It does not accept the token. Copy it from the app's settings in Slack again.",
    ),
    "missing_scope": "The token lacks a scope that Sayso needs.",
    "is_archived": "The channel is archived.",
}
_NEVER_ACCEPTED = ("invalid_blocks", "msg_too_long", "msg_blocks_too_long")


class Declined(Undelivered):
    """Slack answered with an error."""

    def __init__(self, code: str) -> None:
        super().__init__(f"Slack answered {code}. {_ADVICE.get(code, '')}".strip())
        self.code = code


class Team(NamedTuple):
    id: str
    name: str


def make_client(bot_token: str, *, waits: bool = False) -> "WebClient":
    """A client that `waits` sits out one 429 itself. Otherwise its caller retries, and nothing is sent twice here."""
    from slack_sdk import WebClient
    from slack_sdk.http_retry import RateLimitErrorRetryHandler

    return WebClient(
        bot_token,
        base_url=f"{settings.SLACK_URL}/api/",
        timeout=settings.DELIVERY_TIMEOUT_SECONDS,
        retry_handlers=[RateLimitErrorRetryHandler()] if waits else [],
    )


def load_client() -> "WebClient":
    if (workspace := SlackWorkspace.objects.first()) is None:
        raise Undelivered(NOT_CONNECTED)
    return make_client(SlackTokens.decrypt(workspace.sealed_tokens).bot)


@contextmanager
def failures_as_undelivered() -> Iterator[None]:
    from slack_sdk.errors import SlackApiError

    try:
        yield
    except SlackApiError as error:
        raise _explain(error.response) from None
    except (OSError, HTTPException):
        raise Undelivered("Slack could not be reached.") from None


def check_bot_token(token: str) -> Team:
    """The workspace that it belongs to."""
    with failures_as_undelivered():
        answer = make_client(token).auth_test()
    needed = json.loads(MANIFEST.read_text())["oauth_config"]["scopes"]["bot"]
    granted = _read_header(answer, "x-oauth-scopes").replace(" ", "").split(",")
    if missing := [scope for scope in needed if scope not in granted]:
        raise Undelivered(
            f"The app lacks the scope {' and '.join(missing)}. Give it the manifest, and install it again."
        )
    return Team(answer["team_id"], answer["team"])


def check_app_token(token: str) -> None:
    with failures_as_undelivered():
        make_client("").apps_connections_open(app_token=token)


def _explain(answer: "SlackResponse") -> Undelivered:
    if answer.status_code == HTTPStatus.TOO_MANY_REQUESTS:
        asked = _read_header(answer, "retry-after")
        seconds = min(int(asked), MAX_RETRY_AFTER_SECONDS) if asked.isdecimal() else 0
        return Undelivered("Slack asked Sayso to slow down.", retry_after=timedelta(seconds=seconds))
    # For a body that is not JSON, the library puts that body here.
    code = str(answer.data.get("error")) if isinstance(answer.data, dict) else ""
    if not re.fullmatch(r"[a-z_]{1,60}", code):
        return Undelivered(f"Slack answered {answer.status_code}.")
    return Refused(f"Slack answered {code}.") if code in _NEVER_ACCEPTED else Declined(code)


def _read_header(answer: "SlackResponse", name: str) -> str:
    return next((str(value) for key, value in answer.headers.items() if key.lower() == name), "")
