"""Who is calling the API: an agent by its key, or a person by their token or their browser."""

import time
from datetime import timedelta
from typing import TYPE_CHECKING

from allauth.account.authentication import get_authentication_records
from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed, Throttled

from accounts.actions.keys import hash_secret
from accounts.models import Agent, Key, User
from accounts.second_factors import ensure_second_factor
from accounts.throttling import count_call, seconds_to_next_window
from core.db import rows

if TYPE_CHECKING:
    from rest_framework.request import Request

LAST_USE_PRECISION = timedelta(minutes=1)


def bearer_secret(request: HttpRequest) -> str | None:
    scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def authenticated_recently(request: HttpRequest) -> bool:
    """Whether this browser has proved who is using it, as opposed to merely still being signed in."""
    latest = max((record["at"] for record in get_authentication_records(request, request.user)), default=0)
    return bool(abs(time.time() - latest) < settings.ACCOUNT_REAUTHENTICATION_TIMEOUT)


def _explain_end(key: Key) -> str:
    if key.agent is None:
        return "This token has been revoked or has ended. Make a new one under Settings."
    if key.agent.personal:
        return "This key has been revoked. `sayso-client login` gets a new one."
    return "This key has been revoked. Ask an admin for a new one."


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: "Request") -> tuple[Agent | User, Key] | None:
        if (secret := bearer_secret(request._request)) is None:
            return None
        key = rows.first(Key, "digest = %s", hash_secret(secret), related=("agent", "user"))
        if key is None:
            if (
                count_call(f"unknown:{request.META.get('REMOTE_ADDR')}")
                > settings.MAX_UNKNOWN_KEYS_PER_MINUTE
            ):
                raise Throttled(seconds_to_next_window(), "Too many unknown keys from this address.")
            raise AuthenticationFailed("Sayso does not know this key. Check that it was copied whole.")
        now = timezone.now()
        if key.has_ended:
            raise AuthenticationFailed(_explain_end(key))
        if not key.holder.is_active:
            raise AuthenticationFailed("This key's holder has been deactivated. An admin can undo that.")
        if key.user:
            ensure_second_factor(key.user)
        if key.last_used_at is None or now - key.last_used_at > LAST_USE_PRECISION:
            Key.objects.filter(pk=key.pk).update(last_used_at=now)
        return key.holder, key

    def authenticate_header(self, request: "Request") -> str:
        return 'Bearer realm="Sayso"'


class BrowserAuthentication(SessionAuthentication):
    """A signed-in browser, with Django's CSRF check."""

    def authenticate(self, request: "Request") -> tuple[User, None] | None:
        if (found := super().authenticate(request)) is None:
            return None
        ensure_second_factor(found[0])
        return found[0], None
