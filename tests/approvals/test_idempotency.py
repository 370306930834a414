import pytest

from approvals.models import ApprovalRequest
from tests.approvals.checks import LOW, OTHER, nothing_stored, state
from tests.support.cast import MEDIUM, Bot, ok, refusal
from tests.support.database import history


def test_a_repeat_answers_200_with_the_request_as_it_now_stands(agent, reviewer):
    first = agent.submit(key="k")
    with nothing_stored():
        again = agent.submit(key="k", reason="Said differently.")
    assert (first.status_code, again.status_code, ok(again)) == (201, 200, ok(first))
    ok(reviewer.approve(ok(first)))
    latest = agent.ask(key="k", attempt="attempt-1")
    assert (latest["id"], latest["status"], latest["proceed"]) == (ok(first)["id"], "approved", False)


def test_keys_belong_to_one_agent(agent):
    assert Bot().submit(OTHER, key="k").status_code == agent.submit(key="k").status_code == 201


def test_without_a_key_each_call_is_its_own_request(agent):
    assert agent.ask()["id"] != agent.ask()["id"]


@pytest.mark.parametrize("change", [{"tool": "shell"}, {"environment": "qa"}, {"arguments": OTHER}])
def test_the_same_key_for_another_call_is_a_conflict(agent, change):
    agent.ask(key="k")
    with nothing_stored():
        assert refusal(agent.submit(key="k", **change)) == (409, "idempotency_conflict")


def test_the_call_is_compared_as_json(agent):
    request = agent.ask({"a": 1, "b": [2]}, tool="pay", key="k")
    assert agent.ask({"b": [2.0], "a": 1}, tool="pay", key="k", environment="default") == request
    assert refusal(agent.submit({"a": True, "b": [2]}, tool="pay", key="k"))[1] == "idempotency_conflict"


def test_after_an_edit_the_key_still_names_the_original_arguments(agent, reviewer):
    ok(reviewer.edit(agent.ask(key="k"), OTHER))
    again = agent.ask(MEDIUM, key="k")
    assert (again["arguments"], again["status"]) == (OTHER, "approved")
    assert refusal(agent.submit(OTHER, key="k")) == (409, "idempotency_conflict")


def test_a_repeat_comes_before_cooldowns_limits_and_stops(agent, reviewer, supervisor, settings):
    rejected, waiting = agent.ask(key="a"), agent.ask(OTHER, key="b")
    ok(reviewer.reject(rejected))
    settings.MAX_PENDING_PER_AGENT = 1
    assert state(agent.ask(key="a")) == ("rejected", "person")
    assert agent.ask(OTHER, key="b") == waiting
    ok(supervisor.post("/agents/deploy-bot/stop"))
    assert state(agent.ask(OTHER, key="b")) == ("cancelled", "stopped")
    assert ApprovalRequest.objects.count() == 2


def test_a_repeat_proceeds_only_as_a_replay_of_the_winning_attempt(agent, clock):
    def proceeds(**fields):
        return agent.ask(LOW, key="k", **fields)["proceed"]

    request = agent.ask(LOW, key="k", attempt="attempt-1")
    assert proceeds(attempt="attempt-1")
    assert not proceeds()
    assert not proceeds(attempt="attempt-2")
    assert not proceeds(attempt="attempt-1", facts={"cwd": "/"})
    clock(seconds=60)
    assert not proceeds(attempt="attempt-1")
    assert history(request).count("redeemed") == 1


def test_a_repeat_records_an_expiry_before_reporting_it(agent, clock):
    request = agent.ask(key="k")
    clock(minutes=15)
    assert state(agent.ask(key="k")) == ("expired", "timeout")
    assert history(request) == ["submitted", "expired"]
