"""The HTTP gateway: it holds an API's token, and lends it to one approved request at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import httpx
from starlette.requests import ClientDisconnect
from starlette.requests import Request as Incoming
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from .. import _json
from .._connection import client_settings
from .._errors import Refused, SaysoError, SentBack, StillPending, Unavailable
from .._models import Request
from .._network import describe_failure
from .._options import Options
from .._session import Execution
from .holding import Holder
from .http_calls import Unfit, describe_call, rebuild_call
from .http_headers import HeaderRules, redirect_links
from .listening import Listener, describe_problem

_MOST_BODY_BYTES = 1024 * 1024
# Node refuses a response with over 16 KiB of headers, and three of ours can be long.
_MOST_HEADER_CHARACTERS = 4000


async def serve_http(
    holder: Holder, listener: Listener, upstream: str, credentials: dict[str, str], also_passed: Sequence[str]
) -> None:
    rules = HeaderRules({name.lower() for name in also_passed}, credentials)
    async with httpx.AsyncClient(**client_settings(upstream)) as client:
        await listener.serve(_Gateway(holder, client, upstream, rules))


@dataclass
class _Gateway:
    holder: Holder
    client: httpx.AsyncClient
    upstream: str
    rules: HeaderRules

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        try:
            response = await self._answer(Incoming(scope, receive))
        except ClientDisconnect:
            return
        except Unfit as error:
            response = describe_problem(error.status, "not_forwarded", str(error))
        await response(scope, receive, send)

    async def _answer(self, incoming: Incoming) -> Response:
        query = incoming.scope["query_string"]
        target = (incoming.scope["raw_path"] + (b"?" + query if query else b"")).decode("latin-1")
        call = describe_call(self.upstream, incoming.method, target, incoming.headers, await _read(incoming))
        routine, meaningful = self.rules.split(incoming.headers.items())
        if meaningful:
            call["headers"] = meaningful
        options = Options(context={"headers": routine})
        if reason := incoming.headers.get("sayso-reason"):
            options["reason"] = reason.encode("latin-1").decode(errors="replace")
        if (run := incoming.headers.get("sayso-run")) and not self.holder.options.get("run"):
            options["run"] = run
        request: Request | None
        try:
            # With the body read, the next thing to arrive is the caller's leaving.
            request = await self.holder.authorize("http_request", call, options, incoming.receive)
            async with self.holder.session.reporting_async(request) as execution:
                response = await self._forward(incoming, request, routine, execution)
            _add_decision(response, request)
        except SaysoError as error:
            request, response = error.request, _describe_refusal(error)
        if request:
            await self._add_instructions(response, request, incoming.headers.getlist("sayso-acknowledge"))
        return response

    async def _add_instructions(self, response: Response, request: Request, heard: list[str]) -> None:
        """Only the caller knows whether its model saw a header, so it is the caller who acknowledges."""
        ids = {entry.id for entry in request.instructions} & {*",".join(heard).replace(",", " ").split()}
        if ids:
            await self.holder.session.run_async(self.holder.session.acknowledge(sorted(ids)))
        unheard = [entry for entry in request.instructions if entry.id not in ids]
        room = _MOST_HEADER_CHARACTERS
        for entry in unheard:
            value = f"{entry.id} {_quote(str(entry))}"
            # The rest come whole once these are acknowledged.
            if (room := room - len(value)) < 0 and entry is not unheard[0]:
                break
            response.headers.append("Sayso-Instruction", value)

    async def _forward(
        self, incoming: Incoming, request: Request, routine: dict[str, str], execution: Execution
    ) -> Response:
        try:
            headers = routine | self.rules.check_approved(request.arguments.get("headers", {}))
            outgoing = rebuild_call(self.upstream, request.arguments, {**headers, **self.rules.credentials})
        except Unfit as error:
            raise Refused(f"The call was edited into one that cannot be sent. {error}", request) from None
        outgoing.headers["accept-encoding"] = "identity"  # So that a quoted token can be found.
        outgoing.extensions["timeout"] = httpx.Timeout(300, connect=10).as_dict()
        try:
            answer = await self.client.send(outgoing, follow_redirects=False)
        except (httpx.HTTPError, OSError) as error:
            if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
                why, effect = describe_failure(error, self.upstream), "nothing was sent"
            else:
                # The error's own text may quote what the upstream sent.
                why, effect = type(error).__name__, "it may have acted"
            execution.failure = f"The upstream did not answer ({why}); {effect}."
            return describe_problem(502, "upstream_failed", execution.failure)
        execution.failure = f"HTTP {answer.status_code}" if answer.is_error else None
        return self._relay(answer, incoming)

    def _relay(self, answer: httpx.Response, incoming: Incoming) -> Response:
        response = Response(self._redact(answer.content), answer.status_code)
        if incoming.method == answer.request.method == "HEAD":
            del response.headers["content-length"]
            # A GET would be unpacked on the way, to a length that nobody has stated.
            if "content-length" in answer.headers and "content-encoding" not in answer.headers:
                response.headers["content-length"] = answer.headers["content-length"]
        is_secure = incoming.headers.get("x-forwarded-proto", "").startswith("https")
        gateway = f"{'https' if is_secure else 'http'}://{incoming.url.netloc}"
        for raw_name, raw_value in answer.headers.raw:
            name, value = raw_name.decode().lower(), self._redact(raw_value).decode("latin-1")
            if self.rules.is_returned(name):
                value = redirect_links(
                    name, value, asked=str(answer.url), upstream=self.upstream, gateway=gateway
                )
                response.headers.append(name, value)
        return response

    def _redact(self, content: bytes) -> bytes:
        """Some APIs quote the token in an error, with or without its scheme."""
        for value in self.rules.credentials.values():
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


def _add_decision(response: Response, request: Request) -> None:
    response.headers["Sayso-Request"] = request.id
    if request.edited:
        response.headers["Sayso-Edited"] = _encode(request.arguments)[:_MOST_HEADER_CHARACTERS].rstrip()
    if request.comment:
        response.headers["Sayso-Comment"] = _quote(request.comment)


def _encode(value: object) -> str:
    """As JSON in the characters that a header can hold."""
    return _json.dumps(value).replace("\x7f", "\\u007f")


def _quote(text: str) -> str:
    while len(quoted := _encode(text)) > _MOST_HEADER_CHARACTERS:
        text = text[: len(text) * 9 // 10] + "…"
    return quoted


def _describe_refusal(error: SaysoError) -> Response:
    request = error.request
    more = {"request": request.id, "url": request.url} if request else {}
    if isinstance(error, StillPending):
        # Not 202: a caller that looks only for 2xx would believe that the call had run.
        response = describe_problem(503, "pending", error.message, **more)
        response.headers["Retry-After"] = "1"
        return response
    if isinstance(error, SentBack):
        advice = "Here, give your answer in the header Sayso-Reason."
        return describe_problem(403, "refused", f"{error.message}\n{advice}", **more)
    code = "unavailable" if isinstance(error, Unavailable) else "refused"
    return describe_problem(403, code, error.message, **more)
