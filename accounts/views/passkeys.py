import json
from functools import wraps
from typing import Any

from django.forms import Form
from django.http import HttpRequest, HttpResponseBase
from django.utils.translation import gettext as _
from fido2.webauthn import AuthenticationResponse, RegistrationResponse

from accounts.actions.sign_ins import record_access
from accounts.events import Event
from accounts.models import User
from accounts.permissions import View
from core.errors import Refusal


def takes_passkey(view: View, *, new: bool = False) -> View:
    """Refuse a credential that is not even shaped like one. allauth lets some of the parser's errors out."""

    @wraps(view)
    def checked(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if given := request.POST.get("credential"):
            try:
                (RegistrationResponse if new else AuthenticationResponse).from_dict(dict(json.loads(given)))
            except Exception as error:
                raise Refusal(_("Your browser's answer is not a passkey. Go back and try again.")) from error
        return view(request, *args, **kwargs)

    return checked


def record_if_refused(form: Form, person: User, request: HttpRequest) -> None:
    """allauth signals a wrong code, but not a wrong passkey."""
    if form.has_error("credential", "incorrect_code"):
        record_access(Event.SIGN_IN_FAILED, person, request, methods=["webauthn"])
