import pytest

from accounts.models import Agent
from tests.approvals.checks import (
    FORBIDDEN,
    LOW,
    OTHER,
    entry,
    nothing_stored,
    problem,
    state,
    stored_state,
)
from tests.support.cast import MEDIUM, ok, refusal
from tests.support.database import history, logged, payload_of


@pytest.fixture
def approved(agent, reviewer):
    return ok(reviewer.approve(agent.ask(run="r1")))


def refused(request):
    return [each.decoded.data["code"] for each in logged(request, "request.redeem_refused")]


def test_an_approval_is_used_once(agent, approved):
    redeemed = ok(agent.redeem(approved))
    assert (redeemed["proceed"], redeemed["arguments"]) == (True, MEDIUM)
    assert state(redeemed) == stored_state(approved) == ("redeemed", "person")
    assert payload_of(entry(approved, "redeemed")) == {"tool": "Bash", "arguments": MEDIUM}
    assert refusal(agent.redeem(approved)) == (409, "already_redeemed")
    assert history(approved) == ["submitted", "decided", "approved", "redeemed", "redeem_refused"]


def test_nothing_but_an_approval_can_be_redeemed(agent, reviewer, clock):
    expired = agent.ask(timeout_seconds=1)
    clock(seconds=1)
    cancelled = ok(agent.act(agent.ask(), "cancel"))
    pending, denied = agent.ask(), agent.ask(FORBIDDEN)
    rejected = ok(reviewer.reject(agent.ask(OTHER), reason="Still needed."))
    for request in (expired, cancelled, pending, denied, rejected):
        response = agent.redeem(request)
        assert refusal(response) == (409, "not_approved")
        assert problem(response)["request"]["proceed"] is False
        assert refused(request) == ["not_approved"]
    assert "Still needed." in problem(response)["detail"]
    assert stored_state(expired) == ("expired", "timeout")


def test_another_call_is_refused_and_the_approval_stays_usable(agent, reviewer):
    request = ok(reviewer.approve(agent.ask({"amount": 10, "urgent": 1}, tool="adjust")))
    others = [
        {"arguments": {"amount": 11, "urgent": 1}},
        {"arguments": {"amount": "10", "urgent": 1}},
        {"arguments": {"amount": 10, "urgent": True}},
        {"arguments": {"amount": 10, "urgent": 1, "more": None}},
        {"arguments": {}, "facts": {"new": 1}},
        {"tool": "Adjust"},
    ]
    for change in others:
        assert refusal(agent.redeem(request, **change)) == (409, "arguments_differ")
    assert refused(request) == ["arguments_differ"] * len(others)
    assert payload_of(logged(request, "request.redeem_refused")[0])["arguments"]["amount"] == 11
    assert ok(agent.redeem(request, arguments={"urgent": 1.0, "amount": 10}))["proceed"] is True


def test_the_policy_is_asked_about_the_stored_spelling_of_a_number(agent, use_policy):
    rule = "{name: odd, match: {tool: get_row}, when: 'arguments.n % 2 == 1', handling: deny}"
    use_policy(f"version: 1\nrules: [{rule}]")
    request = agent.ask({"n": 10}, tool="get_row")
    assert ok(agent.redeem(request, arguments={"n": 10.0}))["proceed"] is True


@pytest.mark.parametrize("facts", [{"version": 8}, {"version": 7, "more": 1}, {}])
def test_changed_facts_cancel_the_request(agent, reviewer, facts):
    request = ok(reviewer.approve(agent.ask(facts={"version": 7})))
    response = agent.redeem(request, facts=facts)
    assert refusal(response) == (409, "facts_changed")
    assert "new key" in problem(response)["detail"]
    assert stored_state(request) == ("cancelled", "facts_changed")
    assert refusal(agent.redeem(request)) == (409, "not_approved")
    assert history(request)[3:] == ["cancelled", "redeem_refused", "redeem_refused"]
    assert agent.ask(facts=facts)["status"] == "pending"


def test_omitted_facts_mean_none(agent):
    plain, measured = agent.ask(LOW), agent.ask(LOW, facts={"cwd": "/srv"})
    body = {"tool": "Bash", "arguments": LOW, "attempt": "attempt-1"}
    assert ok(agent.act(plain, "redeem", **body))["proceed"] is True
    assert refusal(agent.act(measured, "redeem", **body)) == (409, "facts_changed")


def test_a_call_that_the_active_policy_denies_is_cancelled(agent, approved, use_rule):
    use_rule("handling: deny")
    assert refusal(agent.redeem(approved)) == (409, "not_approved")
    assert stored_state(approved) == ("cancelled", "policy")


def test_an_environment_taken_away_voids_the_approval(agent, approved):
    Agent.objects.update(environments=["staging"])
    assert refusal(agent.redeem(approved)) == (409, "not_approved")
    assert stored_state(approved) == ("cancelled", "policy")


def test_the_winning_attempt_repeats_its_answer_for_a_minute(agent, clock, approved):
    clock(minutes=4, seconds=30)
    first = ok(agent.redeem(approved, attempt="attempt-1"))
    clock(seconds=59.9)
    with nothing_stored():
        assert ok(agent.redeem(approved, attempt="attempt-1")) == first
    clock(seconds=0.1)
    assert refusal(agent.redeem(approved, attempt="attempt-1")) == (409, "already_redeemed")


@pytest.mark.parametrize("change", [{"arguments": OTHER}, {"tool": "shell"}, {"facts": {"cwd": "/"}}])
def test_the_winning_attempt_cannot_carry_another_call(agent, approved, change):
    ok(agent.redeem(approved, attempt="attempt-1"))
    assert refusal(agent.redeem(approved, attempt="attempt-1", **change)) == (409, "already_redeemed")
    assert stored_state(approved) == ("redeemed", "person")


def test_an_outcome_ends_the_replay(agent, approved):
    ok(agent.redeem(approved, attempt="attempt-1"))
    ok(agent.act(approved, "outcome", status="failed"))
    assert refusal(agent.redeem(approved, attempt="attempt-1")) == (409, "already_redeemed")


@pytest.mark.parametrize("scope", ["", "/agents/deploy-bot", "/agents/deploy-bot/runs/r1"])
def test_a_stop_ends_the_replay_for_good(agent, approved, supervisor, scope):
    ok(agent.redeem(approved, attempt="attempt-1"))
    for action in ("stop", "resume"):
        ok(supervisor.post(f"{scope}/{action}"))
        assert refusal(agent.redeem(approved, attempt="attempt-1")) == (409, "already_redeemed")


def test_an_attempt_is_never_stored(agent, approved):
    ok(agent.redeem(approved, attempt="a-secret-attempt"))
    agent.redeem(approved, attempt="a-secret-loser")
    assert not any("a-secret" in each.header + str(payload_of(each)) for each in logged(approved))


def test_parallel_calls_each_get_their_own_answer(agent, reviewer):
    first, twin, third = agent.ask(), agent.ask(), agent.ask(OTHER)
    ok(reviewer.approve(third))
    ok(reviewer.reject(twin))
    assert agent.read(first)["status"] == "pending"
    ok(reviewer.approve(first))
    assert [agent.redeem(each).status_code for each in (first, twin, third)] == [200, 409, 200]
