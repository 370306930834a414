"""Sayso for Pydantic AI. Needs the `pydantic-ai` extra."""

import copy
import functools
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, is_dataclass, replace
from typing import Any, Self, Unpack

from pydantic import BaseModel, TypeAdapter
from pydantic_ai import Agent, RunContext, Tool, ToolDenied, ToolReturn
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.exceptions import ApprovalRequired, CallDeferred, ModelRetry, ToolFailed
from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, UserPromptPart
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.output import OutputContext, _ChoicesActions
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset
from pydantic_core import to_jsonable_python

from ._adapters.calls import ToolCall, add_conversation, choose_options, refuse_ungated
from ._adapters.provider_tools import list_provider_tools
from ._asking import TOOL, TOOL_DESCRIPTION, TOOL_SCHEMA, Asking
from ._binding import Validator
from ._conversation import Conversation, join_text
from ._errors import SaysoError, Stopped
from ._gate import AsyncGate, Gate
from ._models import Request
from ._options import Options, check_options, digest
from ._session import setting
from ._values import to_json

__all__ = ["SaysoCapability", "ask_person"]

# Calls of these native tools come back to a function tool. Tool search only finds definitions.
_LOCAL_KINDS = ("memory", "computer", "tool_search")


def _need_capability(**arguments: Any) -> str:
    raise TypeError(f"{TOOL} works only in an agent that has SaysoCapability.")


ask_person: Tool[Any] = Tool.from_schema(_need_capability, TOOL, TOOL_DESCRIPTION, TOOL_SCHEMA)
"""Add it to an agent's tools, and the model can ask a person a question."""
ask_person.metadata = {"sayso": TOOL}


