"""Every way that a tool can run under the OpenAI Agents SDK is gated, or refused."""

import asyncio
import json

import pytest
from agents import (
    Agent,
    CodeInterpreterTool,
    LocalShellTool,
    ModelSettings,
    RunConfig,
    Runner,
    WebSearchTool,
    function_tool,
)
from agents.mcp import MCPServerStdio
from agents.sandbox import SandboxAgent, SandboxRunConfig
from agents.sandbox.capabilities import Memory, Shell
from agents.sandbox.sandboxes.unix_local import UnixLocalSandboxClient
from agents.testing import ScriptedModel, assistant_message, function_call
from openai.types.responses import ResponseCustomToolCall
from sayso_client.openai_agents import SaysoGuard
from sayso_client.testing import FakeGate

from tests.client.support.frameworks import RUN, OpenAIAgents

PAY = function_call("pay", {"amount": 10}, call_id="pay")


def script(*calls):
    return ScriptedModel([*([call] for call in calls), [assistant_message("Done.")]])


def run(agent, gate, **settings):
    config = SaysoGuard(gate).run_config(RUN, RunConfig(tracing_disabled=True, **settings))
    return asyncio.run(Runner.run(agent, "Go.", run_config=config))


def heard(agent):
    return json.dumps(agent.model.calls[-1].input)


def patch(name):
    text = f"*** Begin Patch\n*** Add File: {name}\n+text\n*** End Patch\n"
    return ResponseCustomToolCall(type="custom_tool_call", name="apply_patch", call_id=name, input=text)


@pytest.mark.parametrize("approves", [False, True])
def test_the_shell_and_the_patches_of_a_sandbox_are_gated(approves):
    gate = FakeGate()
    if approves:
        gate.edit("exec_command", {"cmd": "ls", "login": False})
        gate.edit("apply_patch", {"input": patch("edited.txt").input})
    model = script(patch("asked.txt"), function_call("exec_command", {"cmd": "echo hi"}, call_id="shell"))
    agent = SaysoGuard(gate).protect(SandboxAgent("coder", model=model))
    run(agent, gate, sandbox=SandboxRunConfig(client=UnixLocalSandboxClient()))
    assert [request.tool for request in gate.requests] == ["apply_patch", "exec_command"]
    assert gate.requests[1].raw["sent"]["arguments"].items() >= {"cmd": "echo hi", "login": True}.items()
    listing = model.calls[-1].input[-1]["output"]
    assert ("edited.txt" in listing, "no answer" in listing) == (approves, not approves)


@pytest.mark.parametrize("route", ["appended", "cloned", "handoff"])
def test_a_tool_added_after_protect_is_gated(route):
    gate, payer = FakeGate(), OpenAIAgents(None)
    agent, tools = SaysoGuard(gate).protect(Agent("front", model=script(PAY))), [function_tool(payer.pay)]
    if route == "appended":
        agent.tools += tools
    elif route == "cloned":
        agent = agent.clone(tools=tools)
    else:
        agent.model = script(function_call("transfer_to_clerk", {}, call_id="1"))
        agent.handoffs.append(Agent("clerk", model=script(PAY), tools=tools))
    run(agent, gate)
    assert (payer.paid, [request.tool for request in gate.requests]) == ([], ["pay"])


def test_an_agent_that_a_tools_code_runs_is_gated():
    gate, payer = FakeGate(), OpenAIAgents(None)
    gate.approve("ask")

    @function_tool
    async def ask() -> str:
        clerk = Agent("clerk", model=script(PAY), tools=[function_tool(payer.pay)])
        return (await Runner.run(clerk, "Pay.")).final_output

    front = Agent("front", model=script(function_call("ask", {}, call_id="1")), tools=[ask])
    run(SaysoGuard(gate).protect(front), gate)
    assert payer.paid == []
    assert [(request.tool, request.raw["run"]) for request in gate.requests] == [("ask", RUN), ("pay", RUN)]


def test_the_parent_hears_an_instruction_that_its_subagent_heard():
    @function_tool
    def pay(amount: int) -> str:
        gate.steer("Use the March invoice.")
        return "paid"

    gate = FakeGate()
    gate.approve()
    clerk = Agent("clerk", model=script(PAY), tools=[pay])
    asking = function_call("ask", {"input": "Pay."}, call_id="1")
    front = Agent("front", model=script(asking), tools=[clerk.as_tool("ask", "Asks.")])
    run(SaysoGuard(gate).protect(front), gate)
    assert [heard(agent).count("Use the March invoice.") for agent in (front, clerk)] == [1, 1]
    assert gate.requests[0].raw["context"] == {"user_asked": "Go."}
    assert gate.check(RUN) == []


@pytest.mark.parametrize(
    ("agent", "named"),
    [
        (Agent("a", tools=[CodeInterpreterTool({"type": "code_interpreter"})]), "code_interpreter"),
        (Agent("a", tools=[LocalShellTool(lambda request: "")]), "local_shell"),
        (Agent("a", mcp_servers=[MCPServerStdio({"command": "true"}, name="bank")]), "bank"),
        (Agent("a", prompt={"id": "stored"}), "stored prompt"),
        (Agent("a", model_settings=ModelSettings(extra_body={"tools": [{"type": "mcp"}]})), "mcp"),
        (SandboxAgent("a", capabilities=[Shell(), Memory()]), "memory"),
    ],
)
def test_what_cannot_be_gated_is_refused_in_any_agent_that_is_reached(agent, named):
    with pytest.raises(TypeError, match=named):
        SaysoGuard().protect(Agent("front", handoffs=[agent]))


def test_a_hosted_tool_added_after_protect_is_refused_before_the_model_is_called():
    gate = FakeGate()
    agent = SaysoGuard(gate).protect(Agent("searcher", model=script()))
    agent.tools.append(WebSearchTool())
    with pytest.raises(TypeError, match="web_search"):
        run(agent, gate)
    assert not agent.model.calls


def test_a_hosted_tool_in_the_settings_of_a_run_is_refused():
    settings = ModelSettings(extra_body={"tools": [{"type": "mcp"}]})
    with pytest.raises(TypeError, match="mcp"):
        SaysoGuard().run_config(RUN, RunConfig(model_settings=settings))
