"""Sayso for LangChain agents, Deep Agents and LangGraph tool nodes. Needs the `langchain` extra."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import takewhile
from typing import Any, Unpack

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langgraph.runtime import Runtime
from langgraph.types import Command

from ._adapters.calls import choose_options, refuse_ungated
from ._adapters.langchain_scope import Scope, current, list_ungated, wrap_graphs, wrap_tool_classes
from ._adapters.langchain_tools import AskPerson, ToolGate
from ._conversation import Conversation
from ._flows import Flow
from ._gate import AsyncGate, Gate
from ._options import Options, check_options
from ._session import setting

__all__ = ["SaysoMiddleware", "ask_person"]

ask_person = AskPerson()
"""Add it to an agent's tools, and the model can ask a person a question."""

_Result = ToolMessage | Command[Any]
_INSTRUCTION_PREFIX = "sayso-instruction-"


class SaysoMiddleware(AgentMiddleware[Any, Any]):
    """Sends every tool call through Sayso, also those of subagents and of agents that a tool runs.

    A call waits in place for its decision. With `pause_after_seconds` it waits that long, then pauses the
    graph with `interrupt`; resuming only makes it look again. A stop raises `Stopped` out of the graph.
    Tools that run elsewhere are a `TypeError` before the model is called, unless `allow_ungated`.
    The reviewer sees the person's last request and the model's words, unless `send_conversation` is false.
    """

    def __init__(
        self,
        gate: Gate | AsyncGate | None = None,
        *,
        pause_after_seconds: float | None = None,
        allow_ungated: bool = False,
        send_conversation: bool = True,
        **options: Unpack[Options],
    ) -> None:
        self._gate = gate or Gate()
        self._tool_gate = ToolGate(
            self._gate, check_options(options), pause_after_seconds, allow_ungated, send_conversation
        )
        wrap_graphs()

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Result]
    ) -> _Result:
        with self._gating(request):
            return handler(request)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Result]]
    ) -> _Result:
        with self._gating(request):
            return await handler(request)

    def before_model(self, state: Any, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return self._gate._session.run(self._look_in(state, runtime))

    async def abefore_model(self, state: Any, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return await self._gate._session.run_async(self._look_in(state, runtime))

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        with self._refusing_ungated(request):
            response = handler(request)
        if delivered := self._list_delivered(request):
            self._gate._session.run(self._gate._session.acknowledge(delivered))
        return response

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        with self._refusing_ungated(request):
            response = await handler(request)
        if delivered := self._list_delivered(request):
            await self._gate._session.run_async(self._gate._session.acknowledge(delivered))
        return response

    @contextmanager
    def _sayso_enclose(self, owner: object, state: Any, config: Any) -> Iterator[None]:
        """Stands around each other node of the agent, where middleware may run an agent of its own."""
        wrap_tool_classes()
        run = self._name_run(state, (config or {}).get("configurable", {}).get("__pregel_runtime"))
        nesting = self._gate._session.enclosing(run) if isinstance(owner, AgentMiddleware) else nullcontext()
        with setting(current, Scope(self._tool_gate, run)), nesting:
            yield

    def _gating(self, request: ToolCallRequest) -> AbstractContextManager[None]:
        """The gate itself stands at the tool, where the call is final whatever middleware follows."""
        wrap_tool_classes()
        messages, call_id = _list_messages(request.state), request.tool_call["id"]
        # Some models number their calls from one in every turn, so the id alone does not name a call.
        turn = next((m.id for m in reversed(messages) if isinstance(m, AIMessage)), None)
        run = self._name_run(request.state, request.runtime)
        conversation = _read_conversation(messages, call_id)
        return setting(current, Scope(self._tool_gate, run, (turn, call_id), conversation=conversation))

    def _refusing_ungated(self, request: ModelRequest[Any]) -> AbstractContextManager[None]:
        """Checks the tools now, and again as the model gets them, since later middleware may add some."""
        if not self._tool_gate.allow_ungated:
            refuse_ungated(list_ungated({**request.model_settings, "tools": request.tools}))
        wrap_tool_classes()
        return setting(current, Scope(self._tool_gate, self._name_run(request.state, request.runtime)))

    def _look_in(self, state: Any, runtime: Runtime[Any]) -> Flow[dict[str, Any] | None]:
        run = self._name_run(state, runtime)
        instructions = (yield from self._gate._session.look_in(run)) if run else []
        messages = [HumanMessage(str(entry), id=_INSTRUCTION_PREFIX + entry.id) for entry in instructions]
        return {"messages": messages} if messages else None

    def _list_delivered(self, request: ModelRequest[Any]) -> list[str]:
        run = self._name_run(request.state, request.runtime)
        return (
            [] if run and self._gate._session.is_nested_in(run) else _list_new_instructions(request.messages)
        )

    def _name_run(self, state: Any, runtime: Any) -> str | None:
        """Without a thread, the first message's id names the conversation."""
        thread = getattr(getattr(runtime, "execution_info", None), "thread_id", None)
        first = next((message.id for message in _list_messages(state)), None)
        return choose_options(self._gate, self._tool_gate.options, thread or first).get("run")


def _list_messages(state: Any) -> list[BaseMessage]:
    messages = state.get("messages", []) if isinstance(state, dict) else getattr(state, "messages", state)
    return (
        [entry for entry in messages if isinstance(entry, BaseMessage)] if isinstance(messages, list) else []
    )


def _read_conversation(messages: Sequence[BaseMessage], call_id: str | None) -> Conversation:
    """Instructions and summaries have a person's type too."""
    requests = (
        m.text
        for m in reversed(messages)
        if isinstance(m, HumanMessage)
        and not (m.id or "").startswith(_INSTRUCTION_PREFIX)
        and "lc_source" not in m.additional_kwargs
    )
    answer = next((m for m in reversed(messages) if isinstance(m, AIMessage)), None)
    said = answer.text if answer and any(call["id"] == call_id for call in answer.tool_calls) else ""
    return Conversation(next(requests, ""), said)


def _list_new_instructions(messages: Sequence[BaseMessage]) -> list[str]:
    ids = [m.id or "" for m in takewhile(lambda m: not isinstance(m, AIMessage), reversed(messages))]
    return [entry.removeprefix(_INSTRUCTION_PREFIX) for entry in ids if entry.startswith(_INSTRUCTION_PREFIX)]