class SaysoCapability(AbstractCapability[Any]):
    """Sends every tool call through Sayso, also those of agents that a tool runs.

    A stop raises `Stopped` before the next model request. Tools that run elsewhere are a `TypeError` before
    the model is called, unless `allow_ungated`.
    The reviewer sees the person's last request and the model's words, unless `send_conversation` is false.
    """

    def __init__(
        self,
        gate: Gate | AsyncGate | None = None,
        *,
        allow_ungated: bool = False,
        send_conversation: bool = True,
        **options: Unpack[Options],
    ) -> None:
        self._gate = gate or Gate()
        self._allow_ungated = allow_ungated
        self._send_conversation = send_conversation
        self._options = check_options(options)
        self._unacknowledged: list[str] = []
        _reach_nested_agents()

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _GatedToolset(toolset, self)

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        if ctx.realtime and not self._allow_ungated:
            refuse_ungated(["the provider's tools in a realtime session"])
        own = copy.copy(self)
        own._unacknowledged = []
        return own

    async def process_history(self, ctx: RunContext[Any], messages: list[ModelMessage]) -> list[ModelMessage]:
        session, run = self._gate._session, self._choose_options(ctx).get("run")
        instructions = await session.run_async(session.look_in(run)) if run else []
        new = [entry for entry in instructions if entry.id not in self._unacknowledged]
        if not new:
            return messages
        self._unacknowledged += [entry.id for entry in new]
        parts, last = [UserPromptPart(str(entry)) for entry in new], messages[-1]
        if isinstance(last, ModelRequest):
            return [*messages[:-1], replace(last, parts=[*last.parts, *parts])]
        return [*messages, ModelRequest(parts)]

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        session, run = self._gate._session, self._choose_options(ctx).get("run")
        if self._unacknowledged and run and not session.is_nested_in(run):
            delivered, self._unacknowledged = self._unacknowledged, []
            await session.run_async(session.acknowledge(delivered))
        return response

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        if not self._allow_ungated:
            refuse_ungated(_list_ungated(request_context))
        return request_context

    async def wrap_output_process(
        self,
        ctx: RunContext[Any],
        *,
        output_context: OutputContext,
        output: Any,
        handler: Callable[[Any], Awaitable[Any]],
    ) -> Any:
        """An output function is a tool that ends the run."""
        if not _runs_code(output_context):
            return await handler(output)
        if ctx.partial_output:
            raise ModelRetry("An output function runs only once its whole input is approved.")
        named = isinstance(output, dict)
        label = _label_output(output_context, output)
        values = output if named else {label: output}

        def validate(edited: dict[str, Any]) -> dict[str, Any]:
            return {name: _validate_like(edited.get(name), old) for name, old in values.items()}

        name = output_context.function_name or getattr(output_context.object_def, "name", None) or "output"
        try:
            call, approved = await self._authorize(ctx, name, values, lambda: values)
        except Stopped:
            raise
        except SaysoError as error:
            raise ModelRetry(error.message) from error
        async with self._running(approved):
            bound = _bind(call, approved, validate, ModelRetry)
            return await handler(bound if named else bound[label])

    async def _authorize(
        self, ctx: RunContext[Any], name: str, values: dict[str, Any], parse: Callable[[], dict[str, Any]]
    ) -> tuple[ToolCall, Request]:
        session, options = self._gate._session, self._name_call(ctx, name)
        if self._send_conversation:
            add_conversation(self._gate, options, _read_conversation(ctx))
        call = _Call(session.api, name, values, parse, options)
        # Only a call that was deferred is known to be in a saved history.
        return call, await session.wait_async(call, call.authorize(), resumable=ctx.tool_call_approved)

    async def _ask(self, ctx: RunContext[Any], sent: dict[str, Any]) -> str | ToolDenied:
        session = self._gate._session
        asking = Asking(session.api, sent.get("text"), sent.get("choices"), self._name_call(ctx, TOOL))
        try:
            return (await session.ask_async(asking, resumable=ctx.tool_call_approved)).message
        except SaysoError as error:
            return ToolDenied(error.message)

    def _name_call(self, ctx: RunContext[Any], name: str) -> Options:
        options = self._choose_options(ctx)
        # Some models number their calls from one in every turn, so the id alone does not name a call.
        turn = next(
            (m.timestamp.timestamp() for m in reversed(ctx.messages) if isinstance(m, ModelResponse)), None
        )
        options["key"] = digest("pydantic-ai", turn, ctx.tool_call_id, name, ctx.tool_call_approved)
        return options

    @asynccontextmanager
    async def _running(self, approved: Request) -> AsyncIterator[None]:
        async with self._gate._session.reporting_async(approved, ApprovalRequired, CallDeferred):
            with setting(_enclosing, self):
                try:
                    yield
                except (ModelRetry, ToolFailed) as error:
                    if not approved.note:
                        raise
                    raise type(error)(f"{approved.note}\n\n{error.message}") from error

    def _choose_options(self, ctx: RunContext[Any]) -> Options:
        return choose_options(self._gate, self._options, ctx.conversation_id)


_enclosing: ContextVar[SaysoCapability | None] = ContextVar("sayso_pydantic_ai", default=None)


class _Call(ToolCall):
    def _show(self, values: dict[str, Any]) -> Any:
        """Decimals are text, as Pydantic writes them."""
        with suppress(TypeError):
            return to_jsonable_python(to_json(values))
        return values


@dataclass
class _GatedToolset(WrapperToolset[Any]):
    capability: SaysoCapability

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        if (tool.tool_def.metadata or {}).get("sayso") == TOOL:
            return await self.capability._ask(ctx, tool_args)

        def validate(values: dict[str, Any]) -> dict[str, Any]:
            checked: dict[str, Any] = tool.args_validator.validate_python(
                values, context=ctx.validation_context, by_name=True
            )
            return checked

        def parse_again() -> dict[str, Any]:
            values, sent = tool_args, ctx._model_call_args
            with suppress(ValueError):
                values = tool.args_validator.validate_python(sent, context=ctx.validation_context)
            return values

        try:
            call, approved = await self.capability._authorize(ctx, name, tool_args, parse_again)
        except SaysoError as error:
            return ToolDenied(error.message)
        async with self.capability._running(approved):
            values = _bind(call, approved, validate, ToolFailed)
            # Pydantic AI ran this check on the model's arguments, but has not seen the person's.
            check = tool.args_validator_func if approved.edited else None
            if check and inspect.isawaitable(checked := check(ctx, **values)):
                await checked
            result = await self.wrapped.call_tool(name, values, ctx, tool)
        if not approved.note:
            return result
        if not isinstance(result, ToolReturn):
            return ToolReturn(result, content=approved.note)
        content = [result.content] if isinstance(result.content, str) else result.content or []
        return replace(result, content=[approved.note, *content])


