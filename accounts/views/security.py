"""A person's own password and second factors."""

from typing import Any

from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.views import ViewRecoveryCodesView
from allauth.mfa.totp.views import ActivateTOTPView
from allauth.mfa.webauthn.views import add_webauthn
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_POST

from accounts.actions import second_factors
from accounts.forms.handling import flash_result
from accounts.forms.second_factors import AuthenticatorAppForm
from accounts.oidc.links import is_linked
from accounts.permissions import PersonRequest, person_required
from accounts.second_factors import kinds_of, lacks_second_factor, second_factors_of
from accounts.views.confirm import reauthentication_required
from accounts.views.passkeys import takes_passkey


@person_required()
def security(request: PersonRequest) -> HttpResponse:
    person = request.user
    factors = list(second_factors_of(person))
    codes = Authenticator.objects.filter(user=person, type=Authenticator.Type.RECOVERY_CODES).first()
    context = {
        "factors": factors,
        "has_app": any(factor.type == Authenticator.Type.TOTP for factor in factors),
        "codes_left": len(codes.wrap().get_unused_codes()) if codes else 0,
        "must_add": lacks_second_factor(person),
        "is_linked": is_linked(person),
    }
    return render(request, "accounts/security.html", context)


@person_required()
@reauthentication_required
def add_app(request: PersonRequest) -> HttpResponse:
    if "totp" in kinds_of(request.user):
        return redirect("settings_security")
    return _add_with(ActivateTOTPView.as_view(form_class=AuthenticatorAppForm), request)


@person_required()
@reauthentication_required
def add_passkey(request: PersonRequest) -> HttpResponse:
    return _add_with(takes_passkey(add_webauthn, new=True), request)


@person_required()
@require_POST
@reauthentication_required
def remove_factor(request: PersonRequest, factor_id: int) -> HttpResponse:
    with flash_result(request, _("It is removed.")):
        second_factors.remove_second_factor(request.user, factor_id)
    return redirect("settings_security")


@person_required()
@require_POST
@reauthentication_required
def renew_codes(request: PersonRequest) -> HttpResponse:
    second_factors.renew_recovery_codes(request.user)
    return _show_codes(request)


@person_required()
@require_GET
@reauthentication_required
def recovery_codes(request: PersonRequest) -> HttpResponse:
    return _show_codes(request)


def _show_codes(request: PersonRequest) -> HttpResponse:
    """They are shown once, so they answer the form that made them: a reload of that answer shows it again."""
    view = ViewRecoveryCodesView()
    view.setup(request)
    response: HttpResponse = view.get(request)
    return response


def _add_with(allauth_view: Any, request: PersonRequest) -> HttpResponse:
    person, session = request.user, request.session.session_key
    with second_factors.changing_second_factors(person, actor=person, session=session):
        response: HttpResponse = allauth_view(request)
    made_codes = response.get("Location") == reverse("mfa_view_recovery_codes")
    return _show_codes(request) if made_codes else response
