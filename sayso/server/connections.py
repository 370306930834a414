"""Deadlines and bounds on a connection, which uvicorn leaves to a proxy that Sayso may not have."""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

STALL_SECONDS = 30
MAX_HEADER_BYTES = 64 * 1024
MAX_PIPELINED = 100


class Deadline:
    """Drops a connection unless it is cancelled in time. Closing would wait for what is unsent to be read."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._timer: asyncio.TimerHandle | None = None

    def start(self) -> None:
        """Starting it again does not put it off."""
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(STALL_SECONDS, self._transport.abort)

    def cancel(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None


class WriteDeadlineMixin(asyncio.Protocol):
    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._write_deadline = Deadline(transport)

    def pause_writing(self) -> None:
        super().pause_writing()
        self._write_deadline.start()

    def resume_writing(self) -> None:
        super().resume_writing()
        self._write_deadline.cancel()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._write_deadline.cancel()


class WebSocketProtocol(WriteDeadlineMixin, WebSocketsSansIOProtocol):
    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        transport.set_write_buffer_limits(0)  # Even one unsent byte would hold up a close for ever.


class HTTPProtocol(WriteDeadlineMixin, HttpToolsProtocol):
    """Watches a connection while no request is in progress. `BodyLimitMiddleware` watches the body of one."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._header_bytes = 0
        self._answering: RequestResponseCycle | None = None
        self._idle_deadline = Deadline(transport)
        self._idle_deadline.start()

    def data_received(self, data: bytes) -> None:
        self._header_bytes += len(data)
        if self.cycle is None or self.cycle.response_complete:
            self._idle_deadline.start()
        super().data_received(data)
        if len(self.pipeline) > MAX_PIPELINED:
            self.transport.abort()
        elif self._header_bytes > MAX_HEADER_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The headers are over the limit of {MAX_HEADER_BYTES:,} bytes.")

    def on_headers_complete(self) -> None:
        super().on_headers_complete()
        self._header_bytes = 0
        self._idle_deadline.cancel()

    def on_body(self, body: bytes) -> None:
        super().on_body(body)
        self._header_bytes = 0  # Trailers, which follow a body, are counted afresh.

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        super()._start_asgi_task(cycle, app)
        self._answering = cycle

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self.transport.is_closing():
            self._idle_deadline.start()

    def timeout_keep_alive_handler(self) -> None:
        self.transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._idle_deadline.cancel()
        if self._answering:  # uvicorn tells only the last of several pipelined requests.
            self._answering.disconnected = True
            self._answering.message_event.set()
