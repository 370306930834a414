"""The SQL gateway: an MCP server whose one tool runs a statement on PostgreSQL, within what was approved."""

import sys
from typing import Any

from anyio import to_thread
from mcp import types
from mcp.server import Server

from ..._errors import Refused
from ..._models import Request
from ..holding import Holder
from ..listening import Listener
from ..mcp import Context, Gateway, serve
from .database import MOST_ROWS, Database
from .statements import Statement

_TOOL = "query"
_DESCRIPTION = (
    "Runs one SQL statement on the PostgreSQL database {database}, in a transaction and a session of its own. "
    "Returns the column names and then up to {most:,} rows, each as a JSON array of text values. "
    "A SELECT cannot write, so run a function that writes with DO. A write may wait for a person, who is shown "
    "how many rows it changes, and it is rolled back if it changes more. Prefer a plain INSERT, UPDATE or "
    "DELETE, since those can be counted."
)
_INPUT = {
    "type": "object",
    "properties": {"sql": {"type": "string", "description": "One statement, with no BEGIN or COMMIT."}},
    "required": ["sql"],
    "additionalProperties": False,
}


async def serve_sql(holder: Holder, listener: Listener | None, database: Database) -> None:
    identity = await to_thread.run_sync(database.identify)
    if identity.get("superuser"):
        warning = f"The role {identity['role']} is a superuser. Give the gateway one with fewer privileges."
        print(warning, file=sys.stderr, flush=True)
    description = _DESCRIPTION.format(database=identity["database"], most=MOST_ROWS)

    async def list_tools(context: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[types.Tool(name=_TOOL, description=description, input_schema=_INPUT)]
        )

    gateway = _SqlGateway(holder, database)
    await serve(Server(gateway.name, on_list_tools=list_tools, on_call_tool=gateway.call_tool), listener)


class _SqlGateway(Gateway):
    def __init__(self, holder: Holder, database: Database) -> None:
        super().__init__(holder, "sayso-sql")
        self.database = database

    async def _fetch_facts(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        return await to_thread.run_sync(lambda: self.database.measure(_read_call(name, arguments)))

    async def _forward(self, context: Context, request: Request) -> types.CallToolResult:
        # A caller that leaves does not interrupt the thread, so the outcome is known and reported.
        async with self.holder.session.reporting_async(request):
            statement = _read_call(request.tool, request.arguments)
            text = await to_thread.run_sync(self.database.run, statement, request.ceilings)
        return types.CallToolResult(content=[types.TextContent(text=text)])


def _read_call(name: str, arguments: dict[str, Any]) -> Statement:
    if name != _TOOL or arguments.keys() != {"sql"} or not isinstance(arguments["sql"], str):
        raise Refused(
            f"This did not run. The only tool is `{_TOOL}`, and its only argument is the text `sql`."
        )
    return Statement(arguments["sql"])
