import zoneinfo
from collections.abc import Callable
from functools import cache
from urllib.parse import unquote

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseNotAllowed
from django.urls import Resolver404, resolve
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin

from accounts.authentication import bearer_secret
from core.errors import Refusal
from sayso.server import problems

Handler = Callable[[HttpRequest], HttpResponseBase]

CONTENT_POLICY = {
    "default-src": "'none'",
    "script-src": "'self'",
    "style-src": "'self'",
    "img-src": "'self' data:",
    "media-src": "'self'",
    "connect-src": "'self'",
    "form-action": "'self'",
    "base-uri": "'none'",
    "frame-ancestors": "'none'",
}
# Whatever calls these uses the container's address as the host.
PROBES = ("/healthz", "/metrics")
UNKNOWN_HOST = (
    "Sayso does not answer to this host name. Set SAYSO_BASE_URL, or add it to SAYSO_ALLOWED_HOSTS."
)


def security_headers_middleware(get_response: Handler) -> Handler:
    """A view widens the policy for its own response by setting `content_sources`, such as {"img-src": [origin]}."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        more = getattr(response, "content_sources", {})
        directives = (
            " ".join([name, sources, *more.get(name, ())]) for name, sources in CONTENT_POLICY.items()
        )
        response.headers.setdefault("Content-Security-Policy", "; ".join(directives))
        response.headers.setdefault("X-Content-Type-Options", "nosniff")
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return middleware


def api_shortcut_middleware(get_response: Handler) -> Handler:
    """Answer probes and callers with a key here. They need no session, CSRF check or static files."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        is_api = request.path_info.startswith(problems.API_PREFIX)
        if (path := request.path_info.removesuffix("/")) in PROBES:
            request.path_info = path
            return _call_view(request)
        try:
            request.get_host()
        except DisallowedHost:
            return problems.respond(request, 400, "unknown_host", UNKNOWN_HOST)
        if is_api:
            request.path_info = request.path_info.removesuffix("/")
        return _call_view(request) if is_api and bearer_secret(request) is not None else get_response(request)

    return middleware


def _call_view(request: HttpRequest) -> HttpResponseBase:
    try:
        request.resolver_match = match = resolve(request.path_info)
    except Resolver404 as error:
        return problems.not_found(request, error)
    response = match.func(request, *match.args, **match.kwargs)
    if hasattr(response, "render"):
        response.render()
    if not response.streaming:
        response["Content-Length"] = len(response.content)
    return response  # type: ignore[no-any-return]


def time_zone_middleware(get_response: Handler) -> Handler:
    """Every page's script leaves the browser's zone in a cookie."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        name = unquote(request.COOKIES.get("sayso_zone", ""))
        with timezone.override(name if name in _known_zones() else None):
            return get_response(request)

    return middleware


@cache
def _known_zones() -> set[str]:
    return zoneinfo.available_timezones()


class RefusalMiddleware(MiddlewareMixin):
    """A refusal that a page does not handle itself becomes an error page with its message."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if isinstance(response, HttpResponseNotAllowed):
            return problems.wrong_method(request, response["Allow"])
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return (
            problems.respond(request, error.status, error.code, str(error))
            if isinstance(error, Refusal)
            else None
        )
