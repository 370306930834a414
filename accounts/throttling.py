"""Counts calls in windows of a minute."""

import time
from typing import TYPE_CHECKING

from django.conf import settings
from django.core.cache import cache
from rest_framework.throttling import BaseThrottle

from accounts.models import Agent

if TYPE_CHECKING:
    from rest_framework.request import Request
    from rest_framework.views import APIView

WINDOW_SECONDS = 60


def count_call(name: str) -> int:
    """Count one more call under this name, and return how many there have been this minute."""
    key = f"calls:{name}:{int(time.time()) // WINDOW_SECONDS}"
    try:
        return cache.incr(key)
    except ValueError:
        return 1 if cache.add(key, 1, 2 * WINDOW_SECONDS) else cache.incr(key)


def seconds_to_next_window() -> int:
    return WINDOW_SECONDS - int(time.time()) % WINDOW_SECONDS


class AgentThrottle(BaseThrottle):
    """DRF's own throttles store every call's time, which is too slow at 30,000 a minute."""

    def allow_request(self, request: "Request", view: "APIView") -> bool:
        caller: object = request.user
        return not isinstance(caller, Agent) or count_call(caller.actor) <= settings.MAX_CALLS_PER_MINUTE

    def wait(self) -> int:
        return seconds_to_next_window()
