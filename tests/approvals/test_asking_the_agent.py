"""A reviewer sends a call back with a question."""

import pytest
from django.utils import timezone

from accounts.actions.people import change_person
from approvals.actions.expire import sweep
from approvals.models import ApprovalRequest, Cooldown
from approvals.views.inbox_list import list_inbox
from compliance.oversight.figures import count_outcomes
from compliance.oversight.period import Period
from compliance.verification.live import verify_live
from policy_admin.backtest.history import Answer, each_revision, select_refused
from tests.support.cast import HIGH, Person, ok, refusal

OTHER = {"command": "rm other.txt"}


def send_back(person, request, text="Is there a copy?"):
    return person.act(request, "ask", text=text, revision=request["revision"])


def waiting_for(person):
    return [str(row.pk) for row in list_inbox(person.model, {}, timezone.now())["rows"]]


@pytest.fixture(autouse=True)
def _log_stays_sound(db):
    yield
    assert verify_live().problem == ""


def test_the_model_hears_the_question_and_nothing_may_run(agent, reviewer, outsider, auditor):
    request = agent.ask(run="r")
    assert refusal(send_back(agent, request)) == (403, "permission_denied")
    assert refusal(send_back(outsider, request)) == (404, "not_found")
    assert refusal(send_back(auditor, request)) == (403, "not_eligible")
    assert refusal(send_back(reviewer, request, " ")) == (400, "invalid")
    assert refusal(send_back(reviewer, request | {"revision": 2})) == (409, "stale_revision")
    ok(send_back(reviewer, request))
    told = agent.read(request)
    assert (told["status"], told["cause"], told["proceed"]) == ("cancelled", "asked", False)
    assert told["message"].endswith("Their question: Is there a copy?")
    assert refusal(agent.redeem(request)) == (409, "not_approved")
    assert not Cooldown.objects.exists()


def test_it_is_no_rejection_in_oversight_or_suggestions(agent, reviewer):
    ok(send_back(reviewer, agent.ask()))
    period = Period(1, timezone.now())
    assert {bar.label for bar in count_outcomes(period) if bar.number} == {"Sent back with a question"}
    assert period.says == []
    assert not select_refused().exists()
    assert [each.answer for each in each_revision(ApprovalRequest.objects.all())] == [Answer.NONE]


def test_each_call_that_comes_back_carries_the_whole_exchange(agent, reviewer, colleague):
    first = agent.ask(run="r", reason="Tidying")
    ok(send_back(reviewer, first))
    assert agent.ask(run="elsewhere")["exchanges"] == agent.ask({}, tool="deploy", run="r")["exchanges"] == []
    second = agent.ask(run="r", reason="Yes, in the wiki.")
    ok(send_back(colleague, second, "Which page?"))
    third = agent.ask(OTHER, run="r", reason="Yes, in the wiki.")
    assert third["exchanges"] == [
        {
            "request": first["id"],
            "asked_by": "reviewer",
            "question": "Is there a copy?",
            "reply": "Yes, in the wiki.",
        },
        {"request": second["id"], "asked_by": "colleague", "question": "Which page?", "reply": ""},
    ]


def test_an_unrelated_call_does_not_use_the_question_up(agent, reviewer):
    ok(send_back(reviewer, agent.ask(run="r")))
    assert agent.ask(OTHER, run="r")["exchanges"]
    assert not agent.ask({"command": "rm third.txt"}, run="r")["exchanges"]
    same = agent.ask(run="r")
    assert same["exchanges"]
    ok(agent.redeem(ok(reviewer.approve(same))))
    assert not agent.ask(run="r")["exchanges"]


def test_without_a_run_only_the_same_call_is_a_reply(agent, reviewer):
    ok(send_back(reviewer, agent.ask()))
    assert not agent.ask(OTHER)["exchanges"]
    assert agent.ask()["exchanges"]


def test_it_goes_to_the_asker_first_and_then_to_everyone(agent, reviewer, colleague, clock):
    ok(send_back(reviewer, agent.ask(run="r")))
    back = agent.ask(run="r")
    assert (waiting_for(reviewer), waiting_for(colleague)) == ([back["id"]], [])
    clock(minutes=5)
    assert waiting_for(colleague) == [back["id"]]
    assert (sweep(), sweep()) == (1, 0)
    assert ok(colleague.approve(back))["status"] == "approved"


def test_a_colleague_may_decide_meanwhile(agent, reviewer, colleague):
    ok(send_back(reviewer, agent.ask(run="r")))
    assert ok(colleague.approve(agent.ask(run="r")))["status"] == "approved"


def test_the_second_approver_is_asked_once_the_asker_has_approved(agent, reviewer, colleague, use_rule):
    use_rule("approvals: 2")
    ok(send_back(reviewer, agent.ask(run="r")))
    back = ok(reviewer.approve(agent.ask(run="r")))
    assert waiting_for(colleague) == [back["id"]]
    assert sweep() == 1


def test_it_goes_to_everyone_if_the_asker_is_gone(agent, colleague):
    leaver = Person("leaver", "reviewer", teams=["ops"])
    ok(send_back(leaver, agent.ask(run="r")))
    change_person(leaver.model, active=False, actor=None)
    back = agent.ask(run="r")
    assert waiting_for(colleague) == [back["id"]]


def test_asking_gives_nobody_more_say(agent, reviewer, supervisor):
    ok(send_back(reviewer, agent.ask(HIGH, run="r")))
    back = agent.ask(HIGH, run="r")
    assert refusal(reviewer.approve(back, confirm="CONFIRM")) == (403, "not_eligible")
    assert waiting_for(supervisor) == [back["id"]]

    escalated = ok(reviewer.act(agent.ask(run="s"), "escalate"))
    ok(send_back(reviewer, escalated))
    back = agent.ask(run="s")
    assert refusal(reviewer.approve(back)) == (403, "not_eligible")
    assert ok(supervisor.approve(back))["status"] == "approved"


def test_a_standing_approval_does_not_pass_the_call_that_was_asked_about(agent, reviewer, colleague):
    install = {"command": "npm install"}
    asked, granting = agent.ask(install, run="r"), agent.ask(install, run="s")
    ok(send_back(reviewer, asked))
    ok(colleague.approve(granting, standing={}))
    assert agent.ask(install, run="r")["status"] == "pending"


def test_erasing_the_first_request_takes_the_question_out_of_the_exchange(agent, reviewer, admin):
    first = ok(send_back(reviewer, agent.ask(run="r")))
    back = agent.ask(run="r")
    ok(admin.act(first, "erase", reason="Asked to"))
    assert agent.read(back)["exchanges"][0]["question"] == ""
