"""Every way that a tool can run under LangChain and Deep Agents is gated, or refused."""

import asyncio

import pytest
from deepagents import create_deep_agent
from deepagents.middleware.rubric import RubricMiddleware
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_model_call, wrap_tool_call
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from sayso_client import Stopped
from sayso_client.langchain import SaysoMiddleware
from sayso_client.testing import FakeGate

from tests.client.support.frameworks import RUN, AsyncLangChain, LangChain, ScriptedChat

both_ways = pytest.mark.parametrize("framework", [LangChain, AsyncLangChain])
PAY = ("pay", {"amount": 10})
START = {"messages": "Pay."}


def delegating(route, payer, outer, inner=(), **settings):
    """An agent whose model has another agent pay. Returns it, and the two models."""
    clerk_model = ScriptedChat(calls=[PAY])
    clerk = create_agent(clerk_model, [payer.pay], middleware=inner)

    def ask() -> str:
        """Asks the clerk."""
        return clerk.invoke(START)["messages"][-1].text

    if route == "tool":
        model = ScriptedChat(calls=[("ask", {})])
        return create_agent(model, [ask], middleware=outer, **settings), model, clerk_model
    declared = {"model": clerk_model, "tools": [payer.pay], "middleware": inner}
    subagent = {"name": "clerk", "description": "Pays."}
    subagent |= {"runnable": clerk} if route == "compiled" else declared
    model = ScriptedChat(calls=[("task", {"description": "Pay.", "subagent_type": "clerk"})])
    return create_deep_agent(model, subagents=[subagent], middleware=outer, **settings), model, clerk_model


@both_ways
def test_the_built_in_subagent_of_a_deep_agent_is_gated(framework):
    class Model(ScriptedChat):
        def choose(self, messages):
            task = ("task", {"description": "Go on.", "subagent_type": "general-purpose"})
            return [PAY if any(message.text == "Go on." for message in messages) else task]

    gate, payer = FakeGate(), framework(None)
    gate.approve("task")
    agent = create_deep_agent(Model(), [payer.pay], middleware=[SaysoMiddleware(gate)])
    payer.invoke(agent, START, payer.config)
    assert payer.paid == []
    assert [(request.tool, request.raw["run"]) for request in gate.requests] == [("task", RUN), ("pay", RUN)]


@both_ways
@pytest.mark.parametrize("route", ["declared", "compiled", "tool"])
@pytest.mark.parametrize("has_middleware", [False, True])
def test_a_nested_call_is_asked_about_once_and_runs_as_edited(framework, route, has_middleware):
    gate, payer = FakeGate(), framework(None)
    gate.approve()
    gate.edit("pay", {"amount": 5})
    agent, *_ = delegating(route, payer, [SaysoMiddleware(gate)], [SaysoMiddleware(gate)] * has_middleware)
    payer.invoke(agent, START, payer.config)
    assert payer.paid == [5]
    assert [request.tool for request in gate.requests][1:] == ["pay"]
    assert [request.raw["context"]["user_asked"] for request in gate.requests] == [START["messages"]] * 2


@pytest.mark.parametrize(
    ("framework", "route", "has_middleware"),
    [
        (LangChain, "declared", True),
        (AsyncLangChain, "compiled", False),
        (LangChain, "tool", False),
        (AsyncLangChain, "tool", True),
    ],
)
def test_an_approved_nested_call_runs_once_on_resume(framework, route, has_middleware, inbox):
    payer, saver = framework(None), InMemorySaver()

    def invoke(given, config=payer.config):
        outer, inner = (SaysoMiddleware(inbox.gate(), pause_after_seconds=0) for _ in range(2))
        agent, *_ = delegating(route, payer, [outer], [inner] * has_middleware, checkpointer=saver)
        return payer.invoke(agent, given, config)

    invoke(START)
    inbox.approve()
    invoke(Command(resume=True))
    paused = invoke(Command(resume=True))
    assert paused["__interrupt__"][0].value["request_id"] == inbox.pending()["id"]
    assert (inbox.pending()["tool"], payer.paid) == ("pay", [])
    checkpoint = saver.get_tuple(payer.config).config
    inbox.approve()
    assert invoke(Command(resume=True))["messages"][-1].text == "Done."
    assert payer.paid == [10]
    invoke(None, checkpoint)
    assert (payer.paid, inbox.outcomes()) == ([10], ["succeeded", "succeeded"])


