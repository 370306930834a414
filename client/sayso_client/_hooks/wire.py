"""Drives flows over the standard library's HTTP client, which imports far sooner than httpx."""

import http.client
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import TypeVar
from urllib.parse import urlsplit

from .._flows import Flow, Reply, Send, drive
from .._network import describe_failure, find_certificates, find_proxy
from .._settings import Endpoint

T = TypeVar("T")


def run(flow: Flow[T], endpoint: Endpoint) -> T:
    if find_proxy(endpoint.url):
        from .. import _connection

        return _connection.run(flow, endpoint)
    return drive(flow, lambda step: _send(step, endpoint))


def _send(step: Send, endpoint: Endpoint) -> Reply:
    parts = urlsplit(endpoint.url)
    connect: Callable[..., http.client.HTTPConnection] = http.client.HTTPConnection
    if parts.scheme == "https":
        connect = partial(http.client.HTTPSConnection, context=find_certificates(endpoint.url))
    try:
        with closing(connect(parts.netloc, timeout=step.timeout_seconds)) as connection:
            connection.request(step.method, parts.path + step.path, step.body, step.headers(endpoint))
            response = connection.getresponse()
            return Reply(response.status, response.read())
    except (OSError, UnicodeError, http.client.HTTPException) as error:
        return Reply(0, b"", describe_failure(error, endpoint.url))
