"""Questions both ways: through the gate, each framework and the MCP gateway."""

import asyncio
import json

import agents
import pydantic_ai
import pytest
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic_ai import messages as parts
from pydantic_ai.models.function import FunctionModel
from sayso_client import (
    ApiError,
    AsyncGate,
    Expired,
    SentBack,
    StillPending,
    Stopped,
    langchain,
    openai_agents,
)
from sayso_client import pydantic_ai as sayso_pydantic_ai
from sayso_client.testing import FakeGate

from tests.client.support.frameworks import AsyncLangChain, LangChain, OpenAIAgents, PydanticAI, ScriptedChat
from tests.client.support.inbox import PROGRAM
from tests.client.test_hook import describe
from tests.client.test_mcp_gateway import NOTES, connect, over_stdio, read

ASKED = {"text": "Which warehouse?", "choices": ["Leeds", "Hull"]}


def test_the_gate_waits_for_an_answer(inbox, background):
    seen = []
    asking = background(lambda: inbox.gate(run="a b", on_pending=seen.append).ask(**ASKED))
    question = inbox.answer("Hull")
    assert asking.result() == "Hull"
    assert (question["choices"], [each.url for each in seen]) == (ASKED["choices"], [question["url"]])

    asking = background(lambda: asyncio.run(AsyncGate(inbox.url, inbox.key).ask("Why?", run="r")))
    inbox.pending_question()
    inbox.stop("r")
    with pytest.raises(Stopped):
        asking.result()
    with pytest.raises(ApiError, match="choices"):
        inbox.gate().ask("Which?", "Leeds")


def test_only_a_question_with_a_key_stays_open_after_the_wait(inbox):
    gate = inbox.gate()
    for key in ("", "k"):
        with pytest.raises(StillPending) as pending:
            gate.ask("Which?", wait_seconds=0, key=key)
    assert inbox.answer("Hull")["id"] == pending.value.question.id
    assert gate.ask("Which?", key="k") == "Hull"
    assert [each["status"] for each in inbox.questions()] == ["answered", "cancelled"]


def test_the_fake_gate_answers_and_sends_back():
    gate = FakeGate()
    gate.answer("Leeds", to="*warehouse*")
    assert gate.ask(**ASKED) == "Leeds"
    with pytest.raises(Expired):
        gate.ask("Why?")
    assert [each.text for each in gate.questions] == ["Which warehouse?", "Why?"]
    gate.send_back("pay", "To whom?")
    with pytest.raises(SentBack, match="To whom"):
        gate.authorize("pay")


def test_a_reply_under_the_same_key_is_a_new_request_once(inbox):
    def authorize(**more):
        return inbox.gate().authorize("pay", {"amount": 1}, key="k", run="r", wait_seconds=0, **more)

    with pytest.raises(StillPending):
        authorize()
    inbox.send_back("To whom?")
    with pytest.raises(SentBack) as sent_back:
        authorize()
    assert sent_back.value.request.comment == "To whom?"
    with pytest.raises(StillPending):
        authorize(reason="The landlord.")
    assert inbox.approve()["exchanges"][0]["reply"] == "The landlord."
    assert authorize(reason="The landlord.").proceed


@pytest.mark.parametrize("framework", [LangChain, AsyncLangChain, OpenAIAgents, PydanticAI])
def test_a_model_hears_the_question_and_its_words_are_the_reply(framework, inbox, background):
    agent = framework(inbox.gate(), [10], [10])
    agent.announce = lambda turn: ["I will pay.", "The landlord."][turn]
    running = background(agent.run)
    inbox.send_back("To whom?")
    [exchange] = inbox.approve()["exchanges"]
    running.result()
    assert (exchange["question"], exchange["reply"], agent.paid) == ("To whom?", "The landlord.", [10])
    assert agent.views[1].results["call-0"].endswith("Their question: To whom?")


