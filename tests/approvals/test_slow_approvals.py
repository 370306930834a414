"""How long an approval lasts."""

import pytest

from compliance.verification.live import verify_live
from policy import ready_policies
from tests.support.cast import ok, refusal


@pytest.fixture(autouse=True)
def _log_stays_sound(db):
    yield
    assert verify_live().problem == ""


def test_saturdays_approval_is_there_for_a_paused_caller_on_monday(agent, reviewer, clock):
    request, late = agent.ask(), agent.ask()
    for each in (request, late):
        ok(reviewer.approve(each))
    agent.read(request)
    reviewer.read(request, "?wait=5")
    clock(days=2, hours=12)
    assert ok(agent.redeem(request))["proceed"]
    clock(days=1, hours=12)
    assert agent.read(late)["cause"] == "unused"


def test_a_waiting_caller_has_five_minutes(agent, reviewer, clock):
    request = ok(reviewer.approve(agent.ask()))
    deadline = agent.read(request, "?wait=5")["expires_at"]
    clock(minutes=4)
    assert agent.read(request, "?wait=5")["expires_at"] == deadline < request["expires_at"]
    clock(minutes=1)
    assert refusal(agent.redeem(request)) == (409, "not_approved")


def test_an_approval_that_needed_nobody_has_five_minutes(agent, clock):
    request = agent.ask({"command": "ls"})
    clock(minutes=5)
    assert agent.read(request)["cause"] == "unused"


def test_a_limit_in_the_policy_binds_either_caller(agent, reviewer, use_rule, clock):
    use_rule("redeem_within: 1h")
    paused, waiting = (ok(reviewer.approve(agent.ask())) for _ in range(2))
    assert agent.read(waiting, "?wait=5")["expires_at"] == paused["expires_at"]
    clock(hours=1)
    assert agent.read(paused)["cause"] == "unused"


def test_no_ready_policy_cuts_a_paused_caller_short():
    assert [each.name for each in ready_policies() if "redeem_within:" in each.text] == []
