"""Makes a second click or a reload of any form harmless: the view runs once, and each repeat gets its response.

Django masks the CSRF token anew for every page that it renders, so the token, the address and the fields together
identify one submission, and forms need nothing of their own. Their keyed digest is the submission's receipt.

A response can hold a new key or a session's cookie. It is encrypted under the receipt and the browser's cookies,
none of which is stored, so the database and the audit key together do not reveal it.
"""

import hashlib
import json
import time
from base64 import b64decode, b64encode, urlsafe_b64encode
from datetime import timedelta
from functools import partial
from http import HTTPStatus

from celery import shared_task
from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.db import IntegrityError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.sessions import find_live_sessions
from core import keys
from core.models import FormSubmission
from sayso.server import problems
from sayso.server.middleware import Handler

RECEIPT_PARAMETER = "receipt"
RESPONSE_LIFETIME = timedelta(minutes=15)
SUBMISSION_LIFETIME = timedelta(days=1)
WAIT_SECONDS = 20
POLL_SECONDS = 0.05


def repeated_forms_middleware(get_response: Handler) -> Handler:
    """Stands outside the session, CSRF and message middleware, so that a repeat also gets the cookies they set."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path_info.startswith(problems.API_PREFIX):
            return get_response(request)
        receipt = _take_receipt(request)
        token = request.POST.get("csrfmiddlewaretoken", "")
        if len(token) == CSRF_TOKEN_LENGTH:  # The cookie's shorter, unmasked token is the same on every page.
            return _submit_once(request, token, get_response)
        if receipt and request.method == "GET" and "Sayso-Part" not in request.headers:
            return _show_again(request, receipt, get_response)
        return get_response(request)

    return middleware


@shared_task
def clear_old_submissions() -> None:
    now = timezone.now()
    FormSubmission.objects.filter(created_at__lt=now - SUBMISSION_LIFETIME).delete()
    FormSubmission.objects.filter(created_at__lt=now - RESPONSE_LIFETIME).exclude(response="").update(
        response=""
    )


def _take_receipt(request: HttpRequest) -> str:
    """Out of the address, so that no view passes it on in a link or a redirect."""
    if receipt := request.GET.get(RECEIPT_PARAMETER, ""):
        query = request.GET.copy()
        del query[RECEIPT_PARAMETER]
        request.META["QUERY_STRING"] = query.urlencode()
        del request.GET  # Django parses it again.
    return receipt


def _submit_once(request: HttpRequest, token: str, get_response: Handler) -> HttpResponseBase:
    receipt, page = _make_receipt(request), keys.digest("form page", token)
    row_id, deadline = keys.digest("form row", receipt), time.monotonic() + WAIT_SECONDS
    row = FormSubmission.objects.filter(pk=row_id)
    while (earlier := row.first()) or not _claim(row_id, page):
        if earlier and earlier.response is not None:
            return _decrypt(earlier, receipt, request) or _already_sent(request)
        if time.monotonic() > deadline:
            return _already_sent(request)
        time.sleep(POLL_SECONDS)

    # Only a page's latest submission can be repeated: to stop, resume and stop again is to stop twice.
    FormSubmission.objects.filter(page=page, response__isnull=False).delete()
    query = request.GET.copy()
    query[RECEIPT_PARAMETER] = receipt
    request.result_query = query.urlencode()  # type: ignore[attr-defined]
    response = get_response(request)
    if isinstance(response, HttpResponse) and response.status_code < HTTPStatus.BAD_REQUEST:
        row.update(response=_encrypt(response, receipt, request))
    else:
        row.delete()  # A failure may be tried again, and so may a download.
    return response


def _claim(row_id: str, page: str) -> bool:
    try:
        FormSubmission.objects.create(pk=row_id, page=page, created_at=timezone.now())
    except IntegrityError:
        return False
    return True


def _show_again(request: HttpRequest, receipt: str, get_response: Handler) -> HttpResponseBase:
    """A page that answered a form puts its receipt in the address, so a reload or Back arrives here."""
    earlier = FormSubmission.objects.filter(pk=keys.digest("form row", receipt)).first()
    if earlier and (kept := _decrypt(earlier, receipt, request)):
        return kept
    response = get_response(request)
    return _already_sent(request) if response.status_code == HTTPStatus.METHOD_NOT_ALLOWED else response


def _already_sent(request: HttpRequest) -> HttpResponse:
    detail = _(
        "It was not sent again, and its answer cannot be shown. Check that it had the effect you wanted."
    )
    return problems.respond(request, 409, "conflict", detail, title=_("This form has been sent already"))


def _make_receipt(request: HttpRequest) -> str:
    uploads = []
    for name, files in request.FILES.lists():
        for file in files:
            uploads.append((name, hashlib.sha256(file.read()).hexdigest()))
            file.seek(0)
    return keys.digest(
        "form receipt", json.dumps([request.get_full_path(), list(request.POST.lists()), uploads])
    )


def _encrypt(response: HttpResponse, receipt: str, request: HttpRequest) -> str:
    """Signing in changes the cookies, and a second click may leave before the new ones arrive or after."""
    before = _identify_browser(request.COOKIES)
    after = _identify_browser(request.COOKIES | {name: each.value for name, each in response.cookies.items()})
    kept = {
        "status": response.status_code,
        "headers": dict(response.headers),
        "cookies": [each.OutputString() for each in response.cookies.values()],
        "content": b64encode(response.content).decode(),
        "content_sources": getattr(response, "content_sources", {}),
        "session": after[0],
    }
    plain = json.dumps(kept, default=list).encode()
    return " ".join(_cipher(receipt, browser).encrypt(plain).decode() for browser in {before, after})


def _decrypt(submission: FormSubmission, receipt: str, request: HttpRequest) -> HttpResponse | None:
    """None if it is too old, or for another browser, or if the session that it was made for has ended."""
    if abs(timezone.now() - submission.created_at) > RESPONSE_LIFETIME:
        return None
    cipher = _cipher(receipt, _identify_browser(request.COOKIES))
    for encrypted in (submission.response or "").split():
        try:
            kept = json.loads(cipher.decrypt(encrypted))
        except InvalidToken:
            continue
        if kept["session"] and not find_live_sessions([kept["session"]]):
            return None
        location = kept["headers"].get("Location")
        make = partial(HttpResponseRedirect, location) if location else HttpResponse
        response = make(content=b64decode(kept["content"]), status=kept["status"], headers=kept["headers"])
        response.content_sources = kept["content_sources"]  # type: ignore[attr-defined]
        for cookie in kept["cookies"]:
            response.cookies.load(cookie)
        return response
    return None


def _identify_browser(cookies: dict[str, str]) -> tuple[str, str]:
    return cookies.get(settings.SESSION_COOKIE_NAME, ""), cookies.get(settings.CSRF_COOKIE_NAME, "")


def _cipher(receipt: str, browser: tuple[str, str]) -> Fernet:
    key = keys.digest("form response", json.dumps([receipt, browser]))
    return Fernet(urlsafe_b64encode(bytes.fromhex(key)))
