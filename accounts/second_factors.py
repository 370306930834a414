"""SAYSO_REQUIRE_SECOND_FACTOR.

It is enough to ask whether a person has one: signing in then demands it, and adding the first one ends their
other sessions.
"""

from collections.abc import Callable
from typing import Any

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.db.models import OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin

from accounts.models import User
from accounts.oidc.links import signs_in_by_provider_only
from core.errors import NotPermitted

# What somebody needs in order to add one, or to leave.
OPEN_WITHOUT_ONE = {
    "settings_security",
    "mfa_activate_totp",
    "mfa_add_webauthn",
    "confirm_identity",
    "oidc_start",
    "oidc_callback",
    "account_logout",
}


class SecondFactorRequired(NotPermitted):
    code = "second_factor_required"


def second_factors_of(person: User | OuterRef) -> QuerySet[Any]:
    """Recovery codes only stand in for a second factor, so they are not among these."""
    factors: QuerySet[Any] = Authenticator.objects.filter(user=person)
    return factors.exclude(type=Authenticator.Type.RECOVERY_CODES).order_by("created_at")


def kinds_of(person: User) -> set[str]:
    return set(second_factors_of(person).values_list("type", flat=True))


def must_have_second_factor(person: User) -> bool:
    if not settings.REQUIRE_SECOND_FACTOR:
        return False
    return not (settings.OIDC and settings.OIDC.checks_second_factor and signs_in_by_provider_only(person))


def lacks_second_factor(person: User) -> bool:
    return must_have_second_factor(person) and not second_factors_of(person).exists()


def ensure_second_factor(person: User) -> None:
    if lacks_second_factor(person):
        raise SecondFactorRequired("Your account needs a second factor. Sign in with a browser to add one.")


class SecondFactorMiddleware(MiddlewareMixin):
    """For pages. The API's authentication and the websocket make the same check, and answer in their own way."""

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: Any) -> HttpResponse | None:
        if not settings.REQUIRE_SECOND_FACTOR or request.path_info.startswith("/api/"):
            return None
        if request.resolver_match and request.resolver_match.url_name in OPEN_WITHOUT_ONE:
            return None
        person = request.user
        return (
            redirect("settings_security")
            if isinstance(person, User) and lacks_second_factor(person)
            else None
        )
