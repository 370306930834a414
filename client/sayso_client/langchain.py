"""Sayso for LangChain agents and LangGraph tool nodes. Needs the `langchain` extra."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any, Unpack

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langgraph.errors import GraphBubbleUp
from langgraph.runtime import Runtime
from langgraph.types import Command, interrupt

from ._errors import SaysoError, StillPending
from ._flows import Flow
from ._gate import AsyncGate, Gate
from ._link import Execution
from ._models import Request
from ._options import Options, check_options, digest
from ._petition import describe_edit

__all__ = ["SaysoMiddleware"]

_Result = ToolMessage | Command[Any]
_INSTRUCTION_PREFIX = "sayso-instruction-"


class SaysoMiddleware(AgentMiddleware[Any, Any]):
    """Sends every tool call through Sayso. List it last, so that no middleware repeats or alters one.

    A call waits in place for its decision. With `pause_after_seconds` it waits that long, then pauses the
    graph with `interrupt`; resuming only makes it look again. A stop raises `Stopped` out of the graph.
    """

    def __init__(
        self,
        gate: Gate | AsyncGate | None = None,
        *,
        pause_after_seconds: float | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._gate = gate or Gate()
        self._pause_after_seconds = pause_after_seconds
        self._options = check_options(options)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Result]
    ) -> _Result:
        link = self._gate._link
        try:
            approved = link.authorize(*self._describe(request), self._pause_after_seconds)
        except SaysoError as error:
            return _refuse(request, error)
        with link.reporting(approved, GraphBubbleUp) as execution:
            return _conclude(handler(_apply(request, approved)), request, approved, execution)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Result]]
    ) -> _Result:
        link = self._gate._link
        try:
            approved = await link.authorize_async(*self._describe(request), self._pause_after_seconds)
        except SaysoError as error:
            return _refuse(request, error)
        async with link.reporting_async(approved, GraphBubbleUp) as execution:
            return _conclude(await handler(_apply(request, approved)), request, approved, execution)

    def before_model(self, state: Any, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return self._gate._link.run(self._look_in(state, runtime))

    async def abefore_model(self, state: Any, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return await self._gate._link.run_async(self._look_in(state, runtime))

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        response = handler(request)
        if delivered := _list_new_instructions(request.messages):
            self._gate._link.run(self._gate._link.acknowledge(delivered))
        return response

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        response = await handler(request)
        if delivered := _list_new_instructions(request.messages):
            await self._gate._link.run_async(self._gate._link.acknowledge(delivered))
        return response

    def _look_in(self, state: Any, runtime: Runtime[Any]) -> Flow[dict[str, Any] | None]:
        run = self._name_run(state, runtime)
        instructions = (yield from self._gate._link.look_in(run)) if run else []
        messages = [HumanMessage(str(entry), id=_INSTRUCTION_PREFIX + entry.id) for entry in instructions]
        return {"messages": messages} if messages else None

    def _describe(self, request: ToolCallRequest) -> tuple[str, dict[str, Any], Options]:
        call, options = request.tool_call, self._gate._combine(self._options)
        if run := self._name_run(request.state, request.runtime):
            options["run"] = run
        # Some models number their calls from one in every turn, so the id alone does not name a call.
        turn = next((m.id for m in reversed(_list_messages(request.state)) if isinstance(m, AIMessage)), None)
        options["key"] = digest("langchain", run, turn, call["id"], call["name"])
        return call["name"], call["args"], options

    def _name_run(self, state: Any, runtime: Any) -> str | None:
        """Without a thread, the first message's id names the conversation."""
        thread = getattr(getattr(runtime, "execution_info", None), "thread_id", None)
        first = next((message.id for message in _list_messages(state)), None)
        return self._gate._combine(self._options).get("run") or thread or first


def _list_messages(state: Any) -> list[BaseMessage]:
    messages = state.get("messages", []) if isinstance(state, dict) else getattr(state, "messages", state)
    return (
        [entry for entry in messages if isinstance(entry, BaseMessage)] if isinstance(messages, list) else []
    )


def _list_new_instructions(messages: Sequence[BaseMessage]) -> list[str]:
    ids = [m.id or "" for m in takewhile(lambda m: not isinstance(m, AIMessage), reversed(messages))]
    return [entry.removeprefix(_INSTRUCTION_PREFIX) for entry in ids if entry.startswith(_INSTRUCTION_PREFIX)]


def _refuse(request: ToolCallRequest, error: SaysoError) -> ToolMessage:
    call = request.tool_call
    # interrupt() returns once for each earlier resume of this call, and then pauses the graph.
    while isinstance(error, StillPending):
        held = error.request
        interrupt({"type": "sayso", "request_id": held.id, "url": held.url, "tool_call_id": call["id"]})
    return ToolMessage(error.message, tool_call_id=call["id"], name=call["name"], status="error")


def _apply(request: ToolCallRequest, approved: Request) -> ToolCallRequest:
    return request.override(tool_call={**request.tool_call, "args": approved.arguments})


def _conclude(result: _Result, request: ToolCallRequest, approved: Request, execution: Execution) -> _Result:
    def annotate(message: Any) -> Any:
        if not isinstance(message, ToolMessage) or message.tool_call_id != request.tool_call["id"]:
            return message
        if message.status == "error":
            execution.failure = message.text
        if not approved.edited:
            return message
        note, content = describe_edit(approved), message.content
        noted = (
            f"{note}\n\n{content}" if isinstance(content, str) else [{"type": "text", "text": note}, *content]
        )
        return message.model_copy(update={"content": noted})

    if isinstance(result, Command) and isinstance(result.update, dict) and "messages" in result.update:
        messages = result.update["messages"]
        messages = list(map(annotate, messages)) if isinstance(messages, list) else annotate(messages)
        return replace(result, update=result.update | {"messages": messages})
    return annotate(result)  # type: ignore[no-any-return]