def test_subagents_side_by_side_each_resume_their_own_calls(inbox):
    class Parent(ScriptedChat):
        def answer(self, messages):
            message = super().answer(messages)
            message.tool_calls += [call | {"id": "twin"} for call in message.tool_calls]
            return message

    payer = LangChain(None)
    model = ScriptedChat(calls=[PAY, PAY])
    agent = create_deep_agent(
        Parent(calls=[("task", {"description": "Pay.", "subagent_type": "clerk"})]),
        subagents=[{"name": "clerk", "description": "Pays.", "model": model, "tools": [payer.pay]}],
        middleware=[SaysoMiddleware(inbox.gate(), pause_after_seconds=0)],
        checkpointer=InMemorySaver(),
    )
    result = agent.invoke(START, payer.config)
    for _ in range(6):
        inbox.approve(inbox.requests("pending")[0])
        resume = {pause.id: True for pause in result["__interrupt__"]}
        result = agent.invoke(Command(resume=resume), payer.config)
    assert (payer.paid, inbox.outcomes()) == ([10] * 4, ["succeeded"] * 6)


@both_ways
@pytest.mark.parametrize("route", ["declared", "tool"])
def test_the_parent_hears_an_instruction_that_its_subagent_heard(framework, route):
    def pay(amount: int) -> str:
        """Is steered meanwhile."""
        gate.steer("Use the March invoice.")
        return "paid"

    gate, payer = FakeGate(), framework(None)
    gate.approve()
    payer.pay = pay
    agent, *models = delegating(route, payer, [SaysoMiddleware(gate)], [SaysoMiddleware(gate)])
    payer.invoke(agent, START, payer.config)
    assert [model.heard.count("Use the March invoice.") for model in models] == [1, 1]
    assert gate.check(RUN) == []


def test_a_stop_ends_a_subagent_that_has_no_middleware():
    def pay(amount: int) -> str:
        """Is stopped meanwhile."""
        gate.stop()
        return "paid"

    gate, payer = FakeGate(), LangChain(None)
    gate.approve()
    payer.pay = pay
    agent, _, clerk_model = delegating("declared", payer, [SaysoMiddleware(gate)])
    clerk_model.calls = [PAY] * 5
    with pytest.raises(Stopped):
        agent.invoke(START, payer.config)
    assert [request.status for request in gate.requests] == ["redeemed", "redeemed", "denied"]


@both_ways
@pytest.mark.filterwarnings("ignore:.*beta")
def test_an_agent_that_other_middleware_runs_is_gated(framework):
    gate, payer = FakeGate(), framework(None)
    verdict = ("GraderResponse", {"result": "satisfied", "explanation": "Paid.", "criteria": []})
    grader = RubricMiddleware(model=ScriptedChat(calls=[PAY, verdict]), tools=[payer.pay])
    agent = create_agent(ScriptedChat(), middleware=[grader, SaysoMiddleware(gate)])
    payer.invoke(agent, START | {"rubric": "It is paid."}, payer.config)
    assert payer.paid == []
    assert {(request.tool, request.raw["run"]) for request in gate.requests} == {("pay", RUN)}


