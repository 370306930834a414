"""Where Sayso departs from allauth's defaults."""

from base64 import urlsafe_b64encode
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.auth_backends import AuthenticationBackend
from allauth.account.authentication import get_authentication_records
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.mfa.signals import authentication_failed
from cryptography.fernet import Fernet
from django.contrib import messages
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from accounts.actions.sign_ins import record_access
from accounts.events import Event
from accounts.models import User
from accounts.oidc.links import current_provider, signs_in_by_provider_only
from core import keys

# allauth's notices that say something the next page does not.
_WORTH_SAYING = {
    "mfa/messages/totp_activated.txt": _("Your authenticator app is set up."),
    "mfa/messages/webauthn_added.txt": _("Your passkey is added."),
}


class PasswordBackend(AuthenticationBackend):  # type: ignore[misc]
    def _authenticate_by_username(self, username: str, password: str) -> Any:
        return self._check_password(_find_person(username), password)


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = DefaultAccountAdapter.error_messages | {
        "username_password_mismatch": _("That user name and password do not match."),
        "incorrect_password": _("That is not your password."),
        "too_many_login_attempts": _("Too many failed attempts. Wait five minutes, then try again."),
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def pre_login(self, request: HttpRequest, user: User, **kwargs: Any) -> HttpResponse | None:
        if not user.is_active:
            messages.error(request, _("This account has been deactivated. An admin can undo that."))
        elif signs_in_by_provider_only(user) and _methods(request, user)[-1:] != ["oidc"]:
            # A passkey alone would let in somebody whom the provider has shut out.
            messages.error(request, _("Your account signs in with %s.") % current_provider().name)
        else:
            return None
        record_access(Event.SIGN_IN_FAILED, user, request, methods=_methods(request, user)[-1:])
        return redirect("account_login")

    def login(self, request: HttpRequest, user: User) -> None:
        record_access(Event.SIGNED_IN, user, request, methods=_methods(request, user))
        super().login(request, user)

    def logout(self, request: HttpRequest) -> None:
        person = request.user
        super().logout(request)
        if isinstance(person, User):
            record_access(Event.SIGNED_OUT, person, request)

    def authentication_failed(self, request: HttpRequest, **credentials: Any) -> None:
        # An unknown name stays out of the log: it is often a password, typed in the wrong box.
        if person := _find_person(credentials["username"]):
            record_access(Event.SIGN_IN_FAILED, person, request, methods=["password"])

    def add_message(
        self, request: HttpRequest, level: int, message_template: str = "", *args: Any, **kwargs: Any
    ) -> None:
        if text := kwargs.get("message") or _WORTH_SAYING.get(message_template):
            messages.add_message(request, level, text)

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        # allauth counts for each Host header, and Sayso answers to several, on any port.
        if person := _find_person(credentials["username"]):
            # One count for their name and their address, which starts again with each new password.
            return f"person:{person.pk}:{person.get_session_auth_hash()}"
        return f"password:{credentials['username'].upper().casefold()}"


class SecondFactorAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    error_messages = DefaultMFAAdapter.error_messages | {
        "incorrect_code": _("That was not accepted. Try again.")
    }

    def encrypt(self, text: str) -> str:
        return _cipher().encrypt(text.encode()).decode()

    def decrypt(self, encrypted_text: str) -> str:
        return _cipher().decrypt(encrypted_text).decode()

    def generate_authenticator_name(self, user: User, type: str) -> str:
        return str(_("Passkey"))

    def _get_site_name(self) -> str:
        return "Sayso"

    def _get_user_identifier(self, user: User) -> str:
        return user.username


@receiver(authentication_failed)
def _record_wrong_code(request: HttpRequest, user: User, **kwargs: Any) -> None:
    record_access(Event.SIGN_IN_FAILED, user, request, methods=["code"])


def _find_person(login: str) -> User | None:
    """Nobody's name is somebody else's address, so it cannot mean two people."""
    by_address = User.objects.exclude(email="").filter(email__iexact=login)
    return User.objects.named(login) or by_address.first()


def _methods(request: HttpRequest, person: User) -> list[str]:
    return [record.get("type", record["method"]) for record in get_authentication_records(request, person)]


def _cipher() -> Fernet:
    return Fernet(urlsafe_b64encode(keys.derive("second factors")))
