"""The server.

Views run as WSGI on a fixed pool of threads, each with one kept database connection. Everything that
waits (long polls, websockets, the follower) lives on the event loop, and holds neither.
"""

import os
from typing import Any

from django.core.wsgi import get_wsgi_application

from sayso.startup import collecting_seldom

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sayso.settings")


@collecting_seldom()
def _assemble() -> Any:
    views: Any = get_wsgi_application()  # Sets Django up, which the imports below need.

    from channels.auth import AuthMiddlewareStack
    from channels.routing import ProtocolTypeRouter

    from approvals.live.broadcast import Broadcaster
    from approvals.live.consumer import LiveConsumer
    from approvals.live.long_polls import LongPollMiddleware, Waiters
    from sayso.monitoring.access_log import log_requests
    from sayso.server.body_limits import BodyLimitMiddleware
    from sayso.server.callers import CallerMiddleware, Lanes
    from sayso.server.lifespan import LifespanMiddleware
    from sayso.server.proxy import ProxyMiddleware
    from sayso.server.wsgi_bridge import WSGIBridge

    waiters, pages, lanes = Waiters(), Broadcaster(), Lanes()
    http = BodyLimitMiddleware(LongPollMiddleware(WSGIBridge(views, lanes), waiters))
    router = ProtocolTypeRouter(
        {
            "http": log_requests(CallerMiddleware(http, lanes)),
            "websocket": AuthMiddlewareStack(LiveConsumer.as_asgi(pages=pages)),
            "lifespan": LifespanMiddleware(waiters, pages),
        }
    )
    return ProxyMiddleware(router)


application = _assemble()
