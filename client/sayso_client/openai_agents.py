"""Sayso for the OpenAI Agents SDK. Needs the `openai-agents` extra."""

import copy
import inspect
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, Unpack
from weakref import WeakKeyDictionary

from agents import (
    Agent,
    FunctionTool,
    RunConfig,
    RunContextWrapper,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
    TResponseInputItem,
)
from agents.run_config import CallModelData, CallModelInputFilter, ModelInputData
from agents.tool import (
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext

from . import _json
from ._errors import SaysoError, Stopped
from ._gate import AsyncGate, Gate
from ._link import Execution, describe_error
from ._models import Request
from ._options import Options, check_options, digest
from ._petition import Petition, describe_edit

__all__ = ["SaysoGuard"]

_AgentT = TypeVar("_AgentT", bound=Agent[Any])
_GUARDRAIL_NAME = "sayso"


class SaysoGuard:
    """`protect` gates an agent's tools; `run_config` lets people stop and steer one run of it."""

    def __init__(self, gate: Gate | AsyncGate | None = None, **options: Unpack[Options]) -> None:
        self._gate = gate or Gate()
        self._options = check_options(options)
        self._petitions: WeakKeyDictionary[ToolContext[Any], Petition] = WeakKeyDictionary()

    def protect(self, agent: _AgentT, *, allow_ungated: bool = False) -> _AgentT:
        """Gates, in place, the function tools of `agent` and of every agent that it hands off to or calls.

        Hosted, shell and MCP tools cannot be held this way, and are a `TypeError` unless `allow_ungated`.
        """
        agents, ungated = _survey(agent)
        if ungated and not allow_ungated:
            raise TypeError(
                f"Sayso cannot gate {', '.join(ungated)}. Use function tools, or put MCP servers behind "
                "`sayso-client mcp`, and pass allow_ungated=True to accept what remains."
            )
        for member in agents:
            member.tools = [self._gate_tool(tool) if _needs_gate(tool) else tool for tool in member.tools]
        return agent

    def run_config(self, run: str, base: RunConfig | None = None) -> RunConfig:
        """Returns `base` with a check before each model call, which adds instructions or raises `Stopped`."""
        base = base or RunConfig()
        return replace(base, call_model_input_filter=_Steering(self._gate, run, base.call_model_input_filter))

    def _gate_tool(self, tool: Any) -> FunctionTool:
        async def invoke(context: ToolContext[Any], arguments: str) -> Any:
            return await self._invoke(tool, context, arguments)

        gated: FunctionTool = copy.copy(tool)
        gated.on_invoke_tool = invoke
        # Time spent in a guardrail does not count against the tool's timeout.
        waiting = ToolInputGuardrail[Any](self._await_approval, _GUARDRAIL_NAME)
        gated.tool_input_guardrails = [*(tool.tool_input_guardrails or []), waiting]
        return gated

    async def _await_approval(self, data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        try:
            petition = self._petitions[data.context] = self._make_petition(
                data.context, data.context.tool_arguments
            )
            await self._gate._link.run_async(petition.await_approval())
        except SaysoError as error:
            return ToolGuardrailFunctionOutput.reject_content(_refuse(data.context, error))
        return ToolGuardrailFunctionOutput.allow()

    async def _invoke(self, tool: FunctionTool, context: ToolContext[Any], arguments: str) -> Any:
        link = self._gate._link
        try:
            petition = self._petitions.pop(context, None) or self._make_petition(context, arguments)
            approved = await link.run_async(petition.authorize())
        except SaysoError as error:
            return _refuse(context, error)
        async with link.reporting_async(approved) as execution:
            context.tool_arguments = _json.dumps(approved.arguments)
            result = await _watch_failures(tool, execution).on_invoke_tool(context, context.tool_arguments)
        return _mention_edit(result, approved, tool, context) if approved.edited else result

    def _make_petition(self, context: ToolContext[Any], text: str) -> Petition:
        try:
            arguments = _json.loads(text or "{}")
        except ValueError as error:
            raise SaysoError(f"The arguments are not valid JSON: {error}.") from None
        options = self._gate._combine(self._options)
        if steering := _find_steering(context):
            options["run"] = steering.run
        tool = context.qualified_tool_name
        options["key"] = digest("openai-agents", options.get("run"), context.tool_call_id, tool, arguments)
        return Petition(self._gate._link.api, tool, arguments, options)


@dataclass
class _Steering:
    """The SDK keeps nothing that a filter adds, so each message is put back where it first stood."""

    gate: Gate | AsyncGate
    run: str
    earlier_filter: CallModelInputFilter | None
    notes: list[str] = field(default_factory=list)
    said: list[tuple[TResponseInputItem | None, str]] = field(default_factory=list)

    async def __call__(self, data: CallModelData[Any]) -> ModelInputData:
        link = self.gate._link
        instructions = await link.run_async(link.look_in(self.run))
        filtered = self.earlier_filter(data) if self.earlier_filter else data.model_data
        model_data = await filtered if inspect.isawaitable(filtered) else filtered
        items = list(model_data.input)
        self.said += [(items[-1] if items else None, text) for text in [*self.notes, *map(str, instructions)]]
        self.notes.clear()
        for anchor, text in reversed(self.said):
            if anchor is None or anchor in items:
                place = 0 if anchor is None else len(items) - items[::-1].index(anchor)
                items.insert(place, {"role": "user", "content": text})
        await link.run_async(link.acknowledge([entry.id for entry in instructions]))
        return replace(model_data, input=items)


def _find_steering(context: ToolContext[Any]) -> _Steering | None:
    found = context.run_config.call_model_input_filter if context.run_config else None
    return found if isinstance(found, _Steering) else None


def _refuse(context: ToolContext[Any], error: SaysoError) -> str:
    if isinstance(error, Stopped) and not _find_steering(context):
        raise error  # No check before the next model call would end the loop.
    return f"Error: {error.message}"


def _mention_edit(result: Any, approved: Request, tool: FunctionTool, context: ToolContext[Any]) -> Any:
    note = describe_edit(approved)
    if tool.output_json_schema is None and isinstance(result, str):
        return f"{note}\n\n{result}"
    if steering := _find_steering(context):
        steering.notes.append(note)
        return result
    return f"{note}\n\n{result}" if tool.output_json_schema is None else result


def _watch_failures(tool: FunctionTool, execution: Execution) -> FunctionTool:
    """The SDK turns a tool's exception into text, which would pass for success."""

    async def record(context: RunContextWrapper[Any], error: Exception) -> Any:
        execution.failure = describe_error(error)
        return await maybe_invoke_function_tool_failure_error_function(
            function_tool=tool, context=context, error=error
        )

    return set_function_tool_failure_error_function(copy.copy(tool), record)


def _needs_gate(tool: object) -> bool:
    """An agent called as a tool does nothing by itself; its own tools are gated."""
    if not isinstance(tool, FunctionTool) or tool._agent_instance is not None:
        return False
    return all(guardrail.name != _GUARDRAIL_NAME for guardrail in tool.tool_input_guardrails or [])


def _survey(first: Agent[Any]) -> tuple[list[Agent[Any]], list[str]]:
    """Every agent that a run can reach, and the names of what cannot be gated in them."""
    agents, ungated = [first], []
    for agent in agents:
        ungated += [f"the MCP server {server.name}" for server in agent.mcp_servers]
        ungated += [f"the tool {tool.name}" for tool in agent.tools if not isinstance(tool, FunctionTool)]
        reached = [getattr(tool, "_agent_instance", None) for tool in agent.tools]
        for handoff in agent.handoffs:
            if isinstance(handoff, Agent):
                reached.append(handoff)
            elif target := handoff._agent_ref and handoff._agent_ref():
                reached.append(target)
            else:
                ungated.append(f"the handoff to {handoff.agent_name}")
        for other in reached:
            if isinstance(other, Agent) and all(other is not known for known in agents):
                agents.append(other)
    return agents, ungated
