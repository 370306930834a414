"""The one place where errors become responses: RFC 9457 problems for programs, pages for people."""

import logging
import math
import sys
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from typing import Any

from django.core.exceptions import PermissionDenied, TooManyFieldsSent
from django.db import InterfaceError, InternalError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from rest_framework import exceptions

from approvals.api.serializers.outputs import present_request
from approvals.api.serializers.questions import present_question
from approvals.errors import WrongStatus
from audit import write_check
from core import jsontext
from core.errors import LogError, Refusal
from policy import PolicyError
from policy_admin.api.serializers import present_problems

API_PREFIX = "/api/"
CONTENT_TYPE = "application/problem+json"
RETRY_SECONDS = 5
# InternalError is what PostgreSQL raises when it is read-only, or has ended an idle transaction.
UNAVAILABLE = (OperationalError, InterfaceError, InternalError, LogError)

logger = logging.getLogger(__name__)
_CODES = {
    400: "invalid",
    401: "unauthenticated",
    403: "permission_denied",
    404: "not_found",
    429: "rate_limited",
}


def problem_body(status: int, code: str, detail: str, **more: Any) -> bytes:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    return jsontext.dumps(body | {"code": code, "detail": detail, **more}).encode(errors="replace")


def problem(
    status: int, code: str, detail: str, *, retry_seconds: int = RETRY_SECONDS, **more: Any
) -> HttpResponse:
    response = HttpResponse(
        problem_body(status, code, detail, **more), status=status, content_type=CONTENT_TYPE
    )
    if status == 401:
        response["WWW-Authenticate"] = 'Bearer realm="Sayso"'
    if status in (429, 503):
        response["Retry-After"] = retry_seconds
    return response


def handle_exception(error: Exception, context: Mapping[str, Any]) -> HttpResponse | None:
    """DRF's exception handler. None passes the error on to `server_error`."""
    match error:
        case WrongStatus() if error.approval.is_question:
            return problem(
                error.status,
                error.code,
                str(error),
                question=present_question(error.approval, context["request"].user),
            )
        case WrongStatus():
            return problem(
                error.status,
                error.code,
                str(error),
                request=present_request(error.approval, context["request"].user),
            )
        case PolicyError():
            detail = f"The policy is not valid.\n{error}"
            return problem(400, "invalid_policy", detail, problems=present_problems(error.problems))
        case Refusal():
            return problem(error.status, error.code, str(error))
        case exceptions.ValidationError():
            return problem(400, "invalid", " ".join(list(_flatten(error.detail))[:10]))
        case TooManyFieldsSent():
            return problem(400, "invalid", "The query string has too many fields.")
        case exceptions.NotAuthenticated():
            return problem(401, "unauthenticated", "Send your key in the header Authorization: Bearer KEY.")
        case exceptions.Throttled():
            wait = math.ceil(getattr(error, "wait", RETRY_SECONDS))
            return problem(429, "rate_limited", str(error.detail), retry_seconds=wait)
        case exceptions.APIException():
            return problem(
                error.status_code, _CODES.get(error.status_code, error.default_code), str(error.detail)
            )
        case _ if isinstance(error, UNAVAILABLE):
            logger.error("A call was refused because it could not be stored: %s", error)
            return unavailable(context["request"]._request, error)
        case Http404() | PermissionDenied():
            view = not_found if isinstance(error, Http404) else forbidden
            return view(context["request"]._request, error)
    return None


def respond(request: HttpRequest, status: int, code: str, detail: str, *, title: str = "") -> HttpResponse:
    if request.path_info.startswith(API_PREFIX):
        return problem(status, code, detail)
    titles = {403: _("You cannot open this"), 404: _("There is nothing here"), 500: _("Something went wrong")}
    context = {"title": title or titles.get(status, _("That did not work")), "detail": detail}
    # The navigation needs the person, who may be unknown this early, or unreadable if the database is down.
    known = status < 500 and hasattr(request, "user")
    return HttpResponse(render_to_string("error.html", context, request if known else None), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return respond(
        request, 400, "invalid", _("Sayso could not read this request: it is malformed or too large.")
    )


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return respond(
        request, 403, "permission_denied", _("Your roles do not allow it. An admin can change them.")
    )


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return respond(request, 404, "not_found", _("Nothing is at this address, or it is not yours to see."))


def wrong_method(request: HttpRequest, allowed: str) -> HttpResponse:
    """Django's own answer is a blank page, which people reach by signing in again after sending a form."""
    if "GET" in allowed:
        detail = _("This address can only be read.")
    else:
        detail = _("This address only takes a form. Go back, and send it again.")
    response = respond(request, 405, "method_not_allowed", detail)
    response["Allow"] = allowed
    return response


def unavailable(request: HttpRequest, error: BaseException) -> HttpResponse:
    write_check.note_failure(error)
    if request.path_info.startswith(API_PREFIX):
        return problem(503, "unavailable", "Sayso cannot use its database. Do not run the tool; try again.")
    return respond(request, 503, "unavailable", _("Sayso cannot use its database. Try again in a moment."))


def server_error(request: HttpRequest) -> HttpResponse:
    if isinstance(error := sys.exception(), UNAVAILABLE):
        return unavailable(request, error)
    return respond(request, 500, "server_error", _("Sayso failed to answer. Its log has the details."))


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    return respond(
        request, 403, "permission_denied", _("This form has gone stale. Go back, and send it again.")
    )


def _flatten(detail: Any, path: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _flatten(inner, path if name == "non_field_errors" else f"{path}.{name}".lstrip("."))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _flatten(inner, path)
    else:
        yield f"{path or 'The body'}: {detail}"