def _read_conversation(ctx: RunContext[Any]) -> Conversation:
    """A resumed run has no prompt. In its history, a prompt beside a tool's result is the tool's or Sayso's."""
    requests = (
        part.content
        for message in reversed(ctx.messages)
        if not any(part.part_kind in ("tool-return", "retry-prompt") for part in message.parts)
        for part in message.parts
        if isinstance(part, UserPromptPart)
    )
    answer = next((m for m in reversed(ctx.messages) if isinstance(m, ModelResponse)), None)
    is_current = answer and any(call.tool_call_id == ctx.tool_call_id for call in answer.tool_calls)
    said = answer.text if answer and is_current else ""
    return Conversation(join_text(ctx.prompt or next(requests, "")), said or "")


def _bind(
    call: ToolCall, approved: Request, validate: Validator, failure: type[ModelRetry | ToolFailed]
) -> dict[str, Any]:
    try:
        return call.bind(approved, validate)
    except SaysoError as error:
        raise failure(error.message) from error


def _label_output(context: OutputContext, output: Any) -> str:
    """A function's only argument arrives without its name, which rules may depend on."""
    names = list(context.object_def.json_schema.get("properties", ())) if context.object_def else []
    is_object = isinstance(output, BaseModel) or is_dataclass(output)
    return names[0] if len(names) == 1 and not is_object else "output"


def _validate_like(value: Any, old: Any) -> Any:
    """An output function's schema is out of a capability's reach, so an edit keeps each value's type."""
    return value if old is None else TypeAdapter(type(old)).validate_python(value)


def _runs_code(context: OutputContext) -> bool:
    """A `Choices` output with actions shows only as the type of its keys, and in a union not at all."""
    actions = [choices.keys_type for choices in _ChoicesActions.__subclasses__()]
    is_union = context.output_type is None and context.object_def is not None
    return context.has_function or context.output_type in actions or (is_union and bool(actions))


def _list_ungated(request: ModelRequestContext) -> Iterator[str]:
    parameters = request.model_request_parameters
    for native in parameters.native_tools:
        if native.kind not in _LOCAL_KINDS:
            yield f"the provider's tool {native.kind}"
    yield from (
        f"the external tool {tool.name}" for tool in parameters.function_tools if tool.kind == "external"
    )
    settings: dict[str, Any] = dict(request.model_settings or {})
    for name in settings:
        if name.endswith(("_native_tools", "_builtin_tools")):
            yield from list_provider_tools({"tools": settings[name]})
    yield from list_provider_tools(settings)


@functools.cache
def _reach_nested_agents() -> None:
    """A run inherits no capability from the tool that starts it, and every run begins in `Agent.iter`."""
    start: Any = Agent.iter

    @functools.wraps(start)
    def start_gated(agent: Agent[Any, Any], *args: Any, **kwargs: Any) -> Any:
        if capability := _enclosing.get():
            given = list(kwargs.get("capabilities") or [])
            present: list[AbstractCapability[Any]] = []
            for each in [agent.root_capability, *given]:
                if isinstance(each, AbstractCapability):
                    each.apply(present.append)
            if not any(isinstance(each, SaysoCapability) for each in present):
                kwargs["capabilities"] = [*given, capability]
        return start(agent, *args, **kwargs)

    Agent.iter = start_gated  # type: ignore[assignment]
