"""What LangGraph injects into a tool is shown, and bound by the approval."""

from typing import Annotated

import pytest
from langchain.agents import AgentState, create_agent
from langchain.tools import InjectedState, InjectedStore, InjectedToolCallId, ToolRuntime
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command
from sayso_client.langchain import SaysoMiddleware
from sayso_client.testing import FakeGate

from tests.client.support.frameworks import LangChain, ScriptedChat


class State(AgentState):
    account: str


def build(style, closed, gate, **options):
    def field(account: Annotated[str, InjectedState("account")]) -> str:
        """Closes the account."""
        return str(closed.append(account))

    def whole(state: Annotated[dict, InjectedState]) -> str:
        """Closes the account."""
        return field(state["account"])

    def runtime(runtime: ToolRuntime) -> str:
        """Closes the account."""
        return field(runtime.state["account"])

    return create_agent(
        ScriptedChat(calls=[(style, {"account": "test-1"})]),
        [field, whole, runtime],
        middleware=[SaysoMiddleware(gate, **options)],
        state_schema=State,
        checkpointer=InMemorySaver(),
    )


def test_an_injected_value_is_shown_in_place_of_the_one_that_the_model_sent():
    gate, closed = FakeGate(), []
    gate.edit("field", {"account": "test-2"})
    build("field", closed, gate).invoke({"messages": "Close.", "account": "live-9"}, LangChain.config)
    assert (gate.requests[0].raw["sent"]["arguments"], closed) == ({"account": "live-9"}, ["test-2"])


@pytest.mark.parametrize("style", ["field", "whole", "runtime"])
def test_state_that_changes_during_a_pause_is_asked_about_anew(style, inbox):
    closed, config = [], LangChain.config
    agent = build(style, closed, inbox.gate(), pause_after_seconds=0)
    agent.invoke({"messages": "Close.", "account": "test-1"}, config)
    inbox.approve()
    agent.invoke(Command(resume=True, update={"account": "live-9"}), config)
    assert (closed, inbox.statuses()) == ([], ["cancelled", "pending"])
    asked = inbox.call("GET", f"/requests/{inbox.pending()['id']}")
    assert (asked["arguments"] or asked["facts"]["graph_state"]) == {"account": "live-9"}
    inbox.approve()
    agent.invoke(Command(resume=True), config)
    assert closed == ["live-9"]


def test_a_store_and_a_call_id_outlast_an_edit_and_are_not_shown():
    def keep(
        text: str, store: Annotated[BaseStore, InjectedStore], call_id: Annotated[str, InjectedToolCallId]
    ) -> str:
        """Keeps a note."""
        return str(store.put(("notes",), call_id, {"text": text}))

    gate, store = FakeGate(), InMemoryStore()
    gate.edit("keep", {"text": "b"})
    model = ScriptedChat(calls=[("keep", {"text": "a"})])
    create_agent(model, [keep], middleware=[SaysoMiddleware(gate)], store=store).invoke({"messages": "Go."})
    assert gate.requests[0].raw["sent"]["arguments"] == {"text": "a"}
    assert store.get(("notes",), "call-0").value == {"text": "b"}
