import asyncio
import json
import time

import pytest
from agents import Agent, RunConfig, Runner, WebSearchTool, function_tool, handoff
from agents.testing import ScriptedModel, assistant_message, function_call
from pydantic import BaseModel
from sayso_client import Stopped
from sayso_client.openai_agents import SaysoGuard
from sayso_client.testing import FakeGate

from tests.client.support.frameworks import OpenAIAgents


def run(agent):
    return asyncio.run(Runner.run(agent, "Pay.", run_config=RunConfig(tracing_disabled=True)))


def test_waiting_does_not_count_against_the_timeout_of_the_tool(inbox, background):
    agent = OpenAIAgents(inbox.gate(), [10])

    async def pay(amount: int) -> str:
        return f"paid {amount}"

    agent.pay = pay
    running = background(lambda: agent.invoke(agent.build(timeout=2), "Pay."))
    request = inbox.pending()
    time.sleep(2.1)
    inbox.approve(request)
    running.result()
    assert agent.views[-1].results == {"call-0": "paid 10"}


@pytest.mark.parametrize("route", ["agent", "handoff", "tool"])
def test_agents_further_on_are_protected_too(route):
    gate, payer = FakeGate(), OpenAIAgents(None)
    paying = [[function_call("pay", {"amount": 10}, call_id="2")], [assistant_message("Done.")]]
    clerk = Agent("clerk", model=ScriptedModel(paying), tools=[function_tool(payer.pay)])
    call = ("ask", {"input": "Pay."}) if route == "tool" else ("transfer_to_clerk", {})
    front = Agent(
        "front", model=ScriptedModel([[function_call(*call, call_id="1")], [assistant_message("Done.")]])
    )
    if route == "tool":
        front.tools = [clerk.as_tool("ask", "Asks the clerk.")]
    else:
        front.handoffs, clerk.handoffs = [handoff(clerk) if route == "handoff" else clerk], [front]
    run(SaysoGuard(gate).protect(front))
    assert payer.paid == []
    assert [request.tool for request in gate.requests] == ["pay"]


def test_protecting_twice_asks_once():
    gate = FakeGate()
    gate.approve()
    payer = OpenAIAgents(gate, [10])
    run(SaysoGuard(gate).protect(payer.build()))
    assert (payer.paid, len(gate.requests)) == ([10], 1)


def test_a_stop_ends_a_run_that_has_no_run_config_of_ours():
    gate = FakeGate()
    gate.stop()
    with pytest.raises(Exception, match="stopped") as caught:
        run(OpenAIAgents(gate, [10], [20]).build())
    assert isinstance(caught.value.__cause__, Stopped)


def test_a_tool_that_cannot_be_gated_is_named():
    agent = Agent("searcher", tools=[WebSearchTool()])
    with pytest.raises(TypeError, match="web_search"):
        SaysoGuard().protect(agent)
    assert SaysoGuard().protect(agent, allow_ungated=True) is agent


class Receipt(BaseModel):
    amount: int


def test_a_structured_result_stays_structured_after_an_edit_in_a_streamed_run():
    def pay(amount: int) -> Receipt:
        return Receipt(amount=amount)

    async def stream():
        result = Runner.run_streamed(agent, "Pay.", run_config=SaysoGuard(gate).run_config("thread-7"))
        return [event async for event in result.stream_events()]

    gate = FakeGate()
    gate.edit("pay", {"amount": 5})
    payer = OpenAIAgents(gate, [10])
    payer.pay = pay
    agent = payer.build(output_type=Receipt)
    asyncio.run(stream())
    view = payer.read(agent.model.calls[-1].input)
    assert json.loads(view.results["call-0"]) == {"amount": 5}
    assert "edited" in view.said[-1]