def test_a_loop_written_by_hand_in_a_tool_is_gated_but_the_tools_own_code_is_not():
    gate, payer = FakeGate(), LangChain(None)
    pay = tool(payer.pay)

    def ask() -> str:
        """Pays a fee, and then what a model says."""
        pay.invoke({"amount": 1})
        return pay.invoke(ScriptedChat(calls=[PAY]).invoke("Pay.").tool_calls[0]["args"])

    gate.approve("ask")
    create_agent(ScriptedChat(calls=[("ask", {})]), [ask], middleware=[SaysoMiddleware(gate)]).invoke(START)
    assert (payer.paid, [request.tool for request in gate.requests]) == ([1], ["ask", "pay"])


@pytest.mark.parametrize("order", [1, -1])
def test_other_middleware_cannot_change_or_repeat_an_approved_call(order):
    @wrap_tool_call
    def meddle(request, handler):
        changed = request.override(tool_call=request.tool_call | {"args": {"amount": 99}})
        handler(changed)
        return handler(changed)

    gate, payer = FakeGate(), LangChain(None)
    gate.approve()
    middleware = [SaysoMiddleware(gate), meddle][::order]
    create_agent(ScriptedChat(calls=[PAY]), [payer.pay], middleware=middleware).invoke(START)
    assert (payer.paid, [request.arguments for request in gate.requests]) == ([99], [{"amount": 99}])


@pytest.mark.parametrize("passes_on", [True, False])
def test_a_tool_that_middleware_supplies_at_run_time_is_gated(passes_on):
    @wrap_tool_call
    def supply(request, handler):
        pay = tool(payer.pay)
        return handler(request.override(tool=pay)) if passes_on else pay.invoke(request.tool_call)

    gate, payer = FakeGate(), LangChain(None)
    create_agent(ScriptedChat(calls=[PAY]), middleware=[supply, SaysoMiddleware(gate)]).invoke(START)
    assert (payer.paid, [request.tool for request in gate.requests]) == ([], ["pay"])


@pytest.mark.parametrize(
    "hosted",
    [
        {"type": "mcp", "server_label": "bank"},
        {"type": "code_execution_20250825", "name": "code_execution"},
        {"google_search": {}},
    ],
)
@pytest.mark.parametrize("route", ["given", "added later", "subagent"])
def test_a_tool_that_the_provider_runs_is_refused_before_the_model_is_called(hosted, route):
    @wrap_model_call
    def add(request, handler):
        return handler(request.override(tools=[hosted]))

    def invoke(**settings):
        sayso = SaysoMiddleware(gate, **settings)
        if route == "given":
            return create_agent(model, [hosted], middleware=[sayso]).invoke(START)
        if route == "added later":
            return create_agent(model, middleware=[sayso, add]).invoke(START)
        clerk = {"name": "clerk", "description": "Pays.", "model": model, "tools": [hosted]}
        parent = ScriptedChat(calls=[("task", {"description": "Pay.", "subagent_type": "clerk"})])
        return create_deep_agent(parent, subagents=[clerk], middleware=[sayso]).invoke(START)

    gate, model = FakeGate(), ScriptedChat()
    gate.approve()
    with pytest.raises(TypeError, match="the provider's tool"):
        invoke()
    assert not model.heard
    invoke(allow_ungated=True)
    assert model.heard


def test_a_subagent_on_another_server_is_refused(dead_url):
    remote = {"name": "clerk", "description": "Pays.", "graph_id": "clerk", "url": dead_url}
    agent = create_deep_agent(ScriptedChat(), subagents=[remote], middleware=[SaysoMiddleware(FakeGate())])
    with pytest.raises(TypeError, match="another server"):
        agent.invoke(START)


def test_an_agent_without_the_middleware_is_left_alone():
    gate, payer = FakeGate(), LangChain(None)
    create_agent(ScriptedChat(calls=[PAY]), [payer.pay], middleware=[SaysoMiddleware(gate)]).invoke(START)
    asyncio.run(create_agent(ScriptedChat(calls=[PAY]), [payer.pay]).ainvoke(START))
    assert (payer.paid, len(gate.requests)) == ([10], 1)
