"""The MCP gateway: tool calls wait for Sayso; lists, resources and prompts pass through."""

import os
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, cast

import anyio
from mcp import Client, MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import TransportSecuritySettings

from .. import _json
from .._errors import Refused, SaysoError, SentBack, Unavailable
from .._models import Request
from .._options import Options
from .._session import describe_error
from .holding import Holder
from .listening import GONE, Listener
from .mcp_notes import add_notes, allow_notes
from .mcp_questions import ASK_PERSON, Questions
from .mcp_upstream import Target, Upstream
from .measuring import Measure

Context = ServerRequestContext[Any, Any]

# MCP gives a model no other place for words to a reviewer.
_REPLY = "sayso_reply"
_HOW_TO_REPLY = (
    f"Here, give your answer as one more argument of the call, `{_REPLY}`. The tool will not get it."
)


async def serve_mcp(holder: Holder, listener: Listener | None, target: Target, may_ask: bool) -> None:
    async with anyio.create_task_group() as tasks:
        upstream = Upstream(target, tasks)
        async with upstream.borrow() as client:
            name = client.server_info.name if client.server_info else "sayso-gateway"
            server = _Proxy(holder, upstream, name, may_ask=may_ask).build_server(client)
        await serve(server, listener)
        tasks.cancel_scope.cancel()


async def serve(server: Server[Any], listener: Listener | None) -> None:
    if listener:
        # The listener checks who is calling.
        unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        await listener.serve(server.streamable_http_app(transport_security=unchecked), "/mcp")
    else:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())


