"""Leaving for the identity provider, and coming back."""

import time

from allauth.account.adapter import get_adapter
from allauth.account.internal.flows.login import record_authentication
from allauth.account.utils import get_next_redirect_url, perform_login
from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET

from accounts.actions.provisioning import provision_person
from accounts.actions.sign_ins import record_access
from accounts.events import Event
from accounts.models import Role, User
from accounts.oidc import exchange
from accounts.oidc.links import current_provider, find_linked
from accounts.second_factors import second_factors_of
from core.errors import NotPermitted, Refusal


@require_GET
def start(request: HttpRequest) -> HttpResponse:
    """A link, not a form: a form's redirects would each need a place in the content policy."""
    if not settings.OIDC:
        raise Http404
    try:
        confirming = request.user.is_authenticated
        return exchange.ask(request, confirming=confirming, next_url=get_next_redirect_url(request))
    except Refusal as refusal:
        return _turn_back(request, refusal)


@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    if not settings.OIDC:
        raise Http404
    try:
        answer = exchange.read_answer(request)
        return _confirm(request, answer) if answer.confirming else _sign_in(request, answer)
    except Refusal as refusal:
        return _turn_back(request, refusal)


def _sign_in(request: HttpRequest, answer: exchange.Answer) -> HttpResponse:
    try:
        person = provision_person(answer.identity)
    except Refusal:
        if known := find_linked(answer.identity.subject):
            record_access(Event.SIGN_IN_FAILED, known, request, methods=["oidc"])
        raise
    if person.is_admin and Role.ADMIN not in current_provider().grant_for(answer.identity.groups).roles:
        messages.warning(
            request, _("Your groups do not make you an admin. You stay one until there is another.")
        )
    get_adapter().logout(request)
    # The provider may merely have remembered this browser, which proves nothing about who is at it now.
    record_authentication(request, person, "oidc", at=answer.identity.authenticated_at or 0)
    response: HttpResponse = perform_login(request, person, redirect_url=answer.next_url)
    return response


def _confirm(request: HttpRequest, answer: exchange.Answer) -> HttpResponse:
    person, moment = request.user, answer.identity.authenticated_at
    if not isinstance(person, User) or find_linked(answer.identity.subject) != person:
        raise NotPermitted(_("That is not the account that you are signed in with here."))
    if second_factors_of(person).exists():
        raise NotPermitted(_("Confirm with your second factor."))
    if moment is not None and time.time() - moment >= settings.ACCOUNT_REAUTHENTICATION_TIMEOUT:
        raise NotPermitted(_("Your provider did not ask who you are. Sign out there, then try again."))
    provision_person(answer.identity)
    record_access(Event.IDENTITY_CONFIRMED, person, request, methods=["oidc"])
    record_authentication(request, person, "oidc", at=moment)
    return redirect(answer.next_url or "/")


def _turn_back(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    messages.error(request, str(refusal))
    return redirect("confirm_identity" if request.user.is_authenticated else "account_login")
