"""The page behind an invitation or the first-run link."""

from typing import Any

from allauth.account.utils import perform_login
from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from accounts.actions.invitations import accept_invitation, find_invitation
from audit.errors import Refusal


def _new_password(label: Any, help_text: Any = "") -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(label=label, help_text=help_text, strip=False, max_length=1000, widget=widget)


class JoinForm(forms.Form):
    username = forms.CharField(label=_("User name"), widget=forms.TextInput({"autocomplete": "username"}))
    email = forms.EmailField(
        label=_("E-mail address"), required=False, help_text=_("Optional. For notifications.")
    )
    password1 = _new_password(_("Password"), _("At least 8 characters."))
    password2 = _new_password(_("Password again"))

    def clean_password2(self) -> None:
        if self.cleaned_data.get("password1") != self.cleaned_data["password2"]:
            raise forms.ValidationError(_("The two passwords differ."))


def join(request: HttpRequest, token: str) -> HttpResponse:
    invitation = find_invitation(token)
    form = JoinForm(request.POST or None, initial={"email": invitation.email})
    form.fields["email"].disabled = bool(invitation.email)
    if form.is_valid():
        given = form.cleaned_data
        try:
            person = accept_invitation(
                token, name=given["username"], email=given["email"], password=given["password1"]
            )
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            destination = reverse("welcome") if invitation.is_first_run else "/"
            response: HttpResponse = perform_login(request, person, redirect_url=destination)
            return response
    return render(request, "accounts/join.html", {"invitation": invitation, "form": form})
