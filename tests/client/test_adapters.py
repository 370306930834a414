"""What every adapter promises, in its real framework."""

from contextlib import suppress

import pytest
from sayso_client import Gate, Stopped

from tests.client.support.frameworks import RUN, AsyncLangChain, LangChain, OpenAIAgents, PydanticAI

pytestmark = pytest.mark.parametrize("framework", [LangChain, AsyncLangChain, OpenAIAgents, PydanticAI])


def test_an_approved_call_runs_and_is_reported(framework, desk, background):
    agent = framework(desk.gate(), [10])
    running = background(agent.run)
    request = desk.pending()
    assert (request["tool"], request["arguments"], request["run"]) == ("pay", {"amount": 10}, RUN)
    assert agent.paid == []
    desk.approve(request)
    running.result()
    assert agent.paid == [10]
    assert agent.views[-1].results == {"call-0": "paid 10"}
    assert desk.outcomes() == ["succeeded"]


def test_a_rejection_reaches_the_model_as_an_error(framework, desk, background):
    agent = framework(desk.gate(), [10])
    running = background(agent.run)
    desk.reject("That invoice was paid in May.")
    running.result()
    assert agent.paid == []
    assert agent.views[-1].errors == {"call-0"}
    assert "That invoice was paid in May." in agent.views[-1].results["call-0"]


def test_an_edit_runs_and_the_model_is_told(framework, desk, background):
    agent = framework(desk.gate(), [10])
    running = background(agent.run)
    desk.edit({"amount": 9007199254740993})
    running.result()
    view = agent.views[-1]
    assert agent.paid == [9007199254740993]
    assert "changed from 10 to 9007199254740993" in view.results["call-0"] + view.said[-1]


def test_an_edit_that_the_tool_cannot_take_fails(framework, desk, background):
    agent = framework(desk.gate(), [10])
    running = background(agent.run)
    desk.edit({"amount": "a lot"})
    running.result()
    assert agent.paid == []
    assert desk.outcomes() == ["failed"]


def test_silence_means_no(framework, desk):
    agent = framework(desk.gate(), [10], timeout_seconds=1)
    agent.run()
    assert agent.paid == []
    assert agent.views[-1].errors == {"call-0"}
    assert desk.statuses() == ["expired"]


def test_nothing_runs_while_sayso_is_down(framework, dead_url):
    agent = framework(Gate(dead_url, "key", retry_seconds=0), [10])
    agent.run()
    assert agent.paid == []
    assert agent.views[-1].errors == {"call-0"}
    assert "sayso serve" in agent.views[-1].results["call-0"]


def test_parallel_calls_get_their_own_answers(framework, desk, background):
    agent = framework(desk.gate(), [10, 10, 30])
    running = background(agent.run)
    twin, other_twin, third = sorted(desk.all_pending(3), key=lambda request: request["arguments"]["amount"])
    desk.edit({"amount": 31}, third)
    desk.approve(other_twin)
    desk.reject("Once is enough.", twin)
    running.result()
    view = agent.views[-1]
    assert sorted(agent.paid) == [10, 31]
    assert view.results["call-2"].endswith("paid 31")
    assert view.errors in ({"call-0"}, {"call-1"})


def test_a_saved_state_resumed_twice_runs_the_tool_once(framework, desk, background):
    agent = framework(desk.gate(), [10])
    resume = agent.save()
    running = background(resume)
    desk.approve()
    running.result()
    resume()
    assert agent.paid == [10]
    assert "not run again" in agent.views[-1].results["call-0"]
    assert desk.statuses() == ["redeemed"]


def test_an_instruction_reaches_the_model_once_and_stays(framework, desk, background):
    agent = framework(desk.gate(), [10], [10])
    running = background(agent.run)
    first = desk.pending()
    desk.steer(RUN, "Use the March invoice.")
    desk.approve(first)
    desk.approve()
    running.result()
    assert agent.paid == [10, 10]
    assert [sum("Use the March invoice." in text for text in view.said) for view in agent.views] == [0, 1, 1]
    assert desk.gate().check(RUN) == []


def test_a_stop_ends_the_loop(framework, desk, background):
    agent = framework(desk.gate(), [10], [20])
    running = background(agent.run)
    desk.pending()
    desk.stop(RUN)
    with pytest.raises(Stopped):
        running.result()
    assert agent.paid == []
    assert len(agent.views) == 1


def test_a_tool_that_raises_is_reported_as_failed(framework, desk, background):
    running = background(framework(desk.gate(), [-1]).run)
    desk.approve()
    with suppress(ValueError):  # Frameworks differ on whether this ends the run.
        running.result()
    assert desk.outcomes() == ["failed"]
    assert "the amount is negative" in desk.requests()[0]["outcome"]["summary"]
