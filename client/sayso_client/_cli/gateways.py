"""Checks a gateway's options before anything starts."""

import os
import re
from argparse import Namespace
from importlib.util import find_spec

import anyio

from .._errors import SaysoError
from .._gateways.holding import Holder
from .._gateways.measuring import load_measure
from .._options import Options
from .._session import Session
from .._settings import child_environment, find_endpoint, is_loopback, is_plain_url

_EXTRAS = {"http": ["starlette", "uvicorn"], "mcp": ["starlette", "uvicorn", "mcp"]}
_EXTRAS["sql"] = [*_EXTRAS["mcp"], "psycopg", "sqlglot"]


def serve_gateway(arguments: Namespace) -> int:
    _check(arguments)
    from .._gateways.listening import Listener

    endpoint = find_endpoint()
    headers = dict(_read_header(option, endpoint.secret) for option in arguments.header_from_env)
    token = _read_variable(arguments.token_from_env) if arguments.token_from_env else None
    options = Options(
        run=arguments.run, environment=arguments.environment, on_behalf_of=arguments.on_behalf_of
    )
    if arguments.facts is not None:
        options["facts"] = load_measure(arguments.facts)
    holder = Holder(Session(endpoint.url, endpoint.secret, retry_seconds=3), arguments.wait, options)
    listener = Listener(arguments.host, arguments.port, token)
    if arguments.action == "http":
        from .._gateways.http import serve_http

        anyio.run(serve_http, holder, listener, arguments.upstream, headers, arguments.pass_header)
    elif arguments.action == "sql":
        from .._gateways.sql import serve_sql
        from .._gateways.sql.database import Database

        if not (url := os.environ.get(arguments.url_from_env, "").strip()):
            raise SaysoError("--url-from-env takes the name of a variable that holds the database's address.")
        database = Database(url, arguments.statement_timeout)
        anyio.run(serve_sql, holder, None if arguments.port is None else listener, database)
    else:
        from .._gateways.mcp import serve_mcp
        from .._gateways.mcp_upstream import Target

        environment = child_environment(arguments.token_from_env or "")
        target = Target(arguments.command, environment, arguments.upstream, headers)
        try:
            anyio.run(
                serve_mcp, holder, None if arguments.port is None else listener, target, arguments.ask_person
            )
        except ExceptionGroup as group:
            # The task group that holds the connection wraps whatever is raised beside it.
            error: Exception = group
            while isinstance(error, ExceptionGroup) and len(error.exceptions) == 1:
                error = error.exceptions[0]
            raise error from None
    return 0


def _check(arguments: Namespace) -> None:
    extra = arguments.action
    if not all(map(find_spec, _EXTRAS[extra])):
        raise SaysoError(f"This needs the `{extra}` extra. Install the client again, with [{extra}].")
    if extra == "mcp" and bool(arguments.command) == bool(arguments.upstream):
        raise SaysoError("Name one server: a command after `--`, or --upstream URL.")
    if arguments.upstream is not None and not is_plain_url(arguments.upstream):
        raise SaysoError("--upstream must be an http(s) address with no user name, password or query.")
    if arguments.header_from_env and not arguments.upstream:
        raise SaysoError("--header-from-env needs --upstream. A command inherits the environment instead.")
    if not is_loopback(arguments.host) and not arguments.token_from_env:
        raise SaysoError(f"Anyone who reaches {arguments.host} could use the gateway. Add --token-from-env.")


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
