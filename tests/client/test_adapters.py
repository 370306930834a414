"""What every adapter promises, in its real framework."""

import asyncio
from contextlib import suppress
from datetime import timedelta
from typing import Annotated
from uuid import uuid4

import pytest
from pydantic import AfterValidator, BaseModel, Field, SecretStr
from sayso_client import Gate, Stopped
from sayso_client.testing import FakeGate

from tests.client.support.frameworks import RUN, AsyncLangChain, LangChain, OpenAIAgents, PydanticAI

pytestmark = pytest.mark.parametrize("framework", [LangChain, AsyncLangChain, OpenAIAgents, PydanticAI])


def test_an_approved_call_runs_and_is_reported(framework, inbox, background):
    agent = framework(inbox.gate(), [10])
    running = background(agent.run)
    request = inbox.pending()
    assert (request["tool"], request["arguments"], request["run"]) == ("pay", {"amount": 10}, RUN)
    assert agent.paid == []
    inbox.approve(request)
    running.result()
    assert agent.paid == [10]
    assert agent.views[-1].results == {"call-0": "paid 10"}
    assert inbox.outcomes() == ["succeeded"]


def test_a_rejection_reaches_the_model_as_an_error(framework, inbox, background):
    agent = framework(inbox.gate(), [10])
    running = background(agent.run)
    inbox.reject("That invoice was paid in May.")
    running.result()
    assert agent.paid == []
    assert agent.views[-1].errors == {"call-0"}
    assert "That invoice was paid in May." in agent.views[-1].results["call-0"]


def test_an_edit_runs_and_the_model_is_told(framework, inbox, background):
    agent = framework(inbox.gate(), [10])
    running = background(agent.run)
    inbox.edit({"amount": 9007199254740993})
    running.result()
    view = agent.views[-1]
    assert agent.paid == [9007199254740993]
    assert "changed from 10 to 9007199254740993" in view.results["call-0"] + view.said[-1]


def test_an_edit_that_the_tool_cannot_take_fails(framework, inbox, background):
    agent = framework(inbox.gate(), [10])
    running = background(agent.run)
    inbox.edit({"amount": "a lot"})
    running.result()
    assert agent.paid == []
    assert inbox.outcomes() == ["failed"]


def test_silence_means_no(framework, inbox):
    agent = framework(inbox.gate(), [10], timeout_seconds=1)
    agent.run()
    assert agent.paid == []
    assert agent.views[-1].errors == {"call-0"}
    assert inbox.statuses() == ["expired"]


def test_nothing_runs_while_sayso_is_down(framework, dead_url):
    agent = framework(Gate(dead_url, "key", retry_seconds=0), [10])
    agent.run()
    assert agent.paid == []
    assert agent.views[-1].errors == {"call-0"}
    assert "sayso serve" in agent.views[-1].results["call-0"]


def test_parallel_calls_get_their_own_answers(framework, inbox, background):
    agent = framework(inbox.gate(), [10, 10, 30])
    running = background(agent.run)
    twin, other_twin, third = sorted(inbox.all_pending(3), key=lambda request: request["arguments"]["amount"])
    inbox.edit({"amount": 31}, third)
    inbox.approve(other_twin)
    inbox.reject("Once is enough.", twin)
    running.result()
    view = agent.views[-1]
    assert sorted(agent.paid) == [10, 31]
    assert view.results["call-2"].endswith("paid 31")
    assert view.errors in ({"call-0"}, {"call-1"})


def test_a_saved_state_resumed_twice_runs_the_tool_once(framework, inbox, background):
    agent = framework(inbox.gate(), [10])
    resume = agent.save()
    running = background(resume)
    inbox.approve()
    running.result()
    resume()
    assert agent.paid == [10]
    assert "not run again" in agent.views[-1].results["call-0"]
    assert inbox.statuses() == ["redeemed"]


def test_an_instruction_reaches_the_model_once_and_stays(framework, inbox, background):
    agent = framework(inbox.gate(), [10], [10])
    running = background(agent.run)
    first = inbox.pending()
    inbox.steer(RUN, "Use the March invoice.")
    inbox.approve(first)
    inbox.approve()
    running.result()
    assert agent.paid == [10, 10]
    assert [sum("Use the March invoice." in text for text in view.said) for view in agent.views] == [0, 1, 1]
    assert inbox.gate().check(RUN) == []


def test_a_stop_ends_the_loop(framework, inbox, background):
    agent = framework(inbox.gate(), [10], [20])
    running = background(agent.run)
    inbox.pending()
    inbox.stop(RUN)
    with pytest.raises(Stopped):
        running.result()
    assert agent.paid == []
    assert len(agent.views) == 1


def test_a_tool_that_raises_is_reported_as_failed(framework, inbox, background):
    running = background(framework(inbox.gate(), [-1]).run)
    inbox.approve()
    with suppress(ValueError):  # Frameworks differ on whether this ends the run.
        running.result()
    assert inbox.outcomes() == ["failed"]
    assert "the amount is negative" in inbox.requests()[0]["outcome"]["summary"]


