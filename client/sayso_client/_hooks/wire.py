"""Drives flows over a plain socket. Importing even `http.client` takes as long as starting the interpreter."""

import re
import socket
from contextlib import ExitStack
from io import BufferedReader
from types import SimpleNamespace
from typing import TypeVar, cast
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
    certificates = find_certificates(endpoint.url) if parts.scheme == "https" else None
    # Given as bytes, the name needs no IDNA codec. An endpoint's address is ASCII.
    host = cast(str, (parts.hostname or "").encode())
    address = host, parts.port or (443 if certificates else 80)
    try:
        request = _write_request(step, endpoint)
        with ExitStack() as stack:
            line = stack.enter_context(socket.create_connection(address, step.timeout_seconds))
            line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if certificates:
                line = stack.enter_context(certificates.wrap_socket(line, server_hostname=parts.hostname))
            line.sendall(request)
            stream = stack.enter_context(line.makefile("rb"))
            return _read_usual_reply(stream) or _read_any_reply(stream)
    except (OSError, ValueError) as error:
        return Reply(0, b"", describe_failure(error, endpoint.url))


def _write_request(step: Send, endpoint: Endpoint) -> bytes:
    parts, body = urlsplit(endpoint.url), step.body or b""
    headers = {"Host": parts.netloc, "Accept-Encoding": "identity"}
    headers |= step.headers(endpoint) | ({"Content-Length": str(len(body))} if body else {})
    lines = [f"{step.method} {parts.path}{step.path} HTTP/1.1", *map(": ".join, headers.items())]
    if not all(map(str.isprintable, lines)):
        raise ValueError("the request has a character that HTTP does not allow")
    return "\r\n".join([*lines, "", ""]).encode("ascii") + body


def _read_usual_reply(stream: BufferedReader) -> Reply | None:
    """One whose head comes in one piece and states a length, as Sayso's does. Of any other, nothing is read."""
    head, end, _ = stream.peek().partition(b"\r\n\r\n")
    first, *headers = head.lower().split(b"\r\n")
    status = re.match(rb"http/1\.[01] ([2-5]\d\d) ", first)
    framing = b"\n".join(
        each for each in headers if each.startswith((b"content-length", b"transfer-encoding"))
    )
    length = re.fullmatch(rb"content-length: (\d{1,8})", framing)
    if not (end and status and length):
        return None
    stream.read(len(head + end))
    if len(body := stream.read(int(length[1]))) < int(length[1]):
        raise ValueError("the answer was cut short")
    return Reply(int(status[1]), body)


def _read_any_reply(stream: BufferedReader) -> Reply:
    from http.client import HTTPException, HTTPResponse

    response = HTTPResponse(cast(socket.socket, SimpleNamespace(makefile=lambda mode: stream)))
    try:
        response.begin()
        return Reply(response.status, response.read())
    except HTTPException as error:
        raise ValueError(str(error) or type(error).__name__) from None
