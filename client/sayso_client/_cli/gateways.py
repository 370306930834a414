"""Checks a gateway's options before anything starts."""

import argparse
import os
import re
from importlib.util import find_spec

from .._errors import SaysoError
from .._gateways.holding import Holder
from .._link import Link
from .._options import Options
from .._settings import child_environment, find_endpoint, is_loopback, is_plain_url


def serve_gateway(arguments: argparse.Namespace) -> int:
    extra = arguments.action
    if not all(map(find_spec, ["starlette", "uvicorn", *(["mcp"] if extra == "mcp" else [])])):
        raise SaysoError(
            f"This needs the `{extra}` extra. Install the client again with [{extra}] after its name."
        )
    if arguments.upstream and not is_plain_url(arguments.upstream):
        raise SaysoError("--upstream must be an http(s) address with no user name, password or query.")
    if not is_loopback(arguments.host) and not arguments.token_from_env:
        raise SaysoError(
            f"Anyone who can reach {arguments.host} could use the gateway. Add --token-from-env VAR."
        )
    endpoint = find_endpoint()
    headers = dict(_read_header(option, endpoint.secret) for option in arguments.header_from_env)
    token = _read_variable(arguments.token_from_env) if arguments.token_from_env else None
    options = Options(run=arguments.run, environment=arguments.environment)
    holder = Holder(Link(endpoint.url, endpoint.secret, retry_seconds=5), arguments.wait, options)

    import anyio

    from .._gateways.listening import Listener

    listener = None if arguments.port is None else Listener(arguments.host, arguments.port, token)
    if extra == "http" and listener:
        from .._gateways.http import serve_http

        anyio.run(serve_http, holder, listener, arguments.upstream, headers, arguments.pass_header)
        return 0
    from .._gateways.mcp import connect_upstream, serve_mcp

    if bool(arguments.command) == bool(arguments.upstream):
        raise SaysoError("Name one server: a command after `--`, or --upstream URL.")
    environment = child_environment(arguments.token_from_env or "")
    anyio.run(
        serve_mcp,
        holder,
        listener,
        connect_upstream(arguments.command, environment, arguments.upstream, headers),
    )
    return 0


def _read_header(option: str, key: str) -> tuple[str, str]:
    if not (found := re.fullmatch(r"([\w-]+)=([A-Za-z_]\w*)", option, re.ASCII)):
        raise SaysoError(
            "--header-from-env takes a header's name and a variable's, as in Authorization=API_TOKEN."
        )
    if key in (value := _read_variable(found[2])):
        raise SaysoError(f"{found[2]} holds the Sayso key, which an upstream must never get.")
    return found[1].lower(), value


def _read_variable(name: str) -> str:
    value = os.environ.get(name, "").strip()
    if not re.fullmatch(r"[ -~]+", value):
        raise SaysoError(f"The variable {name} is not set, or holds characters that a header cannot.")
    return value
