"""Serves a gateway over HTTP, to the callers that may use it."""

import hmac
import re
import socket
import sys
from dataclasses import dataclass, field

import anyio
import uvicorn
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .._errors import SaysoError
from .._settings import is_loopback

GONE = "sayso.gone"
"""The key, in the ASGI scope, of an event that is set once the caller is seen to have left."""


def describe_problem(status: int, code: str, detail: str, **more: object) -> Response:
    body = {"status": status, "code": code, "detail": detail, **more}
    return JSONResponse(body, status, media_type="application/problem+json")


@dataclass(frozen=True)
class Listener:
    host: str
    port: int
    token: str | None = field(repr=False)

    async def serve(self, app: ASGIApp, path: str = "") -> None:
        async def admit(scope: Scope, receive: Receive, send: Send) -> None:
            async def receive_and_notice() -> Message:
                message = await receive()
                if message["type"] == "http.disconnect":
                    scope[GONE].set()
                return message

            scope[GONE] = anyio.Event()
            refusal = self._refuse(Headers(scope=scope)) if scope["type"] == "http" else None
            await (refusal or app)(scope, receive_and_notice, send)

        config = uvicorn.Config(
            admit, log_level="warning", ws="none", server_header=False, timeout_graceful_shutdown=5
        )
        with self._open() as door:
            address = f"{f'[{self.host}]' if ':' in self.host else self.host}:{door.getsockname()[1]}"
            print(f"The Sayso gateway is listening at http://{address}{path}", file=sys.stderr, flush=True)
            await uvicorn.Server(config).serve([door])

    def _open(self) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            return socket.create_server((self.host, self.port), family=family)
        except OSError as error:
            cause = str(error.strerror).partition(" (while")[0]
            raise SaysoError(
                f"The gateway cannot listen on {self.host} port {self.port}: {cause}. "
                "Choose another with --host or --port."
            ) from None

    def _refuse(self, headers: Headers) -> Response | None:
        if self.token:
            if hmac.compare_digest(
                headers.get("authorization", "").encode(), f"Bearer {self.token}".encode()
            ):
                return None
            refusal = describe_problem(401, "unauthenticated", "Send the gateway's token as a bearer token.")
            refusal.headers["WWW-Authenticate"] = "Bearer"
            return refusal
        # Any web page can make a browser call loopback, under the page's own name or ours.
        from_page = "origin" in headers or headers.get("sec-fetch-site", "none") != "none"
        if from_page or not is_loopback(re.sub(r":\d+$", "", headers.get("host", "")).strip("[]")):
            return describe_problem(
                403, "not_local", "Without --token-from-env, only local programs may call."
            )
        return None
