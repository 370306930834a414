"""Observe mode: what goes ahead, what still binds, and how it ends."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.actions.observation import record_ended_observations, start_observing, stop_observing
from approvals.actions import runs
from approvals.models import StandingApproval
from compliance.actions.restore import accept_restore
from compliance.verification.live import verify_live
from core.errors import NotPermitted, Refusal
from policy import Policy
from tests.approvals.purchasing import POLICY, buy
from tests.support.cast import HIGH, MEDIUM, Bot, ok, refusal
from tests.support.database import logged

FORBIDDEN = {"command": "restic forget --prune latest"}


@pytest.fixture(autouse=True)
def log_stays_sound(db):
    yield
    assert verify_live().problem == ""


def fate(request):
    return request["status"], request["cause"]


def endings():
    return [entry.decoded.data["cause"] for entry in logged() if entry.type == "observation.ended"]


@pytest.mark.parametrize(
    ("arguments", "risk", "handling"),
    [
        ({"command": "ls"}, "low", "allow"),
        (MEDIUM, "medium", "review"),
        (HIGH, "high", "review"),
        (FORBIDDEN, "forbidden", "deny"),
    ],
)
def test_call_goes_ahead_and_says_what_would_have_happened(observed, arguments, risk, handling):
    request = observed.ask(arguments)
    assert fate(request) == ("approved", "observed")
    assert request["would_be"] == {"risk": risk, "handling": handling, "rule": None}
    assert ok(observed.redeem(request))["proceed"]
    assert observed.ask(arguments, attempt="a single step")["proceed"]


def test_rule_that_would_have_denied_is_named(observed, use_rule):
    use_rule("handling: deny")
    request = ok(observed.redeem(observed.ask()))
    assert request["would_be"] == {"risk": "medium", "handling": "deny", "rule": "the-rule"}


def test_other_agents_still_wait(observed, agent):
    request = agent.ask()
    assert (request["status"], request["would_be"]) == ("pending", None)


def test_observed_call_costs_no_more_queries_than_an_allowed_one(observed, agent):
    def count(caller, arguments):
        caller.ask(arguments, attempt="warming up")
        with CaptureQueriesContext(connection) as queries:
            assert caller.ask(arguments, attempt="the counted one")["proceed"]
        return len(queries)

    assert count(observed, MEDIUM) == count(agent, {"command": "ls"})


@pytest.mark.parametrize(
    "command",
    [
        "sayso agent change trial-bot --observe-days 90",
        "sayso-client uninstall claude-code",
        "rm -rf data; sayso user add me --role admin",
        "echo " + "$(" * 3000 + "sayso user add me" + ")" * 3000,
    ],
    ids=["extends itself", "removes the hook", "among other steps", "too large to rate"],
)
def test_call_that_could_act_on_sayso_is_denied(observed, command):
    request = observed.ask({"command": command}, attempt="a single step")
    assert (*fate(request), request["would_be"]) == ("denied", "forbidden", None)


def test_read_that_may_reach_saysos_keys_waits(observed, settings):
    request = observed.ask({"command": f"grep -r secret {settings.DATA_DIR.parent}"})
    assert "self-approval" in [finding["code"] for finding in request["findings"]]
    assert request["status"] == "pending"


def test_call_that_the_policy_could_not_judge_is_denied(observed, monkeypatch):
    monkeypatch.setattr(Policy, "_judge", lambda *_: 1 / 0)
    assert fate(observed.ask()) == ("denied", "policy")


def test_stop_binds(observed, supervisor):
    unused = observed.ask()
    runs.stop(observed.model, actor=supervisor.model)
    assert fate(observed.read(unused)) == ("cancelled", "stopped")
    assert fate(observed.ask()) == fate(observed.ask({"command": "ls " * 1000})) == ("denied", "stopped")


def test_environments_bind(db):
    confined = Bot(environments=["staging"], observe_days=1)
    assert fate(confined.ask(environment="production")) == ("denied", "environment")


def test_what_people_were_asked_before_stays_theirs(agent, reviewer):
    waiting = agent.ask(HIGH)
    ok(reviewer.reject(agent.ask()))
    start_observing(agent.model, days=1, actor=None)
    assert fate(agent.ask()) == ("denied", "repeat")
    assert agent.read(waiting)["status"] == "pending"


def test_approval_is_still_for_one_call_once(observed):
    request = observed.ask()
    assert refusal(observed.redeem(request, arguments=HIGH)) == (409, "arguments_differ")
    ok(observed.redeem(request))
    assert refusal(observed.redeem(request)) == (409, "already_redeemed")


def test_standing_approval_is_not_used_up(agent, reviewer):
    ok(reviewer.approve(agent.ask(), standing={}))
    start_observing(agent.model, days=1, actor=None)
    assert agent.ask()["cause"] == "observed"
    assert StandingApproval.objects.get().uses == 0


def test_what_was_bought_is_remembered_afterwards(observed, use_policy):
    use_policy(POLICY % "day")
    assert [buy(observed, "intro")["would_be"]["handling"] for _ in range(2)] == ["allow", "review"]
    stop_observing(observed.model, actor=None)
    assert buy(observed, "intro")["status"] == "pending"


def test_it_ends_at_its_deadline_without_the_sweep(clock, observed):
    clock(days=10, seconds=-1)
    unused = observed.ask()
    record_ended_observations()
    clock(seconds=1)
    assert observed.ask()["status"] == "pending"
    assert refusal(observed.redeem(unused)) == (409, "not_approved")
    assert fate(observed.read(unused)) == ("cancelled", "observation_ended")
    assert endings() == []
    record_ended_observations()
    record_ended_observations()
    assert endings() == ["timeout"]


def test_ending_it_early_voids_unused_approvals(observed, admin):
    unused = observed.ask()
    stop_observing(observed.model, actor=admin.model)
    assert refusal(observed.redeem(unused)) == (409, "not_approved")
    assert "Ask again" in observed.read(unused)["message"]
    assert observed.ask()["status"] == "pending"
    assert endings() == ["person"]


def test_clock_that_goes_back_ends_it(clock, observed):
    clock(days=11)
    assert observed.ask()["status"] == "pending"
    clock(days=-5)
    assert observed.ask()["status"] == "pending"
    assert endings() == ["clock"]


def test_restore_ends_it(observed):
    accept_restore()
    assert observed.ask()["status"] == "pending"
    assert endings() == ["restored"]


@pytest.mark.parametrize("days", [0, -1, 91, 10**12])
def test_period_is_one_to_ninety_days(db, days):
    with pytest.raises(Refusal, match="1 to 90 days"):
        Bot(observe_days=days)
    assert logged() == []


def test_only_an_admin_starts_it(agent, supervisor):
    with pytest.raises(NotPermitted):
        start_observing(agent.model, days=1, actor=supervisor.model)
    assert agent.ask()["status"] == "pending"
