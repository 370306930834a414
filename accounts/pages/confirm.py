"""Proving again who is at the keyboard."""

from allauth.account.adapter import get_adapter
from allauth.account.utils import passthrough_next_redirect_url
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from accounts.permissions import PersonRequest, for_people
from audit.errors import NotPermitted


@for_people()
def confirm_identity(request: PersonRequest) -> HttpResponse:
    """Leads to the best way that this person has, and from there to `?next=`."""
    if not (methods := get_adapter().get_reauthentication_methods(request.user)):
        raise NotPermitted(_("Your account has no password or second factor to confirm with."))
    return redirect(passthrough_next_redirect_url(request, methods[0]["url"], "next"))
