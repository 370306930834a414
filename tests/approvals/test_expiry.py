import pytest

from approvals.actions import expire
from approvals.tasks import sweep_deadlines
from tests.approvals.checks import LOW, OTHER, entry, nothing_stored, state, stored_state
from tests.support.cast import Bot, ok, refusal
from tests.support.database import history

NOTICES = {
    "the agent's read": lambda request, agent, person: agent.read(request),
    "a person's read": lambda request, agent, person: person.read(request),
    "an approval": lambda request, agent, person: person.approve(request),
    "an edit": lambda request, agent, person: person.edit(request, OTHER),
    "a redeem": lambda request, agent, person: agent.redeem(request),
    "a stop": lambda request, agent, person: person.post("/agents/deploy-bot/stop"),
    "the sweep": lambda request, agent, person: sweep_deadlines(),
}


@pytest.mark.parametrize("first", NOTICES)
def test_there_is_one_expiry_entry_whoever_notices_and_it_names_nobody(agent, supervisor, clock, first):
    request = agent.ask()
    clock(minutes=15)
    NOTICES[first](request, agent, supervisor)
    assert stored_state(request) == ("expired", "timeout")
    for notice in NOTICES.values():
        notice(request, agent, supervisor)
    assert entry(request, "expired").actor == "system"
    assert set(history(request)) == {"submitted", "expired", "redeem_refused"}
    assert "Nobody decided" in agent.read(request)["message"]


def test_the_deadline_is_the_first_moment_too_late(agent, reviewer, clock):
    early, late = agent.ask(), agent.ask()
    clock(minutes=15, microseconds=-1)
    assert ok(reviewer.approve(early))["status"] == "approved"
    clock(microseconds=2)
    assert refusal(reviewer.approve(late)) == (409, "not_pending")


def test_an_unused_approval_expires(agent, reviewer, clock):
    requests = ok(reviewer.approve(agent.ask(), reason="Fine by me.")), agent.ask(LOW)
    agent.read(requests[0], "?wait=1")
    clock(minutes=5)
    for request in requests:
        assert refusal(agent.redeem(request)) == (409, "not_approved")
        assert stored_state(request) == ("expired", "unused")
        assert "Fine by me." not in agent.read(request)["message"]


def test_what_is_settled_does_not_expire(agent, reviewer, clock):
    redeemed, rejected = agent.ask(LOW, attempt="attempt-1"), ok(reviewer.reject(agent.ask()))
    clock(days=1)
    with nothing_stored():
        sweep_deadlines()
        assert [agent.read(each)["status"] for each in (redeemed, rejected)] == ["redeemed", "rejected"]


def test_lists_derive_an_expiry_without_recording_it(agent, clock):
    agent.ask(), agent.ask(LOW)
    clock(minutes=15)
    with nothing_stored():
        for status in ("pending", "approved"):
            assert ok(agent.get(f"/requests?status={status}"))["results"] == []
        expired = ok(agent.get("/requests?status=expired"))["results"]
    assert sorted(map(state, expired)) == [("expired", "timeout"), ("expired", "unused")]


def test_the_sweep_takes_every_agent_in_batches(agent, clock, monkeypatch):
    monkeypatch.setattr(expire, "BATCH_SIZE", 2)
    overdue = [bot.ask(timeout_seconds=1) for bot in (agent, Bot()) for _ in range(4)]
    waiting = agent.ask()
    clock(seconds=1)
    assert (expire.sweep(), expire.sweep()) == (8, 0)
    assert {stored_state(request) for request in overdue} == {("expired", "timeout")}
    assert history(waiting) == ["submitted"]


def test_silence_starts_no_cooldown(agent, clock):
    request = agent.ask(timeout_seconds=1)
    clock(seconds=1)
    assert (agent.read(request)["status"], agent.ask()["status"]) == ("expired", "pending")
