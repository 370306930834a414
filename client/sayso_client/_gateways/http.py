"""The HTTP gateway: it holds an API's token, and lends it to one approved request at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import httpx
from starlette.requests import ClientDisconnect
from starlette.requests import Request as Incoming
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from .. import _json
from .._connection import client_settings
from .._errors import Refused, SaysoError, StillPending, Unavailable
from .._link import Execution
from .._models import Request
from .._options import Options
from .holding import Holder
from .http_calls import Unfit, describe_call, rebuild_call
from .listening import Listener, describe_problem

_MOST_BODY_BYTES = 1024 * 1024
# Other headers could change what a request does (X-HTTP-Method-Override) without being judged.
_PASSED = (
    "accept",
    "accept-language",
    "content-type",
    "idempotency-key",
    "if-match",
    "if-none-match",
    "user-agent",
)
# A cookie would be a credential in the caller's hands. The rest describe one hop.
_NOT_RETURNED = {"set-cookie", "connection", "keep-alive", "transfer-encoding", "trailer", "upgrade", "date"}
_NOT_RETURNED |= {"content-encoding", "content-length"}


async def serve_http(
    holder: Holder, listener: Listener, upstream: str, credentials: dict[str, str], also_passed: Sequence[str]
) -> None:
    passed = {*_PASSED, *map(str.lower, also_passed)} - {*credentials, "host", "content-length"}
    async with httpx.AsyncClient(**client_settings(upstream)) as client:
        await listener.serve(_Gateway(holder, client, upstream, passed, credentials))


@dataclass
class _Gateway:
    holder: Holder
    client: httpx.AsyncClient
    upstream: str
    passed: set[str]
    credentials: dict[str, str] = field(repr=False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        try:
            response = await self._answer(Incoming(scope, receive))
        except ClientDisconnect:
            return
        except Unfit as error:
            response = describe_problem(error.status, "not_forwarded", str(error))
        except SaysoError as error:
            response = _describe_refusal(error)
        await response(scope, receive, send)

    async def _answer(self, incoming: Incoming) -> Response:
        query = incoming.scope["query_string"]
        target = (incoming.scope["raw_path"] + (b"?" + query if query else b"")).decode("latin-1")
        headers = {name: value for name, value in incoming.headers.items() if name in self.passed}
        if not all(map(str.isascii, headers.values())):
            raise Unfit(400, "Headers must be plain ASCII.")
        call = describe_call(self.upstream, incoming.method, target, incoming.headers, await _read(incoming))
        options = Options(context={"headers": headers})
        if reason := incoming.headers.get("sayso-reason"):
            options["reason"] = reason.encode("latin-1").decode(errors="replace")
        if (run := incoming.headers.get("sayso-run")) and not self.holder.options.get("run"):
            options["run"] = run
        # With the body read, the next thing to arrive is the caller's leaving.
        request = await self.holder.authorize("http_request", call, options, incoming.receive)
        async with self.holder.link.reporting_async(request) as execution:
            response = await self._forward(request, headers, execution)
        response.headers["Sayso-Request"] = request.id
        if request.edited:
            response.headers["Sayso-Edited"] = _json.dumps(request.arguments)[:4000]
        return response

    async def _forward(self, request: Request, headers: dict[str, str], execution: Execution) -> Response:
        try:
            outgoing = rebuild_call(self.upstream, request.arguments, headers | self.credentials)
        except Unfit as error:
            raise Refused(f"The call was edited into one that cannot be sent. {error}", request) from None
        outgoing.headers["accept-encoding"] = "identity"  # So that a quoted token can be found.
        outgoing.extensions["timeout"] = httpx.Timeout(300, connect=10).as_dict()
        try:
            answer = await self.client.send(outgoing, follow_redirects=False)
        except httpx.HTTPError as error:
            # The error's own text may quote what the upstream sent.
            unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            effect = "nothing was sent" if unsent else "it may have acted"
            execution.failure = f"The upstream did not answer ({type(error).__name__}); {effect}."
            return describe_problem(502, "upstream_failed", execution.failure)
        execution.failure = f"HTTP {answer.status_code}" if answer.is_error else None
        response = Response(self._redact(answer.content), answer.status_code)
        for name, value in answer.headers.raw:
            if name.decode().lower() not in {*_NOT_RETURNED, *self.credentials}:
                response.raw_headers.append((name.lower(), self._redact(value)))
        return response

    def _redact(self, content: bytes) -> bytes:
        """Some APIs quote the token in an error, with or without its scheme."""
        for value in self.credentials.values():
            secret = value.split()[-1]
            for form in (secret, secret.replace("/", r"\/")) if len(secret) >= 8 else ():
                content = content.replace(form.encode(), b"[redacted]")
        return content


async def _read(incoming: Incoming) -> bytes:
    body = bytearray()
    async for chunk in incoming.stream():
        body += chunk
        if len(body) > _MOST_BODY_BYTES:
            raise Unfit(413, "The body is over 1 MiB, which is more than Sayso will show a reviewer.")
    return bytes(body)


def _describe_refusal(error: SaysoError) -> Response:
    request = error.request
    more = {"request": request.id, "url": request.url} if request else {}
    if isinstance(error, StillPending):
        # Not 202: a caller that looks only for 2xx would believe that the call had run.
        response = describe_problem(503, "pending", error.message, **more)
        response.headers["Retry-After"] = "1"
        return response
    code = "unavailable" if isinstance(error, Unavailable) else "refused"
    return describe_problem(403, code, error.message, **more)
