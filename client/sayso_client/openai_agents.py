"""Sayso for the OpenAI Agents SDK. Needs the `openai-agents` extra."""

import functools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypeVar, Unpack

from agents import (
    Agent,
    AgentBase,
    CustomTool,
    FunctionTool,
    ModelSettings,
    RunConfig,
    RunContextWrapper,
    Tool,
)
from agents.sandbox.capabilities import Memory

from ._adapters.calls import refuse_ungated
from ._adapters.openai_conversation import watch_responses
from ._adapters.openai_steering import Steering
from ._adapters.openai_tools import ToolGate, ask_person, enclosing
from ._adapters.provider_tools import list_provider_tools
from ._gate import AsyncGate, Gate
from ._options import Options, check_options

__all__ = ["SaysoGuard", "ask_person"]

_AgentT = TypeVar("_AgentT", bound=Agent[Any])


class SaysoGuard:
    """`protect` gates an agent's tools; `run_config` lets people stop and steer one run of it.

    The reviewer sees the person's last request and the model's words, unless `send_conversation` is false.
    """

    def __init__(
        self,
        gate: Gate | AsyncGate | None = None,
        *,
        send_conversation: bool = True,
        **options: Unpack[Options],
    ) -> None:
        self._gate = gate or Gate()
        self._send_conversation = send_conversation
        self._options = check_options(options)

    def protect(self, agent: _AgentT, *, allow_ungated: bool = False) -> _AgentT:
        """Gates, in place, the function, custom and sandbox tools of `agent` and of every agent that it reaches.

        Hosted, shell and MCP tools cannot be held this way, and are a `TypeError` unless `allow_ungated`.
        """
        gate = ToolGate(self._gate, self._options, allow_ungated, self._send_conversation)
        agents = _list_reachable(agent)
        if not allow_ungated:
            refuse_ungated(name for member in agents for name in _list_ungated(member, member.tools))
        for member in agents:
            member.tools = [gate.wrap(tool) for tool in member.tools]
            _watch_tools(member, gate)
        _reach_nested_agents()
        if self._send_conversation:
            watch_responses()
        return agent

    def run_config(
        self, run: str, base: RunConfig | None = None, *, allow_ungated: bool = False
    ) -> RunConfig:
        """Returns `base` with a check before each model call, which adds instructions or raises `Stopped`."""
        base = base or RunConfig()
        if base.model_settings and not allow_ungated:
            refuse_ungated(_list_hosted(base.model_settings))
        return replace(base, call_model_input_filter=Steering(self._gate, run, base.call_model_input_filter))


def _watch_tools(agent: AgentBase[Any], gate: ToolGate) -> None:
    """Gates the tools that each turn really offers. A sandbox run works on a clone, which keeps the class."""
    base: Any = vars(type(agent)).get("_sayso_base", type(agent))

    async def get_all_tools(self: AgentBase[Any], run_context: RunContextWrapper[Any]) -> list[Tool]:
        tools = _gate_tools(self, await base.get_all_tools(self, run_context), gate)
        for other in _list_reachable(self):
            if not _is_watched(other):
                _watch_tools(other, gate)
        return tools

    names = {"__module__": base.__module__, "__qualname__": base.__qualname__}
    agent.__class__ = type(
        base.__name__, (base,), {"get_all_tools": get_all_tools, "_sayso_base": base, **names}
    )


def _is_watched(agent: AgentBase[Any]) -> bool:
    return hasattr(agent, "_sayso_base")


@functools.cache
def _reach_nested_agents() -> None:
    """An agent that a tool's code runs cannot be found beforehand, but asks for its tools like any other."""
    find = AgentBase.get_all_tools

    @functools.wraps(find)
    async def get_all_tools(self: AgentBase[Any], run_context: RunContextWrapper[Any]) -> list[Tool]:
        tools, gate = await find(self, run_context), enclosing.get()
        return _gate_tools(self, tools, gate) if gate and not _is_watched(self) else tools

    AgentBase.get_all_tools = get_all_tools  # type: ignore[method-assign]


def _gate_tools(agent: AgentBase[Any], tools: list[Tool], gate: ToolGate) -> list[Tool]:
    if not gate.allow_ungated:
        refuse_ungated(_list_ungated(agent, tools))
    # An MCP server that was let through stands behind the gateway, which asks by itself.
    return [
        tool if agent.mcp_servers and getattr(tool, "_mcp_server_ref", None) else gate.wrap(tool)
        for tool in tools
    ]


def _list_ungated(agent: AgentBase[Any], tools: list[Tool]) -> Iterator[str]:
    yield from (f"the MCP server {server.name}" for server in agent.mcp_servers)
    for tool in tools:
        if not isinstance(tool, FunctionTool | CustomTool):
            yield f"the tool {tool.name}"
        elif getattr(tool, "_is_codex_tool", False):
            yield f"the commands that the tool {tool.name} runs"
    for handoff in getattr(agent, "handoffs", []):
        if not _find_target(handoff):
            yield f"the handoff to {handoff.agent_name}"
    if any(isinstance(each, Memory) and each.generate for each in getattr(agent, "capabilities", [])):
        yield "the agent that writes the sandbox's memory"
    if isinstance(agent, Agent):
        if agent.prompt:
            yield "the tools of a stored prompt"
        yield from _list_hosted(agent.model_settings)


def _list_hosted(settings: ModelSettings) -> Iterator[str]:
    return list_provider_tools({"extra_body": settings.extra_body, **(settings.extra_args or {})})


def _list_reachable(first: AgentBase[Any]) -> list[AgentBase[Any]]:
    agents = [first]
    for agent in agents:
        called = [getattr(tool, "_agent_instance", None) for tool in agent.tools]
        for other in [*called, *map(_find_target, getattr(agent, "handoffs", []))]:
            if isinstance(other, AgentBase) and all(other is not known for known in agents):
                agents.append(other)
    return agents


def _find_target(handoff: Any) -> AgentBase[Any] | None:
    return handoff if isinstance(handoff, AgentBase) else handoff._agent_ref and handoff._agent_ref()
