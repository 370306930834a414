"""Tells followers that the log has grown. It is only a hint: a lost ring costs them a second."""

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
_ring_in_server: Callable[[], object] | None = None


def ring() -> None:
    """Safe to call from any thread of any process. Never fails, and never makes a server's request wait."""
    if _ring_in_server:
        _ring_in_server()
    elif settings.CHANNEL_LAYERS and (layer := get_channel_layer()):
        async_to_sync(_publish)(layer)


async def listen(on_ring: Callable[[], None]) -> None:
    """Call `on_ring` whenever this process or another rings, until cancelled."""
    global _ring_in_server
    loop, unpublished = asyncio.get_running_loop(), asyncio.Event()

    def rung_here() -> None:
        on_ring()
        unpublished.set()

    _ring_in_server = lambda: loop.call_soon_threadsafe(rung_here)  # noqa: E731
    try:
        if layer := get_channel_layer():
            await asyncio.gather(_pass_on(layer, unpublished), _hear_others(layer, on_ring))
        else:
            await asyncio.Future()
    finally:
        _ring_in_server = None


async def _pass_on(layer: BaseChannelLayer, unpublished: asyncio.Event) -> None:
    while True:
        await unpublished.wait()
        unpublished.clear()
        if not await _publish(layer):
            await asyncio.sleep(TIMEOUT_SECONDS)


async def _publish(layer: BaseChannelLayer) -> bool:
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            await layer.group_send(GROUP, {"type": "ring", "process": _process})
    except Exception as error:
        logger.warning("Redis cannot be reached, so other processes hear of changes late: %r", error)
        return False
    return True


async def _hear_others(layer: BaseChannelLayer, on_ring: Callable[[], None]) -> None:
    while True:
        try:
            channel = await layer.new_channel()
            await layer.group_add(GROUP, channel)
            while True:
                if (await layer.receive(channel)).get("process") != _process:
                    on_ring()
        except Exception as error:
            logger.warning("Redis cannot be reached, so this process hears of changes late: %r", error)
            await asyncio.sleep(5 * TIMEOUT_SECONDS)
