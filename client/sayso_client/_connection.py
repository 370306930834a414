"""Drives flows over httpx. Each flow has a connection of its own, so a gate needs no closing and may be
shared between threads, event loops and forked processes."""

import functools
import ssl
from contextlib import AsyncExitStack, ExitStack
from typing import Any, TypeVar

import httpx

from ._flows import Flow, Reply, Send, drive, drive_async
from ._settings import Endpoint, is_loopback

T = TypeVar("T")
Transport = httpx.BaseTransport | httpx.AsyncBaseTransport


def run(flow: Flow[T], endpoint: Endpoint, transport: Transport | None = None) -> T:
    def send(step: Send) -> Reply:
        try:
            response = client.send(_build(step, endpoint))
        except httpx.HTTPError as error:
            return Reply.failed(error)
        return Reply(response.status_code, response.content)

    if transport is not None and not isinstance(transport, httpx.BaseTransport):
        raise TypeError("This gate's transport is async, and cannot serve a blocking call.")
    with ExitStack() as stack:
        client = httpx.Client(transport=transport, **client_settings(endpoint.url))
        if transport is None:
            stack.enter_context(client)
        return drive(flow, send)


async def run_async(flow: Flow[T], endpoint: Endpoint, transport: Transport | None = None) -> T:
    async def send(step: Send) -> Reply:
        try:
            response = await client.send(_build(step, endpoint))
        except httpx.HTTPError as error:
            return Reply.failed(error)
        return Reply(response.status_code, response.content)

    if transport is not None and not isinstance(transport, httpx.AsyncBaseTransport):
        raise TypeError("This gate's transport blocks, and cannot serve an async call.")
    async with AsyncExitStack() as stack:
        client = httpx.AsyncClient(transport=transport, **client_settings(endpoint.url))
        if transport is None:
            await stack.enter_async_context(client)
        return await drive_async(flow, send)


def client_settings(url: str) -> dict[str, Any]:
    # A proxy named in the environment has no business with a secret that is meant for this machine.
    return {"verify": _load_certificates(), "trust_env": not is_loopback(httpx.URL(url).host)}


@functools.cache
def _load_certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _build(step: Send, endpoint: Endpoint) -> httpx.Request:
    return httpx.Request(
        step.method,
        endpoint.url + step.path,
        headers=step.headers(endpoint),
        content=step.body,
        extensions={"timeout": httpx.Timeout(step.timeout_seconds).as_dict()},
    )
