"""The counters behind rate limits. Redis shares them between processes, but nothing may fail without it."""

import logging
import time
from collections.abc import Callable
from functools import cache
from typing import Any

import redis
from django.core.cache.backends.base import BaseCache
from django.core.cache.backends.locmem import LocMemCache
from django.core.cache.backends.redis import RedisCache
from redis.backoff import NoBackoff
from redis.retry import Retry

TIMEOUT_SECONDS = 0.5
REST_SECONDS = 5

logger = logging.getLogger(__name__)


class _Stores:
    """Django makes a backend for each request; its connections and the memory of a failure must outlive it."""

    def __init__(self, url: str) -> None:
        timeouts = {"socket_timeout": TIMEOUT_SECONDS, "socket_connect_timeout": TIMEOUT_SECONDS}
        self._shared = RedisCache(
            url, {"KEY_PREFIX": "sayso", "OPTIONS": timeouts | {"retry": Retry(NoBackoff(), 0)}}
        )
        self._local = LocMemCache("without-redis", {"OPTIONS": {"MAX_ENTRIES": 10_000}})
        self._retry_at = 0.0

    def call(self, method: str, *args: Any, **kwargs: Any) -> Any:
        if time.monotonic() >= self._retry_at:
            try:
                return getattr(self._shared, method)(*args, **kwargs)
            except redis.RedisError as error:
                logger.warning("Redis cannot be reached, so this process counts rate limits alone: %s", error)
                self._retry_at = time.monotonic() + REST_SECONDS
        return getattr(self._local, method)(*args, **kwargs)


_stores_for = cache(_Stores)


def _forward(method: str) -> Callable[..., Any]:
    return lambda self, *args, **kwargs: self.stores.call(method, *args, **kwargs)


class FallbackRedisCache(BaseCache):
    def __init__(self, url: str, params: dict[str, Any]) -> None:
        super().__init__(params)
        self.stores = _stores_for(url)

    add = _forward("add")
    get = _forward("get")
    set = _forward("set")
    incr = _forward("incr")
    touch = _forward("touch")
    delete = _forward("delete")
    clear = _forward("clear")
