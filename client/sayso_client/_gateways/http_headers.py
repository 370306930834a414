"""Which headers cross the HTTP gateway, and how.

A request that lost a header could mean something else, and an unknown header could change what it does
unjudged (X-Original-URL). So each is shown and forwarded, known to say nothing to the API, or refused.
"""

import hmac
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from urllib.parse import SplitResult, urljoin, urlsplit

from .http_calls import Unfit

# Nearly every request has some of these, so they are shown beside the call rather than in it.
_ROUTINE = {"accept", "accept-charset", "accept-language", "cache-control", "content-type", "pragma"}
_ROUTINE |= {"idempotency-key", "user-agent"}
_MEANINGFUL = {"if-match", "if-none-match", "if-modified-since", "if-unmodified-since", "content-language"}
_MEANINGFUL |= {"prefer", "*-version"}
# These describe the caller's connection to the gateway. No option forwards them.
_HOP = {"host", "connection", "keep-alive", "content-length", "transfer-encoding", "te", "trailer", "upgrade"}
_HOP |= {"http2-settings", "expect", "accept-encoding", "proxy-*", "sayso-*"}
_IGNORED = (
    # The caller's own credentials, which the gateway's replace.
    *("authorization", "cookie"),
    # Added by browsers and proxies.
    *("origin", "referer", "sec-*", "dnt", "priority", "upgrade-insecure-requests", "date", "postman-token"),
    *("via", "forwarded", "x-forwarded-*", "x-real-ip", "x-envoy-*", "cdn-loop", "cf-*"),
    # Tracing, and SDKs describing themselves.
    *("traceparent", "tracestate", "baggage", "b3", "x-b3-*", "*-trace", "*-trace-id", "*-trace-context"),
    *("x-datadog-*", "newrelic", "x-request-id", "x-correlation-id", "x-stainless-*", "amz-sdk-*"),
    *("*-user-agent", "*-telemetry", "x-goog-api-client"),
)
_CREDENTIAL = re.compile(r"auth|key|token|secret|password|cookie|session|signature")
# A cookie would be a credential in the caller's hands, and only the gateway speaks for Sayso.
_NOT_RETURNED = (*_HOP, "set-cookie", "date", "content-encoding")
_LOCATIONS = ("location", "content-location", "operation-location", "azure-asyncoperation")
_LINK_PART = re.compile(r'"(?:\\.|[^"\\])*"|<([^<>]*)>')


@dataclass(frozen=True)
class HeaderRules:
    also_passed: Collection[str]
    credentials: Mapping[str, str] = field(repr=False)

    def split(self, sent: Iterable[tuple[str, str]]) -> tuple[dict[str, str], dict[str, str]]:
        """The caller's routine headers, and those that are part of the call."""
        routine: dict[str, str] = {}
        meaningful: dict[str, str] = {}
        unknown = []
        for name, value in sent:
            if name in self.credentials:
                self._check_replaceable(name, value)
            elif self._is_ignored(name):
                continue
            elif name in _ROUTINE or self._is_meaningful(name):
                kept = routine if name in _ROUTINE else meaningful
                if name in kept and name == "content-type":
                    raise Unfit(400, "Send one Content-Type.")
                kept[name] = f"{kept[name]}, {value}" if name in kept else value
            else:
                unknown.append(name)
        if unknown:
            raise Unfit(
                400,
                f"The gateway does not know what {', '.join(dict.fromkeys(unknown))} would do, so it sent "
                "nothing. A person can start it with --pass-header NAME to show and forward a header.",
            )
        _check_values(routine | meaningful)
        return routine, meaningful

    def check_approved(self, headers: object) -> dict[str, str]:
        """An edit may set only the headers that the caller could have."""
        if not isinstance(headers, dict):
            raise Unfit(400, "`headers` must be an object.")
        for name in map(str.lower, headers):
            usable = re.fullmatch(r"[\w.-]+", name, re.ASCII) and name not in self.credentials
            if not (usable and self._is_meaningful(name) and not self._is_ignored(name)):
                raise Unfit(400, f"The gateway does not forward the header {name}.")
        _check_values(headers)
        return {name.lower(): value for name, value in headers.items()}

    def is_returned(self, name: str) -> bool:
        return name not in self.credentials and not _matches(name, _NOT_RETURNED)

    def _is_meaningful(self, name: str) -> bool:
        return name in self.also_passed or _matches(name, _MEANINGFUL)

    def _is_ignored(self, name: str) -> bool:
        return _matches(name, _HOP) or (_matches(name, _IGNORED) and name not in self.also_passed)

    def _check_replaceable(self, name: str, value: str) -> None:
        """An SDK insists on some key, so a stand-in is expected. Another account or version is not one."""
        same = hmac.compare_digest(value.encode(), self.credentials[name].encode())
        if not (same or _CREDENTIAL.search(name) or name == "user-agent"):
            raise Unfit(400, f"The gateway sets {name} itself, to another value. Leave it out.")


def redirect_links(name: str, value: str, *, asked: str, upstream: str, gateway: str) -> str:
    """A response header, with every address under the upstream changed to the gateway's address for it."""

    def redirect(reference: str) -> str:
        try:
            url = urljoin(asked, reference)
            target, root = urlsplit(url), urlsplit(upstream.rstrip("/"))
            inside = _name_server(target) == _name_server(root) and f"{target.path}/".startswith(
                f"{root.path}/"
            )
        except ValueError:
            return reference
        if not inside:
            return url
        path = target.path.removeprefix(root.path) or "/"
        return urlsplit(gateway)._replace(path=path, query=target.query, fragment=target.fragment).geturl()

    if name == "link":
        return _LINK_PART.sub(lambda part: part[0] if part[1] is None else f"<{redirect(part[1])}>", value)
    return redirect(value) if name in _LOCATIONS else value


def _name_server(url: SplitResult) -> tuple[str | None, int | None]:
    """Leaves the scheme out, since a server behind a TLS proxy often writes its own links with http."""
    return url.hostname, None if url.port == {"http": 80, "https": 443}.get(url.scheme) else url.port


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _check_values(headers: Mapping[str, object]) -> None:
    for name, value in headers.items():
        if not (isinstance(value, str) and re.fullmatch(r"[\t -~]*", value) and value == value.strip()):
            raise Unfit(400, f"The header {name} must be plain ASCII text.")
