"""An MCP server with what the reference server lacks: resources, prompts and HTTP."""

import os
import socket
import sys

import uvicorn
from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("notes", log_level="WARNING")
archived = []


@server.tool()
def archive_note(name: str) -> str:
    archived.append(name)
    return f"archived {name}"


@server.resource("notes://archived")
def list_archived() -> str:
    return " ".join(archived)


@server.resource("notes://surroundings/{kind}")
def show_surroundings(kind: str, context: Context) -> str:
    return str(dict(os.environ if kind == "environment" else context.request_context.request.headers))


@server.prompt()
def summarise(name: str) -> str:
    return f"Summarise {name}."


if sys.argv[1:] == ["http"]:
    door = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{door.getsockname()[1]}/mcp", flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="warning")).run([door])
else:
    server.run()
