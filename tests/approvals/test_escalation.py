import pytest

from approvals.tasks import sweep_deadlines
from tests.approvals.checks import detail, entry, lifetime, nothing_stored, row, state
from tests.support.cast import HIGH, Bot, Person, ok, refusal
from tests.support.database import history, payload_of


@pytest.fixture
def on_call(db):
    return Person("on-call", "supervisor", teams=["on-call"])


def test_after_an_escalation_by_hand_a_supervisor_must_approve(agent, reviewer, supervisor):
    request = agent.ask()
    escalated = ok(reviewer.act(request, "escalate", reason="Above my pay grade."))
    assert (escalated["escalated"], escalated["expires_at"]) == (True, request["expires_at"])
    assert entry(request, "escalated").actor == reviewer.model.actor
    assert payload_of(entry(request, "escalated"))["reason"] == "Above my pay grade."
    with nothing_stored():
        assert ok(reviewer.act(request, "escalate")) == escalated
        assert refusal(reviewer.approve(request)) == (403, "not_eligible")
    assert ok(supervisor.approve(request))["status"] == "approved"


def test_a_reviewer_fills_any_place_but_the_last(agent, reviewer, colleague, supervisor, use_rule):
    use_rule("approvals: 2")
    first, second = (ok(reviewer.act(agent.ask(), "escalate")) for _ in range(2))
    ok(reviewer.approve(first))
    assert refusal(colleague.approve(first)) == (403, "not_eligible")
    assert ok(supervisor.approve(first))["status"] == "approved"
    ok(supervisor.approve(second))
    assert ok(colleague.approve(second))["status"] == "approved"


def test_escalating_needs_a_supervisor_who_could_approve(reviewer, on_call, use_rule):
    use_rule("independent: true")
    request = Bot(team="ops", owner=Person("owner", "supervisor", teams=["ops"])).ask()
    with nothing_stored():
        assert refusal(reviewer.act(request, "escalate")) == (409, "no_supervisor")
    assert ok(reviewer.approve(request))["status"] == "approved"


def test_a_reviewer_may_escalate_what_they_cannot_approve_and_an_auditor_nothing(
    agent, reviewer, supervisor, auditor
):
    request = agent.ask(HIGH)
    assert refusal(auditor.act(request, "escalate")) == (403, "not_eligible")
    assert ok(reviewer.act(request, "escalate"))["escalated"] is True


@pytest.mark.parametrize("by_hand", [True, False])
def test_escalation_lets_in_the_supervisors_of_escalate_to_and_lifts_nothing_else(
    agent, reviewer, on_call, use_rule, clock, by_hand
):
    use_rule("escalate_to: on-call, escalate_after: 1m, confirm: true")
    request = agent.ask()
    assert refusal(on_call.approve(request, confirm="CONFIRM")) == (403, "not_eligible")
    ok(reviewer.act(request, "escalate")) if by_hand else clock(minutes=1)
    assert refusal(Person("junior", "reviewer", teams=["on-call"]).approve(request))[0] == 404
    assert refusal(Person("other", "supervisor").approve(request, confirm="CONFIRM"))[0] == 403
    assert refusal(on_call.approve(request)) == (400, "confirmation_required")
    assert ok(on_call.approve(request, confirm="CONFIRM"))["status"] == "approved"
    assert history(request) == ["submitted", "escalated", "decided", "approved"]


def test_the_timer_escalates_once_and_a_reviewer_may_still_approve(agent, reviewer, clock):
    request = agent.ask()
    clock(minutes=9, seconds=59)
    assert agent.read(request)["escalated"] is False
    clock(seconds=1)
    with nothing_stored():
        assert ok(reviewer.get("/requests"))["results"][0]["escalated"] is True
    sweep_deadlines()
    sweep_deadlines()
    assert agent.read(request)["escalated"] is True
    assert entry(request, "escalated").actor == "system"
    assert ok(reviewer.approve(request))["status"] == "approved"


def test_an_escalation_by_hand_adds_to_one_by_timer(agent, reviewer, supervisor, clock):
    request = agent.ask()
    clock(minutes=10)
    ok(reviewer.act(request, "escalate"))
    assert history(request) == ["submitted", "escalated", "escalated"]
    assert refusal(reviewer.approve(request)) == (403, "not_eligible")


def test_an_escalated_request_still_expires(agent, reviewer, supervisor, clock):
    request = ok(reviewer.act(agent.ask(), "escalate"))
    clock(minutes=15)
    assert state(agent.read(request)) == ("expired", "timeout")


def test_extending_restarts_the_timeout_once(agent, reviewer, colleague, clock):
    request = agent.ask(timeout_seconds=100)
    clock(seconds=90)
    extended = ok(reviewer.post(f"/requests/{request['id']}/extend"))
    assert lifetime(extended) == 190
    assert entry(request, "extended").decoded.data["deadline"] == extended["expires_at"]
    with nothing_stored():
        assert refusal(colleague.act(request, "extend")) == (409, "already_extended")
    clock(seconds=99)
    assert ok(reviewer.approve(request))["status"] == "approved"


def test_only_someone_who_may_approve_extends_and_only_in_time(agent, reviewer, supervisor, auditor, clock):
    request = agent.ask(HIGH)
    for person in (reviewer, auditor):
        response = person.act(request, "extend")
        assert (refusal(response), "role" in detail(response)) == ((403, "not_eligible"), True)
    clock(minutes=30)
    assert refusal(supervisor.act(request, "extend")) == (409, "not_pending")
    assert row(request).status == "expired"
