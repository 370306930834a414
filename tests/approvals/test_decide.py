import pytest

from accounts.actions.people import change_person
from tests.approvals.checks import (
    NO_SUCH,
    OTHER,
    detail,
    entry,
    lifetime,
    nothing_stored,
    row,
    state,
    stored_state,
)
from tests.support.cast import HIGH, Bot, Caller, Person, ok, refusal
from tests.support.database import history, payload_of


def test_an_approval_starts_the_time_to_redeem(agent, reviewer, clock):
    request = agent.ask()
    clock(minutes=2)
    approved = ok(reviewer.approve(request, reason="Go on."))
    assert state(approved) == stored_state(request) == ("approved", "person")
    assert (approved["approvals"], approved["proceed"]) == ({"have": 1, "need": 1}, False)
    assert "Go on." in approved["message"]
    assert lifetime(approved) == (2 + 4 * 24 * 60) * 60
    assert history(request) == ["submitted", "decided", "approved"]
    decided = entry(request, "decided")
    assert decided.actor == reviewer.model.actor
    who = {"decision": "approve", "revision": 1, "channel": "token", "roles": ["reviewer"], "teams": ["ops"]}
    assert decided.decoded.data.items() >= who.items()
    assert payload_of(decided) == {"name": "reviewer", "reason": "Go on."}
    assert row(request).decisions.get().person == reviewer.model


def test_a_rejection_tells_the_model_why_and_not_to_retry(agent, reviewer):
    request = agent.ask()
    rejected = ok(reviewer.reject(request, reason="We need that file."))
    assert state(rejected) == stored_state(request) == ("rejected", "person")
    assert "We need that file." in rejected["message"]
    assert "Do not try it again" in rejected["message"]
    assert history(request) == ["submitted", "decided", "rejected"]


def test_high_risk_needs_a_supervisor_who_types_the_word(agent, reviewer, supervisor):
    request = agent.ask(HIGH)
    with nothing_stored():
        response = reviewer.approve(request, confirm="CONFIRM")
        assert (refusal(response), "supervisor" in detail(response)) == ((403, "not_eligible"), True)
        for word in (None, "", "confirm", "CONFIRM ", "yes"):
            assert refusal(supervisor.approve(request, confirm=word)) == (400, "confirmation_required")
    assert ok(supervisor.approve(request, confirm="CONFIRM"))["status"] == "approved"
    assert entry(request, "decided").decoded.data["confirmed"] is True


def test_any_reviewer_who_sees_a_request_may_reject_it(agent, reviewer, use_rule):
    use_rule("role: supervisor, confirm: true, browser_only: true, decisions: [approve]")
    assert ok(reviewer.reject(agent.ask()))["status"] == "rejected"


def test_only_the_offered_decisions_are_allowed(agent, reviewer, use_rule):
    use_rule("decisions: [approve, reject]")
    assert refusal(reviewer.edit(agent.ask(), OTHER)) == (400, "decision_not_allowed")
    use_rule("decisions: [edit, reject]")
    request = agent.ask()
    assert refusal(reviewer.approve(request)) == (400, "decision_not_allowed")
    assert refusal(reviewer.edit(request, request["arguments"])) == (400, "decision_not_allowed")
    assert ok(reviewer.edit(request, OTHER))["status"] == "approved"


def test_the_rules_team_replaces_the_agents(agent, reviewer, supervisor, outsider, use_rule):
    use_rule("team: marketing")
    request = agent.ask()
    assert refusal(reviewer.approve(request)) == (404, "not_found")
    response = supervisor.approve(request)
    assert (refusal(response), "marketing" in detail(response)) == ((403, "not_eligible"), True)
    assert ok(outsider.approve(request))["status"] == "approved"


def test_an_approver_belongs_to_every_team_named(agent, reviewer, use_rule):
    use_rule("team: [ops, finance]")
    request = agent.ask()
    assert refusal(reviewer.approve(request)) == (403, "not_eligible")
    assert ok(Person("both", "reviewer", teams=["finance", "ops"]).approve(request))["status"] == "approved"


def test_any_reviewer_decides_a_request_that_names_no_team(outsider):
    assert ok(outsider.approve(Bot().ask()))["status"] == "approved"


@pytest.mark.parametrize(
    ("change", "status"), [({"roles": []}, 404), ({"teams": ["sales"]}, 404), ({"active": False}, 401)]
)
def test_taking_a_role_a_team_or_an_account_away_acts_at_once(agent, reviewer, change, status):
    request = reviewer.read(agent.ask())
    change_person(reviewer.model, actor=None, **change)
    assert reviewer.approve(request).status_code == status
    assert stored_state(request) == ("pending", None)


def test_checks_run_in_the_documented_order(agent, reviewer, supervisor, outsider, use_rule):
    use_rule("role: supervisor, confirm: true, approvals: 2")
    request, settled = agent.ask(), ok(agent.act(agent.ask(), "cancel"))
    ok(supervisor.approve(request, confirm="CONFIRM"))
    second = Person("second", "supervisor", teams=["ops"])
    with nothing_stored():
        # Each caller is wrong in the way named and in every later one that could apply.
        assert refusal(Caller("unknown").act(NO_SUCH, "decisions", junk=1)) == (401, "unauthenticated")
        assert refusal(agent.act(NO_SUCH, "decisions", junk=1)) == (403, "permission_denied")
        assert refusal(outsider.post(f"/requests/{settled['id']}/decisions", raw=b"{")) == (404, "not_found")
        assert refusal(reviewer.approve(settled, revision=9, junk=1)) == (400, "invalid")
        assert refusal(reviewer.approve(settled, revision=9)) == (409, "not_pending")
        assert refusal(reviewer.approve(request, revision=9)) == (409, "stale_revision")
        assert refusal(reviewer.approve(request)) == (403, "not_eligible")
        assert refusal(supervisor.approve(request)) == (409, "already_decided")
        assert refusal(second.approve(request)) == (400, "confirmation_required")
    change_person(supervisor.model, roles=["reviewer"], actor=None)
    assert refusal(supervisor.approve(request)) == (403, "not_eligible")


def test_a_settled_request_never_changes(agent, reviewer):
    request = ok(reviewer.reject(agent.ask()))
    with nothing_stored():
        for response in (
            reviewer.approve(request),
            reviewer.reject(request),
            reviewer.edit(request, OTHER),
            reviewer.act(request, "escalate"),
            reviewer.act(request, "extend"),
        ):
            assert refusal(response) == (409, "not_pending")
