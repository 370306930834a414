"""Every operation of the API, read from the URL configuration, so that a new one is tested unasked."""

import re
from typing import NamedTuple

from django.urls import URLResolver, get_resolver

PREFIX = "api/v1/"
NO_REQUEST = "00000000-0000-4000-8000-000000000000"


class Operation(NamedTuple):
    method: str
    route: str

    def path(self, request=None):
        values = {"uuid": request["id"] if request else NO_REQUEST, "agent": "deploy-bot", "run": "r1"}
        return "/" + re.sub(r"<(\w+):\w+>", lambda match: values.get(match[1], "1"), self.route)

    def call(self, caller, request=None, body=None):
        return caller.call(self.method, self.path(request), body)


def _walk(patterns, prefix=""):
    for each in patterns:
        route = prefix + str(each.pattern)
        if isinstance(each, URLResolver):
            yield from _walk(each.url_patterns, route)
        elif route.startswith(PREFIX) and route != f"{PREFIX}openapi.json":
            for method in ("get", "post", "put", "patch", "delete"):
                if hasattr(each.callback.view_class, method):
                    yield Operation(method.upper(), route.removeprefix(PREFIX))


def posts(*routes):
    return {Operation("POST", route) for route in routes}


def gets(*routes):
    return {Operation("GET", route) for route in routes}


EVERY = set(_walk(get_resolver().url_patterns))
PUBLIC = posts("enrolment/device-code", "enrolment/token")
ON_OWN_REQUEST = posts("requests/<uuid:id>/redeem", "requests/<uuid:id>/outcome")
FOR_AGENTS = (
    ON_OWN_REQUEST
    | posts("requests", "questions", "questions/<uuid:id>/cancel", "instructions/<uuid:id>/acknowledge")
    | gets("agents/me/runs/<run:run>")
)
SHARED_ON_REQUEST = gets("requests/<uuid:id>") | posts("requests/<uuid:id>/cancel")
SHARED = SHARED_ON_REQUEST | gets("requests", "questions", "questions/<uuid:id>")
FOR_PEOPLE_ONLY = EVERY - PUBLIC - FOR_AGENTS - SHARED

# Any route that none of these matches is for deciding.
SCOPES = {
    r".*/reveal": {"decide", "audit"},
    r"policy/check": {"decide", "policies"},
    r"policies(/.*)?": {"policies"},
    r"audit/.*": {"audit"},
    r".*/erase(/preview)?": {"erase"},
    r"agents(/<agent:name>(/keys.*|/rotate)?)?|enrolment": {"agents"},
    r"(people|invitations|teams)(/.*)?": {"people"},
    r"destinations(/.*)?": {"destinations"},
}


def scopes_of(operation):
    return next(
        (names for route, names in SCOPES.items() if re.fullmatch(route, operation.route)), {"decide"}
    )
