from tests.approvals.checks import LOW, entry, nothing_stored, row, state, stored_state
from tests.support.cast import ok, refusal
from tests.support.database import history, payload_of

OUTCOME = {"status": "succeeded", "summary": "Listed 3 files.", "cost": "0.50"}


def test_the_outcome_becomes_the_object_that_was_sent(agent):
    request = agent.ask(LOW, attempt="attempt-1")
    answer = ok(agent.act(request, "outcome", **OUTCOME))
    assert (answer["outcome"], answer["status"], answer["proceed"]) == (OUTCOME, "redeemed", False)
    assert row(request).outcome == payload_of(entry(request, "outcome")) == OUTCOME


def test_the_same_outcome_may_be_sent_again_but_not_another(agent):
    request = agent.ask(LOW, attempt="attempt-1")
    ok(agent.act(request, "outcome", **OUTCOME))
    with nothing_stored():
        assert ok(agent.act(request, "outcome", **OUTCOME | {"cost": "0.5"}))["outcome"] == OUTCOME
        for change in ({"status": "failed"}, {"summary": "More."}, {"cost": "0.51"}, {"cost": None}):
            assert refusal(agent.act(request, "outcome", **OUTCOME | change)) == (409, "outcome_reported")


def test_only_a_redeemed_call_has_an_outcome(agent):
    for request in (agent.ask(), agent.ask(LOW)):
        with nothing_stored():
            assert refusal(agent.act(request, "outcome", status="succeeded")) == (409, "not_redeemed")


def test_an_agent_withdraws_what_is_open(agent, reviewer):
    for request in (agent.ask(), agent.ask(LOW)):
        cancelled = ok(agent.act(request, "cancel", reason="No longer needed."))
        assert state(cancelled) == stored_state(request) == ("cancelled", "agent")
        assert entry(request, "cancelled").actor == agent.model.actor
        assert payload_of(entry(request, "cancelled")) == {"reason": "No longer needed."}
        assert refusal(reviewer.approve(request)) == (409, "not_pending")
        assert refusal(agent.act(request, "cancel")) == (409, "not_open")
    assert agent.ask()["status"] == "pending"


def test_a_person_takes_back_an_unused_approval(agent, reviewer, colleague):
    request = ok(reviewer.approve(agent.ask()))
    cancelled = ok(colleague.act(request, "cancel", reason="Wrong file."))
    assert state(cancelled) == ("cancelled", "person")
    assert "Wrong file." in cancelled["message"]
    assert entry(request, "cancelled").actor == colleague.model.actor
    assert refusal(agent.redeem(request)) == (409, "not_approved")


def test_a_person_cannot_take_back_what_is_pending_or_used(agent, reviewer):
    for request in (agent.ask(), agent.ask(LOW, attempt="attempt-1")):
        with nothing_stored():
            assert refusal(reviewer.act(request, "cancel")) == (409, "not_open")


def test_an_auditor_takes_nothing_back(agent, auditor):
    assert refusal(auditor.act(agent.ask(LOW), "cancel")) == (403, "not_eligible")


def test_an_overdue_request_expires_instead_of_being_cancelled(agent, clock):
    request = agent.ask()
    clock(minutes=15)
    assert refusal(agent.post(f"/requests/{request['id']}/cancel")) == (409, "not_open")
    assert history(request) == ["submitted", "expired"]
