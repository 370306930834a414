from typing import Any

from allauth.account import forms
from django.utils.translation import gettext_lazy as _


class SignInForm(forms.LoginForm):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["login"].label = _("User name or e-mail address")
        self.fields["login"].widget.attrs |= {
            "placeholder": False,
            "autocapitalize": "none",
            "autofocus": True,
        }
        self.fields["password"].widget.attrs["placeholder"] = False
        self.fields["password"].help_text = ""
