"""Drives flows over the standard library's HTTP client, which imports far sooner than httpx."""

import http.client
import os
from contextlib import closing
from typing import TypeVar
from urllib.parse import urlsplit

from .._flows import Flow, Reply, Send, drive
from .._settings import Endpoint, is_loopback

T = TypeVar("T")


def run(flow: Flow[T], endpoint: Endpoint) -> T:
    if _may_need_proxy(endpoint.url):
        from .. import _connection

        return _connection.run(flow, endpoint)
    return drive(flow, lambda step: _send(step, endpoint))


def _may_need_proxy(url: str) -> bool:
    named = any(name.lower() in ("http_proxy", "https_proxy", "all_proxy") for name in os.environ)
    return named and not is_loopback(urlsplit(url).hostname)


def _send(step: Send, endpoint: Endpoint) -> Reply:
    parts = urlsplit(endpoint.url)
    connect = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    try:
        with closing(connect(parts.netloc, timeout=step.timeout_seconds)) as connection:
            connection.request(step.method, parts.path + step.path, step.body, step.headers(endpoint))
            response = connection.getresponse()
            return Reply(response.status, response.read())
    except (OSError, http.client.HTTPException) as error:
        return Reply.failed(error)
