"""Drives flows over httpx. Each flow has a connection of its own, so a gate needs no closing and may be
shared between threads, event loops and forked processes."""

from collections.abc import Callable
from contextlib import AsyncExitStack, ExitStack
from typing import Any, TypeVar

import httpx

from ._flows import Flow, Reply, Send, drive, drive_async
from ._network import describe_failure, find_certificates, find_proxy
from ._settings import Endpoint

T = TypeVar("T")
Transport = httpx.BaseTransport | httpx.AsyncBaseTransport
# httpx lets some errors of TLS and of malformed host names through as they are.
FAILURES = (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError)


def run(flow: Flow[T], endpoint: Endpoint, transport: Transport | None = None) -> T:
    def send(step: Send) -> Reply:
        try:
            response = client.send(_build(step, endpoint))
        except FAILURES as error:
            return Reply(0, b"", describe_failure(error, endpoint.url))
        return Reply(response.status_code, response.content)

    if transport is not None and not isinstance(transport, httpx.BaseTransport):
        raise TypeError("This gate's transport is async, and cannot serve a blocking call.")
    with ExitStack() as stack:
        client = httpx.Client(**_choose_settings(endpoint, transport))
        if transport is None:
            stack.enter_context(client)
        return drive(flow, send)


async def run_async(flow: Flow[T], endpoint: Endpoint, transport: Transport | None = None) -> T:
    async def send(step: Send) -> Reply:
        try:
            response = await client.send(_build(step, endpoint))
        except FAILURES as error:
            return Reply(0, b"", describe_failure(error, endpoint.url))
        return Reply(response.status_code, response.content)

    if transport is not None and not isinstance(transport, httpx.AsyncBaseTransport):
        raise TypeError("This gate's transport blocks, and cannot serve an async call.")
    async with AsyncExitStack() as stack:
        client = httpx.AsyncClient(**_choose_settings(endpoint, transport))
        if transport is None:
            await stack.enter_async_context(client)
        return await drive_async(flow, send)


def client_settings(url: str, make_proxy: Callable[..., object] = httpx.Proxy) -> dict[str, Any]:
    """For a client of httpx, or of httpx2 if given its `Proxy`."""
    settings = {"verify": find_certificates(url), "trust_env": False}
    if not (proxy := find_proxy(url)):
        return settings
    certificates = find_certificates(proxy) if proxy.lower().startswith("https:") else None
    return settings | {"proxy": make_proxy(proxy, ssl_context=certificates)}


def _choose_settings(endpoint: Endpoint, transport: Transport | None) -> dict[str, Any]:
    return client_settings(endpoint.url) if transport is None else {"transport": transport}


def _build(step: Send, endpoint: Endpoint) -> httpx.Request:
    return httpx.Request(
        step.method,
        endpoint.url + step.path,
        headers=step.headers(endpoint),
        content=step.body,
        extensions={"timeout": httpx.Timeout(step.timeout_seconds).as_dict()},
    )
