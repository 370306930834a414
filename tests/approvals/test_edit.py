import pytest

from tests.approvals.checks import FORBIDDEN, LOW, OTHER, detail, lifetime, nothing_stored, row, state
from tests.support.cast import HIGH, MEDIUM, ok, refusal
from tests.support.database import history, logged, payload_of


def test_only_the_edit_runs_and_the_model_is_told(agent, reviewer):
    original = {"to": "all@example.com", "subject": "Hello", "cc": "boss@example.com"}
    changed = {"to": "team@example.com", "subject": "Hello", "draft": True}
    request = agent.ask(original, tool="send_email")
    edited = ok(reviewer.edit(request, changed, reason="Not everyone."))
    assert (edited["revision"], edited["edited"], edited["arguments"]) == (2, True, changed)
    assert state(edited) == ("approved", "person")
    for told in (
        '"all@example.com" to "team@example.com"',
        "`cc` was removed",
        "`draft` was added",
        "everyone",
    ):
        assert told in edited["message"]
    assert (row(request).original_arguments, row(request).arguments) == (original, changed)

    edit, approval = logged(request, "request.decided")
    assert (edit.decoded.data["decision"], payload_of(edit)["arguments"]) == ("edit", changed)
    assert (approval.decoded.data["decision"], approval.decoded.data["revision"]) == ("approve", 2)

    assert refusal(agent.redeem(request)) == (409, "arguments_differ")
    assert ok(agent.redeem(edited))["arguments"] == changed
    repeat = agent.ask(original, tool="send_email")
    assert state(repeat) == ("denied", "repeat")
    assert "Not everyone." in repeat["message"]


def test_an_edit_is_judged_afresh(agent, reviewer, supervisor):
    request = agent.ask()
    edited = ok(reviewer.edit(request, HIGH, confirm="CONFIRM"))
    assert (edited["status"], edited["risk"], edited["approvals"]["have"]) == ("pending", "high", 0)
    assert edited["expires_at"] == request["expires_at"]
    assert logged(request)[-1].decoded.data["requirements"]["role"] == "supervisor"
    assert refusal(reviewer.approve(edited, confirm="CONFIRM")) == (403, "not_eligible")
    assert refusal(supervisor.approve(request, confirm="CONFIRM")) == (409, "stale_revision")
    assert refusal(supervisor.reject(request)) == (409, "stale_revision")
    assert ok(supervisor.approve(edited, confirm="CONFIRM"))["status"] == "approved"


def test_an_edit_into_a_denied_call_is_refused(agent, supervisor):
    request = agent.ask()
    with nothing_stored():
        response = supervisor.edit(request, FORBIDDEN, confirm="CONFIRM")
    assert refusal(response) == (400, "decision_not_allowed")
    assert "backup" in detail(response)


@pytest.mark.parametrize(("word", "status"), [(None, "pending"), ("yes", "pending"), ("CONFIRM", "approved")])
def test_an_edit_counts_as_an_approval_only_with_all_that_it_asks(agent, supervisor, word, status):
    assert ok(supervisor.edit(agent.ask(), HIGH, confirm=word))["status"] == status


def test_an_edit_into_a_harmless_call_is_approved_by_the_person_not_the_policy(agent, reviewer):
    edited = ok(reviewer.edit(agent.ask(), LOW))
    assert (*state(edited), edited["risk"]) == ("approved", "person", "low")
    assert edited["approvals"] == {"have": 1, "need": 1}


def test_the_declared_risk_and_the_environment_still_apply(agent, supervisor):
    assert ok(supervisor.edit(agent.ask(risk="high"), LOW))["risk"] == "high"
    assert ok(supervisor.edit(agent.ask(environment="production"), OTHER))["risk"] == "high"


def test_an_edit_drops_earlier_approvals(agent, reviewer, colleague, use_rule):
    use_rule("approvals: 2")
    edited = ok(colleague.edit(ok(reviewer.approve(agent.ask())), OTHER))
    assert (edited["status"], edited["approvals"]) == ("pending", {"have": 1, "need": 2})
    assert refusal(colleague.approve(edited)) == (409, "already_decided")
    assert ok(reviewer.approve(edited))["status"] == "approved"


def test_one_person_cannot_make_a_quorum_by_editing(agent, reviewer, use_rule):
    use_rule("approvals: 2")
    request = ok(reviewer.approve(agent.ask()))
    for arguments in (OTHER, MEDIUM, MEDIUM):
        request = ok(reviewer.edit(request, arguments))
        assert (request["status"], request["approvals"]["have"]) == ("pending", 1)


def test_editing_needs_the_authority_to_approve(agent, reviewer):
    request = agent.ask(HIGH)
    with nothing_stored():
        assert refusal(reviewer.edit(request, LOW)) == (403, "not_eligible")


def test_an_escalation_outlasts_an_edit(agent, reviewer, supervisor):
    edited = ok(reviewer.edit(ok(reviewer.act(agent.ask(), "escalate")), LOW))
    assert (edited["status"], edited["escalated"], lifetime(edited)) == ("pending", True, 900)
    assert ok(supervisor.approve(edited))["status"] == "approved"


def test_an_edit_that_changes_nothing_is_an_approval_and_starts_no_cooldown(agent, reviewer):
    edited = ok(reviewer.edit(agent.ask(), MEDIUM))
    assert (edited["revision"], edited["status"]) == (2, "approved")
    assert history(edited) == ["submitted", "decided", "decided", "approved"]
    assert agent.ask()["status"] == "pending"


def test_a_rejected_edit_is_not_said_to_be_allowed(agent, reviewer):
    rejected = ok(reviewer.reject(ok(reviewer.edit(agent.ask(), HIGH))))
    assert "edited the arguments" in rejected["message"]
    assert "may run" not in rejected["message"]


def test_after_changed_facts_the_edited_call_can_be_submitted(agent, reviewer):
    edited = ok(reviewer.edit(agent.ask(facts={"version": 1}), OTHER))
    assert refusal(agent.redeem(edited, facts={"version": 2})) == (409, "facts_changed")
    assert agent.ask(edited["arguments"], facts={"version": 2})["status"] == "pending"


def test_arguments_go_with_an_edit_and_nothing_else(agent, reviewer):
    request = agent.ask()
    for response in (
        reviewer.decide(request, "edit"),
        reviewer.approve(request, arguments=OTHER),
        reviewer.edit(request, OTHER, tool="shell"),
    ):
        assert refusal(response) == (400, "invalid")
