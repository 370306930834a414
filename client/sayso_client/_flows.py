"""The protocol is written once, as generators that yield what they need done.

`drive` does it with blocking calls and `drive_async` with awaited ones, over any HTTP library.
"""

import time
from collections.abc import Awaitable, Callable, Coroutine, Generator
from typing import Any, NamedTuple, TypeVar, cast

from ._settings import Endpoint

T = TypeVar("T")


class Send(NamedTuple):
    method: str
    path: str
    body: bytes | None
    timeout_seconds: float
    key: str | None = None
    if_match: str | None = None

    def headers(self, endpoint: Endpoint) -> dict[str, str]:
        headers = {
            "Authorization": f"Bearer {endpoint.secret}",
            "Content-Type": "application/json",
            "User-Agent": "sayso-client",
        }
        optional = {"Idempotency-Key": self.key, "If-Match": self.if_match}
        return headers | {name: value for name, value in optional.items() if value}


class Reply(NamedTuple):
    status: int
    body: bytes
    failure: str = ""


class Sleep(NamedTuple):
    seconds: float


class Invoke(NamedTuple):
    """Calls back into the user's code, which may be a coroutine function."""

    function: Callable[..., object]
    arguments: tuple[object, ...]


Flow = Generator[Send | Sleep | Invoke, Any, T]


def drive(flow: Flow[T], send: Callable[[Send], Reply]) -> T:
    result: object = None
    while not isinstance(step := _advance(flow, result), StopIteration):
        if isinstance(step, Send):
            result = send(step)
        elif isinstance(step, Sleep):
            time.sleep(step.seconds)
            result = None
        elif isinstance(result := step.function(*step.arguments), Coroutine):
            result.close()
            raise TypeError(
                "An async callback needs an async call: use AsyncGate, or guard an async function."
            )
    return cast(T, step.value)


async def drive_async(flow: Flow[T], send: Callable[[Send], Awaitable[Reply]]) -> T:
    import anyio

    result: object = None
    while not isinstance(step := _advance(flow, result), StopIteration):
        if isinstance(step, Send):
            result = await send(step)
        elif isinstance(step, Sleep):
            await anyio.sleep(step.seconds)
            result = None
        elif isinstance(result := step.function(*step.arguments), Awaitable):
            result = await result
    return cast(T, step.value)


def _advance(flow: Flow[T], result: object) -> Send | Sleep | Invoke | StopIteration:
    try:
        return flow.send(result)
    except StopIteration as end:
        return end
