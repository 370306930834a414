"""Choosing and resetting a password."""

from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password
from django.utils.translation import gettext_lazy as _


def password_field(label: Any, autocomplete: str, **options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(label=label, strip=False, max_length=1000, widget=widget, **options)


class NewPasswordForm(forms.Form):
    password1 = password_field(
        _("New password"),
        "new-password",
        help_text=_("At least 8 characters."),
        validators=[validate_password],
    )
    password2 = password_field(_("Password again"), "new-password")

    def clean_password2(self) -> None:
        again = self.cleaned_data["password2"]
        if self.cleaned_data.get("password1", again) != again:
            raise forms.ValidationError(_("The two passwords differ."))


class PasswordChangeForm(NewPasswordForm):
    current = password_field(_("Current password"), "current-password")

    field_order = ["current"]


class PasswordResetForm(forms.Form):
    email = forms.EmailField(label=_("E-mail address"), widget=forms.EmailInput({"autocomplete": "email"}))
