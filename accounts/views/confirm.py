"""Proving again who is at the keyboard."""

from functools import wraps
from typing import Any

from allauth.account.forms import ReauthenticateForm as PasswordForm
from allauth.account.internal.flows.login import record_authentication
from allauth.account.utils import get_next_redirect_url
from allauth.mfa.base.forms import ReauthenticateForm as CodeForm
from allauth.mfa.webauthn.forms import ReauthenticateWebAuthnForm as PasskeyForm
from allauth.mfa.webauthn.internal.auth import begin_authentication
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from accounts.actions.sign_ins import record_access
from accounts.authentication import authenticated_recently
from accounts.events import Event
from accounts.oidc.links import is_linked
from accounts.permissions import PersonRequest, View, page_to_return_to, person_required
from accounts.second_factors import kinds_of
from accounts.views.passkeys import record_if_refused, takes_passkey


@person_required()
@takes_passkey
def confirm_identity(request: PersonRequest) -> HttpResponse:
    """Leads on to `?next=`. A second factor outranks a password, which a browser may fill in by itself."""
    person, next_url = request.user, get_next_redirect_url(request) or "/"
    kinds = kinds_of(person)
    offered = (
        {"code": CodeForm} if kinds else {"password": PasswordForm} if person.has_usable_password() else {}
    )
    if "webauthn" in kinds:
        offered["credential"] = PasskeyForm
    posted = next((field for field in offered if field in request.POST), None)
    forms = {
        field: form(request.POST if field == posted else None, user=person) for field, form in offered.items()
    }
    if posted and forms[posted].is_valid():
        _accept(request, forms[posted])
        return redirect(next_url)
    if posted:
        record_if_refused(forms[posted], person, request)
    context = {
        "forms": forms,
        "has_app": "totp" in kinds,
        "next": next_url,
        "by_provider": not kinds and is_linked(person),
        "passkey_options": begin_authentication(person) if "webauthn" in kinds else None,
    }
    return render(request, "accounts/confirm.html", context)


def _accept(request: PersonRequest, form: Any) -> None:
    if isinstance(form, PasswordForm):
        record_access(Event.IDENTITY_CONFIRMED, request.user, request, methods=["password"])
        record_authentication(request, request.user, "password")
    else:
        factor = form.authenticator if isinstance(form, CodeForm) else form.cleaned_data["credential"]
        record_access(Event.IDENTITY_CONFIRMED, request.user, request, methods=[factor.type])
        form.save()


def ask_to_confirm(request: HttpRequest, next_url: str) -> HttpResponse:
    """The answer to a form that needs a recent sign-in. `next_url` shows the form again."""
    messages.warning(request, _("Nothing has changed yet. Confirm who you are, then do it again."))
    return redirect_to_login(next_url, "confirm_identity")


def reauthentication_required(view: View) -> View:
    """For what gives access: whoever finds a browser signed in must not be able to let themselves in for good."""

    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if authenticated_recently(request):
            return view(request, *args, **kwargs)
        if request.method != "POST":
            return redirect_to_login(request.get_full_path(), "confirm_identity")
        return ask_to_confirm(request, page_to_return_to(request))

    return guarded


def reauthentication_required_to_post(view: View) -> View:
    """The same, for a page that may be read without confirming."""
    guarded = reauthentication_required(view)

    @wraps(view)
    def choose(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        return (guarded if request.method == "POST" else view)(request, *args, **kwargs)

    return choose
