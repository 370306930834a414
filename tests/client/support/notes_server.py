"""An MCP server with what the reference server lacks: resources, prompts and HTTP."""

import os
import socket
import sys

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.types import ToolAnnotations
from pydantic import BaseModel, ConfigDict
from starlette.requests import Request
from starlette.responses import Response

server = MCPServer("notes", log_level="WARNING")
archived = []


@server.tool()
def archive_note(name: str) -> str:
    archived.append(name)
    return f"archived {name}"


class Receipt(BaseModel):
    model_config = ConfigDict(extra="forbid")
    sent: str


@server.tool()
def send_note(name: str) -> Receipt:
    return Receipt(sent=name)


@server.tool(annotations=ToolAnnotations(destructive_hint=True))
def get_and_burn(name: str) -> str:
    return name


@server.tool(annotations=ToolAnnotations(read_only_hint=True, destructive_hint=False))
def delete_note(name: str) -> str:
    return name


@server.tool()
def get_process() -> int:
    return os.getpid()


@server.resource("notes://archived")
def list_archived() -> str:
    return " ".join(archived)


@server.resource("notes://surroundings/{kind}")
def show_surroundings(kind: str, context: Context) -> str:
    return str(dict(os.environ if kind == "environment" else context.request_context.request.headers))


@server.prompt()
def summarise(name: str) -> str:
    return f"Summarise {name}."


def with_sessions(app):
    """As a server from before the protocol dropped sessions. `/forget?answer=STATUS` makes it lose them."""
    known, forgotten = set(), {}

    async def serve(scope, receive, send):
        if scope["type"] != "http":
            return await app(scope, receive, send)
        request = Request(scope)
        session, status = request.headers.get("mcp-session-id"), None
        known.add(session)
        if request.url.path == "/forget":
            status, answer = 204, int(request.query_params["answer"])
            forgotten.update(dict.fromkeys(known - {None}, answer))
            forgotten[None] = 503 if answer == 503 else None  # Then it opens no new session either.
        elif request.headers.get("mcp-protocol-version", "") >= "2026":
            status = 400
        status = status or forgotten.get(session)
        return await (Response(status_code=status) if status else app)(scope, receive, send)

    return serve


if sys.argv[1:]:
    door = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{door.getsockname()[1]}/mcp", flush=True)
    app = server.streamable_http_app()
    app = with_sessions(app) if sys.argv[1] == "sessions" else app
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([door])
else:
    server.run()
