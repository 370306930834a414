"""The conversation with the provider: allauth's authorisation-code flow, with PKCE."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from accounts.oidc.links import current_provider
from core.errors import Refusal

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Identity:
    subject: str
    name: str
    email: str
    email_verified: bool
    groups: list[str]
    authenticated_at: float | None
    """When the person last proved themselves to the provider, if it says."""


@dataclass(frozen=True)
class Answer:
    identity: Identity
    confirming: bool
    next_url: str | None


class _Adapter(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    def get_provider(self) -> "_Provider":
        return _Provider(self.request)

    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        return settings.BASE_URL + reverse("oidc_callback")


class _Provider(OpenIDConnectProvider):  # type: ignore[misc]
    oauth2_adapter_class = _Adapter

    def __init__(self, request: HttpRequest) -> None:
        given = current_provider()
        options = {
            "server_url": given.issuer.rstrip("/"),
            "scope": given.scopes,
            "oauth_pkce_enabled": True,
            "openid_configuration_overrides": {"issuer": given.issuer},
        }
        app = SocialApp(
            provider=self.id, client_id=given.client_id, secret=given.client_secret, settings=options
        )
        super().__init__(request, app=app)


def ask(request: HttpRequest, *, confirming: bool, next_url: str | None) -> HttpResponse:
    """Send the browser to the provider. To confirm, the provider must ask again rather than remember."""
    afresh = {"prompt": "login", "max_age": "0"} if confirming else {}
    with _explaining_failure():
        response: HttpResponse = _Provider(request).redirect(
            request, "login", next_url, {"confirming": confirming}, auth_params=afresh
        )
    return response


def read_answer(request: HttpRequest) -> Answer:
    provider = _Provider(request)
    try:
        state = provider.unstash_redirect_state(request, request.GET.get("state", ""))
    except PermissionDenied:
        raise Refusal(_("That sign-in took too long, or began in another browser. Try again.")) from None
    if "code" not in request.GET:
        raise Refusal(_("Signing in with %s was cancelled or refused.") % current_provider().name)
    with _explaining_failure():
        adapter = provider.get_oauth2_adapter(request)
        client = adapter.get_client(request, provider.app)
        tokens = adapter.get_access_token_data(request, provider.app, client, state["pkce_code_verifier"])
        found = adapter.complete_login(request, provider.app, adapter.parse_token(tokens), response=tokens)
        identity = read_identity(found.account.extra_data["id_token"], found.account.extra_data["userinfo"])
    return Answer(identity, state["data"]["confirming"], state.get("next"))


def read_identity(id_token: dict[str, Any], user_info: dict[str, Any]) -> Identity:
    if id_token["sub"] != user_info["sub"]:
        raise ValueError("The ID token and the user info are about different people.")
    claims = id_token | user_info
    # An address is verified only by the answer that gave it.
    mail = user_info if "email" in user_info else id_token
    email, moment = str(mail.get("email") or ""), id_token.get("auth_time")
    return Identity(
        subject=str(claims["sub"]),
        name=str(claims.get("preferred_username") or email or claims["sub"]),
        email=email,
        email_verified=mail.get("email_verified") in (True, "true") or current_provider().trust_email,
        groups=_read_groups(claims, current_provider().groups_claim),
        authenticated_at=None if moment is None else min(float(moment), time.time()),
    )


def _read_groups(claims: dict[str, Any], name: str) -> list[str]:
    """`name` is a claim, which may have dots in it, or else a path such as realm_access.roles."""
    # Entra ID leaves out a list that is too long for a token. That is not the same as being in no group.
    left_out = name in claims.get("_claim_names", ()) or (name == "groups" and claims.get("hasgroups"))
    if left_out and name not in claims:
        message = _(
            "%s did not send your groups, because you are in too many. Nothing has changed. "
            "Ask its admin to send only the groups that are assigned to Sayso."
        )
        raise Refusal(message % current_provider().name)
    found: Any = claims
    for step in [name] if name in claims else name.split("."):
        found = found.get(step) if isinstance(found, dict) else None
    return [group for group in (found if isinstance(found, list) else [found]) if isinstance(group, str)]


@contextmanager
def _explaining_failure() -> Iterator[None]:
    try:
        yield
    except (OAuth2Error, OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        logger.warning("OpenID Connect failed: %r", error.__cause__ or error)
        message = _("Signing in with %s failed. The server's log has the cause.")
        raise Refusal(message % current_provider().name) from error
