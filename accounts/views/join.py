"""The page behind an invitation or the first-run link."""

from allauth.account.adapter import get_adapter
from allauth.account.internal.flows.login import record_authentication
from allauth.account.utils import perform_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from accounts.actions.invitations import accept_invitation, find_invitation
from accounts.forms.handling import post_data, refusals_as_form_errors
from accounts.forms.people import JoinForm


def join(request: HttpRequest, token: str) -> HttpResponse:
    invitation = find_invitation(token)
    form = JoinForm(post_data(request))
    form.fields["password1"].label = _("Password")
    if not invitation.is_first_run:
        del form.fields["email"]
    if form.is_valid():
        given = form.cleaned_data
        with refusals_as_form_errors(form):
            person = accept_invitation(
                token, name=given["username"], email=given.get("email", ""), password=given["password1"]
            )
            get_adapter().logout(request)
            record_authentication(request, person, "invitation")
            destination = reverse("welcome") if invitation.is_first_run else "/"
            response: HttpResponse = perform_login(request, person, redirect_url=destination)
            return response
    return render(request, "accounts/join.html", {"invitation": invitation, "form": form})
