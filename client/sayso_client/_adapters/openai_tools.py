"""Takes the calls of an OpenAI Agents SDK tool through Sayso."""

import copy
import inspect
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from agents import (
    CustomTool,
    FunctionTool,
    ItemHelpers,
    RunContextWrapper,
    Tool,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
    ToolOutputGuardrail,
    ToolOutputGuardrailData,
    ToolOutputText,
)
from agents.tool import (
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext
from pydantic_core import to_json

from .. import _json
from .._asking import TOOL, TOOL_DESCRIPTION, TOOL_SCHEMA, Asking
from .._errors import SaysoError, Stopped
from .._gate import BaseGate
from .._options import Options, digest
from .._session import Execution, describe_error, setting
from .calls import ToolCall, add_conversation, choose_options
from .openai_conversation import read_conversation
from .openai_steering import find_steering
from .openai_values import JsonInput, read_input

_GUARDRAIL_NAME = "sayso"
_Gateable = FunctionTool | CustomTool


async def _need_guard(context: ToolContext[Any], text: str) -> str:
    raise TypeError(f"{TOOL} works only in an agent that a SaysoGuard protects.")


ask_person = FunctionTool(TOOL, TOOL_DESCRIPTION, TOOL_SCHEMA, _need_guard, strict_json_schema=False)
"""Add it to an agent's tools, and the model can ask a person a question."""


@dataclass
class ToolGate:
    gate: BaseGate
    options: Options
    allow_ungated: bool
    send_conversation: bool
    _waited: WeakKeyDictionary[ToolContext[Any], tuple[ToolCall, JsonInput]] = field(
        default_factory=WeakKeyDictionary
    )
    _untold: WeakKeyDictionary[ToolContext[Any], str] = field(default_factory=WeakKeyDictionary)

    def wrap(self, tool: Tool) -> Tool:
        """Returns a gated copy, or `tool` if that is gated already or cannot be."""
        if not isinstance(tool, _Gateable) or hasattr(tool, "_sayso"):
            return tool
        if tool.on_invoke_tool is _need_guard:
            asking: Any = copy.copy(tool)
            asking.on_invoke_tool, asking._sayso = self._ask, True
            return asking  # type: ignore[no-any-return]

        async def invoke(context: ToolContext[Any], text: str) -> Any:
            with setting(enclosing, self):
                if not is_agent:
                    return await self._invoke(tool, context, text)
                options = self._choose_options(context)
                with self.gate._session.enclosing(options.get("run"), options.get("context")):
                    return await tool.on_invoke_tool(context, text)

        async def await_approval(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
            return await self._await_approval(tool, data.context)

        # An agent called as a tool does nothing by itself; its own tools are gated.
        is_agent = getattr(tool, "_agent_instance", None) is not None
        gated: Any = copy.copy(tool)
        gated.on_invoke_tool, gated._sayso = invoke, True
        if isinstance(tool, FunctionTool) and not is_agent:
            # Time spent in a guardrail does not count against the tool's timeout.
            waiting = ToolInputGuardrail[Any](await_approval, _GUARDRAIL_NAME)
            gated.tool_input_guardrails = [*(tool.tool_input_guardrails or []), waiting]
            if tool.output_json_schema is not None:
                telling = ToolOutputGuardrail[Any](self._tell_as_text, _GUARDRAIL_NAME)
                gated.tool_output_guardrails = [*(tool.tool_output_guardrails or []), telling]
        return gated  # type: ignore[no-any-return]

    async def _ask(self, context: ToolContext[Any], text: str) -> str:
        sent: Any = None
        with suppress(ValueError):
            sent = _json.loads(text)
        if not isinstance(sent, dict):
            return "Error: The arguments must be a JSON object."
        session, options = self.gate._session, self._choose_options(context)
        options["key"] = digest("openai-agents", options.get("run"), context.tool_call_id, TOOL, sent)
        asking = Asking(session.api, sent.get("text"), sent.get("choices"), options)
        try:
            return (await session.ask_async(asking, resumable=_is_saved(context))).message
        except SaysoError as error:
            return _refuse(context, error)

    async def _await_approval(
        self, tool: _Gateable, context: ToolContext[Any]
    ) -> ToolGuardrailFunctionOutput:
        try:
            call, _ = self._waited[context] = self._make_call(tool, context, context.tool_arguments)
            await self.gate._session.wait_async(call, call.await_approval(), resumable=_is_saved(context))
        except SaysoError as error:
            return ToolGuardrailFunctionOutput.reject_content(_refuse(context, error))
        return ToolGuardrailFunctionOutput.allow()

    async def _invoke(self, tool: _Gateable, context: ToolContext[Any], text: str) -> Any:
        session = self.gate._session
        result: Any
        try:
            waited = self._waited.pop(context, None)
            call, given = waited or self._make_call(tool, context, text)
            approved = await session.wait_async(call, call.authorize(), resumable=_is_saved(context))
        except SaysoError as error:
            return _refuse(context, error)
        async with session.reporting_async(approved) as execution:
            try:
                context.tool_arguments = given.deliver(call.bind(approved, given.validate), context)
            except SaysoError as error:
                execution.failure = error.message
                result = _refuse(context, error)
            else:
                result = _watch_failures(tool, execution).on_invoke_tool(context, context.tool_arguments)
                result = await result if inspect.isawaitable(result) else result
        return self._add_note(result, approved.note, tool, context) if approved.note else result

    def _choose_options(self, context: ToolContext[Any]) -> Options:
        options = choose_options(self.gate, self.options, None)
        if steering := find_steering(context):
            options["run"] = steering.run
        if self.send_conversation:
            add_conversation(self.gate, options, read_conversation(context))
        return options

    def _make_call(self, tool: _Gateable, context: ToolContext[Any], text: str) -> tuple[ToolCall, JsonInput]:
        given, options, name = (
            read_input(tool, text),
            self._choose_options(context),
            context.qualified_tool_name,
        )
        sent = text
        with suppress(ValueError):
            sent = _json.loads(text or "{}")
        options["key"] = digest("openai-agents", options.get("run"), context.tool_call_id, name, sent)
        return ToolCall(self.gate._session.api, name, given.parse(), given.parse, options), given

    def _add_note(self, result: Any, note: str, tool: _Gateable, context: ToolContext[Any]) -> Any:
        has_schema = getattr(tool, "output_json_schema", None) is not None
        if isinstance(result, str) and not has_schema:
            return f"{note}\n\n{result}"
        if steering := find_steering(context):
            steering.notes[context.tool_call_id] = note
        elif has_schema:
            self._untold[context] = note
        elif isinstance(tool, FunctionTool) and isinstance(ItemHelpers._convert_tool_output(result), list):
            return [ToolOutputText(text=note), *(result if isinstance(result, list | tuple) else [result])]
        else:
            return f"{note}\n\n{result}"
        return result

    def _tell_as_text(self, data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
        """Only a guardrail may answer with text in place of a structured result."""
        if note := self._untold.pop(data.context, None):
            result = to_json(data.output, fallback=str).decode()
            return ToolGuardrailFunctionOutput.reject_content(f"{note}\n\n{result}")
        return ToolGuardrailFunctionOutput.allow()


enclosing: ContextVar[ToolGate | None] = ContextVar("sayso_openai_agents", default=None)


def _is_saved(context: ToolContext[Any]) -> bool:
    """Only a call that the SDK's own approval paused is known to be in a saved `RunState`."""
    return bool(context.is_tool_approved(context.qualified_tool_name, context.tool_call_id))


def _refuse(context: ToolContext[Any], error: SaysoError) -> str:
    if isinstance(error, Stopped) and not find_steering(context):
        raise error  # No check before the next model call would end the loop.
    return f"Error: {error.message}"


def _watch_failures(tool: _Gateable, execution: Execution) -> _Gateable:
    """The SDK turns a function tool's exception into text, which would pass for success."""
    if not isinstance(tool, FunctionTool) or not hasattr(tool.on_invoke_tool, "prepare_arguments"):
        return tool

    async def record(context: RunContextWrapper[Any], error: Exception) -> Any:
        execution.failure = describe_error(error)
        return await maybe_invoke_function_tool_failure_error_function(
            function_tool=tool, context=context, error=error
        )

    return set_function_tool_failure_error_function(copy.copy(tool), record)
