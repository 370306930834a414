"""Changing a password, and resetting a forgotten one by mail."""

from typing import Any

from allauth.core import ratelimit
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.tokens import default_token_generator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from accounts import mail
from accounts.actions.people import set_password
from accounts.actions.sign_ins import record_access
from accounts.events import Event
from accounts.forms.handling import post_data
from accounts.forms.passwords import NewPasswordForm, PasswordChangeForm, PasswordResetForm
from accounts.models import User
from accounts.oidc.links import signs_in_by_provider_only
from accounts.permissions import PersonRequest, person_required
from accounts.sessions import SessionStore
from core.errors import NotFound


@person_required()
def change(request: PersonRequest) -> HttpResponse:
    person, form = request.user, PasswordChangeForm(post_data(request))
    if not person.has_usable_password():
        raise NotFound(_("Your account has no password to change."))
    if form.is_valid():
        if refusal := _limit(request, action="change_password", user=person):
            return refusal
        if person.check_password(form.cleaned_data["current"]):
            set_password(person, form.cleaned_data["password1"], actor=person)
            update_session_auth_hash(request, person)
            messages.success(request, _("Your password is changed, and you are signed out everywhere else."))
            return redirect("settings_security")
        record_access(Event.SIGN_IN_FAILED, person, request, methods=["password"])
        form.add_error("current", _("That is not your password."))
    return render(request, "accounts/password_change.html", {"form": form})


def forgotten(request: HttpRequest) -> HttpResponse:
    """The answer is the same whether or not anyone has the address."""
    if not settings.EMAIL_ENABLED:
        raise Http404
    form = PasswordResetForm(post_data(request))
    if sent := form.is_valid():
        email = form.cleaned_data["email"]
        if refusal := _limit(request, action="reset_password", key=email.upper().casefold()):
            return refusal
        if person := _find_resettable(email__iexact=email):
            _send_link(request, person)
    return render(request, "accounts/password_forgotten.html", {"form": form, "sent": sent})


def reset(request: HttpRequest, person_id: int, token: str) -> HttpResponse:
    """It signs nobody in, so a second factor is still asked for."""
    person = _find_resettable(pk=person_id) if settings.EMAIL_ENABLED else None
    if person is None or not default_token_generator.check_token(person, SessionStore(token).get("reset")):
        raise NotFound(_("This link has been used or has expired. Ask for a new one from the sign-in page."))
    form = NewPasswordForm(post_data(request))
    if form.is_valid():
        set_password(person, form.cleaned_data["password1"], actor=person)
        messages.success(request, _("Your password is changed. Sign in with it."))
        return redirect("account_login")
    return render(request, "accounts/password_reset.html", {"form": form, "person": person})


def _find_resettable(**lookup: Any) -> User | None:
    person = User.objects.filter(is_active=True, **lookup).first()
    return None if person is None or signs_in_by_provider_only(person) else person


def _send_link(request: HttpRequest, person: User) -> None:
    # Django's token ends when the account changes, but can be worked out from a backup that has the keys. So the
    # link carries a random key, of which only a hash is stored, and the token is kept under it.
    kept = SessionStore()
    kept["reset"] = default_token_generator.make_token(person)
    kept.set_expiry(settings.PASSWORD_RESET_TIMEOUT)
    kept.save()
    path = reverse("password_reset", args=[person.pk, kept.session_key])
    context = {"person": person, "link": settings.BASE_URL + path}
    if mail.send(
        person.email, str(_("Reset your Sayso password")), "accounts/mail/password_reset.txt", context
    ):
        record_access(Event.PASSWORD_RESET_SENT, person, request)


def _limit(request: HttpRequest, **what: Any) -> HttpResponse | None:
    return None if ratelimit.consume(request, **what) else render(request, "429.html", status=429)