def test_a_coding_agent_hears_the_question_and_its_description_is_the_reply(inbox, environment, launch):
    def start(call_id, description):
        given = {"command": "rm notes.txt", "description": description}
        process = launch(PROGRAM, "hook", "claude-code", env=environment)
        with process.stdin:
            json.dump(describe("claude-code", "", tool_input=given, tool_use_id=call_id), process.stdin)
        return process

    first = start("1", "Tidy up")
    inbox.send_back("Is there a copy?")
    assert (first.wait(60), "Their question: Is there a copy?" in first.stderr.read()) == (2, True)
    second = start("2", "There is one in the wiki")
    assert inbox.approve()["exchanges"][0]["reply"] == "There is one in the wiki"
    assert second.wait(60) == 0


def build_graph(gate, arguments, **settings):
    model = ScriptedChat(calls=[("ask_person", arguments)])
    middleware = langchain.SaysoMiddleware(gate, **settings)
    return create_agent(model, [langchain.ask_person], middleware=[middleware], checkpointer=InMemorySaver())


def ask_in_langchain(gate, arguments):
    return build_graph(gate, arguments).invoke({"messages": "Ship."}, LangChain.config)["messages"][-2].text


def ask_in_async_langchain(gate, arguments):
    result = asyncio.run(build_graph(gate, arguments).ainvoke({"messages": "Ship."}, LangChain.config))
    return result["messages"][-2].text


def ask_in_openai_agents(gate, arguments):
    model = ScriptedModel(
        [[function_call("ask_person", arguments, call_id="c")], [assistant_message("Done.")]]
    )
    agent = agents.Agent("shipper", model=model, tools=[openai_agents.ask_person])
    asyncio.run(agents.Runner.run(openai_agents.SaysoGuard(gate).protect(agent), "Ship."))
    return model.calls[-1].input[-1]["output"]


def ask_in_pydantic_ai(gate, arguments):
    def answer(messages, info):
        last = messages[-1].parts[-1]
        is_told = isinstance(last, parts.ToolReturnPart)
        said = parts.TextPart(last.content) if is_told else parts.ToolCallPart("ask_person", arguments)
        return parts.ModelResponse([said])

    capability = sayso_pydantic_ai.SaysoCapability(gate)
    agent = pydantic_ai.Agent(
        FunctionModel(answer), tools=[sayso_pydantic_ai.ask_person], capabilities=[capability]
    )
    return asyncio.run(agent.run("Ship.")).output


@pytest.mark.parametrize(
    "ask", [ask_in_langchain, ask_in_async_langchain, ask_in_openai_agents, ask_in_pydantic_ai]
)
def test_a_model_asks_a_person_without_needing_approval(ask, inbox, background):
    asking = background(lambda: ask(inbox.gate(), ASKED))
    assert inbox.answer("Hull").items() >= ASKED.items()
    assert asking.result().endswith("They said: Hull")
    assert "text: " in ask(inbox.gate(), {"question": "Which?"})
    assert inbox.requests() == []


def test_a_graph_pauses_for_an_answer(inbox):
    graph = build_graph(inbox.gate(), ASKED, pause_after_seconds=0)
    [pause] = graph.invoke({"messages": "Ship."}, LangChain.config)["__interrupt__"]
    assert inbox.answer("Hull")["id"] == pause.value["request_id"]
    result = graph.invoke(Command(resume={pause.id: True}), LangChain.config)
    assert result["messages"][-2].text.endswith("They said: Hull")


def test_questions_go_both_ways_through_the_mcp_gateway(inbox, environment):
    with connect(over_stdio(environment, "--wait", "0", "--", *NOTES)) as caller:
        assert caller.ask("list_tools").tools[-1].name == "ask_person"
        for _ in range(2):
            is_error, text = read(caller.start("ask_person", **ASKED))
            assert (is_error, "Repeat exactly the same call" in text) == (True, True)
        inbox.answer("Hull")
        assert read(caller.start("ask_person", **ASKED))[1].endswith("They said: Hull")

        read(caller.start("delete_note", name="milk"))
        inbox.send_back("Why milk?")
        assert "Why milk?\nHere, give your answer" in read(caller.start("delete_note", name="milk"))[1]
        read(caller.start("delete_note", name="milk", sayso_reply="We ran out."))
        back = inbox.approve()
        assert (back["arguments"], back["exchanges"][0]["reply"]) == ({"name": "milk"}, "We ran out.")
        assert read(caller.start("delete_note", name="milk"))[0] is False
