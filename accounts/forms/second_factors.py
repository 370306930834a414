from typing import Any

from allauth.core import context
from allauth.mfa.totp import forms
from allauth.mfa.totp.internal.auth import SECRET_SESSION_KEY


class AuthenticatorAppForm(forms.ActivateTOTPForm):  # type: ignore[misc]
    """allauth makes a new secret each time the page opens, though the last may just have been scanned."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        session = context.request.session
        shown = session.get(SECRET_SESSION_KEY)
        super().__init__(*args, **kwargs)
        if shown:
            self.secret = session[SECRET_SESSION_KEY] = shown
