"""Sayso for Pydantic AI. Needs the `pydantic-ai` extra."""

import copy
import inspect
from dataclasses import dataclass, replace
from typing import Any, Self, Unpack

from pydantic import ValidationError
from pydantic_ai import RunContext, ToolDenied, ToolReturn
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.exceptions import ApprovalRequired, CallDeferred, ModelRetry, ToolFailed
from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, UserPromptPart
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset
from pydantic_core import to_jsonable_python

from ._errors import SaysoError
from ._gate import AsyncGate, Gate
from ._models import Request
from ._options import Options, check_options, digest
from ._petition import describe_edit

__all__ = ["SaysoCapability"]


class SaysoCapability(AbstractCapability[Any]):
    """Sends every tool call through Sayso. A stop raises `Stopped` before the next model request."""

    def __init__(self, gate: Gate | AsyncGate | None = None, **options: Unpack[Options]) -> None:
        self._gate = gate or Gate()
        self._options = check_options(options)
        self._unacknowledged: list[str] = []

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _GatedToolset(toolset, self)

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        own = copy.copy(self)
        own._unacknowledged = []
        return own

    async def process_history(self, ctx: RunContext[Any], messages: list[ModelMessage]) -> list[ModelMessage]:
        link, run = self._gate._link, self._choose_options(ctx).get("run")
        instructions = await link.run_async(link.look_in(run)) if run else []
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
        delivered, self._unacknowledged = self._unacknowledged, []
        if delivered:
            await self._gate._link.run_async(self._gate._link.acknowledge(delivered))
        return response

    def _choose_options(self, ctx: RunContext[Any]) -> Options:
        options = self._gate._combine(self._options)
        if ctx.conversation_id:
            options.setdefault("run", ctx.conversation_id)
        return options


@dataclass
class _GatedToolset(WrapperToolset[Any]):
    capability: SaysoCapability

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        link, options = self.capability._gate._link, self.capability._choose_options(ctx)
        # Some models number their calls from one in every turn, so the id alone does not name a call.
        turn = next(
            (m.timestamp.timestamp() for m in reversed(ctx.messages) if isinstance(m, ModelResponse)), None
        )
        options["key"] = digest("pydantic-ai", turn, ctx.tool_call_id, name, ctx.tool_call_approved)
        try:
            approved = await link.authorize_async(name, to_jsonable_python(tool_args), options)
        except SaysoError as error:
            return ToolDenied(error.message)
        async with link.reporting_async(approved, ApprovalRequired, CallDeferred):
            if approved.edited:
                return await self._call_edited(approved, ctx, tool)
            return await self.wrapped.call_tool(name, tool_args, ctx, tool)

    async def _call_edited(self, approved: Request, ctx: RunContext[Any], tool: ToolsetTool[Any]) -> Any:
        note = describe_edit(approved)
        try:
            arguments = await _validate(approved, ctx, tool)
            result = await self.wrapped.call_tool(approved.tool, arguments, ctx, tool)
        except (ModelRetry, ToolFailed) as error:
            raise type(error)(f"{note}\n\n{error.message}") from error
        if not isinstance(result, ToolReturn):
            return ToolReturn(result, content=note)
        content = [result.content] if isinstance(result.content, str) else result.content or []
        return replace(result, content=[note, *content])


async def _validate(approved: Request, ctx: RunContext[Any], tool: ToolsetTool[Any]) -> dict[str, Any]:
    """Pydantic AI validated the model's arguments, but has not seen the person's."""
    try:
        arguments: dict[str, Any] = tool.args_validator.validate_python(
            approved.arguments, context=ctx.validation_context
        )
    except ValidationError as error:
        raise ToolFailed(f"The edited arguments are not valid, so the tool did not run: {error}") from error
    if tool.args_validator_func and inspect.isawaitable(
        checked := tool.args_validator_func(ctx, **arguments)
    ):
        await checked
    return arguments
