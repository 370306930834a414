"""One line for each HTTP request, when SAYSO_LOG_LEVEL is info."""

import logging
import time

from core.asgi import Application, Message, Receive, Send
from sayso.monitoring.logs import route_of

logger = logging.getLogger("sayso.access")


def log_requests(app: Application) -> Application:
    async def logged(scope: Message, receive: Receive, send: Send) -> None:
        started = time.monotonic()

        async def log_and_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                _log(scope, message["status"], time.monotonic() - started)
            await send(message)

        await app(scope, receive, log_and_send)

    return logged if logger.isEnabledFor(logging.INFO) else app


def _log(scope: Message, status: int, seconds: float) -> None:
    fields = {
        "client": (scope.get("client") or [""])[0],
        "method": scope["method"],
        "route": route_of(scope["path"]),
        "status": status,
        "milliseconds": round(seconds * 1000),
    }
    logger.info("%s %s %s %s %s ms", *fields.values(), extra={"fields": fields})