def test_the_model_sees_the_comment_of_an_approval(framework, inbox, background):
    agent = framework(inbox.gate(), [10])
    running = background(agent.run)
    inbox.approve(reason="Pay no more this month.")
    running.result()
    view = agent.views[-1]
    assert view.results["call-0"].endswith("paid 10")
    assert "Pay no more this month." in view.results["call-0"] + view.said[-1]


def test_a_cancelled_stream_withdraws_its_request(framework, inbox):
    async def cancel():
        streaming = asyncio.create_task(agent.stream())
        await asyncio.to_thread(inbox.pending)
        streaming.cancel()
        await asyncio.wait([streaming])

    agent = framework(inbox.gate(), [10])
    asyncio.run(cancel())
    assert (inbox.statuses(), agent.paid) == (["cancelled"], [])


def test_the_reviewer_sees_defaults_and_conversions_and_not_what_the_tool_ignores(framework):
    def pay(amount: int, dry_run: bool = False) -> str:
        """Pays."""
        return str(agent.paid.append({"amount": amount, "dry_run": dry_run}))

    gate = FakeGate()
    gate.approve()
    agent = framework(gate, [{"amount": "10"}], [{"amount": 20, "dryRun": True}])
    agent.pay = pay
    agent.run()
    assert agent.paid[0] == {"amount": 10, "dry_run": False}
    assert [request.arguments for request in gate.requests] == agent.paid


class Terms(BaseModel):
    dry_run: bool = Field(False, validation_alias="dryRun")
    account: str = Field("live-9", exclude=True)
    within: timedelta = timedelta(days=1)
    pin: SecretStr = Field(default_factory=lambda: SecretStr("1234"))


def test_aliased_and_excluded_fields_are_shown_and_edited_as_the_tool_gets_them(framework):
    def pay(amount: int, terms: Terms) -> str:
        """Pays."""
        return str(agent.paid.append(dict(terms)))

    gate = FakeGate()
    shown = {"dry_run": False, "account": "live-9", "within": "P1D", "pin": "**********"}
    gate.edit("pay", {"amount": 1, "terms": shown | {"dry_run": True, "within": "P2D"}})
    agent = framework(gate, [{"amount": 1, "terms": {"dry_run": True}}])
    agent.pay = pay
    agent.run()
    assert gate.requests[0].raw["sent"]["arguments"] == {"amount": 1, "terms": shown}
    assert agent.paid == [shown | {"dry_run": True, "within": timedelta(days=2), "pin": SecretStr("1234")}]


@pytest.mark.parametrize(("edit", "paid"), [(None, [1000]), ({"amount": 5}, []), ({"amonut": 5}, [])])
def test_a_validator_cannot_change_a_value_after_its_approval(framework, edit, paid):
    class Cents(BaseModel):
        amount: Annotated[int, AfterValidator(lambda amount: amount * 100)] = 7

    def pay(reference: str, total: Cents) -> str:
        """Pays."""
        return str(agent.paid.append(total.amount))

    gate = FakeGate()
    gate.edit("pay", {"reference": "a", "total": edit}) if edit else gate.approve()
    agent = framework(gate, [{"reference": "a", "total": {"amount": 10}}])
    agent.pay = pay
    agent.run()
    assert gate.requests[0].raw["sent"]["arguments"]["total"] == {"amount": 1000}
    assert agent.paid == paid


def test_a_generated_default_runs_as_shown_and_once(framework):
    class Transfer(BaseModel):
        reference: str = Field(default_factory=lambda: uuid4().hex)

    def pay(amount: int, transfer: Transfer) -> str:
        """Pays."""
        return str(agent.paid.append(transfer.reference))

    gate = FakeGate()
    gate.approve()
    agent = framework(gate, [{"amount": 1, "transfer": {}}])
    agent.pay = pay
    resume = agent.save()
    resume()
    resume()
    assert agent.paid == [request.arguments["transfer"]["reference"] for request in gate.requests]
    assert len(agent.paid) == 1


def test_the_reviewer_sees_the_request_and_only_the_words_that_came_with_the_call(
    framework, inbox, background
):
    running = background(framework(inbox.gate(context={"ticket": 7}), [10], [20]).run)
    first = inbox.pending()
    inbox.steer(RUN, "Mind the budget.")
    inbox.approve(first, reason="Only this once.")
    second = inbox.pending()
    inbox.approve(second)
    running.result()
    assert first["context"] == {"user_asked": "Pay.", "model_said": "I will pay the invoice.", "ticket": 7}
    assert second["context"] == {"user_asked": "Pay.", "ticket": 7}


def test_the_conversation_can_be_kept_back(framework, inbox, background):
    running = background(framework(inbox.gate(), [10], send_conversation=False).run)
    assert not inbox.reject()["context"]
    running.result()
