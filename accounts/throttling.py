"""Counts calls in windows of a minute."""

import threading
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from django.conf import settings
from django.core.cache import cache
from rest_framework.throttling import BaseThrottle

from accounts.models import Agent

if TYPE_CHECKING:
    from rest_framework.request import Request
    from rest_framework.views import APIView

WINDOW_SECONDS = 60
BLOCKS_IN_A_LIMIT = 1000

_taken: dict[str, tuple[int, Iterator[int]]] = {}
_taking = threading.Lock()


def count_call(name: str, calls: int = 1) -> int:
    """Count more calls under this name, and return how many there have been this minute."""
    key = f"calls:{name}:{_window()}"
    try:
        return cache.incr(key, calls)
    except ValueError:
        return calls if cache.add(key, calls, 2 * WINDOW_SECONDS) else cache.incr(key, calls)


def take_place(name: str, block: int) -> int:
    """`count_call`, but the process takes its places a block at a time, so that few calls wait for Redis."""
    with _taking:
        now = _window()  # Before Redis is asked, or the old minute's places could be kept for the new one.
        window, places = _taken.get(name, (None, iter(())))
        if window != now or (place := next(places, None)) is None:
            last = count_call(name, block)
            place = last - block + 1
            _taken[name] = now, iter(range(place + 1, last + 1))
        return place


def _window() -> int:
    return int(time.time()) // WINDOW_SECONDS


def seconds_to_next_window() -> int:
    return WINDOW_SECONDS - int(time.time()) % WINDOW_SECONDS


class AgentThrottle(BaseThrottle):
    """DRF's own throttles store every call's time, which is too slow at 30,000 a minute."""

    def allow_request(self, request: "Request", view: "APIView") -> bool:
        caller: object = request.user
        if not isinstance(caller, Agent):
            return True
        limit: int = settings.MAX_CALLS_PER_MINUTE
        scope = request.META.get("asgi.scope", {})  # A call that leaves its batch comes here twice.
        if "place_in_minute" not in scope:
            scope["place_in_minute"] = take_place(caller.actor, max(1, limit // BLOCKS_IN_A_LIMIT))
        return bool(scope["place_in_minute"] <= limit)

    def wait(self) -> int:
        return seconds_to_next_window()
