"""Where Sayso departs from allauth's defaults."""

from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest

from accounts.actions.people import record_sign_in
from accounts.models import User


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def login(self, request: HttpRequest, user: User) -> None:
        record_sign_in(user, address=request.META.get("REMOTE_ADDR", ""))
        super().login(request, user)
