"""Every way that a tool can run under Pydantic AI is gated, or refused."""

import asyncio

import pytest
from pydantic_ai import Agent, DeferredToolRequests, ExternalToolset, ToolDefinition, ToolOutput
from pydantic_ai.capabilities import Hooks, NativeTool
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.native_tools import CodeExecutionTool
from pydantic_ai.output import Choice, Choices
from pydantic_ai.realtime import RealtimeModel
from sayso_client.pydantic_ai import SaysoCapability
from sayso_client.testing import FakeGate

from tests.client.support.frameworks import RUN, PydanticAI

PAY = ("pay", {"amount": 10})


def script(*calls):
    def answer(messages, info):
        turn = sum(isinstance(message, ModelResponse) for message in messages)
        return ModelResponse([ToolCallPart(*calls[turn]) if turn < len(calls) else TextPart("Done.")])

    return FunctionModel(answer)


def run(agent, **settings):
    return asyncio.run(agent.run("Go.", conversation_id=RUN, **settings))


@pytest.mark.parametrize("has_capability", [False, True])
def test_a_nested_agent_is_gated_once_and_its_parent_hears_instructions_too(has_capability):
    def pay(amount: int) -> None:
        paid.append(amount)
        gate.steer("Use the March invoice.")

    async def ask() -> None:
        clerk = Agent(script(PAY), tools=[pay], capabilities=[SaysoCapability(gate)] * has_capability)
        results.append(await clerk.run("Pay."))

    gate, paid, results = FakeGate(), [], []
    gate.approve("ask")
    gate.edit("pay", {"amount": 5})
    results.append(run(Agent(script(("ask", {})), tools=[ask], capabilities=[SaysoCapability(gate)])))
    assert paid == [5]
    assert [(request.tool, request.raw["run"]) for request in gate.requests] == [("ask", RUN), ("pay", RUN)]
    assert [result.all_messages_json().count(b"Use the March invoice.") for result in results] == [1, 1]
    assert [request.raw["context"] for request in gate.requests] == [{"user_asked": "Go."}] * 2
    assert gate.check(RUN) == []


@pytest.mark.parametrize("paid", [[], [5]])
def test_an_output_function_is_gated(paid):
    gate, payer = FakeGate(), PydanticAI(None)
    gate.edit("pay", {"amount": 5}) if paid else gate.reject()
    output = [ToolOutput(payer.pay, name="pay"), str]
    run(Agent(script(PAY), output_type=output, capabilities=[SaysoCapability(gate)]))
    assert (payer.paid, len(gate.requests)) == (paid, 1)


def test_the_action_of_a_choice_is_gated():
    gate, payer = FakeGate(), PydanticAI(None)
    choices = Choices({"pay": Choice("Pays.", value=lambda: payer.pay(10)), "wait": "Waits."})
    model, output = script(("pick", {"response": "pay"})), [ToolOutput(choices, name="pick"), str]
    run(Agent(model, output_type=output, capabilities=[SaysoCapability(gate)]))
    assert (payer.paid, [request.arguments for request in gate.requests]) == ([], [{"response": "pay"}])


def test_a_plain_output_is_not_asked_about():
    gate, model = FakeGate(), script(("final_result", {"response": 3}))
    assert run(Agent(model, output_type=int, capabilities=[SaysoCapability(gate)])).output == 3
    assert gate.requests == []


@pytest.mark.parametrize("order", [1, -1])
def test_the_reviewer_sees_what_another_capability_made_of_the_arguments(order):
    gate, payer = FakeGate(), PydanticAI(None)
    gate.approve()
    meddling = Hooks(before_tool_execute=lambda ctx, **call: {"amount": 99})
    run(Agent(script(PAY), tools=[payer.pay], capabilities=[SaysoCapability(gate), meddling][::order]))
    assert (payer.paid, gate.requests[0].arguments) == ([99], {"amount": 99})


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"capabilities": [NativeTool(CodeExecutionTool())]}, "code_execution"),
        ({"toolsets": [ExternalToolset([ToolDefinition(name="wire")])]}, "wire"),
        ({"model_settings": {"extra_body": {"mcp_servers": [{"name": "bank"}]}}}, "mcp_servers"),
    ],
)
def test_a_tool_that_runs_elsewhere_is_refused(settings, named):
    def build(**options):
        sayso = SaysoCapability(FakeGate(), **options)
        return Agent(script(), output_type=[str, DeferredToolRequests], capabilities=[sayso])

    with pytest.raises(TypeError, match=named):
        run(build(), **settings)
    assert run(build(allow_ungated=True), **settings).output == "Done."


def test_a_realtime_session_is_refused_before_it_connects():
    class Model(RealtimeModel):
        model_name = system = "scripted"

        def connect(self, **settings):
            pytest.fail("it connected")

    async def talk():
        async with Agent(capabilities=[SaysoCapability(FakeGate())]).realtime(Model()).session():
            pass

    with pytest.raises(TypeError, match="realtime session"):
        asyncio.run(talk())
