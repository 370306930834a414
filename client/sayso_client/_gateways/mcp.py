"""The MCP gateway: tool calls wait for Sayso; lists, resources and prompts pass through."""

import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import Any

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import TransportSecuritySettings

from .. import _json
from .._errors import Refused, SaysoError
from .._link import describe_error
from .._models import Request
from .._options import Options
from .._petition import describe_edit
from .._settings import is_loopback
from .holding import Holder
from .listening import GONE, Listener

Context = ServerRequestContext[Any, Any]


@asynccontextmanager
async def connect_upstream(
    command: list[str], environment: dict[str, str], url: str | None, headers: dict[str, str]
) -> AsyncIterator[Client]:
    async with AsyncExitStack() as stack:
        if url:
            local = is_loopback(httpx2.URL(url).host)
            http = httpx2.AsyncClient(
                headers=headers, timeout=httpx2.Timeout(30, read=300), trust_env=not local
            )
            server: Any = streamable_http_client(url, http_client=await stack.enter_async_context(http))
        else:
            server = StdioServerParameters(command=command[0], args=command[1:], env=environment)
        try:
            client = await stack.enter_async_context(Client(server, cache=None))
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            raise SaysoError(
                f"Cannot reach the MCP server {url or command[0]}: {describe_error(error)}"
            ) from None
        yield client


async def serve_mcp(
    holder: Holder, listener: Listener | None, upstream: AbstractAsyncContextManager[Client]
) -> None:
    async with upstream as client:
        server = _Gateway(holder, client).build_server()
        if listener:
            # The listener checks who is calling.
            unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
            await listener.serve(server.streamable_http_app(transport_security=unchecked), "/mcp")
        else:
            async with stdio_server() as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())


class _Gateway:
    def __init__(self, holder: Holder, client: Client) -> None:
        self.holder = holder
        self.client = client
        self.run = holder.options.get("run") or f"mcp-{os.urandom(4).hex()}"
        self.name = client.server_info.name if client.server_info else "sayso-gateway"

    def build_server(self) -> Server[Any]:
        client, offers = self.client, self.client.server_capabilities
        handlers: dict[str, Any] = {}
        if offers.tools:
            handlers |= {"on_list_tools": _forward_list(client.list_tools), "on_call_tool": self.call_tool}
        if offers.resources:
            handlers["on_list_resources"] = _forward_list(client.list_resources)
            handlers["on_list_resource_templates"] = _forward_list(client.list_resource_templates)
            handlers["on_read_resource"] = lambda _, params: client.read_resource(params.uri)
        if offers.prompts:
            handlers["on_list_prompts"] = _forward_list(client.list_prompts)
            handlers["on_get_prompt"] = lambda _, params: client.get_prompt(params.name, params.arguments)
        if offers.completions:
            handlers["on_completion"] = self.complete
        version = client.server_info.version if client.server_info else ""
        return Server(self.name, version=version, instructions=client.instructions, **handlers)

    async def complete(self, context: Context, params: types.CompleteRequestParams) -> types.CompleteResult:
        known = params.context.arguments if params.context else None
        return await self.client.complete(params.ref, params.argument.model_dump(), known)

    async def call_tool(self, context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        options = Options(run=self.run, context={"mcp_server": self.name})
        # Over stdio the SDK cancels this handler when the caller leaves. Over HTTP it does not always.
        until_gone = context.request.scope[GONE].wait if context.request else anyio.sleep_forever
        try:
            request = await self.holder.authorize(params.name, params.arguments or {}, options, until_gone)
        except SaysoError as error:
            return await self._add_instructions(_describe_failure(error.message), error.request)
        try:
            result = await self._forward(context, request)
        except (MCPError, Refused) as error:
            result = _describe_failure(error.message)
        if request.edited:
            result.content.insert(0, types.TextContent(text=describe_edit(request)))
        return await self._add_instructions(result, request)

    async def _forward(self, context: Context, request: Request) -> types.CallToolResult:
        async with self.holder.link.reporting_async(request) as execution:
            # The SDK would send a Decimal as a string.
            if not _json.is_plain(request.arguments):
                raise Refused("This call did not run: MCP cannot carry one of its numbers exactly.", request)
            progress = context.session.report_progress
            result = await self.client.call_tool(request.tool, request.arguments, progress_callback=progress)
            if result.is_error:
                execution.failure = " ".join(getattr(part, "text", "") for part in result.content)
        return result

    async def _add_instructions(
        self, result: types.CallToolResult, request: Request | None
    ) -> types.CallToolResult:
        if request and request.instructions:
            result.content += [types.TextContent(text=str(entry)) for entry in request.instructions]
            link = self.holder.link
            await link.run_async(link.acknowledge([entry.id for entry in request.instructions]))
        return result


def _forward_list(fetch: Callable[..., Awaitable[Any]]) -> Callable[..., Awaitable[Any]]:
    return lambda _, params: fetch(cursor=params.cursor if params else None)


def _describe_failure(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)
