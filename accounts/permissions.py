"""Which kind of caller a route or a page is for. What each may then do is checked by the action."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponseBase
from django.utils.http import url_has_allowed_host_and_scheme
from rest_framework.permissions import SAFE_METHODS, BasePermission

from accounts.authentication import authenticated_recently
from accounts.models import Agent, Key, Role, User
from accounts.scopes import ORIGINAL_SCOPES, Scope
from core.errors import NotPermitted

if TYPE_CHECKING:
    from rest_framework.request import Request
    from rest_framework.views import APIView

View = Callable[..., HttpResponseBase]


class PersonRequest(HttpRequest):
    """A request to a page that `person_required` guards."""

    user: User


class InsufficientScope(NotPermitted):
    code = "insufficient_scope"


class ConfirmationRequired(NotPermitted):
    code = "confirmation_required"


@dataclass(frozen=True)
class Access:
    """What a person needs for a route: a browser or a token with one of `scopes`, and one of `roles` if any."""

    scopes: tuple[Scope, ...]
    roles: tuple[Role, ...] = ()

    def check(self, request: "Request", person: User) -> None:
        if self.roles and not set(self.roles) & set(person.roles):
            raise NotPermitted(f"This route needs the {' or '.join(self.roles)} role.")
        if isinstance(token := request.auth, Key):
            if not set(self.scopes) & set(token.scopes):
                raise InsufficientScope(
                    f"This route needs a token with the {' or '.join(self.scopes)} scope, and this one has "
                    f"only {', '.join(token.scopes)}. Make another under Settings."
                )
        elif self._gives_access(request):
            ensure_confirmed(request)

    def _gives_access(self, request: "Request") -> bool:
        """The pages ask for a recent sign-in before an admin's changes, so a browser must not get round that here."""
        return request.method not in SAFE_METHODS and set(self.scopes).isdisjoint(ORIGINAL_SCOPES)


def ensure_confirmed(request: "Request") -> None:
    if not (isinstance(request.auth, Key) or authenticated_recently(request._request)):
        raise ConfirmationRequired("Confirm who you are in the browser first, or use a token.")


class IsPerson(BasePermission):
    """A person who has the view's `access`."""

    message = "This route is for people. An agent's key cannot use it."

    def has_permission(self, request: "Request", view: "APIView") -> bool:
        if not isinstance(request.user, User):
            return False
        access: Access = view.access  # type: ignore[attr-defined]
        access.check(request, request.user)
        return True


class IsAgent(BasePermission):
    message = "This route is for agents. Use an agent's key."

    def has_permission(self, request: "Request", view: "APIView") -> bool:
        caller: object = request.user
        return isinstance(caller, Agent)


def page_to_return_to(request: HttpRequest) -> str:
    """After signing in or confirming. For a form, it is the page that the form was on."""
    if request.method != "POST" or not (came_from := request.headers.get("Referer")):
        return request.get_full_path()
    return came_from if url_has_allowed_host_and_scheme(came_from, request.get_host()) else "/"


def person_required(*roles: Role) -> Callable[[View], View]:
    """Open a page to signed-in people who hold one of these roles, or to all of them if none is given."""

    def guard(view: View) -> View:
        @wraps(view)
        def guarded(request: PersonRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return redirect_to_login(page_to_return_to(request))
            if roles and not set(roles) & set(request.user.roles):
                raise NotPermitted(f"This page needs the {' or '.join(roles)} role. An admin can give it.")
            return view(request, *args, **kwargs)

        return guarded

    return guard
