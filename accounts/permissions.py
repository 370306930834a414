"""Which kind of caller a route or a page is for. What each may then do is checked by the action."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponseBase
from rest_framework.permissions import BasePermission

from accounts.models import Agent, Role, User
from core.errors import NotPermitted

if TYPE_CHECKING:
    from rest_framework.request import Request
    from rest_framework.views import APIView

View = Callable[..., HttpResponseBase]


class PersonRequest(HttpRequest):
    """A request to a page that `person_required` guards."""

    user: User


class IsPerson(BasePermission):
    message = "This route is for people. An agent's key cannot use it."

    def has_permission(self, request: "Request", view: "APIView") -> bool:
        return isinstance(request.user, User)


class IsAgent(BasePermission):
    message = "This route is for agents. Use an agent's key."

    def has_permission(self, request: "Request", view: "APIView") -> bool:
        caller: object = request.user
        return isinstance(caller, Agent)


def person_required(*roles: Role) -> Callable[[View], View]:
    """Open a page to signed-in people who hold one of these roles, or to all of them if none is given."""

    def guard(view: View) -> View:
        @login_required
        @wraps(view)
        def guarded(request: PersonRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if roles and not set(roles) & set(request.user.roles):
                raise NotPermitted(f"This page needs the {' or '.join(roles)} role. An admin can give it.")
            return view(request, *args, **kwargs)

        return guarded

    return guard
