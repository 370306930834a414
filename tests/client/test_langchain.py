import pytest
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, interrupt
from sayso_client.langchain import SaysoMiddleware
from sayso_client.testing import FakeGate

from tests.client.support.frameworks import AsyncLangChain, LangChain


@pytest.mark.parametrize("framework", [LangChain, AsyncLangChain])
def test_a_paused_graph_goes_on_only_when_sayso_has_an_answer(framework, inbox):
    agent = framework(inbox.gate(), [10, 20], pause_after_seconds=0)
    graph = agent.build()

    def resume(paused):
        return agent.invoke(
            graph, Command(resume={p.id: True for p in paused["__interrupt__"]}), agent.config
        )

    paused = agent.invoke(graph, {"messages": "Pay."}, agent.config)
    ten, twenty = sorted(inbox.all_pending(2), key=lambda request: request["arguments"]["amount"])
    assert {pause.value["url"] for pause in paused["__interrupt__"]} == {ten["url"], twenty["url"]}

    paused = resume(paused)
    assert (len(paused["__interrupt__"]), agent.paid) == (2, [])

    inbox.edit({"amount": 11}, ten)
    paused = resume(paused)
    assert (len(paused["__interrupt__"]), agent.paid) == (1, [11])

    inbox.reject("Too much.", twenty)
    assert resume(paused)["messages"][-1].content == "Done."
    assert (agent.paid, agent.views[-1].errors) == ([11], {"call-1"})
    assert len(inbox.requests()) == 2


def test_a_graph_without_a_thread_can_still_be_steered(inbox, background):
    agent = LangChain(inbox.gate(), [10])
    running = background(lambda: agent.build(checkpointer=None).invoke({"messages": "Pay."}))
    inbox.steer(inbox.pending()["run"], "Slow down.")
    inbox.approve()
    running.result()
    assert agent.views[-1].said[-1].endswith("Slow down.")


def test_a_tool_that_pauses_the_graph_itself_is_not_reported_as_failed(inbox, background):
    def pay(amount: int) -> str:
        """Asks first."""
        return interrupt("Which account?")

    agent = LangChain(inbox.gate(), [10])
    agent.pay = pay
    running = background(agent.run)
    inbox.approve()
    assert running.result()["__interrupt__"][0].value == "Which account?"
    assert inbox.outcomes() == [None]


def test_a_hand_built_tool_node_is_gated(inbox, background):
    agent = LangChain(None)
    node = ToolNode([agent.pay], wrap_tool_call=SaysoMiddleware(inbox.gate()).wrap_tool_call)
    graph = StateGraph(MessagesState).add_node("tools", node).add_edge(START, "tools").compile()
    asking = AIMessage("", tool_calls=[{"name": "pay", "id": "call-0", "args": {"amount": 10}}])
    running = background(
        lambda: graph.invoke({"messages": [asking]}, {"configurable": {"thread_id": "a b/ü"}})
    )
    inbox.edit({"amount": 5})
    assert running.result()["messages"][-1].content.endswith("paid 5")
    assert agent.paid == [5]


def test_an_edit_is_told_inside_a_command_that_a_tool_returns():
    def pay(amount: int) -> Command:
        """Pays, and updates the state."""
        return Command(update={"messages": [ToolMessage(f"paid {amount}", tool_call_id="call-0")]})

    gate = FakeGate()
    gate.edit("pay", {"amount": 5})
    agent = LangChain(gate, [10])
    agent.pay = pay
    agent.run()
    told = agent.views[-1].results["call-0"]
    assert ("edited" in told, told.endswith("paid 5")) == (True, True)
