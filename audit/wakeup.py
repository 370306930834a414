"""Tells followers that the log has grown. It is only a hint: a lost message costs them a second."""

import asyncio
import logging
import secrets
from collections.abc import Callable

from asgiref.sync import async_to_sync
from channels.layers import BaseChannelLayer, get_channel_layer
from django.conf import settings

GROUP = "log"
TIMEOUT_SECONDS = 1.0

logger = logging.getLogger(__name__)
_process = secrets.token_hex(8)
_publish_in_server: Callable[[], object] | None = None


def publish() -> None:
    """Safe to call from any thread of any process. Never fails, and never makes a server's request wait."""
    if _publish_in_server:
        _publish_in_server()
    elif settings.CHANNEL_LAYERS and (layer := get_channel_layer()):
        async_to_sync(_send_to_redis)(layer)


async def subscribe(on_wakeup: Callable[[], None]) -> None:
    """Call `on_wakeup` whenever this process or another publishes, until cancelled."""
    global _publish_in_server
    loop, unpublished = asyncio.get_running_loop(), asyncio.Event()

    def published_here() -> None:
        on_wakeup()
        unpublished.set()

    _publish_in_server = lambda: loop.call_soon_threadsafe(published_here)  # noqa: E731
    try:
        if layer := get_channel_layer():
            await asyncio.gather(_forward(layer, unpublished), _receive_from_redis(layer, on_wakeup))
        else:
            await asyncio.Future()
    finally:
        _publish_in_server = None


async def _forward(layer: BaseChannelLayer, unpublished: asyncio.Event) -> None:
    while True:
        await unpublished.wait()
        unpublished.clear()
        if not await _send_to_redis(layer):
            await asyncio.sleep(TIMEOUT_SECONDS)


async def _send_to_redis(layer: BaseChannelLayer) -> bool:
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            await layer.group_send(GROUP, {"type": "wakeup", "process": _process})
    except Exception as error:
        logger.warning("Redis cannot be reached, so other processes hear of changes late: %r", error)
        return False
    return True


async def _receive_from_redis(layer: BaseChannelLayer, on_wakeup: Callable[[], None]) -> None:
    while True:
        try:
            channel = await layer.new_channel()
            await layer.group_add(GROUP, channel)
            while True:
                if (await layer.receive(channel)).get("process") != _process:
                    on_wakeup()
        except Exception as error:
            logger.warning("Redis cannot be reached, so this process hears of changes late: %r", error)
            await asyncio.sleep(5 * TIMEOUT_SECONDS)