class Gateway(ABC):
    """Holds an MCP tool call, and tells the model what people said about it."""

    def __init__(self, holder: Holder, name: str) -> None:
        self.holder = holder
        self.name = name
        self.run = holder.options.get("run") or f"mcp-{os.urandom(4).hex()}"

    async def call_tool(self, context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        options = Options(run=self.run, context={"mcp_server": self.name}, facts=self._fetch_facts)
        arguments, gone = dict(params.arguments or {}), _watch_caller(context)
        if isinstance(arguments.get(_REPLY), str):
            options["reason"] = arguments.pop(_REPLY)
        try:
            request = await self.holder.authorize(params.name, arguments, options, gone.wait)
        except SaysoError as error:
            message = f"{error.message}\n{_HOW_TO_REPLY}" if isinstance(error, SentBack) else error.message
            return await self._tell(_describe_failure(message), "", error.request, gone)
        try:
            result = await self._forward(context, request)
        except (MCPError, SaysoError) as error:
            result = _describe_failure(error.message)
        except Exception as error:  # The SDK's, at a result that it cannot read or that breaks its schema.
            result = _describe_failure(f"This call was sent, and may have run. {describe_error(error)}")
        return await self._tell(result, request.note, request, gone)

    async def _tell(
        self, result: types.CallToolResult, note: str, request: Request | None, gone: anyio.Event
    ) -> types.CallToolResult:
        instructions = request.instructions if request else ()
        add_notes(result, [text for text in (note, *map(str, instructions)) if text])
        if instructions and not gone.is_set():
            session = self.holder.session
            await session.run_async(session.acknowledge([entry.id for entry in instructions]))
        return result

    @abstractmethod
    async def _fetch_facts(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]: ...

    @abstractmethod
    async def _forward(self, context: Context, request: Request) -> types.CallToolResult: ...


class _Proxy(Gateway):
    def __init__(self, holder: Holder, upstream: Upstream, name: str, *, may_ask: bool) -> None:
        super().__init__(holder, name)
        self.upstream = upstream
        self.questions = Questions(holder, self.run) if may_ask else None

    async def call_tool(self, context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name == ASK_PERSON.name and self.questions and not await self._upstream_asks():
            return await self.questions.ask(params.arguments or {}, _watch_caller(context).is_set)
        return await super().call_tool(context, params)

    async def _list_tools(self, context: Context, params: object) -> types.ListToolsResult:
        page: types.ListToolsResult = await self._pass_on(_list_tools)(context, params)
        if self.questions and not page.next_cursor and not await self._upstream_asks():
            return page.model_copy(update={"tools": [*page.tools, ASK_PERSON]})
        return page

    async def _upstream_asks(self) -> bool:
        """Whether the server has a tool of that name, which then keeps it."""
        with suppress(Unavailable):
            return await self.upstream.find_tool(ASK_PERSON.name) is not None
        return False

    def build_server(self, client: Client) -> Server[Any]:
        offers = client.server_capabilities
        reads: dict[str, Callable[[Client, Any], Awaitable[Any]]] = {}
        if offers.resources:
            reads["on_list_resources"] = _fetch_page(Client.list_resources)
            reads["on_list_resource_templates"] = _fetch_page(Client.list_resource_templates)
            reads["on_read_resource"] = lambda client, params: client.read_resource(params.uri)
        if offers.prompts:
            reads["on_list_prompts"] = _fetch_page(Client.list_prompts)
            reads["on_get_prompt"] = lambda client, params: client.get_prompt(params.name, params.arguments)
        if offers.completions:
            reads["on_completion"] = _complete
        handlers: dict[str, Any] = {event: self._pass_on(fetch) for event, fetch in reads.items()}
        if offers.tools:
            handlers |= {"on_list_tools": self._list_tools, "on_call_tool": self.call_tool}
        version = client.server_info.version if client.server_info else ""
        return Server(self.name, version=version, instructions=client.instructions, **handlers)

    async def _fetch_facts(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """Runs again just before the approval is used, so none is spent on a server that is away."""
        try:
            tool = await self.upstream.find_tool(name)
        except Unavailable as error:
            advice = (
                "This call has not run. When the server is back, repeat the same call; any approval is kept."
            )
            raise Unavailable(f"{error.message} {advice}") from None
        measure = cast(Measure | None, self.holder.options.get("facts"))
        facts = dict(await measure(name, arguments)) if measure else {}
        if tool and tool.annotations:
            facts["annotations"] = tool.annotations.model_dump(
                by_alias=True, exclude_none=True, exclude={"title"}
            )
        return facts

    async def _forward(self, context: Context, request: Request) -> types.CallToolResult:
        async with (
            self.holder.session.reporting_async(request) as execution,
            self.upstream.borrow() as client,
        ):
            # The SDK would send a Decimal as a string.
            if not _json.is_plain(request.arguments):
                raise Refused("This call did not run: MCP cannot carry one of its numbers exactly.", request)
            progress = context.session.report_progress
            result = await client.call_tool(request.tool, request.arguments, progress_callback=progress)
            if result.is_error:
                execution.failure = " ".join(getattr(part, "text", "") for part in result.content)
        return result

    def _pass_on(self, fetch: Callable[[Client, Any], Awaitable[Any]]) -> Callable[..., Awaitable[Any]]:
        async def handle(context: Context, params: object) -> Any:
            try:
                return await self.upstream.read(lambda client: fetch(client, params))
            except Unavailable as error:
                raise MCPError(types.INTERNAL_ERROR, error.message) from None

        return handle


def _watch_caller(context: Context) -> anyio.Event:
    """Set when the caller leaves. Over stdio the SDK then cancels the handler. Over HTTP it does not always."""
    return cast(anyio.Event, context.request.scope[GONE]) if context.request else anyio.Event()


def _fetch_page(fetch: Callable[..., Awaitable[Any]]) -> Callable[[Client, Any], Awaitable[Any]]:
    return lambda client, params: fetch(client, cursor=params.cursor if params else None)


async def _list_tools(client: Client, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
    page = await client.list_tools(cursor=params.cursor if params else None)
    for tool in page.tools:
        tool.output_schema = allow_notes(tool.output_schema)
    return page


async def _complete(client: Client, params: types.CompleteRequestParams) -> types.CompleteResult:
    known = params.context.arguments if params.context else None
    return await client.complete(params.ref, params.argument.model_dump(), known)


def _describe_failure(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)
